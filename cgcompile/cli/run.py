"""`cgcompile run`."""

import argparse
import math
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from cgcompile.api import Model
from cgcompile.cli.common import compiled, note, print_json, read_job, read_network
from cgcompile.cli.interrupt import NOTHING_FOUND, interruptible
from cgcompile.host.answers import Explanation
from cgcompile.model.errors import EvidenceError, OptionError
from cgcompile.model.evidence import LogLikelihoods
from cgcompile.model.network import Network
from cgcompile.report.text import posteriors_text, printable

_UAI_QUERIES = {"PR": "pe", "MAR": "posteriors", "MPE": "mpe"}
_LOG = "log:"  # comes before log-likelihoods


def execute(arguments: argparse.Namespace) -> int:
    """Answer the evidence."""
    if arguments.uai and (arguments.cases or arguments.json or arguments.queries or arguments.outputs):
        raise OptionError(
            "--uai chooses the query and the output, so it takes no --cases, --json, --queries or --outputs"
        )
    if arguments.cases:
        from cgcompile.cli.cases import answer_log

        return answer_log(arguments)
    network = read_network(arguments)
    defaults: dict[str, Any] = {"queries": _UAI_QUERIES.get(arguments.uai)}
    if arguments.evidence_file:
        from cgcompile.readers import uai_evidence

        samples: Sequence[dict[str, Any]] = uai_evidence.read(arguments.evidence_file, network) or [{}]
        if len(samples) > 1 and not arguments.uai:
            raise EvidenceError(f"{arguments.evidence_file} has {len(samples)} samples: answer them with --uai")
        # Such a file is all the evidence there will be, and fixing its variables can make a wide model narrow.
        defaults["inputs"] = sorted({name for sample in samples for name in sample})
        defaults["required"] = [name for name in defaults["inputs"] if all(name in sample for sample in samples)]
    else:
        samples = [_readings(arguments.evidence, network)]
    model = compiled(read_job(arguments, network, **defaults))
    with interruptible(model):
        answers = [answer(model, sample, arguments.step_limit) for sample in samples]
    if arguments.uai:
        unproven = [one["mpe"] for one in answers if "mpe" in one and not one["mpe"]["proven"]]
        if not all(best["states"] for best in unproven):
            note([NOTHING_FOUND])
            return 1
        note(["not proven: the step limit ended the search"] if unproven else [])
        print("\n".join([arguments.uai, *(_uai_line(one, network) for one in answers)]))
    elif arguments.json:
        print_json(answers[0])
    else:
        print(_text(answers[0]))
    return 0


def _readings(words: Sequence[str], network: Network) -> dict[str, Any]:
    """Evidence from VAR=STATE words. Either name may itself hold an equals sign."""
    evidence: dict[str, Any] = {}
    for word in words:
        splits = [(word[:at].strip(), word[at + 1 :].strip()) for at, sign in enumerate(word) if sign == "="]
        if not splits:
            raise EvidenceError(f"evidence is written VAR=STATE, not {word!r}")
        name, text = next((split for split in reversed(splits) if split[0] in network.index), splits[0])
        value: Any = text
        if "," in text and name in network.index and text not in network.variables[network.index[name]].states:
            try:
                value = [float(number) for number in text.removeprefix(_LOG).strip("[]").split(",")]
                value = LogLikelihoods(value) if text.startswith(_LOG) else value
            except ValueError:
                value = text
        if evidence.setdefault(name, value) != value:
            raise EvidenceError(f"{name!r} is given twice, as {evidence[name]!r} and {value!r}")
    return evidence


def answer(model: Model, evidence: dict[str, Any], step_limit: int | None) -> dict[str, Any]:
    """The answer of each of the model's queries, as `--json` gives it."""
    queries = model.job.queries
    answers: dict[str, Any] = {}
    if "pe" in queries or model.signature.has_posteriors:
        result = model.filter().step(evidence) if "filter" in queries else model.infer(evidence)
        answers["log10_pe"] = result.log10_pe
        if model.signature.has_posteriors:
            answers["posteriors"] = dict(result)
    if model.report.approximate:
        answers["approximate"] = True
    if "mpe" in queries:
        answers["mpe"] = _explanation(model.mpe(evidence, step_limit))
    if "map" in queries:
        answers["map"] = _explanation(model.map(evidence))
    return answers


def _explanation(best: Explanation) -> dict[str, Any]:
    return asdict(best) | {"log10_p": best.log10_p if best.log10_p > -math.inf else None}


def _explanation_lines(query: str, best: dict[str, Any]) -> list[str]:
    found = NOTHING_FOUND if best["log10_p"] is None else f"log10 P(states, e) = {best['log10_p']:.9g}"
    lines = [f"{query}: {found}"]
    if not best["proven"]:
        lines.append(f"NOT PROVEN: the step limit ended the search; the best is at most {best['log10_bound']:.9g}")
    if any(best["counters"].values()):
        lines.append("search: " + ", ".join(f"{count:,} {name}" for name, count in best["counters"].items()))
    return lines + [printable(f"  {name} = {state}") for name, state in best["states"].items()]


def _text(answers: dict[str, Any]) -> str:
    lines = []
    if answers.get("posteriors"):
        bars = sys.stdout.isatty() and sys.stdout.encoding.lower().startswith("utf")
        lines.append(posteriors_text(answers["posteriors"], bars))
    if "log10_pe" in answers:
        lines.append(f"log10 P(e) = {answers['log10_pe']:.9g}")
    for query in ("mpe", "map"):
        if best := answers.get(query):
            lines += _explanation_lines(query, best)
    return "\n".join(lines)


def _uai_line(answers: dict[str, Any], network: Network) -> str:
    variables = [network.variables[variable] for variable in network.discrete]
    words: list[object] = [len(variables)]
    if "mpe" in answers:
        words += [variable.states.index(answers["mpe"]["states"][variable.name]) for variable in variables]
    elif "posteriors" in answers:
        words += [word for states in answers["posteriors"].values() for word in (len(states), *states.values())]
    else:
        words = [answers["log10_pe"]]
    return " ".join(map(str, words))
