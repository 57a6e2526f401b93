"""pgmpy's dynamic networks, by way of stand-ins. benchmarks/ has the same cases with pgmpy itself."""

from types import SimpleNamespace

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.readers import from_arrays, load


class DynamicBayesianNetwork:
    """`hum` has the parents `rpm` and `wear`, in that order, and each of those follows its own past."""

    __module__ = "pgmpy.models"

    def __init__(self, speeds, *sensors):
        self.cpds = [cpd([("rpm", 0)], np.eye(speeds)[0]), cpd([("wear", 0)], [1, 0]), *sensors]
        self.cpds += [cpd([("rpm", 1), ("rpm", 0)], np.eye(speeds)), cpd([("wear", 1), ("wear", 0)], np.eye(2))]

    def nodes(self):
        return [(name, time) for time in (0, 1) for name in ("rpm", "wear", "hum")]

    def predecessors(self, node):
        name, time = node
        return [("rpm", time), ("wear", time)] if name == "hum" else [(name, 0)] * time


def cpd(nodes, values):
    values = np.array(values, dtype=float)
    names = {node: list(range(size)) for node, size in zip(nodes, values.shape, strict=True)}
    return SimpleNamespace(variable=nodes[0], variables=nodes, values=values, cardinality=None, state_names=names)


def sensor(loud, time, parents=("wear", "rpm")):
    return cpd([(name, time) for name in ("hum", *parents)], [loud, 1 - loud])


def pgmpy_copy(loud, time):
    """The same numbers under the graph's order of parents, with the state names of the whole model."""
    copy = sensor(loud, time, ("rpm", "wear"))
    copy.state_names |= {("rpm", time): list(range(loud.shape[1])), ("wear", time): [0, 1], ("hum", 1 - time): [0, 1]}
    return copy


def loudness(network):
    """P(hum = 0) by wear and rpm, in the first slice and in the later ones."""
    first, later = network.tables[2], network.temporal[2]
    found = ((first.scope[0], first.values), (later.parents[0][0], later.values))
    return [values[..., 0] if parent == network.index["wear"] else values[..., 0].T for parent, values in found]


@pytest.mark.parametrize("speeds", [2, 3])
@pytest.mark.parametrize("time", [0, 1])
@pytest.mark.parametrize("copied", [False, True])
def test_a_sensor_table_of_one_slice_holds_in_both(speeds, time, copied):
    loud = np.arange(2 * speeds).reshape(2, speeds) / 10
    network = load(DynamicBayesianNetwork(speeds, sensor(loud, time), *[pgmpy_copy(loud, 1 - time)] * copied))
    np.testing.assert_allclose(loudness(network), [loud, loud])
    assert ["the original is used" in note for note in network.notes] == [True] * copied


def test_a_table_that_the_user_gave_for_each_slice_is_kept():
    loud = np.array([[0.1, 0.2], [0.3, 0.4]])
    network = load(DynamicBayesianNetwork(2, sensor(loud, 0), sensor(loud, 1, ("rpm", "wear"))))
    np.testing.assert_allclose(loudness(network), [loud, loud.T])
    assert "it is used as given" in network.notes[0]


def test_long_rows_are_normalised_to_the_same_bits_as_in_an_array():
    """Saved beliefs are tied to those bits."""
    rows = np.random.default_rng(0).dirichlet(np.ones(20), (9, 2))
    sensor = cpd([("hum", 0), ("rpm", 0), ("wear", 0)], np.moveaxis(rows, -1, 0))
    tables = {"rpm": np.eye(9)[0], "wear": [1, 0], "hum": rows}
    plain = from_arrays({"rpm": 9, "wear": 2, "hum": 20}, {"hum": ["rpm", "wear"]}, tables)
    np.testing.assert_array_equal(load(DynamicBayesianNetwork(9, sensor)).tables[2].values, plain.tables[2].values)


def test_refusals():
    loud = np.full((2, 3), 0.5)
    with pytest.raises(ModelError, match="'hum': its table is for 3 states of 'rpm', which has 2"):
        load(DynamicBayesianNetwork(2, sensor(loud, 0)))
    model = DynamicBayesianNetwork(3, sensor(loud, 0))
    model.cpds.pop()
    with pytest.raises(ModelError, match="'wear' has no table in slice 1"):
        load(model)
