"""`verify`: run a model on the host and on its chip, judge the answers, and measure."""

import contextlib
import statistics
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from numbers import Real
from pathlib import Path
from typing import Any

from cgcompile.api import Model
from cgcompile.host import toolchain
from cgcompile.model.errors import EvidenceError, OptionError, ToolError
from cgcompile.reference.eliminator import Evidence
from cgcompile.verify.cases import Case, default_count, draw, long_runs
from cgcompile.verify.chip import Chip
from cgcompile.verify.judge import Judge
from cgcompile.verify.native import run_on_host
from cgcompile.verify.objects import broken_promises
from cgcompile.verify.observations import as_passed
from cgcompile.verify.protocol import Protocol, Reply, Request, Run

_FORCED_SHARE = 4  # one case in this many runs again with the rerun forced


@dataclass(frozen=True)
class Verification:
    """What `verify` found. The measurements are None unless the model ran on a chip."""

    target: str
    number: str
    failures: tuple[str, ...]
    cases: int
    impossible_cases: int
    bad_cases: int
    algorithm_p_cases: int
    long_run_steps: int | None  # of a filter
    tolerance: float
    max_error: float  # of a posterior
    max_log10_error: float
    approximate: bool  # whether the errors above are against the same clusters, and not against the exact filter
    approximation_error: float | None  # the most that a posterior then differs from the exact one, where that is known
    mean_approximation_error: float | None
    planned_flash_bytes: int
    planned_ram_bytes: int
    planned_stack_bytes: int
    planned_worst_instructions: int | None
    flash_bytes: int | None = None
    ram_bytes: int | None = None
    stack_bytes: int | None = None
    workspace_bytes: int | None = None
    instructions: int | None = None  # the most for one call of a query
    cycles: int | None = None  # the same, on AVR
    counts: dict[str, int] | None = None  # the same, for each function that was called
    worst_instructions: int | None = None  # the longest path of the first query, with any rerun forced; cycles on AVR
    worst_counts: dict[str, int] | None = None  # the same, for each query

    @property
    def ok(self) -> bool:
        """Whether the model passed."""
        return not self.failures

    def as_dict(self) -> dict[str, Any]:
        """The keys and values that apply, ready for JSON."""
        return {"ok": self.ok} | {key: value for key, value in asdict(self).items() if value is not None}


def verify(
    model: Model, cases: int | Iterable[Evidence] | None = None, seed: int = 0, cc: str | None = None, cflags: str = ""
) -> Verification:
    """Check every query of `model` on this many seeded cases, or on the evidence given.

    Given evidence holds states' names and sequences of likelihoods. A filter takes it as one sequence of steps.
    `cc` and `cflags` are the compiler and the further flags to build for the target with.
    """
    job = model.job
    if cases is None or isinstance(cases, int):
        chosen, runs = draw(job, default_count(model) if cases is None else max(cases, 0), seed), long_runs(model, seed)
    else:
        chosen, runs = _given(cases), []
        _require_required(model, chosen)
    if not chosen:
        raise OptionError("cases must be at least 1")
    chosen, runs = ([as_passed(model.signature, case) for case in own] for own in (chosen, runs))
    requests = _requests(model, chosen) + [Request("self_test", 0, Case({}))] * job.options.self_test
    protocol = Protocol(model.signature, requests)
    # Only the host is fast enough for the long runs. A filter's chip must give the host's bits, so they speak for it.
    host_requests = requests + [Request("filter", number, run) for number, run in enumerate(runs, start=len(chosen))]
    with _chip(model, cc, cflags) as chip:
        judge = Judge(model, host_requests)
        on_host = run_on_host(model, Protocol(model.signature, host_requests), *(() if chip else (cc, cflags)))
        judge.check("host", on_host.replies, len(host_requests))
        judge.check_readings("host", protocol.trials, on_host.constants)
        if chip is None:
            return _summary(model, chosen, judge)
        compiled = chip.compile()
        if broken := broken_promises(compiled, job):  # it may not even link
            judge.failures += broken
            return _summary(model, chosen, judge)
        flash_bytes, on_chip = chip.flash_bytes(compiled.public), chip.run(protocol)
        forced = _with_reruns(model, chip, chosen, judge)
    judge.check(job.target.name, on_chip.replies, len(requests))
    judge.check_readings(job.target.name, protocol.trials, on_chip.constants)
    if job.number == "int" or job.transition:
        judge.check_same_bits(job.target.name, on_chip.replies, on_host.replies)
    as_planned = cc is None and not cflags
    return _measured(_summary(model, chosen, judge), model, on_chip, forced, flash_bytes, as_planned)


def _with_reruns(model: Model, chip: Chip, cases: Sequence[Case], judge: Judge) -> tuple[Reply, ...]:
    """The replies when every plain pass is followed by its rerun, as it is only for very unlikely evidence.

    Evidence only ever narrows loops, so the first cases, which begin with none, take the longest path.
    """
    if not any(figures["wide_pass"] for figures in model.report.queries.values()):
        return ()
    chip.compile(force_rerun=True)
    requests = _requests(model, cases[: max(len(cases) // _FORCED_SHARE, 1)])
    replies = chip.run(Protocol(model.signature, requests)).replies
    judge.check(f"{model.job.target.name} with the rerun forced", replies, len(requests))
    return replies


def replies_to(model: Model, evidence: Iterable[Evidence]) -> list[dict[str, Reply]]:
    """Run each case on the model's target, unjudged, and return its reply to each query."""
    cases = _given(evidence)
    protocol = Protocol(model.signature, _requests(model, cases))
    with _chip(model) as chip:
        if chip is None:
            run = run_on_host(model, protocol)
        else:
            chip.compile()
            run = chip.run(protocol)
    if len(run.replies) < len(protocol.requests):
        raise ToolError(f"the emulated processor crashed in case {protocol.requests[len(run.replies)].number}")
    replies: list[dict[str, Reply]] = [{} for _ in cases]
    for request, reply in zip(protocol.requests, run.replies, strict=True):
        replies[request.number][request.query] = reply
    return replies


def _given(evidence: Iterable[Evidence]) -> list[Case]:
    return [Case(one, restart=number == 0) for number, one in enumerate(evidence)]


def _require_required(model: Model, cases: Sequence[Case]) -> None:
    for number, case in enumerate(cases):
        for variable in (*model.job.required, *model.job.required_sensors):
            name = model.network.variables[variable].name
            if not isinstance(case.evidence.get(name), str if variable in model.job.required else Real):
                raise EvidenceError(f"case {number}: required input {name!r} is missing")


def _requests(model: Model, cases: Sequence[Case]) -> list[Request]:
    return [Request(query, number, case) for number, case in enumerate(cases) for query in model.job.queries]


@contextlib.contextmanager
def _chip(model: Model, cc: str | None = None, cflags: str = "") -> Iterator[Chip | None]:
    with tempfile.TemporaryDirectory(prefix="cgcompile-") as scratch:
        yield None if model.job.target.family == "host" else Chip(model, Path(scratch), cc, toolchain.words(cflags))


def _summary(model: Model, cases: Sequence[Case], judge: Judge) -> Verification:
    return Verification(
        target=model.job.target.name,
        number=model.job.number,
        failures=tuple(judge.failures),
        cases=len(cases),
        impossible_cases=judge.impossible,
        bad_cases=sum(case.flaw is not None for case in cases),
        algorithm_p_cases=len(judge.by_algorithm_p),
        long_run_steps=max(request.case.steps for request in judge.requests) if model.job.transition else None,
        tolerance=judge.tolerance,
        max_error=judge.max_error,
        max_log10_error=judge.max_log10_error,
        approximate=model.report.approximate,
        approximation_error=max(judge.approximation_errors, default=None),
        mean_approximation_error=statistics.fmean(judge.approximation_errors) if judge.approximation_errors else None,
        planned_flash_bytes=model.report.flash_bytes,
        planned_ram_bytes=model.report.ram_bytes,
        planned_stack_bytes=model.report.stack_bytes,
        planned_worst_instructions=model.report.worst_instructions,
    )


def _measured(
    summary: Verification, model: Model, run: Run, forced: Sequence[Reply], flash_bytes: int, as_planned: bool
) -> Verification:
    """The plan's flash and time hold only if the model was compiled `as_planned`. Its RAM and the budgets always do."""
    job, report, avr = model.job, model.report, model.job.target.family == "avr"
    stack_bytes = max((reply.stack_bytes for reply in (*run.replies, *forced)), default=0)
    ram_bytes = run.workspace_bytes + run.interface_bytes + stack_bytes
    counts, worst = _longest(run.replies), _longest([*run.replies, *forced])
    limits = [
        ("flash", flash_bytes, "bytes", "the budget of", job.flash),
        ("RAM", ram_bytes, "bytes", "the budget of", job.ram),
        ("RAM", ram_bytes, "bytes", "the plan's", report.ram_bytes),
    ]
    if as_planned:
        limits.append(("flash", flash_bytes, "bytes", "the plan's", report.flash_bytes))
        times = {query: figures["worst_instructions"] for query, figures in report.queries.items()}
        times["reading"] = report.reading_instructions
        unit = "cycles" if avr else "instructions"
        limits += [(call, worst.get(call, 0), unit, "the plan's", limit) for call, limit in times.items()]
    excess = [
        f"{what} measures {size:,} {unit}, which is over {whose} {limit:,}"
        for what, size, unit, whose, limit in limits
        if limit is not None and size > limit
    ]
    most = max(counts.get(query, 0) for query in job.queries)
    return replace(
        summary,
        failures=(*excess, *summary.failures),
        flash_bytes=flash_bytes,
        ram_bytes=ram_bytes,
        stack_bytes=stack_bytes,
        workspace_bytes=run.workspace_bytes,
        instructions=None if avr else most,
        cycles=most if avr else None,
        counts=counts,
        worst_instructions=worst.get(job.queries[0]),
        worst_counts={query: count for query, count in worst.items() if query in job.queries},
    )


def _longest(replies: Sequence[Reply]) -> dict[str, int]:
    counts: dict[str, int] = {}
    for reply in replies:
        for call, count in {reply.query: reply.count, **reply.earlier}.items():
            counts[call] = max(counts.get(call, 0), count)
    return counts
