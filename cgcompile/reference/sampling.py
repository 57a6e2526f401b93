"""Random joint states of a network, many at a time."""

from collections import defaultdict
from graphlib import TopologicalSorter

import numpy as np
from numpy.typing import NDArray

from cgcompile.model.network import Network, Table


def sample(network: Network, count: int, rng: np.random.Generator, flat: bool = False) -> NDArray[np.int32]:
    """`count` joint states: a row for each, and a column for each variable in file order.

    A conditional network is sampled exactly, parents first. In a factor network each variable in turn follows the
    product of its own factors, given the earlier variables and summed over the later ones. That favours likely
    states, but it is not the network's distribution, and a row can be impossible.

    With `flat`, every entry that is not zero counts the same, which gives possible but very unlikely states.
    """
    whole = network.factored
    states = np.zeros((count, len(whole.variables)), dtype=np.int32)
    drawn: set[int] = set()
    for variable, tables in _steps(whole):
        weights = np.ones((count, whole.sizes[variable]))
        for table in tables:
            given = [other for other in table.scope if other in drawn]
            kept = [table.scope.index(other) for other in (*given, variable)]
            values = np.moveaxis(table.values, kept, range(len(kept)))
            values = values.sum(axis=tuple(range(len(kept), values.ndim)))
            rows = values[tuple(states[:, other] for other in given)]
            weights *= rows > 0 if flat else rows
            weights[~weights.any(axis=1)] = 1.0  # a dead end
            weights /= weights.max(axis=1, keepdims=True)
        bounds = weights.cumsum(axis=1)
        states[:, variable] = (bounds > rng.random((count, 1)) * bounds[:, -1:]).argmax(axis=1)
        drawn.add(variable)
    return states[:, : len(network.variables)]


def _steps(network: Network) -> list[tuple[int, list[Table]]]:
    """The variables in the order in which they are drawn, each with the tables that it follows."""
    if network.conditional:
        own = {table.scope[-1]: table for table in network.tables}
        order = TopologicalSorter({child: table.scope[:-1] for child, table in own.items()}).static_order()
        return [(variable, [own[variable]]) for variable in order]
    around = defaultdict(list)
    for table in network.tables:
        for variable in table.scope:
            around[variable].append(table)
    return [(variable, around[variable]) for variable in range(len(network.variables))]
