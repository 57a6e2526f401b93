"""A bound on what rounding can do to a schedule's answers.

No number here is negative, so nothing cancels. The relative error of a product is then at most the sum of its
factors' errors and one rounding, and that of a sum at most its worst addend's and one rounding for each addition.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cgcompile.arithmetic.record import Arithmetic, Entry
from cgcompile.etree.tree import Scope
from cgcompile.schedule.access import Access
from cgcompile.schedule.language import Buffer, Loop, Schedule, Source, Statement, walk
from cgcompile.transforms.factors import Factor

_WEIGHT_ROUNDINGS = 4  # a likelihood is converted and divided by the largest, which is converted and multiplied back
_MOST_MASKS = 4  # kept for one buffer; a product of many tables gains little from more


@dataclass(frozen=True)
class Rounding:
    """The most relative error in the answer, and the most absolute error in a posterior."""

    answer: float
    posterior: float


@dataclass(frozen=True)
class _Known:
    """What is known of every cell of a table or buffer: its most relative error, and where it must be zero.

    A mask is a table of booleans. A cell is zero wherever any of the `masks` is false.
    """

    error: float
    masks: tuple[Factor, ...] = ()


def rounding(schedule: Schedule, arithmetic: Arithmetic) -> Rounding:
    """The bound for a schedule that runs in `arithmetic`."""
    unit = arithmetic.rounding
    known: dict[Source, _Known] = dict.fromkeys((*schedule.weights, *schedule.belief), _Known(_WEIGHT_ROUNDINGS * unit))
    for statement, around in walk(schedule.steps):
        if isinstance(statement, Statement) and statement.in_place:
            known[statement.out] = _Known(known[statement.out].error + 2 * unit)
        elif isinstance(statement, Statement):
            inputs = [known.get(source) or _of_table(source, arithmetic.entry) for source in statement.inputs]
            masks = [mask for one in inputs for mask in one.masks]
            summed = summed_over(statement, around)
            addends = min([schedule.cells(summed), *(_most_addends(mask, summed, schedule) for mask in masks)])
            roundings = 0 if statement.maximise else max(addends - 1, 0)
            roundings += len(inputs) > 1 and not arithmetic.exact_products
            left = [mask for mask in (_without(mask, summed) for mask in masks) if not mask.values.all()]
            error = sum(one.error for one in inputs) + roundings * unit
            assert statement.out not in known, "one statement writes each buffer"
            known[statement.out] = _Known(error, tuple(left[-_MOST_MASKS:]))
    # A posterior p is furthest off when its own cell is too high and the others are too low. It then moves by
    # 2p(1 - p) times the error, which is at most half of it. The sum that it is divided by has roundings of its own.
    posteriors = (known[tally].error / 2 + tally.cells * unit for tally in schedule.tallies.values())
    return Rounding(
        known[schedule.answer].error + arithmetic.conversion, max(posteriors, default=0.0) + arithmetic.conversion
    )


def summed_over(statement: Statement, around: Sequence[Loop]) -> Scope:
    """The loops, outermost first, whose iterations all go into the same cell of a statement's result."""
    outer = (loop.variable for loop in around[statement.out.depth :] if not loop.fixed)
    return tuple(variable for variable in (*outer, *statement.loops) if variable not in statement.out.axes)


def _of_table(source: Source, entry: Entry) -> _Known:
    assert not isinstance(source, Buffer), "a buffer is read before it is written"
    table = Access.of(source).view
    assert table is not None
    entries = table.values[table.values > 0]
    masks = (Factor(table.axes, np.asarray(table.values > 0)),) if entries.size < table.values.size else ()
    return _Known(entry.error(entries), masks)


def _places(mask: Factor, variables: Scope) -> Scope:
    return tuple(place for place, axis in enumerate(mask.axes) if axis in variables)


def _most_addends(mask: Factor, summed: Scope, schedule: Schedule) -> int:
    """The most addends of a sum that `mask` allows to be other than zero. Adding a zero is exact."""
    others = schedule.cells(variable for variable in summed if variable not in mask.axes)
    return int(mask.values.sum(axis=_places(mask, summed)).max()) * others


def _without(mask: Factor, summed: Scope) -> Factor:
    """Where a sum can be other than zero."""
    axes = tuple(axis for axis in mask.axes if axis not in summed)
    return Factor(axes, np.asarray(mask.values.any(axis=_places(mask, summed))))
