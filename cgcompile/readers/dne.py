"""Netica DNE (DNET-1)."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.bounds import declare_numeric
from cgcompile.readers.draft import ROW_TOLERANCE, Draft, Family
from cgcompile.readers.numbers import Numbers, count, number
from cgcompile.readers.scanner import C_COMMENTS, Field, Scanner
from cgcompile.readers.source import quoted

_KEYS = (
    *("kind", "discrete", "states", "statetitles", "numstates", "levels", "parents", "inputs", "delays"),
    *("probs", "functable", "equation", "eqndirty", "evidence", "likelihood"),
)
_INNERMOST = re.compile(r"\([^()]*\)")
_EMPTY_ENTRY = re.compile(r"[(,]\s*+,")
_IMPOSSIBLE = "@imposs"  # fills a row whose parents' states cannot occur
_DISCONNECTED = "is disconnected; in Netica, reconnect the link or delete it"


@dataclass(frozen=True)
class _Node:
    line: int
    name: str
    fields: dict[str, Field]

    def items(self, key: str) -> list[str]:
        return self.fields[key].items if key in self.fields else []

    def entries(self, key: str) -> list[str]:
        """The items of a list, with "" in each empty place. A comma after the last item does not make one."""
        entries = self.fields[key].entries if key in self.fields else []
        return [entry or "" for entry in (entries[:-1] if entries[-1:] == [None] else entries)]

    def word(self, key: str) -> str:
        return " ".join(self.items(key)).lower()

    @property
    def continuous(self) -> bool:
        return self.word("discrete") == "false"


def read(text: str, draft: Draft) -> Network:
    nodes = _nodes(Scanner(draft.source, text, C_COMMENTS))
    constants = {node.name for node in nodes if node.word("kind") == "constant"}  # notes, titles and parameters
    nodes = [node for node in nodes if node.word("kind") != "constant"]
    for node in nodes:
        _variable(draft, node)
    nodes = [node for node in nodes if draft.declares(node.name)]
    for node in nodes:
        parents = node.entries("parents")
        if "" in parents:
            raise draft.error(node.line, f"link {parents.index('') + 1} into {quoted(node.name)} {_DISCONNECTED}")
        if constant := next((parent for parent in parents if parent in constants), None):
            raise draft.unsupported(node.line, constant, f"a constant node and a parent of {quoted(node.name)}")
        _table(draft, node, draft.family(node.line, node.name, parents))
    if observed := [node for node in nodes if node.fields.keys() & {"evidence", "likelihood"}]:
        which = quoted(observed[0].name) + f" and {len(observed) - 1} more" * (len(observed) > 1)
        draft.note(observed[0].line, f"findings saved in the file are not applied ({which})")
    return draft.finish()


def _nodes(scanner: Scanner) -> list[_Node]:
    nodes = []
    scanner.expect("bnet")
    scanner.until("{};")
    for line in scanner.block():
        keyword = scanner.accept("node", "define")
        if keyword == "node":
            nodes.append(_node(scanner, line))
        elif keyword and scanner.accept("node"):
            problem = "inherited fields cannot be read; save the file again from Netica"
            raise scanner.source.error(line, f"node class {quoted(scanner.name())}: {problem}")
        else:
            scanner.skip()
    scanner.accept(";")
    if scanner.peek():
        raise scanner.unexpected("the end of the file after one network")
    return nodes


def _node(scanner: Scanner, line: int) -> _Node:
    name = scanner.name()
    stubs: dict[str, int] = {}  # Netica stands a node inside this one in for the lost parent of a link

    def other() -> None:
        inner = scanner.line
        if scanner.accept("node") and scanner.peek() != "=":
            stubs[scanner.name()] = inner
        scanner.skip()

    node = _Node(line, name, scanner.fields(name, *_KEYS, other=other))
    for parent, link in zip_longest(node.entries("parents"), node.entries("inputs")):
        if parent in stubs:
            which = f"{quoted(link)} (from {quoted(parent)})" if link else f"from {quoted(parent)}"
            raise scanner.source.error(stubs[parent], f"the link {which} into {quoted(name)} {_DISCONNECTED}")
    return node


def _variable(draft: Draft, node: _Node) -> None:
    if node.word("kind") == "disconnected":
        raise draft.error(node.line, f"the link from {quoted(node.name)} {_DISCONNECTED}")
    if node.word("kind") not in ("nature", ""):
        raise draft.unsupported(node.line, node.name, f"a {quoted(node.word('kind'))[1:-1]} node")
    if any(number(delay) != 0 for delay in node.items("delays")):
        problem = "links with a time delay cannot be read; have Netica expand the network in time"
        raise draft.error(node.fields["delays"].line, f"variable {quoted(node.name)}: {problem}")
    levels = node.entries("levels")
    if node.continuous and not levels and not node.items("states"):
        draft.leave_out(node.line, node.name, "a continuous node without levels")
        return
    if node.continuous and "" in levels:
        raise draft.error(node.fields["levels"].line, f"variable {quoted(node.name)}: one of its levels is empty")
    declare_numeric(draft, node.line, node.name, _labels(draft, node), levels, intervals=node.continuous)


def _labels(draft: Draft, node: _Node) -> list[str]:
    """The states' names or, failing those, their titles. A state that has neither gets ""."""
    levels = node.entries("levels")
    stated = len(levels) - node.continuous if levels else count(node.word("numstates")) or 0
    if node.items("states"):
        labels = node.entries("states")
        if node.fields["states"].entries[-1] is not None:
            return labels
    else:
        titles = node.fields["statetitles"].entries if "statetitles" in node.fields else []
        given = [title.strip() for title in titles if title is not None]
        distinct = len(set(given)) == len(given)
        labels = [(title or "").strip() if distinct else "" for title in titles]
        if stated and not any(titles[stated:]):
            labels = labels[:stated]
    draft.check_states(node.line, node.name, max(stated, len(labels)))
    return labels + [""] * (stated - len(labels))


def _table(draft: Draft, node: _Node, family: Family) -> None:
    if "probs" in node.fields:
        _probabilities(draft, node, family)
    elif "functable" in node.fields:
        line, results = node.fields["functable"].line, node.items("functable")
        if len(results) != family.rows and "" in (entries := node.entries("functable"))[: family.rows]:
            raise draft.error(line, f"{draft.title(family, entries.index(''))}: the resulting state is missing")
        known = _states_of_values(node, set(results)) | {f"#{state}": state for state in range(family.width)}
        known = {result: state for result, state in known.items() if state < family.width}
        if "states" in node.fields:
            known |= draft.states(family.child)
        layouts.deterministic(draft, family, line, results, known, impossible=_IMPOSSIBLE)
    elif "equation" in node.fields:
        problem = "the table is given only as an equation; use Netica's Equation To Table, and save the file"
        raise draft.error(node.line, f"{draft.title(family)}: {problem}")
    else:
        raise draft.error(node.line, f"{draft.title(family)} has no table")
    if "equation" in node.fields and node.word("eqndirty") == "true":
        draft.note(node.line, f"{draft.title(family)}: the stored table is used, though its equation has changed since")


def _probabilities(draft: Draft, node: _Node, family: Family) -> None:
    line, text = node.fields["probs"]
    numbers = Numbers(text, line)
    # Without a parenthesis for each row, a table that lacks rows could pass for one that lacks a column.
    short = len(numbers) == family.rows * (family.width - 1) and len(_INNERMOST.findall(text)) == family.rows
    # So could one that lacks another column than the last, or a whole one if a stray comma has added a state.
    short = short and not _EMPTY_ENTRY.search(text)
    names = node.fields.get("states") or node.fields.get("statetitles")
    if short and names and None in names.entries:
        short = sum(numbers.values.tolist()) < family.rows - ROW_TOLERANCE
    if short:
        layouts.without_last_column(draft, family, numbers, impossible=_IMPOSSIBLE)
    else:
        layouts.flat(draft, family, numbers, impossible=_IMPOSSIBLE)


def _states_of_values(node: _Node, results: set[str]) -> dict[str, int]:
    """Return the state of each result that is a number: the one with that level, or whose interval holds it."""
    levels = [number(level) for level in node.entries("levels")]
    values = {result: number(result) for result in results}
    if not node.continuous:
        state_of = {level: state for state, level in enumerate(levels) if not math.isnan(level)}
        return {result: state_of[value] for result, value in values.items() if value in state_of}
    spans = sorted((min(edges), max(edges), state) for state, edges in enumerate(pairwise(levels)))
    lows = [low for low, _, _ in spans]
    points = {low: state for low, high, state in spans if low == high}
    return {
        result: points.get(value, spans[bisect_right(lows, value) - 1][2])
        for result, value in values.items()
        if spans and spans[0][0] <= value <= spans[-1][1]
    }
