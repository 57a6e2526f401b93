"""A filter's answer after millions of steps with the same readings, from a power of its transition matrix."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cgcompile.model.errors import ImpossibleEvidence
from cgcompile.model.network import Floats
from cgcompile.reference.eliminator import Evidence
from cgcompile.reference.stepwise import Stepwise


def after_many_steps(start: Stepwise, evidence: Evidence, steps: int, outputs: Sequence[str]) -> dict[str, Floats]:
    """The outputs' posteriors after `steps` steps, which must be two or more. The groups must be independent."""
    first = start.after(evidence)
    tables = []
    for place, table in enumerate(first.tables):
        matrix = _matrix(first, place, evidence)
        belief = _Rows(np.zeros(1), np.exp(table).reshape(1, -1))
        for bit in reversed(f"{steps - 2:b}"):
            belief = belief.times(matrix) if bit == "1" else belief
            matrix = matrix.times(matrix)
        with np.errstate(divide="ignore"):
            tables.append(np.log(belief.shares).reshape(table.shape))
    return replace(first, tables=tuple(tables)).answer(evidence, outputs).posteriors


def _matrix(belief: Stepwise, place: int, evidence: Evidence) -> _Rows:
    """What one step does to each cell of one group. The other groups only multiply all of it by a constant."""
    tables, cells = list(belief.tables), belief.tables[place].size
    matrix = _Rows(np.full(cells, -math.inf), np.zeros((cells, cells)))
    for cell in range(cells):
        tables[place] = np.where(np.arange(cells) == cell, 0.0, -math.inf).reshape(tables[place].shape)
        try:
            joint = replace(belief, tables=tuple(tables)).joint(evidence, belief.groups[place]).ravel()
        except ImpossibleEvidence:
            continue
        total = np.logaddexp.reduce(joint)
        matrix.log10_sums[cell], matrix.shares[cell] = total / math.log(10), np.exp(joint - total)
    return matrix


class _Rows:
    """A matrix up to a factor, as rows that sum to one and the logarithms of their true sums, so nothing underflows."""

    def __init__(self, log10_sums: Floats, shares: Floats) -> None:
        self.log10_sums, self.shares = log10_sums, shares

    def times(self, other: _Rows) -> _Rows:
        with np.errstate(divide="ignore"):
            weights = np.log10(self.shares) + other.log10_sums
            largest = np.nan_to_num(weights.max(axis=1), neginf=0.0)
            product = 10 ** (weights - largest[:, None]) @ other.shares
            sums = product.sum(axis=1)
            log10_sums = self.log10_sums + largest + np.log10(sums)
        highest = np.nan_to_num(log10_sums.max(), neginf=0.0)
        return _Rows(log10_sums - highest, product / np.where(sums > 0, sums, 1)[:, None])
