"""Rounding stays within the promise in long sums and long products, and rare posteriors keep their digits."""

import itertools
import math

import numpy as np
import pytest

import cgcompile
from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import lengthened
from cgcompile.model.network import Network, Table
from cgcompile.schedule import precision
from cgcompile.schedule.levels import by_levels
from tests import networks
from tests.networks import TOLERANCE

SHORT = ["f32", "int"]


@pytest.fixture(scope="module")
def pairs():
    """27 faults with a sensor on each pair, all reading 0, and the posterior that each fault has by symmetry."""
    count, quiet = 27, np.array([[0.93, 0.9], [0.9, 0.89]])
    parents = {f"s{i}_{j}": [f"f{i}", f"f{j}"] for i, j in itertools.combinations(range(count), 2)}
    tables = {f"f{i}": [0.3, 0.7] for i in range(count)} | dict.fromkeys(parents, np.stack([quiet, 1 - quiet], -1))
    weights = [
        math.comb(count, k)
        * 0.3**k
        * 0.7**rest
        * 0.93 ** math.comb(k, 2)
        * 0.9 ** (k * rest)
        * 0.89 ** math.comb(rest, 2)
        for k, rest in zip(range(count + 1), range(count, -1, -1), strict=True)
    ]
    right = np.average(range(count + 1), weights=weights) / count
    return cgcompile.from_arrays(dict.fromkeys(tables, 2), parents, tables), dict.fromkeys(parents, "0"), right


def error_of_long_sums(pairs, **options):
    network, evidence, right = pairs
    model = cgcompile.compile(network, inputs=["s*"], outputs=["f*"], effort="low", **options)
    assert model.report.arithmetic == options["number"]
    return max(abs(posterior["0"] - right) for posterior in model.infer(evidence).values())


@pytest.mark.parametrize(
    "options", [{"number": "f32", "ram": "16K", "target": "cortex-m4f"}, {"number": "int", "optimize": "size"}]
)
def test_a_sum_of_a_hundred_million_terms(pairs, options):
    assert error_of_long_sums(pairs, **options) < 1e-4


def test_those_sums_are_wrong_in_one_level(pairs, monkeypatch, tmp_path):
    monkeypatch.setenv("CGCOMPILE_CACHE", str(tmp_path))
    monkeypatch.setattr(precision, "_SPARE", -1e9)
    assert error_of_long_sums(pairs, number="f32", ram="16K", target="cortex-m4f") > 1e-4


@pytest.mark.parametrize("seed", range(12))
def test_sums_by_levels_equal_enumeration(seed, monkeypatch, tmp_path):
    monkeypatch.setenv("CGCOMPILE_CACHE", str(tmp_path))
    bound = precision.within_tolerance
    monkeypatch.setattr(
        "cgcompile.budget.planner.within_tolerance",
        lambda problem, steps, number: bound(problem, by_levels(steps, 2), number),
    )
    network, rng = networks.grid(seed, 3, states=3, zeros=0.2), np.random.default_rng(seed)
    options = {"optimize": ["size", "balanced", "speed"][seed % 3], "cache": ["sub", "none"][seed % 2]}
    options |= {"target": ["host", "cortex-m4f"][seed // 6], "required": ["v4"][: seed % 4 == 0]}
    model = cgcompile.compile(network, queries=["posteriors", "map"], outputs=["v0", "v5", "v8"], **options)
    for _ in range(8):
        networks.assert_equals_enumeration(model, networks.random_evidence(rng, model.job), 1e-5)


@pytest.mark.parametrize("number", SHORT)
def test_a_product_of_5000_entries_that_all_round_the_same_way(number):
    count, stay = 5000, 0.53
    copy = np.array([[stay, 1 - stay], [1 - stay, stay]])
    tables = (Table((0,), np.array([0.5, 0.5])), *(Table((at - 1, at), copy) for at in range(1, count)))
    network = Network("copies", networks.variables([2] * count), tables)
    model = cgcompile.compile(network, queries=["pe"], number=number, effort="low", optimize="size")
    found = model.infer(dict.fromkeys(network.index, "s0")).log10_pe
    assert found == pytest.approx(math.log10(0.5) + (count - 1) * math.log10(stay), abs=1e-6)


def test_one_variable_whose_many_rare_states_are_each_below_the_last_bit():
    prior = np.full(30_000, 2.5e-8)
    prior[0] = 1 - prior[1:].sum()
    network = Network("many", networks.variables([len(prior)]), (Table((0,), prior),))
    result = cgcompile.compile(network, number="f32", optimize="size").infer()
    assert result["v0"]["s0"] == pytest.approx(prior[0], abs=1e-6)
    assert result.log10_pe == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("number", TOLERANCE)
@pytest.mark.parametrize("method", ["schedule", "branch-and-bound"])
def test_long_arithmetic_answers_every_query(number, method, monkeypatch, tmp_path):
    monkeypatch.setenv("CGCOMPILE_CACHE", str(tmp_path))
    monkeypatch.setattr("cgcompile.budget.planner.NUMBERS", {number: lengthened(NUMBERS[number])})
    queries, rng = ["posteriors", "mpe", "map"], np.random.default_rng(0)
    network = networks.random_network(3)
    model = cgcompile.compile(network, number=number, queries=queries, method=method, soft=["v1"], outputs=["v0", "v4"])
    assert model.report.arithmetic == "long"
    for _ in range(30):
        networks.assert_equals_enumeration(model, networks.random_evidence(rng, model.job), TOLERANCE[number])


def beside_ordinary_readings(prior, count, chance=0.5):
    """A rare fault, and sensors that say next to nothing of it."""
    sensor = np.array([[chance, 1 - chance], [chance * (1 + 1e-9), 1 - chance * (1 + 1e-9)]])
    tables = (Table((0,), np.array([prior, 1 - prior])), *(Table((0, 1 + at), sensor) for at in range(count)))
    return Network("rare", networks.variables([2] * (count + 1)), tables)


@pytest.mark.parametrize(
    ("number", "chance", "count", "optimize"),
    [("f32", 0.5, 120, "size"), ("f32", 0.5, 80, "speed"), ("f64", 2.0**-9, 120, "speed")],
)
@pytest.mark.parametrize("prior", [1e-10, 1e-20, 1e-25])
def test_a_rare_posterior_keeps_its_digits_at_every_size_of_pe(number, chance, count, optimize, prior):
    network = beside_ordinary_readings(prior, count, chance)
    model = cgcompile.compile(network, outputs=["v0"], number=number, optimize=optimize, effort="low")
    states = np.where(np.arange(count + 1) <= np.arange(count + 1)[:, None], 0, -1)
    states[:, 0] = -1
    assert model.infer_batch(states).posteriors[:, 0] == pytest.approx(prior, rel=1e-3, abs=0)


@pytest.mark.parametrize("units", [0.4, 0.6, 10.7, 1000.2])
def test_int_rounds_a_posterior_to_nearest(units):
    model = cgcompile.compile(beside_ordinary_readings(units / 2**30, 1), number="int")
    assert model.infer()["v0"]["s0"] * 2**30 == round(units)


@pytest.mark.parametrize("number", TOLERANCE)
@pytest.mark.parametrize(("large", "small"), [(1e200, 1e-200), (1e308, 5e-324), (1e10, 1e-305)])
def test_a_factor_whose_entries_span_more_than_a_double(number, large, small):
    network = Network("span", networks.variables([2]), (Table((0,), np.array([large, small])),), conditional=False)
    model = cgcompile.compile(network, number=number, queries=["posteriors", "mpe"])
    assert model.infer({"v0": "s1"}).log10_pe == pytest.approx(math.log10(small), abs=TOLERANCE[number])
    assert model.mpe({"v0": "s1"}).log10_p == pytest.approx(math.log10(small), abs=TOLERANCE[number])
    assert model.infer().log10_pe == pytest.approx(math.log10(large), abs=TOLERANCE[number])
