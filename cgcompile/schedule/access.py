"""How a statement addresses a buffer or a table: a base, and a stride for each axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgcompile.etree.tree import Scope
from cgcompile.model.network import Floats
from cgcompile.schedule.language import Buffer, Source, Statement
from cgcompile.transforms.factors import Factor, key


@dataclass(frozen=True)
class Access:
    """An element's index in `holder` is `base` plus, for each axis, its state times its stride."""

    holder: Buffer | Factor
    base: int
    strides: Mapping[int, int]
    view: Factor | None  # a table's values, along the axes of `strides`

    @classmethod
    def of(cls, source: Source) -> Access:
        """The access to `source`, whose cells lie side by side."""
        if isinstance(source, Buffer):
            return cls(source, 0, dict(zip(source.axes, _dense(source.shape), strict=True)), None)
        if isinstance(source, Factor):
            return cls(source, 0, dict(zip(source.axes, _dense(source.values.shape), strict=True)), source)
        table, strides = source.lookup, _dense(source.lookup.values.shape)
        view = Factor((key(table.axes[0]), *table.axes[1:]), table.values[1:])
        return cls(table, strides[0], dict(zip(view.axes, strides, strict=True)), view)

    def at(self, variable: int, state: int) -> Access:
        """The access to those cells of a buffer in which one variable has this state."""
        strides = {axis: stride for axis, stride in self.strides.items() if axis != variable}
        return Access(self.holder, self.base + state * self.strides[variable], strides, None)

    def with_rows_of(self, length: int) -> Access:
        """The same access to a table whose rows are stored `length` indices apart."""
        assert isinstance(self.holder, Factor)
        strides = _dense((*self.holder.values.shape[:-1], length))
        base = strides[0] if self.base else 0
        return Access(self.holder, base, dict(zip(self.strides, strides, strict=True)), self.view)

    def indices(self, axes: Scope, sizes: Sequence[int]) -> NDArray[np.int64]:
        """The index of each joint state of `axes`, without the base."""
        indices = np.zeros((), dtype=np.int64)
        for axis in axes:
            indices = indices[..., None] + np.arange(sizes[axis]) * self.strides[axis]
        return indices

    def columns(self, axes: Scope) -> Floats:
        """For each joint state of `axes`, the table's values along all its other axes."""
        assert self.view is not None
        rest = tuple(axis for axis in self.view.axes if axis not in axes)
        values = self.view.along((*axes, *rest))
        return values.reshape(math.prod(values.shape[: len(axes)]), -1)


def result_of(statement: Statement) -> Access:
    """The cells that a statement writes."""
    flow, whole = statement.in_place and statement.in_place.flow, Access.of(statement.out)
    return whole.at(flow.variable, flow.target) if flow else whole


def inputs_of(statement: Statement) -> list[Access]:
    """A statement's inputs: the larger buffer first, and tables last."""
    accesses = list(map(Access.of, statement.inputs))
    if flow := statement.in_place and statement.in_place.flow:
        accesses[0] = accesses[0].at(flow.variable, flow.source)
    return sorted(accesses, key=lambda access: -access.holder.cells if isinstance(access.holder, Buffer) else 0)


def _dense(shape: Scope) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
