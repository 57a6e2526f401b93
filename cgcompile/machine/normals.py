"""The Gaussian sensors' distributions in fixed point. runtime_c/cgc_gaussian.h says what each word is."""

import decimal
import math
from decimal import Decimal

import numpy as np

from cgcompile.machine.data import Array, Arrays
from cgcompile.model.job import Job
from cgcompile.model.network import Normal

_BIAS = 1024
_W_FRACTION_BITS, _MEAN_BITS = 46, 60
_MOST_LIFT = 61  # from here on, only the mean itself is within reach
_TAU = Decimal("6.283185307179586476925286766559005768394")


def normal_array(job: Job, arrays: Arrays) -> Array:
    """Four words for each state of each sensor."""
    sensors = [job.network.variables[variable] for variable in job.sensors]
    with decimal.localcontext(prec=40):
        words = [word for sensor in sensors for normal in sensor.normals for word in _words(normal)]
    about = f"The normal distributions of {', '.join(sensor.name for sensor in sensors)}, at four words each."
    return arrays.integers("normals", np.array(words, dtype=np.uint64), about, 8)


def _words(normal: Normal) -> tuple[int, int, int, int]:
    mean, deviation, two = normal.mean, Decimal(normal.deviation), Decimal(2)
    slope = 1 / (deviation * (2 * two.ln()).sqrt())  # of w, for a unit of the reading
    slope_bits = math.floor(slope.ln() / two.ln()) + 1
    finest = _W_FRACTION_BITS + slope_bits  # the fraction bits at which the slope fills a word
    point = min(finest, _MEAN_BITS - math.frexp(mean)[1]) if mean else finest
    peak = -(deviation * _TAU.sqrt()).ln() / two.ln()
    whole = math.floor(peak)
    fields = (int(mean < 0), point + _BIAS, min(finest - point, _MOST_LIFT) + _BIAS, whole + _BIAS)
    return (
        int(math.ldexp(abs(mean), point)),
        min(int(slope * two ** (64 - slope_bits)), 2**64 - 1),
        int((peak - whole) * 2**64),
        sum(field << 16 * place for place, field in enumerate(reversed(fields))),
    )
