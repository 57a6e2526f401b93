"""`load` on live networks of the peers, which the main test run does not install: `pytest benchmarks`."""

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.readers import load
from cgcompile.reference.eliminator import infer
from cgcompile.reference.unroll import filtered


@pytest.mark.filterwarnings("ignore")
def test_pyagrum():
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(1)
    model = gum.fastBN("a[1.5,2,3]->b{x|y|z}<-c[2,5];d->b")
    model.addNoisyOR(gum.LabelizedVariable("n", "", 2), 0.1)
    model.addWeightedArc(model.idFromName("d"), model.idFromName("n"), 0.7)
    network = load(model)
    assert [variable.bounds for variable in network.variables[:3]] == [(1.5, 2, 3), None, None]
    engine = gum.LazyPropagation(model)
    engine.setEvidence({"b": "y", "n": "1"})
    for name, posterior in infer(network, {"b": "y", "n": "1"}, "acd").posteriors.items():
        np.testing.assert_allclose(posterior, engine.posterior(name).tolist(), atol=1e-12)


@pytest.mark.filterwarnings("ignore")
def test_pgmpy():
    models = pytest.importorskip("pgmpy.models")
    cpd = pytest.importorskip("pgmpy.factors.discrete").TabularCPD
    model = models.DiscreteBayesianNetwork([("a", "c"), ("b", "c")])
    model.add_cpds(cpd("a", 2, [[0.5], [0.5]], state_names={"a": ["u", "v"]}), cpd("b", 3, [[1], [0], [0]]))
    with pytest.raises(ModelError, match="'c' has no table"):
        load(model)
    first = np.arange(6) / 10
    model.add_cpds(cpd("c", 2, [first, 1 - first], ["a", "b"], [2, 3], {"a": ["v", "u"], "b": [0, 1, 2], "c": [0, 1]}))
    network = load(model)
    assert infer(network, {"a": "u"}).posteriors["c"][0] == pytest.approx(0.3)

    dynamic = models.DynamicBayesianNetwork([(("x", 0), ("y", 0)), (("x", 0), ("x", 1))])
    dynamic.add_cpds(cpd(("x", 0), 2, [[1], [0]]), cpd(("x", 1), 2, [[0.9, 0.2], [0.1, 0.8]], [("x", 0)], [2]))
    dynamic.add_cpds(*(cpd(("y", t), 2, [[1, 0], [0, 1]], [("x", t)], [2]) for t in (0, 1)))
    step, reading = load(dynamic).temporal
    assert (step.parents, reading.parents) == (((0, 1),), ((0, 0),))
    np.testing.assert_allclose(step.values, [[0.9, 0.1], [0.2, 0.8]])


@pytest.mark.parametrize("seed", range(10))
def test_uai_files_of_pyagrum(seed, tmp_path):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(seed + 1)
    directed = gum.randomBN(n=7, ratio_arc=1.6, domain_size=4)
    gum.saveBN(directed, str(tmp_path / "bn.uai"))
    undirected = gum.fastMRF("a[2]--d[3]--c[2];c--b[4];e[3]--b--a")
    gum.saveMRF(undirected, str(tmp_path / "mrf.uai"))
    for name, engine in (("bn", gum.LazyPropagation(directed)), ("mrf", gum.ShaferShenoyMRFInference(undirected))):
        for node, posterior in infer(load(tmp_path / f"{name}.uai"), {}).posteriors.items():
            np.testing.assert_allclose(posterior, engine.posterior(int(node)).tolist(), atol=1e-5)


def test_open_ended_intervals_of_pyagrum(tmp_path):
    gum = pytest.importorskip("pyagrum")
    model = gum.fastBN("open+[0,1.5,3]->closed[0,1.5,3]")
    gum.saveBN(model, str(tmp_path / "model.bifxml"))
    for source in (model, tmp_path / "model.bifxml"):
        assert [variable.bounds for variable in load(source).variables] == [(-np.inf, 1.5, np.inf), (0, 1.5, 3)]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("decimals", [None, 2])
@pytest.mark.parametrize("seed", range(10))
def test_uai_files_of_pgmpy(seed, decimals, tmp_path):
    sizes = dict(zip("abcdef", np.random.default_rng(seed).choice([2, 3, 11], 6).tolist(), strict=True))
    network = pytest.importorskip("pgmpy.models").DiscreteBayesianNetwork
    model = network.get_random(n_nodes=6, node_names=list(sizes), n_states=sizes, seed=seed)
    pytest.importorskip("pgmpy.readwrite").UAIWriter(model, decimals).write(str(tmp_path / "model.uai"))
    expected, found = infer(load(model), {}).posteriors, infer(load(tmp_path / "model.uai"), {}).posteriors
    for number, name in enumerate(sorted(sizes, key=lambda name: (str(sizes[name]), name))):
        np.testing.assert_allclose(found[str(number)], expected[name], atol=0.01 if decimals else 1e-12)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("speeds", [2, 3])
@pytest.mark.parametrize("given_in", [0, 1])
@pytest.mark.parametrize("copied", [False, True])
def test_a_pgmpy_sensor_table_given_for_one_slice(speeds, given_in, copied):
    cpd = pytest.importorskip("pgmpy.factors.discrete").TabularCPD
    model = pytest.importorskip("pgmpy.models").DynamicBayesianNetwork()
    model.add_edges_from([((name, 0), end) for name in ("rpm", "wear") for end in (("hum", 0), (name, 1))])
    rng = np.random.default_rng(0)
    loud, move, wear = rng.random((2, speeds)), rng.dirichlet(np.ones(speeds), speeds), np.array([[0.9, 0.1], [0, 1]])
    model.add_cpds(
        cpd(("wear", 0), 2, [[0.9], [0.1]]),
        cpd(("rpm", 0), speeds, [[1 / speeds]] * speeds),
        cpd(
            ("hum", given_in), 2, [loud.ravel(), 1 - loud.ravel()], [("wear", given_in), ("rpm", given_in)], [2, speeds]
        ),
        cpd(("wear", 1), 2, wear.T, [("wear", 0)], [2]),
        cpd(("rpm", 1), speeds, move.T, [("rpm", 0)], [speeds]),
    )
    if copied:
        model.initialize_initial_state()
    belief = (wear.T @ (np.array([[0.9], [0.1]]) * loud) @ move * loud).sum(axis=1)
    answer = filtered(load(model), {}, [{"hum": "0"}] * 2, ["wear"])
    np.testing.assert_allclose(answer.posteriors["wear"], belief / belief.sum())
