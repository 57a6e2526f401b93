"""Time `mpe` beside pytoulbar2, and print Markdown tables.

The instances of Dechter, Lelis and Otten have no evidence. The large repository networks have readings sampled from
the network, on a different fifth of the variables in each case. CGCOMPILE_CORPUS names the folder of models.

Both sides are timed in CPU seconds, on one thread. For toulbar2 that is `Solve` alone, after it has read the model and
the evidence. For cgcompile it is `model.mpe`, after an untimed call with no evidence has paged the workspace in; a
call keeps nothing from the last. Compiling is timed by the clock, from the file to a loaded library, with an empty
build cache.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytoulbar2

import cgcompile
from benchmarks.common import PAPER_NETWORKS
from cgcompile.model.network import Network
from cgcompile.reference.eliminator import score
from cgcompile.reference.sampling import sample

OBSERVED = 0.2
PEER_PRECISION = 1e-4  # toulbar2 rounds its costs


@dataclass(frozen=True)
class Row:
    """One model. Query times are the geometric mean of its cases."""

    name: str
    method: str
    log10_p: float  # of the first case
    compile_seconds: float
    ours: float
    peer: float
    peer_finished: bool


def write_markov(network: Network, path: Path) -> None:
    """As MARKOV, since toulbar2 would normalise the tables of a BAYES file."""
    lines = [["MARKOV"], [len(network.sizes)], network.sizes, [len(network.tables)]]
    lines += [[len(table.scope), *table.scope] for table in network.tables]
    lines += [[table.values.size, *table.values.ravel().tolist()] for table in network.tables]
    path.write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))


def solve(path: Path, seconds: int) -> tuple[float, list[int] | None]:
    """toulbar2's time, and its states if it finished. It reads PATH.evid of its own accord."""
    problem = pytoulbar2.CFN()
    problem.Read(str(path))
    start = time.process_time()
    found = problem.Solve(timeLimit=seconds)
    spent = time.process_time() - start
    return spent, None if spent > 0.98 * seconds else found[0]


def draw(network: Network, count: int, rng: np.random.Generator) -> list[dict[int, int]]:
    """Cases of evidence, as states by variable."""
    size = len(network.variables)
    return [
        {v: row[v] for v in sorted(rng.choice(size, round(OBSERVED * size), replace=False).tolist())}
        for row in sample(network, count, rng).tolist()
    ]


def named(network: Network, states: dict[int, int]) -> dict[str, str]:
    """States by number as states by name."""
    return {network.variables[v].name: network.variables[v].states[state] for v, state in states.items()}


def measure(path: Path, sampled: bool, arguments: argparse.Namespace, scratch: Path) -> Row:
    """Compile one model, and give each of its cases to both solvers."""
    start = time.perf_counter()
    model = cgcompile.compile(path, queries=["mpe"], optimize=arguments.optimize, method=arguments.method)
    model.build()
    compile_seconds = time.perf_counter() - start
    model.mpe()
    network, name = model.network, path.name.split(".")[0]
    write_markov(network, markov := scratch / "model.uai")
    ours, peer, answers, finished = [], [], [], True
    for case in draw(network, arguments.cases, np.random.default_rng(arguments.seed)) if sampled else [{}]:
        evidence = named(network, case)
        start = time.process_time()
        best = model.mpe(evidence)
        ours.append(time.process_time() - start)
        answers.append(best.log10_p)
        if not best.proven or abs(score(network, evidence, best.states) - best.log10_p) > 1e-9:
            sys.exit(f"{name}: the states do not have the probability that came with them")
        pairs = [number for pair in case.items() for number in pair]
        (scratch / "model.uai.evid").write_text(" ".join(map(str, [len(case), *pairs])) + "\n")
        with ProcessPoolExecutor(1) as pool:  # toulbar2 keeps global state
            seconds, states = pool.submit(solve, markov, arguments.seconds).result()
        peer.append(seconds)
        finished &= states is not None
        if states is not None:
            theirs = score(network, evidence, named(network, dict(enumerate(states))))
            if not -1e-9 <= best.log10_p - theirs <= PEER_PRECISION:
                sys.exit(f"{name}: cgcompile found {best.log10_p}, and toulbar2 {theirs}")
    means = map(statistics.geometric_mean, (ours, peer))
    return Row(name, model.report.method, answers[0], compile_seconds, *means, finished)


def table(title: str, paths: list[Path], sampled: bool, arguments: argparse.Namespace, scratch: Path) -> list[Row]:
    """Measure the chosen models among `paths`, and print their table."""
    print(f"\n### {title}\n")
    print("| Model | Method | log10 P | Compile s | Query ms | toulbar2 ms | Ratio |\n|---|---|--:|--:|--:|--:|--:|")
    rows = []
    for path in paths:
        if not arguments.models or path.name.split(".")[0] in arguments.models:
            rows.append(row := measure(path, sampled, arguments, scratch))
            over = "" if row.peer_finished else "over "
            print(
                f"| {row.name} | {row.method} | {row.log10_p:.6f} | {row.compile_seconds:.1f} | {1e3 * row.ours:.2f} "
                f"| {over}{1e3 * row.peer:.1f} | {over}{row.peer / row.ours:.1f} |",
                flush=True,
            )
    if rows:
        print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(row.peer / row.ours for row in rows):.1f}")
    return rows


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="only these")
    parser.add_argument("--cases", type=int, default=5, help="of evidence, for each network")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seconds", type=int, default=20, help="toulbar2's limit for one case")
    parser.add_argument("--optimize", default="balanced")
    parser.add_argument("--method", default="auto")
    arguments = parser.parse_args()
    corpus = Path(os.environ["CGCOMPILE_CORPUS"])
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CGCOMPILE_CACHE"] = folder
        paper = sorted((corpus / "uai" / "paper").glob("*.uai*"))
        large = [corpus / "networks" / f"{name}.bif.gz" for name in PAPER_NETWORKS]
        rows = table("The paper's instances, no evidence", paper, False, arguments, Path(folder))
        rows += table("Large networks, a fifth of the variables observed", large, True, arguments, Path(folder))
    print(f"\nOver all {len(rows)} models: {statistics.geometric_mean(row.peer / row.ours for row in rows):.1f}")


if __name__ == "__main__":
    main()
