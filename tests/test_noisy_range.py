"""Noisy-MAX nodes whose parameters multiply to less than a double can hold, or add to less than its last bit."""

from pathlib import Path

import numpy as np
import pytest

import cgcompile
from cgcompile.reference import eliminator
from tests.networks import TOLERANCE

TEMPORAL = """<smile><nodes>
<cpt id="y" dynamic="plate"><state id="on"/><state id="off"/><probabilities>0 1</probabilities></cpt></nodes>
<dynamic><noisymax id="y" order="1"><state id="on"/><state id="off"/><parents>y</parents>
<parameters>{}</parameters></noisymax></dynamic></smile>"""


def rare(small, causes):
    """y is 1 with probability `small ** (causes + 1)`."""
    parents = [f"a{i}" for i in range(causes)]
    node = ([[[1, small], [1, small]]] * causes, [1, small])
    tables = dict.fromkeys(parents, (0.5, 0.5))
    return cgcompile.from_arrays(dict.fromkeys([*parents, "y"], 2), {"y": parents}, tables, noisy_max={"y": node})


@pytest.mark.parametrize("number", TOLERANCE)
@pytest.mark.parametrize(("power", "causes"), [(-200, 1), (-200, 3), (-161, 2)])
def test_rare_evidence_is_possible(power, causes, number):
    network, expected = rare(10.0**power, causes), power * (causes + 1)
    assert eliminator.infer(network, {"y": "1"}).log10_pe == pytest.approx(expected, abs=1e-9)
    for order in (None, list(network.index)):
        model = cgcompile.compile(network, number=number, order=order, queries=["posteriors", "mpe"], effort="low")
        assert model.infer({"y": "1"}).log10_pe == pytest.approx(expected, abs=TOLERANCE[number])
        assert model.mpe({"y": "1"}).log10_p == pytest.approx(expected + causes * np.log10(0.5), abs=TOLERANCE[number])


def test_the_leak_has_a_helper_only_where_it_needs_one():
    assert list(rare(1e-100, 2).factored.index)[3:] == ["y (causes 1 to 1)"]
    assert list(rare(1e-200, 2).factored.index)[3:] == ["y (leak)", "y (causes 1 to 1)"]


def test_the_reference_spans_the_range_of_doubles():
    network = cgcompile.load(Path(__file__).parent / "readers" / "data" / "markov_span.uai")
    assert eliminator.infer(network, {"0": "1"}).log10_pe == pytest.approx(-200, abs=1e-9)


@pytest.fixture
def temporal(tmp_path):
    def load(parameters):
        (tmp_path / "model.xdsl").write_text(TEMPORAL.format(parameters))
        return cgcompile.load(tmp_path / "model.xdsl")

    return load


@pytest.mark.parametrize("onset", [1e-13, 1e-20, 1e-300])
def test_a_full_table_keeps_a_rare_onset(temporal, onset):
    np.testing.assert_allclose(temporal(f"1 0 0 1 {onset} 1").temporal[0].values, [[1, 0], [onset, 1]], rtol=1e-9)


def test_a_full_table_that_would_underflow_is_refused(temporal):
    with pytest.raises(cgcompile.ModelError, match="'y': a product of its noisy-MAX parameters is too small"):
        temporal("1 1e-200 0 1 1 1e-200")


def test_an_ordinary_full_table_keeps_the_digest_that_saved_beliefs_hold(temporal):
    assert temporal("0.7 0.3 0 1 0.001 0.999").digest[:16] == "b8672d39cb9cdd58"
