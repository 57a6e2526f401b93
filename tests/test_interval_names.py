"""`bounds` against states that are named as intervals."""

import re
from math import inf

import numpy as np
import pytest

import cgcompile
from cgcompile.model.interval_names import contradicted_state


@pytest.mark.parametrize(
    ("names", "agree", "differ", "state"),
    [
        ("0 to 10|10 to 20", [0, 10, 20], [0, 12, 20], 0),
        ("0 to 10|10 to 20", [-inf, 10, inf], [0, 10, 21], 1),
        ("0 to 10|10 to 20", [0, 0.01, 0.02], [0, 100, 200], 0),
        ("0 to 10|10 to 20", [0, 1e7, 2e7], [0, 10, 20000], 1),
        ("2.5 to 3.3|3.3 to 4.3", [2500, 3300, 4300], [2500, 3500, 4300], 0),
        ("0 to 0.33|0.33 to 0.67", [0, 1 / 3, 2 / 3], [0, 0.35, 2 / 3], 0),
        ("0 to 0.3333333|0.3333333 to 1", [0, 333, 1000], [0, 330, 1000], 0),
        ("0 to 12300|12300 to 1.5e+04", [0, 12345, 15400], [0, 12400, 15000], 0),
        ("-infinity to -1|-1 to 1e1", [-5, -1, 10], [-5, 1, 10], 0),
        ("[0;10[|[10;20]", [0, 10, 20], [1, 10, 20], 0),
        ("(0;1.5[|[1.5;3[|[3;7)", [-9, 1.5, 3, 99], [0, 1.5, 4, 7], 1),
        ("(0,5]|(5,10]", [1, 6, 11], [0, 7, 10], 0),
        ("<7.5|>=7.5", [0, 7.5, 30], [0, 8, 30], 0),
        ("≤5|>5", [0, 6, 9], [0, 4, 9], 0),
        ("<0|>=0", [-9, 0, 9], [-9, 5, 9], 0),
        ("<5|5-12|12+", [0, 5, 12, 50], [0, 5, 15, 50], 1),
        ("'(-inf-4.66]'|(4.66-INF)", [-inf, 4.6612, inf], [0, 5, 9], 0),
        ("(-3.2--1.5]|(-1.5-0]", [-3.2, -1.5, 0], [-3.2, -1, 0], 0),
        ("0-9|10-19", [0, 10, 20], [0, 9, 19], 1),
        ("0-9|10-19", [-0.5, 9.5, 19.5], [0, 11, 20], 0),
        ("0-9|10-19", [0, 10000, 19000], [0, 10, 25], 1),
        ("0-4.9|5-9.9", [0, 5, 10], [0, 5, 11], 1),
        ("0-5|10-15", [0, 7.5, 15], [0, 12, 15], 0),
        ("0|1-5|6 or more", [0, 1, 6, 99], [0, 1, 8, 99], 1),
        ("normal|above 38", [30, 38, 45], [30, 37, 45], 1),
        ("<20%|(20,60]|>= 60 %", [0, 0.2, 0.6, 1], [0, 20, 50, 100], 1),
        ("0 to 3 V|3 to 5 V", [0, 3000, 5000], [0, 2000, 5000], 0),
        ("0<=x<5|5<=x<9", [0, 5, 9], [0, 6, 9], 0),
        ("<500|1.000-2.000", [0, 1000, 2000], [0, 3000, 4000], 0),
    ],
)
def test_bounds_that_agree_and_bounds_that_do_not(names, agree, differ, state):
    assert contradicted_state(names.split("|"), agree) is None
    assert contradicted_state(names.split("|"), differ) == state


@pytest.mark.parametrize(
    ("names", "bounds"),
    [
        (">=7.5|<7.5", [0, 7.5, 20]),
        (">=7.5|<7.5", [-inf, 7.5, inf]),
        ("10 to 20|0 to 10", [0, 10, 20]),
        ("9 to 5|5 to 0", [0, 5, 9]),
        ("12+|5-12|<5", [0, 5, 12, 50]),
        ("5-12|<5|12+", [0, 5, 12, 50]),
    ],
)
def test_states_that_are_not_in_rising_order(names, bounds):
    assert contradicted_state(names.split("|"), bounds) is not None


@pytest.mark.parametrize(
    "names",
    [
        "low|mid|high",
        "1|2|3",
        "1e-3|2e-3|3e-3",
        "1+|2+|3+",
        "none|4-20|other",
        "1-2|1-3|2-3",
        "2020-01|2020-02|2020-03",
        "4_5|5_6|6_7",
        "<500mV|500mV-1V|>1V",
        "0,5-1,5|1,5-2,5|2,5-3,5",
    ],
)
def test_names_that_may_not_be_intervals_allow_any_bounds(names):
    assert contradicted_state(names.split("|"), [100, 230, 470, 900]) is None


def test_the_refusal_names_the_state():
    network = cgcompile.from_arrays({"v": ["<5", "5-12", "12+"]}, tables={"v": np.full(3, 1 / 3)})
    assert cgcompile.compile(network, bounds={"v": [0, 5000, 12000, 20000]}).infer({"v": 7000})["v"]["5-12"] == 1
    with pytest.raises(cgcompile.OptionError, match=re.escape("'5-12' of 'v' would take the readings from 5 to 10,")):
        cgcompile.compile(network, bounds={"v": [0, 5, 10, 20]})
