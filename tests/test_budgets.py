"""Budgets are met or refused, and change no answer."""

import re
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile import pipeline as compiler
from cgcompile.budget.planner import Planner
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.pipeline import Compiler
from tests import networks

CHIP = {"target": "cortex-m4f", "effort": "low", "method": "schedule"}


def check_answers(model):
    rng = np.random.default_rng(0)
    for share in (0.1, 0.3, 1.0):
        evidence = {v.name: str(rng.choice(v.states)) for v in model.network.variables if rng.random() < share}
        networks.assert_equals_the_eliminator(model, evidence, 1e-4)


@pytest.mark.parametrize("query", ["pe", "posteriors", "mpe"])
def test_less_ram_costs_more_work_down_to_the_least_that_a_refusal_names(query):
    network = networks.grid(0, 6, states=4)
    with pytest.raises(cgcompile.BudgetError, match=r"least found is \d+, at .* work.*widest at v\d+") as refusal:
        cgcompile.compile(network, queries=[query], ram=100, **CHIP)
    least = int(re.search(r"least found is (\d+)", str(refusal.value))[1])
    reports = []
    for budget in (2**20, 2 * least, least):
        model = cgcompile.compile(network, queries=[query], ram=budget, **CHIP)
        assert model.report.ram_bytes <= budget
        check_answers(model)
        reports.append(model.report)
    assert reports[0].ram_bytes > 3 * least
    assert reports[0].work < reports[2].work


@pytest.mark.parametrize("target", ["host", "cortex-m4f"])
def test_less_flash_down_to_the_least_that_a_refusal_names(target):
    network, options = networks.grid(1, 4, states=6, zeros=0.5), CHIP | {"optimize": "speed", "target": target}
    with pytest.raises(cgcompile.BudgetError, match=r"flash: .* of tables") as refusal:
        cgcompile.compile(network, flash=100, **options)
    least = int(re.search(r"least is (\d+)", str(refusal.value))[1])
    free = cgcompile.compile(network, **options).report.flash_bytes
    for budget in (least, (least + free) // 2):
        model = cgcompile.compile(network, flash=budget, **options)
        assert model.report.flash_bytes <= budget <= free
        check_answers(model)


def test_a_named_chip_is_a_budget():
    with pytest.raises(cgcompile.BudgetError, match="ram: 2048 bytes"):
        cgcompile.compile(networks.chain(200), target="atmega328p", effort="low")


def test_the_curve_trades_memory_for_work():
    compiler = Compiler(Job.of(networks.grid(0, 6, states=4), Options.of(queries=["pe"], **CHIP)))
    ram, work = zip(*compiler.curve(compiler.image()), strict=True)
    assert len(ram) >= 3
    assert list(ram) == sorted(set(ram), reverse=True)
    assert list(work) == sorted(set(work))


@pytest.mark.parametrize(("side", "options"), [(40, {}), (8, {"cache": "none"}), (100, {})])
def test_a_network_that_is_too_wide_is_refused_with_what_would_help(side, options):
    with pytest.raises(cgcompile.BudgetError, match=r"too wide.*fewer inputs"):
        cgcompile.compile(networks.grid(0, side, states=4), effort="low", **options)


def test_required_inputs_cut_a_wide_network():
    network = networks.grid(0, 30, states=3)
    cut = [f"v{at}" for at in range(900) if at % 30 % 3 == 0]
    model = cgcompile.compile(network, inputs=cut, required=cut, outputs=["v1"], effort="low")
    networks.assert_equals_the_eliminator(model, dict.fromkeys(cut, "s1"), 1e-9)


def test_a_stack_that_grows_with_the_plan_does_not_cost_the_plan(monkeypatch):
    network, options = networks.grid(0, 6, states=4), CHIP | {"queries": ["pe"], "ram": 5000}
    plain = cgcompile.compile(network, **options).report
    sizes, first = compiler.footprint, []

    def with_more_stack(image):
        first.append(image.program.queries[0])
        used = sizes(image)
        return replace(used, stack=used.stack + 300 * (image.program.queries[0] is not first[0]))

    monkeypatch.setattr(compiler, "footprint", with_more_stack)
    monkeypatch.setattr(Planner, "smallest", None)  # the last resort, at far more work
    image = Compiler(Job.of(network, Options.of(**options))).image()
    assert with_more_stack(image).ram_bytes <= 5000
    assert image.program.queries[0].nests.work <= 2 * plain.work


@pytest.mark.parametrize("queries", [["mpe"], ["posteriors", "mpe"], ["mpe", "pe", "map"]])
@pytest.mark.parametrize("side", [2, 4])
def test_the_least_ram_that_is_named_for_a_search_is_accepted(queries, side):
    network, options = networks.grid(0, side, states=3), CHIP | {"queries": queries, "method": "branch-and-bound"}
    with pytest.raises(cgcompile.BudgetError, match="ram: 100 bytes") as refusal:
        cgcompile.compile(network, ram=100, **options)
    least = int(re.search(r"the least \D*(\d+)", str(refusal.value))[1])
    assert cgcompile.compile(network, ram=least, **options).report.ram_bytes <= least
