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
from cgcompile.verify.observations import LOG_LIKELIHOOD, Observation, observations
from cgcompile.verify.readings import trials

OK, IMPOSSIBLE, BAD_EVIDENCE, BAD_BELIEF = "OK", "IMPOSSIBLE", "BAD_EVIDENCE", "BAD_BELIEF"
_STATUSES = dict(enumerate((OK, IMPOSSIBLE, BAD_EVIDENCE, "NOT_PROVEN", BAD_BELIEF, "SELF_TEST_FAILED")))
_REQUESTS = {query: code for code, query in enumerate((*QUERIES, "self_test"), start=1)}
_POISONS = (0xFF, 0x7F, 0xA5, 0x3F)  # as floats: NaN, huge, negative, and plausible
_SIZES = struct.Struct("<2I")
_REPORT = struct.Struct("<6I")
_STEP = struct.Struct("<I3B")
_OBSERVATION = struct.Struct("<BI")
_SPOILED_BY_OBSERVING = ("large likelihood", "small likelihood", "no readings")  # flaws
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
    earlier: dict[str, int] = field(default_factory=dict)  # the most that each kind of call before this one took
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
        self._earlier: list[list[str]] = []  # for each request, the kinds of call that are reported before its own
        self.trials = trials(signature)
        parts = [trial.readings.tobytes() for trial in self.trials]
        self._constants = struct.Struct(f"<{sum(len(trial.readings) for trial in self.trials)}I")
        for position, request in enumerate(requests):
            case, calls = request.case, self._observations(request.case)
            call.load({name: given for name, given in case.evidence.items() if name not in calls})
            poison = _POISONS[(position + position // len(_POISONS)) % len(_POISONS)]
            parts += [bytes([_REQUESTS[request.query], poison]), self._evidence(call, case)]
            made = [one for own in calls.values() for one in own if case.flaw not in _SPOILED_BY_OBSERVING]
            parts.append(struct.pack("<I", len(made)))
            parts += [_OBSERVATION.pack(one.function, one.constant) + one.number.tobytes() for one in made]
            self._earlier.append(["log_likelihood" if one.function == LOG_LIKELIHOOD else "reading" for one in made])
            if request.query == "filter":
                parts.append(_STEP.pack(case.steps, case.restart, case.reboots, case.flaw == "foreign belief"))
                self._earlier[-1] += ["save_belief", "load_belief"] * case.reboots
        self.stream = b"".join(parts) + b"\0"

    def harness(self, board: Board | None = None, stack_room: int = 0) -> str:
        """The C at the other end, for a board or else this machine."""
        family = "host" if board is None else self.job.target.family
        record: dict[str, object] = {"family": family, "board": board, "stack_room": stack_room, "requests": _REQUESTS}
        record["trials"] = self.trials
        return render("verify/harness.c.j2", self.signature, **record)

    def _observations(self, case: Case) -> dict[str, list[Observation]]:
        calls = dict(observations(self.signature, case.evidence))
        if case.flaw == "no number":
            name, nan = (
                self.job.network.variables[self.job.inputs[case.place]].name,
                self.signature.number.mantissa.kind("nan"),
            )
            calls[name] = [Observation(LOG_LIKELIHOOD + 1, case.place << 16, nan)]
        return calls

    def _weights(self, call: Call) -> tuple[np.ndarray, dict[str, object]]:
        """The likelihoods as the evidence holds them, and one of those with each flaw."""
        mantissas, exponents = call.mantissas, call.exponents
        if self.job.transition:
            whole = np.ldexp(mantissas, 64).astype(np.uint64)
            weights = np.rec.fromarrays([whole >> 32, whole & 0xFFFFFFFF, exponents - 64], formats="<u4,<u4,<i4")
            return weights, {"large likelihood": (2**31, 0, 2**30), "small likelihood": (1, 0, 0)}
        if self.job.number == "int":
            weights = np.rec.fromarrays([np.ldexp(mantissas, 32), exponents - 32], dtype=self._scaled)
            return weights, {"large likelihood": (1, 2**30), "small likelihood": (1, -(2**30))}
        weights = np.rec.fromarrays([mantissas, exponents], dtype=self._scaled)
        return weights, {"large likelihood": (math.inf, 0), "small likelihood": (-1.0, 0)}

    def _evidence(self, call: Call, case: Case) -> bytes:
        job = self.job
        codes = np.array(call.codes.tolist() or [0], dtype=self._code)
        if case.flaw in ("next code", "largest code", "missing"):
            beyond = job.network.sizes[job.inputs[case.place]] + 1
            codes[case.place] = {"next code": beyond, "missing": 0}.get(case.flaw, np.iinfo(self._code).max)
        likelihoods, flawed = self._weights(call)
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
        replies = []
        for request, kinds in zip(self.requests, self._earlier, strict=True):
            if at + _REPORT.size * (len(kinds) + 1) > len(stream):
                break
            earlier, deepest = dict[str, int](), 0
            for kind in kinds:
                stack, coarse, fine, *_ = _REPORT.unpack_from(stream, at)
                earlier[kind] = max(earlier.get(kind, 0), clock.count(coarse, fine) - overhead if clock else 0)
                at, deepest = at + _REPORT.size, max(deepest, stack)
            stack, coarse, fine, code, in_bounds, untouched = _REPORT.unpack_from(stream, at)
            status = _STATUSES.get(code, f"status {code}")
            start = at + _REPORT.size
            at = start + (self._answer_bytes(request.query) if status == OK else 0)
            if at > len(stream):
                break
            count = clock.count(coarse, fine) - overhead if clock else 0
            reply = Reply(request.query, status, count, max(stack, deepest), bool(in_bounds), bool(untouched))
            reply = replace(reply, earlier=earlier, bits=stream[start:at])
            replies.append(self._answered(reply) if reply.bits else reply)
        return Run(tuple(replies), constants, *_SIZES.unpack_from(stream))

    def _answered(self, reply: Reply) -> Reply:
        """`reply` with the answer that its bits hold."""
        signature, network = self.signature, self.job.network
        reply = replace(reply, log10_p=_log10(reply.bits, self._scaled))
        rest = reply.bits[self._scaled.itemsize :]
        if reply.query == "pe":
            return reply
        if reply.query in ("mpe", "map"):
            codes = zip(signature.variables, np.frombuffer(rest, self._code).tolist(), strict=False)
            chosen = {network.variables[v].name: code - 1 for v, code in codes if code and v in network.discrete}
            return replace(reply, states=chosen)
        if reply.query == "filter":
            reply = replace(reply, log10_total=_log10(rest[-self._total.itemsize :], self._total))
        kind, one = (self._scaled["mantissa"], 1) if signature.number.is_real else (np.dtype("<i4"), 2**30)
        values = (np.frombuffer(rest, kind, signature.posterior_count) / one).tolist()
        starts = signature.posterior_starts.items()
        return replace(
            reply, posteriors={network.variables[v].name: values[at : at + network.sizes[v]] for v, at in starts}
        )


def _log10(bits: bytes, scaled: np.dtype[np.void]) -> float:
    mantissa, exponent = np.frombuffer(bits, scaled, 1)[0].item()
    return math.log10(mantissa) + exponent * math.log10(2) if mantissa > 0 else math.nan
