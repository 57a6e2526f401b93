"""The annealer's incremental score against a full recount, and what annealing achieves."""

from dataclasses import replace
from random import Random

import pytest

from cgcompile.etree.anneal import Objective
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.moves import NEST_MOVES, TREE_MOVES
from cgcompile.etree.state import TREE_WORK, State
from cgcompile.etree.strategy import TreeChooser
from cgcompile.etree.tree import Graph
from tests import networks


@pytest.mark.parametrize("seed", range(12))
def test_every_move_keeps_the_state_equal_to_a_recount_and_can_be_undone(seed):
    rng = Random(seed)
    network = networks.grid(seed, 5, 3) if seed % 2 else networks.random_network(seed, count=25)
    graph = replace(Graph.of(network), upper=frozenset(range(seed % 3 * 3)))
    state = State(greedy_tree(graph, seed), two_passes=seed % 4 > 1)
    state.recount()
    for _ in range(250):
        before = state.save()
        if change := rng.choice([*TREE_MOVES, *NEST_MOVES])(state, rng.choice(graph.variables), rng):
            state.remeasure(state.reshape(*change))
        tree = state.tree()
        assert all(state.domain[node] == set(tree.domain[node]) for node in tree.order)
        assert all(tree.parent[node] in {None, *graph.upper} for node in graph.upper)
        assert (state.totals[TREE_WORK], state.work) == (tree.work, state.nests().work)
        journal, figures = state.journal.copy(), (state.work, state.peak)
        after = state.save()
        state.recount()
        assert (state.work, state.peak) == figures
        if rng.random() < 0.5:
            state.restore(after)
            state.journal[:] = journal
            state.undo()
            assert state.save() == before


def test_the_choice_of_tree_is_seeded_reports_its_progress_and_beats_min_fill():
    graph = Graph.of(networks.grid(0, 7, 3))
    planned, done = [], []

    def meter(steps):
        planned.append(steps)
        return done.append

    first, second = (TreeChooser(graph, False, "low", 5, meter).run(Objective(memory_weight=1), 1.2) for _ in range(2))
    assert first.nests() == second.nests()
    assert 0.9 * sum(planned) <= sum(done) <= sum(planned)
    plain = [greedy_tree(graph, seed) for seed in range(10)]
    assert 2 * first.peak < min(tree.cache_cells()["sub"] for tree in plain)
    assert first.work <= 1.2 * max(tree.work for tree in plain)
