"""How a statement addresses a buffer or a table: a base, and a stride for each axis."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgcompile.etree.tree import Scope
from cgcompile.machine.circuit import Block, Circuit
from cgcompile.machine.storage import Stored
from cgcompile.model.network import Floats
from cgcompile.schedule.language import Buffer, Source, Statement, Unkeyed
from cgcompile.transforms.factors import Factor, key


@dataclass(frozen=True)
class Access:
    """Indices into `holder`, from its own start."""

    holder: Buffer | Factor
    base: int
    strides: Mapping[int, int]
    view: Factor | None  # a table's values, along the axes of `strides`

    @classmethod
    def of(cls, source: Source, storage: Mapping[Factor, Stored] | None = None) -> "Access":
        """The access to `source`. Without `storage`, a table is taken to be dense."""
        if isinstance(source, Buffer):
            return cls(source, 0, dict(zip(source.axes, _dense(source.shape), strict=True)), None)
        table = source.lookup if isinstance(source, Unkeyed) else source
        shape = table.values.shape
        strides = _dense(shape) if storage is None else storage[table].strides(shape)
        if isinstance(source, Unkeyed):
            view = Factor((key(table.axes[0]), *table.axes[1:]), table.values[1:])
            return cls(table, strides[0], dict(zip(view.axes, strides, strict=True)), view)
        return cls(table, 0, dict(zip(table.axes, strides, strict=True)), table)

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

    def block(self, circuit: Circuit, place: object, loops: Scope, sizes: Sequence[int]) -> Block:
        """Nodes that read this source at `place`, for each joint state of those of `loops` that it has."""
        axes = tuple(axis for axis in self.strides if axis in loops)
        indices = self.indices(axes, sizes)
        flat = indices.ravel().tolist()
        if self.view is None:
            nodes = [circuit.load(place, index) for index in flat]
        else:
            nodes = circuit.table(place, self.columns(axes), flat)
        return axes, np.array(nodes).reshape(indices.shape)


def inputs_of(statement: Statement, storage: Mapping[Factor, Stored] | None = None) -> list[Access]:
    """A statement's inputs: the larger buffer first, and tables last."""
    accesses = [Access.of(source, storage) for source in statement.inputs]
    return sorted(accesses, key=lambda access: -access.holder.cells if isinstance(access.holder, Buffer) else 0)


def _dense(shape: Scope) -> list[int]:
    return [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]


def runs(loops: Scope, accesses: Sequence[Access], sizes: Sequence[int]) -> list[Scope]:
    """Split `loops` into runs, each fastest first, that are one flat loop for every access."""
    strides = {variable: tuple(access.strides.get(variable, 0) for access in accesses) for variable in loops}
    found: list[list[int]] = []
    for variable in sorted(loops, key=lambda variable: sum(strides[variable])):
        for run in found:
            if strides[variable] == tuple(stride * sizes[run[-1]] for stride in strides[run[-1]]):
                run.append(variable)
                break
        else:
            found.append([variable])
    return [tuple(run) for run in found]
