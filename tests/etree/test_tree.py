"""Etrees and greedy orders, against their definitions."""

import itertools

import numpy as np
import pytest

from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.nests import Nests
from cgcompile.etree.tree import Etree, Graph
from tests import networks


def ancestors(tree, node):
    while (node := tree.parent[node]) is not None:
        yield node


@pytest.mark.parametrize("seed", range(20))
def test_a_cache_domain_is_the_ancestors_that_the_subtree_mentions(seed):
    graph = Graph.of(networks.random_network(seed, count=14))
    tree = Etree.of(graph, np.random.default_rng(seed).permutation(14).tolist())
    for scope in graph.scopes:
        assert set(scope) <= {tree.home(scope), *ancestors(tree, tree.home(scope))}
    for node in tree.order:
        below = [scope for scope in graph.scopes if node in (tree.home(scope), *ancestors(tree, tree.home(scope)))]
        mentioned = set().union(*below)
        assert tree.domain[node] == tuple(v for v in ancestors(tree, node) if v in mentioned)[::-1]
    plain = {cache: Nests.plain(tree, cache) for cache in ("none", "complete", "live", "sub")}
    assert plain["complete"].work == plain["live"].work == plain["sub"].work == tree.work <= plain["none"].work
    assert all(plain["sub"].buffer(node) == tree.effective_domain(node) for node in tree.order)


@pytest.mark.parametrize("min_cache", [False, True])
@pytest.mark.parametrize("seed", range(8))
def test_each_greedy_choice_has_the_least_fill_in_and_then_the_least_size(seed, min_cache):
    graph = Graph.of(networks.random_network(seed, count=25))
    near = {variable: set(others) for variable, others in graph.neighbours.items()}

    def cost(variable):
        fill_in = sum(b not in near[a] for a, b in itertools.combinations(near[variable], 2))
        return fill_in, graph.cells({variable, *near[variable]})

    for variable in greedy_tree(graph, seed, min_cache=min_cache).order:
        assert cost(variable) == min(map(cost, near))
        others = near.pop(variable)
        for other in others:
            near[other] = (near[other] | others) - {other, variable}


def test_seeds_break_ties_and_min_cache_lowers_the_mean():
    graph = Graph.of(networks.grid(0, 8))
    assert greedy_tree(graph, 1).order == greedy_tree(graph, 1).order != greedy_tree(graph, 2).order
    plain, with_cache = (
        sum(greedy_tree(graph, seed, min_cache=flag).cache_cells()["sub"] for seed in range(30))
        for flag in (False, True)
    )
    assert with_cache < plain
