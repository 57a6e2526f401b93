"""Raw readings to try each converter on: those at every bound, on either side of it, and at the ends of their type."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np

from cgcompile.c.signature import Signature
from cgcompile.machine.readings import converters
from cgcompile.readers.intervals import state_of_reading

_NO_STATE = 0xFFFF


@dataclass(frozen=True, eq=False)
class Trial:
    """A converter's readings, and the constant that each must give."""

    function: str
    readings: np.ndarray
    constants: list[int]


def trials(signature: Signature) -> list[Trial]:
    """A trial for each of a model's converters."""
    found = []
    for converter in converters(signature):
        bounds = signature.job.bounds[converter.variable]
        finite = np.array([bound for bound in bounds if math.isfinite(bound)]) * converter.scale
        readings = _reals(finite, signature.number.mantissa.kind) if signature.number.is_real else _wholes(finite)
        first = signature.variables.index(converter.variable) << 16
        states = (state_of_reading(bounds, float(Decimal(str(reading)) / converter.scale)) for reading in readings)
        found.append(
            Trial(
                signature.function_of(converter),
                readings,
                [first | (_NO_STATE if state is None else state) for state in states],
            )
        )
    return found


def _reals(bounds: np.ndarray, kind: type[np.floating]) -> np.ndarray:
    most = np.finfo(kind).max
    near = bounds.clip(-most, most).astype(kind)
    ends = np.array([-most, 0, most, -math.inf, math.inf, math.nan], dtype=kind)
    return np.concatenate([np.nextafter(near, -most), near, np.nextafter(near, most), ends])


def _wholes(bounds: np.ndarray) -> np.ndarray:
    limits = np.iinfo(np.int32)
    around = np.concatenate([(bounds.round()[:, None] + [-1, 0, 1]).ravel(), [limits.min, 0, limits.max]])
    return np.asarray(around.clip(limits.min, limits.max), dtype=np.int32)
