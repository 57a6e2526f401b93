"""Budgets are met or refused, and change no answer."""

import re
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.budget import flash, ram
from cgcompile.budget.curve import curve
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.pipeline import compile_to_machine
from cgcompile.verify import verify
from cgcompile.verify.boards import BOARDS
from tests import networks
from tests.jobs import random_job, within_least

CHIP = {"target": "cortex-m4f", "effort": "low", "method": "schedule"}


def check_answers(model):
    rng = np.random.default_rng(0)
    for share in (0.1, 0.3, 1.0):
        evidence = {v.name: str(rng.choice(v.states)) for v in model.network.variables if rng.random() < share}
        networks.assert_equals_the_eliminator(model, evidence, 1e-4)


@pytest.mark.parametrize("query", ["posteriors", "mpe"])
def test_less_ram_costs_more_work_down_to_the_least_that_a_refusal_names(query):
    network = networks.grid(0, 5, states=4)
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
    network, options = networks.grid(1, 4, states=3, zeros=0.5), CHIP | {"optimize": "speed", "target": target}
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
    compiled = compile_to_machine(Job.of(networks.grid(0, 6, states=4), Options.of(queries=["pe"], **CHIP)))
    sizes, work = zip(*curve(compiled.build, compiled.planners), strict=True)
    assert len(sizes) >= 3
    assert list(sizes) == sorted(set(sizes), reverse=True)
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
    sizes, plans = flash.footprint, []

    def with_more_stack(program, costs):
        plans.append(program.passes[0].plan)
        used = sizes(program, costs)
        return replace(used, stack=used.stack + 300 * (plans[-1] is not plans[0]))

    monkeypatch.setattr(flash, "footprint", with_more_stack)
    monkeypatch.setattr(ram, "Tuning", None)  # only the last resort, at far more work, starts from a new one
    build = compile_to_machine(Job.of(network, Options.of(**options))).build
    assert build.design.plans[0] is not plans[0]
    assert with_more_stack(build.program, build.costs).ram_bytes <= 5000
    assert build.design.plans[0].nests.work <= 2 * plain.work


@pytest.mark.parametrize("queries", [["mpe"], ["posteriors", "mpe"], ["mpe", "pe", "map"]])
@pytest.mark.parametrize("side", [2, 4])
def test_the_least_ram_that_is_named_for_a_search_is_accepted(queries, side):
    network, options = networks.grid(0, side, states=3), CHIP | {"queries": queries, "method": "branch-and-bound"}
    with pytest.raises(cgcompile.BudgetError, match="ram: 100 bytes") as refusal:
        cgcompile.compile(network, ram=100, **options)
    least = int(re.search(r"the least \D*(\d+)", str(refusal.value))[1])
    assert cgcompile.compile(network, ram=least, **options).report.ram_bytes <= least


def code_of(model):
    """The model's C, less what tells of the options: the comments, and the name that ties it to its header."""
    return re.sub(r"/\*.*?\*/|_is_[0-9a-f]{8}", "", model.files[f"{model.signature.name}.c"], flags=re.DOTALL)


def check_unchanged(network, options, *larger):
    free = cgcompile.compile(network, **options)
    exact = {"flash": free.report.flash_bytes, "ram": free.report.ram_bytes}
    for budgets in (exact, *larger):
        model = cgcompile.compile(network, **options, **budgets)
        assert model.report == free.report, budgets
        assert code_of(model) == code_of(free), budgets


@pytest.mark.parametrize("seed", range(12))
def test_a_budget_that_a_build_meets_leaves_it_as_it_is(seed):
    network, options = random_job(seed, ["cortex-m4f", "cortex-m0", "rv32", "host"][seed % 4])
    check_unchanged(network, options | {"method": "schedule"}, {"flash": "16M", "ram": "16M"})


def test_so_does_one_that_is_met_by_a_build_that_the_chip_has_squeezed():
    check_unchanged(*random_job(348, "atmega328p"))


def test_a_little_flash_to_spare_does_not_cost_the_specialised_code(corpus):
    network = cgcompile.load(corpus / "networks/win95pts.bif.gz")
    free = cgcompile.compile(network, **CHIP).report
    assert free.flash["specialised code"] > 2048
    check_unchanged(network, CHIP, {"flash": free.flash_bytes + 2048})


def test_more_ram_does_not_give_more_work(corpus):
    network = cgcompile.load(corpus / "networks/insurance.bif.gz")
    reports = [cgcompile.compile(network, ram=budget, **CHIP).report for budget in (2300, 2400, 3000, 2**20)]
    work = [report.work for report in reports]
    assert work == sorted(work, reverse=True)
    assert work[0] > work[-1]


def test_the_tightest_flash_that_is_accepted_holds_the_linked_image(corpus, need):
    need(BOARDS["rv32"].compiler.program, BOARDS["rv32"].emulator.program)
    options = {"queries": ["posteriors", "map"], "target": "rv32", "effort": "low"}
    network, budget = cgcompile.load(corpus / "cases/states_300.bif"), 3237
    model = within_least(network, options, {"flash": budget})
    measured = verify(model, 2)
    assert measured.failures == ()
    assert measured.flash_bytes <= model.report.flash_bytes <= model.job.flash
