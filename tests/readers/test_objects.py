"""Networks that come from Python. Those of pgmpy and pyAgrum are tested in benchmarks/, which has the peers."""

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.readers import from_arrays
from cgcompile.reference.eliminator import infer

STATES = {"a": ["yes", "no"], "b": 3}
TABLES = {"a": [0.5, 0.5], "b": [[0.1, 0.2, 0.7], [0.3, 0.3, 0.4]]}


def test_arrays_are_copied_into_a_network():
    prior = np.array([0.5, 0.499])
    network = from_arrays(STATES, {"b": ["a"]}, TABLES | {"a": prior}, bounds={"b": [0, 1, 2, np.inf]})
    assert (network.variables[1].states, network.variables[1].bounds) == (("0", "1", "2"), (0, 1, 2, np.inf))
    np.testing.assert_allclose(network.tables[1].values, TABLES["b"])
    assert prior[1] == 0.499 and "normalised 1 row" in network.notes[0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"tables": TABLES | {"b": np.transpose(TABLES["b"])}}, r"shape \(2, 3\), not \(3, 2\)"),
        ({"tables": TABLES | {"b": [[1], [1, 0]]}}, "array of numbers"),
        ({"tables": {"b": TABLES["b"]}}, "'a' has no table"),
        ({"parents": {"bb": ["a"]}}, "unknown variable 'bb'; nearest: 'b'"),
        ({"states": STATES | {"a": "yn"}}, "list or count of states"),
        ({"bounds": {"a": [2, 1, 0]}}, "increasing"),
        ({"noisy_or": {"a": ([], 0.1)}}, "second table"),
    ],
)
def test_bad_arrays(change, message):
    with pytest.raises(ModelError, match=message):
        from_arrays(**{"states": STATES, "parents": {"b": ["a"]}, "tables": TABLES} | change)


def test_a_noisy_or_of_sixty_causes_stays_factored():
    causes = [f"c{i}" for i in range(60)]
    arguments = dict.fromkeys([*causes, "e"], ("yes", "no")), {"e": causes}, dict.fromkeys(causes, (0.1, 0.9))
    network = from_arrays(*arguments, noisy_or={"e": ([0.2] * 60, 0.05)})
    assert infer(network, {}).posteriors["e"][1] == pytest.approx(0.95 * 0.98**60)
    general = from_arrays(*arguments, noisy_max={"e": ([[[0.2, 0.8], [0, 1]]] * 60, [0.05, 0.95])})
    assert general.digest == network.digest
