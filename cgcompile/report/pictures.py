"""Each query's etree and arena, as the data that the page's script draws."""

from collections.abc import Set
from typing import Any

from cgcompile.bnb.pseudo import preorder, subtree_sizes
from cgcompile.etree.nests import Nests
from cgcompile.etree.tree import Etree, shared_length
from cgcompile.machine.program import MachineProgram
from cgcompile.report.figures import Report
from cgcompile.report.text import printable
from cgcompile.schedule.language import Buffer, Statement, walk
from cgcompile.schedule.plan import Plan


def pictures(program: MachineProgram, report: Report) -> dict[str, dict[str, Any]]:
    """By query: `nodes`, the tree's rows from top to bottom, and the arena's `buffers`. A node is named by its row."""
    found = {}
    for plan in (passes.plan for passes in program.passes):
        name, tree = plan.problem.query, plan.nests.tree
        live = {node for node in tree.order if _is_live(node, plan.nests)}
        nodes = _nodes(tree, report.queries[name]["nodes"], live)
        found[name] = {"nodes": nodes, "buffers": _buffers(plan), "cells": plan.memory.arena}
    if program.search:
        space = program.search.plan.space
        found["mpe"] = {"nodes": _nodes(space.tree, report.queries["mpe"]["nodes"], space.cached), "buffers": []}
    return {name: found[name] for name in report.queries}


def _rows(tree: Etree) -> dict[int | None, int]:
    return {node: row for row, node in enumerate(preorder(tree))}


def _nodes(tree: Etree, reported: list[dict[str, Any]], live: Set[int]) -> list[dict[str, Any]]:
    """A node's largest child comes last and stays in its lane, so a tree of n nodes has at most log2(n) + 1 lanes."""
    figures = dict(zip(reversed(tree.order), reported, strict=True))
    rows, sizes = _rows(tree), subtree_sizes(tree)
    nodes: list[dict[str, Any]] = []
    for node in preorder(tree):
        parent, own, lane = tree.parent[node], figures[node], 0
        if parent is not None:
            is_last = rows[node] + sizes[node] == rows[parent] + sizes[parent]
            lane = nodes[rows[parent]]["lane"] + (not is_last)
        nodes.append(
            {
                "name": printable(own["variable"]),
                "parent": rows.get(parent),
                "lane": lane,
                "size": sizes[node],
                "live": node in live,
                "domain": list(map(printable, own["cache_domain"])),
                "effective": list(map(printable, own["effective_cache_domain"])),
                "reset": printable(own["reset_variable"] or ""),
                "offset": own["offset"],
                "cells": own["cells"],
            }
        )
    return nodes


def _is_live(node: int, nests: Nests) -> bool:
    """Whether it keeps values that are asked for again. None is, if its cache-domain is its parent's outer loops."""
    parent, domain = nests.tree.parent[node], nests.tree.domain[node]
    if parent is None or not nests.buffer(node):
        return False
    return shared_length(nests.loops[parent], frozenset(domain)) < len(domain)


def _buffers(plan: Plan) -> list[dict[str, Any]]:
    """Each is described by the first statement that writes it."""
    memory, rows = plan.memory, _rows(plan.nests.tree)
    uses: dict[Buffer, tuple[str, int | None]] = {}
    for step, _ in walk(plan.schedule.steps):
        if isinstance(step, Statement):
            uses.setdefault(step.out, (step.purpose, step.subject))
    caches = {buffer: ("cache", node) for node, buffer in plan.schedule.values.items()}
    buffers = []
    for buffer, span in memory.lifetimes.items():
        purpose, subject = caches.get(buffer) or uses.get(buffer, ("", None))
        buffers.append(
            {
                "kind": purpose if purpose in ("cache", "adjoint") else "scratch",
                "node": rows.get(subject),
                "offset": memory.offsets[buffer] - memory.start,
                "cells": span.cells,
                "first": span.first,
                "last": span.last,
            }
        )
    return buffers
