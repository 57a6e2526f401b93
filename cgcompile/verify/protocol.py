"""The requests that the harness reads and the replies that it writes. They are the same on every target."""

import math
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cgcompile.c.render import render
from cgcompile.c.signature import Signature
from cgcompile.host.evidence import Call
from cgcompile.queries import QUERIES
from cgcompile.verify.boards import Board, Clock
from cgcompile.verify.cases import Case
from cgcompile.verify.readings import trials

OK, IMPOSSIBLE, BAD_EVIDENCE, BAD_BELIEF = "OK", "IMPOSSIBLE", "BAD_EVIDENCE", "BAD_BELIEF"
_STATUSES = dict(enumerate((OK, IMPOSSIBLE, BAD_EVIDENCE, "NOT_PROVEN", BAD_BELIEF, "SELF_TEST_FAILED")))
_REQUESTS = {query: code for code, query in enumerate((*QUERIES, "self_test"), start=1)}
_POISONS = (0xFF, 0x7F, 0xA5, 0x3F)  # as floats: NaN, huge, negative, and plausible
_SIZES = struct.Struct("<2I")
_REPORT = struct.Struct("<6I")
_STEP = struct.Struct("<I2B")
_MANTISSA = {"f64": "<f8", "f32": "<f4", "int": "<u4"}


@dataclass(frozen=True)
class Request:
    """One call. `number` is that of its case."""

    query: str
    number: int
    case: Case


@dataclass(frozen=True, eq=False)
class Reply:
    """What one call did. Only a status of OK comes with an answer, and only a chip with measurements."""

    query: str
    status: str
    count: int  # instructions, or cycles on AVR, from the function's entry to its return
    stack_bytes: int
    in_bounds: bool  # the bytes around the workspace and the result are as they were
    untouched: bool  # so are the result and the belief
    log10_p: float = -math.inf  # of the evidence, together with the states if there are any
    log10_total: float = -math.inf  # of a filter's readings so far; its log10_p is given the earlier ones
    posteriors: dict[str, list[float]] = field(default_factory=dict)
    states: dict[str, int] = field(default_factory=dict)  # each explained variable's state number
    bits: bytes = field(default=b"", repr=False)  # the answer as the C wrote it


@dataclass(frozen=True)
class Run:
    """The replies, which are fewer than the requests after a crash, and the sizes of the caller's structs."""

    replies: tuple[Reply, ...]
    constants: tuple[int, ...] = ()  # what the converters made of their trials' readings
    workspace_bytes: int = 0
    interface_bytes: int = 0


class Protocol:
    """A list of requests to one model."""

    def __init__(self, signature: Signature, requests: Sequence[Request]) -> None:
        self.signature, self.job, self.requests = signature, signature.job, requests
        self._code = np.dtype(f"<u{signature.state.bytes}")
        self._scaled = np.dtype([("mantissa", _MANTISSA[self.job.number]), ("exponent", "<i4")])
        self._total = np.dtype([("mantissa", "<u8"), ("exponent", "<i8")])
        call = Call(signature, 0)
        self._shifts = []  # the power of two that each request's likelihoods were divided by
        self.trials = trials(signature)
        parts = [trial.readings.tobytes() for trial in self.trials]
        self._constants = struct.Struct(f"<{sum(len(trial.readings) for trial in self.trials)}I")
        for position, request in enumerate(requests):
            self._shifts.append(call.load(request.case.evidence))
            poison = _POISONS[(position + position // len(_POISONS)) % len(_POISONS)]
            parts += [bytes([_REQUESTS[request.query], poison]), self._evidence(call, request.case)]
            if request.query == "filter":
                parts.append(
                    _STEP.pack(request.case.steps, request.case.restart, request.case.flaw == "foreign belief")
                )
        self.stream = b"".join(parts) + b"\0"

    def harness(self, board: Board | None = None, stack_room: int = 0) -> str:
        """The C at the other end, for a board or else this machine."""
        family = "host" if board is None else self.job.target.family
        record: dict[str, object] = {"family": family, "board": board, "stack_room": stack_room, "requests": _REQUESTS}
        record["trials"] = self.trials
        return render("verify/harness.c.j2", self.signature, **record)

    def _evidence(self, call: Call, case: Case) -> bytes:
        job = self.job
        codes = np.array(call.codes.tolist() or [0], dtype=self._code)
        if case.flaw in ("next code", "largest code", "missing"):
            beyond = job.network.sizes[job.inputs[case.place]] + 1
            codes[case.place] = {"next code": beyond, "missing": 0}.get(case.flaw, np.iinfo(self._code).max)
        if job.number == "int":
            mantissas, exponents = np.frexp(call.likelihoods)
            likelihoods = np.empty(len(mantissas), self._scaled)
            likelihoods["mantissa"], likelihoods["exponent"] = np.ldexp(mantissas, 32), exponents - 32
            flawed: dict[str, object] = {"large likelihood": (1, 2**14), "small likelihood": (1, -(2**14))}
        else:
            likelihoods = call.likelihoods.astype(_MANTISSA[job.number])
            flawed = {"large likelihood": math.inf, "small likelihood": -1.0}
        weighted = bytes(call.weighted)
        if case.flaw in flawed:
            likelihoods[case.place], weighted = flawed[case.flaw], b"\1" * len(weighted)
        return codes.tobytes() + likelihoods.tobytes() + weighted + bytes([case.flaw == "rejected"])

    def _answer_bytes(self, query: str) -> int:
        signature = self.signature
        states = max(len(signature.variables), 1) * signature.state.bytes
        posteriors = max(signature.posterior_count, 1) * signature.number.bytes
        rest = {
            "pe": 0,
            "posteriors": posteriors,
            "mpe": states,
            "map": states,
            "filter": posteriors + self._total.itemsize,
        }
        return self._scaled.itemsize + rest[query] if query in rest else 0

    def decode(self, stream: bytes, clock: Clock | None = None) -> Run:
        """The whole replies in `stream`."""
        at = _SIZES.size + _REPORT.size
        if len(stream) < self._constants.size + at:
            return Run(())
        constants, stream = self._constants.unpack_from(stream), stream[self._constants.size :]
        overhead = clock.count(*_REPORT.unpack_from(stream, _SIZES.size)[1:3]) - clock.empty_call if clock else 0
        replies, total_shift = [], 0
        for request, shift in zip(self.requests, self._shifts, strict=True):
            if at + _REPORT.size > len(stream):
                break
            stack, coarse, fine, code, in_bounds, untouched = _REPORT.unpack_from(stream, at)
            status = _STATUSES.get(code, f"status {code}")
            start = at + _REPORT.size
            at = start + (self._answer_bytes(request.query) if status == OK else 0)
            if at > len(stream):
                break
            count = clock.count(coarse, fine) - overhead if clock else 0
            reply = Reply(request.query, status, count, stack, bool(in_bounds), bool(untouched), bits=stream[start:at])
            total_shift = (0 if request.case.restart else total_shift) + (shift if reply.bits else 0)
            replies.append(self._answered(reply, shift, total_shift) if reply.bits else reply)
        return Run(tuple(replies), constants, *_SIZES.unpack_from(stream))

    def _answered(self, reply: Reply, shift: int, total_shift: int) -> Reply:
        """`reply` with the answer that its bits hold."""
        signature, network = self.signature, self.job.network
        reply = replace(reply, log10_p=_log10(reply.bits, self._scaled, shift))
        rest = reply.bits[self._scaled.itemsize :]
        if reply.query == "pe":
            return reply
        if reply.query in ("mpe", "map"):
            codes = zip(signature.variables, np.frombuffer(rest, self._code).tolist(), strict=False)
            return replace(reply, states={network.variables[v].name: code - 1 for v, code in codes if code})
        if reply.query == "filter":
            reply = replace(reply, log10_total=_log10(rest[-self._total.itemsize :], self._total, total_shift))
        kind, one = (self._scaled["mantissa"], 1) if signature.number.is_real else (np.dtype("<i4"), 2**30)
        values = (np.frombuffer(rest, kind, signature.posterior_count) / one).tolist()
        starts = signature.posterior_starts.items()
        return replace(
            reply, posteriors={network.variables[v].name: values[at : at + network.sizes[v]] for v, at in starts}
        )


def _log10(bits: bytes, scaled: np.dtype[np.void], shift: int) -> float:
    mantissa, exponent = np.frombuffer(bits, scaled, 1)[0].item()
    return math.log10(mantissa) + (exponent + shift) * math.log10(2) if mantissa > 0 else math.nan
