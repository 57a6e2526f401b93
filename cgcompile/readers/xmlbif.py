"""XMLBIF 0.2 and 0.3."""

import math
import re

from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.draft import Draft, increasing
from cgcompile.readers.numbers import number
from cgcompile.readers.source import quoted
from cgcompile.readers.xml_tree import Element

_CHANCE = ("nature", "chance", "discrete")
_AGRUM_TICKS = re.compile(r"fast\s*=([^\[]*)\[([^\]]*)\]")  # name[0,1,2], or name+[0,1,2] if both ends are open


def read(root: Element, draft: Draft) -> Network:
    network = root.one("network", draft.source)
    for variable in network.all("variable"):
        _variable(draft, variable)
    for definition in network.all("definition", "probability"):
        old = definition.tag == "probability" and root.attributes.get("version") != "0.3"
        _table(draft, definition, child_slowest=old)
    return draft.finish()


def _variable(draft: Draft, element: Element) -> None:
    name = element.one("name", draft.source).text
    for kind in (element.attributes.get("type", "nature"), *element.texts("type")):
        if kind.lower() not in _CHANCE:
            raise draft.unsupported(element.line, name, f"of type {quoted(kind)}")
    states = element.texts("outcome", "value")
    bounds = None
    for ticks in filter(None, map(_AGRUM_TICKS.match, element.texts("property"))):
        edges = [number(tick) for tick in ticks[2].split(",")]
        if len(edges) == len(states) + 1 and increasing(edges):
            head = ticks[1].strip()
            bounds = [-math.inf, *edges[1:-1], math.inf] if head.endswith("+") and head != name else edges
    draft.variable(element.line, name, states, bounds)


def _table(draft: Draft, element: Element, child_slowest: bool) -> None:
    family = draft.family(element.line, element.one("for", draft.source).text, element.texts("given"))
    title = draft.title(family)
    entries = element.all("entry", "default")
    if not entries:
        layouts.flat(draft, family, element.one("table", draft.source, title).numbers, child_slowest=child_slowest)
        return
    if element.all("table"):
        raise draft.error(element.line, f"{title}: rows are given twice, once by <TABLE>")
    rows = layouts.Rows()
    for entry in entries:
        table = entry.one("table", draft.source, title)
        rows.add(table.line, entry.texts("value", "outcome") if entry.tag == "entry" else None, table.text)
    layouts.keyed(draft, family, rows)
