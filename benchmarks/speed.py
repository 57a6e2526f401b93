"""Host time for P(e) and for all posteriors, in f64 on one thread, beside compiled-knowledge and pyAgrum."""

import argparse
import multiprocessing
import resource
import secrets
import sys
import time
from collections.abc import Callable, Iterator
from multiprocessing.connection import Connection

import numpy as np

from benchmarks import common, engines
from benchmarks.common import duration, heading, mean, row
from benchmarks.engines import Cases, Timing
from cgcompile.model.network import Network
from cgcompile.reference import eliminator
from cgcompile.reference.sampling import sample

HEADLINE = [
    "asia", "sachs", "child", "alarm", "win95pts", "hepar2", "hailfinder", "insurance", "pathfinder", "water", "andes",
    "pigs", "mildew", "munin2", "munin3", "munin4", "munin", "diabetes", "barley", "munin1", "link",
]  # fmt: skip
OTHERS = ["cancer", "earthquake", "survey"]
SCENARIOS = [("pe", "20%"), ("pe", "leaves"), ("posteriors", "20%"), ("posteriors", "leaves")]
# UCLA's Ace 3.0 in milliseconds, where it was the best peer: recorded on one AMD EPYC core, and not run here.
ACE = {
    ("pe", "20%"): {"pigs": 3.2, "munin2": 10, "munin3": 9.7, "munin4": 14, "munin": 11, "diabetes": 39},
    ("posteriors", "20%"): {
        "pathfinder": 0.228, "water": 0.257, "andes": 6.7, "pigs": 5.4, "munin2": 19, "munin3": 17, "munin4": 20,
        "munin": 21, "diabetes": 74, "link": 604,
    },
    ("posteriors", "leaves"): {
        "pathfinder": 0.226, "water": 0.307, "pigs": 5.6, "munin2": 23, "munin3": 18, "munin4": 27, "munin": 26,
        "diabetes": 93, "barley": 219, "link": 657,
    },
}  # fmt: skip
PEER_BYTES = 12 * 2**30

Engine = Callable[[Network, list[Cases]], Iterator[Timing]]
Times = dict[tuple[str, str, str], float]


def draw_cases(network: Network, rng: np.random.Generator) -> list[Cases]:
    """Sampled readings: on a different fifth of the variables in each case, and on all the leaves."""
    cells = sum(table.values.size for table in network.tables)
    states = sample(network, 256 if cells < 5000 and len(network.variables) < 150 else 16, rng)
    masks = {
        "20%": rng.random(states.shape) < 0.2,
        "leaves": np.isin(np.arange(states.shape[1]), common.leaves(network)),
    }
    found = []
    for kind, mask in masks.items():
        rows, answers = np.where(mask, states, -1), []
        for case in rows[:2]:
            evidence = {v.name: v.states[state] for v, state in zip(network.variables, case, strict=True) if state >= 0}
            answer = eliminator.infer(network, evidence)
            answers.append(np.concatenate([[answer.log10_pe], *answer.posteriors.values()]))
        found.append(Cases(kind, rows, np.array(answers)))
    return found


def _child(engine: Engine, network: Network, cases: list[Cases], pipe: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    try:
        for timing in engine(network, cases):
            pipe.send(timing)
    except Exception as error:
        print(f"{engine.__name__} on {network.name}: {error!r:.100}", file=sys.stderr)


def bounded(engine: Engine, network: Network, cases: list[Cases], seconds: float) -> Iterator[Timing]:
    """What a peer finishes, in a process of its own, within limits on time and memory."""
    reader, writer = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_child, args=(engine, network, cases, writer))
    process.start()
    writer.close()
    end = time.monotonic() + seconds
    try:
        while reader.poll(max(end - time.monotonic(), 0)):
            yield reader.recv()
    except EOFError:
        pass
    finally:
        process.kill()
        process.join()


def measure(name: str, rng: np.random.Generator, limit: float) -> Times:
    """The best time of each engine in each scenario."""
    network = common.network(name)
    cases = draw_cases(network, rng)
    timings = [*engines.ours(network, cases)]
    for peer in (engines.compiled_knowledge, engines.pyagrum):
        timings += bounded(peer, network, cases, limit)
    times: Times = {}
    for engine, query, kind, seconds in timings:
        times[engine, query, kind] = min(seconds, times.get((engine, query, kind), seconds))
    print(f"{name}: gcc took {max(times['gcc', query, ''] for query in ('pe', 'posteriors')):.1f} s", file=sys.stderr)
    return times


def report(results: dict[str, Times], query: str, kind: str) -> None:
    """One scenario's table. A ratio is the best peer's time over ours."""
    columns = [
        "Network",
        "One call",
        "Batch",
        "CK JIT",
        "CK VM",
        "pyAgrum",
        "Ace, recorded",
        "Call ratio",
        "Batch ratio",
    ]
    heading(f"{query}, evidence on {kind}", columns)
    ratios: dict[str, list[tuple[float, str]]] = {}
    for name, times in results.items():
        call, batch, *peers = (times.get((engine, query, kind)) for engine in ("call", "batch", "J", "V", "G"))
        ace = ACE.get((query, kind), {}).get(name, 0) / 1000 or None
        best = min(filter(None, peers), default=None)
        row(
            name,
            *map(duration, (call, batch, *peers, ace)),
            *(f"{best / own:.1f}" if best else "-" for own in (call, batch)),
        )
        rivals = {"the best peer run": best, "that or Ace as recorded": min(filter(None, (best, ace)), default=None)}
        for rival, seconds in rivals.items():
            for how, own in (("One call", call), ("A batch", batch)):
                if seconds and name in HEADLINE:
                    ratios.setdefault(f"{how} against {rival}", []).append((seconds / own, name))
        if peers[2] and not name.startswith("generated"):
            ratios.setdefault("One call against pyAgrum", []).append((peers[2] / call, name))
    print()
    for title, values in ratios.items():
        least, name = min(values)
        print(
            f"- {title}: {mean(v for v, _ in values):.1f} times over {len(values)} networks; least {least:.1f}, {name}"
        )


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", help="default: all 24, and two generated ones")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--limit", type=float, default=60, help="seconds for each peer on each network")
    arguments = parser.parse_args()
    common.empty_cache()
    print(f"seed {arguments.seed}")
    names = arguments.networks or [*HEADLINE, *OTHERS, *(f"generated-{count}-{arguments.seed}" for count in (30, 200))]
    results = {name: measure(name, np.random.default_rng(arguments.seed), arguments.limit) for name in names}
    for query, kind in SCENARIOS:
        report(results, query, kind)


if __name__ == "__main__":
    main()
