"""`compile`, and the compiled model."""

import json
import math
import os
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cgcompile.c.signature import Signature
from cgcompile.etree.strategy import Meter, no_meter
from cgcompile.host import cache
from cgcompile.host.answers import COUNTERS, Batch, Explanation, Layout, Result
from cgcompile.host.batch import answer_batch
from cgcompile.host.belief import Belief, Marginals
from cgcompile.host.evidence import Call, Evidence
from cgcompile.host.library import BAD_EVIDENCE, IMPOSSIBLE, ffi, open_library
from cgcompile.host.output import write_all
from cgcompile.model.errors import ImpossibleEvidence, OptionError
from cgcompile.model.job import Job
from cgcompile.model.options import PASSES, Options
from cgcompile.pipeline import compile_to_machine
from cgcompile.queries import QUERIES
from cgcompile.readers import load
from cgcompile.report.figures import Report, report

_NO_LIMIT = 2**64 - 1
_SEARCH_NUMBERS = 2 + len(COUNTERS)  # that the glue writes after the states of mpe


def compile(network: object, dump: str | None = None, **options: Any) -> Model:
    """Compile a network, or anything that `load` reads. The options are those of the command line."""
    job = Job.of(load(network), Options.of(**options))
    if dump is not None:
        print(dumped(job, dump))
    return compile_job(job)


def dumped(job: Job, name: str) -> str:
    """The result of one of the `PASSES`, as text."""
    from cgcompile.c.render import library
    from cgcompile.report.dump import dump

    if name not in PASSES:
        raise OptionError(f"dump cannot be {name!r}: choose from {', '.join(PASSES)}")
    build = compile_to_machine(job).build
    return library(build.program)[0][f"{Signature(job).name}.c"] if name == PASSES[-1] else dump(build, name)


def compile_job(job: Job, meter: Meter = no_meter) -> Model:
    """Compile a job, or fetch it from the cache."""
    signature = Signature(job)
    _ = signature.name  # a bad name is refused before the search

    def compiled() -> bytes:
        from cgcompile.c.render import library

        build = compile_to_machine(job, meter).build
        files, lanes = library(build.program)
        return json.dumps({"report": report(build).as_dict(), "files": files, "lanes": lanes}).encode()

    identity = cache.key(job.network.name, job.network.digest, job.options)
    saved = json.loads(cache.fetch(identity, ".json", compiled))
    return Model(signature, Report(**saved["report"]), saved["files"], saved["lanes"], identity)


class Model:
    """Generated C, its report, and the queries, which run that C on this machine. Threads may share a model."""

    def __init__(self, signature: Signature, report: Report, files: dict[str, str], lanes: str, identity: str) -> None:
        self.signature, self.job, self.network = signature, signature.job, signature.job.network
        self.report = report
        self.files = files
        self._lanes, self._identity = lanes, identity
        self._idle: list[Call] = []
        self._functions: dict[str, tuple[Any, Any]] = {}
        self._inference = "pe" if "pe" in self.job.queries and "posteriors" not in self.job.queries else "posteriors"

    def __repr__(self) -> str:
        return f"<Model {self.signature.name!r}: {', '.join(self.job.queries)} for {self.job.target.name}>"

    def write(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write the library into `folder`, and return the paths. Other files there are left alone."""
        from cgcompile.c.packages import check_folder, laid_out

        check_folder(Path(folder), self.job.options.package)
        return write_all(Path(folder), laid_out(self.files, self.signature))

    def build(self) -> None:
        """Build the C for this machine now. Otherwise the first query does."""
        _ = self._library

    @cached_property
    def _library(self) -> Any:
        return open_library(self.signature, self.files, self._lanes, self._identity)

    @cached_property
    def _layout(self) -> Layout:
        starts = self.signature.posterior_starts if self.signature.has_posteriors else {}
        return {
            self.network.variables[v].name: (1 + start, self.network.variables[v].states) for v, start in starts.items()
        }

    def _require(self, query: str) -> None:
        if query not in self.job.queries:
            if self.job.transition:
                raise OptionError("this is a dynamic network: use model.filter(), and step that")
            if query == "filter":
                raise OptionError("this network has no temporal arcs: name its pairs of variables with slices")
            raise OptionError(f"this model was not compiled for {query}: add it to queries")

    def _ask(self, query: str, evidence: Evidence | None, belief: Any = None, step_limit: int = 0) -> tuple[float, Any]:
        """log10 of the answer's probability, and all that the glue wrote."""
        if query not in self._functions:
            self._require(query)
            count = 1 + max(self.signature.posterior_count, len(self.signature.variables) + _SEARCH_NUMBERS)
            self._functions[query] = (
                getattr(self._library, f"cgc_host_{QUERIES[query].function}"),
                ffi().typeof(f"double[{count}]"),
            )
        function, out_type = self._functions[query]
        try:
            call = self._idle.pop()
        except IndexError:
            call = Call(self.signature, self._library.cgc_host_workspace_bytes())
        try:
            call.load({} if evidence is None else evidence)
            if belief is not None:
                call.pointer.belief = belief
            if query == "mpe":
                call.pointer.step_limit = step_limit
            out = ffi().new(out_type)
            status = function(call.pointer, out)
            if status == IMPOSSIBLE:
                raise ImpossibleEvidence("the evidence is impossible: the model gives it probability zero")
            if status == BAD_EVIDENCE:
                raise call.complaint()
            return out[0], out
        finally:
            self._idle.append(call)

    def infer(self, evidence: Evidence | None = None) -> Result:
        """P(evidence) and, if compiled for them, the outputs' posteriors."""
        log10_pe, out = self._ask(self._inference, evidence)
        return Result(log10_pe, self._layout, out)

    def filter(self, saved: bytes | None = None, *, marginals: Marginals | None = None) -> Belief:
        """A belief to step through a dynamic network: a saved one, one with these marginals, or else the first."""
        self._require("filter")

        def step(evidence: Evidence | None, belief: Any) -> Result:
            log10_pe, out = self._ask("filter", evidence, belief)
            return Result(log10_pe, self._layout, out)

        return Belief(self._library, self.signature, step, saved, marginals)

    def mpe(self, evidence: Evidence | None = None, step_limit: int | None = None) -> Explanation:
        """The most probable states of all the variables, or the best that `step_limit` steps of search find."""
        if step_limit is not None and (not isinstance(step_limit, Integral) or step_limit < 0):
            raise OptionError(f"step_limit cannot be {step_limit!r}: give a whole number that is not negative")
        steps = _NO_LIMIT if step_limit is None else min(int(step_limit), _NO_LIMIT)
        log10_p, out = self._ask("mpe", evidence, step_limit=steps)
        start = 1 + len(self.signature.variables)
        proven, bound, *counts = out[start : start + _SEARCH_NUMBERS]
        states = self._states("mpe", out) if log10_p > -math.inf else {}
        return Explanation(states, log10_p, bool(proven), bound, dict(zip(COUNTERS, map(int, counts), strict=True)))

    def map(self, evidence: Evidence | None = None) -> Explanation:
        """The most probable joint state of the outputs, with the other variables summed out."""
        log10_p, out = self._ask("map", evidence)
        return Explanation(self._states("map", out), log10_p, True, log10_p, dict.fromkeys(COUNTERS, 0))

    def _states(self, query: str, out: Any) -> dict[str, str]:
        names, places, starts, states = self._explained[query]
        codes = np.frombuffer(ffi().buffer(out))[places].astype(int)
        return dict(zip(names, states[starts + codes].tolist(), strict=True))

    @cached_property
    def _explained(self) -> dict[str, tuple[list[str], np.ndarray, np.ndarray, np.ndarray]]:
        """By query: its variables' names, where their codes are written, and where a code of zero falls in `states`."""
        named = self.network.variables
        place = {variable: 1 + position for position, variable in enumerate(self.signature.variables)}
        starts = np.cumsum([-1, *self.network.sizes])
        states = np.array([state for variable in named for state in variable.states], dtype=object)
        return {
            query: ([named[v].name for v in own], np.array([place[v] for v in own], int), starts[list(own)], states)
            for query, own in (("mpe", self.network.discrete), ("map", self.job.outputs))
            if query in self.job.queries
        }

    def infer_batch(self, states: ArrayLike, threads: int = 1, readings: ArrayLike | None = None) -> Batch:
        """`infer` for each row of `states`.

        An array has a column for each discrete variable in file order, and -1 for a missing reading. `readings` has
        one for each Gaussian input, and NaN for a missing reading. A DataFrame holds both, and goes by name.
        """
        self._require(self._inference)
        posteriors, log10_pe = answer_batch(
            self._library, self.signature, states, readings, len(self._columns), self.report.work, threads
        )
        return Batch(posteriors, log10_pe, self._columns)

    @cached_property
    def _columns(self) -> tuple[tuple[str, str], ...]:
        return tuple((name, state) for name, (_, states) in self._layout.items() for state in states)
