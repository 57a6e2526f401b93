"""Seeded evidence to verify a model on."""

import itertools
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from cgcompile.api import Model
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.model.job import Job
from cgcompile.reference.eliminator import Evidence, Given
from cgcompile.reference.sampling import sample
from cgcompile.reference.unroll import at_step, unroll

_FEWEST, _MOST = 4, 100
_STEPS = 16  # of a filter, before it starts again
_REBOOT = 5  # one step in this many follows a reboot
_OUTLIER = 200  # standard deviations
_WORK = {"host": 10**10, "arm": 10**8, "riscv": 10**8, "avr": 2 * 10**6}  # for all default cases together
_VARIABLES = 12_000  # likewise: the reference's time goes with their number
_LONG_RUN_STEPS, _LONG_RUN_WORK = 2 * 10**6, 3 * 10**7  # the most for each of a filter's long runs
_LONG_RUN_CELLS = 1024  # of a belief: the reference multiplies matrices with this many rows
_WEAK = 2.0**-22  # how far from one a likelihood is, that takes a long run to move a belief

# Where states come from, and the share of inputs that is observed (None: a random one).
_FIRST = (("sampled", 0.0), ("sampled", 1.0), ("sampled", 0.5), ("bad", None))
_ROUND = (
    ("unlikely", 1.0), ("uniform", None), ("sampled", None), ("bad", None), ("uniform", 1.0),
    ("unlikely", None), ("sampled", None), ("uniform", 0.1), ("sampled", 0.1), ("sampled", None),
)  # fmt: skip


@dataclass(frozen=True)
class Case:
    """Evidence. A `flaw` is something that Python's evidence cannot hold, and that the C must refuse."""

    evidence: Evidence
    kind: str = "given"
    flaw: str | None = None
    place: int = 0  # which input, or which likelihood, has the flaw
    restart: bool = False  # whether a filter forgets the earlier cases
    reboots: bool = False  # whether a filter's belief is saved, lost and loaded again first
    steps: int = 1  # how often a filter takes this evidence; only the last step is answered


def default_count(model: Model) -> int:
    """How many cases run in reasonable time."""
    work = sum(query["worst_work"] for query in model.report.queries.values())
    variables = len(model.network.variables) * (_STEPS if model.job.transition else len(model.job.queries))
    return max(_FEWEST, min(_MOST, _WORK[model.job.target.family] // (work + 1), _VARIABLES // (variables + 1)))


def draw(job: Job, count: int, seed: int) -> list[Case]:
    """`count` cases of every kind in turn."""
    rng = np.random.default_rng(seed)
    network = job.network
    if job.transition:
        states = dict.fromkeys(("sampled", "unlikely"), _histories(job, job.transition.before, count, rng))
    else:
        states = {"sampled": sample(network, count, rng), "unlikely": sample(network, count, rng, flat=True)}
    states["bad"] = states["uniform"] = rng.integers(network.sizes, size=(count, len(network.sizes)), dtype=np.int32)
    flaws = itertools.cycle(_flaws(job, rng))
    cases = []
    for row, (kind, share) in zip(range(count), itertools.chain(_FIRST, itertools.cycle(_ROUND)), strict=False):
        evidence = _evidence(job, states[kind][row].tolist(), rng.random() if share is None else share, rng)
        if kind == "unlikely" and job.sensors:
            sensor = job.sensors[rng.integers(len(job.sensors))]
            mean, deviation = network.variables[sensor].normals[states[kind][row, sensor]]
            evidence[network.variables[sensor].name] = mean + float(rng.choice([-1, 1])) * _OUTLIER * deviation
        flaw, place = next(flaws) if kind == "bad" else (None, 0)
        cases.append(Case(evidence, kind, flaw, place, restart=row % _STEPS == 0, reboots=row % _REBOOT == 0))
    return cases


def long_runs(model: Model, seed: int) -> list[Case]:
    """For a filter, millions of steps with no readings but the required ones, and as many with weak ones."""
    job, rng = model.job, np.random.default_rng(seed)
    if not job.transition or model.report.approximate or sum(model.signature.part_cells) > _LONG_RUN_CELLS:
        return []
    steps = max(min(_LONG_RUN_STEPS, _LONG_RUN_WORK // (model.report.worst_work + 1)), 2)
    states = _histories(job, job.transition.before, 1, rng)[0].tolist()
    quiet = _evidence(job, states, 0.0, rng)
    soft = [job.network.variables[variable] for variable in job.soft if variable not in (*job.required, *job.sensors)]
    weak = {one.name: (1 + _WEAK * rng.permutation(len(one.states))).tolist() for one in soft}
    readings = {**quiet, **weak} if weak else _evidence(job, states, 0.5, rng)
    return [Case(evidence, f"{steps:,} steps", restart=True, steps=steps) for evidence in (quiet, readings)]


def _histories(job: Job, before: dict[int, int], count: int, rng: np.random.Generator) -> NDArray[np.int32]:
    """The inputs' states in at least `count` steps of a filter. Every second history is an unlikely one."""
    unrolled = unroll(job.network, _STEPS, before)
    names = [job.network.variables[variable].name for variable in job.inputs]
    columns = np.array([[unrolled.index[at_step(name, step)] for name in names] for step in range(_STEPS)], dtype=int)
    states = np.zeros((count // _STEPS + 1, _STEPS, len(job.network.variables)), dtype=np.int32)
    for number, history in enumerate(states):
        history[:, list(job.inputs)] = sample(unrolled, 1, rng, flat=number % 2 == 1)[0][columns]
    return states.reshape(-1, states.shape[-1])


def _evidence(job: Job, states: list[int], share: float, rng: np.random.Generator) -> dict[str, Given]:
    evidence: dict[str, Given] = {}
    required, soft = {*job.required, *job.required_sensors}, set(job.soft)
    for variable in job.inputs:
        named, state = job.network.variables[variable], states[variable]
        if variable not in required and rng.random() >= share:
            continue
        if named.normals:
            evidence[named.name] = float(rng.normal(*named.normals[state]))
        elif variable in soft and variable not in required and rng.random() < 0.7:
            kept = rng.random(len(named.states)) > 0.2
            kept[state] = True
            evidence[named.name] = (kept * 10 ** rng.uniform(-3, 1, len(kept))).tolist()
            if rng.random() < 0.3:  # logarithms, far below the range of a double
                evidence[named.name] = LogLikelihoods(
                    np.where(kept, rng.uniform(-2010, -2000, len(kept)), -np.inf).tolist()
                )
        else:
            evidence[named.name] = named.states[state]
    return evidence


def _flaws(job: Job, rng: np.random.Generator) -> list[tuple[str, int]]:
    """Each flaw that the job can have, with a place for it."""
    flaws = []
    if job.inputs:
        flaws += [(flaw, int(rng.integers(len(job.inputs)))) for flaw in ("next code", "largest code")]
    if job.required:
        flaws.append(("missing", job.inputs.index(job.required[rng.integers(len(job.required))])))
    if job.soft:
        place = int(rng.integers(sum(job.network.sizes[variable] for variable in job.soft)))
        flaws += [("large likelihood", place), ("small likelihood", place)]
    if job.sensors and job.number != "int":
        flaws.append(("no number", job.inputs.index(job.sensors[0])))
    if job.required_sensors:
        flaws.append(("no readings", 0))
    if job.transition:
        flaws.append(("foreign belief", 0))
    return [*flaws, ("rejected", 0)]
