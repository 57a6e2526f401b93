"""The states that can occur. They are the same for all of a model's queries, so evidence has one encoding."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.model.errors import ModelError
from cgcompile.model.job import Job
from cgcompile.model.network import Network
from cgcompile.transforms.factors import key


@dataclass(frozen=True)
class Domains:
    """For each variable of the factored network, the states that are kept.

    The `indexed` inputs are always observed, so they index tables and have no loop.
    """

    kept: tuple[Scope, ...]
    indexed: frozenset[int]

    @cached_property
    def sizes(self) -> Scope:
        """The number of kept states of each variable."""
        return tuple(map(len, self.kept))

    def axes(self, variables: Iterable[int]) -> Scope:
        """The axes of a factor over these variables: a key for each indexed one, and otherwise the variable."""
        return tuple(key(variable) if variable in self.indexed else variable for variable in variables)

    @classmethod
    def of(cls, job: Job) -> Domains:
        """Drop the states that can never occur, unless the job gives its own elimination order."""
        network, step = job.whole, job.transition
        if job.order is not None:
            return cls(tuple(tuple(range(size)) for size in network.sizes), frozenset())
        kept = list(_supported_states(network))
        if step is None:
            return cls(tuple(kept), frozenset(job.required))
        for variable in (*step.previous, *step.current):  # a belief has a cell for every joint state
            kept[variable] = tuple(range(network.sizes[variable]))
        return cls(tuple(kept), frozenset({*job.required, step.started}))


def _supported_states(network: Network) -> tuple[Scope, ...]:
    """Arc consistency: drop a state if some table is zero wherever it occurs, until none is left to drop."""
    kept = [np.arange(size) for size in network.sizes]
    tables = [table for table in network.tables if table.scope and not table.values.all()]
    holders = defaultdict(list)
    for table in tables:
        for variable in table.scope:
            holders[variable].append(table)
    pending = dict.fromkeys(reversed(tables))
    while pending:
        table, _ = pending.popitem()
        possible = table.values[np.ix_(*(kept[variable] for variable in table.scope))] > 0
        for axis, variable in enumerate(table.scope):
            supported = possible.any(axis=tuple(other for other in range(possible.ndim) if other != axis))
            if not supported.any():
                raise ModelError(f"every state of {network.variables[variable].name!r} has probability zero")
            if not supported.all():
                kept[variable] = kept[variable][supported]
                pending.update((other, None) for other in holders[variable] if other is not table)
    return tuple(tuple(states.tolist()) for states in kept)
