"""UAI files whose writers depart from the format's order."""

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.reference.eliminator import infer

DRIP = [[0.6, 0.7, 0.95], [0.01, 0.05, 0.2]]  # by seal and load
AGRUM_MARKOV = "MARKOV\n2 # nbr Nodes\n2 3 \n1 # nbr Factors \n2 0 1 \n\n6 # {0, 1}\n  1 2 \n  3 4 \n  5 6 \n\n"
# Both the rows and the columns of this table sum to 1.
EITHER_WAY = "BAYES\n2\n3 3\n2\n1 0\n2 0 1\n\n3\n1.0 0.0 0.0\n9\n0.0 1.0 0.0 0.0 0.0 1.0 1.0 0.0 0.0"


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n", b" \n"])
@pytest.mark.parametrize(("writer", "name"), [("pyAgrum", "pump.agrum.uai"), ("pgmpy", "pump.pgmpy.uai")])
def test_the_writers_meaning_is_read(sample, read, writer, name, line_end):
    network = read(sample(name).replace(b"\n", line_end), "uai")
    drip = network.tables[0].values[..., 0]
    np.testing.assert_allclose(drip if writer == "pyAgrum" else drip.T, DRIP)
    assert infer(network, {}).posteriors["0"][0] == pytest.approx(0.124)
    assert f"{writer} wrote this file" in network.notes[0]


def test_pyagrum_gives_the_order_of_a_markov_table_in_a_comment(read):
    assert read(AGRUM_MARKOV, "uai").tables[0].values.tolist() == [[1, 3, 5], [2, 4, 6]]
    assert read(AGRUM_MARKOV.replace("{0, 1}", "{1, 0}"), "uai").tables[0].values.tolist() == [[1, 2, 3], [4, 5, 6]]
    with pytest.raises(ModelError, match="pyAgrum wrote this file"):
        read(AGRUM_MARKOV.replace("# {0, 1}", ""), "uai")


def test_a_file_that_may_be_a_writers_is_refused_by_that_name(sample, read):
    with pytest.raises(ModelError, match=r"pyAgrum may have written .* remove the names"):
        read(sample("pump.agrum.uai").replace(b"   #", b" #"), "uai")
    with pytest.raises(ModelError, match=r"pgmpy may have written .* change BAYES to MARKOV"):
        read(EITHER_WAY, "uai")
    with pytest.raises(ModelError, match="pgmpy may have written"):  # its order, but not its numbering of variables
        read("BAYES 2 3 2 2 1 0 2 0 1 3 1 0 0 6 0.1 0.2 0.3 0.9 0.8 0.7", "uai")


@pytest.mark.parametrize(
    "text",
    [
        "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.5 0.5\n4\n0.1 0.9 0.3 0.7",  # laid out as pgmpy would
        "BAYES\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.5 0.5\n4\n0.1 0.0 0.3 0.0\n",  # with evidence folded in
        "BAYES 2 2 2 2 1 0 2 1 0 2 0.5 0.5 4 0.1 0.3 0.9 0.7",  # the child is first in its scope
        "BAYES\n2\n2 2\n2\n1 0 # a\n2 0 1 # b\n2 0.5 0.5 4 0.1 0.9 0.3 0.7",  # with one parent, pyAgrum agrees
        "BAYES\n3\n1 2 2\n3\n1 0 # P(a)\n1 1 # P(b)\n3 0 1 2 # P(c | a, b)\n1 1 2 1 0 4 0.1 0.9 0.3 0.7",
        "MARKOV\n2\n2 2\n2\n1 0\n2 0 1\n\n2\n0.5 0.5\n4\n0.1 0.3 0.9 0.7",
        EITHER_WAY.replace("\n9", "\n\n9"),
    ],
)
def test_other_files_follow_the_format(read, text):
    network = read(text, "uai")
    last = network.tables[-1].values.ravel().tolist()
    assert last == [float(word) for word in text.split()[-len(last) :]]
    assert not network.notes
