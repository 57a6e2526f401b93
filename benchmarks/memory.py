"""Cache memory on the ten networks of Grant and Horsch, in f32 with every variable observable, against their best."""

import argparse
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

import cgcompile
from benchmarks import common
from benchmarks.common import heading, mean, row
from benchmarks.paper_tables import TABLE_1, TABLE_2, TABLE_3, trees
from cgcompile.model.network import Network, Table, Variable


def shuffled(network: Network, seed: int) -> Network:
    """The same network with its variables renamed and in another order."""
    rng = np.random.default_rng(seed)
    place = rng.permutation(len(network.variables)).tolist()
    variables = [Variable(f"x{new}", network.variables[old].states) for new, old in enumerate(np.argsort(place))]
    tables = [Table(tuple(place[v] for v in table.scope), table.values) for table in network.tables]
    return Network("shuffled", tuple(variables), tuple(sorted(tables, key=lambda table: table.scope[-1])))


def measure(name: str, effort: str, shuffle: int | None) -> tuple[float, ...]:
    """The paper's best bytes; ours for P(e), its work over min-fill's, and its seconds; and ours for posteriors."""
    network = common.network(name)
    min_fill = statistics.mean(tree.work for tree in trees(network, 20, min_cache=False))
    if shuffle is not None:
        network = shuffled(network, shuffle)
    start = time.perf_counter()
    pe = cgcompile.compile(network, queries=["pe"], number="f32", optimize="size", effort=effort).report
    seconds = time.perf_counter() - start
    posteriors = cgcompile.compile(network, number="f32", optimize="size").report
    paper = min(TABLE_1[name][2], TABLE_2[name][1], TABLE_3[name][1]) * 2**20
    return paper, pe.cache_bytes, pe.work / min_fill, seconds, posteriors.cache_bytes


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("networks", nargs="*", default=common.PAPER_NETWORKS)
    parser.add_argument("--effort", default="high", help="for P(e); posteriors use normal")
    parser.add_argument("--shuffle", type=int, metavar="SEED", help="rename and reorder the variables first")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    common.empty_cache()
    columns = ["Network", "Paper KiB", "P(e) KiB", "Times less", "Work / min-fill", "Seconds", "Posteriors KiB"]
    heading(f"--optimize size --effort {arguments.effort}", columns)
    results = []
    with ProcessPoolExecutor(arguments.jobs) as pool:
        rows = pool.map(partial(measure, effort=arguments.effort, shuffle=arguments.shuffle), arguments.networks)
        for name, (paper, pe, work, seconds, posteriors) in zip(arguments.networks, rows, strict=True):
            sizes = [f"{size / 1024:.3g}" for size in (paper, pe, posteriors)]
            row(name, *sizes[:2], f"{paper / pe:.1f}", f"{work:.2f}", f"{seconds:.0f}", sizes[2])
            results.append((paper / pe, paper / posteriors))
    pe_ratios, posterior_ratios = zip(*results, strict=True)
    print(f"\n- P(e): {mean(pe_ratios):.1f} times less than the paper in geometric mean; least {min(pe_ratios):.1f}")
    print(f"- All posteriors: {mean(posterior_ratios):.1f} times less than the paper needs for P(e) alone")


if __name__ == "__main__":
    main()
