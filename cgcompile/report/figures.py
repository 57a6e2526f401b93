"""The figures of a compiled model: the keys of `plan --json`."""

from dataclasses import dataclass, field, fields
from typing import Any

from cgcompile.bnb.method import SCHEDULE, SEARCH
from cgcompile.bnb.plan import SearchPlan
from cgcompile.budget.plan import Program, Query
from cgcompile.machine.footprint import footprint
from cgcompile.machine.image import Image
from cgcompile.report.spaces import search_spaces


@dataclass(frozen=True)
class Report:
    """Byte counts cover all queries. The other keys describe the first, and `queries` holds the same for each."""

    target: str
    number: str
    arithmetic: str
    cache_bytes: int
    ram_bytes: int
    flash_bytes: int
    workspace_bytes: int
    stack_bytes: int
    flash: dict[str, int]
    method: str
    ibound: int | None
    work: int
    worst_work: int
    wide_pass: bool
    cache_cells: dict[str, int]
    width: int
    height: int
    spaces: dict[str, Any] = field(repr=False)
    order: list[str] = field(repr=False)
    nodes: list[dict[str, Any]] = field(repr=False)
    queries: dict[str, dict[str, Any]] = field(repr=False)

    def as_dict(self) -> dict[str, Any]:
        """The keys and values, ready for JSON."""
        return {key.name: getattr(self, key.name) for key in fields(self)}


def report(image: Image) -> Report:
    """The report of an image."""
    program, used = image.program, footprint(image)
    shared: dict[str, Any] = {"ram_bytes": used.ram_bytes, "flash_bytes": used.flash_bytes}
    figures = {query.problem.query: _figures(query, image) for query in program.queries}
    if program.search:
        figures["mpe"] = _search_figures(program.search)
    queries = {query: shared | figures[query] for query in program.job.queries}
    return Report(
        **next(iter(queries.values())) | {"cache_bytes": max(one["cache_bytes"] for one in queries.values())},
        target=program.job.target.name,
        number=program.job.number,
        arithmetic=program.number.fastest.name,
        workspace_bytes=used.workspace,
        stack_bytes=used.stack,
        flash=used.flash,
        queries=queries,
    )


def _figures(query: Query, image: Image) -> dict[str, Any]:
    program, tree = image.program, query.nests.tree
    names = [variable.name for variable in program.job.whole.variables]
    plain = query.thresholds is not None
    wide_pass = plain and query.needs_wide
    return {
        "cache_bytes": query.memory.arena * (image.number.entry.bytes if plain else image.wide_cell[1]),
        "method": SCHEDULE,
        "ibound": None,
        "work": query.nests.work,
        "worst_work": query.schedule.iterations * (2 if wide_pass else 1),
        "wide_pass": wide_pass,
        "cache_cells": tree.cache_cells(),
        "width": tree.width,
        "height": tree.height,
        "spaces": search_spaces(tree) if query.problem.query == "mpe" else {},
        "order": [names[variable] for variable in _whole_order(query, program)],
        "nodes": [_node(node, query, names) for node in reversed(tree.order)],
    }


def _search_figures(search: SearchPlan) -> dict[str, Any]:
    """The arena counts as the cache. Work is the size of the AND/OR graph, and the worst work is in steps."""
    space, tree = search.space, search.space.tree
    names = [variable.name for variable in space.job.whole.variables]
    nodes = [
        {
            "variable": names[node],
            "parent": None if (parent := tree.parent[node]) is None else names[parent],
            "cache_domain": [names[variable] for variable in tree.domain[node]],
            "effective_cache_domain": [names[variable] for variable in tree.effective_domain(node)],
            "reset_variable": None,  # all nodes share one hashed cache
            "offset": None,
            "cells": 0,
        }
        for node in reversed(tree.order)
    ]
    return {
        "cache_bytes": search.words * space.costs.bytes,
        "method": SEARCH,
        "ibound": search.ibound,
        "work": tree.work,
        "worst_work": search.most_steps,
        "wide_pass": False,
        "cache_cells": tree.cache_cells(),
        "width": tree.width,
        "height": tree.height,
        "spaces": search_spaces(tree),
        "order": [name for v, name in enumerate(names) if v not in tree.rank] + [names[v] for v in tree.order],
        "nodes": nodes,
    }


def _whole_order(query: Query, program: Program) -> list[int]:
    """An order of every variable, which `--order` accepts: those with no node come first, or last if required."""
    return list(dict.fromkeys([*query.problem.removed, *query.nests.tree.order, *sorted(program.domains.indexed)]))


def _node(node: int, query: Query, names: list[str]) -> dict[str, Any]:
    tree, loops = query.nests.tree, query.nests.loops[node]
    buffer = query.schedule.values.get(node)
    depth = query.nests.depth[node] if buffer is None else buffer.depth
    parent = tree.parent[node]
    return {
        "variable": names[node],
        "parent": None if parent is None else names[parent],
        "cache_domain": [names[variable] for variable in loops if variable in tree.domain[node]],
        "effective_cache_domain": [names[variable] for variable in loops[depth:] if variable != node],
        "reset_variable": names[loops[depth - 1]] if depth else None,
        "offset": query.memory.offsets[buffer] - query.memory.start if buffer in query.memory.lifetimes else None,
        "cells": buffer.cells if buffer in query.memory.lifetimes else 0,
    }
