"""Redo Table 1 of Dechter, Lelis and Otten, "Caching in Context-Minimal OR Spaces", and print Markdown tables.

Each instance is searched in the four spaces with one pseudo tree and the paper's i-bound, in three settings that lead
from the paper's to cgcompile's. It counts nodes, not time. A run that reaches the node limit is shown and left out of
the savings, as is an instance that needs no search. CGCOMPILE_CORPUS names the folder of models.
"""

import argparse
import os
import shlex
import statistics
import sys
import tempfile
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import Any

import cgcompile
from cgcompile.host.answers import Explanation
from cgcompile.host.toolchain import host_compiler
from cgcompile.model.network import Network
from cgcompile.reference.eliminator import score

SPACES = {"OR": "or", "OR+C": "or-cached", "AND/OR": "and-or", "AND/OR+C": "and-or-cached"}
IBOUNDS = {"pedigree": 13, "grid": 10, "pdb": 3}
PAPER_SAVINGS = {"pedigree": ("1%", "74%"), "grid": ("under 0.1%", "74%"), "pdb": ("7%", "62%")}
COMPILER = shlex.join(host_compiler())
SETTINGS = {
    "Plain mini-buckets, solved subproblems cached (the paper)": ("plain", f"{COMPILER} -DCGC_BNB_CACHES_BOUNDS=0"),
    "Plain mini-buckets, bounds cached too": ("plain", COMPILER),
    "Cost shifting, bounds cached too (the default)": ("shifted", COMPILER),
}

Run = tuple[Explanation, dict[str, Any]]  # with the report's `spaces`
Savings = dict[tuple[str, str], list[float]]  # by family and uncached space: the share of nodes that caching saved


def family_of(name: str) -> str:
    """The paper's group of an instance."""
    return next((family for family in IBOUNDS if name.startswith(family)), "grid")


@cache
def search(network: Network, ibound: int, space: str, mini_buckets: str, compiler: str, limit: int) -> Run:
    """One search. The tree follows from the seed, so it is the same in every space."""
    os.environ["CC"] = compiler
    options = {"space": space, "ibound": ibound, "mini_buckets": mini_buckets}
    model = cgcompile.compile(network, queries=["mpe"], effort="low", **options)
    return model.mpe(step_limit=limit), model.report.spaces


def print_row(name: str, label: str, run: Run) -> None:
    """One row of the paper's table."""
    best, spaces = run
    own, width = ("or", "path_width") if label.startswith("OR") else ("and_or", "induced_width")
    cells = [name, label, IBOUNDS[family_of(name)], spaces[width], spaces[own]["height"], f"{spaces[own]['R']:.2f}"]
    cells += [f"{count:,}" for count in best.counters.values()]
    print("| " + " | ".join(map(str, [*cells, "yes" if best.proven else "no"])) + " |", flush=True)


def check(name: str, network: Network, best: Explanation, optimum: float) -> None:
    """Stop unless the states have their probability, and it and the bound stand either side of the optimum."""
    real = not best.states or abs(score(network, {}, best.states) - best.log10_p) < 1e-9
    if not (real and best.log10_p - 1e-9 <= optimum <= best.log10_bound + 1e-9):
        sys.exit(f"{name}: found {best.log10_p} with bound {best.log10_bound}, and the optimum is {optimum}")


def print_savings(savings: Savings) -> None:
    """The mean share of expanded nodes that caching saved, over the instances where both runs finished."""

    def mean(shares: list[float]) -> str:
        return f"{statistics.mean(shares):.1%} of {len(shares)}" if shares else "no pair"

    print("\n| Family | Saved in OR | Paper | Saved in AND/OR | Paper |\n|---|--:|--:|--:|--:|")
    for family, (in_or, in_and_or) in PAPER_SAVINGS.items():
        print(
            f"| {family} | {mean(savings[family, 'OR'])} | {in_or} | {mean(savings[family, 'AND/OR'])} | {in_and_or} |"
        )
    overall = [[share for family in IBOUNDS for share in savings[family, space]] for space in ("OR", "AND/OR")]
    print(f"| all | {mean(overall[0])} | | {mean(overall[1])} | |")


def table(optima: dict[str, tuple[Network, float]], mini_buckets: str, caching: str, limit: int) -> None:
    """Search every instance in every space, with the compiler command `caching` where there is a cache."""
    print("| Instance | Space | i | w | h | R(T) | Expanded | Cached | Hits | Pruned | Finished |")
    print("|---|---|--:|--:|--:|--:|--:|--:|--:|--:|---|")
    savings: Savings = defaultdict(list)
    for name, (network, optimum) in optima.items():
        found = {}
        for label, space in SPACES.items():
            compiler = caching if space.endswith("cached") else COMPILER
            run = search(network, IBOUNDS[family_of(name)], space, mini_buckets, compiler, limit)
            found[label] = run[0]
            check(name, network, found[label], optimum)
            print_row(name, label, run)
        for label in ("OR", "AND/OR"):
            before, after = found[label], found[label + "+C"]
            if before.proven and after.proven and before.counters["expanded"]:
                savings[family_of(name), label].append(1 - after.counters["expanded"] / before.counters["expanded"])
    print_savings(savings)


def main() -> None:
    """Run the benchmark."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", help="only these")
    parser.add_argument("--limit", type=int, default=10_000_000, help="the most nodes that one run expands")
    arguments = parser.parse_args()
    paths = sorted((Path(os.environ["CGCOMPILE_CORPUS"]) / "uai" / "paper").glob("*.uai*"))
    with tempfile.TemporaryDirectory() as folder:
        os.environ["CGCOMPILE_CACHE"] = folder
        optima = {}
        for path in paths:
            if (name := path.name.split(".")[0]) in (arguments.models or [name]):
                model = cgcompile.compile(path, queries=["mpe"], effort="low")
                optima[name] = model.network, model.mpe().log10_p
        for title, (mini_buckets, caching) in SETTINGS.items():
            print(f"\n### {title}\n")
            table(optima, mini_buckets, caching, arguments.limit)


if __name__ == "__main__":
    main()
