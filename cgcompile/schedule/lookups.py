"""Buffers worked out at compile time, and looked up by the evidence.

A buffer that depends on a few readings can be a table with a key for each. That saves the statements behind it, and
their own tables, unless something else needs them. The cheapest set of such buffers is a least cut in the schedule.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from cgcompile.schedule.access import Access
from cgcompile.schedule.evaluate import MOST_PRODUCTS, evaluated
from cgcompile.schedule.language import Buffer, Schedule, Source, Statement, buffers_read, table_of
from cgcompile.schedule.least_cut import SINK, SOURCE, Edge, source_side
from cgcompile.schedule.simplify import is_settled, rewritten, stands_alone
from cgcompile.schedule.tidy import results_of
from cgcompile.transforms.factors import Factor, key, without_idle_axes
from cgcompile.transforms.problem import Problem


@dataclass(frozen=True)
class Cut:
    """What is left of a schedule for run time."""

    statements: tuple[Statement, ...]
    tables: tuple[Factor, ...]  # those of the schedule's own that are still read
    lookups: tuple[Buffer, ...]


class Lookups:
    """The buffers of one schedule that could be looked up. Their values are worked out only when they are asked for."""

    def __init__(self, schedule: Schedule, problem: Problem) -> None:
        self.schedule, self.problem = schedule, problem
        statements = [statement for statement, _, _ in schedule.statements()]
        self.writers = {statement.out: statement for statement in statements if not statement.in_place}
        self.results = results_of(schedule) + [b for one in statements if one.in_place for b in buffers_read(one)]
        self.keys: dict[Buffer, dict[int, int]] = {}  # of each buffer that can be a table, with their lengths
        self._tables: dict[Buffer, Factor | None] = {}
        self._find_keys()

    def _find_keys(self) -> None:
        self.keys.clear()
        for step in self.schedule.steps if is_settled(self.problem) else ():
            if not isinstance(step, Statement) or not stands_alone(step) or not self._tables.get(step.out, True):
                continue
            if all(buffer in self.keys for buffer in buffers_read(step)):
                keys = {key(variable): self.schedule.sizes[variable] + 1 for variable in step.strict}
                for source in step.inputs:
                    keys |= self.keys[source] if isinstance(source, Buffer) else _keys_of(source)
                if math.prod(keys.values()) * self.schedule.cells(step.loops) <= MOST_PRODUCTS:
                    self.keys[step.out] = keys

    def entries(self, buffer: Buffer) -> int:
        """The size of a buffer's table."""
        return math.prod(self.keys[buffer].values()) * buffer.cells

    def cheapest(
        self,
        of_statement: Callable[[Statement], float],
        of_table: Callable[[Factor], float],
        of_lookup: Callable[[Buffer], float],
    ) -> Cut:
        """The cut at which the statements, tables and lookups that are left cost least."""
        # The source's side holds all that is needed at run time. A buffer that is needed either has its statement run,
        # or has the edge to that statement cut, at the cost of its lookup.
        statements = list(self.writers.values())
        tables = list(dict.fromkeys(table for one in statements for table in map(table_of, one.inputs) if table))
        things: list[object] = [*self.writers, *self.schedule.weights, *self.schedule.belief, *statements, *tables]
        node = {thing: number for number, thing in enumerate(things, start=SINK + 1)}
        edges: list[Edge] = [(SOURCE, node[result], math.inf) for result in self.results]
        edges += [(node[table], SINK, round(of_table(table))) for table in tables]
        for out, statement in self.writers.items():
            edges.append((node[out], node[statement], round(of_lookup(out)) if out in self.keys else math.inf))
            edges.append((node[statement], SINK, round(of_statement(statement))))
            edges += [(node[statement], node[table_of(source) or source], math.inf) for source in statement.inputs]
        needed = source_side(len(things) + 2, edges)
        return Cut(
            tuple(statement for statement in statements if node[statement] in needed),
            tuple(table for table in tables if node[table] in needed),
            tuple(out for out, writer in self.writers.items() if node[out] in needed and node[writer] not in needed),
        )

    def applied(self, buffers: Collection[Buffer]) -> Schedule | None:
        """The schedule that looks these up. None if one has entries out of range; it is then not offered again."""
        self._evaluate(buffers)
        tables: dict[Source, Factor] = {buffer: table for buffer in buffers if (table := self._tables[buffer])}
        if len(tables) < len(buffers):
            self._find_keys()
            return None
        steps = [
            replace(step, inputs=(tables[step.out],), loops=step.out.axes, strict=frozenset())
            if isinstance(step, Statement) and step.out in tables
            else step
            for step in self.schedule.steps
        ]
        return rewritten(self.schedule, steps, tables)

    def _evaluate(self, buffers: Collection[Buffer]) -> None:
        needed = set(buffers)
        for out in reversed(self.writers):
            if out in needed and out not in self._tables:
                needed.update(buffers_read(self.writers[out]))
        for out, statement in self.writers.items():
            if out in needed and out not in self._tables:
                sources = [
                    self._tables[one] if isinstance(one, Buffer) else Access.of(one).view for one in statement.inputs
                ]
                inputs = list(filter(None, sources))
                table = evaluated(statement, inputs, self.problem) if len(inputs) == len(sources) else None
                self._tables[out] = table and without_idle_axes(table)


def _keys_of(source: Source) -> dict[int, int]:
    view = Access.of(source).view
    assert view is not None
    return {axis: length for axis, length in view.lengths.items() if axis < 0}
