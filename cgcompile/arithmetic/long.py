"""Long arithmetic: a 64-bit integer mantissa and a 32-bit exponent, over tables stored in full precision.

Any number type falls back to it where rounding adds up: in a filter, and over thousands of variables.
"""

from dataclasses import replace

import numpy as np

from cgcompile.arithmetic.record import Arithmetic, Entry, Number

_ROUNDING = 2.0**-60  # a product drops less than three units of a mantissa that is at least 2^62
LONG = Arithmetic("long", "long", Entry("uint64_t", np.float64), _ROUNDING, ("high", "low", "exponent"))


def lengthened(number: Number) -> Number:
    """The same interface, over long arithmetic."""
    return replace(number, plain=None, wide=LONG)
