"""The evidence that the harness passes through functions: sensors' readings, and log-likelihoods."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.c.signature import Signature
from cgcompile.host.evidence import as_reading, by_state
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.reference.eliminator import Evidence, Given
from cgcompile.verify.cases import Case

LOG_LIKELIHOOD = 0  # the number of that function. Those for readings follow it, one for each unit
_LOG_SCALE, _MOST = 2**16, 2**31 - 1  # under `int`


@dataclass(frozen=True)
class Observation:
    """One call."""

    function: int
    constant: int
    number: np.number  # of the model's own type
    scale: int = 1  # the number is this many times what it stands for

    @property
    def value(self) -> float:
        """What it stands for."""
        return float(self.number) / self.scale


def observations(signature: Signature, evidence: Evidence) -> Iterator[tuple[str, list[Observation]]]:
    """The calls for each input that needs any, with the nearest numbers that those can take."""
    network, kind = signature.job.network, signature.number.mantissa.kind
    for place, variable in enumerate(signature.job.inputs):
        named, given = network.variables[variable], evidence.get(network.variables[variable].name)
        if named.normals and not math.isnan(reading := as_reading(named.name, given)):
            units = list(enumerate(signature.reading_units, start=LOG_LIKELIHOOD + 1))
            function, unit = ([one for one in units if abs(reading) * one[1].scale < _MOST] or units[:1])[-1]
            number = kind(reading) if signature.number.is_real else _whole(reading * unit.scale)
            yield named.name, [Observation(function, place << 16, number, unit.scale)]
        elif isinstance(given, LogLikelihoods):
            logarithms = by_state(named.name, given.values, named.states, "log-likelihoods")
            scale = 1 if signature.number.is_real else _LOG_SCALE
            numbers = [kind(one) if signature.number.is_real else _whole(one * scale) for one in logarithms]
            yield (
                named.name,
                [Observation(LOG_LIKELIHOOD, place << 16 | at, one, scale) for at, one in enumerate(numbers)],
            )


def _whole(number: float) -> np.int32:
    return np.int32(round(min(max(number, -_MOST), _MOST)))


def as_passed(signature: Signature, case: Case) -> Case:
    """The case with the numbers that the C will really get, so that the reference is asked the same question."""
    evidence: dict[str, Given] = dict(case.evidence)
    for name, calls in observations(signature, case.evidence):
        values = [call.value for call in calls]
        evidence[name] = LogLikelihoods(values) if calls[0].function == LOG_LIKELIHOOD else values[0]
    return replace(case, evidence=evidence)
