"""Hugin NET, as Hugin, SamIam, bnlearn and others write it."""

from dataclasses import dataclass

from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.bounds import declare_numeric
from cgcompile.readers.declarations import heading
from cgcompile.readers.draft import Draft
from cgcompile.readers.numbers import Numbers
from cgcompile.readers.scanner import Field, Scanner
from cgcompile.readers.source import quoted

_UNSUPPORTED = {
    "continuous": "a continuous node",
    "decision": "a decision node",
    "function": "a function node",
    "instance": "an instance of a class",
    "temporal": "a temporal clone",
    "utility": "a utility node",
}
_ABSENT = Field(0, "")


@dataclass(frozen=True)
class _Potential:
    line: int
    child: str
    parents: list[str]
    fields: dict[str, Field]


def read(text: str, draft: Draft) -> Network:
    scanner = Scanner(draft.source, text, r"%[^\n]*")
    potentials: list[_Potential] = []
    if scanner.accept("class"):  # a lone class without instances is a plain network
        scanner.name()
        for _ in scanner.block():
            _statement(scanner, draft, potentials)
    while scanner.peek():
        _statement(scanner, draft, potentials)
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


def _statement(scanner: Scanner, draft: Draft, potentials: list[_Potential]) -> None:
    line = scanner.line
    if scanner.accept(";"):
        return
    scanner.accept("discrete")
    keyword = scanner.accept("node", "potential", "net", "class", *_UNSUPPORTED)
    if not keyword:
        word = scanner.name()
        if not scanner.accept("="):
            raise draft.error(line, f"expected 'node', 'potential' or an attribute, found {quoted(word)}")
        scanner.through(";")
    elif keyword == "net" or scanner.accept("="):
        scanner.skip()
    elif keyword == "node":
        _node(scanner, draft, line)
    elif keyword == "potential":
        child, parents = heading(scanner, draft)
        potentials.append(_Potential(line, child, parents, scanner.fields(child, "data", "model_data")))
    elif keyword == "class":
        problem = "a file of several classes cannot be read; have Hugin save the model as one flat network"
        raise draft.error(line, f"class {quoted(scanner.name())}: {problem}")
    else:
        scanner.accept("node")
        raise draft.unsupported(line, scanner.name(), _UNSUPPORTED[keyword])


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
