"""Schedule steps as the walker's node structs. runtime_c/cgc_core.h says what each kind does."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cgcompile.machine import loops
from cgcompile.machine.data import Named
from cgcompile.machine.storage import Stored
from cgcompile.machine.symbols import Symbols
from cgcompile.schedule.access import Access, inputs_of
from cgcompile.schedule.language import Buffer, Clear, Loop, Pick, Statement, Step
from cgcompile.transforms.factors import Factor

ONES = Factor((), np.ones(()))  # stands in for an input that a statement lacks


class Kind(IntEnum):
    """The runtime's CGC_SUM, CGC_MAX and so on."""

    SUM = 0
    MAX = 1
    STRIDED = 2
    DOT = 3
    SCALE = 4
    CLEAR = 5
    LOOP = 6
    REPEAT = 7
    PICK = 8


@dataclass(frozen=True)
class Axis:
    """A loop or a fixed index, and what one step along it adds to the index of the result and of the two inputs."""

    slot: Named | None  # the register that fixes or narrows it
    count: int
    strides: tuple[int, ...] = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class Reading:
    """A table as the walker reads it."""

    table: Factor
    stored: Stored
    filled: float  # the largest share of a statement's reads that are not zero


@dataclass(frozen=True, eq=False)
class NodeStruct:
    """One cgc_node_t, and what its cost depends on."""

    kind: Kind
    about: str
    depth: int
    bases: tuple[Named | int, ...] = (0, 0, 0)
    clear: int = 0
    axes: tuple[Axis, ...] = ()  # the loops from the innermost out, then the fixed axes
    trips: tuple[int, ...] = ()  # the most iterations of each of its loops
    tables: tuple[Reading | None, ...] = (None, None)  # an input with no table is in the workspace


@dataclass(frozen=True)
class NodeMaker:
    """Makes node structs. `sweeps` are the kinds of inner loop that it may choose beside SUM and MAX."""

    symbols: Symbols
    storage: Mapping[Factor, Stored]  # a table that is not here is a plain array
    sweeps: frozenset[Kind]

    def of_steps(self, steps: Sequence[Step], around: tuple[Loop, ...] = ()) -> list[tuple[Step | None, NodeStruct]]:
        """The node structs of some siblings, each with the step that it begins."""
        made: list[tuple[Step | None, NodeStruct]] = []
        symbols, depth = self.symbols, len(around)
        for step in steps:
            if isinstance(step, Statement):
                made.append((step, self.of_statement(step, around)))
            elif isinstance(step, Clear):
                start = symbols.buffer(step.out)
                made.append((step, NodeStruct(Kind.CLEAR, "clear", depth, (start, 0, 0), step.out.cells)))
            else:
                name, count = symbols.name(step.variable), symbols.sizes[step.variable]
                axes = (Axis(symbols.slot(step.variable), count),)
                if isinstance(step, Pick):
                    bases = (symbols.buffer(step.scores), 0, 0)
                    made.append((step, NodeStruct(Kind.PICK, f"pick {name}", depth, bases, 0, axes, (count,))))
                    continue
                body = self.of_steps(step.body, (*around, step))
                counter = symbols.counter([loop.variable for loop in (*around, step)], step.variable)
                trips = (1 if step.fixed else count,)
                head = NodeStruct(Kind.LOOP, f"for each state of {name}", depth, (counter, 0, 0), 0, axes, trips)
                foot = NodeStruct(Kind.REPEAT, f"next {name}", depth, (counter, len(body) + 1, 0), 0, axes, trips)
                made += [(step, head), *body, (None, foot)]
        return made

    def of_statement(self, statement: Statement, around: Sequence[Loop]) -> NodeStruct:
        """The node struct of a statement inside the loops `around`."""
        symbols, sizes = self.symbols, self.symbols.sizes
        inputs = [*inputs_of(statement), Access.of(ONES), Access.of(ONES)][:2]
        narrowed = statement.purpose == "score" or any(loop.fixed for loop in around)
        tables = tuple(self._reading(access, narrowed) for access in inputs)
        accesses = [Access.of(statement.out)]
        for access, reading in zip(inputs, tables, strict=True):
            by_rows = reading is not None and reading.stored.rows is not None
            accesses.append(access.with_rows_of(1 << reading.stored.shift) if reading and by_rows else access)

        def axis(slot: Named | None, count: int, variable: int) -> Axis:
            return Axis(slot, count, tuple(access.strides.get(variable, 0) for access in accesses))

        merged = loops.runs(statement, accesses, sizes, lambda variable: symbols.slot(variable) is not None)
        nest = loops.innermost_first(merged, accesses, sizes)
        nest[2:] = [(variable,) for run in nest[2:] for variable in run]  # an odometer's digit holds only a state
        looped = [axis(None if run[1:] else symbols.slot(run[0]), loops.length(run, sizes), run[0]) for run in nest]
        # When a score is taken, every loop but that of its own variable has been fixed by a pick.
        is_score = statement.purpose == "score"
        trips = [1 if is_score and run[0] not in statement.out.axes else loops.length(run, sizes) for run in nest]
        padding = max(2 - len(nest), 0)
        outer = [loop.variable for loop in around]
        fixed = [
            axis(symbols.key_slot(variable) if variable < 0 else symbols.counter(outer, variable), 0, variable)
            for variable in dict.fromkeys(variable for access in accesses for variable in access.strides)
            if variable not in statement.loops
        ]
        axes = (*looped, *[Axis(None, 1)] * padding, *fixed)
        return NodeStruct(
            kind=Kind.MAX if statement.maximise else self._sweep(axes[0], tables),
            about=symbols.purpose(statement) + f", over {symbols.names(statement.loops)}" * bool(statement.loops),
            depth=len(around),
            bases=tuple(symbols.buffer(one.holder) if isinstance(one.holder, Buffer) else one.base for one in accesses),
            clear=statement.out.cells if statement.clears else 0,
            axes=axes,
            trips=(*trips, *[1] * padding),
            tables=tables,
        )

    def _reading(self, access: Access, narrowed: bool) -> Reading | None:
        """Where picks narrow a statement, it may read only entries that are not zero."""
        table, view = access.holder, access.view
        if not isinstance(table, Factor) or view is None:
            return None
        looped = tuple(place for place, axis in enumerate(view.axes) if axis >= 0)
        filled = 1.0 if narrowed else float((view.values > 0).mean(axis=looped).max())
        return Reading(table, self.storage.get(table) or Stored(table.values.ravel()), filled)

    def _sweep(self, inner: Axis, tables: Sequence[Reading | None]) -> Kind:
        """The fastest inner loop that can run a sum."""
        first, second = (reading is None or reading.stored.is_plain for reading in tables)
        out_stride, _, second_stride = inner.strides
        suits = {
            Kind.SCALE: first and out_stride != 0 and second_stride == 0,
            Kind.DOT: first and second and out_stride == 0,
            Kind.STRIDED: first and second,
        }
        return next((kind for kind, can in suits.items() if can and kind in self.sweeps), Kind.SUM)
