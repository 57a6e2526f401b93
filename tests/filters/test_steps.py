"""Filters against the unrolled network, and over long runs."""

import itertools
import math

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, Table, Variable
from cgcompile.reference.unroll import filtered
from tests import networks
from tests.c_programs import run_c

NUMBERS = list(networks.TOLERANCE.items())


def assert_follows_the_unrolled_network(model, seed, tolerance):
    rng = np.random.default_rng(seed)
    job = model.job
    outputs = [job.network.variables[variable].name for variable in job.outputs]
    belief, readings = model.filter(), []
    for _ in range(14):
        evidence = networks.with_readings(rng, job, networks.random_evidence(rng, job))
        try:
            expected = filtered(job.network, job.transition.before, [*readings, evidence], outputs)
        except cgcompile.ImpossibleEvidence:
            before = belief.save()
            with pytest.raises(cgcompile.ImpossibleEvidence):
                belief.step(evidence)
            assert belief.save() == before
            continue
        readings.append(evidence)
        result = belief.step(evidence)
        assert result.log10_pe == pytest.approx(expected.log10_pe, abs=tolerance)
        for name in outputs:
            assert list(result[name].values()) == pytest.approx(expected.posteriors[name], abs=tolerance)


@pytest.mark.parametrize("seed", range(12))
def test_temporal_arcs_equal_the_unrolled_network(seed):
    number, tolerance = NUMBERS[seed % 3]
    roles = [{}, {"soft": ["v1"], "outputs": ["v0", "v2"]}, {"inputs": ["v3"], "required": ["v4"]}, {}][seed % 4]
    optimize = "size" if seed % 2 else "speed"
    model = cgcompile.compile(networks.random_dynamic_network(seed), number=number, optimize=optimize, **roles)
    assert_follows_the_unrolled_network(model, seed, tolerance)


def monitor_job(seed):
    network, rng = networks.random_monitor(seed), np.random.default_rng(seed)
    names, carried = list(network.index), len(network.temporal)
    options = {"number": NUMBERS[seed % 3][0], "target": ["host", "cortex-m4f"][seed % 2], "effort": "low"}
    options |= {"inputs": names[carried * (seed % 4 > 0) :], "outputs": [name for name in names if rng.random() < 0.6]}
    options |= {"required": names[rng.integers(len(names)) :][: seed % 5 == 0], "soft": names[-1:][: seed % 3 == 0]}
    normals = ",".join(f"{rng.normal():.3f}/{rng.uniform(0.3, 2):.3f}" for _ in range(network.sizes[1]))
    return network, options | {"gaussian": [f"g=v1:{normals}"][: seed % 7 < 2]}


@pytest.mark.parametrize("seed", range(14))
def test_monitors_equal_the_unrolled_network(seed):
    network, options = monitor_job(seed)
    assert_follows_the_unrolled_network(cgcompile.compile(network, **options), seed, NUMBERS[seed % 3][1])


@pytest.mark.parametrize(("roles", "repair"), [({"inputs": "s*", "outputs": "f*"}, 0), ({"soft": "f0"}, 0.2)])
def test_a_part_that_is_worked_on_in_place_equals_the_unrolled_network(roles, repair, capsys):
    model = cgcompile.compile(networks.faults(6, True, 0.05, repair), dump="problem", **roles)
    assert "in place" in capsys.readouterr().out
    assert_follows_the_unrolled_network(model, 1, 1e-9)


def test_two_written_slices_are_worked_on_in_place_too(capsys):
    dynamic = networks.faults(5, True, 0.05, 0.1)
    moves = [Table((10 + one.child, one.child), one.values) for one in dynamic.temporal]
    priors = [Table((10 + at,), np.array([0.7, 0.3])) for at in range(5)]
    named = (*dynamic.variables, *(Variable(f"was{at}", ("ok", "bad")) for at in range(5)))
    network = Network("m", named, (*moves, *dynamic.tables[5:], *priors))
    model = cgcompile.compile(network, slices={f"was{at}": f"f{at}" for at in range(5)}, dump="problem")
    assert "in place" in capsys.readouterr().out
    assert_follows_the_unrolled_network(model, 2, 1e-9)


def two_slices():
    rng = np.random.default_rng(1)
    names = ["flaw", "origin", "wear_0", "wear_1", "sensor"]
    scopes = [(0,), (1,), (0, 1, 2), (0, 2, 3), (3, 4)]
    tables = tuple(Table(scope, networks.rows(rng, [2] * len(scope))) for scope in scopes)
    return Network("pump", tuple(Variable(name, ("lo", "hi")) for name in names), tables)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_named_pairs_equal_the_unrolled_network(number, tolerance):
    model = cgcompile.compile(two_slices(), slices={"wear_0": "wear_1", "flaw": "flaw"}, number=number)
    assert list(model.filter().step()) == ["flaw", "wear_1", "sensor"]
    assert_follows_the_unrolled_network(model, 0, tolerance)


def test_unrolling_matches_a_chain_written_out():
    steps = 5
    readings = [{"o1": state} for state in "abbab"]
    first = networks.chain(2)
    pairs = {first.index["h1"]: first.index["h0"]}
    evidence = {f"o{step + 1}": one["o1"] for step, one in enumerate(readings)}
    table = networks.joint(networks.chain(steps + 1), evidence)
    answer = filtered(first, pairs, readings, ["h1"])
    assert answer.log10_pe == pytest.approx(math.log10(table.sum()))
    assert answer.posteriors["h1"] == pytest.approx(networks.marginal(table, [2 * steps]) / table.sum())


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"slices": ["wear_0=wear_1"]}, "'flaw' is in the previous slice and is a parent of 'wear_1'"),
        ({"slices": ["origin=wear_0", "wear_0=wear_1"]}, "'wear_0' is in two slices"),
        ({"slices": ["wear_1=wear_0"]}, "'wear_0' is named as current"),
        ({"slices": ["wear0=wear_1"]}, "nearest: 'wear_0'"),
        ({"slices": ["wear_0=wear_1", "flaw=flaw"], "outputs": ["wear_0"]}, "previous slice"),
        ({"slices": ["wear_0=wear_1", "flaw=flaw"], "queries": ["mpe"]}, "no mpe"),
    ],
)
def test_pairs_that_cannot_work_are_refused_by_name(options, words):
    with pytest.raises(cgcompile.OptionError, match=words):
        cgcompile.compile(two_slices(), **options)


def test_a_dynamic_network_is_never_answered_as_its_first_slice():
    with pytest.raises(cgcompile.OptionError, match="filter"):
        cgcompile.compile(networks.permanent_fault()).infer({})


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_a_permanent_fault_comes_back_down(number, tolerance):
    # One bad reading weighs as much as two good ones, so the posterior must return to the prior.
    network = networks.permanent_fault(prior=0.2, hit=4 / 7, false_alarm=1 / 7)
    belief = cgcompile.compile(network, number=number).filter()
    for _ in range(400):
        result = belief.step({"sensor": "bad"})
    assert result["fault"]["yes"] == pytest.approx(1, abs=tolerance)
    for _ in range(800):
        result = belief.step({"sensor": "good"})
    assert result["fault"]["yes"] == pytest.approx(0.2, abs=tolerance)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_no_drift_after_a_million_steps(number, tolerance, tmp_path):
    model = cgcompile.compile(
        networks.chain(2), name="m", slices=["h0=h1"], inputs=["o1"], outputs=["h1"], number=number
    )
    printed = run_c(
        model,
        tmp_path,
        """
        static m_workspace_t workspace;
        m_evidence_t evidence = {0};
        m_belief_t belief;
        m_result_t result;
        m_init(&belief);
        for (long step = 0; step < 1000000; step++) {
            m_observe(&evidence, (step % 5 < 2) ? M_O1_B : M_O1_A);
            if (m_step(&evidence, &workspace, &belief, &result) != M_OK) return 1;
        }
        printf("%.17g", (double)m_posterior(&result, M_H1_B) / (double)M_PROBABILITY(1));
        """,
    )
    # The chain forgets within a few dozen steps, so a short unrolled network has the same answer.
    readings = [{"o1": state} for state in itertools.islice(itertools.cycle("bbaaa"), 200)]
    expected = filtered(model.network, model.job.transition.before, readings, ["h1"]).posteriors["h1"][1]
    assert float(printed) == pytest.approx(expected, abs=tolerance)
