"""Meeting the budgets: plans that need less RAM, and the room that is left for a search."""

import math
from bisect import bisect_right
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from cgcompile.bnb.plan import SearchPlan
from cgcompile.budget.flash import Build, Coder
from cgcompile.budget.planner import Planner
from cgcompile.machine.assemble import Design
from cgcompile.machine.search import search_memory
from cgcompile.machine.structs import Member, size_of
from cgcompile.model.errors import BudgetError
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.plan import Plan

_FITS = 4  # tries at a RAM budget, each corrected by what the last really took
_PADDING = 8  # the most that alignment adds to a workspace


def within_budgets(design: Design, planners: Sequence[Planner]) -> Build:
    """The build of `design` if that meets the job's budgets, and else the fastest that is found to."""
    job = design.interface.job
    # A named chip's own sizes have shaped the build that no budget gives, and a budget that it meets must leave it so.
    if job.target.ram and job.target.flash and (job.options.ram, job.options.flash) != (None, None):
        with suppress(BudgetError):
            build = _within(design, planners, job.target.ram, job.target.flash)
            ram, flash = job.ram or 0, job.flash or 0
            used = build.footprint
            if used.ram_bytes <= ram <= job.target.ram and used.flash_bytes <= flash <= job.target.flash:
                return build
    return _within(design, planners, job.ram, job.flash)


def _within(design: Design, planners: Sequence[Planner], ram: int | None, flash: int | None) -> Build:
    job = design.interface.job

    def rebuilt(tuning: Tuning, plans: Sequence[Plan]) -> Build:
        return _within_flash(Design.of(job, design.domains, tuning, plans, design.search), planners, flash)

    build = _within_flash(design, planners, flash)
    if ram is not None and build.footprint.ram_bytes > ram:
        build = _within_ram(build, ram, planners, rebuilt)
    if build.obstacle:
        raise BudgetError(f"{job.target.name} cannot address this model: {build.obstacle}")
    if flash is not None and build.footprint.flash_bytes > flash:
        parts = ", ".join(f"{size} of {part}" for part, size in build.footprint.flash.items() if size)
        raise BudgetError(
            f"flash: {flash} bytes cannot be met; the least is {build.footprint.flash_bytes} ({parts}). "
            "Fewer inputs, outputs or queries would take less"
        )
    return build


Rebuild = Callable[[Tuning, Sequence[Plan]], Build]  # the build of other plans, within the flash budget


def _within_flash(design: Design, planners: Sequence[Planner], flash: int | None) -> Build:
    """The fastest build that fits the flash, or else the smallest."""
    budget = math.inf if flash is None else flash

    def fits(build: Build) -> bool:
        return not build.obstacle and build.footprint.flash_bytes <= budget

    build = Coder(design).within(budget)
    if fits(build) or not design.tuning.specialises:
        return build
    # Tables that were copied or merged for speed go back, and so do the walker's faster sweeps.
    lean = replace(design.tuning, code=0, most_code=0, vectors=False, merge_cells=0)
    pairs = zip(planners, design.plans, strict=True)
    plans = [planner.plan(lean, plan.memory.cells, plan.nests) for planner, plan in pairs]
    kept = plans if design.tuning.vectors else design.plans
    leaner = Coder(Design.of(design.interface.job, design.domains, lean, kept, design.search)).within(budget)
    return leaner if fits(leaner) else min(build, leaner, key=lambda one: one.footprint.flash_bytes)


def _within_ram(build: Build, budget: int, planners: Sequence[Planner], rebuilt: Rebuild) -> Build:
    tuning = build.design.tuning
    # Code needs scratch cells and, on a desktop, much stack. So where it cannot fit, the walker alone may.
    for own in dict.fromkeys((tuning, replace(tuning, code=0, most_code=0))):
        plans = build.design.plans
        build = rebuilt(own, plans) if own is not tuning else build
        for _ in range(_FITS):
            if build.footprint.ram_bytes <= budget:
                return build
            cells = _room_in_cells(build, budget)
            smaller = [planner.fit(own, cells, plan) for planner, plan in zip(planners, plans, strict=True)]
            if any(plan.memory.cells > cells for plan in smaller) or not smaller:
                break
            plans = tuple(smaller)
            build = rebuilt(own, plans)
        if build.footprint.ram_bytes <= budget:
            return build
    # This does not depend on the budget, so the figure that a refusal names is itself accepted.
    build = rebuilt(Tuning(), [planner.smallest(Tuning()) for planner in planners])
    if build.footprint.ram_bytes > budget:
        raise _too_little_ram(build, budget, planners)
    return build


def _room_in_cells(build: Build, budget: int) -> int:
    """The cells that a plan may have, if all else stays as it is in `build`."""
    used, workspace = build.footprint, build.program.workspace
    planned = max((plan.memory.cells for plan in build.design.plans), default=0)
    room = budget - used.ram_bytes + used.cells - _PADDING // 2
    fitting = [
        room // workspace.cell_bytes[role] - max(count - planned, 0)
        for role, count in workspace.counts.items()
        if count
    ]
    return min([planned - 1, *fitting])


def _too_little_ram(build: Build, budget: int, planners: Sequence[Planner]) -> BudgetError:
    used, search = build.footprint, build.program.search
    start = f"ram: {budget} bytes cannot be met; the least"
    if search and used.cells <= size_of(search.memory, build.costs.target) + _PADDING:
        return BudgetError(f"{start} for branch and bound is {used.ram_bytes}, as it copies the tables into RAM")
    planner, plan = max(zip(planners, build.design.plans, strict=True), key=lambda pair: pair[1].memory.cells)
    return BudgetError(
        f"{start} found is {used.ram_bytes}, at {plan.nests.work:.2g} work ({planner.nests.work:.2g} with no budget). "
        f"It is widest at {planner.names(plan.widest)}"
    )


def with_largest_arena(build: Build) -> Build:
    """Give a search the RAM that is left, as far as it has a use for it."""
    design, job = build.design, build.design.interface.job
    if design.search is None:
        return build
    space = design.search.space
    sizes = range(space.table_words, space.wanted_words + 1)

    def memory(words: int) -> int:
        """The size of the union of all the cells, whose last member is the search's."""
        cells, own = build.program.workspace.cells, search_memory(SearchPlan(space, words), design.symbols)
        return size_of(replace(cells, members=(*cells.members[:-1], Member(own, "search"))), job.target)

    words = sizes[-1]
    if job.ram is not None:
        room = job.ram - build.footprint.ram_bytes + build.footprint.cells
        words = sizes[max(bisect_right(sizes, room, key=memory) - 1, 0)]
    return build.with_search(SearchPlan(space, words))
