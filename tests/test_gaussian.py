"""Gaussian sensors and log-likelihoods, against densities that are worked out here."""

import math
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

import cgcompile
from cgcompile import LogLikelihoods
from cgcompile.model.network import Network, Table, Variable
from cgcompile.verify import verify
from tests import networks
from tests.c_programs import SANITIZERS, run_c

NUMBERS = list(networks.TOLERANCE.items())
CELL = Network("m", (Variable("cell", ("ok", "weak")),), (Table((0,), np.array([0.9, 0.1])),))
VOLTS = "volts=cell:3.7/0.05,3.4/0.1"


def log_density(reading, mean, deviation):
    return -(((reading - mean) / deviation) ** 2) / 2 - math.log(deviation * math.sqrt(2 * math.pi))


def assert_weighs(result, logarithms, tolerance, name="cell", prior=(0.9, 0.1)):
    joint = np.log(prior) + logarithms
    assert result.log10_pe == pytest.approx(np.logaddexp.reduce(joint) / math.log(10), abs=tolerance)
    assert list(result[name].values()) == pytest.approx(np.exp(joint - np.logaddexp.reduce(joint)), abs=tolerance)


@pytest.mark.parametrize("seed", range(9))
def test_every_query_equals_enumeration(seed):
    network, rng = networks.random_network(seed, count=6), np.random.default_rng(seed)
    families = {name: rng.permutation(6)[: rng.integers(3)].tolist() for name in ("g", "h")}
    normals = {name: rng.uniform(0.3, 2, (*(network.sizes[v] for v in own), 2)) for name, own in families.items()}
    words = {
        name: ",".join(f"v{v}" for v in own) + ":" + ",".join(f"{a}/{b}" for a, b in normals[name].reshape(-1, 2))
        for name, own in families.items()
    }
    number, tolerance = NUMBERS[seed % 3]
    options = {"method": ["schedule", "branch-and-bound"][seed % 2], "required": ["v0"][: seed > 5], "effort": "low"}
    model = cgcompile.compile(network, gaussian=words, number=number, queries=["posteriors", "mpe", "map"], **options)
    for _ in range(12):
        evidence = networks.with_readings(rng, model.job, networks.random_evidence(rng, model.job))
        table = networks.joint(network, {name: given for name, given in evidence.items() if name not in families})
        for name in filter(evidence.__contains__, families):
            density = np.exp(np.vectorize(log_density)(evidence[name], *np.moveaxis(normals[name], -1, 0)))
            table = np.einsum(table, range(6), density, families[name], range(6))
        if not table.any():
            with pytest.raises(cgcompile.ImpossibleEvidence):
                model.infer(evidence)
            continue
        result = model.infer(evidence)
        assert result.log10_pe == pytest.approx(math.log10(table.sum()), abs=tolerance)
        for variable, posterior in enumerate(result.values()):
            assert list(posterior.values()) == pytest.approx(
                networks.marginal(table, [variable]) / table.sum(), abs=tolerance
            )
        for best in (model.mpe(evidence), model.map(evidence)):
            assert list(best.states) == list(network.index)
            assert best.log10_p == pytest.approx(math.log10(table.max()), abs=tolerance)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_a_reading_200_deviations_out_is_answered_rightly(number, tolerance):
    # The second sensor's states are so alike that even there the posterior is far from zero and one.
    sensors = {"volts": [(3.7, 0.05), (3.4, 0.1)], "alike": [(0, 1), (0.01, 1)]}
    words = [f"{name}=cell:" + ",".join(f"{a}/{b}" for a, b in own) for name, own in sensors.items()]
    model = cgcompile.compile(
        CELL, gaussian=words, number=number, queries=["posteriors", "mpe"], method="branch-and-bound"
    )
    monitor = cgcompile.compile(CELL, gaussian=words, number=number, slices="cell=cell")
    for name, reading in [("volts", 3.52), ("volts", 23.7), ("volts", -16.6), ("alike", 200.3), ("alike", -199.7)]:
        logarithms = np.array([log_density(reading, *normal) for normal in sensors[name]])
        assert_weighs(model.infer({name: reading}), logarithms, tolerance)
        assert_weighs(monitor.filter().step({name: reading}), logarithms, tolerance)
        for state, logarithm in zip(("ok", "weak"), logarithms + np.log([0.9, 0.1]), strict=True):
            evidence = {name: reading, "cell": state}  # whichever state the reading all but rules out
            assert model.infer(evidence).log10_pe == pytest.approx(logarithm / math.log(10), abs=tolerance)
            assert model.mpe(evidence).log10_p == pytest.approx(logarithm / math.log(10), abs=tolerance)
    belief = monitor.filter()
    belief.step({"alike": 200})
    both = [log_density(200, *normal) + log_density(-200, *normal) for normal in sensors["alike"]]
    assert_weighs(belief.step({"alike": -200}), np.array(both), tolerance)


def test_a_density_has_43_bits_near_its_mean_at_any_scale():
    rng = np.random.default_rng(0)
    deviations = 10 ** rng.uniform(-20, 20, 24)
    means = deviations * rng.choice([-1, 0, 1], 24) * 10 ** rng.uniform(-3, 9, 24)
    words = [f"g{at}=:{mean}/{deviation}" for at, (mean, deviation) in enumerate(zip(means, deviations, strict=True))]
    model = cgcompile.compile(CELL, gaussian=words, optimize="size")
    for at, (mean, deviation) in enumerate(zip(means, deviations, strict=True)):
        for reading in mean + deviation * rng.normal(size=20):
            z = float((Decimal(reading) - Decimal(mean)) / Decimal(deviation))
            right = (log_density(z, 0, 1) - math.log(deviation)) / math.log(10)
            assert model.infer({f"g{at}": reading}).log10_pe == pytest.approx(right, abs=1e-13)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
@pytest.mark.parametrize("slices", [(), "cell=cell"])
def test_the_c_functions(number, tolerance, slices, tmp_path):
    model = cgcompile.compile(CELL, gaussian=VOLTS, soft="cell", number=number, slices=slices)
    reading = "_thousandths(&e, M_VOLTS, 3500)" if number == "int" else "(&e, M_VOLTS, 3.5)"
    ask = "(m_init(&belief), m_step(&e, &workspace, &belief, &r))" if slices else "m_infer(&e, &workspace, &r)"
    body = f"""
        static m_workspace_t workspace;
        m_evidence_t e = {{0}};
        m_result_t r;
        {"m_belief_t belief;" if slices else ""}
        m_observe_reading{reading};
        m_observe_log_likelihood(&e, M_CELL_OK, M_LOG_LIKELIHOOD(-20000.25));
        m_observe_log_likelihood(&e, M_CELL_WEAK, M_LOG_LIKELIHOOD(-20005));
        if ({ask} != M_OK) return 1;
        printf("%.17g %.17g", log10(r.pe.mantissa) + r.pe.exponent * log10(2),
               m_posterior(&r, M_CELL_OK) / (double)M_PROBABILITY(1));
        if (m_observe_reading(&e, M_CELL, 3) != M_BAD_EVIDENCE || {ask} != M_BAD_EVIDENCE) return 2;
        memset(&e, 0, sizeof e);
        if (m_observe_reading(&e, M_VOLTS, 2000000000) != M_BAD_EVIDENCE || {ask} != M_BAD_EVIDENCE) return 3;
    """
    log10_pe, sound = map(float, run_c(model, tmp_path, body, SANITIZERS).split())
    joint = np.add(np.log([0.9, 0.1]), [log_density(3.5, 3.7, 0.05) - 20000.25, log_density(3.5, 3.4, 0.1) - 20005])
    assert log10_pe == pytest.approx(np.logaddexp.reduce(joint) / math.log(10), abs=tolerance)
    assert sound == pytest.approx(math.exp(joint[0] - np.logaddexp.reduce(joint)), abs=tolerance)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_log_likelihoods_far_outside_a_double(number, tolerance):
    model = cgcompile.compile(CELL, soft="cell", number=number)
    for logarithms in ([-50000, -50003], [7000.5, 6999], [-math.inf, -3000], [0, -1e30]):
        assert_weighs(model.infer({"cell": LogLikelihoods(logarithms)}), np.array(logarithms), tolerance)
    assert model.infer({"cell": LogLikelihoods({"weak": 0, "ok": -math.inf})})["cell"]["ok"] == 0
    for logarithms in ([math.nan, 0], [math.inf, 0], [-1e30, -2e30], [0]):
        with pytest.raises(cgcompile.EvidenceError, match="log-likelihoods"):
            model.infer({"cell": LogLikelihoods(logarithms)})


def test_a_batch_takes_readings():
    model = cgcompile.compile(CELL, gaussian=VOLTS)
    cases = [{"volts": 3.52}, {}, {"volts": 23.7, "cell": "ok"}]
    expected = [model.infer(case).log10_pe for case in cases]
    assert model.infer_batch(pd.DataFrame(cases)).log10_pe == pytest.approx(expected)
    assert model.infer_batch([[-1], [-1], [0]], readings=[[3.52], [math.nan], [23.7]]).log10_pe == pytest.approx(
        expected
    )
    with pytest.raises(cgcompile.EvidenceError, match=r"row 1: the reading 1e\+09 of 'volts'"):
        model.infer_batch([[-1], [-1]], readings=[[3], [1e9]])


@pytest.mark.parametrize("number", networks.TOLERANCE)
def test_a_state_that_is_out_of_reach_is_never_the_answer(number):
    options = {"gaussian": "g=cell:0/1e-6,1/1", "number": number, "effort": "low"}
    model = cgcompile.compile(CELL, queries=["posteriors", "mpe"], method="branch-and-bound", **options)
    belief = cgcompile.compile(CELL, slices="cell=cell", **options).filter()
    assert model.infer({"g": 1})["cell"]["weak"] == 1
    for ask in (model.infer, model.mpe, belief.step, lambda case: model.infer_batch(pd.DataFrame([case]))):
        with pytest.raises(cgcompile.EvidenceError, match="rules out every state"):
            ask({"g": 1, "cell": "ok"})
    assert verify(model, 30).failures == ()


def test_bad_readings_are_refused_with_their_cause():
    model = cgcompile.compile(CELL, gaussian=VOLTS, required="volts")
    for reading, words in [
        (None, "required input is missing: 'volts'"),
        ("low", "finite number, not 'low'"),
        (math.inf, "finite number"),
        ([0.2, 0.8], "finite number"),
        (1e9, "standard deviations from every mean"),
    ]:
        with pytest.raises(cgcompile.EvidenceError, match=words):
            model.infer({"volts": reading})


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"gaussian": "volts=cell:3.7/0.05"}, "needs 2 normal distributions"),
        ({"gaussian": "volts=cell:3,7/0,05,3,4/0,1"}, "decimal points"),
        ({"gaussian": "volts=cell:3.7/0,3.4/0.1"}, "standard deviation between"),
        ({"gaussian": "volts=cell:nan/1,3.4/0.1"}, "a mean must be"),
        ({"gaussian": "volts=cel:1/1,2/1"}, "nearest: 'cell'"),
        ({"gaussian": "cell=:1/1"}, "a variable of the model already"),
        ({"gaussian": [VOLTS, "amps=volts:1/1,2/1"]}, "'volts' is continuous"),
        ({"gaussian": VOLTS, "outputs": "volts"}, "can only be an input"),
        ({"gaussian": VOLTS, "bounds": "volts=0,1,2"}, "is a Gaussian sensor"),
    ],
)
def test_sensors_that_cannot_work_are_refused_by_name(options, words):
    with pytest.raises(cgcompile.OptionError, match=words):
        cgcompile.compile(CELL, **options)
