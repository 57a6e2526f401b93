"""Hugin NET, as Hugin, SamIam, bnlearn and others write it."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from cgcompile.model import limits
from cgcompile.model.network import Network, Normal
from cgcompile.readers import layouts
from cgcompile.readers.bounds import declare_numeric
from cgcompile.readers.declarations import heading
from cgcompile.readers.draft import Draft
from cgcompile.readers.numbers import Numbers, number
from cgcompile.readers.scanner import Field, Scanner
from cgcompile.readers.source import quoted

_UNSUPPORTED = {
    "decision": "a decision node",
    "function": "a function node",
    "instance": "an instance of a class",
    "temporal": "a temporal clone",
    "utility": "a utility node",
}
_ABSENT = Field(0, "")
_NORMAL = re.compile(r"normal\s*+\(([^(),]*+),([^(),]*+)\)", re.IGNORECASE)


@dataclass(frozen=True)
class _Potential:
    line: int
    child: str
    parents: list[str]
    fields: dict[str, Field]


def read(text: str, draft: Draft) -> Network:
    scanner = Scanner(draft.source, text, r"%[^\n]*")
    potentials: list[_Potential] = []
    continuous: dict[str, int] = {}  # the line of each such node
    if scanner.accept("class"):  # a lone class without instances is a plain network
        scanner.name()
        for _ in scanner.block():
            _statement(scanner, draft, potentials, continuous)
    while scanner.peek():
        _statement(scanner, draft, potentials, continuous)
    for name, line in continuous.items():
        _continuous(draft, line, name, [one for one in potentials if one.child == name], continuous)
    potentials = [potential for potential in potentials if potential.child not in continuous]
    # Expressions come first: Hugin fills the tables around them with placeholders, which would hide the cause.
    for potential in potentials:
        if potential.fields.get("model_data", _ABSENT).items:
            title = f"variable {quoted(potential.child)}"
            if "data" not in potential.fields:
                problem = "the table is given only as an expression; have Hugin generate the table, and save it"
                raise draft.error(potential.line, f"{title}: {problem}")
            draft.note(potential.line, f"{title}: the stored table is used, not the expression")
    for potential in potentials:
        family = draft.family(potential.line, potential.child, potential.parents)
        if "data" not in potential.fields:
            raise draft.error(potential.line, f"{draft.title(family)}: the potential has no 'data'")
        data = potential.fields["data"]
        layouts.flat(draft, family, Numbers(data.text, data.line))
    return draft.finish()


def _statement(scanner: Scanner, draft: Draft, potentials: list[_Potential], continuous: dict[str, int]) -> None:
    line = scanner.line
    if scanner.accept(";"):
        return
    scanner.accept("discrete")
    keyword = scanner.accept("node", "potential", "net", "class", "continuous", *_UNSUPPORTED)
    if not keyword:
        word = scanner.name()
        if not scanner.accept("="):
            raise draft.error(line, f"expected 'node', 'potential' or an attribute, found {quoted(word)}")
        scanner.through(";")
    elif keyword == "net" or scanner.accept("="):
        scanner.skip()
    elif keyword == "node":
        _node(scanner, draft, line)
    elif keyword == "continuous":
        scanner.expect("node")
        if (name := scanner.name()) in continuous:
            raise draft.error(line, f"variable {quoted(name)} is declared twice")
        continuous[name] = line
        scanner.fields(name)
    elif keyword == "potential":
        child, parents = heading(scanner, draft)
        potentials.append(_Potential(line, child, parents, scanner.fields(child, "data", "model_data")))
    elif keyword == "class":
        problem = "a file of several classes cannot be read; have Hugin save the model as one flat network"
        raise draft.error(line, f"class {quoted(scanner.name())}: {problem}")
    else:
        scanner.accept("node")
        raise draft.unsupported(line, scanner.name(), _UNSUPPORTED[keyword])


def _continuous(draft: Draft, line: int, name: str, own: list[_Potential], continuous: Collection[str]) -> None:
    """Hugin gives a mean and a variance for each joint state of the parents, the last changing fastest."""
    if draft.declares(name):
        raise draft.error(line, f"variable {quoted(name)} is declared twice")
    if len(own) != 1 or "data" not in own[0].fields:
        raise draft.error(line, f"variable {quoted(name)} has {'a second' if own[1:] else 'no'} table")
    data, parents = own[0].fields["data"], own[0].parents
    if parent := next((parent for parent in parents if parent in continuous), None):
        draft.leave_out(line, name, f"a continuous node with the continuous parent {quoted(parent)}")
        return
    pairs = [(number(mean), number(variance)) for mean, variance in _NORMAL.findall(data.text)]
    if _NORMAL.sub("", data.text).strip("(), \t\n") or not all(math.isfinite(mean) and var >= 0 for mean, var in pairs):
        problem = "expected normal (MEAN, VARIANCE), with two numbers and a variance that is not negative"
        raise draft.error(data.line, f"variable {quoted(name)}: {problem}")
    if not all(variance for _, variance in pairs):
        draft.leave_out(line, name, "a continuous node with a variance of zero")
    elif len(pairs) > limits.SENSOR_STATES:
        draft.leave_out(line, name, f"a continuous node with over {limits.SENSOR_STATES:,} distributions")
    else:
        draft.sensor(data.line, name, parents, [Normal(mean, math.sqrt(variance)) for mean, variance in pairs])


def _node(scanner: Scanner, draft: Draft, line: int) -> None:
    name = scanner.name()
    fields = scanner.fields(name, "states", "subtype", "state_values")
    states = fields.get("states", _ABSENT)
    if '"' not in states.text and states.text.count("(") > states.text.count(")"):
        problem = "its list of states ends early, at a ';' outside quotes; from pyAgrum, save intervals as XMLBIF"
        raise draft.error(states.line, f"variable {quoted(name)}: {problem}")
    labels, subtype, levels = (fields.get(key, _ABSENT).items for key in ("states", "subtype", "state_values"))
    if subtype == ["boolean"]:
        levels = ["false", "true"]
    declare_numeric(draft, line, name, labels, levels, intervals=subtype == ["interval"])
