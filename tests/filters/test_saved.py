"""Saving a belief, opening it in other builds, and starting one from marginals."""

import math
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, Table, TemporalTable, Variable
from cgcompile.reference.unroll import filtered
from tests import networks
from tests.c_programs import SANITIZERS, run_c

NUMBERS = list(networks.TOLERANCE.items())
READINGS = {"s0": "hi", "s1": "mid"}
JOB = {"inputs": "s*", "outputs": "f*"}

# Beliefs as each format saved them. Every later version must go on from these bytes.
# These are of `permanent_fault`, after three bad readings.
FORMAT_1 = {
    "f64": "f35afd9b010001000000000000000000e00033dfc14f5c3f000000000080e23fffffffffffffda3f0000000000000000",
    "f32": "58c20c6e0100010000000000000000000f7ee23affff133f0100d83e000000000000000000000000",
    "int": "839ce02101000100d7ffffffffffffff3a0f7ee25c00009446ffffd7e0ffffffdfffffff00000000",
}
FORMAT_2 = (
    "b54120e502000100b7ffffffffffffffd8fa0698f90e7ee2a3a9087b010006000080000000000000"
    "a8e0f082370ae44b01000040a25c1abf98e1459800000040"
)
# And these are of two independent faults, which format 1 held as one table, after three steps of READINGS.
JOINT_FORMAT_1 = {
    "f64": "0f7b708b010001000000000000000000b965455a3fc7883e7d611572d5c7953f5ff87458257e743f08db196cc839e93f"
    "ee3f9276f2bbc73f00000000000000000000000000000000",
    "f32": "f1ce869f010001000000000000000000fb394634a93eae3c2af1a33b43ce493f95df3d3e00000000000000000000000000000000"
    "00000000",
    "int": "60f04f7f01000100caffffffffffffff36fc39c67aa93eaee129f1a32f43cec9cd94dfbddbffffffd9ffffffe0ffffffdeffffff"
    "00000000",
}


def after(model, steps, readings=READINGS):
    belief = model.filter()
    for _ in range(steps):
        belief.step(readings)
    return belief


def assert_is_fourth_step(result, network, tolerance=1e-9):
    right = filtered(network, {}, [READINGS] * 4, list(result))
    assert result.log10_pe == pytest.approx(right.log10_pe, abs=tolerance)
    for name, posterior in right.posteriors.items():
        assert list(result[name].values()) == pytest.approx(posterior, abs=tolerance)


def in_c(saved, opening, observing):
    """Open some bytes, take a step, and print what is then saved."""
    return f"""
        static m_workspace_t workspace;
        static const uint8_t saved[] = {{{", ".join(map(str, saved))}}};
        uint8_t bytes[M_BELIEF_BYTES];
        m_evidence_t evidence = {{0}};
        m_belief_t belief;
        m_result_t result;
        memset(&belief, 0xFF, sizeof belief);
        {opening}
        {observing}
        if (m_step(&evidence, &workspace, &belief, &result) != M_OK) return 1;
        m_save_belief(&belief, bytes);
        if (memcmp(bytes, &belief, sizeof bytes) != 0) return 2;
        for (size_t i = 0; i < sizeof bytes; i++) printf("%02x", bytes[i]);
    """


LOADING = "if (m_load_belief(&belief, saved, sizeof saved) != M_OK) return 3;"


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_each_format_opens_whole(number, tolerance, tmp_path):
    model = cgcompile.compile(networks.permanent_fault(), number=number, name="m")
    faulty, sound = 1e-3 * 0.9**4, 0.999 * 0.1**4
    for saved in map(bytes.fromhex, (FORMAT_1[number], FORMAT_2)):
        belief = model.filter(saved)
        result = belief.step({"sensor": "bad"})
        assert result["fault"]["yes"] == pytest.approx(faulty / (faulty + sound), abs=tolerance)
        assert result.log10_pe == pytest.approx(math.log10(faulty + sound), abs=tolerance)
        observing = "m_observe(&evidence, M_SENSOR_BAD);"
        assert run_c(model, tmp_path, in_c(saved, LOADING, observing), SANITIZERS) == belief.save().hex()
        # Firmware may also copy the bytes back over the struct, which is now longer than format 1.
        copied = run_c(model, tmp_path, in_c(saved, "memcpy(&belief, saved, sizeof saved);", observing))
        later = model.filter(bytes.fromhex(copied)).step()
        assert later["fault"] == pytest.approx(result["fault"], abs=tolerance)
        assert later.log10_pe == pytest.approx(result.log10_pe, abs=tolerance)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_format_1_opens_into_parts(number, tolerance, tmp_path):
    network, saved = networks.faults(2, onset=0.01), bytes.fromhex(JOINT_FORMAT_1[number])
    model = cgcompile.compile(network, number=number, name="m")
    belief = model.filter(saved)
    assert model.report.parts == [["f0"], ["f1"]]
    assert_is_fourth_step(belief.step(READINGS), network, tolerance)
    observing = "m_observe(&evidence, M_S0_HI); m_observe(&evidence, M_S1_MID);"
    assert run_c(model, tmp_path, in_c(saved, LOADING, observing), SANITIZERS) == belief.save().hex()


def test_format_2_is_laid_out_as_the_manual_says():
    saved = after(cgcompile.compile(networks.permanent_fault()), 3, {"sensor": "bad"}).save()
    assert len(saved) == len(FORMAT_2) // 2
    words = np.frombuffer(saved, "<u4").tolist()
    checksum = 0
    for word in words[7:] + words[:6]:
        high, low = divmod((checksum ^ word) * 0x9E3779B1 % 2**32, 2**16)
        checksum = low << 16 | high
    assert (words[1], words[6]) == (0x10002, checksum)
    assert np.frombuffer(saved, "<u2", 3, 28).tolist() == [1, 6, 0x8000]
    cells = [
        math.ldexp(high << 32 | low, exponent - 0x40000040)
        for high, low, exponent in np.reshape(words[10:], (2, 3)).tolist()
    ]
    assert cells[1] / cells[0] == pytest.approx(1e-3 * 0.9**3 / (0.999 * 0.1**3))
    total = math.ldexp(words[5] << 32 | words[4], int.from_bytes(saved[8:16], "little", signed=True))
    assert total == pytest.approx(1e-3 * 0.9**3 + 0.999 * 0.1**3)


def test_any_flipped_bit_or_lost_byte_is_refused():
    model, saved = cgcompile.compile(networks.permanent_fault()), bytes.fromhex(FORMAT_2)
    flipped = [(int.from_bytes(saved) ^ 1 << bit).to_bytes(len(saved)) for bit in range(8 * len(saved))]
    for data in [*flipped, *(saved[:end] for end in range(len(saved))), saved + bytes(8)]:
        with pytest.raises(cgcompile.EvidenceError, match="saved belief"):
            model.filter(data)


def test_it_opens_under_other_options_outputs_and_parts():
    # With every variable an input, the last one ties the first two faults together.
    plain = networks.faults(3, onset=0.01)
    either = Table((0, 1, 6), np.array([[[1, 0], [0, 1]], [[0, 1], [0, 1.0]]]))
    network = replace(
        plain, variables=(*plain.variables, Variable("any", ("no", "yes"))), tables=(*plain.tables, either)
    )
    apart, together = cgcompile.compile(network, **JOB), cgcompile.compile(network, number="int", optimize="size")
    assert (len(apart.report.parts), len(together.report.parts)) == (3, 2)
    fewer = cgcompile.compile(network, inputs=list(READINGS), outputs="f1", target="cortex-m4f")
    for saver, opener, tolerance in [(apart, together, 1e-8), (together, apart, 1e-9), (together, fewer, 1e-6)]:
        assert_is_fourth_step(opener.filter(after(saver, 3).save()).step(READINGS), network, tolerance)
    saved = after(apart, 3).save()
    assert apart.filter(saved).save() == saved
    assert together.filter(apart.filter().save()).save() == together.filter().save()
    with pytest.raises(cgcompile.EvidenceError, match="lacks a variable"):
        apart.filter(fewer.filter().save())


def test_it_opens_under_new_probabilities_and_a_new_order_of_variables():
    old = networks.faults(3, coupled=True, onset=0.01)
    places = [2, 0, 1, 3, 4, 5]  # of each old variable
    moves = np.array([[0.8, 0.2], [0.1, 0.9]])
    new = Network(
        "other",
        tuple(old.variables[places.index(place)] for place in range(6)),
        tuple(Table(tuple(places[v] for v in table.scope), table.values) for table in old.tables),
        temporal=tuple(TemporalTable(at, ((at, 1),), moves) for at in range(3)),
    )
    belief = after(cgcompile.compile(old), 2)
    last = belief.step(READINGS)
    result = cgcompile.compile(new).filter(belief.save()).step()
    assert result.log10_pe == pytest.approx(last.log10_pe)
    for name in ("f0", "f1", "f2"):
        assert list(result[name].values()) == pytest.approx(list(last[name].values()) @ moves)


def test_other_variables_or_states_are_refused():
    network = networks.faults(2)
    saved = after(cgcompile.compile(network), 1).save()
    renamed = [Variable("g0", ("ok", "bad")), Variable("f0", ("bad", "ok"))]
    for other in [networks.faults(3), *(replace(network, variables=(one, *network.variables[1:])) for one in renamed)]:
        with pytest.raises(cgcompile.EvidenceError, match="other variables or states"):
            cgcompile.compile(other, optimize="size").filter(saved)


@pytest.mark.parametrize(("number", "tolerance"), NUMBERS)
def test_a_belief_starts_from_marginals(number, tolerance):
    model = cgcompile.compile(networks.faults(3, coupled=True, onset=0.1), number=number, inputs="s*", outputs="f[01]")
    given = {"f0": [0.25, 0.75], "f1": {"bad": 0, "ok": 1}, "f2": [0.5, 0.5]}
    result = model.filter(marginals=given).step({"s2": "hi"})
    assert [result[name]["bad"] for name in result] == pytest.approx([0.775, 0.1], abs=tolerance)
    assert result.log10_pe == pytest.approx(math.log10(0.45 * 0.02 + 0.55 * 0.6), abs=tolerance)
    for wrong, words in [
        ({"f0": [0.5, 0.5]}, "'f1' has none"),
        (given | {"s0": [1, 0, 0]}, "'s0' is not carried"),
        (given | {"f2": [0.2, 0.2]}, "sum to one"),
        (given | {"f2": [math.nan, 1]}, "sum to one"),
    ]:
        with pytest.raises(cgcompile.EvidenceError, match=words):
            model.filter(marginals=wrong)


def test_marginals_that_leave_something_out_are_refused_in_c(tmp_path):
    body = """
        const m_marginal_t given[] = {{M_F0_OK, 0.8}, {M_F1_BAD, 1}, {M_F0_BAD, 0.2}, {M_S0_HI, 1}};
        m_belief_t belief;
        for (size_t count = 0; count <= 4; count++) printf("%d", m_init_from(&belief, given, count));
    """
    assert run_c(cgcompile.compile(networks.faults(2), name="m"), tmp_path, body) == "22202"
