"""Fit the sizes in cgcompile/emit/code_size.py's two tables to measured builds."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linprog, nnls  # type: ignore[import-untyped]

from cgcompile.machine.code_size import Counts
from cgcompile.model.network import Floats

_ROUNDS = 20
_PRIOR = 0.03  # how firmly a factor that few builds bear on is held at the usual one of its row
_POOLED = 0.1  # the weight, in one column's fit, of the builds of the other columns
_WHOLE = 1.0  # the weight of an image's whole size, against that of a part
_SMALL = 1500  # bytes added to the size that errors are relative to, so that the tiniest images do not rule the fit
_TRIVIAL = 120  # bytes of arithmetic: an image with less links only some of the helpers, and is planned too large
_RISES = (1.02, 2.0)  # the least and the most by which a part is raised
_MARGIN = 0.25  # over the worst fitted build, divided by the root of their number
_APART = ("walkers", "search", "helpers", "chunks", "kernels")


@dataclass(frozen=True)
class Sample:
    """One linked image. `measured` has the parts that have symbols of their own."""

    column: str
    row: str
    counts: dict[str, Counts]
    measured: dict[str, int]
    data: int
    flash: int


@dataclass(frozen=True)
class Table:
    """Numbers with labels."""

    rows: list[str]
    columns: list[str]
    values: Floats

    def write(self, path: Path, corner: str, digits: int) -> None:
        """Write it as CSV in aligned columns."""
        cells = [self.columns, *([f"{value:.{digits}f}" for value in row] for row in self.values)]
        lines = [
            f"{label + ',':<24}" + ",".join(f"{cell:>10}" for cell in row)
            for label, row in zip([corner, *self.rows], cells, strict=True)
        ]
        path.write_text("\n".join(lines) + "\n", encoding="ascii")


def _raised(shares: Floats, code: Floats) -> Floats:
    """The cheapest rise of each part that puts every build's estimate above its code."""
    rises: Floats = linprog(shares.mean(axis=0) + 1e-6, -shares, -code, bounds=_RISES).x
    return rises * (1 + _MARGIN / math.sqrt(len(code)))


def fit(samples: Sequence[Sample]) -> tuple[Table, Table]:
    """Sizes and factors in turn, by non-negative least squares on relative error; then the factors are raised."""
    samples = [one for one in samples if sum(one.measured.values()) - one.measured["helpers"] > _TRIVIAL]
    parts = list(samples[0].counts)
    things = list(dict.fromkeys((p, thing) for p in parts for sample in samples for thing in sample.counts[p]))
    columns, column_of = np.unique([sample.column for sample in samples], return_inverse=True)
    rows, row_of = np.unique([sample.row for sample in samples], return_inverse=True)
    member = np.array([[part == own for part in parts] for own, _ in things], dtype=float)
    flash = np.array([sample.flash + _SMALL for sample in samples])
    counts = np.array([[s.counts[part].get(thing, 0) for part, thing in things] for s in samples]) / flash[:, None]
    code = np.array([sample.flash - sample.data for sample in samples]) / flash
    apart = np.array([[sample.measured[part] for part in _APART] for sample in samples]) / flash[:, None]
    # A sample gives an equation for each part that is measured apart, one for the rest, and one for the whole.
    covers = np.array([[part == own for part in parts] for own in _APART], dtype=float)
    covers = np.vstack([covers, 1 - covers.sum(axis=0), np.full(len(parts), _WHOLE)])
    wanted = np.column_stack([apart, code - apart.sum(axis=1), _WHOLE * code])

    sizes, factors = np.zeros((len(columns), len(things))), np.ones((len(rows), len(parts)))
    prior = _PRIOR * np.eye(len(parts))
    for _ in range(_ROUNDS):
        terms = (counts * (factors[row_of] @ member.T))[:, None, :] * (covers @ member.T)
        for column in range(len(columns)):
            weight = np.where(column_of == column, 1, _POOLED)[:, None]
            sizes[column] = nnls((terms * weight[..., None]).reshape(-1, len(things)), (wanted * weight).ravel())[0]
        shares = (counts * sizes[column_of]) @ member
        for row in range(len(rows)):
            equations = (shares[row_of == row, None, :] * covers).reshape(-1, len(parts))
            usual = prior.diagonal() * np.median(factors[row])
            factors[row] = nnls(np.vstack([equations, prior]), np.append(wanted[row_of == row], usual))[0]
    for row in range(len(rows)):
        factors[row] *= _raised(shares[row_of == row] * factors[row], code[row_of == row])
    return Table([thing for _, thing in things], columns.tolist(), sizes.T), Table(rows.tolist(), parts, factors)
