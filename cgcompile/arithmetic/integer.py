"""`int`: a 32-bit mantissa and a 32-bit exponent, with the same bits on every processor."""

import numpy as np

from cgcompile.arithmetic.record import Arithmetic, Entry, Number

_ROUNDING = 2.0**-28  # a product drops less than three units of a mantissa that is at least 2^30
_WORD = Entry("uint32_t", np.float32)
_ARITHMETIC = Arithmetic("int", "int", _WORD, _ROUNDING, ("mantissa", "exponent"))
INT = Number("int", _WORD, 1e-4, 2.0**-120, None, _ARITHMETIC)
