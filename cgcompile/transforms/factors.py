"""Constant factors, and the algebra that the compiler does on them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.model.network import Floats

# A row's sum can miss one in its last bits. It is then made exactly one, or tables that should be equal would differ.
_NEARLY_ONE = 1e-15


def key(variable: int) -> int:
    """The axis that is indexed by the evidence on `variable`, not by a loop. The mapping is its own inverse."""
    return ~variable


@dataclass(frozen=True, eq=False)
class Factor:
    """A constant table. An axis is a variable, or the `key` of one.

    The key of an optional input has one more entry than it has states: the first stands for a missing reading.
    """

    axes: Scope
    values: Floats
    origin: tuple[Scope, ...] = ()  # the scope of each of the model's tables that it was made from

    @cached_property
    def scope(self) -> Scope:
        """The axes that are variables."""
        return tuple(axis for axis in self.axes if axis >= 0)

    @property
    def lengths(self) -> dict[int, int]:
        """The length of each axis."""
        return dict(zip(self.axes, self.values.shape, strict=True))

    @cached_property
    def least(self) -> float:
        """The smallest entry that is not zero."""
        return float(self.values.min(initial=1.0, where=self.values > 0))

    def along(self, axes: Scope) -> Floats:
        """The values with their axes in the order of `axes`, of length one where the factor lacks an axis."""
        lengths = self.lengths
        own = [self.axes.index(axis) for axis in axes if axis in lengths]
        return self.values.transpose(own).reshape([lengths.get(axis, 1) for axis in axes])


@dataclass(frozen=True, eq=False)
class Weights:
    """A factor that arrives at run time: a soft input's likelihoods, or a part of a filter's belief."""

    axes: Scope

    @property
    def scope(self) -> Scope:
        """The axes that are variables."""
        return tuple(axis for axis in self.axes if axis >= 0)


def joint_lengths(factors: Sequence[Factor]) -> dict[int, int]:
    """The length of every axis of `factors`: keys first, and the largest factor's variables last."""
    lengths: dict[int, int] = {}
    for factor in sorted(factors, key=lambda factor: -factor.values.size):
        lengths = {axis: length for axis, length in factor.lengths.items() if axis not in lengths} | lengths
    return dict(sorted(lengths.items(), key=lambda item: item[0] >= 0))


def stays_in_range(factors: Sequence[Factor], smallest: float) -> bool:
    """Whether every product of entries is zero or at least `smallest`."""
    return math.prod(factor.least for factor in factors) >= smallest


def product(factors: Sequence[Factor]) -> Factor:
    """The product of `factors`."""
    axes = tuple(joint_lengths(factors))
    values = np.ones(())
    for factor in factors:
        values = values * factor.along(axes)
    return Factor(axes, np.asarray(values), tuple(dict.fromkeys(scope for one in factors for scope in one.origin)))


def indicator(variable: int, states: int) -> Factor:
    """One where the evidence on an optional input allows a state, else zero."""
    return Factor((key(variable), variable), np.vstack([np.ones(states), np.eye(states)]))


def eliminate(factor: Factor, variable: int, *, observable: bool, maximise: bool = False) -> Factor:
    """Sum or maximise `variable` out.

    If it is observable, the result gets its key as the first axis. Entry 0, for a missing reading, is the sum or
    maximum, and the entries after it are the factor at each state.
    """
    rest = tuple(axis for axis in factor.axes if axis != variable)
    values = factor.along((variable, *rest))
    missing = values.max(axis=0, keepdims=True) if maximise else values.sum(axis=0, keepdims=True)
    missing = np.where(abs(missing - 1) < _NEARLY_ONE, 1.0, missing)
    if observable:
        return Factor((key(variable), *rest), np.concatenate([missing, values]), factor.origin)
    return Factor(rest, missing.reshape(missing.shape[1:]), factor.origin)


def without_idle_axes(factor: Factor) -> Factor:
    """The factor without the axes along which it does not change.

    A variable stays in its own table, even a uniform one. Summed without it, cells exceed one, and can overflow.
    """
    axes, values, children = list(factor.axes), factor.values, {scope[-1] for scope in factor.origin if scope}
    for position in reversed(range(len(axes))):
        first = values.take([0], axis=position)
        if (axes[position] not in children or values.shape[position] == 1) and (values == first).all():
            values = first.squeeze(position)
            del axes[position]
    return Factor(tuple(axes), values, factor.origin)


def storable(factor: Factor, smallest: float, shift: int = 0) -> list[Factor]:
    """Factors with no entry between zero and `smallest`, whose product is `factor / 2**shift`.

    The first has the entries themselves, with any that is too small raised to `smallest`, so its rows keep their sums.
    Mantissas and exponents are handled separately, because a quotient may be below the range of a double.
    """
    mantissas, exponents = np.frexp(factor.values)
    exponents = exponents - shift
    least = math.frexp(smallest)[1]
    parts = []
    while (low := (mantissas > 0) & (exponents < least)).any():
        parts.append(replace(factor, values=np.where(low, smallest, np.ldexp(mantissas, exponents))))
        # What is left of a low entry is that entry over `smallest`, and of any other entry, one.
        mantissas, exponents = np.where(low, mantissas, 0.5), np.where(low, exponents - least + 1, 1)
    return [*parts, replace(factor, values=np.asarray(np.ldexp(mantissas, exponents)))]
