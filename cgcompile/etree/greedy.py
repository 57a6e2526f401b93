"""Greedy elimination orders: min-fill with min-size, and the paper's min-cache to break their ties."""

import heapq
import itertools
import math
import random

from cgcompile.etree.tree import Etree, Graph
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError

_UNKNOWN = -1  # a min-cache bound that is not yet computed; it sorts before every real one
_LOG_SCALE = 2**30  # logarithms are scaled to integers, so that a tie does not depend on the order of additions


def greedy_tree(graph: Graph, seed: int, *, weighted: bool = False, min_cache: bool = False) -> Etree:
    """Eliminate by least fill-in, then least size, then (optionally) min-cache, then a seeded random number.

    A variable's fill-in is the number of edges that eliminating it adds between its neighbours, and its size is the
    joint states of it and them. With `weighted`, an edge counts as the product of its two ends' numbers of states.
    """
    rng = random.Random(seed)
    remaining = _Elimination(graph, weighted)
    caches = _CacheBounds(graph)
    tie = {variable: rng.random() for variable in graph.variables}
    latest: dict[int, tuple[bool, int, int, int, float, int]] = {}
    heap: list[tuple[bool, int, int, int, float, int]] = []

    def offer(variable: int, cache: int) -> None:
        entry = (
            variable in graph.upper,
            remaining.fill_in[variable],
            remaining.size[variable],
            cache,
            tie[variable],
            variable,
        )
        latest[variable] = entry
        heapq.heappush(heap, entry)

    # The min-cache bound is slow to compute, so it is left unknown until a variable reaches the top of the heap.
    fresh = _UNKNOWN if min_cache else 0
    for variable in graph.variables:
        offer(variable, fresh)
    order = []
    while heap:
        entry = heapq.heappop(heap)
        variable = entry[-1]
        if latest.get(variable) is not entry:
            continue
        if entry[3] == _UNKNOWN:
            offer(variable, caches.bound(variable, remaining.near[variable]))
            continue
        if len(remaining.near[variable]) > limits.WIDTH:
            raise BudgetError(
                f"the network is too wide: a cache-domain has over {limits.WIDTH} variables; "
                "name fewer inputs and outputs, or make the inputs that are always observed required"
            )
        del latest[variable]
        order.append(variable)
        if min_cache:
            caches.eliminate(variable, remaining.near[variable])
        for changed in remaining.eliminate(variable):
            offer(changed, fresh)
    return Etree.of(graph, order)


class _Elimination:
    """The graph under elimination, with each variable's fill-in and size kept up to date edge by edge."""

    def __init__(self, graph: Graph, weighted: bool) -> None:
        self.weight = graph.sizes if weighted else [1] * len(graph.sizes)
        self.log = [round(math.log2(size) * _LOG_SCALE) for size in graph.sizes]
        self.near: dict[int, set[int]] = {variable: set() for variable in graph.variables}
        self.fill_in = dict.fromkeys(graph.variables, 0)
        self.mass = dict.fromkeys(graph.variables, 0)  # the total weight of a variable's neighbours
        self.size = {variable: self.log[variable] for variable in graph.variables}
        for a, others in graph.neighbours.items():
            for b in others:
                if a < b:
                    self._join(a, b)

    def _join(self, a: int, b: int) -> set[int]:
        """Add an edge, and return the common neighbours of its ends, whose fill-in it lowers."""
        weight = self.weight
        common = self.near[a] & self.near[b]
        shared = 0
        for other in common:
            self.fill_in[other] -= weight[a] * weight[b]
            shared += weight[other]
        for one, other in ((a, b), (b, a)):
            self.fill_in[one] += weight[other] * (self.mass[one] - shared)
            self.mass[one] += weight[other]
            self.size[one] += self.log[other]
            self.near[one].add(other)
        return common

    def eliminate(self, variable: int) -> set[int]:
        """Remove a variable, and return those whose counts changed."""
        near, weight = self.near[variable], self.weight
        changed = set(near)
        for a, b in itertools.combinations(near, 2) if self.fill_in[variable] else ():
            if b not in self.near[a]:
                changed |= self._join(a, b)
        for other in near:
            self.near[other].remove(variable)
            self.mass[other] -= weight[variable]
            self.size[other] -= self.log[variable]
            self.fill_in[other] -= weight[variable] * (self.mass[other] - self.mass[variable] + weight[other])
        return changed - {variable}


class _CacheBounds:
    """The min-cache heuristic: a lower bound on the cells of the subcaches below a variable.

    A subcache's size can depend on the order of variables that are not yet eliminated. Such a cache is open, and the
    bound assumes the order that suits it best. Every other cache is settled.
    """

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.rank: dict[int, int] = {}
        # For each remaining variable, the roots of the finished subtrees that have it in their cache-domain.
        self.roots: dict[int, set[int]] = {variable: set() for variable in graph.variables}
        self.domain: dict[int, frozenset[int]] = {}
        self.settled: dict[int, int] = {}  # the cells of the settled caches under each root
        # The open caches under each root: a cache-domain, and the variables of the parent's loops that it lacks.
        self.open: dict[int, list[tuple[frozenset[int], frozenset[int]]]] = {}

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
