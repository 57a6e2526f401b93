"""A transition as a few flows between states, each of which can be added where the belief lies.

A permanent fault has the table [[1 - p, p], [0, 1]]. That is one flow, "bad += p * ok", and a factor for each state.
"""

from dataclasses import dataclass

import numpy as np

from cgcompile.model.network import Floats
from cgcompile.transforms.factors import Factor

_MOST_STATES = 64  # each flow is a statement, and a full table has one for nearly every entry
_LEAST_SHARE = 0.25  # of an entry, that subtraction may leave. Less would magnify its rounding
_LEAST_DIAGONAL = 2.0**-20  # which rates are divided by


@dataclass(frozen=True, eq=False)
class Flow:
    """The cells in which `variable` is `target` gain `rate` times those in which it is `source`."""

    variable: int
    source: int
    target: int
    rate: Factor


def as_flows(table: Floats, smallest: float) -> tuple[list[tuple[int, int, float]], Floats] | None:
    """Each flow's source, target and rate, in order, and the factor for each state; None if a rate would be negative.

    This is Gaussian elimination: the table is L * U * D, where L and U are triangular with ones on their diagonals.
    """
    states = len(table)
    if states > _MOST_STATES:
        return None
    lower, upper = np.eye(states), table.astype(float)
    for pivot in range(states):
        if upper[pivot, pivot] < _LEAST_DIAGONAL:
            return None
        below = slice(pivot + 1, None)
        lower[below, pivot] = upper[below, pivot] / upper[pivot, pivot]
        upper[below, below] -= np.outer(lower[below, pivot], upper[pivot, below])
        if (upper[below, below] < _LEAST_SHARE * table[below, below]).any():
            return None
    diagonal = upper.diagonal().copy()
    # Each flow must read a state that its own triangle has not changed yet.
    flows = [(i, j, float(lower[i, j])) for j in range(states) for i in range(j + 1, states) if lower[i, j]]
    flows += [
        (i, j, float(upper[i, j] / diagonal[j])) for j in reversed(range(states)) for i in range(j) if upper[i, j]
    ]
    return (flows, diagonal) if all(rate >= smallest for _, _, rate in flows) else None
