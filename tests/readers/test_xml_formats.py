"""What is particular to XMLBIF and XDSL."""

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.reference.eliminator import infer

OLD_XMLBIF = """<?XML VERSION="1.0"?>
<BIF><NETWORK>
<VARIABLE><NAME>a</NAME><TYPE>discrete</TYPE><VALUE>x</VALUE><VALUE>y</VALUE>
<PROPERTY>fast = a[0,1.5,4]</PROPERTY></VARIABLE>
<VARIABLE><NAME> b </NAME><TYPE>discrete</TYPE><VALUE>x</VALUE><VALUE>y</VALUE></VARIABLE>
<PROBABILITY><FOR>a</FOR><TABLE>1 0</TABLE></PROBABILITY>
<PROBABILITY><FOR>b</FOR><GIVEN>a</GIVEN>{}</PROBABILITY>
</NETWORK></BIF>"""

DYNAMIC = """<smile><nodes>
<cpt id="site"><state id="a"/><state id="b"/><probabilities>0.5 0.5</probabilities></cpt>
<cpt id="wear" dynamic="plate"><state id="yes"/><state id="no"/><parents>site</parents>
<probabilities>0.1 0.9 0.2 0.8</probabilities></cpt>
</nodes><dynamic numslices="3">
<cpt id="wear" order="1"><parents>wear</parents><probabilities>1 0 0.6 0.4 1 0 0.2 0.8</probabilities></cpt>
</dynamic></smile>"""

NOISY = """<smile><nodes>
<cpt id="p"><state id="a"/><state id="b"/><state id="c"/><probabilities>0.2 0.3 0.5</probabilities></cpt>
<noisymax id="n"><state id="high"/><state id="low"/><state id="none"/><parents>p</parents>
<strengths>1 2 0</strengths>
<parameters>0.6 0.3 0.1  0.2 0.2 0.6  0 0 1
0 0.1 0.9</parameters></noisymax>
</nodes></smile>"""


@pytest.mark.parametrize(
    "table",
    [
        "<TABLE>0.1 0.3 <!-- y --> 0.9 0.7</TABLE>",
        "<DEFAULT><TABLE>0.1 0.9</TABLE></DEFAULT><ENTRY><VALUE>y</VALUE><TABLE>0.3 0.7</TABLE></ENTRY>",
    ],
)
def test_xmlbif_0_2(read, table):
    network = read(OLD_XMLBIF.format(table), "xml")
    np.testing.assert_allclose(network.tables[1].values, [[0.1, 0.9], [0.3, 0.7]])
    assert [variable.bounds for variable in network.variables] == [(0, 1.5, 4), None]


def test_xdsl_saved_by_pyagrum_is_refused_where_the_order_of_parents_matters(baseline, read):
    with pytest.raises(ModelError, match="'sag': pyAgrum may have transposed"):
        read(baseline("xdsl").replace("<genie ", '<genie app="aGrUM 3.3.1" '), "xdsl")
    assert read(NOISY.replace("</nodes>", '</nodes><extensions><genie app="aGrUM"/></extensions>'), "xdsl").noisy


def test_noisy_max_rows_are_put_in_state_order(read):
    network = read(NOISY, "xdsl")
    np.testing.assert_allclose(network.noisy[0].links[0], [[0, 0, 1], [0.6, 0.3, 0.1], [0.2, 0.2, 0.6]])
    np.testing.assert_allclose(infer(network, {"p": "b"}).posteriors["n"], [0.6, 0.31, 0.09])


def test_temporal_tables_span_ordinary_parents_first_and_static_nodes_persist(read):
    site, wear = read(DYNAMIC, "xdsl").temporal
    assert (site.parents, site.values.tolist()) == (((0, 1),), [[1, 0], [0, 1]])
    assert wear.parents == ((0, 0), (1, 1))
    np.testing.assert_allclose(wear.values[0, 1], [0.6, 0.4])


def test_a_temporal_noisy_max_is_expanded(read):
    noisy = """<noisymax id="wear" order="1"><parents>wear</parents><strengths>0 1 0 1</strengths>
    <parameters>0.5 0.5 0 1 1 0 0 1 0.2 0.8</parameters></noisymax>"""
    network = read(DYNAMIC.replace(DYNAMIC.splitlines()[5], noisy), "xdsl")
    np.testing.assert_allclose(network.temporal[1].values, read(DYNAMIC, "xdsl").temporal[1].values)


def test_deterministic_nodes_and_intervals(read):
    node = """<deterministic id="d"><state/><state/><intervals>0 1 inf</intervals></deterministic>"""
    with pytest.raises(ModelError, match="needs one <resultingstates>"):
        read(NOISY.replace("</nodes>", f"{node}</nodes>"), "xdsl")
    node = """<deterministic id="d"><state id="u"/><state id="v"/><intervals>0 1 inf</intervals>
    <parents>p</parents><resultingstates>v u v</resultingstates></deterministic>"""
    network = read(NOISY.replace("</nodes>", f"{node}</nodes>"), "xdsl")
    assert network.tables[1].values.tolist() == [[0, 1], [1, 0], [0, 1]]
    assert network.variables[2].bounds == (0, 1, np.inf)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (DYNAMIC.replace('order="1"', 'order="2"'), ":6: variable 'wear' has a temporal arc of order '2'"),
        (DYNAMIC.replace('id="site"', 'id="site" dynamic="init"'), ":2: 'site' is marked 'init'"),
        (DYNAMIC.replace(' dynamic="plate"', ""), "not on the plate"),
        (NOISY.replace("noisymax", "noisyadder"), ":3: 'n' is a noisy-adder"),
        (NOISY.replace("noisymax", "decision"), ":3: 'n' is a decision node"),
        (NOISY.replace("1 2 0", "1 1 0"), "<strengths> must list"),
        (NOISY.replace("0 0.1 0.9", "0 0.1 0.5"), ":6: variable 'n', leak: the probabilities sum to 0.6"),
        (NOISY.replace("0.6 0.3 0.1", "0.6 0.3 0.3"), ":5: variable 'n', row 'p' = 'b': "),
        (NOISY.replace("0 0.1 0.9", ""), "9 noisy-MAX parameters, not 12"),
        (OLD_XMLBIF.replace("<VARIABLE>", '<VARIABLE TYPE="decision">'), ":3: 'a' is of type 'decision'"),
        (OLD_XMLBIF.replace("</BIF>", "<NETWORK/></BIF>"), "needs one <network>, and has 2"),
    ],
    ids=range(11),
)
def test_refusals(read, text, message):
    with pytest.raises(ModelError, match=message):
        read(text, "xml")
