"""cppcheck and its MISRA addon on generated libraries, against the deviations that docs/misra.md lists."""

import json
import re
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

import cgcompile
from cgcompile.model.network import Network, Table
from tests import networks
from tests.c_programs import shell

ROOT = Path(__file__).parents[1]
# One configuration: a plain C99 compiler for a 32-bit processor. cppcheck reads no system header.
CPPCHECK = ["cppcheck", "--quiet", "--std=c99", "--platform=arm32-wchar_t4", "-DDBL_MANT_DIG=53"]
INCLUDE = re.compile(r'^#include "(.*)"$', re.MULTILINE)


def repeated_rows():
    """A child whose table has four distinct rows, so that it is packed by row."""
    rng = np.random.default_rng(0)
    priors = [Table((at,), networks.rows(rng, [5])) for at in range(4)]
    child = Table((0, 1, 2, 3, 4), networks.rows(rng, [4, 12])[np.indices([5] * 4).sum(axis=0) % 4])
    return Network("rows", tuple(networks.variables([5, 5, 5, 5, 12])), (*priors, child))


SMALL = networks.random_network(4, count=5)
GRID = networks.grid(0, 4, states=5, zeros=0.7)
SOFT = {"soft": ["v1"], "self_test": True}
QUERIES = SOFT | {"queries": ["pe", "posteriors", "mpe", "map"], "method": "schedule", "outputs": ["v0"]}
SEARCH = {"queries": ["mpe"], "method": "branch-and-bound"}
BOUNDS = {"bounds": {"v0": [-np.inf, 1, 2, 3, 4, np.inf]}}
LIBRARIES = {
    "straight": (SMALL, QUERIES | {"number": "f32", "optimize": "speed", "required": ["v2"]}),
    "search": (SMALL, SEARCH | SOFT | {"number": "f64"}),
    "integer_search": (SMALL, SEARCH | {"number": "int", "optimize": "size"}),
    "filter": (networks.random_dynamic_network(1), SOFT | {"number": "int", "gaussian": "g=:1/2"}),
    "monitor": (networks.faults(5, True), {"optimize": "size", "gaussian": "g=f0:1/2,3/4"}),
    "fast_walker": (GRID, BOUNDS | {"number": "f32", "optimize": "size"}),
    "kernels": (networks.grid(0, 3, states=6), {"number": "f32", "queries": ["pe", "mpe"], "method": "schedule"}),
    "rows": (repeated_rows(), BOUNDS | {"number": "int", "optimize": "size", "outputs": ["v4"], "target": "cortex-m0"}),
    "logarithms": (SMALL, {"target": "cortex-m0", "self_test": True}),
    "desktop": (SMALL, {"number": "f64", "optimize": "speed", "target": "host"}),
    "priors": (
        networks.fault_tree(),
        {"inputs": [f"v{at}" for at in range(48)], "outputs": ["v94"], "optimize": "size"},
    ),
    "rescaled": (networks.sharp_network(0, 50), {"queries": ["pe"], "optimize": "size"}),
    "short_exponents": (networks.chain(40), {"number": "f32", "optimize": "size", "queries": ["pe"], "target": "host"}),
}


def through_cppcheck(folder):
    """cppcheck's own findings, which include any failure to parse, and the addon's, with its whole-program rules."""
    report = ["--template={severity} {id} {file}:{line}", "--output-file=report.txt"]
    shell([*CPPCHECK, "--addon=misra", "--enable=warning,portability,style", *report, "m.c"], folder)
    found = map(str.split, (folder / "report.txt").read_text().splitlines())
    return {
        (rule.removeprefix("misra-c2012-"), f"{folder.name}/{place}")
        for severity, rule, place in found
        if severity != "style" or rule.startswith("misra")
    }


def pasted(folder, name):
    """A file with its includes in place. A header that the library lacks stands under an #if that is false."""
    return INCLUDE.sub(
        lambda match: pasted(folder, match[1]) if (folder / match[1]).exists() else "", (folder / name).read_text()
    )


def through_the_addon(folder):
    """What the first way hides: cppcheck passes on one finding a line, and some rules do not read included files."""
    prefix = Path(shutil.which("cppcheck")).resolve().parents[1]
    addon, *_ = [*prefix.glob("lib/*/cppcheck/addons/misra.py"), *prefix.glob("share/[Cc]ppcheck/addons/misra.py")]
    (folder / "whole.c").write_text(pasted(folder, "m.c"))
    shell([*CPPCHECK, "--dump", "whole.c"], folder)
    found = map(json.loads, shell([sys.executable, addon, "--cli", "whole.c.dump"], folder).splitlines())
    return {
        (one["errorId"].removeprefix("c2012-"), f"{folder.name}/whole.c:{one['linenr']}")
        for one in found
        if "summary" not in one
    }


def listed_rules():
    return set(re.findall(r"^\| (\d+\.\d+) \|", (ROOT / "docs/misra.md").read_text(), re.MULTILINE))


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    root = tmp_path_factory.mktemp("misra")
    for label, (network, options) in LIBRARIES.items():
        cgcompile.compile(network, name="m", effort="low", **{"target": "cortex-m4f"} | options).write(root / label)
    return {label: root / label for label in LIBRARIES}


@pytest.fixture(scope="module")
def findings(need, folders):
    """Pairs of rule and place."""
    need("cppcheck")
    return {one for folder in folders.values() for one in through_cppcheck(folder) | through_the_addon(folder)}


def test_every_finding_is_a_listed_deviation(findings):
    listed = listed_rules()
    assert sorted((rule, place) for rule, place in findings if rule not in listed) == []


def test_every_listed_deviation_occurs(findings):
    assert listed_rules() - {rule for rule, _ in findings} == set()


@pytest.mark.usefixtures("findings")
def test_cppcheck_parsed_all_of_each_library(folders):
    for folder in folders.values():
        last = re.findall(r"(?m)^\w.* (m_\w+)\(", (folder / "m.c").read_text())[-1]
        assert f'type="Function" className="{last}"' in (folder / "whole.c.dump").read_text()


def test_the_libraries_include_every_header_and_template(need, folders):
    need("gcc")
    sources = "".join(path.read_text() for folder in folders.values() for path in folder.glob("m.[ch]"))
    included = {name for folder in folders.values() for name in shell(["gcc", "-MM", "m.c"], folder).split()}
    assert {path.name for path in ROOT.glob("runtime_c/*.h")} - included == {"cgc_long_thumb.h"}  # which is assembly
    templates = ["model.h.j2", "model.c.j2"]
    for name in templates:
        text = (ROOT / "templates" / name).read_text()
        templates += re.findall(r'"([\w.]+\.j2)"', text)
        assert max(re.split(r"{{.*?}}|{%.*?%}|\n", text), key=len).strip() in sources, name
    for variant in (
        "CGC_PACKING 0",
        "CGC_PACKING 1",
        "CGC_PACKING 2",
        "void cgc_steps_from_",
        "void cgc_kernel_",
        "cgc_replay(&",
        "cgc_cell_t *restrict",
        "CGC_EXPONENT_BYTES 1",
    ):
        assert variant in sources


def test_planted_faults_are_caught(need, folders, tmp_path):
    need("cppcheck")
    folder = shutil.copytree(folders["integer_search"], tmp_path / "planted")
    with (folder / "cgc_bnb_search.h").open("a") as header:
        header.write("int planted(void) { int a[2]; a[2] = 010; goto end; end: return a[2]; }\n")
    assert {"arrayIndexOutOfBounds"} <= {rule for rule, _ in through_cppcheck(folder)}
    assert {"7.1", "15.1"} <= {rule for rule, _ in through_the_addon(folder)} - listed_rules()
