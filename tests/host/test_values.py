"""Evidence as numpy and pandas hold it: in single calls, and as a data frame."""

import math
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import cgcompile

STATES = {
    "cause": ["a", "b"],
    "lamp": ["true", "false"],
    "gear": ["1.0", "2.0", "3.0"],
    "bit": 2,
    "volts": ["lo", "hi"],
}
SENSORS = list(STATES)[1:]


@pytest.fixture(scope="module")
def model():
    rng = np.random.default_rng(0)
    tables = {name: rng.dirichlet(np.ones(3 if name == "gear" else 2), 2) for name in SENSORS} | {"cause": [0.4, 0.6]}
    network = cgcompile.from_arrays(STATES, dict.fromkeys(SENSORS, ("cause",)), tables, bounds={"volts": [0, 3.3, 5]})
    return cgcompile.compile(network, inputs=SENSORS, soft=["bit"], queries=["posteriors", "mpe", "map"], effort="low")


@pytest.mark.parametrize("nothing", [math.nan, np.float32("nan"), pd.NA])
def test_nan_and_na_are_missing_readings(model, nothing):
    for query in (model.infer, model.mpe, model.map):
        assert query(dict.fromkeys(STATES, nothing) | {"lamp": "true"}) == query({"lamp": "true"})


@pytest.mark.parametrize(
    ("name", "value", "state"),
    [
        ("gear", 2, "2.0"),
        ("gear", np.int8(3), "3.0"),
        ("gear", "2", "2.0"),
        ("bit", 1.0, "1"),
        ("bit", np.float32(0), "0"),
        ("lamp", False, "false"),
    ],
)
def test_a_value_names_its_state(model, name, value, state):
    for query in (model.infer, model.mpe, model.map):
        assert query({name: value}) == query({name: state})


def test_a_filter_takes_the_same_values():
    tables = {"old": [0.5, 0.5], "now": [[0.9, 0.1], [0.2, 0.8]]}
    network = cgcompile.from_arrays({"old": 2, "now": 2}, {"now": ["old"]}, tables)
    belief = cgcompile.compile(network, slices=["old=now"]).filter()
    belief.step({"now": 1.0})
    assert belief.step({"now": pd.NA})["now"]["1"] == pytest.approx(0.8)


def test_numbers_that_could_be_several_things():
    states = {"twice": ["1.0", "1.00"], "count": ["1234", "5"], "level": 2}
    network = cgcompile.from_arrays(states, tables=dict.fromkeys(states, (0.5, 0.5)), bounds={"level": [0, 10, 20]})
    model = cgcompile.compile(network)
    assert model.infer({"level": 1.0})["level"]["0"] == 1  # a raw reading
    with pytest.raises(cgcompile.EvidenceError, match=r"1 could be state '1\.0' or '1\.00'"):
        model.infer({"twice": 1})
    with pytest.raises(cgcompile.EvidenceError, match=r"no state 1\.234"):  # a float has no separator of thousands
        model.infer({"count": 1.234})


@pytest.mark.parametrize(
    ("name", "cells", "positions"),
    [
        ("lamp", [1, -1, 0], [1, -1, 0]),
        ("lamp", [1, math.nan, 0], [1, -1, 0]),
        ("lamp", pd.array([1, None, 0], "Int8"), [1, -1, 0]),
        ("lamp", ["false", None, "true"], [1, -1, 0]),
        ("lamp", pd.array(["false", None, "true"], "string"), [1, -1, 0]),
        ("lamp", pd.Categorical(["false", None, "true"], ["false", "true"]), [1, -1, 0]),
        ("lamp", pd.array([False, None, True], "boolean"), [1, -1, 0]),
        ("lamp", [False, True, True], [1, 0, 0]),
        ("gear", [3, 1, math.nan], [2, 0, -1]),
        ("gear", [0, 1, 2], [0, 1, 2]),
        ("gear", ["1", "2", "1"], [0, 1, 0]),
        ("volts", [3.5, math.nan, 1.0], [1, -1, 0]),
    ],
)
def test_a_frame_goes_by_its_column_names(model, name, cells, positions):
    states = np.full((3, 5), -1)
    states[:, model.network.index[name]], states[:, 3] = positions, [0, 1, 1]
    batch = model.infer_batch(pd.DataFrame({"bit": [0, 1, 1], name: cells}, index=[7, 7, 2]))
    np.testing.assert_array_equal(batch.posteriors, model.infer_batch(states).posteriors)


def test_a_whole_frame_in_any_order_or_without_names(model):
    states = np.array([[-1, 0, 0, 1, -1], [-1, 1, 2, 0, 1]])
    named = pd.DataFrame(states, columns=list(STATES))
    for frame in (named, named[list(STATES)[::-1]], pd.DataFrame(states)):
        np.testing.assert_array_equal(model.infer_batch(frame).log10_pe, model.infer_batch(states).log10_pe)
    assert model.infer_batch(named[:0]).log10_pe.shape == (0,)


@pytest.mark.parametrize(
    ("frame", "words"),
    [
        (pd.DataFrame({"lamps": [0]}), "column 'lamps' is not a variable .nearest: 'lamp'"),
        (pd.DataFrame([[0, 1]]), "column 0 is not a variable"),
        (pd.DataFrame([[0, 1]], columns=["bit", "bit"]), "are both 'bit'"),
        (pd.DataFrame({"cause": [None, "a"]}), "row 1: 'cause' is not an input"),
        (pd.DataFrame({"lamp": ["true", "tru"]}), "row 1: 'lamp' has no state 'tru'"),
        (pd.DataFrame({"lamp": [0, 1, 2]}), "row 2: 'lamp' has 2 states, so its position cannot be 2"),
        (pd.DataFrame({"lamp": [0, 0.5]}), "row 1: .* cannot be 0.5"),
        (pd.DataFrame({"volts": [3.5, 9]}), "row 1: the reading 9.0 of 'volts' is outside its bounds"),
        (pd.DataFrame({"gear": [1, 2]}), "row 0: 1 could be a value of 'gear' or the position of a state"),
        (pd.DataFrame({"volts": [0, 1]}), "row 1: 1 could be a value of 'volts' or the position"),
    ],
)
def test_bad_frames(model, frame, words):
    with pytest.raises(cgcompile.EvidenceError, match=words):
        model.infer_batch(frame)


def test_default_labels_that_are_also_names_in_another_order():
    model = cgcompile.compile(cgcompile.from_arrays({"1": 2, "0": 2}, tables={"0": [0.1, 0.9], "1": [0.5, 0.5]}))
    assert 10 ** model.infer_batch(pd.DataFrame({"0": [0], "1": [-1]})).log10_pe == pytest.approx([0.1])
    with pytest.raises(cgcompile.EvidenceError, match="names or their positions"):
        model.infer_batch(pd.DataFrame([[0, -1]]))


def test_pandas_is_not_imported():
    subprocess.run([sys.executable, "-c", "import sys, cgcompile.api; sys.exit('pandas' in sys.modules)"], check=True)
