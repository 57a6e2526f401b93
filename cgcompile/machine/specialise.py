"""Choose which statements get their own C, and write the function that runs a query's fast pass."""

import itertools
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cgcompile.budget.plan import Query
from cgcompile.etree.tree import Scope
from cgcompile.machine.context import Context
from cgcompile.machine.functions import INDENT, Function, Reader, chunk_function, kernel_function, narrowed_loop, offset
from cgcompile.machine.kernels import shape_kernel
from cgcompile.machine.nodes import Nodes, describe
from cgcompile.machine.straight import Chunk, can_unroll, straighten, unrolled_size
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.access import Access
from cgcompile.schedule.language import START_COST, Buffer, Clear, Loop, Statement, Step, walk

_VECTOR_GAIN = 3  # iterations that a kernel does in the time of one straight-line operation, at best
_STATEMENT_COST = 8  # the pointers, loads and stores of an unrolled statement, in operations
_KERNEL_COST = 30  # the size of a kernel's loops, in operations
_STAGE_LINES = 32
_ADDRESS = re.compile(r"&\w+\[[^,;]*\]")


def stages(lines: Sequence[str]) -> list[list[str]]:
    """Cut a pass into the bodies of short functions, between its top-level steps.

    A C compiler keeps the addresses that calls share on the stack, so one long function has a large frame.
    """
    if not shared_addresses(lines):
        return [list(lines)]
    starts = [at for at, line in enumerate(lines) if not line.startswith((INDENT, "}"))]
    found: list[list[str]] = []
    for start, end in itertools.pairwise([*starts, len(lines)]):
        if not found or len(found[-1]) + end - start > _STAGE_LINES:
            found.append([])
        found[-1] += lines[start:end]
    return found


def addresses(line: str) -> list[str]:
    """The addresses that a line of a pass gives to its callee."""
    return _ADDRESS.findall(line.partition("/*")[0])


def shared_addresses(lines: Sequence[str]) -> int:
    """How many addresses these lines use more than once, by naming them twice or inside a loop."""
    uses: Counter[str] = Counter()
    for line in lines:
        uses.update(addresses(line) * (2 if line.startswith(INDENT) else 1))
    return sum(count > 1 for count in uses.values())


@dataclass(frozen=True)
class _Call:
    """A kernel's call, less the positions of the enclosing loops."""

    name: str
    accesses: list[Access]
    evidence: list[int]


class FastPass:
    """One query's pass in the fastest arithmetic: a mix of straight-line chunks, kernels and runs of the walker."""

    def __init__(self, query: Query, context: Context, tuning: Tuning, functions: dict[Function, str]) -> None:
        self.query, self.context, self.functions = query, context, functions
        self.calls: dict[Statement, _Call] = {}
        self.chunks: dict[Chunk, str] = {}
        self.items = (
            self._choose(tuning) if tuning.code and query.number.fastest.literal else list(query.schedule.steps)
        )
        for chunk in self.items:
            if isinstance(chunk, Chunk) and any(part.stored for part in chunk.parts):
                function = chunk_function(chunk, Reader(context), query.memory.offsets)
                self.chunks[chunk] = functions.setdefault(function, f"cgc_part_{len(functions)}")
        self.written_out: set[Step] = {*self.calls}  # the steps that the pass does itself, not through the walker
        following: Step | None = None
        for step, around in reversed(list(walk(query.schedule.steps))):
            if step in self.calls:
                self.written_out.update(around)
            elif isinstance(step, Clear) and following in self.written_out:
                self.written_out.add(step)
            following = step

    def _choose(self, tuning: Tuning) -> list[Step | Chunk]:
        """Spend the code budget where it saves the most time. Returns the top-level steps and chunks."""
        schedule, smallest = self.query.schedule, self.query.number.smallest
        top = set(schedule.steps)
        saved, sizes = {}, {}
        for statement, runs, cells in schedule.statements():
            if statement.purpose != "score":
                saved[statement] = runs * (START_COST + cells)
            if tuning.chunk and statement in top and can_unroll(statement):
                sizes[statement] = unrolled_size(statement, schedule)
        if len(sizes) == len(saved) and sum(sizes.values()) <= max(tuning.straight_whole, tuning.straight_trial):
            whole = straighten(schedule, sizes, smallest, tuning.chunk)
            operations = sum(len(item.live) for item in whole if isinstance(item, Chunk))
            small = sum(sizes.values()) <= min(tuning.straight_whole, tuning.code)
            if small or operations <= min(tuning.code, schedule.iterations / _VECTOR_GAIN):
                return whole
        sizes = {s: size for s, size in sizes.items() if size <= tuning.straight_statement}
        typical = _KERNEL_COST + tuning.tile * (4 if tuning.vectors else 1)
        unrolled = set()
        budget, worth_saving = float(tuning.code), tuning.coverage * sum(saved.values())
        for statement in sorted(saved, key=lambda s: -saved[s] / (sizes.get(s, typical) + 1)):
            if budget <= 0 or worth_saving <= 0:
                break
            worth_saving -= saved[statement]
            if statement in sizes:
                unrolled.add(statement)
                budget -= sizes[statement] + _STATEMENT_COST
                continue
            kernel = shape_kernel(statement, schedule.sizes, tuning)
            function, inputs, evidence = kernel_function(kernel, statement, self.context)
            budget -= 4
            if function not in self.functions:
                self.functions[function] = f"cgc_kernel_{len(self.functions)}"
                budget -= _KERNEL_COST + function.operations * (2 if kernel.run else 0.7)
            accesses = [kernel.out, *(kernel.inputs[at] for at in inputs)]
            self.calls[statement] = _Call(self.functions[function], accesses, evidence)
            for access in accesses:
                if not isinstance(access.holder, Buffer):
                    self.context.dense_table(access.holder)
        return straighten(schedule, unrolled, smallest, tuning.chunk)

    def _is_walked(self, item: Step | Chunk) -> bool:
        return not (isinstance(item, Chunk) or item in self.written_out)

    def walked(self, items: Sequence[Step | Chunk] | None = None, around: Scope = ()) -> list[tuple[list[Step], Scope]]:
        """Each run of siblings that is left to the walker, with the loops around it."""
        found: list[tuple[list[Step], Scope]] = []
        for walked, group in itertools.groupby(self.items if items is None else items, self._is_walked):
            steps = [step for step in group if not isinstance(step, Chunk)]
            if walked:
                found.append((steps, around))
            else:
                found += [
                    run for s in steps if isinstance(s, Loop) for run in self.walked(s.body, (*around, s.variable))
                ]
        return found

    def lines(self, nodes: Nodes, items: Sequence[Step | Chunk] | None = None, around: Scope = ()) -> list[str]:
        """The body of the pass, once `nodes` holds every step that is walked."""
        context = self.context
        lines = []
        for walked, group in itertools.groupby(self.items if items is None else items, self._is_walked):
            if walked:
                places = [nodes.place[step] for step in group if not isinstance(step, Chunk)]
                after = nodes.nodes[places[-1]].next
                end = "NULL" if after is None else f"&cgc_nodes[{after}]"
                lines.append(f"cgc_walk(&cgc_nodes[{places[0]}], {end}, {len(around)}U, cells, registers);")
                continue
            for item in group:
                if isinstance(item, Loop):
                    counter, slot = f"i{len(around)}", context.slot(item.variable)
                    body = self.lines(nodes, item.body, (*around, item.variable))
                    if any("cgc_walk(&" in line for line in body):
                        body.insert(0, f"registers[{context.first_counter + len(around)}] = (cgc_state_t){counter};")
                    code = f"registers[{slot}]" if slot else None
                    note = f" /* {context.label(item.variable)} */"
                    lines += narrowed_loop(counter, code, context.sizes[item.variable], body, note)
                elif isinstance(item, Statement):
                    lines.append(self._call(item, around))
                elif isinstance(item, Clear):
                    lines.append(f"cgc_clear(cells, {self.query.memory.offsets[item.out]}U, {item.out.cells}U);")
                elif isinstance(item, Chunk) and item in self.chunks:
                    lines.append(f"{self.chunks[item]}(cells, registers);")
        return lines

    def _call(self, statement: Statement, around: Scope) -> str:
        context, call = self.context, self.calls[statement]
        arguments = []
        for access in call.accesses:
            counters = {variable: f"i{depth}" for depth, variable in enumerate(around)}
            counters |= {axis: f"registers[{context.slot(axis)}]" for axis in access.strides if axis < 0}
            if isinstance(access.holder, Buffer):
                array, base = "cells", self.query.memory.offsets[access.holder]
            else:
                array, base = context.dense_table(access.holder), access.base
            arguments.append(f"&{array}[{offset(access.strides, counters, base)}]")
        arguments += [f"registers[{context.slot(variable)}]" for variable in call.evidence]
        return f"{call.name}({', '.join(arguments)}); /* {describe(statement, context)} */"
