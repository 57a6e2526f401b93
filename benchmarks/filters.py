"""Health monitors: one step's RAM and instructions on emulated chips, and the error of clusters."""

import argparse
import itertools
from concurrent.futures import ProcessPoolExecutor
from typing import Any

import numpy as np

import cgcompile
from benchmarks import common
from benchmarks.common import heading, row
from cgcompile.verify import verify
from tests import networks

JOB = {"inputs": "s*", "outputs": "f*"}
_CASES = 32
_FLIGHTS, _STEPS, _MOST_FAULTS = 200, 100, 3  # simulated, for the error of clusters
Run = tuple[int, bool, int, dict[str, Any]]  # faults, whether they are coupled, a cluster's size, and more options
MONITORS: list[Run] = [
    *((count, False, 0, {}) for count in (10, 20, 40, 80)),
    (8, True, 0, {}),
    (20, True, 2, {}),
    (20, False, 0, {"inputs": "g*", "gaussian": [f"g{at}=f{at}:3.7/0.05,3.4/0.1" for at in range(20)]}),
]


def _clusters(count: int, size: int) -> list[list[str]]:
    return [[f"f{at}" for at in group] for group in itertools.batched(range(count), size, strict=False)] if size else []


def _on_chip(run: tuple[Run, str]) -> list[object]:
    (count, coupled, size, more), target = run
    network = networks.faults(count, coupled)
    model = cgcompile.compile(network, target=target, clusters=_clusters(count, size), **JOB | more)
    found, planned = verify(model, _CASES), model.report
    kind = ("coupled" if coupled else "independent") + f", in clusters of {size}" * bool(size)
    reading = f", and {found.counts['reading']:,} a reading" if found.counts and more else ""
    return [
        f"{count} {kind}" + ", Gaussian sensors" * bool(more),
        target,
        f"{found.ram_bytes:,} ({planned.ram_bytes:,})",
        f"{found.flash_bytes:,} ({planned.flash_bytes:,})",
        f"{found.worst_instructions:,} ({planned.worst_instructions:,}){reading}",
        "; ".join(found.failures) or "passes",
    ]


def _flight(network: cgcompile.Network, count: int, rng: np.random.Generator) -> list[dict[str, str]]:
    """Readings drawn from the model while up to a few faults begin, each at a random step."""
    onsets = np.full(count, _STEPS)
    onsets[rng.permutation(count)[: rng.integers(1, _MOST_FAULTS + 1)]] = 0
    onsets = np.where(onsets, onsets, rng.integers(_STEPS, size=count))
    sensors = [(network.variables[table.scope[-1]], table) for table in network.tables[count:]]
    return [
        {
            sensor.name: rng.choice(
                sensor.states, p=table.values[tuple(int(step >= onsets[f]) for f in table.scope[:-1])]
            )
            for sensor, table in sensors
        }
        for step in range(_STEPS)
    ]


def errors(count: int = 12) -> None:
    """Each fault's posterior under clusters, against the exact filter's, in every step of some simulated flights."""
    network, rng = networks.faults(count, coupled=True), np.random.default_rng(0)
    flights = [_flight(network, count, rng) for _ in range(_FLIGHTS)]

    def posteriors(model: cgcompile.Model) -> np.ndarray:
        results = (map(model.filter().step, flight) for flight in flights)
        return np.array([[own["bad"] for own in one.values()] for one in itertools.chain(*results)])

    exact = posteriors(cgcompile.compile(network, **JOB))
    columns = ["Cluster", "Mean", "99.9% are within", "Most", "Other side of 0.5", "verify: mean", "verify: most"]
    heading(f"{count} coupled faults: the error in a posterior", columns)
    for size in (1, 2, 4):
        model = cgcompile.compile(network, clusters=_clusters(count, size), **JOB)
        own, found = posteriors(model), verify(model)
        error, flipped = abs(own - exact), ((own > 0.5) != (exact > 0.5)).mean()
        figures = error.mean(), np.quantile(error, 0.999), error.max()
        checked = found.mean_approximation_error, found.approximation_error
        row(size, *(f"{one:.2g}" for one in figures), f"{flipped:.3%}", *(f"{one:.2g}" for one in checked))


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("targets", nargs="*", default=["cortex-m4f", "cortex-m0"])
    targets = parser.parse_args().targets
    common.empty_cache()
    heading("One step", ["Faults", "Target", "RAM (planned)", "Flash (planned)", "Instructions (planned)", "verify"])
    with ProcessPoolExecutor() as pool:
        for cells in pool.map(_on_chip, [(run, target) for target in targets for run in MONITORS]):
            row(*cells)
    errors()


if __name__ == "__main__":
    main()
