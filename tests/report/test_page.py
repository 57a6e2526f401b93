"""The plan's page: its text, and what it does in headless Chromium."""

import html
import json
import math
import os
import re
from dataclasses import replace

import pytest

from cgcompile.cli.main import main
from cgcompile.model.job import Job
from cgcompile.model.network import Variable
from cgcompile.model.options import Options
from cgcompile.pipeline import compile_to_machine
from cgcompile.report.chart import chart
from cgcompile.report.figures import report
from cgcompile.report.page import page
from cgcompile.version import MARK
from tests import networks
from tests.c_programs import shell

FLAGS = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking"
FLAGS += " --disable-component-update --disable-sync --window-size=1200,900 --dump-dom"
PROBE = """<script>
const all = (selector) => [...document.querySelectorAll(selector)];
const one = (selector) => document.querySelector(selector);
const names = () => all(".rows .name > span").map((cell) => cell.textContent);
const type = (text) => { one("input").value = text; one("input").dispatchEvent(new Event("input")); };
const seen = {};
try { BODY } catch (error) { errors.push(error.stack); }
document.body.replaceChildren(document.createElement("pre"));
document.body.firstChild.textContent = JSON.stringify([errors, seen]);
</script>"""


def planned(network, **options):
    build = compile_to_machine(Job.of(network, Options.of(effort="low", **options))).build
    figures = report(build)
    return page(build.program, figures, [(figures.ram_bytes, figures.work)]), figures


def data_of(text):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


@pytest.fixture
def browse(need, tmp_path):
    """Open a page, run a script in it, and return what the script put in `seen`."""
    need("chromium")

    def run(text, script):
        listener = "<script>const errors = []; onerror = (message) => errors.push(message);</script>"
        path = tmp_path / "page.html"
        path.write_text(text.replace("<head>", "<head>" + listener) + PROBE.replace("BODY", script), encoding="utf-8")
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        dom = shell(["chromium", *FLAGS.split(), *as_root, f"--user-data-dir={tmp_path}/user", path.as_uri()], tmp_path)
        errors, seen = json.loads(html.unescape(re.search(r"<body><pre>(.*)</pre>", dom, re.DOTALL)[1]))
        assert not errors
        return seen

    return run


def test_the_command_writes_the_same_self_contained_page_twice(tmp_path, request):
    model, path = request.config.rootpath / "tests/readers/data/baseline.bif", tmp_path / "plan.html"
    texts = []
    for _ in range(2):
        assert main(["plan", str(model), "--effort", "low", "--html", str(path)]) == 0
        texts.append(path.read_text(encoding="utf-8"))
    assert texts[0] == texts[1] and MARK in texts[0][:512]
    assert not re.search(r"\b(src|href)=|url\(|@import", texts[0])
    assert texts[0].count('r="6" class="chosen"') == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_pictures_hold_the_reports_figures(seed):
    text, figures = planned(networks.random_network(seed, count=14, noisy=True), queries=["posteriors", "mpe", "map"])
    assert f"<strong>{figures.ram_bytes:,}<" in text and f"<strong>{figures.flash_bytes:,}<" in text
    assert list(data_of(text)) == list(figures.queries)
    for query, data in data_of(text).items():
        nodes, expected = data["nodes"], {node["variable"]: node for node in figures.queries[query]["nodes"]}
        assert sorted(node["name"] for node in nodes) == sorted(expected)
        for row, node in enumerate(nodes):
            parent = None if node["parent"] is None else nodes[node["parent"]]
            assert parent is None or node["parent"] < row < node["parent"] + parent["size"]
            shown = [node["name"], parent and parent["name"], node["domain"], node["effective"], node["reset"] or None]
            assert [*shown, node["offset"], node["cells"]] == list(expected[node["name"]].values())
        assert max(buffer["offset"] + buffer["cells"] for buffer in data["buffers"]) == data["cells"]


@pytest.mark.parametrize("cache", ["complete", "live", "sub"])
def test_the_live_caches_are_those_that_the_report_counts(cache):
    network = networks.random_network(5, count=16)
    text, figures = planned(network, cache=cache, order=[v.name for v in network.variables], optimize="size")
    nodes = data_of(text)["posteriors"]["nodes"]
    cells = 0
    for node in filter(lambda node: node["live"], nodes):
        cells += math.prod(network.sizes[network.index[name]] for name in node["domain"])
    assert 0 < cells == figures.cache_cells["live"] < figures.cache_cells["complete"]


def test_the_chart_places_the_chosen_plan_even_off_the_curve():
    laid = chart([(4096, 10), (1024, 1000)], (8192, 100))
    assert [(point.ram, point.chosen) for point in laid.points] == [(1024, False), (4096, False), (8192, True)]
    assert (laid.points[0].x, "1K") in laid.x_ticks and (laid.points[0].y, "1,000") in laid.y_ticks
    assert laid.steps.count("V") == 1
    assert all(0 <= point.y <= 100 for point in chart([(1, 10**400)], (500, 0)).points)


def test_names_stay_text(browse):
    names = ["</script><img src=x>", "<!--<script>", "a&amp;\"'b", "{{ 7 * 7 }}", "__proto__", "é<b>"]
    network = networks.chain(3)
    network = replace(network, name="</title><b>", variables=tuple(Variable(name, ("a", "b")) for name in names))
    text, _ = planned(network, order=names)
    script = """
        for (let row = 0; row < 6; row++) all(".rows .row")[row].click();
        Object.assign(seen, {names: names(), title: one("h1").textContent, markup: all("img, b").length});"""
    seen = browse(text, script)
    assert (sorted(seen["names"]), seen["title"], seen["markup"]) == (sorted(names), "</title><b>", 0)


def test_a_long_chain_can_be_searched_folded_and_zoomed(browse):
    text, figures = planned(networks.chain(2000), heuristic="min-fill", optimize="size", queries=["pe"])
    script = """
        seen.rows = names().length;
        type("H1234");
        seen.found = names();
        one(".rows .row").click();
        type("");
        seen.revealed = one(".selected .name > span").textContent;
        seen.selection = one(".selection").textContent;
        one(".selected button").click();
        seen.folded = one(".tally").textContent;
        one("[data-do=expand]").click();
        seen.expanded = one(".tally").textContent;

        const canvas = one("canvas"), whole = canvas.toDataURL(), corner = canvas.getBoundingClientRect();
        const point = (kind, x, y) =>
            canvas.dispatchEvent(new PointerEvent(kind, {clientX: corner.left + x, clientY: corner.top + y}));
        point("pointerdown", 200, 100);
        point("pointerup", 400, 290);
        seen.zoomed = canvas.toDataURL() !== whole;
        one("[data-do=zoom-out]").click();
        seen.restored = canvas.toDataURL() === whole;
        for (let y = 30; y < 380 && !seen.readout?.includes(": offset"); y += 5) {
            for (const kind of ["pointermove", "pointerdown", "pointerup"]) point(kind, corner.width / 4, y);
            seen.readout = one(".readout").textContent;
        }
        seen.picked = one(".selected .name > span").textContent;"""
    seen = browse(text, script)
    everything = f"showing {len(figures.nodes):,} of"
    assert seen["rows"] < 100 and seen["found"] == ["h1234"] and seen["revealed"] == "h1234"
    assert seen["selection"].startswith("h1234: ")
    assert everything in seen["expanded"] and everything not in seen["folded"]
    assert seen["zoomed"] and seen["restored"]
    assert f" of {seen['picked']}: offset" in seen["readout"] and seen["picked"] != "h1234"


@pytest.mark.parametrize(
    ("network", "options"),
    [
        (networks.permanent_fault(), {}),
        (networks.chain(1), {"inputs": [], "queries": ["pe"]}),
        (networks.random_network(1), {"queries": ["mpe", "posteriors"], "method": "branch-and-bound"}),
    ],
    ids=["filter", "no nodes", "branch and bound"],
)
def test_each_kind_of_query_is_drawn(browse, network, options):
    text, figures = planned(network, **options)
    seen = browse(text, 'seen.queries = all(".query").map((part) => part.dataset.query); seen.rows = names().length;')
    assert seen == {"queries": list(figures.queries), "rows": sum(len(q["nodes"]) for q in figures.queries.values())}
