"""Refusing a filter whose belief is too large, and the clusters to suggest in its place."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace

from cgcompile.budget.planner import listed
from cgcompile.machine.interface import Interface
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.parts import Group, links

_SLOW_TO_PLAN = 2**12  # cells of a belief
# Tried in turn. Larger clusters are more accurate, but a step's time grows with their product.
_CLUSTER_CELLS = (16, 4, 1)


def check_belief(job: Job) -> None:
    """Refuse a belief that is past the limit, or that would take long to plan and cannot fit anyway."""
    interface = Interface(job)
    cells = sum(interface.part_cells)
    if job.parts and cells > _SLOW_TO_PLAN:
        largest = job.parts.groups[interface.part_cells.index(max(interface.part_cells))]
        cause = f"{len(largest)} variables depend on each other ({listed(job, largest)})"
        if cells > limits.BELIEF_CELLS:
            raise BudgetError(f"the belief is too wide for the limit of {limits.BELIEF_CELLS:,} cells: {cause}")
        if job.ram is not None and interface.caller_bytes > job.ram:
            raise BudgetError(f"ram: {job.ram} bytes cannot be met; the belief alone has {cells:,} cells, as {cause}")


def advice(job: Job, compiles: Callable[[Job], bool]) -> str:
    """A sentence that names the largest clusters that are found to compile; nothing if there are none."""
    if not job.parts:
        return ""
    tried = {job.parts}
    for cells in _CLUSTER_CELLS:
        parts = job.parts.cut_by(list(_clusters(job, cells)))
        if parts not in tried and compiles(replace(job, parts=parts)):
            groups = [group for group in parts.groups if group[1:]] or parts.groups[:1]
            words = (",".join(job.network.variables[variable].name for variable in group) for group in groups)
            return f". If approximate answers will do, it fits with --clusters {shlex.join(words)}"
        tried.add(parts)
    return ""


def _clusters(job: Job, most_cells: int) -> Iterator[Group]:
    """Each group of the belief, cut into runs of variables that are near each other in the network."""
    assert job.transition and job.parts
    neighbours: dict[int, set[int]] = defaultdict(set)
    for tied in links(job.transition, job.parts.variables, job.inputs, job.required):
        for variable in tied:
            neighbours[variable] |= tied
    for group in job.parts.groups:
        reached, pending = dict[int, None](), [group[0]]
        while pending:  # depth first, so that a chain is followed from link to link
            if (variable := pending.pop()) not in reached:
                reached[variable] = None
                pending += sorted(neighbours[variable], reverse=True)
        cluster, cells = list[int](), 1
        for variable in filter(set(group).__contains__, reached):
            if cluster and cells * job.network.sizes[variable] > most_cells:
                yield tuple(cluster)
                cluster, cells = [], 1
            cluster.append(variable)
            cells *= job.network.sizes[variable]
        yield tuple(cluster)
