"""The commands, as a user types them."""

import csv
import io
import json
import math
import os
import pty
import resource
import subprocess
import sys

import pytest

from cgcompile.cli.main import main

MODEL = """
network pump {}
variable wear { type discrete [2] { low, high }; }
variable "flow=q" { type discrete [3] { "<5", ">=5", "=cmd()" }; }
variable lamp { type discrete [2] { off, on }; }
probability ( wear ) { table 0.9, 0.1; }
probability ( "flow=q" | wear ) { (low) 0.1, 0.8, 0.1; (high) 0.7, 0.3, 0.0; }
probability ( lamp | wear ) { (low) 1.0, 0.0; (high) 0.2, 0.8; }
"""


@pytest.fixture
def run(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pump.bif").write_text(MODEL)

    def command(*words):
        code = main(list(words))
        return code, *capfd.readouterr()

    return command


def test_plan_and_build_need_no_c_compiler_and_run_says_what_to_install(run, monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("CC", raising=False)
    code, out, err = run("plan", "pump.bif", "--queries", "pe,posteriors", "--target", "cortex-m0", "--json")
    plan = json.loads(out)
    keys = {"cache_bytes", "ram_bytes", "flash_bytes", "work", "cache_cells", "width", "height", "order", "nodes"}
    assert (code, err, list(plan["queries"])) == (0, "", ["pe", "posteriors"])
    assert keys <= plan.keys() & plan["queries"]["posteriors"].keys()
    assert (
        f"{plan['ram_bytes']:,} bytes"
        in run("plan", "pump.bif", "--queries", "pe", "posteriors", "--target", "cortex-m0")[1]
    )
    assert run("build", "pump.bif", "-o", "gen")[0] == 0
    assert {"pump.h", "pump.c", "CMakeLists.txt"} < set(os.listdir(tmp_path / "gen"))
    code, out, err = run("run", "pump.bif", "--seed", "9")
    assert (code, out) == (2, "")
    assert "apt install gcc" in err


def test_run_answers_every_query(run):
    words = [
        "-e",
        "flow=q=>=5",
        "-e",
        "lamp=0.2,0.6",
        "--soft",
        "lamp",
        "--outputs",
        "wear",
        "--queries",
        "posteriors",
        "mpe",
        "map",
    ]
    code, out, _ = run("run", "pump.bif", *words, "--json")
    answer = json.loads(out)
    low, high = 0.9 * 0.8 * 0.2, 0.1 * 0.3 * (0.2 * 0.2 + 0.8 * 0.6)
    assert answer["posteriors"] == {"wear": pytest.approx({"low": low / (low + high), "high": high / (low + high)})}
    assert answer["log10_pe"] == pytest.approx(math.log10(low + high))
    assert answer["mpe"]["states"] == {"wear": "low", "flow=q": ">=5", "lamp": "off"}
    assert (code, answer["map"]["states"]) == (0, {"wear": "low"})
    assert "low   0.902256\n" in run("run", "pump.bif", *words)[1]


@pytest.mark.parametrize(
    ("words", "code", "message"),
    [
        (["run", "pump.bif", "-e", "wear=low", "lamp=on"], 1, "impossible"),
        (["run", "pump.bif", "-e", "waer=low"], 2, "nearest: 'wear'"),
        (["run", "pump.bif", "-e", "wear"], 2, "VAR=STATE"),
        (["run", "pump.bif", "-e", "wear=low", "wear=high"], 2, "given twice"),
        (["run", "pump.bif", "--cases", "none.csv"], 2, "none.csv"),
        (["plan", "none.bif"], 2, "none.bif"),
        (["plan", "pump.bif", "--target", "z80"], 2, "choose from host"),
        (["build", "pump.bif", "--ram", "10", "-o", "gen"], 2, "cannot be met"),
        (["build", "pump.bif", "-o", "pump.bif"], 2, "pump.bif"),
        (["build", "pump.bif", "-o", "one", "-o", "two"], 2, "-o is given twice, as 'one' and 'two'"),
        (["build", "pump.bif", "--target", "rv32", "--tar=host", "-o", "gen"], 2, "--target is given twice"),
        (["plan", "pump.bif", "--html", "a.html", "--html", "b.html"], 2, "--html is given twice"),
        (["run", "pump.bif", "--cases", "a.csv", "--cases", "b.csv"], 2, "--cases is given twice"),
        (["run", "pump.bif", "--threads", "1", "--threads", "2"], 2, "--threads is given twice"),
        (["verify", "pump.bif", "--ram", "1K", "--ram", "2K"], 2, "--ram is given twice"),
    ],
)
def test_an_error_is_one_line_and_an_exit_code(run, tmp_path, words, code, message):
    result = run(*words)
    assert result[:2] == (code, "")
    assert message in result[2]
    assert result[2].count("\n") == 1
    assert os.listdir(tmp_path) == ["pump.bif"]


@pytest.mark.parametrize("flag", ["--outputs", "--output", "--out"])
def test_output_means_the_outputs_and_never_the_folder(run, tmp_path, flag):
    assert run("build", "pump.bif", flag, "wear", "-o", "gen", "-o", "gen")[0] == 0
    assert "#define PUMP_POSTERIOR_COUNT 2U" in (tmp_path / "gen/pump.h").read_text()
    assert sorted(os.listdir(tmp_path)) == ["gen", "pump.bif"]


def test_output_alone_makes_no_folder(run, tmp_path, capfd):
    with pytest.raises(SystemExit, match="2"):
        run("build", "pump.bif", "--output", "w*")
    assert "required: -o" in capfd.readouterr().err
    assert os.listdir(tmp_path) == ["pump.bif"]


@pytest.mark.parametrize("delimiter", [",", ";", "\t"])
def test_a_log_gets_a_row_for_each_row_and_its_text_stays_text(run, tmp_path, delimiter):
    rows = [
        ["time", "Lamp", "wear"],
        ["=1+1", "ON", ""],
        ["-3.5", "on", "low"],
        ['a "b", c', "dim", ""],
        ["@x", "", "high"],
    ]
    with (tmp_path / "log.csv").open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=delimiter).writerows(rows)
    code, out, err = run("run", "pump.bif", "--cases", "log.csv", "--queries", "posteriors", "mpe")
    answers = list(csv.DictReader(io.StringIO(out), delimiter=delimiter))
    assert [row["time"] for row in answers] == ["'=1+1", "-3.5", 'a "b", c', "'@x"]
    assert [row["status"][:10] for row in answers[:2]] == ["ok", "the eviden"]
    assert "'dim'" in answers[2]["status"]
    assert [row["P(wear=high)"] for row in answers] == ["1.0", "", "", "1.0"]
    assert float(answers[0]["log10_pe"]) == pytest.approx(math.log10(0.08))
    assert answers[3]["mpe(flow=q)"] == "<5"
    assert code == 1
    assert "2 of 4 rows have no answer; log.csv:3" in err
    cases = json.loads(run("run", "pump.bif", "--cases", "log.csv", "--json")[1])["cases"]
    assert [case.get("P(wear=high)") for case in cases] == [1, None, None, 1]


def test_a_log_of_raw_readings_steps_a_filter(run, tmp_path):
    (tmp_path / "hmm.bif").write_text(
        "".join(f"variable {name} {{ type discrete [2] {{ a, b }}; }}\n" for name in ("old", "now", "seen"))
        + "probability ( old ) { table 0.5, 0.5; }\n"
        + "probability ( now | old ) { (a) 1, 0; (b) 0, 1; }\n"
        + "probability ( seen | now ) { (a) 0.75, 0.25; (b) 0.25, 0.75; }"
    )
    (tmp_path / "log.csv").write_text("seen\n0.5\n99\n0.7\n")
    _, out, _ = run("run", "hmm.bif", "--slices", "old=now", "--bounds", "seen=0,1,2", "--cases", "log.csv")
    values = [row["P(now=a)"] and float(row["P(now=a)"]) for row in csv.DictReader(io.StringIO(out))]
    assert values == [pytest.approx(0.75), "", pytest.approx(0.9)]


def test_uai_results(run, tmp_path):
    (tmp_path / "m.uai").write_text("MARKOV 2 2 3 1 2 0 1 6 1 2 3 40 50 10")
    (tmp_path / "m.evid").write_text("1 0 1")
    answers = {
        task: run("run", "m.uai", "--evidence-file", "m.evid", "--uai", task)[1].split()
        for task in ("PR", "MAR", "MPE")
    }
    assert [words.pop(0) for words in answers.values()] == list(answers)
    assert list(map(float, answers["PR"])) == pytest.approx([2])
    assert list(map(float, answers["MAR"])) == pytest.approx([2, 2, 0, 1, 3, 0.4, 0.5, 0.1])
    assert answers["MPE"] == ["2", "1", "1"]


def test_a_terminal_gets_bars(run):
    ours, theirs = pty.openpty()
    subprocess.run(
        [sys.executable, "-X", "utf8", "-m", "cgcompile", "run", "pump.bif", "--outputs", "wear"],
        stdout=theirs,
        check=True,
    )
    assert "0.9          " + "█" * 27 + "\r\n" in os.read(ours, 4096).decode()


def test_help_imports_nothing_heavy():
    script = (
        "import sys\nfrom cgcompile.cli.main import main\ntry: main(['run', '--help'])\nfinally: print(*sys.modules)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "--inputs" in printed
    assert not {"numpy", "jinja2", "cffi"} & set(printed)


def grid_uai(side):
    pairs = [(at, at + step) for at in range(side * side) for step in (1, side) if at + step < side * side]
    scopes = "".join(f"2 {a} {b}\n" for a, b in pairs)
    return f"MARKOV\n{side * side}\n{'2 ' * side * side}\n{len(pairs)}\n{scopes}" + "4 1 2 2 1\n" * len(pairs)


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("wide.uai", lambda: grid_uai(60), "too wide"),
        ("many.uai", lambda: f"MARKOV 40000 {'2 ' * 40000} 0", "variables"),
        ("states.uai", lambda: "MARKOV 1 99999999 0", "states"),
        ("cells.uai", lambda: f"MARKOV 30 {'2 ' * 30} 1 30 {' '.join(map(str, range(30)))} {2**30} 1", "cells"),
        ("deep.xml", lambda: "<BIF>" + "<a>" * 100_000, "nest"),
    ],
)
def test_input_past_a_limit_is_refused_under_a_cap_on_memory_and_time(tmp_path, name, text, cause):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    (tmp_path / name).write_text(text())
    done = subprocess.run(
        [sys.executable, "-m", "cgcompile", "plan", tmp_path / name], preexec_fn=cap, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert cause in done.stderr.replace(name, "")
