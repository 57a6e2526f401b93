"""A filter that never forgets, after 1e8 steps."""

import math

import numpy as np
import pytest

import cgcompile
from cgcompile.api import Model
from cgcompile.model.job import Job
from cgcompile.model.network import Network, Table, TemporalTable, Variable
from cgcompile.model.options import Options
from cgcompile.reference.long_run import after_many_steps
from cgcompile.reference.stepwise import Stepwise
from cgcompile.reference.unroll import filtered
from cgcompile.verify import verify
from tests import networks
from tests.c_programs import run_c

STEPS = 10**8
RUN = """
    static m_workspace_t workspace;
    m_evidence_t evidence = {0};
    m_belief_t belief;
    m_result_t result;
    m_init(&belief);
    %s
    for (long step = 0; step < %d; step++) {
        if (m_step(&evidence, &workspace, &belief, &result) != M_OK) return 1;
    }
    printf("%%.17g", (double)m_posterior(&result, M_FAULT_YES) / (double)M_PROBABILITY(1));
"""


def slow_onset(onset, hit=0.5):
    """A permanent fault that begins with this probability in each step, and a sensor that hardly notices."""
    named = (Variable("fault", ("no", "yes")), Variable("sensor", ("quiet", "loud")))
    tables = (Table((0,), np.array([0.999, 0.001])), Table((0, 1), np.array([[0.5, 0.5], [1 - hit, hit]])))
    return Network("m", named, tables, temporal=(TemporalTable(0, ((0, 1),), np.array([[1 - onset, onset], [0, 1]])),))


def test_no_readings(tmp_path):
    model = cgcompile.compile(slow_onset(1e-8), outputs=["fault"], target="cortex-m4f")
    right = 1 - 0.999 * math.exp((STEPS - 1) * math.log1p(-1e-8))
    assert float(run_c(model, tmp_path, RUN % ("", STEPS))) == pytest.approx(right, abs=1e-6)


def test_weak_readings(tmp_path):
    model = cgcompile.compile(slow_onset(1e-8, hit=0.5 + 4e-9), outputs=["fault"], target="cortex-m0")
    # The odds of the fault follow odds' = (odds + onset) * ratio / (1 - onset).
    ratio = (0.5 + 4e-9) / 0.5
    growth = math.log(ratio) - math.log1p(-1e-8)
    odds = ratio * 0.001 / 0.999 * math.exp((STEPS - 1) * growth)
    odds += 1e-8 * math.exp(growth) * math.expm1((STEPS - 1) * growth) / math.expm1(growth)
    printed = run_c(model, tmp_path, RUN % ("m_observe(&evidence, M_SENSOR_LOUD);", STEPS))
    assert float(printed) == pytest.approx(odds / (1 + odds), abs=1e-6)


def test_a_weak_gaussian_sensor(tmp_path):
    # A float's rounding of either density would move the odds by a factor of e^0.3 in this many steps.
    steps, gap = 5 * 10**6, 4e-7
    model = cgcompile.compile(slow_onset(0), gaussian=f"g=fault:0/1,{gap}/1", outputs=["fault"], target="cortex-m4f")
    odds = 0.001 / 0.999 * math.exp(steps * (3.5 * gap - gap**2 / 2))
    printed = run_c(model, tmp_path, RUN % ("m_observe_reading(&evidence, M_G, 3.5F);", steps))
    assert float(printed) == pytest.approx(odds / (1 + odds), abs=1e-6)


@pytest.mark.parametrize("seed", range(6))
def test_the_reference_of_long_runs_equals_the_unrolled_network(seed):
    network = networks.random_dynamic_network(seed)
    job = Job.of(network, Options())
    step, start = job.transition, Stepwise(job.transition, job.parts.groups)
    evidence = {"v1": np.linspace(0.2, 3, network.sizes[1]).tolist()}
    for steps in (2, 3, 13):
        right = filtered(network, step.before, [evidence] * steps, list(network.index)).posteriors
        for name, posterior in after_many_steps(start, evidence, steps, list(network.index)).items():
            assert posterior == pytest.approx(right[name], abs=1e-12)


@pytest.mark.parametrize("number", ["f32", "int"])
def test_verify_sees_a_drift_that_its_short_cases_do_not(number):
    model = cgcompile.compile(slow_onset(1e-8), soft=["sensor"], number=number)
    found = verify(model, 16)
    assert found.failures == ()
    assert found.long_run_steps >= 10**6
    header = model.files["cgc_filter.h"]
    short = header.replace("cgc_set(&cell, next->high, next->low,", "cgc_set(&cell, next->high, 0U,")
    assert short != header
    failures = verify(
        Model(model.signature, model.report, model.files | {"cgc_filter.h": short}, "", "short"), 16
    ).failures
    assert failures
    assert all("steps)" in failure for failure in failures)
