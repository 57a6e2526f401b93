"""The functions that turn raw readings into states."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from cgcompile.arithmetic.record import Entry
from cgcompile.machine.interface import Interface

_LEAST, _MOST = -(2**31), 2**31 - 1  # of a reading under `int`
_UNITS = {10**3: "thousandths", 10**6: "millionths", 10**9: "billionths"}


@dataclass(frozen=True)
class Converter:
    """State `i` is the last whose `bounds[i]` the reading reaches, if the reading is at most the last bound.

    States that no reading of the type can reach are left off the end.
    """

    variable: int
    scale: int  # a reading is this many times the quantity that the model's bounds measure
    bounds: tuple[str, ...]

    @property
    def unit(self) -> str | None:
        """The name of its scale, unless that is one."""
        return _UNITS.get(self.scale)


def converters(interface: Interface) -> tuple[Converter, ...]:
    """One for each input that has bounds. Under `int`, bounds with fractions get a second, in a smaller unit."""
    number, found = interface.number, []
    for variable, bounds in interface.job.bounds.items():
        if number.is_real:
            found.append(Converter(variable, 1, tuple(_real_bounds(bounds, number.mantissa))))
        else:
            scales = dict.fromkeys((1, _scale(bounds)))
            found += [Converter(variable, scale, tuple(_whole_bounds(bounds, scale))) for scale in scales]
    return tuple(found)


def _times(bound: float, scale: int) -> Decimal:
    """A bound as it was written, in a smaller unit. As doubles, 1.1 * 1000 is above 1100."""
    return Decimal(repr(bound)) * scale


def _scale(bounds: tuple[float, ...]) -> int:
    """The first scale that makes every bound whole, or else the last at which a reading can still reach them all."""
    finite = [bound for bound in bounds if math.isfinite(bound)]
    scale = 1
    for finer in _UNITS:
        whole = all(_times(bound, scale) == int(_times(bound, scale)) for bound in finite)
        if whole or (scale > 1 and max(map(abs, finite)) * finer > _MOST):
            break
        scale = finer
    return scale


def _whole_bounds(bounds: tuple[float, ...], scale: int) -> list[str]:
    *starts, end = (_times(bound, scale) for bound in bounds)
    firsts = [math.ceil(max(start, Decimal(_LEAST))) for start in starts if start <= _MOST and end >= _LEAST]
    numbers = [*firsts, math.floor(min(max(end, Decimal(_LEAST)), Decimal(_MOST)))]
    return ["INT32_MIN" if number == _LEAST else f"INT32_C({number})" for number in numbers]


def _real_bounds(bounds: tuple[float, ...], real: Entry) -> list[str]:
    """A float stands for the shortest decimal that gives it, so that 3.3F reaches a bound of 3.3."""
    most = float(np.finfo(real.kind).max)

    def inwards(bound: float, direction: float) -> str:
        near = real.kind(min(max(bound, -most), most))
        outside = abs(bound) < most and (float(str(near)) - bound) * direction < 0
        return real.spelled(float(np.nextafter(near, real.kind(direction * math.inf)) if outside else near))

    *starts, end = bounds
    return [*(inwards(start, 1) for start in starts if start <= most and end >= -most), inwards(end, -1)]
