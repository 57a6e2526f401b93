"""Netica's empty entries, impossible rows and disconnected links."""

import re

import numpy as np
import pytest

from cgcompile.model.errors import ModelError
from cgcompile.readers import reachable
from cgcompile.reference.eliminator import infer
from tests import networks


def net(**nodes):
    return "bnet n {\n" + "".join(f"node {name} {{ {fields} }};\n" for name, fields in nodes.items()) + "};"


def test_an_empty_title_keeps_its_place(sample, read):
    network = read(sample("empty_title_shift.dne"), "dne")
    assert network.variables[1].states == ("0", "warn", "trip")
    np.testing.assert_allclose(infer(network, {}).posteriors["alarm"], [0.9, 0.1, 0])
    states = [variable.states for variable in read(sample("empty_titles.dne"), "dne").variables]
    assert states == [("worn", "good"), ("yes", "no"), ("early", "1", "late")]


@pytest.mark.parametrize(
    ("fields", "states"),
    [
        ('statetitles = (, , "c");', ("0", "1", "c")),
        ('statetitles = ("a", "b,,", );', ("a", "b,,", "2")),
        ("statetitles = (,,);", ("0", "1", "2")),
        ('statetitles = ("a"); numstates = 3;', ("a", "1", "2")),
        ('statetitles = (, "b", ); discrete = FALSE; levels = (0, 1, 2, 3);', ("0 to 1", "b", "2 to 3")),
        ("states = (a, , c);", ("a", "1", "c")),
        ("states = (a, b, c, );", ("a", "b", "c")),
        ("states = (a, b, ); numstates = 3;", ("a", "b", "2")),
        ("levels = (5, , 7);", ("5", "1", "7")),
    ],
)
def test_empty_entries_in_any_place(read, fields, states):
    assert read(net(x=f"{fields} probs = (0.2, 0.3, 0.5);"), "dne").variables[0].states == states


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ("states = (a, b); parents = (p); probs = ((, 0.2), (, 0.9));", "expected 4 numbers in all, found 2"),
        ("states = (a, , b); probs = (0.1, 0.9);", "expected 3 numbers in all, found 2"),
        ("states = (a, b); parents = (p); functable = (, b);", "row (0): the resulting state is missing"),
        ("discrete = FALSE; levels = (0, , 2); probs = (1);", "one of its levels is empty"),
        ("states = (a, b); parents = (, p); probs = (1, 0, 0, 1);", "link 1 into 'x' is disconnected"),
        ("kind = DISCONNECTED; states = (a, b);", "the link from 'x' is disconnected"),
        ("states = (a, b); parents = (p); probs = ((1, 0), (@imposs, 1));", "'@imposs' is not a finite number"),
        ("states = (a, b); probs = (@imposs, @imposs);", "'x': the row is marked impossible, but it can occur"),
        ("states = (a, b); parents = (p); functable = (a, @imposs);", "row (1): the row is marked impossible, but"),
    ],
)
def test_refusals(read, fields, message):
    with pytest.raises(ModelError, match=re.escape(message)):
        read(net(p="numstates = 2; probs = (0.5, 0.5);", x=fields), "dne")


def test_a_disconnected_link_is_named(sample, read):
    with pytest.raises(ModelError, match=re.escape(":5: the link 'seal' (from 'X_seal_1') into 'drip' is disconn")):
        read(sample("stub_link.dne"), "dne")


def test_an_impossible_row(sample, read):
    answer = infer(read(sample("imposs_row.dne"), "dne"), {"drip": "yes"})
    np.testing.assert_allclose([10**answer.log10_pe, *answer.posteriors["seal"]], [0.125, 0.64, 0.36, 0])


@pytest.mark.parametrize(
    "table",
    [
        "probs = (((1, 0), (@imposs, @imposs)), ((@imposs, @imposs), (0, 1)));",
        "probs = (((1), (@imposs)), ((@imposs), (0)));",
        "functable = ((#0, @imposs), (@imposs, #1));",
    ],
)
def test_rows_that_only_a_common_cause_rules_out(read, table, monkeypatch):
    copy = "numstates = 2; parents = (a); functable = (#0, #1);"
    text = net(a="numstates = 2; probs = (0.3, 0.7);", b=copy, c=copy, d=f"numstates = 2; parents = (b, c); {table}")
    np.testing.assert_allclose(infer(read(text, "dne"), {}).posteriors["d"], [0.3, 0.7])
    monkeypatch.setattr(reachable, "_MOST_WORK", 100)
    with pytest.raises(ModelError, match="'d' has rows marked impossible, and the network is too large to prove"):
        read(text, "dne")


def test_reachable_rows_are_those_that_enumeration_finds():
    unreachable = 0
    for seed in range(30):
        network = networks.random_network(seed, count=7)
        joint, reachability = networks.joint(network, {}), reachable.Reachability(network, {})
        for parents in ((6, 2, 4), (5, 3)):
            expected = np.einsum(joint, range(7), parents).ravel() > 0
            np.testing.assert_array_equal(reachability.rows(parents), expected)
            unreachable += np.count_nonzero(~expected)
    assert unreachable > 30
