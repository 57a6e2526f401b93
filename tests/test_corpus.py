"""Generated C against the stored answers for public models."""

import itertools
import json
import math

import pytest

import cgcompile
from cgcompile.reference import eliminator
from tests.networks import TOLERANCE

SHARDS = 6
LEFT_OUT = {"reports/wide_constants.xdsl"}  # a filter, which tests/filters/test_parts.py runs


def entries(corpus, name, shard):
    """Every so many of a file's entries. One public file is malformed, and its stored answers are not numbers."""
    listed = json.loads((corpus / "answers" / f"{name}.json").read_text(encoding="utf-8"))
    answered = [entry for entry in listed if not math.isnan(entry.get("cases", [{}])[0].get("log10_pe", 0))]
    return [entry for entry in answered if "cases" in entry and entry["model"] not in LEFT_OUT][shard::SHARDS]


def check(corpus, entry, number, with_mpe, optimize):
    """Check the entry's answers, and return its network."""
    network, cases, tolerance = cgcompile.load(corpus / entry["model"]), entry["cases"], TOLERANCE[number]
    soft = sorted({name for case in cases for name, given in case["evidence"].items() if not isinstance(given, str)})
    options = {"number": number, "soft": soft, "effort": "low", "optimize": optimize}
    with_mpe = with_mpe and any("log10_mpe" in case for case in cases)
    model = cgcompile.compile(network, queries=["posteriors", *["mpe"] * with_mpe], **options)
    for case in cases:
        evidence = case["evidence"]
        if case.get("impossible"):
            with pytest.raises(cgcompile.ImpossibleEvidence):
                model.infer(evidence)
            continue
        result = model.infer(evidence)
        if "log10_pe" in case:
            assert result.log10_pe == pytest.approx(case["log10_pe"], abs=tolerance), entry["model"]
        for name, posterior in case.get("posteriors", {}).items():
            assert list(result[name].values()) == pytest.approx(posterior, abs=tolerance), entry["model"]
        if with_mpe and "log10_mpe" in case:
            best = model.mpe(evidence)
            assert best.log10_p == pytest.approx(case["log10_mpe"], abs=tolerance), entry["model"]
            assert eliminator.score(network, evidence, best.states) == pytest.approx(best.log10_p, abs=tolerance)
        if "explain" in case:
            states = case["explain"]["states"]
            best = cgcompile.compile(network, queries=["map"], outputs=list(states), **options).map(evidence)
            assert best.states == states
            assert 10 ** (best.log10_p - result.log10_pe) == pytest.approx(case["explain"]["posterior"], abs=tolerance)
    return network


# The repository's networks take long to plan, so each is built in f64 and in one of the other two.
BUILDS = [("networks", number, shard) for shard in range(SHARDS) for number in ("f64", ["f32", "int"][shard % 2])]
BUILDS += itertools.product(["cases", "reports"], TOLERANCE, range(SHARDS))


@pytest.mark.parametrize(("name", "number", "shard"), BUILDS)
def test_networks_and_cases(corpus, name, number, shard):
    specialised = number == "f64" and (name != "networks" or shard % 2 == 0)  # gcc is slow over a large network's code
    for entry in entries(corpus, name, shard):
        check(corpus, entry, number, with_mpe=number == "f64", optimize="balanced" if specialised else "size")


@pytest.mark.parametrize("shard", range(SHARDS))
@pytest.mark.parametrize("name", ["formats", "uai-solved"])
def test_other_tools_files(corpus, name, shard):
    for entry in entries(corpus, name, shard):
        # These test the readers, so each builds the least that its answers need.
        has_posteriors = any("posteriors" in case for case in entry["cases"])
        network = check(corpus, entry, "f64", with_mpe=not has_posteriors, optimize="size")
        for case in entry["cases"]:
            if has_posteriors and "log10_mpe" in case:
                best = eliminator.best(network, case["evidence"])
                assert best == pytest.approx(case["log10_mpe"], abs=TOLERANCE["f64"]), entry["model"]


REFUSED = {
    "header_only.neta": "Netica binary .* save it as .dne",
    "pump.dsl": "GeNIe DSL .* save it as .xdsl",
    "pump.pgmx": "ProbModelXML .* convert it",
    "pump.xbn": "XBN .* convert it",
    "stub_link.dne": "link 'seal' .* into 'drip' is disconnected",
}
ANSWERED = {  # evidence, a variable, and the posterior of its first state
    "empirical.bifxml": ({"V": 9}, "V", 0),
    "volts.dne": ({"volts": 3.5}, "cell", 0.02 / 0.245),
    "pump.agrum.uai": ({}, "0", 0.124),
    "pump.pgmpy.uai": ({}, "0", 0.124),
}


def test_reports_that_have_only_a_note(corpus):
    listed = json.loads((corpus / "answers" / "reports.json").read_text(encoding="utf-8"))
    for path in (
        corpus / entry["model"] for entry in listed if "cases" not in entry and entry["model"] not in LEFT_OUT
    ):
        if path.name in REFUSED:
            with pytest.raises(cgcompile.ModelError, match=REFUSED[path.name]):
                cgcompile.load(path)
        else:
            evidence, name, expected = ANSWERED[path.name]
            first, *_ = cgcompile.compile(path, number="f64").infer(evidence)[name].values()
            assert first == pytest.approx(expected, abs=1e-9), path.name
