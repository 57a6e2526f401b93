"""Evidence logs, as people and spreadsheets save them."""

import contextlib
import random

import pytest

from cgcompile.model.errors import EvidenceError
from cgcompile.readers import from_arrays
from cgcompile.readers.log import read_log

STATES = {
    "fault": ["true", "false"],
    "voltage": ["None", "NA", "(5,9]"],
    "gear": ["1", "2.5", "1000"],
    "mode": ["ok", "OK", "été"],
}
CLEAN = 'time,voltage,gear,fault\n1,None,1,true\n2,"(5,9]",,false\n3,NA,2.5,\n'


def network_of(states):
    return from_arrays(states, tables={name: [1] + [0] * (len(labels) - 1) for name, labels in states.items()})


@pytest.fixture
def log(save):
    return lambda content, inputs=range(4), states=STATES: read_log(
        save(content, "log.csv"), network_of(states), inputs
    )


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.replace("\n", ",,\n\n"),
        CLEAN.upper(),
        "Flight 7\nchannel:,voltage\n,,,\n" + CLEAN + ",,,\n",
        "sep=;\ntime;voltage;gear;fault\n1;None;1,0;TRUE\n2;(5,9];#N/A;FALSE\n3;NA;2,50;NA",
        "time\tvoltage\tgear\tfault\n1\tNone\t1.0\ttrue\n2\t(5,9]\t\tfalse\n3\tNA\t2.5\n".encode("utf-16"),
        'time, voltage , gear, fault\n1, None , 1, true\n2, "(5,9]" , ?, false\n3, NA, 2.5, \n',
    ],
    ids=range(8),
)
def test_the_same_log_however_it_is_saved(log, content):
    result = log(content)
    assert result.states.tolist() == [[0, 0, 0, -1], [1, 2, -1, -1], [-1, 1, 1, -1]]
    assert not result.problems and result.columns == {1: 1, 2: 2, 3: 0}
    assert [row[0] for row in result.rows] == ["1", "2", "3"]
    assert {len(row) for row in result.rows} == {len(result.header)} == {4}
    assert any("passed through: 'time'" in note.lower() for note in result.notes)


def test_bad_rows_are_marked_and_the_rest_read(log):
    result = log('mode;gear;remark\nÉTÉ;1;"two\nlines"\nOk;1;\nok;3;\n\nok;1;x;y\nok;1.000;\nOK;1e3;\n')
    assert (result.lines, result.delimiter) == ([2, 4, 5, 7, 8, 9], ";")
    assert result.states[:, 2:].tolist() == [[0, 2], *[[-1, -1]] * 4, [2, 1]]
    assert result.problems[1] == "'Ok' could be state 'ok' or 'OK' of 'mode'"
    assert result.problems[2].startswith("'gear' has no state '3'")
    assert result.problems[3] == "the row has 4 cells, but the header has 3"
    assert result.problems[4] == "'1.000' could be state '1' or '1000' of 'gear'"


def test_a_variable_that_is_not_an_input_is_noted(log):
    result = log(CLEAN, inputs=[1, 2])
    assert (result.states[:, 0] == -1).all()
    assert "not used as evidence: 'fault'" in result.notes[0]


def test_a_near_name_over_other_values_is_only_noted(log):
    assert "nearest: 'voltage'" in log("gear,voltage_raw\n1,3.71\n").notes[0]


def test_data_that_looks_like_a_header(log):
    result = log("time,2\n1,0\n0,1\n", range(3), {name: ["0", "1"] for name in "012"})
    assert result.states[:, 2].tolist() == [0, 1]


def test_a_row_without_readings_is_noted(log):
    assert log(CLEAN + "Total,,,\n").notes[-1].endswith(":5: 1 row without any reading")


def test_a_header_alone_is_a_log_without_cases(log):
    assert log("gear").states.shape == (0, 4)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("voltge,x\n1,2\n", "no column is named after a variable.*nearest: 'voltage'"),
        (CLEAN.replace("voltage", "votlage"), ":1: column 'votlage' is not a variable; nearest: 'voltage'"),
        (CLEAN.replace("voltage", "Voltage [V]"), "nearest: 'voltage'"),
        (CLEAN.replace("time", "Gear"), "columns 1 and 3 are both 'gear'"),
        ("mode\nok\n", "no column is an input"),
        (CLEAN.replace("3,", '"3,') + "4,,,\n", ":4: a quotation mark is never closed"),
    ],
    ids=range(7),
)
def test_refusals(log, content, message):
    with pytest.raises(EvidenceError, match=message):
        log(content, inputs=range(3))


def test_damaged_logs_give_a_log_or_an_evidence_error(log):
    chance = random.Random(0)
    pieces = [*STATES, *',,,;\t"\n\n\n ', "sep=", "1", "NA", "true", "gears", "\\", "\x0c"]
    for _ in range(500):
        with contextlib.suppress(EvidenceError):
            result = log("".join(chance.choices(pieces, k=chance.randrange(25))))
            assert len(result.rows) == len(result.lines) == len(result.states)


@pytest.fixture
def readings(save):
    def read(content, states=("cold", "warm", "hot"), bounds=(-10.0, 0.5, 40.0, 90.0)):
        return read_log(save(content, "log.csv"), network_of({"temp": states, "fan": ["on"]}), [0, 1], {0: bounds})

    return read


def test_raw_readings_fall_in_their_intervals(readings):
    found = readings("temp\n-10\n0.49\n0.5\n4e1\n90\nwarm\nNaN\n")
    assert found.states[:, 0].tolist() == [0, 0, 1, 2, 2, 1, -1]
    assert not found.problems


def test_a_reading_outside_the_bounds_marks_its_row(readings):
    found = readings("temp,fan\n90.01,on\n-11,on\ninf,on\n1_0,on\n3,1\n3,on\n")
    assert list(found.problems) == [0, 1, 2, 3, 4]
    assert found.problems[0] == "the reading '90.01' of 'temp' is outside its bounds, -10 to 90"
    assert list(readings("temp\ninf\n1e300\n", bounds=(float("-inf"), 0, 1, float("inf"))).problems) == [0]


def test_a_decimal_comma_needs_another_delimiter(readings):
    assert readings("temp;fan\n0,4;on\n0,6;on\n").states[:, 0].tolist() == [0, 1]
    assert "no state '0,4'" in readings('temp,fan\n"0,4",on\n').problems[0]


def test_a_number_that_is_also_a_name_is_not_taken_silently(readings):
    found = readings("temp\n2\n2.0\n1.0\n2.5\n", states=("0", "1", "2"))
    assert found.states[:, 0].tolist() == [2, -1, 1, 1]
    assert "could be state '1' or '2'" in found.problems[1]
    assert any("'2' is taken as the name of a state" in note for note in found.notes)


def test_a_misspelled_column_of_readings_is_refused(readings):
    with pytest.raises(EvidenceError, match="nearest: 'temp'"):
        readings("temp (C),fan\n21.5,on\n")
