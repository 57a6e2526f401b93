"""Keeping the promised accuracy: what rounding and underflow can do to a query, and what is done about it."""

import math
from dataclasses import dataclass

from cgcompile.arithmetic.long import lengthened
from cgcompile.arithmetic.record import Number
from cgcompile.schedule.language import Schedule
from cgcompile.schedule.levels import by_levels
from cgcompile.schedule.rounding import rounding
from cgcompile.transforms.problem import Problem

# This share of the tolerance is kept back for underflow, which takes at most 0.0096, and for the last conversions.
_SPARE = 0.011
_LEVEL_ADDENDS = (1024, 256, 64, 16)  # tried in turn: fewer to a level round less, but take more cells and time
_RARE_BITS = 84  # 2^-84 is below 1e-25, the least posterior whose relative error is promised
_RELATIVE_BITS = 11  # 2^-11 is half of the 1e-3 that is promised; rounding takes less than the other half


def within_tolerance(problem: Problem, schedule: Schedule, number: Number) -> tuple[Schedule, Number]:
    """The schedule, with its large sums taken by levels if need be, and the arithmetic in which it is accurate.

    A filter's errors add up from step to step for as long as it remembers, so it always takes long arithmetic.
    """
    for candidate in (lengthened(number),) if problem.parts else (number, lengthened(number)):
        if accurate := accurate_schedule(problem, schedule, candidate):
            return accurate, candidate
    raise AssertionError("long arithmetic is accurate enough for anything within the limits")


def accurate_schedule(problem: Problem, schedule: Schedule, number: Number) -> Schedule | None:
    """The schedule, with its large sums taken by levels if need be; None if `number` rounds too much even so."""
    priors = len(problem.priors) * number.mantissa.epsilon  # each is rounded when stored, and when multiplied
    allowed = number.tolerance * (1 - _SPARE)
    for most_addends in (None, *_LEVEL_ADDENDS):
        attempt = by_levels(schedule, most_addends) if most_addends else schedule
        errors = rounding(attempt, number.wide)
        if errors.answer + priors > allowed * math.log(10):
            break  # its sums are over one variable each, so levels cannot help
        if errors.posterior <= allowed:
            return attempt
    return None


@dataclass(frozen=True)
class Thresholds:
    """When the answer of a plain pass is certain in spite of underflow.

    P(e) must reach `answer`, and every cell of every tally must reach `tally`. A large P(e) excuses a smaller cell,
    which then stands for a posterior too small for its relative error to be promised: a cell of zero is accepted if
    P(e) reaches `zeros`, and any cell if P(e) reaches `sure`.
    """

    answer: float
    tally: float
    zeros: float
    sure: float
    checks_tallies: bool  # false if there are none, or none can be that small
    can_fail: bool  # whether some possible evidence might fall short, so that a wide pass is needed


def thresholds(problem: Problem, schedule: Schedule, number: Number, in_range: bool) -> Thresholds | None:
    """What a plain pass must reach to be trusted, or None if no plain pass is run.

    No cell or adjoint exceeds `2**growth`, and each operation loses at most the smallest normal number to underflow,
    even where subnormals are flushed. A value far above the sum of those losses is right.
    """
    limits = number.plain.range if number.plain else None
    if limits and in_range:  # then an answer is zero, or right
        least = 2.0**limits.smallest
        return Thresholds(least, least, least, least, checks_tallies=False, can_fail=False)
    if limits is None or problem.growth > limits.most_growth:
        return None
    # An iteration is a multiplication and an addition. The four thresholds are worked out as powers of two.
    operations = 2 * schedule.iterations + sum(buffer.cells for buffer in schedule.weights) + 1
    lost = math.ceil(limits.smallest + problem.growth + math.log2(operations))
    answer, tally, zeros = lost + limits.margin, lost + _RELATIVE_BITS, lost + _RARE_BITS
    sure = tally + _RARE_BITS
    # One more bit keeps a value that is proved to reach a threshold from being rounded to just below it.
    checks_tallies = bool(schedule.tallies) and problem.least_joint < tally + 1 and problem.least < sure + 1
    can_fail = checks_tallies or problem.least < answer + 1
    return Thresholds(2.0**answer, 2.0**tally, 2.0**zeros, 2.0**sure, checks_tallies, can_fail)
