"""Branch and bound, in its generated C, against enumeration and the eliminator."""

import itertools
import math

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, NoisyMax, Table
from cgcompile.reference import eliminator
from tests import networks
from tests.networks import TOLERANCE, assert_equals_enumeration, assert_equals_the_eliminator, random_evidence

SPACES = ["and-or-cached", "and-or", "or-cached", "or"]
SEARCH = {"queries": ["mpe"], "method": "branch-and-bound", "effort": "low"}


@pytest.fixture(autouse=True)
def quick_builds(monkeypatch):
    from cgcompile.host import toolchain

    monkeypatch.setattr(toolchain, "host_flags", lambda: ["-std=c99", "-O0"])


def random_options(rng, network):
    names = [variable.name for variable in network.variables]

    def some(share):
        return [name for name in names if rng.random() < share]

    return {
        "inputs": some(0.7),
        "required": some(0.12),
        "soft": some(rng.choice([0, 0.3])),
        "number": str(rng.choice(list(TOLERANCE))),
        "ibound": [None, 1, 2, 3][rng.integers(4)],
        "order": rng.permutation(names).tolist() if rng.random() < 0.15 else None,
    }


def with_spare_bytes(network, spare, **options):
    """The model whose arena has only this much room beyond its tables."""
    with pytest.raises(cgcompile.BudgetError, match="least for branch and bound") as refusal:
        cgcompile.compile(network, ram=1, **options)
    least = int(str(refusal.value).split(" is ")[1].split(",")[0])
    model = cgcompile.compile(network, ram=least + spare, **options)
    assert model.report.ram_bytes <= least + spare
    return model


@pytest.mark.parametrize("mini_buckets", ["shifted", "plain"])
@pytest.mark.parametrize("space", SPACES)
def test_small_networks_equal_enumeration(space, mini_buckets):
    for case in range(6):
        seed = 100 * SPACES.index(space) + 50 * (mini_buckets == "plain") + case
        rng = np.random.default_rng(seed)
        if case % 3 == 2:
            network = networks.markov_network(seed, count=9, scale=10.0 ** rng.integers(-20, 20))
        else:
            network = networks.random_network(seed, count=10, noisy=case % 3 == 1)
        options = SEARCH | random_options(rng, network) | {"space": space, "mini_buckets": mini_buckets}
        model = with_spare_bytes(network, [0, 600, 10**5][rng.integers(3)], **options)
        for _ in range(20):
            assert_equals_enumeration(model, random_evidence(rng, model.job), TOLERANCE[model.job.number])


@pytest.mark.parametrize("spare", [5000, 10**6])
@pytest.mark.parametrize(("space", "mini_buckets"), [*itertools.product(SPACES[::2], ["shifted", "plain"])])
def test_caches_are_hit_and_change_no_answer(space, mini_buckets, spare):
    network = networks.grid(5000, side=6, zeros=0.1)
    model = with_spare_bytes(network, spare, **SEARCH, space=space, mini_buckets=mini_buckets, ibound=2)
    rng = np.random.default_rng(1)
    cases = [{f"v{v}": f"s{rng.integers(2)}" for v in rng.integers(36, size=count)} for count in [0, 1, 2, 3] * 5]
    for evidence in cases:
        assert_equals_the_eliminator(model, evidence, 1e-9)
    assert model.mpe().counters["hits"] > 0


def test_decomposition_and_caching_each_save_nodes():
    network = networks.grid(3, side=6)
    counters = {
        space: cgcompile.compile(network, **SEARCH, space=space, mini_buckets="plain", ibound=2).mpe().counters
        for space in SPACES
    }
    assert counters["and-or-cached"]["expanded"] < counters["and-or"]["expanded"] < counters["or"]["expanded"]
    assert counters["or-cached"]["expanded"] < counters["or"]["expanded"]
    assert counters["and-or"]["cached"] == counters["and-or"]["hits"] == 0 < counters["and-or"]["pruned"]


@pytest.mark.parametrize("options", [{"ibound": 2}, {"ibound": 2, "mini_buckets": "plain", "space": "or"}, {}])
def test_a_step_limit_gives_a_real_explanation_and_a_true_bound(options):
    network = networks.grid(5, side=6 if options else 9, states=3, zeros=0.1)
    model = cgcompile.compile(network, **SEARCH, **options)
    optimum = eliminator.best(network, {}, None)
    steps = model.mpe().counters["expanded"]
    answers = [(limit, model.mpe(step_limit=limit)) for limit in np.linspace(0, steps, 40).astype(int)]
    for limit, best in answers:
        assert best.counters["expanded"] <= limit
        assert best.log10_p - 1e-9 <= optimum <= best.log10_bound + 1e-9
        assert best.proven == (best.log10_p == best.log10_bound)
        assert not best.states or eliminator.score(network, {}, best.states) == pytest.approx(best.log10_p, abs=1e-9)
    first, last = answers[0][1], answers[-1][1]
    assert not first.proven and last.proven
    assert any(not best.proven and best.log10_p > first.log10_p for _, best in answers)
    with pytest.raises(cgcompile.OptionError, match="step_limit"):
        model.mpe(step_limit=-1)


def test_a_limit_can_end_the_search_before_any_explanation_and_only_search_proves_impossibility():
    differ = 1 - np.eye(3)
    tables = tuple(Table(pair, differ) for pair in itertools.combinations(range(4), 2))
    model = cgcompile.compile(
        Network("colours", networks.variables([3] * 4), tables, conditional=False), **SEARCH, ibound=2
    )
    best = model.mpe(step_limit=1)
    assert (best.states, best.log10_p, best.proven) == ({}, -math.inf, False)
    with pytest.raises(cgcompile.ImpossibleEvidence):
        model.mpe()


@pytest.mark.parametrize("number", TOLERANCE)
def test_a_long_chain_far_below_the_range_of_a_double(number):
    network = networks.chain(1200)
    model = cgcompile.compile(network, **SEARCH, number=number, soft=["h7"], heuristic="min-fill")
    evidence = {f"o{step}": "ab"[step % 2] for step in range(1200)} | {"h7": [1e-30, 1e30]}
    assert_equals_the_eliminator(model, evidence, TOLERANCE[number])
    assert model.mpe(evidence).log10_p < -400


def test_other_queries_share_the_workspace():
    network = networks.random_network(11, count=9, noisy=True)
    model = cgcompile.compile(
        network, queries=["map", "mpe", "posteriors"], outputs=["v1", "v2"], soft=["v3"], ibound=2
    )
    assert [figures["method"] for figures in model.report.queries.values()] == [
        "schedule",
        "branch-and-bound",
        "schedule",
    ]
    rng = np.random.default_rng(0)
    for _ in range(20):
        assert_equals_enumeration(model, random_evidence(rng, model.job), 1e-9)


def test_a_noisy_max_node_too_large_for_a_table_is_left_to_the_schedule():
    link, causes = np.array([[0.5, 0.5], [0.0, 1.0]]), range(30)
    node = NoisyMax(30, tuple(causes), (link,) * 30, np.array([0.1, 0.9]))
    network = Network("wide", networks.variables([2] * 31), tuple(Table((v,), link[0]) for v in causes), (node,))
    with pytest.raises(cgcompile.BudgetError, match="noisy-MAX"):
        cgcompile.compile(network, **SEARCH)
