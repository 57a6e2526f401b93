"""Long arithmetic: a 64-bit integer mantissa and a 32-bit exponent, over tables stored in full precision.

Any number type falls back to it where rounding adds up: in a filter, and over thousands of variables.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from cgcompile.arithmetic.record import Arithmetic, Entry, Number
from cgcompile.model.network import Floats

_ROUNDING = 2.0**-60  # a product drops less than three units of a mantissa that is at least 2^62


@dataclass(frozen=True)
class _LongEntry(Entry):
    """A double with its mantissa first, hidden bit and all, so that loading it takes no shifts."""

    def bits(self, values: Floats) -> NDArray[np.unsignedinteger]:
        """The same numbers exactly. None is below the normal range."""
        double = super().bits(values)
        return np.where(values > 0, double << 11 | double >> 52 | 1 << 63, 0).astype("<u8")


LONG = Arithmetic("long", "long", _LongEntry("uint64_t", np.float64), _ROUNDING, ("high", "low", "exponent"))


def lengthened(number: Number) -> Number:
    """The same interface, over long arithmetic."""
    return replace(number, plain=None, wide=LONG)
