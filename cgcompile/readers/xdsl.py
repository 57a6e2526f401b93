"""XDSL, the format of GeNIe and SMILE."""

import numpy as np

from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.bounds import declare_numeric
from cgcompile.readers.draft import Draft, Family
from cgcompile.readers.numbers import count
from cgcompile.readers.source import quoted
from cgcompile.readers.xml_tree import Element

_CHANCE = ("cpt", "deterministic", "noisymax")
_OTHER_KINDS = {"equation": "an equation node", "mau": "a multi-attribute utility node"}


def read(root: Element, draft: Draft) -> Network:
    nodes = root.one("nodes", draft.source).children
    _check_writer(draft, root, nodes)
    equations = {_name(node): node.line for node in nodes if node.tag == "equation"}
    for name, line in equations.items():
        draft.leave_out(line, name, "an equation node")
    nodes = [node for node in nodes if node.tag != "equation"]
    for node in nodes:
        _check_kind(draft, node)
        _variable(draft, node)
    for node in nodes:
        _table(draft, node, draft.family(node.line, _name(node), node.words("parents")))
    temporal = [table for dynamic in root.all("dynamic") for table in dynamic.children if _name(table) not in equations]
    if temporal or any(map(_on_plate, nodes)):
        _later_slices(draft, nodes, temporal)
    return draft.finish()


def _name(node: Element) -> str:
    return node.attributes.get("id", "")


def _on_plate(node: Element) -> bool:
    return node.attributes.get("dynamic") == "plate"


def _check_writer(draft: Draft, root: Element, nodes: list[Element]) -> None:
    """aGrUM reads and writes XDSL with the first parent fastest, against the format.

    So a network built there is saved transposed, one that came from GeNIe is not, and the file does not tell which.
    """
    writers = [genie.attributes.get("app", "") for part in root.all("extensions") for genie in part.all("genie")]
    if any("agrum" in writer.lower() for writer in writers):
        for node in nodes:
            if len(node.words("parents")) > 1:
                problem = "pyAgrum may have transposed this table in XDSL; save the network from pyAgrum as BIF or NET"
                raise draft.error(node.line, f"variable {quoted(_name(node))}: {problem}")


def _check_kind(draft: Draft, node: Element) -> None:
    if node.tag == "noisyadder":
        raise draft.error(node.line, f"{quoted(_name(node))} is a noisy-adder node; change its type to CPT in GeNIe")
    if node.tag not in _CHANCE:
        raise draft.unsupported(node.line, _name(node), _OTHER_KINDS.get(node.tag, f"a {node.tag[:40]} node"))
    role = node.attributes.get("dynamic", "plate")
    if role not in ("plate", "contemporal"):
        problem = f"is marked {quoted(role)}: nodes that belong only to the first or the last slice cannot be compiled"
        raise draft.error(node.line, f"{quoted(_name(node))} {problem}")


def _variable(draft: Draft, node: Element) -> None:
    labels = [_name(state) for state in node.all("state")]
    edges = node.words("intervals")
    declare_numeric(draft, node.line, _name(node), labels, edges or node.words("pointvalues"), intervals=bool(edges))


def _table(draft: Draft, node: Element, family: Family) -> None:
    title = draft.title(family)
    if node.tag == "cpt":
        layouts.flat(draft, family, node.one("probabilities", draft.source, title).numbers)
    elif node.tag == "deterministic":
        results = node.one("resultingstates", draft.source, title)
        layouts.deterministic(draft, family, results.line, results.text.split(), draft.states(family.child))
    else:
        _noisy_max(draft, node, family)


def _noisy_max(draft: Draft, node: Element, family: Family) -> None:
    """Each parent's rows are listed by strength; `<strengths>` gives the state that each row belongs to.

    Without it, the rows are in the order of the states.
    """
    title, sizes, width = draft.title(family), family.shape[:-1], family.width
    parameters = node.one("parameters", draft.source, title)
    numbers = parameters.numbers
    if len(numbers) != (cells := (sum(sizes) + 1) * width):
        problem = f"{len(numbers):,} noisy-MAX parameters, not {cells:,}{numbers.advice}"
        raise draft.error(parameters.line, f"{title}: {problem}")
    strengths = node.words("strengths") or [str(state) for size in sizes for state in range(size)]
    order: list[int] = []
    for size in sizes:
        start = len(order)
        row_of = {count(state): row for row, state in enumerate(strengths[start : start + size], start)}
        if row_of.keys() != set(range(size)) or len(strengths) != cells // width - 1:
            raise draft.error(node.line, f"{title}: <strengths> must list the states of each parent once, by position")
        order += [row_of[state] for state in range(size)]
    order.append(len(order))
    rows = numbers.values.reshape(-1, width)[order]
    draft.noisy_max(family, rows, lambda cell: numbers.find(order[cell // width] * width + cell % width))


def _later_slices(draft: Draft, nodes: list[Element], temporal: list[Element]) -> None:
    for table in temporal:
        name, order = _name(table), table.attributes.get("order", "")
        _check_kind(draft, table)
        node = nodes[draft.find(table.line, name)]
        if order != "1":
            problem = f"has a temporal arc of order {quoted(order)}; only arcs from the previous slice can be compiled"
            raise draft.error(table.line, f"variable {quoted(name)} {problem}")
        if not _on_plate(node):
            raise draft.error(table.line, f"variable {quoted(name)} has a temporal arc but is not on the plate")
        # The table lists only its temporal parents, but spans the ordinary ones first.
        ordinary, previous = node.words("parents"), table.words("parents")
        lags = [0] * len(ordinary) + [1] * len(previous)
        _table(draft, table, draft.family(table.line, name, ordinary + previous, lags))
    for node in nodes:
        if _on_plate(node):
            continue
        if any(_on_plate(nodes[draft.find(node.line, parent)]) for parent in node.words("parents")):
            raise draft.error(node.line, f"variable {quoted(_name(node))} is off the plate but has a parent on it")
        # A node off the plate has one value for all time, so each slice copies it from the one before.
        family = draft.family(node.line, _name(node), [_name(node)], [1])
        draft.reserve(node.line, draft.title(family), family.shape)
        draft.table(family, np.eye(family.width))
