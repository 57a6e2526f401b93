"""What is particular to BIF, NET, DNE, DSC and UAI."""

import math
import re

import numpy as np
import pytest

from cgcompile.model.errors import EvidenceError, ModelError
from cgcompile.readers import uai_evidence


def test_javabayes_tables_have_the_child_slowest(read):
    text = """network "n" { property url http://example.org/a; }
    probability ( "b \\"1\\"" "a" ) { table 0.1 0.2 0.3 0.9 0.8 0.7 ; }  /* before its variables */
    variable "a" { type discrete[3] { "x, y" "}" "//" }; property "position = (1; 2)" ; }
    variable "b \\"1\\""{ type discrete[2] { t f }; }
    probability ( "a" ) { default 1 0 0; }"""
    network = read(text, "bif")
    assert [(v.name, v.states) for v in network.variables] == [("a", ("x, y", "}", "//")), ('b "1"', ("t", "f"))]
    np.testing.assert_allclose(network.tables[1].values, [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]])


@pytest.mark.parametrize("state", ["very weak", "(0_5]", "[5_9)", ">=7.5", "a/b", "table"])
def test_bare_bif_names_may_hold_spaces_and_brackets(baseline, read, state):
    network = read(baseline("bif").replace("weak", state).replace("load", "motor load (A)"), "bif")
    assert network.variables[0].states == ("ok", state)
    assert network.variables[1].name == "motor load (A)"


def test_a_wrong_count_of_states_is_noted(baseline, read):
    (note,) = read(baseline("bif").replace("[ 3 ] { idle", "[ 2 ] { idle"), "bif").notes
    assert "'load' declares [2] states but lists 3" in note


@pytest.mark.parametrize(
    ("extension", "old", "new", "message"),
    [
        ("bif", "(weak, cruise)", "(weak, idle)", ":26: variable 'sag', row (weak, idle): given twice"),
        ("bif", "(weak, cruise) 0.25, 0.45, 0.3;", "", "row (weak, cruise): the probabilities are missing"),
        ("bif", "(weak, cruise)", "(weak, cruse)", "'load' has no state 'cruse'; nearest: 'cruise'"),
        ("bif", "(weak, cruise)", "(weak)", "each parent: expected 2, found 1"),
        ("bif", "| cell, load", "| cell, lod", "unknown parent of 'sag': 'lod'; nearest: 'load'"),
        ("bif", "| cell, load", "| cell, cell", "parent 'cell' twice"),
        ("bif", "( load ) {\n  table", "( cell ) {\n  table", "'cell' has a second table"),
        ("bif", "( cell ) {\n  table", "( cell | warn ) {\n  default", "cycle: cell -> sag -> warn -> cell"),
        ("bif", "( cell ) {\n  table", "( cell | cell ) {\n  default", "cycle: cell -> cell"),
        ("bif", "(none) 0.99", "table 1 1 1 0 0 0; (none) 0.99", "given twice"),
        ("bif", "variable warn", "variable sag", ":12: variable 'sag' is declared twice"),
        ("bif", "{ off, on }", "{ on, on }", "state 'on' twice"),
        ("bif", "discrete [ 2 ] { off, on }", "continuous", "'warn' is of type 'continuous'"),
        ("net", "node warn", "continuous node warn", ":34: variable 'warn': expected normal (MEAN, VARIANCE)"),
        ("net", "node warn", "discrete decision warn", ":16: 'warn' is a decision node"),
        ("net", "node warn", "instance warn : Lamp ()", "'warn' is an instance"),
        ("net", "data = (0.9 0.1)", "model_data = (Distribution(9, 1))", "'cell': the table is given only as an expr"),
        ("net", "data = (0.9 0.1);", "data = (0.9 0.1); data = (1 0);", "'data' is given twice"),
        ("net", "(warn | sag)", "(warn sag)", "for one variable"),
        ("dne", "warn {\n\tkind = NATURE", "warn {\n\tkind = UTILITY", "'warn' is a utility node"),
        ("dne", "parents = (sag);", "parents = (sag); delays = ((1));", "'warn': links with a time delay"),
        ("dne", "parents = (sag)", "parents = (TITLE1)", "'TITLE1' is a constant node"),
        ("dne", "probs = (0.9, 0.1)", 'equation = "p(cell) = 1"', "only as an equation"),
        ("dne", "((0.99), (0.6), (0.1))", "((0.9, 0.1), (0.6))", "expected 6 numbers in all, found 3"),
        ("dsc", "// function", "function", ":10: variable 'sag' uses function 'max'"),
        ("dsc", "node load", "stray node load", ":3: expected 'node', 'probability' or another block"),
        ("dsc", "(1, 2)", "(1, 3)", "'load' has no state '3'"),
        ("uai", "0.45", "-1", ":17: factor 2: '-1' is negative"),
        ("uai", "18\n", "17\n", ":16: factor 2 declares 17 numbers, but its scope needs 18"),
        ("uai", "2 2 3\n", "2 2 4\n", ":8: expected a variable of factor 3, a whole number from 0 to 3, found '4'"),
        ("uai", "2 2 3\n", "2 2 2\n", "a variable twice"),
        ("uai", "0.1 0.9", "0.1", "ends before the end of factor 3"),
        ("uai", "0.1 0.9", "0.1 0.9 1", "more after the last factor"),
    ],
)
def test_refusals(baseline, read, extension, old, new, message):
    assert old in baseline(extension)
    with pytest.raises(ModelError, match=re.escape(message)):
        read(baseline(extension).replace(old, new), extension)


def test_hugin_intervals_numbers_and_a_lone_class(read):
    text = """class c { inputs = (); HR_Desc = "100% {sure}";
    node t { states = ("" ""); subtype = interval; state_values = (-infinity 0 1e1); }  % two intervals
    discrete node n { states = ("" ""); subtype = number; state_values = (3 5); }
    potential (t |) { experience = (7); data = (0.5 0.5); }
    potential (n | t) { model_data = (Binomial(1, 0.5)); data = ((1 0) (0 1)); } }"""
    network = read(text, "net")
    interval, numbered = network.variables
    assert (interval.states, interval.bounds) == (("-infinity to 0", "0 to 1e1"), (-math.inf, 0, 10))
    assert (numbered.states, numbered.bounds) == (("3", "5"), None)
    assert "stored table is used" in network.notes[0]


@pytest.mark.parametrize(
    ("fields", "states", "bounds", "results"),
    [
        ("states = (a, b); functable = (b, #0, a);", ("a", "b"), None, [1, 0, 0]),
        ("levels = (1, 0); functable = (0, 1, 1);", ("1", "0"), None, [1, 0, 0]),
        ("discrete = FALSE; levels = (0, 5, 9); functable = (5, 4.9, 9);", ("0 to 5", "5 to 9"), (0, 5, 9), [1, 0, 1]),
        ("discrete = FALSE; levels = (9, 5, 0); functable = (6, 1, 9);", ("9 to 5", "5 to 0"), None, [0, 1, 0]),
        ("discrete = FALSE; levels = (0, 0, 9); functable = (0, 1, 9);", ("0 to 0", "0 to 9"), None, [0, 1, 1]),
        ('statetitles = ("a b", "c"); functable = (#1, #1, #0);', ("a b", "c"), None, [1, 1, 0]),
    ],
)
def test_netica_levels_and_function_tables(read, fields, states, bounds, results):
    text = f"bnet n {{ node p {{ numstates = 3; probs = (1, 0, 0); }}; node c {{ parents = (p); {fields} }}; }};"
    network = read(text, "dne")
    assert (network.variables[1].states, network.variables[1].bounds) == (states, bounds)
    np.testing.assert_array_equal(network.tables[1].values, np.eye(2)[results])
    assert bool(network.notes) == ("FALSE" in fields and not bounds)


def test_findings_saved_by_netica_are_noted(baseline, read):
    (note,) = read(baseline("dne").replace("numcases = 1", "evidence = deep"), "dne").notes
    assert "not applied ('sag')" in note


def test_uai_factors_are_kept_as_given(read):
    network = read("# note\nMARKOV 3 2 1 2 2 0 # a constant\n2 1 0 1 7 2 3.5 0", "uai")
    assert [(table.scope, table.values.tolist()) for table in network.tables] == [((), 7), ((1, 0), [[3.5, 0]])]
    assert [(v.name, v.states) for v in network.variables] == [("0", ("0", "1")), ("1", ("0",)), ("2", ("0", "1"))]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("", [{}]),
        ("0", [{}]),
        ("1\n0", [{}]),
        ("1 3 0", [{"3": "0"}]),
        ("1\n1 3 0", [{"3": "0"}]),
        ("2\n1 2\n0 0", [{"1": "2", "0": "0"}]),
        ("2\n1 2 0\n0", [{"2": "0"}, {}]),
        ("2\n1 2 0\n2 1 2 3 1", [{"2": "0"}, {"1": "2", "3": "1"}]),
    ],
)
def test_uai_evidence_layouts(baseline, read, save, text, expected):
    assert uai_evidence.read(save(text, "e.evid"), read(baseline("uai"), "uai")) == expected


@pytest.mark.parametrize("text", ["1 4 0", "1 3 2", "2 0 0 0 1", "3 0 0", "1 x 0", "nan", "1 1 0 0 0 0"])
def test_bad_uai_evidence(baseline, read, save, text):
    with pytest.raises(EvidenceError, match=r"e\.evid:1: "):
        uai_evidence.read(save(text, "e.evid"), read(baseline("uai"), "uai"))
