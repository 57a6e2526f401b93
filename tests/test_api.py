"""The Python interface."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import cgcompile
from cgcompile import api
from cgcompile.host import toolchain
from cgcompile.model.network import Network, Table, Variable
from tests import networks


@pytest.fixture(scope="module")
def model():
    return cgcompile.compile(
        networks.chest_clinic(), inputs=["x*", "dysp"], required=["smoke"], soft=["xray"], outputs=["lung", "tub"]
    )


def test_a_result_is_a_mapping_in_file_order(model):
    result = model.infer({"smoke": "yes", "dysp": None, "xray": {"no": 0.2, "yes": 0.7}})
    assert list(result) == ["tub", "lung"]
    assert list(result["lung"]) == ["yes", "no"]
    assert result == model.infer({"smoke": "yes", "xray": np.array([0.7, 0.2])})
    assert pickle.loads(pickle.dumps(result)) == result
    with pytest.raises(KeyError, match="nearest: 'lung'"):
        result["lungs"]


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        ({"dysq": "yes"}, "unknown variable 'dysq' .nearest: 'dysp'"),
        ({"dysp": "Yes"}, "no state 'Yes' .nearest: 'yes'"),
        ({"dysp": 1}, "no state 1"),
        ({"asia": "yes"}, "'asia' is not an input"),
        ({"dysp": [0.5, 0.5]}, "add it to soft"),
        ({"xray": [0.5]}, "needs 2 likelihoods"),
        ({"xray": ["a", "b"]}, "needs 2 likelihoods"),
        ({"xray": [0.5, -0.1]}, "not negative"),
        ({"xray": [0.5, math.nan]}, "finite"),
        ({"xray": [0.5, math.inf]}, "finite"),
        ({"smoke": None}, "required input is missing: 'smoke'"),
    ],
)
def test_bad_evidence_is_named_and_leaves_no_trace(model, evidence, words):
    before = model.infer({"smoke": "no"})
    with pytest.raises(cgcompile.EvidenceError, match=words):
        model.infer({"smoke": "yes"} | evidence)
    assert model.infer({"smoke": "no"}) == before


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"input": ["xray"]}, "nearest: 'inputs'"),
        ({"inputs": ["xrey"]}, "nearest: 'xray'"),
        ({"outputs": ["q*"]}, "no variable matches"),
        ({"queries": ["best"]}, "choose from pe"),
        ({"ram": "lots"}, "such as 4096"),
        ({"ram": -1}, "such as 4096"),
        ({"name": "my model"}, "must be a letter"),
        ({"name": "stdint"}, "standard C header"),
        ({"order": ["asia"]}, "lacks 7"),
        ({"order": [*networks.PAPER_ORDER, "tub"]}, "2 times"),
        ({"target": "atmega2560", "number": "f64"}, "no 64-bit double"),
        ({"bounds": {"xray": [0, 1]}}, "needs 3 rising numbers"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(cgcompile.OptionError, match=words):
        cgcompile.compile(networks.chest_clinic(), **options)


def test_an_exact_name_wins_over_a_pattern():
    named = tuple(Variable(name, ("a", "b")) for name in ("x[1]", "x1", "p,q", "p", "q"))
    network = Network("names", named, tuple(Table((at,), np.array([0.5, 0.5])) for at in range(5)))
    assert list(cgcompile.compile(network, outputs=["x[1]", "p,q"]).infer()) == ["x[1]", "p,q"]
    assert list(cgcompile.compile(network, outputs="x[12],q").infer()) == ["x1", "q"]


def test_a_query_that_was_not_compiled_says_so(model):
    with pytest.raises(cgcompile.OptionError, match="add it to queries"):
        model.mpe({"smoke": "yes"})


def test_the_reported_order_can_be_given_back():
    network = networks.random_network(3, count=12, noisy=True)
    order = cgcompile.compile(network, inputs=["v1"], required=["v2"], outputs=["v3"]).report.order
    assert cgcompile.compile(network, order=order).report.order == order


@pytest.mark.parametrize("number", networks.TOLERANCE)
@pytest.mark.parametrize("queries", [["posteriors"], ["pe"]])
@pytest.mark.parametrize("seed", [2, 5])
def test_a_batch_equals_single_calls(seed, queries, number):
    rng = np.random.default_rng(0)
    network = networks.random_network(seed, count=10)
    model = cgcompile.compile(network, number=number, queries=queries, optimize="speed", soft=["v1"] * (seed == 5))
    states = np.where(rng.random((203, 10)) < 0.3, rng.integers(0, network.sizes, (203, 10)), -1)
    batch = model.infer_batch(states, threads=1 + seed % 2)
    assert 0 < np.isneginf(batch.log10_pe).sum() < len(states)
    for row, log10_pe, posteriors in zip(states, batch.log10_pe, batch.posteriors, strict=True):
        evidence = {v.name: v.states[state] for v, state in zip(network.variables, row, strict=True) if state >= 0}
        if log10_pe == -math.inf:
            assert not posteriors.any()
            with pytest.raises(cgcompile.ImpossibleEvidence):
                model.infer(evidence)
        else:
            result = model.infer(evidence)
            tolerance = networks.TOLERANCE[number] / 10
            assert log10_pe == pytest.approx(result.log10_pe, abs=tolerance)
            assert posteriors == pytest.approx([result[name][state] for name, state in batch.columns], abs=tolerance)
    assert model.infer_batch(states[:0]).log10_pe.shape == (0,)


@pytest.mark.parametrize(
    ("column", "state", "words"),
    [
        (7, 2, "'dysp' has 2 states"),
        (7, -2, "cannot be -2"),
        (7, 2**32, "cannot be"),
        (0, 0, "not an input"),
        (1, -1, "missing"),
    ],
)
def test_a_bad_batch_names_its_row(model, column, state, words):
    states = np.full((40, 8), -1)
    states[:, 1] = 0
    states[21, column] = state
    with pytest.raises(cgcompile.EvidenceError, match=f"row 21: .*{words}"):
        model.infer_batch(states)
    with pytest.raises(cgcompile.EvidenceError, match="integer array"):
        model.infer_batch(states.astype(float))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_vector_lanes_take_required_inputs_and_refuse_bad_rows(compiler, need, monkeypatch):
    need(compiler)
    monkeypatch.setenv("CC", compiler)
    rng, network = np.random.default_rng(0), networks.chest_clinic()
    roles = {"inputs": ["xray", "dysp", "tub"], "required": ["smoke"], "outputs": ["[!s]*"]}
    model = cgcompile.compile(network, optimize="speed", **roles)
    assert "lane_pass" in model._lanes
    states = np.full((40, 8), -1)
    states[:, [2, 6, 7]], states[:, 1] = rng.integers(-1, 2, (40, 3)), rng.integers(0, 2, 40)
    for row, posteriors in zip(states, model.infer_batch(states).posteriors, strict=True):
        table = networks.joint(
            network, {v.name: v.states[s] for v, s in zip(network.variables, row, strict=True) if s >= 0}
        )
        assert posteriors == pytest.approx(
            np.ravel([networks.marginal(table, [v]) for v in model.job.outputs]) / table.sum()
        )
    for column, state in ((1, -1), (0, 0), (7, 2), (7, -2), (7, 255), (7, 2**31 - 1)):
        bad = states.copy()
        bad[21, column] = state
        with pytest.raises(cgcompile.EvidenceError, match="row 21"):
            model.infer_batch(bad)


def test_threads_share_a_model():
    model = cgcompile.compile(networks.grid(0, 6, states=3), effort="low")
    cases = [{f"v{at}": "s1"} for at in range(36)] * 5
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(model.infer, cases)) == list(map(model.infer, cases))


def test_a_second_compile_neither_searches_nor_calls_the_c_compiler(monkeypatch):
    first = cgcompile.compile(networks.random_network(77))
    answer = first.infer()
    monkeypatch.setattr(api, "compile_to_machine", None)
    monkeypatch.setattr(toolchain, "run", None)
    second = cgcompile.compile(networks.random_network(77))
    assert (second.infer(), second.report, second.files) == (answer, first.report, first.files)
    with pytest.raises(TypeError, match="NoneType"):  # other options do search
        cgcompile.compile(networks.random_network(77), seed=1)


def test_raw_readings_become_states():
    model = cgcompile.compile(networks.chest_clinic(), bounds={"xray": [0, 2.5, 5]})
    for reading, state in [(0, "yes"), (2.4, "yes"), (2.5, "no"), ("5", "no")]:
        assert model.infer({"xray": reading}) == model.infer({"xray": state})
    for reading in (-0.1, 5.1, math.inf):
        with pytest.raises(cgcompile.EvidenceError, match="outside its bounds"):
            model.infer({"xray": reading})
    assert model.infer({"xray": math.nan}) == model.infer()
