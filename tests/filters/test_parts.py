"""How a belief is split: into independent parts, and by clusters."""

import re
import shlex
from dataclasses import replace

import numpy as np
import pytest

import cgcompile
from cgcompile.model.job import Job
from cgcompile.model.network import Table, TemporalTable, Variable
from cgcompile.model.options import Options
from cgcompile.verify import verify
from tests import networks
from tests.filters.test_steps import assert_follows_the_unrolled_network

JOB = {"inputs": "s*", "outputs": "f*"}


def parts_of(network, **options):
    job = Job.of(network, Options.of(**options))
    return [" ".join(job.network.variables[variable].name for variable in group) for group in job.parts.groups]


def under_a_mode(lag):
    """Three faults whose onset depends on a mode, in the same step or in the one before."""
    plain, rng = networks.faults(3), np.random.default_rng(0)
    moves = [TemporalTable(at, ((6, lag), (at, 1)), networks.rows(rng, [2, 2, 2])) for at in range(3)]
    return replace(
        plain,
        variables=(*plain.variables, Variable("mode", ("idle", "busy"))),
        tables=(*plain.tables, Table((6,), np.array([0.3, 0.7]))),
        temporal=(*moves, TemporalTable(6, ((6, 1),), networks.rows(rng, [2, 2]))),
    )


def test_only_what_can_be_observed_ties_faults_together():
    network = networks.faults(4, coupled=True)
    assert parts_of(network) == ["f0 f1 f2 f3"]
    assert parts_of(network, inputs="s0,s2", outputs="f*,s1") == ["f0 f1", "f2 f3"]
    assert parts_of(network, inputs="s0", outputs="f3") == ["f0 f1", "f3"]
    assert parts_of(network, required="f1") == ["f0", "f1", "f2 f3"]


@pytest.mark.parametrize("lag", [0, 1])
def test_a_required_input_cuts_the_graph_and_its_past_does_too(lag):
    assert parts_of(under_a_mode(lag)) == ["f0 f1 f2 mode"]
    model = cgcompile.compile(under_a_mode(lag), required="mode", outputs=["f*", "mode"][: 1 + lag])
    assert model.report.parts == [["f0"], ["f1"], ["f2"], ["mode"]]
    assert_follows_the_unrolled_network(model, lag, 1e-9)


def test_wide_constants_are_apart_or_dropped(corpus):
    network = cgcompile.load(corpus / "reports/wide_constants.xdsl")
    assert parts_of(network, inputs="y3", outputs="k3") == ["k3"]
    model = cgcompile.compile(network, inputs="y*", outputs="k*", target="cortex-m4f")
    assert model.report.ram_bytes < 8000
    assert_follows_the_unrolled_network(model, 0, 1e-6)


@pytest.mark.parametrize("size", [1, 2])
def test_clusters_are_the_method_of_boyen_and_koller(size):
    network, rng = networks.faults(4, coupled=True, onset=0.05), np.random.default_rng(size)
    model = cgcompile.compile(network, clusters=[["f0", "f1"], ["f2", "f3"]] if size == 2 else "f0", **JOB)
    belief, joint, total = model.filter(), None, 0.0
    for _ in range(12):
        states = rng.integers(3, size=4)
        result = belief.step({f"s{at}": network.variables[4 + at].states[state] for at, state in enumerate(states)})
        if joint is None:
            joint = np.einsum("a,b,c,d", *(table.values for table in network.tables[:4]))
        else:
            joint = np.einsum("abcd,aA,bB,cC,dD->ABCD", joint, *(table.values for table in network.temporal))
        seen = (table.values[..., state] for table, state in zip(network.tables[4:], states, strict=True))
        joint = np.einsum("abcd,ab,bc,cd,d->abcd", joint, *seen)
        total, joint = total + np.log10(joint.sum()), joint / joint.sum()
        singles = [networks.marginal(joint, [at]) for at in range(4)]
        assert result.log10_pe == pytest.approx(total, abs=1e-9)
        assert [own["bad"] for own in result.values()] == pytest.approx([own[1] for own in singles], abs=1e-9)
        pairs = np.multiply.outer(networks.marginal(joint, [0, 1]), networks.marginal(joint, [2, 3]))
        joint = pairs if size == 2 else np.einsum("a,b,c,d", *singles)


def test_only_clusters_that_cut_something_are_called_approximate():
    cut = cgcompile.compile(networks.faults(4, coupled=True, onset=0.05), name="m", clusters=["f0,f1", "f2,f3"], **JOB)
    found = verify(cut, 32)
    assert cut.report.approximate and "APPROXIMATE." in cut.files["m.h"] and "M_APPROXIMATE 1" in cut.files["m.h"]
    assert found.ok and found.approximate and 0 < found.mean_approximation_error < found.approximation_error < 1
    assert found.approximation_error > 1e-3 > found.max_error
    whole = cgcompile.compile(networks.faults(4), name="m", clusters=["f0,f1"], **JOB)
    assert not whole.report.approximate and "M_APPROXIMATE 0" in whole.files["m.h"]


@pytest.mark.parametrize(
    ("clusters", "words"),
    [(["f0,f1", "f1,f2"], "'f1' is in two groups"), (["f0,s0"], "'s0' is not carried"), (["f0,f9"], "matches 'f9'")],
)
def test_clusters_that_cannot_work_are_refused_by_name(clusters, words):
    with pytest.raises(cgcompile.OptionError, match=words):
        cgcompile.compile(networks.faults(3, coupled=True), clusters=clusters)


def test_clusters_need_a_filter():
    with pytest.raises(cgcompile.OptionError, match="for a filter"):
        cgcompile.compile(networks.chain(2), clusters="h0")


@pytest.mark.parametrize(("count", "options"), [(40, {}), (16, {"ram": "3K", "target": "cortex-m4f"})])
def test_a_refusal_suggests_clusters_that_fit(count, options):
    network, options = networks.faults(count, coupled=True), options | JOB | {"effort": "low"}
    with pytest.raises(cgcompile.BudgetError, match="depend on each other") as refusal:
        cgcompile.compile(network, **options)
    clusters = shlex.split(re.search("--clusters (.*)", str(refusal.value))[1])
    assert clusters[0].startswith("f0,f1")
    assert cgcompile.compile(network, clusters=clusters, **options).report.approximate
