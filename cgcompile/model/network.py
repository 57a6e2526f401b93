"""The network model: the one thing that the readers, the compiler and the references share."""

import hashlib
import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

_SMALLEST = 2.0**-1044  # a double below this has fewer than nine digits left


def underflowed(values: Floats, possible: Floats) -> bool:
    """Whether a sum of products was lost or coarsely rounded. `possible` is zero just where `values` should be."""
    return bool(((values < _SMALLEST) & (possible > 0)).any())


class Normal(NamedTuple):
    """A normal distribution."""

    mean: float
    deviation: float


@dataclass(frozen=True)
class Variable:
    """A discrete variable. State `i` of one with `bounds` is the interval `bounds[i] <= x < bounds[i + 1]`.

    One with `normals` is a Gaussian sensor, and has a state for each of those: see cgcompile/model/gaussian.py.
    """

    name: str
    states: tuple[str, ...]
    bounds: tuple[float, ...] | None = None
    normals: tuple[Normal, ...] = field(default=(), repr=False)

    def log_densities(self, reading: float | Floats) -> Floats:
        """For a sensor, the natural logarithm of a reading's density in each state."""
        means, deviations = np.array(self.normals).T
        with np.errstate(over="ignore"):
            return np.asarray(-(((reading - means) / deviations) ** 2) / 2 - np.log(deviations * math.sqrt(math.tau)))


@dataclass(frozen=True, eq=False)
class Table:
    """A factor with one axis for each variable of `scope`. In a conditional table the child is the last."""

    scope: tuple[int, ...]
    values: Floats


@dataclass(frozen=True, eq=False)
class NoisyMax:
    """A noisy-MAX node. The child takes the lowest-numbered state that any cause, or the leak, produces.

    `links[i][x]` is the distribution of what parent `i` produces in its state `x`, leak excluded.
    """

    child: int
    parents: tuple[int, ...]
    links: tuple[Floats, ...]
    leak: Floats


@dataclass(frozen=True, eq=False)
class TemporalTable:
    """The table of `child` in every slice after the first. A parent is (variable, slices back: 0 or 1)."""

    child: int
    parents: tuple[tuple[int, int], ...]
    values: Floats


@dataclass(frozen=True, eq=False)
class Network:
    """A validated model. Make one with `cgcompile.load` or `cgcompile.from_arrays`.

    If `conditional`, each variable is the child of exactly one table or noisy-MAX node, every row sums to one and
    there is no cycle. Otherwise the tables are arbitrary non-negative factors. `notes` tells what reading changed.
    Gaussian sensors follow all the other variables, and `left_out` says why each other continuous node is not there.
    """

    name: str
    variables: tuple[Variable, ...]
    tables: tuple[Table, ...]
    noisy: tuple[NoisyMax, ...] = ()
    temporal: tuple[TemporalTable, ...] = ()
    conditional: bool = True
    notes: tuple[str, ...] = field(default=(), repr=False)
    left_out: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __repr__(self) -> str:
        return f"<Network {self.name!r}: {len(self.variables)} variables>"

    @cached_property
    def index(self) -> dict[str, int]:
        """Each variable's position, by name."""
        return {variable.name: position for position, variable in enumerate(self.variables)}

    @cached_property
    def sizes(self) -> tuple[int, ...]:
        """Each variable's number of states."""
        return tuple(len(variable.states) for variable in self.variables)

    @cached_property
    def discrete(self) -> range:
        """The variables that are not Gaussian sensors."""
        return range(sum(not variable.normals for variable in self.variables))

    def ancestors(self, variables: Iterable[int], through: Callable[[Table], bool] = lambda _: True) -> set[int]:
        """`variables` and their ancestors, by way of the tables that `through` accepts. It needs plain tables."""
        tables = {table.scope[-1]: table for table in self.tables}
        found, pending = set(), list(variables)
        while pending:
            if (variable := pending.pop()) not in found:
                found.add(variable)
                if through(tables[variable]):
                    pending += tables[variable].scope[:-1]
        return found

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of everything that affects an answer or a name."""
        parts: list[tuple[object, Floats]] = [(table.scope, table.values) for table in self.tables]
        parts += [((node.child, node.parents), part) for node in self.noisy for part in (*node.links, node.leak)]
        parts += [((table.child, table.parents), table.values) for table in self.temporal]
        parts += [(variable.name, np.array(variable.normals)) for variable in self.variables if variable.normals]
        digest = hashlib.sha256(ascii((self.variables, self.conditional)).encode())
        for label, values in parts:
            digest.update(ascii(label).encode())
            digest.update(np.ascontiguousarray(values, dtype="<f8").data)
        return digest.hexdigest()

    @cached_property
    def factored(self) -> Network:
        """This network with each noisy-MAX node as a chain of plain tables over helper variables.

        The helpers follow the real variables. Every query must sum over them, never maximise. The leak is
        multiplied into the first cause's table or, where that product would underflow, has a helper of its own.
        """
        variables, tables = list(self.variables), list(self.tables)
        for node in self.noisy:
            child = self.variables[node.child]
            states = np.arange(len(child.states))
            lowest = (np.minimum.outer(states, states)[..., None] == states).astype(float)
            so_far: tuple[int, ...] = ()
            for step, (parent, link) in enumerate(zip(node.parents, node.links, strict=True), start=1):
                values = np.einsum("xz,yzc->yxc", link, lowest)
                if not so_far:
                    with_leak = np.einsum("y,yxc->xc", node.leak, values)
                    if underflowed(with_leak, np.einsum("y,yxc->xc", np.sign(node.leak), values)):
                        so_far = (len(variables),)
                        variables.append(Variable(f"{child.name} (leak)", child.states))
                        tables.append(Table(so_far, node.leak))
                    else:
                        values = with_leak
                result = node.child
                if step < len(node.parents):
                    result = len(variables)
                    variables.append(Variable(f"{child.name} (causes 1 to {step})", child.states))
                tables.append(Table((*so_far, parent, result), values))
                so_far = (result,)
            if not node.parents:
                tables.append(Table((node.child,), node.leak))
        return replace(self, variables=tuple(variables), tables=tuple(tables), noisy=()) if self.noisy else self
