"""Tables 1 to 3 of Grant and Horsch, "Efficient Caching in Elimination Trees", done again with their figures beside.

Sizes are in MB of 2^20 bytes, at 4 bytes a cell, for plain trees of the whole network with no cells shared.
"""

import statistics

from benchmarks import common
from benchmarks.common import heading, row
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.tree import Etree, Graph
from cgcompile.model.network import Network

TREES = 50
# The paper's figures. Table 1: complete, live and sub. Tables 2 and 3: the mean, the least, the most, and the widths.
TABLE_1 = {
    "barley": (16.14, 7.737, 0.4580),
    "diabetes": (4.172, 2.252, 0.6250),
    "link": (1475, 16.40, 12.20),
    "mildew": (1.497, 0.4219, 0.1058),
    "munin1": (170.7, 90.06, 41.81),
    "munin2": (3.494, 2.065, 0.4560),
    "munin3": (3.605, 1.879, 0.6227),
    "munin4": (19.17, 6.793, 0.4271),
    "pigs": (1.052, 0.4860, 0.1234),
    "water": (10.32, 2.170, 1.885),
}
TABLE_2 = {
    "barley": (3.118, 0.1954, 42.34, 7, 7),
    "diabetes": (1.124, 0.8623, 1.449, 4, 4),
    "link": (2.643, 0.9588, 10.16, 13, 17),
    "mildew": (0.3848, 0.0738, 1.943, 4, 4),
    "munin1": (21.01, 1.865, 197.9, 11, 11),
    "munin2": (0.3522, 0.2282, 0.7729, 7, 8),
    "munin3": (0.4842, 0.1304, 1.336, 7, 7),
    "munin4": (0.9766, 0.5010, 2.955, 8, 8),
    "pigs": (0.1835, 0.0535, 0.5349, 10, 10),
    "water": (0.2027, 0.0224, 0.6195, 10, 10),
}
TABLE_3 = {
    "barley": (0.6281, 0.6276, 0.6285, 7, 7),
    "diabetes": (1.663, 1.620, 1.714, 4, 4),
    "link": (1.858, 1.227, 2.266, 15, 15),
    "mildew": (0.1978, 0.1608, 0.2381, 4, 4),
    "munin1": (0.6186, 0.1373, 1.704, 11, 11),
    "munin2": (0.3134, 0.3012, 0.3278, 8, 8),
    "munin3": (0.1429, 0.1390, 0.1470, 7, 7),
    "munin4": (0.6230, 0.5205, 0.7463, 8, 8),
    "pigs": (0.0410, 0.0408, 0.0412, 10, 10),
    "water": (0.1525, 0.0996, 0.2290, 10, 10),
}


def trees(network: Network, count: int, min_cache: bool) -> list[Etree]:
    """Seeded greedy trees of the whole network."""
    return [greedy_tree(Graph.of(network), seed, min_cache=min_cache) for seed in range(count)]


def megabytes(tree: Etree, scheme: str) -> float:
    """One of the paper's three sizes."""
    return tree.cache_cells()[scheme] * 4 / 2**20


def main() -> None:
    """Print the three tables."""
    networks = {name: common.network(name) for name in common.PAPER_NETWORKS}
    found = {flag: {name: trees(net, TREES, flag) for name, net in networks.items()} for flag in (False, True)}
    heading("Table 1: the min-fill tree of least work, ours (the paper's)", ["Network", "Complete", "Live", "Sub"])
    for name, figures in TABLE_1.items():
        tree = min(found[False][name], key=lambda tree: tree.work)
        pairs = zip(("complete", "live", "sub"), figures, strict=True)
        row(name, *(f"{megabytes(tree, scheme):.4g} ({paper:g})" for scheme, paper in pairs))
    for title, table, flag in (
        ("Table 2: min-fill and min-size", TABLE_2, False),
        ("Table 3: and min-cache", TABLE_3, True),
    ):
        heading(
            f"{title}, {TREES} trees, ours (the paper's)", ["Network", "Mean", "Deviation", "Least", "Most", "Width"]
        )
        for name, (mean, least, most, narrow, wide) in table.items():
            sizes = [megabytes(tree, "sub") for tree in found[flag][name]]
            widths = [tree.width for tree in found[flag][name]]
            row(
                name,
                f"{statistics.mean(sizes):.3g} ({mean:g})",
                f"{statistics.stdev(sizes):.2g}",
                f"{min(sizes):.3g} ({least:g})",
                f"{max(sizes):.3g} ({most:g})",
                f"{min(widths)}-{max(widths)} ({narrow}-{wide})",
            )


if __name__ == "__main__":
    main()
