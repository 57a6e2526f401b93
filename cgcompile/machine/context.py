"""What every part of the emitter must agree on: registers, names and the arrays that have been asked for."""

from collections.abc import Iterable

import numpy as np

from cgcompile.budget.plan import Program
from cgcompile.c import names
from cgcompile.c.signature import Signature
from cgcompile.machine.arrays import Arrays
from cgcompile.transforms.factors import Factor, key

ONES = Factor((), np.ones(()))  # stands in for an input that a statement lacks


class Context:
    """Shared by the emitters of one model."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.signature = signature = Signature(program.job)
        self.number = program.number
        self.sizes = program.domains.sizes
        fixable = signature.variables if signature.explains else program.job.inputs
        if program.job.transition:
            fixable = (*fixable, program.job.transition.started)
        self._slots = {variable: 1 + position for position, variable in enumerate(fixable)}
        self.first_counter = 1 + len(fixable)
        self._labels = [names.comment(variable.name, 40) for variable in program.job.whole.variables]
        self.arrays = Arrays(self.number.entry)
        self.dense: dict[Factor, str] = {}  # the tables that specialised code reads

    def literal(self, value: float) -> str:
        """A constant in specialised code."""
        spell = self.number.fastest.literal
        assert spell is not None
        return spell(value)

    def dense_table(self, table: Factor) -> str:
        """The name of a plain array of a table's values."""
        if table not in self.dense:
            self.dense[table] = self.arrays.entries(table.values, self.describe(table))
        return self.dense[table]

    def gate(self, variable: int, code: str, state: int = 0) -> str:
        """An entry of the row of ones and zeros that says which states the evidence `code` allows."""
        states = self.sizes[variable]
        values = np.concatenate([np.ones(states), np.arange(1 - states, states) == 0])
        table = self.arrays.entries(values, f"the gates of {states} states")
        return f"{table}[cgc_gate({code}, {states}U){f' + {state}U' if state else ''}]"

    def describe(self, table: Factor) -> str:
        """A table's axes, for a comment."""
        axes = [self.label(axis) if axis >= 0 else f"evidence on {self.label(axis)}" for axis in table.axes]
        return "over " + ", ".join(axes) if axes else "a constant"

    def slot(self, axis: int) -> int:
        """The register of a variable or of its key. That of a variable which nothing can fix is always zero."""
        return self._slots.get(axis if axis >= 0 else key(axis), 0)

    def label(self, axis: int | None) -> str:
        """A variable's name, safe inside a comment."""
        return "the whole" if axis is None else self._labels[axis if axis >= 0 else key(axis)]

    def labels(self, axes: Iterable[int]) -> str:
        """Several names."""
        return ", ".join(map(self.label, axes))
