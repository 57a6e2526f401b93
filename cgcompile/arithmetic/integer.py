"""`int`: a 32-bit mantissa and a 32-bit exponent, with the same bits on every processor."""

import math

import numpy as np

from cgcompile.arithmetic.record import Arithmetic, Entry, Number

_BIAS = 2**30  # as in runtime_c/cgc_int.h
_ROUNDING = 2.0**-28  # a product drops less than three units of a mantissa that is at least 2^30


def _literal(value: float) -> str:
    mantissa, exponent = math.frexp(value)
    return f"UINT64_C(0x{(exponent - 32 + _BIAS) << 32 | int(mantissa * 2**32):X})" if value else "0U"


_WORD = Entry("uint32_t", np.float32)
INT = Number(
    "int", _WORD, 1e-4, 2.0**-120, None, Arithmetic("int", "int", _WORD, _ROUNDING, "uint64_t", 8, 8, _literal)
)
