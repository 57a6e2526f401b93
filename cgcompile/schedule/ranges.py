"""How small and how large each buffer's cells can be, whatever the evidence.

The schedule is run once on intervals. All figures are log2, so that the analysis itself cannot underflow.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from cgcompile.etree.tree import Scope
from cgcompile.model.network import Floats
from cgcompile.schedule.access import Access
from cgcompile.schedule.language import Buffer, Loop, Schedule, Source, Statement, walk
from cgcompile.schedule.rounding import summed_over
from cgcompile.transforms.factors import Factor

_MOST_ITERATIONS = 400_000  # of a schedule that is analysed, which then takes about a tenth of a second


@dataclass(frozen=True)
class Span:
    """Bounds on the numbers in a statement that are not zero."""

    least_term: float  # of its products
    least: float  # of the cells of its result
    most: float  # of those cells, and so of every product
    most_input: float  # of a sum of one input's cells, which code may take before it multiplies


@dataclass(frozen=True)
class _Cells:
    """For each joint state of `axes`: a cell lies between `low` and `high` or, unless it is `sure`, may be zero."""

    axes: Scope
    low: Floats
    high: Floats
    sure: NDArray[np.bool_]

    def along(self, axes: Scope) -> _Cells:
        low, high, sure = (Factor(self.axes, one).along(axes) for one in (self.low, self.high, self.sure))  # type: ignore[arg-type]
        return _Cells(axes, low, high, sure.astype(bool))

    def one_of(self, axes: Collection[int]) -> _Cells:
        """The cell at a state of `axes` that the evidence chooses."""
        places, rest = self._split(axes)
        return _Cells(rest, self.low.min(places), self.high.max(places), np.asarray(self.sure.all(places)))

    def reduced(self, axes: Collection[int], narrowed: Collection[int], maximise: bool) -> _Cells:
        """The sum or maximum over `axes`. The evidence may leave only one state of those that are `narrowed`."""
        combine = np.maximum if maximise else np.logaddexp2
        places, rest = self._split(axes)
        high = _reduce(combine, self.high, places)
        places, kept = self._split(set(axes).difference(narrowed))
        certain = _reduce(combine, np.where(self.sure, self.low, -np.inf), places)
        sure = np.asarray(self.sure.any(places))
        low = np.where(sure, certain, self.low.min(places))
        chosen = _Cells(kept, low, low, sure).one_of(axes)
        return _Cells(rest, chosen.low, high, chosen.sure)

    def _split(self, axes: Collection[int]) -> tuple[Scope, Scope]:
        places = tuple(place for place, axis in enumerate(self.axes) if axis in axes)
        return places, tuple(axis for axis in self.axes if axis not in axes)


def _reduce(combine: np.ufunc, values: Floats, places: Scope) -> Floats:
    for place in reversed(places):
        values = combine.reduce(values, axis=place)
    return np.asarray(values)


def spans(schedule: Schedule, narrowed: Collection[int]) -> Mapping[Buffer, Span] | None:
    """The span of the statement that writes each buffer; None if the schedule is too long, or takes any weights.

    Evidence or a pick may narrow a loop over any variable in `narrowed`.
    """
    if schedule.weights or schedule.belief or schedule.iterations > _MOST_ITERATIONS:
        return None
    intervals = Intervals(schedule, narrowed)
    statements = ((one, around) for one, around in walk(schedule.steps) if isinstance(one, Statement))
    return {statement.out: intervals.run(statement, around) for statement, around in statements}


@dataclass(frozen=True)
class Intervals:
    """What is known of each buffer's cells, part of the way through a schedule."""

    schedule: Schedule
    narrowed: Collection[int]
    _known: dict[Source, _Cells] = field(default_factory=dict)

    def run(self, statement: Statement, around: Sequence[Loop]) -> Span:
        """Go on through a statement inside the loops `around`."""
        inputs = [self._known.get(source) or _of_table(source) for source in statement.inputs]
        summed = summed_over(statement, around)
        terms = _product(inputs, summed, self.schedule.sizes)
        self._known[statement.out] = out = terms.reduced(summed, self.narrowed, statement.maximise)
        largest = max((one.high.max() for one in inputs), default=0) + math.log2(self.schedule.cells(summed))
        return Span(*map(float, (terms.low.min(), out.low.min(), out.high.max(), largest)))

    def with_bounds(self, bounds: Mapping[Buffer, tuple[float, float]]) -> Intervals:
        """A copy in which some buffers have been scaled to lie within these bounds. Their zeros stay where they are."""
        known = dict(self._known)
        for buffer, (low, high) in bounds.items():
            cells = known[buffer]
            zero = np.isneginf(cells.high)
            known[buffer] = replace(cells, low=np.where(zero, np.inf, low), high=np.where(zero, -np.inf, high))
        return replace(self, _known=known)


def _of_table(source: Source) -> _Cells:
    table = Access.of(source).view
    assert table is not None, "a buffer is read before it is written"
    with np.errstate(divide="ignore"):
        logs = np.asarray(np.log2(table.values))
    cells = _Cells(table.axes, np.where(table.values > 0, logs, np.inf), logs, np.asarray(table.values > 0))
    return cells.one_of([axis for axis in table.axes if axis < 0])


def _product(inputs: Sequence[_Cells], summed: Scope, sizes: Scope) -> _Cells:
    axes = tuple(dict.fromkeys([*summed, *(axis for one in inputs for axis in one.axes)]))
    shape = [sizes[axis] for axis in axes]
    low, high, sure = np.zeros(shape), np.zeros(shape), np.ones(shape, dtype=bool)
    for one in inputs:
        spread = one.along(axes)
        low, high, sure = low + spread.low, high + spread.high, sure & spread.sure
    return _Cells(axes, np.asarray(low), np.asarray(high), np.asarray(sure))
