"""No option changes an answer: seeded random networks and options, against enumeration."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.model.tuning import Tuning
from tests import networks
from tests.c_programs import SANITIZERS, run_c

QUERIES = ["pe", "posteriors", "mpe", "map"]


def random_roles(rng, network):
    def some(share):
        return [name for name in network.index if rng.random() < share]

    shares = {"inputs": [0.4, 1], "required": [0, 0.2], "soft": [0, 0.3], "outputs": [0.4, 1]}
    return {role: some(rng.choice(choices)) for role, choices in shares.items()}


@pytest.fixture
def small_limits(monkeypatch):
    """Shrink the tuning's sizes, so that small networks get the nests and kernels that large ones do."""

    def shrink(rng):
        plain = Tuning.of
        changes = {
            "buffer_cells": int(rng.choice([1, 4, 16])),
            "straight_whole": 0,
            "straight_statement": int(rng.choice([0, 8, 48])),
            "memory_floor": 1,
            "memory_weight": float(rng.choice([1, 8])),
            "work_slack": 100,
        }
        monkeypatch.setattr(Tuning, "of", lambda job: replace(plain(job), **changes))

    return shrink


@pytest.mark.parametrize("seed", range(90))
def test_random_options_equal_enumeration(seed, small_limits):
    rng = np.random.default_rng(seed)
    network = networks.random_network(seed, int(rng.integers(1, 11)), noisy=seed % 3 == 0)
    if seed % 5 == 4:
        network = networks.markov_network(seed, scale=rng.choice([1, 1e10, 1e-12]))
    if seed % 2:
        small_limits(rng)
    choices = {
        "number": ["f64", "f32", "int"],
        "optimize": ["size", "balanced", "speed"],
        "cache": ["sub", "sub", "sub", "sub", "none", "live", "complete"],
        "target": ["host", "host", "cortex-m4f", "cortex-m0"],
        "heuristic": ["search", "search", "search", "min-fill", "min-cache"],
    }
    options = {name: str(rng.choice(values)) for name, values in choices.items()} | random_roles(rng, network)
    options["queries"] = rng.permutation(QUERIES)[: rng.integers(1, 5)].tolist()
    if rng.random() < 0.15:
        options["order"] = rng.permutation(list(network.index)).tolist()
    model = cgcompile.compile(network, effort="low", seed=seed, **options)
    for _ in range(12):
        evidence = networks.random_evidence(rng, model.job)
        networks.assert_equals_enumeration(model, evidence, networks.TOLERANCE[options["number"]])


@pytest.mark.parametrize("seed", range(12))
def test_wider_networks_equal_the_eliminator(seed, small_limits):
    rng = np.random.default_rng(seed)
    network = networks.grid(seed, 4, 5, 0.7) if seed % 3 == 0 else networks.random_network(seed, 28, most_states=7)
    if seed % 2:
        small_limits(rng)
    optimize = ["size", "balanced", "speed", "speed"][seed % 4]
    model = cgcompile.compile(
        network, queries=QUERIES[seed % 2 : 3], optimize=optimize, effort="low", method="schedule"
    )
    for share in (0, 0.1, 0.1, 0.2, 0.2):
        evidence = {v.name: str(rng.choice(v.states)) for v in network.variables if rng.random() < share}
        networks.assert_equals_the_eliminator(model, evidence, 1e-9)


SANITIZED = """
    static const int cases[][M_INPUT_COUNT] = {%s};
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        m_workspace_t *workspace = malloc(sizeof *workspace);
        m_evidence_t evidence = {0};
        m_result_t result;
        m_explanation_t best;
        for (size_t v = 0; v < M_INPUT_COUNT; v++) evidence.state[v] = (m_state_t)cases[c][v];
        memset(workspace, c %% 2 ? 0xFF : 0x7F, sizeof *workspace);
        if (m_infer(&evidence, workspace, &result) == M_OK) {
            memset(workspace, c %% 2 ? 0xFF : 0x7F, sizeof *workspace);
            if (m_mpe(&evidence, workspace, &best) != M_OK) return 1;
            printf("%%.17g", ldexp(result.pe.mantissa, result.pe.exponent));
            printf(" %%.17g", ldexp(best.p.mantissa, best.p.exponent));
            for (size_t i = 0; i < M_POSTERIOR_COUNT; i++)
                printf(" %%.17g", (double)result.posterior[i] / M_PROBABILITY(1));
        }
        puts("");
        free(workspace);
    }
"""
MODES = list(itertools.product(["none", "complete", "live", "sub"], ["size", "balanced", "speed"]))


@pytest.mark.parametrize(("seed", "cache", "optimize"), [(seed, *mode) for seed, mode in enumerate(2 * MODES)])
def test_every_mode_equals_enumeration_under_sanitizers(seed, cache, optimize, small_limits, tmp_path):
    rng = np.random.default_rng(seed)
    network = networks.random_network(1000 + seed, count=9)
    number = "f64"
    if seed >= len(MODES):
        small_limits(rng)
        number = ("f64", "f32", "int", "f32")[seed % 4]
    model = cgcompile.compile(
        network, name="m", cache=cache, optimize=optimize, number=number, queries=["posteriors", "mpe"], effort="low"
    )
    cases = [networks.random_evidence(rng, model.job) for _ in range(16)]
    codes = [[v.states.index(case[v.name]) + 1 if v.name in case else 0 for v in network.variables] for case in cases]
    body = SANITIZED % str(codes)[1:-1].replace("[", "{").replace("]", "}")
    printed = run_c(model, tmp_path, body, ["-O1", *SANITIZERS])
    tolerance = networks.TOLERANCE[number]
    for case, line in zip(cases, printed.splitlines(), strict=True):
        table = networks.joint(network, case)
        assert bool(line) == bool(table.sum())
        if line:
            numbers = list(map(float, line.split()))
            assert numbers[:2] == pytest.approx([table.sum(), table.max()], rel=tolerance, abs=0)
            expected = np.concatenate([networks.marginal(table, [axis]) for axis in range(table.ndim)]) / table.sum()
            assert numbers[2:] == pytest.approx(expected, abs=tolerance)
