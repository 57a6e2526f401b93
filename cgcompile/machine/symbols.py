"""What every part of a machine program must agree on: its registers, its tables, and the model's names for them."""

from collections.abc import Iterable, Sequence

import numpy as np

from cgcompile.arithmetic.record import Number
from cgcompile.machine.data import Array, Arrays, Named
from cgcompile.machine.interface import Interface
from cgcompile.schedule.language import Buffer, Statement, walk
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor, key

_NAMED_TABLES = 4  # that the comment on a product of many lists


class Symbols:
    """The registers are: zero; one for each variable that can be fixed; one for any rescalings; the odometer's digits;
    the loops' counters."""

    def __init__(
        self, interface: Interface, domains: Domains, number: Number, plans: Sequence[Plan], arrays: Arrays
    ) -> None:
        job = interface.job
        self.interface, self.domains, self.number, self.sizes = interface, domains, number, domains.sizes
        self.arrays = arrays
        self._variables = job.whole.variables
        fixable = interface.variables if interface.explains else job.inputs
        fixable += (job.transition.started,) if job.transition else ()
        self._slots = {v: Named(f"evidence on {self.name(v)}", slot) for slot, v in enumerate(fixable, start=1)}
        steps = [pair for plan in plans for pair in walk(plan.schedule.steps)]
        statements = [step for step, _ in steps if isinstance(step, Statement)]
        self.first_digit = 1 + len(fixable) + any(statement.rescaling for statement in statements)
        self.first_counter = self.first_digit + max([0, *(len(statement.loops) - 1 for statement in statements)])
        self.registers = self.first_counter + max((len(around) for _, around in steps), default=0)
        labels = {statement.out: self.purpose(statement) for statement in statements if not statement.in_place}
        labels |= {part: f"belief in {self.names(part.axes)}" for plan in plans for part in plan.schedule.belief}
        labels |= {plan.schedule.answer: "answer" for plan in plans}
        self._buffers = {
            buffer: Named(labels.get(buffer) or f"weights of {self.names(buffer.axes)}", offset)
            for plan in plans
            for buffer, offset in plan.memory.offsets.items()
        }
        self._dense: dict[Factor, Array] = {}

    def slot(self, axis: int) -> Named | None:
        """The register of a variable or of its key; None if nothing can fix the variable."""
        return self._slots.get(axis if axis >= 0 else key(axis))

    def key_slot(self, axis: int) -> Named:
        """The register of a variable that is known to have one."""
        return self._slots[axis if axis >= 0 else key(axis)]

    def counter(self, around: Sequence[int], variable: int) -> Named:
        """The register that holds the state of one of the nested loops `around`."""
        return Named(f"state of {self.name(variable)}", self.first_counter + around.index(variable))

    def buffer(self, buffer: Buffer, cell: int = 0) -> Named:
        """Where a buffer starts, or where one of its later cells is."""
        start = self._buffers[buffer]
        return Named(f"cell {cell} of {start.label}", start.value + cell) if cell else start

    def name(self, axis: int | None) -> str:
        """The name of a variable."""
        return "the whole" if axis is None else self._variables[axis if axis >= 0 else key(axis)].name

    def names(self, axes: Iterable[int]) -> str:
        """Several names."""
        return ", ".join(map(self.name, axes))

    def purpose(self, statement: Statement) -> str:
        """What a statement computes."""
        return f"{statement.purpose} of {self.name(statement.subject)}"

    def table_label(self, table: Factor) -> str:
        """The variables whose tables this was made from."""
        return self.names(scope[-1] for scope in table.origin[:2] if scope) or "constants"

    def describe(self, table: Factor) -> str:
        """Which of the model's tables this is made from, and which of their rows stands where."""
        named = [self._source(scope) for scope in table.origin[:_NAMED_TABLES]]
        named += [f"{len(table.origin) - _NAMED_TABLES} more"] * (len(table.origin) > _NAMED_TABLES)
        indexing = {axis if axis >= 0 else key(axis) for axis in table.axes}
        gone = dict.fromkeys(variable for scope in table.origin for variable in scope if variable not in indexing)
        source = f"From {' times '.join(named)}" if named else "Ones and zeros"
        source += f", with {self.names(gone)} summed out or of no effect" * bool(gone)
        axes = [self._axis(axis, length) for axis, length in table.lengths.items()]
        rows = f" A row for each {' and '.join(axes[:-1])}, the last changing fastest." * (len(axes) > 1)
        return f"{source}.{rows}" + (f" A column for each {axes[-1]}." if axes else "")

    def _source(self, scope: Sequence[int]) -> str:
        if not self.interface.job.whole.conditional:
            return f"the factor over {self.names(scope) or 'nothing'}"
        return f"P({self.name(scope[-1])}{' | ' * (len(scope) > 1)}{self.names(scope[:-1])})"

    def _axis(self, axis: int, length: int) -> str:
        variable = axis if axis >= 0 else key(axis)
        states, kept = self._variables[variable].states, self.domains.kept[variable]
        remarks = ["no reading first"] * (length > len(kept))
        remarks += [f"only {', '.join(states[state] for state in kept)}"] * (len(kept) < len(states))
        remark = f" ({'; '.join(remarks)})" * bool(remarks)
        return f"{'state' if axis >= 0 else 'reading'} of {self.name(variable)}{remark}"

    def dense(self, table: Factor) -> Array:
        """A table as a plain array."""
        if table not in self._dense:
            label = f"table of {self.table_label(table)}"
            self._dense[table] = self.arrays.entries(label, table.values, self.describe(table))
        return self._dense[table]

    def gates(self, variable: int) -> Array:
        """The table in which a `GateRow` of this variable is found."""
        states = self.sizes[variable]
        values = np.concatenate([np.ones(states), np.arange(1 - states, states) == 0])
        return self.arrays.entries(f"gates of {states} states", values, "A row of ones, then a single one amid zeros.")
