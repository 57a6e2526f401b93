"""Replies against the references."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cgcompile.api import Model
from cgcompile.model.errors import ImpossibleEvidence
from cgcompile.model.job import Job
from cgcompile.model.network import Floats
from cgcompile.reference import eliminator
from cgcompile.reference.algorithm_p import AlgorithmP
from cgcompile.reference.long_run import after_many_steps
from cgcompile.verify.history import History
from cgcompile.verify.protocol import BAD_BELIEF, BAD_EVIDENCE, IMPOSSIBLE, OK, Reply, Request
from cgcompile.verify.readings import Trial

_RARE, _RARE_TOLERANCE = 1e-25, 1e-3  # in floats, a posterior down to the first is right to the second, relatively
# A filter may drift by 1e-4 in 1e8 steps, so a shorter run is held to its share of that, and a float's last bits.
_DRIFT_A_STEP, _LAST_BITS, _FIXED_POINT = 1e-12, 1e-7, 2.0**-30
_ALGORITHM_P_STEPS = 200_000  # for all cases together
_ALGORITHM_P_LEAST_LOG10 = -250  # it works in plain doubles


@dataclass(frozen=True)
class _Expected:
    status: str
    log10_p: float | None = None
    posteriors: dict[str, Floats] = field(default_factory=dict)
    log10_total: float | None = None


class Judge:
    """Holds the right reply to each request, and gathers what is wrong with the replies that it is shown."""

    def __init__(self, model: Model, requests: Sequence[Request]) -> None:
        self.model, self.job, self.network, self.requests = model, model.job, model.network, requests
        self.tolerance = model.signature.number.tolerance
        self.failures: list[str] = []
        self.max_error = self.max_log10_error = 0.0
        self._outputs = [self.network.variables[variable].name for variable in self.job.outputs]
        self._scores: dict[tuple[int, tuple[tuple[str, str], ...]], float] = {}
        self._history = History(model, self._outputs) if self.job.transition else None
        # Evidence that is less likely than this rests on a likelihood that is out of reach, and is refused.
        self._least_log10 = -0.75 * self.job.weight_reach * math.log10(2) if self.job.soft else -math.inf
        self._expected = [
            _Expected(BAD_EVIDENCE) if (right.log10_p or 0) < self._least_log10 else right
            for right in map(self._expect, requests)
        ]
        self.impossible = len(
            {one.number for one, right in zip(requests, self._expected, strict=True) if right.status == IMPOSSIBLE}
        )

    def _expect(self, request: Request) -> _Expected:
        query, evidence = request.query, request.case.evidence
        if self._history and request.case.restart:
            self._history.restart()
        if request.case.flaw:
            return _Expected(BAD_BELIEF if request.case.flaw == "foreign belief" else BAD_EVIDENCE)
        if query not in self.job.queries:
            return _Expected(OK)
        try:
            if self._history and request.case.steps > 1:
                return _Expected(
                    OK, None, after_many_steps(self._history.start, evidence, request.case.steps, self._outputs)
                )
            if self._history:
                answer = self._history.step(evidence, self._least_log10)
                return _Expected(OK, answer.log10_pe, answer.posteriors, self._history.log10_total)
            if query in ("mpe", "map"):
                return _Expected(OK, eliminator.best(self.network, evidence, self._outputs if query == "map" else None))
            answer = eliminator.infer(self.network, evidence, self._outputs if query == "posteriors" else ())
            return _Expected(OK, answer.log10_pe, answer.posteriors)
        except ImpossibleEvidence:
            return _Expected(IMPOSSIBLE)

    @property
    def approximation_errors(self) -> list[float]:
        """For each posterior of a filter with clusters, how far it is from the exact one, where that could be run."""
        return self._history.errors if self._history else []

    @cached_property
    def by_algorithm_p(self) -> dict[int, float]:
        """log10 P(e) by the second reference, for as many cases as are quick. It takes no likelihoods."""
        if self.job.transition or not self.network.conditional:
            return {}
        order = (
            Job.of(self.network, replace(self.job.options, gaussian=(), order=tuple(self.model.report.order))).order
            or ()
        )
        algorithm = AlgorithmP(self.network, [self.network.factored.variables[v].name for v in order], "complete")
        tree = algorithm.tree
        steps = sum(tree.graph.cells((*tree.domain[node], node)) for node in tree.order)
        found: dict[int, float] = {}
        for request, expected in zip(self.requests, self._expected, strict=True):
            if (len(found) + 1) * steps > _ALGORITHM_P_STEPS:
                break
            states = {name: given for name, given in request.case.evidence.items() if isinstance(given, str)}
            likely = expected.log10_p is not None and expected.log10_p > _ALGORITHM_P_LEAST_LOG10
            suits = request.query in ("pe", "posteriors") and likely
            if suits and len(states) == len(request.case.evidence) and request.number not in found:
                probability = algorithm.probability(states)
                found[request.number] = math.log10(probability) if probability else -math.inf
        return found

    def check(self, where: str, replies: Sequence[Reply], asked: int) -> None:
        """Judge the replies of one processor, which was given the first `asked` requests."""
        for request, expected, reply in zip(self.requests, self._expected, replies, strict=False):
            for fault in self._faults(request, expected, reply):
                self._fail(where, request, fault)
        if len(replies) < asked:
            self._fail(where, self.requests[len(replies)], "the processor crashed")

    def check_readings(self, where: str, trials: Sequence[Trial], constants: Sequence[int]) -> None:
        """Judge the constants that the converters gave, in the order of the trials' readings."""
        given = iter(constants)
        for trial in trials:
            for reading, right, found in zip(trial.readings, trial.constants, given, strict=False):
                if found != right:
                    call = f"{trial.function}({reading!s})"
                    self.failures.append(f"{where}: {call} gives 0x{found:08X}, not 0x{right:08X}")

    def check_same_bits(self, where: str, replies: Sequence[Reply], on_host: Sequence[Reply]) -> None:
        """Require a chip's answers to be exactly the host's."""
        for request, reply, other in zip(self.requests, replies, on_host, strict=False):
            if reply.bits != other.bits:
                self._fail(where, request, "the answer's bits differ from the host's")

    def _fail(self, where: str, request: Request, fault: str) -> None:
        case = request.case
        label = f", case {request.number} ({case.flaw or case.kind})" if request.query in self.job.queries else ""
        self.failures.append(f"{where}, {request.query}{label}: {fault}")

    def _faults(self, request: Request, expected: _Expected, reply: Reply) -> Iterator[str]:
        if not reply.in_bounds:
            yield "it wrote outside the workspace or the result"
        if reply.status != OK and not reply.untouched:
            yield f"it returned {reply.status} but changed the result{' or the belief' * bool(self.job.transition)}"
        if reply.status != expected.status:
            yield f"it returned {reply.status}, not {expected.status}"
        elif reply.bits:
            if expected.log10_p is not None:
                yield from self._log10_faults(reply.log10_p, expected.log10_p, "the eliminator gives")
            if expected.log10_total is not None:
                yield from self._log10_faults(reply.log10_total, expected.log10_total, "all the steps together have")
            if request.query in ("mpe", "map"):
                yield from self._state_faults(request, reply)
            elif request.number in self.by_algorithm_p:
                yield from self._log10_faults(reply.log10_p, self.by_algorithm_p[request.number], "Algorithm P gives")
            yield from self._posterior_faults(expected, reply, request.case.steps)

    def _log10_faults(self, found: float, right: float, source: str) -> Iterator[str]:
        error = abs(found - right)
        if math.isfinite(error):
            self.max_log10_error = max(self.max_log10_error, error)
        if not error <= self.tolerance:
            yield f"log10 of the probability is {found:.12g}, but {source} {right:.12g}"

    def _posterior_faults(self, expected: _Expected, reply: Reply, steps: int) -> Iterator[str]:
        each = {name: np.abs(reply.posteriors[name] - right) for name, right in expected.posteriors.items()}
        errors = {name: error.max() for name, error in each.items()}
        self.max_error = max([self.max_error, *map(float, filter(math.isfinite, errors.values()))])
        wrong = [name for name, p in expected.posteriors.items() if not (each[name] <= self._allowed(p, steps)).all()]
        if wrong:
            others = f", and {len(wrong) - 1} more are wrong" if len(wrong) > 1 else ""
            yield f"the posterior of {wrong[0]!r} is off by {errors[wrong[0]]:.3g}{others}"
        elif self.model.signature.number.is_real:
            for name, right in expected.posteriors.items():
                for found, rare in zip(reply.posteriors[name], right.tolist(), strict=True):
                    if rare >= _RARE and abs(found / rare - 1) > _RARE_TOLERANCE:
                        yield f"a posterior of {name!r} is {found:.6g}, but the eliminator gives {rare:.6g}"

    def _allowed(self, right: Floats, steps: int) -> Floats | float:
        """The error allowed in posteriors. Drift changes the odds, and so shows most in a posterior of one half."""
        if steps == 1:
            return self.tolerance
        return _FIXED_POINT + right * _LAST_BITS + steps * _DRIFT_A_STEP * 4 * right * (1 - right)

    def _state_faults(self, request: Request, reply: Reply) -> Iterator[str]:
        network = self.network
        names = {name: network.variables[network.index[name]].states for name in reply.states}
        states = {name: names[name][state] for name, state in reply.states.items() if state < len(names[name])}
        if len(states) < len(names) or set(states) != set(
            self._outputs if request.query == "map" else list(network.index)[: len(network.discrete)]
        ):
            yield "the explanation does not give one state to each of its variables"
            return
        key = request.number, tuple(states.items())
        if key not in self._scores:
            self._scores[key] = eliminator.score(network, request.case.evidence, states)
        yield from self._log10_faults(reply.log10_p, self._scores[key], "the returned states have")
