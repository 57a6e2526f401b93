"""The full table of a noisy-MAX node."""

from collections.abc import Sequence

import numpy as np

from cgcompile.model.network import Floats, underflowed

_AGREEMENT = 1e-6  # relative


def expand(leak: Floats, links: Sequence[Floats]) -> Floats | None:
    """Return the table, with an axis for each link and a last for the child, or None if doubles cannot hold it."""
    summed = _by_sums(leak, links)
    if underflowed(summed, _by_sums(np.sign(leak), [np.sign(link) for link in links])):
        return None
    # Differences of cumulative products lose a small probability beside a large one. They are kept wherever they are
    # right, because a network's digest, which identifies saved beliefs, depends on the last bit of each cell.
    at_least = _at_least(leak)
    for link in links:
        at_least = at_least[..., None, :] * _at_least(link)
    subtracted = at_least - _shifted(at_least)
    return np.where(abs(subtracted - summed) <= _AGREEMENT * summed, subtracted, summed)


def _by_sums(leak: Floats, links: Sequence[Floats]) -> Floats:
    """The lower of two states is `y` if the first is `y` and the second no lower, or only the second is `y`."""
    table = leak
    for link in links:
        so_far = table[..., None, :]
        table = so_far * _at_least(link) + _shifted(_at_least(so_far)) * link
    return table


def _at_least(rows: Floats) -> Floats:
    """For each state, the probability of that state or a later one."""
    return rows[..., ::-1].cumsum(axis=-1)[..., ::-1]


def _shifted(rows: Floats) -> Floats:
    """For each state, the value of the next one; zero for the last."""
    return np.concatenate([rows[..., 1:], np.zeros_like(rows[..., :1])], axis=-1)
