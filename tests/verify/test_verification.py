"""Every target is executed, and models that were broken on purpose fail."""

import json
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.api import Model
from cgcompile.cli import verify as command
from cgcompile.cli.main import main
from cgcompile.model.errors import BudgetError, ToolError
from cgcompile.model.network import Network, Table
from cgcompile.model.targets import TARGETS
from cgcompile.verify import replies_to, verify
from cgcompile.verify.boards import BOARDS
from cgcompile.verify.chip import Compiler
from cgcompile.verify.objects import contents
from tests import networks

QUERIES = ["pe", "posteriors", "mpe", "map"]
ROLES = {"soft": ["v1"], "required": ["v2"], "outputs": ["v0", "v1", "v4"]}
NUMBERS = [(name, number) for name in TARGETS for number in ("f64", "f32", "int")]
NUMBERS = [(name, number) for name, number in NUMBERS if (TARGETS[name].family, number) != ("avr", "f64")]
CORTEX = [name for name, target in TARGETS.items() if target.family == "arm"]
BIF = "network n {}\nvariable a { type discrete [2] { x, y }; }\nprobability (a) { table 0.25, 0.75; }\n"


@pytest.fixture
def build(need):
    def compiled(network, target, **options):
        if board := BOARDS.get(target):
            need(*(tool.program for tool in (board.compiler, board.emulator) if tool))
        return cgcompile.compile(network, **{"target": target, "name": "m", "optimize": "size"} | options)

    return compiled


def wrapped(model, body, before="", function="infer", result="result"):
    """The model with `body` as one of its functions. It can call the true one as `right()`."""
    belief = ("m_belief_t *belief, ", "belief, ") if function == "step" else ("", "")
    parameters = f"const m_evidence_t *evidence, m_workspace_t *workspace, {belief[0]}m_{result}_t *result"
    source = model.files["m.c"].replace(f"m_status_t m_{function}(", "static m_status_t true_one(")
    source += f"#define right() true_one(evidence, workspace, {belief[1]}result)\n{before}\n"
    source += f"m_status_t m_{function}({parameters})\n{{\n{body}\n}}\n"
    return Model(model.signature, model.report, model.files | {"m.c": source}, "", "sabotaged")


def after(statement):
    return f"m_status_t status = right(); {statement} return status;"


def assert_fails(found, words):
    assert not found.ok
    assert any(words in failure for failure in found.failures), found.failures


@pytest.mark.parametrize(("target", "number"), NUMBERS)
def test_every_target_and_number(build, target, number):
    model = build(networks.random_network(3, count=6), target, number=number, queries=QUERIES, **ROLES)
    found = verify(model, 60)
    assert found.failures == ()
    assert found.impossible_cases and found.bad_cases >= 6 and found.algorithm_p_cases
    assert found.max_error <= found.tolerance == (1e-9 if number == "f64" else 1e-4)
    if target != "host":
        assert 0 < found.stack_bytes < found.ram_bytes - found.workspace_bytes
        assert found.flash_bytes > 1000
        assert (found.cycles if "atmega" in target else found.instructions) == max(found.counts.values()) > 100


@pytest.mark.parametrize("cc", [None, "clang"])
@pytest.mark.parametrize("target", CORTEX)
def test_fast_code_from_both_compilers_on_every_cortex(build, need, target, cc):
    need("clang")
    model = build(networks.grid(0, 3, states=4), target, optimize="speed", effort="low", soft=["v4"])
    assert verify(model, 12, cc=cc).failures == ()


@pytest.mark.parametrize("cc", [None, "clang"])
@pytest.mark.parametrize("target", CORTEX)
def test_the_flags_give_the_hardware_that_the_plan_counts_on(need, tmp_path, target, cc):
    need("arm-none-eabi-gcc", "clang")
    compiler, without_a_helper = Compiler.of(TARGETS[target], "-O2", cc), []
    for number, c_type in (("f32", "float"), ("f64", "double")):
        (tmp_path / "square.c").write_text(f"{c_type} square({c_type} x) {{ return x * x; }}")
        compiler.compile("square.c", "square.o", tmp_path)
        if not any("mul" in name for name in contents(tmp_path / "square.o").undefined):
            without_a_helper.append(number)
    assert tuple(without_a_helper) == TARGETS[target].hardware


@pytest.mark.parametrize(("target", "status"), [("cortex-m4f", "IMPOSSIBLE, not OK"), ("cortex-m4", "crashed")])
def test_the_fpu_is_off_for_a_chip_without_one(build, target, status):
    on_chip = '#ifdef __arm__\n__asm__ volatile(".inst.w 0xEEB00A40"); /* vmov.f32 s0, s0 */\n#endif\nreturn 1;'
    found = verify(wrapped(build(networks.chain(2), target), on_chip), [{}])
    assert any(failure.startswith(target) and status in failure for failure in found.failures), found.failures


@pytest.mark.parametrize("cc", [None, "clang"])
def test_the_m55_runs_vector_code_far_into_its_flash(build, need, cc):
    need("clang")
    far = '__attribute__((naked, noinline)) static void far(void) { __asm__("b 1f\\n .space 1 << 20\\n 1: bx lr"); }'
    add = '__asm__ volatile("vdup.32 q0, %0\\n vadd.f32 q0, q0, q0\\n vmov %0, s3" : "+r"(bits) :: "d0", "d1");'
    body = f"uint32_t bits = 0x3F800000U; far(); {add} return bits == 0x40000000U ? right() : M_IMPOSSIBLE;"
    model = build(networks.chain(2), "cortex-m55")
    on_chip = wrapped(
        model, f"#ifdef __arm__\n{body}\n#else\nreturn right();\n#endif", f"#ifdef __arm__\n{far}\n#endif"
    )
    found = verify(on_chip, 4, cc=cc, cflags="-Os")
    assert found.failures == ()
    assert found.flash_bytes > 2**20


@pytest.mark.parametrize("target", ["host", "cortex-m0", "cortex-m4f", "cortex-m55", "rv32", "atmega2560"])
def test_filters_and_their_self_test(build, target):
    found = verify(build(networks.random_dynamic_network(1), target, soft=["v1"], self_test=True), 50)
    assert found.failures == ()
    assert target == "host" or set(found.counts) == {
        "filter",
        "self_test",
        "save_belief",
        "load_belief",
        "log_likelihood",
    }


def test_a_small_filter_on_an_uno(build):
    assert verify(build(networks.permanent_fault(), "atmega328p", soft=["sensor"], self_test=True), 20).failures == ()


@pytest.mark.parametrize("target", ["atmega328p", "atmega2560"])
def test_parts_and_a_gaussian_sensor_in_program_memory(build, target):
    options = {"inputs": ["s0", "g"], "outputs": ["f0", "f1"], "gaussian": "g=f1:3.7/0.05,3.4/0.1"}
    model = build(networks.faults(3), target, **options)
    assert len(model.report.parts) == 2
    assert verify(model, 12).failures == ()


@pytest.mark.parametrize("network", [networks.markov_network(2, scale=1e30), networks.random_network(4, noisy=True)])
def test_factors_and_noisy_max(build, network):
    assert verify(build(network, "host", queries=QUERIES), 30).failures == ()


@pytest.mark.parametrize("number", ["f32", "f64"])
def test_a_rerun_makes_no_unaligned_access(build, number):
    model = build(networks.chain(150, right=1 - 1e-8), "cortex-m7", number=number, inputs=["o*"], outputs=["h0"])
    evidence = {f"o{step}": "ab"[step % 2] for step in range(150)}
    assert model.report.wide_pass
    assert verify(model, [evidence]).failures == ()


@pytest.mark.parametrize("target", ["cortex-m7", "cortex-m33", "cortex-m55"])
def test_an_unaligned_access_fails(build, target):
    touch = "(void)*(volatile uint32_t *)((uintptr_t)workspace | (volatile uintptr_t){1});"
    assert_fails(verify(wrapped(build(networks.random_network(3), target), after(touch)), 2), "crashed")


def test_a_rare_posterior_that_is_lost_fails(build):
    network = Network("rare", networks.variables([2]), (Table((0,), np.array([1e-20, 1])),))
    assert_fails(verify(wrapped(build(network, "host"), after("result->posterior[0] = 0;")), [{}]), "gives 1e-20")


def test_tables_past_64_kb_on_the_atmega2560(build):
    rng = np.random.default_rng(0)
    tables = [Table((0,), networks.rows(rng, [70]))]
    tables += [Table((at - 1, at), networks.rows(rng, [70, 70])) for at in range(1, 6)]
    model = build(Network("wide", networks.variables([70] * 6), tuple(tables)), "atmega2560", queries=["pe"])
    found = verify(model, 8)
    assert found.failures == ()
    assert found.flash_bytes > 90_000


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (after("if (!status) result->posterior[0] += 1e-8;"), "posterior of 'v0'"),
        (after("if (!status) result->posterior[0] = 0.0 / 0.0;"), "posterior of 'v0'"),
        (after("if (!status) result->pe.exponent++;"), "the eliminator gives"),
        (after("if (!status) result->pe.exponent++;"), "Algorithm P gives"),
        (after("result->pe.exponent = 0;"), "changed the result"),
        (after("status = (status == M_BAD_EVIDENCE) ? M_IMPOSSIBLE : status;"), "IMPOSSIBLE, not BAD_EVIDENCE"),
        (after("((volatile char *)workspace)[sizeof *workspace] = 1;"), "outside the workspace"),
        ("return workspace->registers[0] ? M_IMPOSSIBLE : right();", "IMPOSSIBLE, not OK"),
    ],
)
def test_wrong_answers_fail(build, body, words):
    assert_fails(verify(wrapped(build(networks.random_network(3), "host"), body), 12), words)


@pytest.mark.parametrize(
    ("statement", "words"),
    [("result->state[0] = 3 - result->state[0];", "the returned states have"), ("result->state[0] = 0;", "one state")],
)
def test_wrong_explanations_fail(build, statement, words):
    model = build(networks.chain(2), "host", queries=["mpe"])
    assert_fails(verify(wrapped(model, after(f"if (!status) {statement}"), "", "mpe", "explanation"), 4), words)


@pytest.mark.parametrize(
    ("statement", "words"),
    [("if (status) belief->total_exponent++;", "or the belief"), ("if (!status) belief->total_exponent++;", "all the")],
)
def test_wrong_beliefs_fail(build, statement, words):
    assert_fails(verify(wrapped(build(networks.permanent_fault(), "host"), after(statement), "", "step"), 6), words)


@pytest.mark.parametrize(
    ("target", "before", "statement", "words"),
    [
        ("cortex-m0", "static volatile int calls;", "calls++;", "data or bss"),
        ("atmega328p", "const char text[] = {1, 2};", "", "data or bss"),
        ("cortex-m0", "int rand(void);", "rand();", "compiler helpers: rand"),
        ("cortex-m0", "", "volatile float x = 3; x *= x;", "helpers: __aeabi_fmul"),
        ("rv32", "", "volatile float x = 3; x *= x;", "helpers: __mulsf3"),
        ("cortex-m0", "", "if (!status && sizeof(void *) == 4) result->pe.mantissa ^= 1;", "bits differ"),
        ("cortex-m0", "", "volatile char big[900]; big[0] = 1;", "over the plan's"),
        ("cortex-m0", "", "if (sizeof(void *) == 4) __builtin_trap();", "crashed"),
        ("rv32", "", "if (sizeof(void *) == 4) __builtin_trap();", "crashed"),
        ("atmega328p", "", "if (sizeof(void *) == 2) ((void (*)(void))0x7000)();", "crashed"),
    ],
)
def test_broken_promises_fail(build, target, before, statement, words):
    assert_fails(verify(wrapped(build(networks.chain(2), target), after(statement), before), 4), words)


def test_measured_sizes_are_held_to_the_budgets(build):
    model = build(networks.chain(2), "cortex-m3", ram="1K", flash="8K")
    padding = "const char m_padding[9000] = {1};"
    found = verify(
        wrapped(model, after("volatile char big[1100]; for (int i = 0; i < 1100; i++) big[i] = 1;"), padding), 4
    )
    assert_fails(found, "over the budget of 8,192")
    assert_fails(found, "over the budget of 1,024")


ARM_LOOP = 'uint32_t n = TURNS; __asm__ volatile(".syntax unified\\n1: subs %0, #1\\n bne 1b" : "+l"(n) :: "cc");'
RISCV_LOOP = 'uint32_t n = TURNS; __asm__ volatile("1: addi %0, %0, -1\\n bnez %0, 1b" : "+r"(n));'
AVR_LOOP = 'uint32_t n = TURNS; __asm__ volatile("1: subi %A0, 1\\n sbci %B0, 0\\n sbci %C0, 0\\n brne 1b" : "+d"(n));'


@pytest.mark.parametrize(
    ("target", "loop", "each"),
    [
        *((name, ARM_LOOP, 2) for name in CORTEX),
        ("rv32", RISCV_LOOP, 2),
        ("atmega328p", AVR_LOOP, 5),
    ],
    ids=lambda value: str(value)[:10],
)
def test_counts_are_exact_beyond_a_wrap_of_the_clock(build, target, loop, each):
    turns = "#define TURNS (1U + ((uint32_t)evidence->state[0] << 21))"
    model = wrapped(build(networks.chain(2), target), f"{loop} return 1;", turns)
    short, *long = (one["posteriors"].count for one in replies_to(model, [{}, {"h0": "a"}, {"h0": "b"}]))
    assert 5 < short < 200
    assert [count - short for count in long] == [each << 21, each << 22]


@pytest.mark.parametrize(
    ("target", "count"), [*((name, 2) for name in CORTEX), ("rv32", 2), ("atmega328p", 5), ("atmega2560", 6)]
)
def test_a_bare_return_has_no_overhead(build, target, count):
    [replies] = replies_to(wrapped(build(networks.chain(2), target), "return 1;"), [{}])
    assert replies["posteriors"].count == count
    assert replies["posteriors"].stack_bytes == {"atmega328p": 2, "atmega2560": 3}.get(target, 0)


@pytest.mark.parametrize("target", BOARDS)
def test_the_clocks_reach_1e11(target):
    clock, count = BOARDS[target].clock, 10**11 + 12345
    coarse, fine = int(count * clock.coarse_rate), int(count * clock.fine_rate)
    assert clock.count(coarse % 2**32, fine % 2**clock.fine_bits) == count


def test_given_evidence_is_answered_on_the_chip(build):
    model = build(networks.chain(2), "cortex-m4f", soft=["o1"])
    cases = [{"o0": "a"}, {"o1": [1e-60, 3e-60]}]
    for evidence, replies in zip(cases, replies_to(model, cases), strict=True):
        expected = model.infer(evidence)
        assert replies["posteriors"].log10_p == pytest.approx(expected.log10_pe, abs=1e-5)
        assert replies["posteriors"].posteriors["h1"] == pytest.approx(list(expected["h1"].values()), abs=1e-5)
    assert verify(model, cases).ok


def test_a_model_too_large_for_the_board_is_refused(build):
    model = build(networks.chain(2), "cortex-m3")
    with pytest.raises(BudgetError, match="mps2-an385 has"):
        verify(Model(model.signature, replace(model.report, flash_bytes=2**25), model.files, "", "large"))


@pytest.mark.parametrize(
    ("target", "hidden", "package"),
    [
        ("cortex-m0", "arm-none-eabi-gcc", "gcc-arm-none-eabi"),
        ("cortex-m0", "qemu-system-arm", "qemu-system-arm"),
        ("rv32", "qemu-system-riscv32", "qemu-system-misc"),
        ("atmega328p", "avr-gcc", "gcc-avr"),
    ],
)
def test_a_missing_tool_names_its_package(build, monkeypatch, target, hidden, package):
    model = build(networks.chain(2), target)
    monkeypatch.setattr("shutil.which", lambda program: None if program == hidden else program)
    with pytest.raises(ToolError, match=f"{hidden} was not found.*apt install {package}"):
        verify(model)


def test_a_missing_header_names_its_package(build, monkeypatch):
    model = build(networks.chain(2), "atmega328p")
    monkeypatch.setenv("CC", "cc -nostdinc")
    with pytest.raises(ToolError, match="apt install libsimavr-dev"):
        verify(model)


def test_the_command(tmp_path, need, capsys, monkeypatch):
    need("arm-none-eabi-gcc", "qemu-system-arm")
    (tmp_path / "m.bif").write_text(BIF)
    words = ["verify", str(tmp_path / "m.bif"), "--cases", "7"]
    assert main([*words, "--target", "cortex-m4f", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found.keys() >= {"max_error", "flash_bytes", "ram_bytes", "stack_bytes", "instructions"}
    assert (found["ok"], found["cases"]) == (True, 7)
    assert main([*words[:-1], "0"]) == 2
    compiled = command.compiled
    monkeypatch.setattr(command, "compiled", lambda job: wrapped(compiled(job), "return M_IMPOSSIBLE;"))
    assert main([*words, "--name", "m"]) == 1
    output = capsys.readouterr()
    assert "FAILED" in output.out and "IMPOSSIBLE, not OK" in output.err


@pytest.mark.parametrize("number", ["f32", "int"])
def test_specialised_code_reads_its_tables_on_the_atmega2560(build, number):
    network = networks.random_network(1, count=8, most_states=3)
    model = build(network, "atmega2560", number=number, optimize="speed", required=["v0", "v1", "v2"])
    assert verify(model, 12).failures == ()
