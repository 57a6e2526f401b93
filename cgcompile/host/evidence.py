"""Evidence as users give it, checked and written into the buffers that the C reads."""

import math
import unicodedata
from collections.abc import Mapping, Sequence, Sized
from typing import Any

import numpy as np

from cgcompile.c.signature import Signature
from cgcompile.host.library import ffi
from cgcompile.model.errors import EvidenceError, nearest
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.model.job import Job
from cgcompile.model.network import Floats
from cgcompile.readers.matching import UNKNOWN, States, is_missing

# A state's name, a reading, likelihoods (a sequence, a mapping by state, or `LogLikelihoods`), or None.
Evidence = Mapping[str, Any]
OUT_OF_REACH = "the other evidence rules out every state that a reading or a log-likelihood finds at all likely"
_ALIGNMENT = 64  # of the workspace, for vector loads
_EXPONENT_SLACK = 65  # octaves by which the exponent that the C tests can be below that of its number


def workspace(size: int) -> Any:
    """Aligned memory, as a cffi buffer that keeps it alive."""
    memory = np.empty(size + _ALIGNMENT, dtype=np.uint8)
    return ffi().from_buffer(memory[-memory.ctypes.data % _ALIGNMENT :])


class Call:
    """The evidence and the workspace of one call at a time."""

    def __init__(self, signature: Signature, workspace_bytes: int) -> None:
        self.signature = signature
        job = signature.job
        self.inputs = {
            job.network.variables[variable].name: (
                slot,
                {state: code for code, state in enumerate(job.network.variables[variable].states, start=1)},
            )
            for slot, variable in enumerate(job.inputs)
            if variable in job.network.discrete
        }
        self._sensors = {job.network.variables[variable].name: place for place, variable in enumerate(job.sensors)}
        self._lookups: dict[int, States] = {}  # by variable, made when first needed
        self._blank = bytes(2 * len(job.inputs) + len(job.soft))
        self._memory = memoryview(bytearray(self._blank))
        self.codes = self._memory[: 2 * len(job.inputs)].cast("H")
        self.weighted = self._memory[2 * len(job.inputs) :]
        self.mantissas = np.zeros(signature.likelihood_count)  # of the likelihoods: zero, or from a half up to one
        self.exponents = np.zeros(signature.likelihood_count, dtype=np.int32)
        self.readings = memoryview(bytearray(8 * len(job.sensors))).cast("d")
        buffer = ffi().from_buffer
        self._members = (
            buffer("uint16_t[]", self.codes),
            buffer("double[]", self.mantissas),
            buffer("int32_t[]", self.exponents),
            buffer("double[]", self.readings),
            buffer("uint8_t[]", self.weighted),
            workspace(workspace_bytes),
        )
        self.pointer = ffi().new("cgc_host_call_t *", self._members)

    def load(self, evidence: Evidence) -> None:
        """Write `evidence`."""
        self._memory[:] = self._blank
        codes, inputs = self.codes, self.inputs
        try:
            items = evidence.items()
        except AttributeError:
            raise EvidenceError("evidence must be a mapping from variable names to states") from None
        for name, given in items:
            try:
                slot, states = inputs[name]
                codes[slot] = states[given]
            except KeyError, TypeError:
                self._load_unusual(name if name in self._sensors else _composed(name), given)

    def _load_unusual(self, name: str, given: Any) -> None:
        job = self.signature.job
        if name in self._sensors:
            place = self._sensors[name]
            self.readings[place] = reading = as_reading(name, given)
            self.weighted[place - len(job.sensors)] = not math.isnan(reading)
            return
        single = isinstance(given, str | bytes) or not isinstance(given, Sized | LogLikelihoods)
        if name not in self.inputs:
            if name not in job.network.index and name not in job.network.left_out:
                raise EvidenceError(f"unknown variable {name!r} ({nearest(name, job.network.index)})")
            if single and is_missing(given):
                return
            reason = job.network.left_out.get(name, "is not an input of this model: add it to inputs")
            raise EvidenceError(f"{name!r} {reason}")
        slot, variable = self.inputs[name][0], job.network.index[name]
        if single:
            self.codes[slot] = self._state(variable, given) + 1  # the code of a missing reading is 0
            return
        if variable not in self.signature.likelihood_starts:
            raise EvidenceError(f"{name!r} takes a state, not likelihoods: add it to soft")
        start, states = self.signature.likelihood_starts[variable], job.network.variables[variable].states
        own = slice(start, start + len(states))
        self.mantissas[own], self.exponents[own] = _likelihoods(name, given, states, job.weight_reach)
        self.weighted[job.soft.index(variable)] = 1

    def _state(self, variable: int, given: object) -> int:
        if variable not in self._lookups:
            job = self.signature.job
            self._lookups[variable] = States(job.network.variables[variable], job.bounds.get(variable), False)
        if (state := self._lookups[variable].of_value(given)) == UNKNOWN:
            raise EvidenceError(self._lookups[variable].problem_of_value(given))
        return state

    def complaint(self) -> EvidenceError:
        """Why the C refused evidence that was loaded without complaint."""
        job = self.signature.job
        absent = [variable for variable in job.required if not self.codes[job.inputs.index(variable)]]
        absent += [variable for variable in job.required_sensors if not self.weighted[job.soft.index(variable)]]
        if absent:
            names = ", ".join(repr(job.network.variables[variable].name) for variable in absent)
            return EvidenceError(f"required input is missing: {names}")
        readings = np.where(self.weighted[len(job.soft) - len(job.sensors) :], self.readings, math.nan)
        return EvidenceError(reading_problems(job, readings[None]).get(0, OUT_OF_REACH))


def _composed(name: object) -> str:
    return unicodedata.normalize("NFC", str(name))


def as_reading(name: str, given: Any) -> float:
    """A sensor's reading as a number, which is NaN if there is none."""
    try:
        if not isinstance(given, bool) and math.isfinite(reading := float(given)):
            return reading
    except TypeError, ValueError, OverflowError:
        pass
    if is_missing(given):
        return math.nan
    raise EvidenceError(f"{name!r} is a Gaussian sensor, so its reading must be a finite number, not {given!r:.80}")


def reading_problems(job: Job, readings: Floats) -> dict[int, str]:
    """For rows of the sensors' readings, what is wrong with each that the C would refuse, or nearly would."""
    problems: dict[int, str] = {}
    least = (_EXPONENT_SLACK - job.weight_reach / 2) * math.log(2)
    for variable, column in zip(job.sensors, readings.T, strict=True):
        sensor = job.network.variables[variable]
        for row in np.flatnonzero(np.isnan(column) & (variable in job.required_sensors)).tolist():
            problems.setdefault(row, f"required input {sensor.name!r} is missing")
        for row in np.flatnonzero(sensor.log_densities(column[:, None]).max(axis=1) < least).tolist():
            limit = f"{math.sqrt(-2 * least):,.0f} standard deviations"
            problems.setdefault(row, f"the reading {column[row]:g} of {sensor.name!r} is over {limit} from every mean")
    return problems


def by_state(name: str, given: Any, states: Sequence[str], what: str) -> Floats:
    """A number for each state, from a sequence or from a mapping by state."""
    try:
        if isinstance(given, Mapping):
            given = [given[state] for state in states] if len(given) == len(states) else ()
        values = np.array(given, dtype=float)
    except KeyError, TypeError, ValueError:
        values = np.zeros(0)
    if values.shape != (len(states),):
        raise EvidenceError(f"{name!r} needs {len(states)} {what}, one for each of {', '.join(states[:8])}")
    return values


def _likelihoods(name: str, given: Any, states: Sequence[str], reach: int) -> tuple[Floats, np.ndarray]:
    """Their mantissas and exponents. As in runtime_c/cgc_exp.h, none but a zero is below `2**-reach`."""
    if not isinstance(given, LogLikelihoods):
        values = by_state(name, given, states, "likelihoods")
        if not (np.isfinite(values) & (values >= 0)).all():
            raise EvidenceError(f"the likelihoods of {name!r} must be finite and not negative")
        return np.frexp(values)
    logarithms = by_state(name, given.values, states, "log-likelihoods")
    largest, limit = logarithms.max(), (reach / 2 - _EXPONENT_SLACK) * math.log(2)
    if not (abs(largest) < limit or largest == -math.inf):
        raise EvidenceError(f"the log-likelihoods of {name!r} must be numbers, the largest within {limit:.3g} of zero")
    octaves = np.maximum(logarithms, -reach * math.log(2)) / math.log(2)
    mantissas, exponents = np.frexp(2 ** (octaves - np.floor(octaves)) * np.isfinite(logarithms))
    return mantissas, exponents + np.floor(octaves)
