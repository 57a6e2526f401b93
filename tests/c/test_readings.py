"""The C functions that turn raw readings into states."""

import math

import pytest

import cgcompile
from cgcompile.api import Model
from cgcompile.verify import verify
from tests.c_programs import run_c

ASK = """
    static m_workspace_t workspace;
    m_evidence_t evidence = {0};
    m_result_t result;
    m_observe(&evidence, %s);
    if (m_infer(&evidence, &workspace, &result) != M_OK) return 1;
    printf("%%.4f", (double)m_posterior(&result, M_CELL_WEAK) / M_PROBABILITY(1));
"""


def volts(bounds=(2.5, 3.3, 3.7, 4.3), **options):
    network = cgcompile.from_arrays(
        states={"cell": ["weak", "good"], "volts": ["low", "mid", "high"]},
        parents={"volts": ["cell"]},
        tables={"cell": [0.1, 0.9], "volts": [[0.7, 0.2, 0.1], [0.05, 0.25, 0.7]]},
        bounds={"volts": bounds},
    )
    return cgcompile.compile(network, name="m", **options)


@pytest.mark.parametrize(
    ("number", "call", "weak"),
    [
        ("int", "m_state_of_volts_thousandths(3500)", "0.0816"),
        ("int", "m_state_of_volts_thousandths(3299)", "0.6087"),
        ("int", "m_state_of_volts(3)", "0.6087"),
        ("f32", "m_state_of_volts(3.5F)", "0.0816"),
        ("f32", "m_state_of_volts(3.3F)", "0.0816"),
    ],
)
def test_a_reading_between_fractional_bounds(number, call, weak, tmp_path):
    assert run_c(volts(number=number), tmp_path, ASK % call) == weak


@pytest.mark.parametrize("call", ["m_state_of_volts(3.5)", "m_state_of_volts_thousandths(3.5F)"])
def test_a_fraction_under_int_does_not_compile(call, tmp_path):
    with pytest.raises(AssertionError, match="invalid operands"):
        run_c(volts(number="int"), tmp_path, ASK % call)


@pytest.mark.parametrize("number", ["f64", "f32", "int"])
@pytest.mark.parametrize(
    "bounds",
    [
        (-math.inf, -0.0005, 1.1, math.inf),
        (0, 1 / 3, 2 / 3, 1),
        (0, 16_777_217, 16_777_219, 3e9),
        (-1e300, 0.5, 1e200, 1e300),
        (-5e9, -4e9, -3.5e9, -3e9),
    ],
)
def test_awkward_bounds_pass_verify(number, bounds):
    assert verify(volts(bounds, number=number), 1).failures == ()


def test_verify_fails_a_wrong_converter(need):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    model = volts(target="cortex-m0")
    assert verify(model, 1).failures == ()
    files = model.files | {"m.c": model.files["m.c"].replace("INT32_C(3300)", "INT32_C(3301)")}
    assert verify(Model(model.signature, model.report, files, "", "wrong"), 1).failures == tuple(
        f"{where}: m_state_of_volts_thousandths(3300) gives 0x00010000, not 0x00010001"
        for where in ("host", "cortex-m0")
    )


@pytest.mark.parametrize("number", ["f64", "f32"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_nan_is_refused_under_ofast(number, compiler, need, tmp_path):
    need(compiler)
    body = """
        static m_workspace_t workspace;
        m_evidence_t evidence = {0};
        m_result_t result;
        const char *const words[] = {"nan", "-nan", "inf", "-1", "3.5"};
        for (size_t i = 0; i < 5; i++) {
            const m_reading_t number = (m_reading_t)strtod(words[i], NULL);
            printf("%d", m_observe(&evidence, m_state_of_volts(number)));
            printf("%d", m_observe_likelihood(&evidence, M_CELL_WEAK, number));
            evidence = (m_evidence_t){.likelihood = {number, 1}, .weighted = {1}};
            printf("%d ", m_infer(&evidence, &workspace, &result));
        }
    """
    model = volts((0, 3.3, 3.7, math.inf), number=number, soft=["cell"])
    assert run_c(model, tmp_path, body, ["-Ofast"], compiler=compiler) == "222 222 222 222 000 "
