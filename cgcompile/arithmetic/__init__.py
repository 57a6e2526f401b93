"""The number types, and the arithmetics that compute them. Each has a file here, and a header in `runtime_c/`."""

from cgcompile.arithmetic.floats import F32, F64
from cgcompile.arithmetic.integer import INT

NUMBERS = {number.name: number for number in (F64, F32, INT)}
