"""The generated C as a firmware engineer meets it: warnings, symbols, names, and the header's functions."""

import itertools
import re
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.c import names
from cgcompile.machine.structs import size_of
from cgcompile.model.network import Network, Table, Variable
from cgcompile.model.targets import TARGETS
from cgcompile.queries.record import POSTERIORS
from tests import networks
from tests.c_programs import SANITIZERS, STRICT, run_c, shell

EVERYTHING = {"queries": ["pe", "posteriors", "mpe", "map"], "soft": ["v1"], "required": ["v2"], "self_test": True}
JOBS = [
    (networks.random_network(4, count=12), EVERYTHING | {"outputs": ["v0", "v3"]}),
    (networks.grid(0, 4, states=5, zeros=0.7), {"bounds": {"v0": [-np.inf, 1, 2, 3, 4, np.inf]}}),
    (networks.random_dynamic_network(1), {"self_test": True}),
    (networks.random_network(0, count=1), {"inputs": [], "outputs": []}),
]
VARIANTS = [
    (job, number, optimize)
    for at, (number, optimize) in enumerate(itertools.product(networks.TOLERANCE, ["size", "balanced", "speed"]))
    for job in (at % 4, (at + 1 + at // 4) % 4)
]


@pytest.mark.parametrize(("job", "number", "optimize"), VARIANTS)
def test_clean_standalone_objects(job, number, optimize, need, tmp_path):
    need("gcc", "clang", "arm-none-eabi-gcc")
    network, options = JOBS[job]
    arm = ["arm-none-eabi-gcc", *TARGETS["cortex-m4f"].cpu_flags]
    for target, compilers in (
        ("host", [["gcc", "-O2"], ["clang", "-O2"]]),
        ("cortex-m4f", [[*arm, "-Os"], [*arm, "-O2"]]),
    ):
        cgcompile.compile(
            network, name="m", number=number, optimize=optimize, target=target, effort="low", **options
        ).write(tmp_path)
        for compiler in compilers:
            shell([*compiler, "-std=c99", *STRICT, "-fno-pic", "-fno-stack-protector", "-c", "m.c"], tmp_path)
            for kind, symbol in re.findall(r" (\w) (\S+)$", shell(["nm", "m.o"], tmp_path), re.MULTILINE):
                assert kind in "tTrRU", f"{symbol} is writable data"
                assert kind != "U" or re.fullmatch("__aeabi_(?!mem).*", symbol), f"{compiler} needs {symbol}"
                assert kind not in "TR" or symbol.startswith("m_")


def test_two_models_with_different_numbers_link_into_one_cpp_program(need, tmp_path):
    need("g++")
    for name, number in (("one", "f64"), ("two", "int")):
        cgcompile.compile(networks.chest_clinic(), name=name, number=number, optimize="size").write(tmp_path / name)
        shell(["gcc", "-c", *(tmp_path / name).glob("*.c")], tmp_path)
    program = """
        NAME_workspace_t workspace_NAME; NAME_evidence_t evidence_NAME = {}; NAME_result_t result_NAME;
        NAME_observe(&evidence_NAME, UPPER_XRAY_YES);
        if (NAME_infer(&evidence_NAME, &workspace_NAME, &result_NAME) != UPPER_OK) return 1;
        std::printf("%.9f ", double(NAME_posterior(&result_NAME, UPPER_LUNG_NO)) / UPPER_PROBABILITY(1));
    """
    body = "".join(program.replace("NAME", name).replace("UPPER", name.upper()) for name in ("one", "two"))
    (tmp_path / "main.cpp").write_text(
        f'#include <cstdio>\n#include "one/one.h"\n#include "two/two.h"\nint main() {{{body}}}'
    )
    shell(["g++", *STRICT, "main.cpp", "one.o", "two.o", "-o", "main"], tmp_path)
    table = networks.joint(networks.chest_clinic(), {"xray": "yes"})
    expected = networks.marginal(table, [3])[1] / table.sum()
    assert list(map(float, shell(["./main"], tmp_path).split())) == pytest.approx([expected] * 2, abs=1e-6)


AWKWARD = [
    "<7.5",
    ">=7.5",
    "x__1",
    "x_1",
    "X_1",
    "int",
    "ok",
    "",
    "*/ #error x /*",
    "a\\",
    "??/",
    "a\nb",
    "25°C",
    "温度",
    '"',
    "-1",
    "1",
]


def test_any_name_gives_distinct_identifiers_and_stays_text(need, tmp_path):
    need("clang")
    named = [Variable(name, tuple(AWKWARD)) for name in [*AWKWARD, "x", "x_1_1", "L" * 300, "L" * 301]]
    tables = tuple(Table((at,), networks.rows(np.random.default_rng(at), [len(AWKWARD)])) for at in range(len(named)))
    model = cgcompile.compile(
        Network("*/ 9 lives", tuple(named), tables), outputs=["int", "*/ #error x /*"], optimize="size"
    )
    constants = list(model.signature.constants.values())
    assert len({constant[:63] for constant in constants}) == len(named) * (len(AWKWARD) + 1)
    assert all(re.fullmatch("[A-Z](_?[A-Z0-9])*", constant) for constant in constants)
    assert model.signature.constants["x_1", "1"] == "MODEL_9_LIVES_X_1_1"
    model.write(tmp_path)
    assert all(text.isascii() for text in model.files.values())
    for compiler in ("gcc", "clang"):
        shell([compiler, "-std=c99", *STRICT, "-fsyntax-only", "model_9_lives.c"], tmp_path)


@pytest.mark.parametrize(("stem", "name"), [("Pack v2", "pack_v2"), ("float", "model_float"), ("???", "model")])
def test_a_default_name_is_safe(stem, name):
    assert names.model_name(None, stem) == name


CHECK = '#define CHECK(x) if (!(x)) { printf("line %d: %s", __LINE__, #x); return 1; }'


@pytest.mark.parametrize("number", networks.TOLERANCE)
def test_the_headers_functions(number, tmp_path):
    clinic = networks.chest_clinic()
    sure = Table((5, 6), np.eye(2))  # xray repeats either
    model = cgcompile.compile(
        replace(clinic, tables=(*clinic.tables[:6], sure, clinic.tables[7])),
        name="m",
        number=number,
        inputs=["xray", "either"],
        required=["smoke"],
        soft=["dysp"],
        outputs=["lung"],
        queries=["posteriors", "map"],
        bounds={"xray": [-10, 2.5, 100]},
    )
    half, bad = ("(m_scaled_t){1, -1}", "(m_scaled_t){1, 20000}") if number == "int" else ("0.5F", "NAN")
    body = f"""
        static m_workspace_t workspace;
        const m_evidence_t nothing = {{0}};
        m_evidence_t evidence = nothing;
        m_result_t result, before;
        m_explanation_t best;
        memset(&result, 0x5A, sizeof result);
        memcpy(&before, &result, sizeof result);
        CHECK(m_infer(&evidence, &workspace, &result) == M_BAD_EVIDENCE)
        CHECK(m_observe(&evidence, M_SMOKE_YES) == M_OK)
        CHECK(m_observe(&evidence, m_state_of_xray(2)) == M_OK)
        CHECK(m_observe(&evidence, M_EITHER_NO) == M_OK)
        CHECK(m_infer(&evidence, &workspace, &result) == M_IMPOSSIBLE)
        CHECK(memcmp(&result, &before, sizeof result) == 0)
        m_forget(&evidence, M_EITHER);
        CHECK(m_observe_likelihood(&evidence, M_DYSP_NO, {half}) == M_OK)
        CHECK(m_infer(&evidence, &workspace, &result) == M_OK)
        CHECK(m_posterior(&result, M_XRAY_YES) < 0 && m_posterior(&result, M_LUNG) < 0)
        CHECK(m_map(&evidence, &workspace, &best) == M_OK)
        CHECK(m_chosen(&best, M_LUNG_YES) != m_chosen(&best, M_LUNG_NO) && !m_chosen(&best, M_XRAY_YES))
        CHECK(m_state_of_xray(-10) == M_XRAY_YES && m_state_of_xray(3) == M_XRAY_NO)
        CHECK(m_state_of_xray(100) == M_XRAY_NO)
        const m_constant_t refused[] = {{M_LUNG_YES, M_XRAY, m_state_of_xray(101), m_state_of_xray(-11), 0xFFFF0000U}};
        for (size_t i = 0; i < 7; i++) {{
            m_evidence_t spoilt = evidence;
            if (i < 5) CHECK(m_observe(&spoilt, refused[i]) == M_BAD_EVIDENCE)
            if (i == 5) CHECK(m_observe_likelihood(&spoilt, M_DYSP_NO, {bad}) == M_BAD_EVIDENCE)
            if (i == 6) CHECK(m_observe_likelihood(&spoilt, M_XRAY_NO, {half}) == M_BAD_EVIDENCE)
            CHECK(m_infer(&spoilt, &workspace, &before) == M_BAD_EVIDENCE)
        }}
        printf("%.9f %zu %zu %zu", (double)m_posterior(&result, M_LUNG_YES) / M_PROBABILITY(1), M_WORKSPACE_BYTES,
               sizeof evidence, sizeof result);
    """
    posterior, *sizes = run_c(model, tmp_path, body, SANITIZERS, CHECK).split()
    table = networks.joint(model.network, {"smoke": "yes", "xray": "yes", "dysp": [1, 0.5]})
    assert float(posterior) == pytest.approx(networks.marginal(table, [3])[0] / table.sum(), abs=1e-6)
    signature = model.signature
    assert list(map(int, sizes)) == [
        model.report.workspace_bytes,
        size_of(signature.evidence, model.job.target),
        size_of(signature.results[POSTERIORS], model.job.target),
    ]


@pytest.mark.parametrize("number", networks.TOLERANCE)
@pytest.mark.parametrize("job", [0, 2])
def test_the_self_test_passes_until_a_table_or_the_arithmetic_is_damaged(job, number, tmp_path):
    network, options = JOBS[job]
    model = cgcompile.compile(network, name="m", number=number, optimize="size", **options)
    body = 'static m_workspace_t workspace; printf("%d", m_self_test(&workspace));'
    assert run_c(model, tmp_path, body) == "0"
    sound = model.files
    last_bit = {"f64": "* (1 + 0x1p-50)", "f32": "* (1 + 0x1p-22F)", "int": "+ 1"}[number]
    table = re.sub(r"(cgc_entry_t cgc_\w+\[\d+\] = \{[^}]*?[.x]\w*[1-9]\w*)", rf"\1 {last_bit}", sound["m.c"], count=1)
    sweeps = {  # whichever the compiler chose, each forgets to add
        name: re.sub(pattern, damage, sound[name])
        for name, pattern, damage in [
            ("cgc_walk.h", r"CGC_IN\(accumulate\)", "CGC_IN(product)"),
            ("cgc_native.h", r"cgc_plain_fma\((.*), .*\);", r"cgc_plain_fma(\1, CGC_ZERO);"),
        ]
        if name in sound
    }
    for damaged in ({"m.c": table}, sweeps):
        assert all(text != sound[name] for name, text in damaged.items())
        model.files = sound | damaged
        assert run_c(model, tmp_path, body) == "5"
