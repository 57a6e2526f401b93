"""Filters against the unrolled network, over long runs, and through saving."""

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
        evidence = networks.random_evidence(rng, job)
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


def test_a_saved_belief_goes_on_under_other_options_and_no_other_model():
    network = networks.permanent_fault()
    belief = cgcompile.compile(network).filter()
    belief.step({"sensor": "bad"})
    saved = belief.save()
    restored = cgcompile.compile(network, optimize="size", outputs=["fault"], seed=3).filter(saved)
    assert restored.step({"sensor": "bad"}).log10_pe == pytest.approx(belief.step({"sensor": "bad"}).log10_pe)
    for other, data in [
        (cgcompile.compile(networks.permanent_fault(prior=0.5)), saved),
        (cgcompile.compile(network, number="f32"), saved),
        (cgcompile.compile(network), saved[:-1]),
        (cgcompile.compile(network), saved[:24] + b"\xff" * (len(saved) - 24)),
    ]:
        with pytest.raises(cgcompile.EvidenceError, match="saved belief"):
            other.filter(data)


# Beliefs as each format saved them, after three bad readings. Every later version must go on from these bytes.
FORMAT_1 = {
    "f64": "f35afd9b010001000000000000000000e00033dfc14f5c3f000000000080e23fffffffffffffda3f0000000000000000",
    "f32": "58c20c6e0100010000000000000000000f7ee23affff133f0100d83e000000000000000000000000",
    "int": "839ce02101000100d7ffffffffffffff3a0f7ee25c00009446ffffd7e0ffffffdfffffff00000000",
}
FORMAT_2 = {
    "f64": "f35afd9b02000100b7fffffffffffffff0fa0698f90e7ee2b54120e591de3658"
    "00000000000000003f010000000000947efdffffffffffd7c0ffffffbfffffff",
    "f32": "58c20c6e02000100b7fffffffffffffff0fa0698f90e7ee2b54120e5c2346090"
    "00000000000000003f010000000000947efdffffffffffd7c0ffffffbfffffff",
    "int": "839ce02102000100b7fffffffffffffff0fa0698f90e7ee2b54120e556eac5a0"
    "00000000000000003f010000000000947efdffffffffffd7c0ffffffbfffffff",
}


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
@pytest.mark.parametrize("saved", [FORMAT_1, FORMAT_2], ids=["format 1", "format 2"])
def test_a_saved_belief_opens_whole(number, tolerance, saved, tmp_path):
    model = cgcompile.compile(networks.permanent_fault(), number=number, name="m")
    belief = model.filter(bytes.fromhex(saved[number]))
    result = belief.step({"sensor": "bad"})
    faulty, sound = 1e-3 * 0.9**4, 0.999 * 0.1**4
    assert result["fault"]["yes"] == pytest.approx(faulty / (faulty + sound), abs=tolerance)
    assert result.log10_pe == pytest.approx(math.log10(faulty + sound), abs=tolerance)

    # Firmware copies the bytes back over a struct that may now be longer than they are.
    body = f"""
        static m_workspace_t workspace;
        static const unsigned char saved[] = {{{", ".join(map(str, bytes.fromhex(saved[number])))}}};
        m_evidence_t evidence = {{0}};
        m_belief_t belief;
        m_result_t result;
        memset(&belief, 0xFF, sizeof belief);
        memcpy(&belief, saved, sizeof saved);
        m_observe(&evidence, M_SENSOR_BAD);
        if (m_step(&evidence, &workspace, &belief, &result) != M_OK) return 1;
        for (size_t i = 0; i < sizeof belief; i++) printf("%02x", ((unsigned char *)&belief)[i]);
    """
    assert run_c(model, tmp_path, body) == belief.save().hex()


def test_any_flipped_bit_of_a_saved_belief_is_refused():
    model, saved = cgcompile.compile(networks.permanent_fault()), bytes.fromhex(FORMAT_2["f64"])
    for bit in range(8 * len(saved)):
        with pytest.raises(cgcompile.EvidenceError, match="saved belief"):
            model.filter((int.from_bytes(saved) ^ 1 << bit).to_bytes(len(saved)))
