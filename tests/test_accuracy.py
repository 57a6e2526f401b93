"""Answers stay right however small P(e) is, and impossible evidence is told from unlikely evidence."""

import math

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, NoisyMax, Table, Variable
from tests import networks
from tests.networks import TOLERANCE, assert_equals_the_eliminator

each_number = pytest.mark.parametrize("number", TOLERANCE)


def sensors(count, hit=0.9):
    """One cause with many sensors, and one more sensor that is never wrong."""
    named = [Variable("cause", ("a", "b")), *(Variable(f"s{at}", ("a", "b")) for at in range(count))]
    tables = [Table((0,), np.array([0.3, 0.7]))]
    tables += [Table((0, 1 + at), np.array([[hit, 1 - hit], [1 - hit, hit]])) for at in range(count)]
    return Network("sensors", (*named, Variable("sure", ("a", "b"))), (*tables, Table((0, count + 1), np.eye(2))))


@each_number
def test_a_chain_of_2000_steps_with_every_sensor_observed(number):
    network = networks.chain(2000)
    model = cgcompile.compile(network, inputs=["o*"], outputs=["h*"], number=number, effort="low", optimize="size")
    readings = np.random.default_rng(0).choice(["a", "b"], 2000).tolist()
    evidence = {f"o{step}": state for step, state in enumerate(readings)}
    assert model.infer(evidence).log10_pe < -600
    assert_equals_the_eliminator(model, evidence, TOLERANCE[number])


@each_number
def test_200_sensors_for_one_cause_and_then_200_for_the_other(number):
    model = cgcompile.compile(sensors(400, hit=0.99), outputs=["cause"], number=number)
    evidence = {f"s{at}": "a" if at < 200 else "b" for at in range(400)}
    result = model.infer(evidence)
    assert result["cause"]["a"] == pytest.approx(0.3, abs=TOLERANCE[number])
    assert result.log10_pe == pytest.approx(200 * math.log10(0.99 * 0.01), abs=TOLERANCE[number])
    assert model.infer(evidence | {"sure": "b"})["cause"] == {"a": 0, "b": 1}
    with pytest.raises(cgcompile.ImpossibleEvidence):
        model.infer(evidence | {"sure": "b", "cause": "a"})


@pytest.mark.parametrize(("number", "hit"), [("f32", 0.8), ("f64", 1 - 2**-20)])
def test_every_size_of_pe_across_the_edge_of_the_range(number, hit):
    model = cgcompile.compile(sensors(130, hit), outputs=["cause"], number=number, queries=["posteriors", "map"])
    for count in range(0, 130, 2):
        evidence = {f"s{at}": "a" if at < count // 2 else "b" for at in range(count)}
        expected = count // 2 * math.log10(hit * (1 - hit))
        assert model.infer(evidence).log10_pe == pytest.approx(expected, abs=TOLERANCE[number])
        assert model.infer(evidence)["cause"]["a"] == pytest.approx(0.3, abs=TOLERANCE[number])
        assert model.map(evidence).log10_p == pytest.approx(expected + math.log10(0.7), abs=TOLERANCE[number])


@each_number
@pytest.mark.parametrize("rare", [1e-9, 1e-50, 1e-310])
def test_an_entry_below_the_range_of_the_number_type(number, rare):
    tables = (Table((0,), np.array([1 - rare, rare])), Table((0, 1), np.array([[1 - 3 * rare, 3 * rare], [0.0, 1.0]])))
    model = cgcompile.compile(
        Network("rare", networks.variables([2, 2]), tables), number=number, queries=["posteriors", "mpe"]
    )
    assert_equals_the_eliminator(model, {"v1": "s1"}, TOLERANCE[number])


@each_number
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_unnormalised_tables_far_outside_the_range(number, scale):
    tables = tuple(Table((at, at + 1), scale * np.array([[1.0, 0.9], [0.8, 1.0]])) for at in range(600))
    network = Network("ising", networks.variables([2] * 601), tables, conditional=False)
    model = cgcompile.compile(network, inputs=["v1"], outputs=["v0", "v300"], number=number, effort="low")
    assert_equals_the_eliminator(model, {"v1": "s1"}, TOLERANCE[number])


@each_number
def test_sixty_uniform_causes_of_eight_states(number):
    rng = np.random.default_rng(0)
    tables = [Table((at,), np.full(8, 1 / 8)) for at in range(60)]
    for at in range(60):
        before = [59 + at] * (at > 0)
        tables.append(Table((at, *before, 60 + at), rng.dirichlet([1, 1], (8, *[2] * len(before)))))
    network = Network("uniform", networks.variables([8] * 60 + [2] * 60), tuple(tables))
    causes = [f"v{at}" for at in range(60)]
    model = cgcompile.compile(network, inputs=["v119"], outputs=causes, number=number, effort="low", optimize="size")
    for evidence in ({}, {"v119": "s1"}):
        assert_equals_the_eliminator(model, evidence, TOLERANCE[number])


def test_a_rerun_of_statements_that_the_fast_pass_runs_as_scaled_rows():
    grid = networks.grid(0, 3, states=9, zeros=0.5)
    rare = [Table((at % 9, 9 + at), np.tile([1 - 1e-9, 1e-9], (9, 1))) for at in range(6)]
    network = Network("m", networks.variables([9] * 9 + [2] * 6), (*grid.tables, *rare))
    model = cgcompile.compile(network, number="f32", optimize="size", effort="low")
    assert "CGC_SCALE" in model.files["m.c"]
    assert_equals_the_eliminator(model, {f"v{9 + at}": "s1" for at in range(6)}, TOLERANCE["f32"])


@each_number
def test_likelihoods_of_any_size_multiply_pe_as_given(number):
    model = cgcompile.compile(sensors(3), soft=["s0", "s1", "cause"], number=number, queries=["posteriors", "mpe"])
    for likelihoods in ([1e300, 3e300], [1e-300, 3e-300], [1e30, 1e-30], [1e100, 1e-100], [0.0, 7.0], [0.0, 0.0]):
        evidence = {"s0": likelihoods, "s1": likelihoods, "cause": likelihoods, "sure": "b"}
        assert_equals_the_eliminator(model, evidence, TOLERANCE[number])


def test_sixty_causes_of_a_noisy_or_run_in_16_kb():
    rng = np.random.default_rng(0)
    prior, strength = rng.random(60) * 0.02, rng.random(60)
    links = tuple(np.array([[p, 1 - p], [0, 1]]) for p in strength)
    tables = tuple(Table((at,), np.array([p, 1 - p])) for at, p in enumerate(prior))
    noisy = (NoisyMax(60, tuple(range(60)), links, np.array([0.01, 0.99])),)
    network = Network("causes", networks.variables([2] * 61), tables, noisy)
    model = cgcompile.compile(network, target="cortex-m4f", ram="16K")
    quiet = 0.99 * np.prod(1 - prior * strength)
    result = model.infer({"v60": "s0"})
    assert result.log10_pe == pytest.approx(math.log10(1 - quiet), abs=1e-5)
    quiet_given = quiet / (1 - prior[7] * strength[7]) * (1 - strength[7])
    assert result["v7"]["s0"] == pytest.approx(prior[7] * (1 - quiet_given) / (1 - quiet), abs=1e-5)


def test_the_traceback_of_a_long_chain():
    model = cgcompile.compile(networks.chain(600), queries=["mpe"], number="f32", effort="low", method="schedule")
    readings = np.random.default_rng(0).choice(["a", "b"], 600).tolist()
    assert_equals_the_eliminator(model, {f"o{step}": state for step, state in enumerate(readings) if step % 7}, 1e-4)
    assert model.report.worst_work < 20 * model.report.work
