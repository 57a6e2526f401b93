"""Continuous nodes: read as Gaussian sensors, left out, or refused."""

import json
import math
from pathlib import Path

import pytest

import cgcompile
from cgcompile.cli.main import main

DATA = Path(__file__).parent / "data"
PUMP = DATA / "continuous.net"


def changed(tmp_path, old, new, path=PUMP):
    assert old in path.read_text()
    (tmp_path / path.name).write_text(path.read_text().replace(old, new, 1))
    return tmp_path / path.name


def test_hugin_gives_variances_with_the_last_parent_fastest():
    network = cgcompile.load(PUMP)
    assert list(network.index) == ["seal", "load", "flow"]
    assert network.variables[2].normals == ((1, 2), (2, 2), (3, 0.5), (4, 1), (5, 1), (-6, 3))
    assert "'meter' is left out, as it is a continuous node with the continuous parent 'flow'" in network.notes[0]
    result = cgcompile.compile(network).infer({"flow": 3, "load": "high"})
    assert list(result) == ["seal", "load"]
    assert result["seal"]["worn"] == pytest.approx(0.1 / 0.5 / (0.1 / 0.5 + 0.9 / 3 * math.exp(-4.5)))


def test_a_node_that_is_left_out_is_refused_by_name_where_it_would_matter(tmp_path, capsys):
    for options in ({"inputs": "meter"}, {"inputs": "m*"}, {"outputs": "meter"}):
        with pytest.raises(cgcompile.OptionError, match="'meter' is a continuous node"):
            cgcompile.compile(PUMP, **options)
    with pytest.raises(cgcompile.EvidenceError, match="'meter' is a continuous node"):
        cgcompile.compile(PUMP).infer({"meter": 2.5})
    (tmp_path / "log.csv").write_text("flow,meter\n1,2\n")
    assert main(["run", str(PUMP), "--cases", str(tmp_path / "log.csv")]) == 2
    assert "column 'meter' is a continuous node" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("normal (5, 1) ", "", ":10: variable 'flow': it needs 6 normal distributions"),
        ("normal (5, 1)", "normal (5, -1)", "not negative"),
        ("normal (5, 1)", "gamma (5, 1)", "expected normal"),
        ("normal (5, 1)", "normal (5,5, 1)", "expected normal"),
        (
            "(load) { data = (0.2 0.3 0.5)",
            "(load | meter) { data = (0.2 0.3 0.5)",
            "parent of 'load': 'meter' is a contin",
        ),
        (
            "(load) { data = (0.2 0.3 0.5)",
            "(load | flow) { data = (0.2 0.3 0.5)",
            "parent of 'load': 'flow' is a contin",
        ),
        ("(flow | seal load)", "(flow | seal lod)", "unknown parent of 'flow': 'lod'"),
        ("node meter", "node seal", "'seal' is declared twice"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, old, new, words):
    with pytest.raises(cgcompile.ModelError, match=words):
        cgcompile.load(changed(tmp_path, old, new))


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("baseline.xdsl", "</nodes>", '<equation id="t"><definition>t=Normal(0,1)</definition></equation></nodes>'),
        ("baseline.dne", "node warn", "node t { kind = NATURE; discrete = FALSE; parents = (); };\nnode warn"),
    ],
)
def test_other_formats_leave_continuous_nodes_out(tmp_path, name, old, new):
    network = cgcompile.load(changed(tmp_path, old, new, DATA / name))
    assert list(network.left_out) == ["t"] and network.digest == cgcompile.load(DATA / name).digest


def test_a_thousands_mark_is_not_taken_for_a_decimal_comma(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("mv;flow\n3700;3,700\n3,700;\N{MINUS SIGN}1\n")
    options = ["--gaussian", "mv=seal:3400/100,3700/50", "--cases", str(tmp_path / "log.csv"), "--json"]
    assert main(["run", str(PUMP), *options]) == 1
    first, second = (case["status"] for case in json.loads(capsys.readouterr().out)["cases"])
    assert first == "ok" and "'3,700' of 'mv' seems to have a thousands mark" in second


def test_a_log_holds_readings(tmp_path, capsys):
    (tmp_path / "log.csv").write_text("Flow;load\n2,5;high\n;low\nfull;low\n1e12;low\n")
    assert main(["run", str(PUMP), "--cases", str(tmp_path / "log.csv"), "--json"]) == 1
    first, second, third, fourth = json.loads(capsys.readouterr().out)["cases"]
    assert first["log10_pe"] == pytest.approx(cgcompile.compile(PUMP).infer({"flow": 2.5, "load": "high"}).log10_pe)
    assert second["log10_pe"] == pytest.approx(math.log10(0.2))
    assert "'full' is not a finite number" in third["status"] and "standard deviations" in fourth["status"]
    assert main(["run", str(PUMP), "--soft", "seal", "-e", "flow=-2.5", "seal=log:-900,-901", "--json"]) == 0
    evidence = {"flow": -2.5, "seal": cgcompile.LogLikelihoods([-900, -901])}
    assert (
        json.loads(capsys.readouterr().out)["log10_pe"] == cgcompile.compile(PUMP, soft="seal").infer(evidence).log10_pe
    )
