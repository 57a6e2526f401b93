"""The figures of a compiled model: the keys of `plan --json`."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

from cgcompile.bnb.method import SCHEDULE, SEARCH
from cgcompile.budget.flash import Build
from cgcompile.machine.longest_path import longest_path, reading_time
from cgcompile.machine.program import MachineProgram, Passes
from cgcompile.report.spaces import search_spaces
from cgcompile.schedule.plan import Plan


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
    worst_instructions: int | None  # cycles on AVR; None on the host, and for a search
    wide_pass: bool
    reading_instructions: int | None  # the most that one sensor's reading takes; None on the host, or with no sensor
    approximate: bool  # whether clusters cut a filter's belief
    parts: list[list[str]] = field(repr=False)  # the variables of each part of that belief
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


def report(build: Build) -> Report:
    """The report of a build."""
    program, used, job = build.program, build.footprint, build.program.interface.job
    shared: dict[str, Any] = {"ram_bytes": used.ram_bytes, "flash_bytes": used.flash_bytes}
    figures = {passes.query.name: _figures(passes, build) for passes in program.passes}
    queries = {name: shared | (figures.get(name) or _search_figures(program)) for name in job.queries}
    return Report(
        **next(iter(queries.values())) | {"cache_bytes": max(one["cache_bytes"] for one in queries.values())},
        target=job.target.name,
        number=job.number,
        arithmetic=program.number.fastest.name,
        workspace_bytes=used.workspace,
        stack_bytes=used.stack,
        flash=used.flash,
        reading_instructions=math.ceil(reading_time(program, build.costs))
        if job.sensors and job.target.is_chip
        else None,
        approximate=bool(job.parts and job.parts.approximate),
        parts=[[job.network.variables[v].name for v in group] for group in (job.parts.groups if job.parts else ())],
        queries=queries,
    )


def _figures(passes: Passes, build: Build) -> dict[str, Any]:
    program, plan, tree = build.program, passes.plan, passes.plan.nests.tree
    job, longest = program.interface.job, longest_path(program, passes, build.costs)
    names = [variable.name for variable in job.whole.variables]
    cache_cells = plan.memory.arena + passes.scratch_cells * job.target.is_chip
    return {
        "cache_bytes": cache_cells * program.workspace.cell_bytes["plain" if plan.thresholds else "wide"],
        "method": SCHEDULE,
        "ibound": None,
        "work": plan.nests.work,
        "worst_work": math.ceil(longest.multiply_adds),
        "worst_instructions": math.ceil(longest.instructions) if job.target.is_chip else None,
        "wide_pass": plan.can_rerun,
        "cache_cells": tree.cache_cells(),
        "width": tree.width,
        "height": tree.height,
        "spaces": search_spaces(tree) if passes.query.can_search else {},
        "order": [names[variable] for variable in _whole_order(plan, program)],
        "nodes": [_node(node, plan, names) for node in reversed(tree.order)],
    }


def _search_figures(program: MachineProgram) -> dict[str, Any]:
    """The arena counts as the cache. Work is the size of the AND/OR graph, and the worst work is in steps."""
    assert program.search
    search = program.search.plan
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
        "worst_instructions": None,
        "wide_pass": False,
        "cache_cells": tree.cache_cells(),
        "width": tree.width,
        "height": tree.height,
        "spaces": search_spaces(tree),
        "order": [name for v, name in enumerate(names) if v not in tree.rank] + [names[v] for v in tree.order],
        "nodes": nodes,
    }


def _whole_order(plan: Plan, program: MachineProgram) -> list[int]:
    """An order of every variable, which `--order` accepts: those with no node come first, or last if required."""
    return list(dict.fromkeys([*plan.problem.removed, *plan.nests.tree.order, *sorted(program.domains.indexed)]))


def _node(node: int, plan: Plan, names: list[str]) -> dict[str, Any]:
    tree, loops = plan.nests.tree, plan.nests.loops[node]
    buffer = plan.schedule.values.get(node)
    depth = plan.nests.depth[node] if buffer is None else buffer.depth
    parent = tree.parent[node]
    return {
        "variable": names[node],
        "parent": None if parent is None else names[parent],
        "cache_domain": [names[variable] for variable in loops if variable in tree.domain[node]],
        "effective_cache_domain": [names[variable] for variable in loops[depth:] if variable != node],
        "reset_variable": names[loops[depth - 1]] if depth else None,
        "offset": plan.memory.offsets[buffer] - plan.memory.start if buffer in plan.memory.lifetimes else None,
        "cells": buffer.cells if buffer in plan.memory.lifetimes else 0,
    }
