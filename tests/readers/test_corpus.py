"""Public files, as each tool wrote them, against answers that were computed elsewhere."""

import json
import math

import numpy as np
import pytest

from cgcompile.model.errors import ImpossibleEvidence, ModelError
from cgcompile.readers import load, uai_evidence
from cgcompile.reference.eliminator import infer


def entries(corpus, name):
    return json.loads((corpus / "answers" / f"{name}.json").read_text(encoding="utf-8"))


def check(network, case, label):
    if case.get("impossible"):
        with pytest.raises(ImpossibleEvidence):
            infer(network, case["evidence"])
        return
    answer = infer(network, case["evidence"], case.get("posteriors", []))
    if "log10_pe" in case:
        assert answer.log10_pe == pytest.approx(case["log10_pe"], abs=1e-9), label
    for name, expected in case.get("posteriors", {}).items():
        np.testing.assert_allclose(answer.posteriors[name], expected, atol=1e-9, rtol=0, err_msg=f"{label} {name}")


@pytest.mark.parametrize("name", ["formats", "cases"])
def test_each_file_gives_its_answers_or_is_refused_by_line(corpus, name):
    for entry in entries(corpus, name):
        path, cases = corpus / entry["model"], entry.get("cases", [])
        # A stored P(e) of NaN means that the file lacks rows.
        if "refuse" in entry or any(math.isnan(case.get("log10_pe", 0)) for case in cases):
            with pytest.raises(ModelError, match=rf"{path.name}:\d+: ") as refusal:
                load(path)
            assert all(word in str(refusal.value) for word in entry.get("refuse", []))
        elif cases:
            network = load(path)
            for case in cases:
                check(network, case, entry["model"])
        else:
            try:
                network = load(path)
            except ModelError as error:
                assert error.args[0].removeprefix(f"{path}:")[0].isdigit()
            else:
                assert network.temporal or network.notes, entry["model"]


def test_the_bnlearn_networks_load_with_the_states_that_their_answers_name(corpus):
    for entry in entries(corpus, "networks"):
        network = load(corpus / entry["model"])
        for case in entry["cases"]:
            assert all(
                state in network.variables[network.index[name]].states for name, state in case["evidence"].items()
            )
        if len(network.variables) < 80 and max(network.sizes) < 12:
            check(network, entry["cases"][-1], entry["model"])


def test_competition_evidence_files_hold_the_evidence_of_the_answers(corpus):
    for entry in entries(corpus, "uai-solved"):
        network = load(corpus / entry["model"])
        for case in entry.get("cases", []):
            assert uai_evidence.read(corpus / f"{entry['model']}.evid", network) == [case["evidence"]]


def test_both_evidence_layouts_agree(corpus):
    folder = corpus / "formats" / "uai"
    network = load(folder / "promedas.uai2014.uai")
    old = uai_evidence.read(folder / "promedas.uai2010layout.evid", network)
    assert old == uai_evidence.read(folder / "promedas.uai2014.uai.evid", network) != [{}]
