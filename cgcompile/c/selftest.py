"""The power-up self-test: a checksum of the constant arrays, and a few answers worked out by the reference."""

import math
import zlib
from dataclasses import dataclass

import numpy as np

from cgcompile.c.signature import Signature
from cgcompile.machine.program import MachineProgram
from cgcompile.machine.self_test import CASES, CHECKED, PROBES, answer_structs
from cgcompile.machine.structs import Struct
from cgcompile.model.errors import OptionError
from cgcompile.queries.record import STATES, Query
from cgcompile.reference import eliminator, unroll
from cgcompile.reference.sampling import sample

_DRAWS = 200  # of joint states, among which a Markov network has some that are possible
_TOLERANCE = 5e-4  # of a posterior, and relative of a probability


@dataclass(frozen=True)
class Known:
    """One query's answer to one case, as C initialisers: a range for its probability, and for some posteriors."""

    low: str
    high: str
    probes: list[tuple[int, str, str]]


@dataclass(frozen=True)
class SelfTest:
    """The cases' evidence codes, each query's answers to them, and the CRC-32 of the arrays."""

    codes: list[list[int]]
    readings: list[str]  # for each sensor, the initialiser of the reading that it has in every case
    answers: dict[str, list[Known]]
    checksum: int
    types: tuple[Struct, ...]


def self_test(signature: Signature, program: MachineProgram) -> SelfTest:
    """Work out the self-test. Its cases observe none, half and all of the optional inputs."""
    job = signature.job
    rng = np.random.default_rng(0)
    rows = sample(job.network, _DRAWS, rng).tolist()
    if not job.network.conditional:  # then a draw can be impossible
        rows = [row for row in rows if all(t.values[tuple(row[v] for v in t.scope)] for t in job.network.tables)]
    if len(rows) < CASES:
        raise OptionError("self_test needs a few possible cases of evidence, and none could be drawn from this model")
    sensors = (job.network.variables[variable] for variable in job.sensors)
    readings = {sensor.name: sum(sensor.normals[0]) for sensor in sensors}  # one deviation above the first mean
    codes = []
    answers: dict[str, list[Known]] = {query: [] for query in job.queries}
    for row, share in zip(rows, np.linspace(0, 1, CASES), strict=False):
        seen = {variable for variable in job.inputs if rng.random() < share}.union(job.required) - {*job.sensors}
        codes.append([row[variable] + 1 if variable in seen else 0 for variable in job.inputs] or [0])
        evidence = {job.network.variables[v].name: job.network.variables[v].states[row[v]] for v in sorted(seen)}
        for query in signature.queries:
            answers[query.name].append(_known(signature, query, evidence | readings))
    numbers = (np.asarray(array.items) for array in program.checked_arrays)
    stored = (program.number.entry.bits(items) if items.dtype.kind == "f" else items for items in numbers)
    checksum = zlib.crc32(b"".join(items.tobytes() for items in stored))
    return SelfTest(
        codes, list(map(_real, readings.values())), answers, checksum, (CHECKED, *answer_structs(signature))
    )


def _real(reading: float) -> str:
    mantissa, exponent = math.frexp(abs(reading) or 2.0**-1000)
    return f"{{0x{int(mantissa * 2**64):016X}U, {exponent - 64}, {str(reading < 0).lower()}}}"


def _known(signature: Signature, query: Query, evidence: eliminator.Evidence) -> Known:
    job = signature.job
    wanted = [job.network.variables[variable].name for variable in query.wanted(job)]
    if query.result == STATES:
        answer = eliminator.Answer(eliminator.best(job.network, evidence, wanted), {})
    elif job.transition:
        answer = unroll.filtered(job.network, job.transition.before, [evidence], wanted)
    else:
        answer = eliminator.infer(job.network, evidence, wanted)
    posteriors = [float(p) for posterior in answer.posteriors.values() for p in posterior]
    macro = f"{signature.name.upper()}_PROBABILITY"
    probes = [
        (at, f"{macro}({posteriors[at] - _TOLERANCE:.6f})", f"{macro}({posteriors[at] + _TOLERANCE:.6f})")
        for at in (np.linspace(0, len(posteriors) - 1, PROBES).astype(int).tolist() if posteriors else [])
    ]
    exponent = math.floor(answer.log10_pe / math.log10(2)) - 24
    mantissa = 2 ** (answer.log10_pe / math.log10(2) - exponent)
    low, high = (round(mantissa * (1 + side * _TOLERANCE)) for side in (-1, 1))
    text = signature.number.mantissa.spelled if signature.number.is_real else lambda whole: f"UINT32_C({int(whole)})"
    return Known(f"{{{text(float(low))}, {exponent}}}", f"{{{text(float(high))}, {exponent}}}", probes)
