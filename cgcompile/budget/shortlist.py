"""The plans of a small query on a chip that are worth costing in full: one for each level.

Annealing counts a tree's work, which says little about a small model's cost. Much of that depends on what can be looked
up, and on which values the posteriors need. So many trees are lowered, and their schedules are compared roughly.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import lengthened
from cgcompile.budget.planner import Planner
from cgcompile.etree.nests import Nests
from cgcompile.etree.strategy import TreeChooser
from cgcompile.etree.tree import Etree
from cgcompile.machine.native_cost import Price
from cgcompile.machine.rough import RoughCosts
from cgcompile.model.tuning import Levels, Tuning
from cgcompile.schedule.language import Buffer
from cgcompile.schedule.lookups import Lookups
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.fold import fold
from cgcompile.transforms.problem import Problem, SecondPass

_FOLDS = (0, 128, 1024)  # cells that a table may grow to by folding, which serves both passes and shrinks the tree
_TREES = {"low": 1, "normal": 2, "high": 12}  # for each of those, by `--effort`
_MOST_ON_TOP = 64  # joint states of the outputs, up to which trees with all of them at the top are tried too
_UNFUSED = 2**60  # cells that a buffer may have, so that every statement stands outside all loops and can be unrolled
_FUSED = (64, 576)  # the same, for schedules that save RAM
# The prices on a byte that lookups are chosen at, over a schedule's own instructions for each byte.
_PRICE_SHARES = (1 / 64, 1 / 16, 1 / 4, 1, 4, 64)


@dataclass(frozen=True, eq=False)
class _Sketch:
    """A schedule and the buffers that it is to look up, before their tables are worked out."""

    planner: Planner
    lookups: Lookups
    looked_up: tuple[Buffer, ...]
    price: Price
    ram_bytes: int


def shortlist(planner: Planner, problem: Problem, levels: Levels) -> list[Plan]:
    """For each level, the plan that is roughly best. `problem` is the planner's before it was folded."""
    ways = [(own, _UNFUSED) for own in _unfused(planner, problem, levels.balanced)]
    ways += [(own, cells) for own in (planner, planner.leaner(levels.size)) for cells in _FUSED]
    sketches = [sketch for own, cells in ways for sketch in _sketches(own, levels.balanced, cells)]
    least = min(sketch.price.bytes for sketch in sketches)

    @cache
    def plan_of(own: Planner, lookups: Lookups, looked_up: tuple[Buffer, ...]) -> Plan | None:
        schedule = lookups.applied(looked_up)
        plan = schedule and own.finished(own.nests, schedule)
        return plan if plan and plan.number == usual.number else None

    def best(level: Tuning) -> Plan:
        def rank(sketch: _Sketch) -> tuple[bool, float]:
            price = sketch.price
            is_large = price.bytes > least + level.code_room(least)
            return is_large, level.score(price.instructions, price.bytes, sketch.ram_bytes)

        plans = (plan_of(one.planner, one.lookups, one.looked_up) for one in sorted(sketches, key=rank))
        return next(filter(None, plans), usual)

    usual = planner.plan(levels.balanced)
    return list(map(best, levels))


def _unfused(planner: Planner, problem: Problem, tuning: Tuning) -> Iterator[Planner]:
    """The planner's own tree and others, with complete caches."""
    yield replace(planner, nests=Nests.plain(planner.nests.tree, "complete"))
    folds = (fold(problem, allowance, tuning.leaf_cells) for allowance in _FOLDS)
    for folded in {one.variables: one for one in folds}.values():
        for tree in _trees(folded, planner):
            yield replace(planner, problem=folded, nests=Nests.plain(tree, "complete"))


def _trees(problem: Problem, planner: Planner) -> Iterator[Etree]:
    options, graph = planner.job.options, problem.graph
    on_top = frozenset(problem.wanted).intersection(problem.variables)
    lifts = 1 < graph.cells(on_top) <= _MOST_ON_TOP and not graph.upper
    for own in (graph, *[replace(graph, upper=on_top)] * lifts):
        chooser = TreeChooser(own, problem.second_pass is not SecondPass.NONE, "low", options.seed)
        yield from [*(state.tree() for state in chooser.least_work()), *chooser.starts][: _TREES[options.effort]]


def _sketches(planner: Planner, tuning: Tuning, buffer_cells: int) -> Iterator[_Sketch]:
    job = planner.job
    lookups = Lookups(planner.schedule(planner.nests, tuning, buffer_cells), planner.problem)
    number = lengthened(NUMBERS[job.number]) if job.transition else NUMBERS[job.number]
    costs = RoughCosts(lookups, number, number.fastest.name in job.target.hardware)
    typical = costs.total(costs.cheapest(1), 1)
    for share in _PRICE_SHARES:
        byte_price = share * typical.instructions / typical.bytes
        cut = costs.cheapest(byte_price)
        yield _Sketch(planner, lookups, cut.lookups, costs.total(cut, byte_price), costs.ram_bytes(cut))
