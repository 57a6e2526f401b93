"""The choice of method, the report, the command line and the public instances."""

import json
import signal
import subprocess
import sys

import numpy as np
import pytest

import cgcompile
from cgcompile.bnb.pseudo import chain, is_active, preorder
from cgcompile.cli.main import main
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.tree import Etree, Graph
from cgcompile.reference import eliminator
from cgcompile.report.spaces import search_spaces
from tests import networks

QUICK = {"queries": ["mpe"], "heuristic": "min-fill"}


def grid_file(folder, side):
    network = networks.grid(0, side, states=3)
    words = ["BAYES", side**2, *network.sizes, side**2]
    words += [word for table in network.tables for word in (len(table.scope), *table.scope)]
    words += [word for table in network.tables for word in (table.values.size, *table.values.ravel().tolist())]
    (folder / "grid.uai").write_text(" ".join(map(str, words)))
    return str(folder / "grid.uai")


def test_the_method_follows_work_options_and_budgets():
    small, wide = networks.grid(0, side=4), networks.grid(0, side=24)
    assert cgcompile.compile(small, **QUICK).report.method == "schedule"
    report = cgcompile.compile(small, **QUICK, ibound=3).report
    assert (report.method, report.ibound) == ("branch-and-bound", 3)
    tight, roomy = (cgcompile.compile(wide, **QUICK, ram=ram).report for ram in ("200K", "8M"))
    assert tight.method == roomy.method == "branch-and-bound"
    assert tight.ram_bytes <= 200 * 2**10 < roomy.ram_bytes <= 8 * 2**20
    assert tight.ibound < roomy.ibound
    assert sorted(tight.order) == sorted(wide.index)
    middling = networks.grid(0, side=12)
    assert cgcompile.compile(middling, **QUICK, cache="complete").report.ram_bytes > 2**16
    assert cgcompile.compile(middling, **QUICK, cache="complete", ram=2**16).report.method == "branch-and-bound"


@pytest.mark.parametrize("options", [{"queries": ["mpe"], "method": "schedule", "ibound": 2}, {"space": "or"}])
def test_options_that_would_be_ignored_are_refused(options):
    with pytest.raises(cgcompile.OptionError, match="branch and bound"):
        cgcompile.compile(networks.chain(2), **options)


def test_a_schedule_is_always_proven():
    best = cgcompile.compile(networks.chain(3), **QUICK).mpe(step_limit=0)
    assert best.proven and best.log10_bound == best.log10_p and not any(best.counters.values())


def test_spaces_counted_by_hand():
    """0 is above 1, which is above the branches 2 and 3-4. The contexts are 0 | 0 1 | 1 | 1 3."""
    graph = Graph((0, 1, 2, 3, 4), [2] * 5, ((0, 1, 2), (1, 3, 4)))
    spaces = search_spaces(Etree.of(graph, [4, 3, 2, 1, 0]))
    assert (spaces["induced_width"], spaces["path_width"]) == (2, 2)
    assert [spaces["and_or"][key] for key in ("N", "C", "R", "height")] == [26, 4, 4 / 26, 4]
    assert [spaces["or"][key] for key in ("N", "C", "height")] == [26, 4, 5]


@pytest.mark.parametrize("seed", range(10))
def test_a_chains_contexts_follow_the_definition(seed):
    graph = Graph.of(networks.random_network(seed, count=14))
    tree = greedy_tree(graph, seed)
    order, path = preorder(tree), chain(tree)
    for at, node in enumerate(order):
        assert path.domain[node] == tuple(v for v in order[:at] if graph.neighbours[v].intersection(order[at:]))
        assert set(tree.domain[node]) <= set(path.domain[node])
        assert is_active(tree, node) == bool(tree.effective_domain(node))


def test_spaces_too_large_for_a_float_stay_json():
    scopes = (*((v, v + 1) for v in range(10_000)), tuple(range(100)))
    graph = Graph(tuple(range(10_001)), [10_000] * 10_001, scopes)
    spaces = json.loads(json.dumps(search_spaces(Etree.of(graph, range(10_001))), allow_nan=False))
    assert spaces["and_or"]["N"] is None and spaces["and_or"]["log10_N"] == pytest.approx(400, abs=0.01)


def test_run_says_when_it_is_not_proven(tmp_path, capsys):
    run = ["run", grid_file(tmp_path, 6), "--queries", "mpe", "--ibound", "2", "--effort", "low"]
    assert main([*run, "--step-limit", "5"]) == 0
    assert "NOT PROVEN" in capsys.readouterr().out
    assert main([*run, "--json"]) == 0
    best = json.loads(capsys.readouterr().out)["mpe"]
    assert best["proven"] and best["counters"]["expanded"] > 5
    (tmp_path / "log.csv").write_text("0,1\n1,2\n")
    assert main([*run, "--json", "--step-limit", "5", "--cases", str(tmp_path / "log.csv")]) == 0
    (row,) = json.loads(capsys.readouterr().out)["cases"]
    assert (row["mpe_proven"], row["mpe(1)"]) == ("no", "2") and row["log10_mpe_bound"] > row["log10_mpe"]
    assert main(["plan", *run[1:]]) == 0
    assert "branch and bound with an i-bound of at most 2" in capsys.readouterr().out


def test_ctrl_c_ends_a_search_that_would_not_finish(tmp_path):
    program = (
        "import sys; from cgcompile.api import Model; from cgcompile.cli.main import main; search = Model.mpe;"
        "Model.mpe = lambda *given: (print(flush=True), search(*given)); main(sys.argv[1:])"
    )
    options = [
        "--queries",
        "mpe",
        "--ibound",
        "1",
        "--space",
        "or",
        "--mini-buckets",
        "plain",
        "--heuristic",
        "min-fill",
    ]
    command = [sys.executable, "-c", program, "run", grid_file(tmp_path, 14), *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.3)
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == -signal.SIGINT
        finally:
            process.kill()


@pytest.mark.parametrize(("name", "optimum"), [("pdb3c2c", -58.552458), ("pedigree37", -144.881966)])
def test_instances_too_wide_for_a_schedule(corpus, name, optimum):
    network = cgcompile.load(corpus / "uai" / "paper" / f"{name}.uai.gz")
    best = cgcompile.compile(network, queries=["mpe"], effort="low").mpe()
    assert best.proven and best.log10_p == pytest.approx(optimum, abs=1e-6)
    assert np.isclose(eliminator.score(network, {}, best.states), best.log10_p, rtol=0, atol=1e-9)
