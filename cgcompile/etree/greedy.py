"""Greedy elimination orders: min-fill with min-size, and the paper's min-cache to break their ties."""

import heapq
import itertools
import math
import random

from cgcompile.etree.tree import Etree, Graph
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError

_UNKNOWN = -1


def greedy_tree(graph: Graph, seed: int, *, weighted: bool = False, min_cache: bool = False) -> Etree:
    """Eliminate by least fill, then least size, then (optionally) min-cache, then a seeded random number.

    With `weighted`, a fill edge counts as the product of its ends' sizes.
    """
    rng = random.Random(seed)
    fills = _FillCounts(graph, weighted)
    caches = _CacheBounds(graph)
    tie = {variable: rng.random() for variable in graph.variables}
    latest: dict[int, tuple[bool, int, int, int, float, int]] = {}
    heap: list[tuple[bool, int, int, int, float, int]] = []

    def offer(variable: int, cache: int) -> None:
        entry = variable in graph.upper, fills.fill[variable], fills.size[variable], cache, tie[variable], variable
        latest[variable] = entry
        heapq.heappush(heap, entry)

    fresh = _UNKNOWN if min_cache else 0  # the bound is dear, so it is found only for a variable that is tied first
    for variable in graph.variables:
        offer(variable, fresh)
    order = []
    while heap:
        entry = heapq.heappop(heap)
        variable = entry[-1]
        if latest.get(variable) is not entry:
            continue
        if entry[3] == _UNKNOWN:
            offer(variable, caches.bound(variable, fills.near[variable]))
            continue
        if len(fills.near[variable]) > limits.WIDTH:
            raise BudgetError(
                f"the network is too wide: a cache-domain has over {limits.WIDTH} variables; "
                "name fewer inputs and outputs, or make the inputs that are always observed required"
            )
        del latest[variable]
        order.append(variable)
        if min_cache:
            caches.eliminate(variable, fills.near[variable])
        for changed in fills.eliminate(variable):
            offer(changed, fresh)
    return Etree.of(graph, order)


class _FillCounts:
    """The graph under elimination, with each variable's fill and size kept up to date edge by edge."""

    def __init__(self, graph: Graph, weighted: bool) -> None:
        self.weight = graph.sizes if weighted else [1] * len(graph.sizes)
        self.log = [round(math.log2(size) * 2**30) for size in graph.sizes]  # integers, so that ties stay ties
        self.near: dict[int, set[int]] = {variable: set() for variable in graph.variables}
        self.fill = dict.fromkeys(graph.variables, 0)
        self.mass = dict.fromkeys(graph.variables, 0)
        self.size = {variable: self.log[variable] for variable in graph.variables}
        for a, others in graph.neighbours.items():
            for b in others:
                if a < b:
                    self._join(a, b)

    def _join(self, a: int, b: int) -> set[int]:
        weight = self.weight
        common = self.near[a] & self.near[b]
        shared = 0
        for other in common:
            self.fill[other] -= weight[a] * weight[b]
            shared += weight[other]
        for one, other in ((a, b), (b, a)):
            self.fill[one] += weight[other] * (self.mass[one] - shared)
            self.mass[one] += weight[other]
            self.size[one] += self.log[other]
            self.near[one].add(other)
        return common

    def eliminate(self, variable: int) -> set[int]:
        """Remove a variable, and return those whose counts changed."""
        near, weight = self.near[variable], self.weight
        changed = set(near)
        for a, b in itertools.combinations(near, 2) if self.fill[variable] else ():
            if b not in self.near[a]:
                changed |= self._join(a, b)
        for other in near:
            self.near[other].remove(variable)
            self.mass[other] -= weight[variable]
            self.size[other] -= self.log[variable]
            self.fill[other] -= weight[variable] * (self.mass[other] - self.mass[variable] + weight[other])
        return changed - {variable}


class _CacheBounds:
    """Min-cache: the least that the subcaches below a variable can take, if the rest of the order suits each."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.rank: dict[int, int] = {}
        self.roots: dict[int, set[int]] = {variable: set() for variable in graph.variables}  # by domain variable
        self.domain: dict[int, frozenset[int]] = {}
        self.settled: dict[int, int] = {}  # by root: cells that no later choice changes
        self.open: dict[int, list[tuple[frozenset[int], frozenset[int]]]] = {}  # (cache-domain, what it lacks)

    def _subtree(self, variable: int, near: set[int]) -> tuple[int, int, list[tuple[frozenset[int], frozenset[int]]]]:
        """Settled cells, the bound on open cells, and the open caches, if `variable` were eliminated now."""
        clique = frozenset({*near, variable})
        rank = self.rank
        rank[variable] = len(rank)
        settled, bound, still_open = 0, 0, []
        for child in self.roots[variable]:
            settled += self.settled[child]
            for domain, lacks in (*self.open[child], (self.domain[child], clique - self.domain[child])):
                if not lacks:
                    continue
                # The prefix ends at the highest variable that the parent has and the child lacks.
                end = max(rank.get(other, math.inf) for other in lacks)
                cells = self.graph.cells(other for other in domain if rank.get(other, math.inf) < end)
                if end < math.inf or all(other in rank for other in domain):
                    settled += cells
                else:
                    bound += cells
                    still_open.append((domain, lacks))
        del rank[variable]
        return settled, bound, still_open

    def bound(self, variable: int, near: set[int]) -> int:
        settled, bound, _ = self._subtree(variable, near)
        return settled + bound

    def eliminate(self, variable: int, near: set[int]) -> None:
        self.settled[variable], _, self.open[variable] = self._subtree(variable, near)
        self.rank[variable] = len(self.rank)
        self.domain[variable] = frozenset(near)
        children = self.roots.pop(variable)
        for other in near:
            self.roots[other] -= children
            self.roots[other].add(variable)
