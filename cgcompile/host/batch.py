"""Many cases in one call."""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgcompile.c.signature import Signature
from cgcompile.host.evidence import OUT_OF_REACH, reading_problems, workspace
from cgcompile.host.frames import states_of_frame
from cgcompile.host.library import BAD_EVIDENCE, ffi
from cgcompile.model.errors import EvidenceError, OptionError
from cgcompile.model.job import Job
from cgcompile.model.network import Floats

_WORK_AT_ONCE = 10**8  # pieces of this much keep the threads busy, and let Ctrl-C through


def answer_batch(
    library: Any,
    signature: Signature,
    states: ArrayLike,
    readings: ArrayLike | None,
    columns: int,
    work: int,
    threads: int,
) -> tuple[Floats, Floats]:
    """The posteriors and log10 P(e) of each row of `states`, which is an array or a data frame."""
    job, variables = signature.job, len(signature.job.network.discrete)
    if hasattr(states, "columns"):
        states, in_frame = states_of_frame(states, job)
        readings = in_frame if readings is None else readings
    given = np.asarray(states)
    if threads < 1:
        raise OptionError("threads must be at least 1")
    if given.ndim != 2 or given.shape[1] != variables or given.dtype.kind not in "iu":
        raise EvidenceError(f"states must be an integer array of shape (cases, {variables})")
    if not np.can_cast(given.dtype, np.int32) and given.size and (given.min() < -1 or given.max() >= 2**31):
        raise _bad_row(signature, given)
    rows, count = np.ascontiguousarray(given, dtype=np.int32), len(given)
    numbers = _readings(job, readings, count)
    pe, exponents = np.empty(count), np.empty(count, dtype=np.int32)
    posteriors, statuses = np.empty((count, columns)), np.empty(count, dtype=np.uint8)
    types = ("int32_t[]", "double[]", "double[]", "int32_t[]", "double[]", "uint8_t[]")
    batch = ffi().new(
        "cgc_host_batch_t *",
        list(map(ffi().from_buffer, types, (rows, numbers, pe, exponents, posteriors, statuses), strict=True)),
    )
    step = max(1, min(math.ceil(count / threads), _WORK_AT_ONCE // (work + 100)))

    def answer(first: int) -> None:
        library.cgc_host_batch(batch, first, min(first + step, count), workspace(library.cgc_host_workspace_bytes()))

    if threads == 1:
        list(map(answer, range(0, count, step)))
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(answer, range(0, count, step)))
    if statuses.max(initial=0) == BAD_EVIDENCE:
        raise _bad_row(signature, given, int(statuses.argmax()))
    with np.errstate(divide="ignore"):
        np.log10(pe, out=pe)
    if exponents.any():
        pe += exponents * math.log10(2)
    return posteriors, pe


def _readings(job: Job, readings: ArrayLike | None, count: int) -> Floats:
    shape = (count, len(job.sensors))
    numbers = np.full(shape, math.nan) if readings is None else np.asarray(readings)
    if numbers.shape != shape or numbers.dtype.kind not in "fiu":
        raise EvidenceError(f"readings must be an array of numbers of shape {shape}")
    numbers = np.ascontiguousarray(numbers, dtype=float)
    if problems := reading_problems(job, numbers):
        raise EvidenceError(f"row {min(problems)}: {problems[min(problems)]}")
    return numbers


def _bad_row(signature: Signature, states: np.ndarray, refused: int = 0) -> EvidenceError:
    least = np.full(states.shape[1], -1)
    least[list(signature.job.required)] = 0
    if not len(wrong := np.argwhere((states < least) | (states >= signature.largest_codes))):
        return EvidenceError(f"row {refused}: {OUT_OF_REACH}")
    row, column = wrong[0].tolist()
    variable, state = signature.job.network.variables[column], states[row, column]
    if column not in signature.job.inputs:
        return EvidenceError(f"row {row}: {variable.name!r} is not an input, so it must be -1, or left out of a frame")
    if state == -1:
        return EvidenceError(f"row {row}: required input {variable.name!r} is missing")
    return EvidenceError(f"row {row}: {variable.name!r} has {len(variable.states)} states, so it cannot be {state}")
