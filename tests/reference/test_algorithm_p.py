"""Algorithm P against the paper's example, and against enumeration."""

import numpy as np
import pytest

import cgcompile
from cgcompile.model.job import Job
from cgcompile.model.network import Network, Table
from cgcompile.model.options import Options
from cgcompile.reference.algorithm_p import AlgorithmP
from tests import networks


@pytest.mark.parametrize(
    ("cache", "calls", "cells"), [("none", 165, 0), ("complete", 85, 23), ("live", 85, 10), ("sub", 85, 6)]
)
def test_the_papers_example(cache, calls, cells):
    algorithm = AlgorithmP(networks.chest_clinic(), networks.PAPER_ORDER, cache)
    assert algorithm.probability({}, skip_zeros=False) == pytest.approx(1)
    assert (algorithm.calls, algorithm.cache_cells) == (calls, cells)


def test_the_compiler_reports_the_papers_tree():
    report = cgcompile.compile(networks.chest_clinic(), order=networks.PAPER_ORDER, queries=["pe"]).report
    assert report.cache_cells == {"complete": 23, "live": 10, "sub": 6}
    assert (report.width, report.height, report.order) == (2, 5, networks.PAPER_ORDER)
    live = {node["variable"]: node for node in report.nodes if node["effective_cache_domain"]}
    assert {name: (node["effective_cache_domain"], node["reset_variable"]) for name, node in live.items()} == {
        "dysp": (["bronc"], "either"),
        "tub": (["lung"], "either"),
        "asia": (["tub"], None),
    }


@pytest.mark.parametrize("cache", ["none", "complete", "live", "sub"])
def test_equals_enumeration(cache):
    for seed in range(40):
        rng = np.random.default_rng(seed)
        network = networks.random_network(seed)
        algorithm = AlgorithmP(network, rng.permutation(list(network.index)).tolist(), cache)
        for _ in range(4):
            evidence = networks.random_evidence(rng, Job.of(network, Options()))
            assert algorithm.probability(evidence) == pytest.approx(networks.joint(network, evidence).sum())


def test_a_subcache_is_cleared_when_its_reset_variable_is_observed():
    # v4's prefix is (v0, v1). With v1 observed, only v0 ever changes, and the paper's rule would never clear.
    rng = np.random.default_rng(0)
    scopes = [(0,), (0, 1), (0, 1, 2), (0, 1, 2, 3), (0, 1, 3, 4), (4, 5)]
    network = Network(
        "reset", networks.variables([2] * 6), tuple(Table(s, networks.rows(rng, [2] * len(s))) for s in scopes)
    )
    algorithm = AlgorithmP(network, ["v5", "v4", "v3", "v2", "v1", "v0"])
    assert algorithm.layout[4] == ((0, 1), (3,))
    evidence = {"v1": "s0", "v5": "s1"}
    assert algorithm.probability(evidence) == pytest.approx(networks.joint(network, evidence).sum())
