"""Short seeded bursts of both fuzzers, and proof that they notice a broken promise."""

import random

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, Table
from fuzz import generated_target, reader_target
from tests import networks


def test_the_readers_accept_or_refuse_mutated_seeds(tmp_path):
    rng, seeds = random.Random(0), reader_target.seeds()
    assert {seed[0] for seed in seeds if reader_target.check(seed, tmp_path)} == set(range(len(reader_target.KINDS)))
    accepted = [reader_target.check(reader_target.mutated(seed, rng), tmp_path) for seed in seeds * 40]
    assert 0.05 < sum(accepted) / len(accepted) < 0.95


def test_a_reader_that_raises_anything_else_is_a_find(tmp_path, monkeypatch):
    monkeypatch.setattr("cgcompile.readers.bif.read", lambda *_: [][0])
    with pytest.raises(IndexError):
        reader_target.check(b"\0network a {}", tmp_path)


def burst(number, folder, change=lambda source: source):
    generated_target.write(generated_target.random_model(number), folder)
    source = folder / f"{generated_target.NAME}.c"
    source.write_text(change(source.read_text()))
    generated_target.build(folder)
    return generated_target.run(folder, "-runs=1500", "-seed=1")


@pytest.mark.parametrize("number", [1, 2, 12])
def test_generated_entry_points_keep_their_promises(need, tmp_path, number):
    need("clang")
    done = burst(number, tmp_path)
    assert done.returncode == 0 and "Done 1500 runs" in done.stderr, done.stderr[-3000:]


@pytest.mark.parametrize(
    ("fault", "promise"),
    [
        ("if (status != 0U) { result->pe.exponent++; }", "SAME_BYTES(a, before)"),
        ("if (status == 0U) { result->pe.exponent += stale; }", "a->exponent == b->exponent"),
    ],
    ids=["touched result", "stale workspace"],
)
def test_a_broken_promise_is_a_find(need, tmp_path, fault, promise):
    need("clang")
    wrapper = f"""
#undef fuzzed_infer
uint8_t fuzzed_infer(const fuzzed_evidence_t *evidence, fuzzed_workspace_t *workspace, fuzzed_result_t *result) {{
    const uint8_t stale = *(const uint8_t *)workspace, status = sound_infer(evidence, workspace, result);
    {fault}
    return status;
}}"""
    done = burst(4, tmp_path, lambda source: "#define fuzzed_infer sound_infer\n" + source + wrapper)
    assert done.returncode != 0 and promise in done.stderr, done.stderr[-3000:]


def test_an_observed_output_with_a_required_parent():
    """A find: straight-line code moved along the output's table by its evidence twice, and so read past the end."""
    rng, sizes = np.random.default_rng(0), [2, 3, 3]
    tables = [Table(scope, networks.rows(rng, [sizes[v] for v in scope])) for scope in [(0,), (1,), (0, 1, 2)]]
    model = cgcompile.compile(Network("find", networks.variables(sizes), tuple(tables)), required=["v1"])
    for state in ("s0", "s1", "s2"):
        networks.assert_equals_enumeration(model, {"v1": "s0", "v2": state}, 1e-9)


@pytest.mark.parametrize(
    "text",
    [
        "variable " + "long" * 5000 + " { type discrete [1] {a}; } probability (other) { table 1; }",
        "variable \x1b { type discrete [1] {a}; } probability (\x1b | \x1b) { (a) 1; }",
    ],
    ids=["a long known name", "a control character in a cycle"],
)
def test_a_refusal_is_a_short_printable_line(tmp_path, text):
    assert not reader_target.check(b"\0" + text.encode(), tmp_path)
