"""Schedule steps as the walker's node structs. runtime_c/cgc_core.h says what each kind does."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.machine import loops
from cgcompile.machine.data import Named
from cgcompile.machine.storage import Stored, packing
from cgcompile.machine.sweeps import Kind, Reading, Sweeps
from cgcompile.machine.symbols import Symbols
from cgcompile.schedule.access import Access, inputs_of, result_of
from cgcompile.schedule.language import Buffer, Clear, Loop, Pick, Rescaling, Statement, Step, buffers_read
from cgcompile.transforms.factors import Factor

__all__ = ["ONES", "Axis", "Kind", "NodeMaker", "NodeStruct", "operands"]

ONES = Factor((), np.ones(()))  # stands in for an input that a statement lacks
_MOST_DIGIT = 255  # rounds that a register can count
# Narrowing never shortens the longest path, so on a chip only a statement of this many iterations pays for it.
_WORTH_NARROWING = 256


@dataclass(frozen=True)
class Axis:
    """A loop or a fixed index, and what one step along it adds to the index of the result and of the two inputs."""

    slot: Named | None  # the register that fixes or narrows it
    count: int
    strides: tuple[int, ...] = (0, 0, 0)


@dataclass(frozen=True, eq=False)
class NodeStruct:
    """One cgc_node_t, and what its cost depends on."""

    kind: Kind
    about: str
    depth: int
    bases: tuple[Named | Reading | int, ...] = (0, 0, 0)
    clear: int = 0
    axes: tuple[Axis, ...] = ()  # the loops from the innermost out, then the fixed axes
    trips: tuple[int, ...] = ()  # the most iterations of each of its loops
    adds: bool = False  # whether a row goes into what its cell holds

    @property
    def tables(self) -> tuple[Reading | None, ...]:
        """The table of each input. One with none is in the workspace."""
        return tuple(base if isinstance(base, Reading) else None for base in self.bases[1:])


@cache
def _power_of_two(exponent: int) -> Factor:
    return Factor((), np.array(2.0**exponent))


def operands(statement: Statement) -> list[Access]:
    """A statement's two inputs. The sweeps do most for the second, so the larger table is there."""
    inputs = [*inputs_of(statement), Access.of(ONES), Access.of(ONES)][:2]
    return sorted(inputs, key=lambda access: access.holder.values.size if isinstance(access.holder, Factor) else 0)


@dataclass(frozen=True)
class NodeMaker:
    """Makes node structs. `sweeps` are the kinds of inner loop that it may choose beside SUM and MAX."""

    symbols: Symbols
    storage: Mapping[Factor, Stored]  # a table that is not here is a plain array
    sweeps: frozenset[Kind]
    is_wide: bool  # whether its node structs run only in a wide arithmetic, and not by address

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
                axes, slot = (Axis(None, count),), symbols.slot(step.variable) or 0
                if isinstance(step, Pick):
                    bases = (symbols.buffer(step.scores), slot, 0)
                    made.append((step, NodeStruct(Kind.PICK, f"pick {name}", depth, bases, 0, axes, (count,))))
                    continue
                body = self.of_steps(step.body, (*around, step))
                counter = symbols.counter([loop.variable for loop in (*around, step)], step.variable)
                trips = (1 if step.fixed else count,)
                head = NodeStruct(Kind.LOOP, f"for each state of {name}", depth, (counter, slot, 0), 0, axes, trips)
                foot = NodeStruct(Kind.REPEAT, f"next {name}", depth, (counter, slot, len(body) + 1), 0, axes, trips)
                made += [(step, head), *body, (None, foot)]
        return made

    def of_statement(self, statement: Statement, around: Sequence[Loop]) -> NodeStruct:
        """The node struct of a statement inside the loops `around`."""
        symbols, sizes = self.symbols, self.symbols.sizes
        if statement.rescaling and Kind.RESCALE in self.sweeps:  # in any other arithmetic, it is just a copy
            return self._of_rescaling(statement, statement.rescaling)
        is_score, narrows = statement.purpose == "score", self._narrows(statement)
        picked = is_score or any(loop.fixed for loop in around)
        read = [self._read(access, picked) for access in operands(statement)]
        accesses, tables = [result_of(statement), *(access for access, _ in read)], [table for _, table in read]
        sweeps = Sweeps(self.sweeps, sizes, symbols.interface.job.target.is_chip, self.is_wide)
        nesting = sweeps.nesting(loops.runs(statement, accesses, sizes, narrows), accesses, tables, statement.maximise)
        runs = list(nesting.runs[: nesting.kind.swept])
        for run in nesting.runs[nesting.kind.swept :]:
            whole = loops.length(run, sizes) <= _MOST_DIGIT and not any(map(narrows, run))
            runs += [run] if whole else [(variable,) for variable in run]

        def strides(variable: int) -> Scope:
            return tuple(access.strides.get(variable, 0) for access in accesses)

        def looped(run: Scope) -> Axis:
            slot = symbols.slot(run[0]) if len(run) == 1 and narrows(run[0]) else None
            return Axis(slot, loops.length(run, sizes), strides(run[0])) if run else Axis(None, 1)

        outer = [loop.variable for loop in around]
        fixed = [
            Axis(symbols.key_slot(axis) if axis < 0 else symbols.counter(outer, axis), 0, strides(axis))
            for axis in dict.fromkeys(axis for access in accesses for axis in access.strides)
            if axis not in statement.loops
        ]
        axes = (*map(looped, runs), *fixed)
        # The result needs no clearing if each of its cells is the whole of just one row, whatever the evidence.
        scales = nesting.kind == Kind.SCALE
        across = axes[0 if scales else 1 : len(runs)]
        once = all(axis == Axis(None, 1) or (axis.strides[0] and not axis.slot) for axis in across)
        replaces = statement.clears and (self.is_wide or not scales) and once and not any(a.strides[0] for a in fixed)
        replaces |= statement.in_place is not None and statement.in_place.flow is None
        # When a score is taken, every loop but that of its own variable has been fixed by a pick.
        trips = [1 if is_score and not axis.strides[0] else axis.count for axis in axes[: len(runs)]]
        buffers = [symbols.buffer(one.holder, one.base) if isinstance(one.holder, Buffer) else 0 for one in accesses]
        return NodeStruct(
            kind=nesting.kind,
            about=symbols.purpose(statement) + f", over {symbols.names(statement.loops)}" * bool(statement.loops),
            depth=len(around),
            bases=tuple(table or buffer for table, buffer in zip((None, *tables), buffers, strict=True)),
            clear=statement.out.cells if statement.clears and not replaces else 0,
            axes=axes,
            trips=tuple(trips),
            adds=not replaces,
        )

    def _of_rescaling(self, statement: Statement, rescaling: Rescaling) -> NodeStruct:
        symbols, (source,), cells = self.symbols, buffers_read(statement), statement.out.cells
        _, most = self._read(Access.of(_power_of_two(rescaling.height)), picked=False)
        bases = (symbols.buffer(statement.out), symbols.buffer(source), most or 0)
        about, axes = symbols.purpose(statement), (Axis(None, cells),)
        return NodeStruct(Kind.RESCALE, about, 0, bases, 0, axes, (cells,), adds=rescaling.counted)

    @cached_property
    def _level(self) -> int:
        return packing(self.storage.values())

    def _narrows(self, statement: Statement) -> Callable[[int], bool]:
        """Whether the evidence is to narrow a statement's loop over a variable."""
        symbols, interface = self.symbols, self.symbols.interface
        if statement.in_place:  # what it left out would keep its old value
            return lambda _: False
        large = loops.length(statement.loops, symbols.sizes) >= _WORTH_NARROWING
        if large or interface.explains or not interface.job.target.is_chip:
            return lambda variable: symbols.slot(variable) is not None
        return statement.strict.__contains__

    def _read(self, access: Access, picked: bool) -> tuple[Access, Reading | None]:
        """An input as it is stored. Where picks narrow a statement, it may read only entries that are not zero."""
        table, view = access.holder, access.view
        if not isinstance(table, Factor) or view is None:
            return access, None
        stored = self.storage.get(table) or Stored(table.values.ravel())
        access = access if stored.rows is None else access.with_rows_of(1 << stored.shift)
        looped = tuple(place for place, axis in enumerate(view.axes) if axis >= 0)
        filled = 1.0 if picked else float((view.values > 0).mean(axis=looped).max())
        return access, Reading(table, stored, self._level, access.base, filled)
