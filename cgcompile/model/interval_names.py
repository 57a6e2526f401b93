"""States that are named as intervals, and whether given bounds agree with those names.

The aim is to catch a mistake, never to refuse a sound model: a name that could mean something else is passed over.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import pairwise

_NUMBER = r"[-+]?(?:(?:\d{1,30}(?:\.\d{1,30})?|\.\d{1,30})(?:e[-+]?\d{1,2})?+|inf(?:inity)?\b)"
_UNIT = r"(?!to\b|or\b|and\b|up\b)(?:[^\W\d_]|[%°/])++"
_LOW = rf"(?P<low>{_NUMBER}) ?(?P<low_unit>{_UNIT})?? ?"
_HIGH = rf"(?P<high>{_NUMBER}) ?(?P<high_unit>{_UNIT})?? ?"
_PLAIN_FORMS = [
    rf"(?P<opening>[\[\](]) ?{_LOW}(?:[,;:_-]|\.\.|to) ?{_HIGH}(?P<closing>[\[\])]) ?(?P<last_unit>{_UNIT})?",
    rf"(?:from |between )?{_LOW}(?:to|and|\.\.\.?|-(?= ?<)) ?(?P<closing><)? ?{_HIGH}",
    rf"{_LOW}(?P<opening><=?) ?[^\W\d]\w* ?(?P<closing><=?) ?{_HIGH}",
    rf"(?P<closing><=?|below|under|less than|up to|at most) ?{_HIGH}",
    rf"(?P<opening>>=?|above|over|more than|greater than|at least) ?{_LOW}",
    rf"{_HIGH}(?:or|and) (?:less|fewer|under|below|lower)",
    rf"{_LOW}(?:or|and) (?:more|over|above|higher|up)",
]
_DASH_FORM = rf"{_LOW}- ?{_HIGH}"  # or a score, a date, a part number
_PLUS_FORM = rf"{_LOW}\+"  # or a grade, as in 1+, 2+, 3+
_SPELLINGS = {"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "≤": "<=", "≥": ">=", "=<": "<=", "=>": ">=", "∞": "inf"}
_LOW_LEFT_OUT = {"(", "]", "<", ">", "above", "over", "more than", "greater than"}
_HIGH_LEFT_OUT = {")", "[", "<", "below", "under", "less than"}
_AGRUM_OPEN_ENDS = re.compile(r"\([^;]*;[^;]*\[\n\[[^;]*;[^;]*\)")  # its first and last names: (0;1[ and [3;7)
_THOUSANDS_POINT = re.compile(r"(?<![\d.])([1-9]\d{0,2})\.(\d{3})(?!\d)")
_SCALES = [1000.0**power for power in (0, 1, -1, 2, -2, 3, -3, 4, -4)]


@dataclass(frozen=True)
class _End:
    value: float  # infinite where the name leaves this end open
    step: float = 0.0  # one in the last place to which the value is given
    left_out: bool = False  # the value itself is not in the interval


@dataclass(frozen=True)
class _Interval:
    low: _End
    high: _End
    form: str
    units: frozenset[str]


def contradicted_state(states: Sequence[str], bounds: Sequence[float]) -> int | None:
    """Return a state whose name contradicts its bounds, or None if there is a way to read the names that fits."""
    attempts = []
    for names in (states, [_THOUSANDS_POINT.sub(r"\1\2", state) for state in states]):
        intervals = _intervals(names)
        ends = [end.value for interval in intervals.values() for end in (interval.low, interval.high)]
        scales = _SCALES if any(0 < abs(value) < math.inf for value in ends) else [1.0]
        if any("%" in interval.units for interval in intervals.values()):
            scales = scales + [scale / 100 for scale in scales]
        attempts += [_misfits(intervals, [bound / scale for bound in bounds]) for scale in scales]
    fewest = min(attempts, key=len)
    return fewest[0] if fewest else None


def _intervals(names: Sequence[str]) -> dict[int, _Interval]:
    """The interval of each state whose name is surely one, by the state's position."""
    found = {state: interval for state, name in enumerate(names) if (interval := _parse(name))}
    if sum(interval.form == _PLUS_FORM for interval in found.values()) > 1:
        found = {state: interval for state, interval in found.items() if interval.form != _PLUS_FORM}
    lone_guess = len(found) == 1 and all(interval.form in (_DASH_FORM, _PLUS_FORM) for interval in found.values())
    mixed_units = len({unit for interval in found.values() for unit in interval.units}) > 1
    spans = sorted((one.low.value, one.high.value) for one in found.values() if one.form == _DASH_FORM)
    if lone_guess or mixed_units or any(low < high for (_, high), (low, _) in pairwise(spans)):
        return {}
    last = len(names) - 1
    if {0, last} <= found.keys() and _AGRUM_OPEN_ENDS.fullmatch(f"{names[0]}\n{names[last]}"):
        found[0] = replace(found[0], low=_End(-math.inf))
        found[last] = replace(found[last], high=_End(math.inf))
    return found


def _parse(name: str) -> _Interval | None:
    text = " ".join(name.strip("'\"\\ ").split())  # Weka keeps quotes and backslashes around its names
    for spelling, plain in _SPELLINGS.items():
        text = text.replace(spelling, plain)
    for form in (*_PLAIN_FORMS, _DASH_FORM, _PLUS_FORM):
        if re.fullmatch(_NUMBER, text, re.IGNORECASE) or not (match := re.fullmatch(form, text, re.IGNORECASE)):
            continue
        parts = {key: part for key, part in match.groupdict().items() if part}
        low = _end(parts.get("low", "-inf"), parts.get("opening", "").lower() in _LOW_LEFT_OUT)
        high = _end(parts.get("high", "inf"), parts.get("closing", "").lower() in _HIGH_LEFT_OUT)
        if low.value > high.value:
            if form == _DASH_FORM:
                return None
            low, high = high, low  # Netica's levels may descend
        return _Interval(low, high, form, frozenset(part for key, part in parts.items() if key.endswith("unit")))
    return None


def _end(text: str, left_out: bool) -> _End:
    """A name is not held to more than three digits, unless they are needed to reach its units' place."""
    value = Decimal(text)
    if not value.is_finite():
        return _End(float(value))
    written, third = int(value.as_tuple().exponent), value.adjusted() - 2
    needed = int(value.normalize().as_tuple().exponent)  # 12000 may be a rounded 12,040, but 12345 is exact
    return _End(float(value), 10.0 ** max(written, min(third, max(needed, 0))), left_out)


def _misfits(intervals: dict[int, _Interval], bounds: Sequence[float]) -> list[int]:
    """A state for each end that its bound does not fit."""
    pairs = [(intervals[state].high, intervals[state + 1].low) for state in intervals if state + 1 in intervals]
    # Names such as 0-9, 10-19 count in steps: an interval then runs up to the step after its last value.
    overlap = any(high.value == low.value and not (high.left_out or low.left_out) for high, low in pairs)
    in_steps = not overlap or any(high.value < low.value for high, low in pairs)
    lowest = min((interval.low.value for interval in intervals.values()), default=0)
    highest = max((interval.high.value for interval in intervals.values()), default=0)
    misfits = []
    for state, interval in intervals.items():
        low, high, below, above = interval.low, interval.high, intervals.get(state - 1), intervals.get(state + 1)
        start, stop = bounds[state], bounds[state + 1]
        # An infinite bound gives the readings beyond all the names to the outermost state.
        if not (
            _near(start, low, low.left_out)
            or (start == -math.inf and low.value == lowest)
            or (below and _in_gap(start, below.high, low))
        ):
            misfits.append(state)
        if not (
            _near(stop, high, in_steps and not high.left_out)
            or (stop == math.inf and high.value == highest)
            or (above and _in_gap(stop, high, above.low))
        ):
            misfits.append(state)
    return misfits


def _near(bound: float, end: _End, or_next_step: bool) -> bool:
    """Whether `end` is open, is `bound` rounded or, with `or_next_step`, is up to one step below it."""
    slack = end.step * 1e-6  # for the rounding of doubles
    most = end.step if or_next_step else end.step / 2
    return math.isinf(end.value) or -end.step / 2 - slack <= bound - end.value <= most + slack


def _in_gap(bound: float, high: _End, low: _End) -> bool:
    """Whether `bound` parts an interval that ends at `high` from one that starts further on, at `low`."""
    if not -math.inf < high.value < low.value < math.inf:
        return False
    next_step = low.value - high.value < 1.5 * min(high.step, low.step)
    keeps_high = bound > high.value + high.step * 1e-6 or high.left_out or not next_step
    return keeps_high and (high.value <= bound <= low.value or _near(bound, low, low.left_out))
