"""Plan one query: fold it, choose its tree, and lower that within a number of cells."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import LONG
from cgcompile.etree.anneal import Objective
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.nests import Nests
from cgcompile.etree.state import State
from cgcompile.etree.strategy import Meter, TreeChooser
from cgcompile.etree.tree import Etree
from cgcompile.machine.interface import Interface
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.language import Schedule
from cgcompile.schedule.layout import lay_out
from cgcompile.schedule.lower import lower
from cgcompile.schedule.memory import MemoryPlan
from cgcompile.schedule.plan import Plan
from cgcompile.schedule.precision import within_tolerance
from cgcompile.schedule.simplify import is_settled, simplified
from cgcompile.schedule.terms import Allowance, build_terms
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.fold import fold
from cgcompile.transforms.problem import Problem, SecondPass

_NAMES_SHOWN = 12
_BUFFER_STEP = 3  # by which each try divides the size that buffers may be grown to
_ONE_PASS, _TWO_PASSES = 2, 6  # a schedule's iterations for each unit of its tree's work, at most
# Under a budget, memory counts for little until it is over that budget.
_UNDER_A_CAP = Objective(memory_weight=0.02, floor=4, most_work=limits.WORK / 2)
_LEAST_MEMORY = Objective(work_weight=0.12, memory_weight=1.0, floor=4)
_LEAST_MEMORY_WORK = 1000  # times that of the tree that it starts from

_TRIED_VARIABLES, _TRIED_WORK = 160, 300_000  # up to these, trying some twenty trees takes a few seconds
# A small problem is planned for every size at once, so that a larger budget can never give a slower plan.
_SMALL_VARIABLES, _SMALL_WORK = 120, 2 * 10**6
_RUNG, _RUNG_SHARE = 0.8, 0.2  # each rung's memory, over the last's; its share of the annealing steps
_WORK_SLACK = 1.05  # the most iterations that a faster plan may have, over any that takes less RAM
# A large one is annealed for its own budget.
_FILL = 0.93  # the share of a budget that annealing may use; the rest is for gaps and for longer statements
_CORRECTIONS = 3  # rounds of annealing against a budget, each corrected by what the last plan really took
_WORTH_A_RACE = 10**8  # work at which a budget that doubles it earns a race between several starts
_RIVALS, _RACE_SHARES = 5, {"low": 10.0, "normal": 10.0, "high": 2.0}  # high effort has ten times the steps already


@dataclass(frozen=True, eq=False)
class Planner:
    """One query's problem and its best tree. A budget can come back here for a smaller plan."""

    job: Job
    domains: Domains
    problem: Problem
    nests: Nests
    meter: Meter
    _ladders: dict[Tuning, list[Plan]] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, job: Job, domains: Domains, problem: Problem, tuning: Tuning, meter: Meter) -> Planner:
        """Fold the problem and choose its tree. No budget has a say in this."""
        options = job.options
        if job.order is None:
            problem = fold(problem, tuning.fold_cells, tuning.leaf_cells)
        graph, state = problem.graph, None
        if job.order is not None:  # what is maximised must stand above what is summed; the order holds within each
            tree = Etree.of(graph, sorted(job.order, key=graph.upper.__contains__))
        elif not _anneals(job):
            tree = greedy_tree(graph, options.seed, min_cache=options.heuristic == "min-cache")
        elif options.cache != "sub":
            tree = _chooser(job, problem, meter).least_work()[0].tree()
        else:
            state = _chooser(job, problem, meter).run(_objective(tuning), tuning.work_slack)
            tree = state.tree()
        if tree.width > limits.WIDTH or (options.cache == "none" and tree.height > limits.WIDTH):
            raise _too_wide(job, problem, math.inf, tree)
        return cls(job, domains, problem, state.nests() if state else Nests.plain(tree, options.cache), meter)

    def names(self, variables: tuple[int, ...]) -> str:
        """Some variables' names, for a message."""
        return listed(self.job, variables)

    def schedule(self, nests: Nests, tuning: Tuning, buffer_cells: int) -> Schedule:
        """The schedule of some nests, in which buffers of up to `buffer_cells` are filled further out."""
        root = build_terms(self.problem, nests, Allowance(buffer_cells, tuning.merge_cells))
        layouts = lay_out(root, nests.tree, move_tables=tuning.vectors)
        simplifies = self._simplifies(tuning)
        schedule = lower(self.problem, root, layouts, self.domains.indexed, sums_tallies=simplifies)
        return simplified(schedule, self.problem) if simplifies else schedule

    def _simplifies(self, tuning: Tuning) -> bool:
        wanted = tuning.simplifies or bool(self.problem.parts)  # a filter's operations are slow on any target
        return wanted and is_settled(self.problem) and not self._keeps_caches

    def finished(self, nests: Nests, schedule: Schedule, thorough: bool = False) -> Plan:
        """The plan of a schedule: with its arithmetic and its memory."""
        schedule, number = within_tolerance(self.problem, schedule, NUMBERS[self.job.number])
        memory = MemoryPlan.of(schedule, Interface(self.job).variables, thorough)
        return Plan(self.problem, nests, schedule, memory, number)

    def _lowered(self, nests: Nests, tuning: Tuning, buffer_cells: int, thorough: bool = False) -> Plan:
        plan = self.finished(nests, self.schedule(nests, tuning, buffer_cells), thorough)
        if (
            tuning.simplifies and plan.number.wide is LONG and not self.problem.parts
        ):  # a tally may have rounded too much
            return self._lowered(nests, replace(tuning, simplifies=False), buffer_cells, thorough)
        return plan

    def _packed(self, plan: Plan) -> Plan:
        return replace(plan, memory=MemoryPlan.of(plan.schedule, Interface(self.job).variables, thorough=True))

    @property
    def _keeps_caches(self) -> bool:
        """Whether the caches must stay just as the options ask for them."""
        options = self.job.options
        return options.cache != "sub" or (self.job.order is not None and options.optimize != "speed")

    def plan(self, tuning: Tuning, most_cells: float = math.inf, nests: Nests | None = None) -> Plan:
        """Lower the tree at the best trade of memory for longer statements; or as fast as `most_cells` allows."""
        nests = nests or self.nests
        if nests.work > limits.WORK:
            raise _too_wide(self.job, self.problem, nests.work, nests.tree)
        if max(map(self.problem.graph.cells, map(nests.buffer, nests.tree.order)), default=0) > limits.CACHE_CELLS:
            raise BudgetError(f"a cache would have over {limits.CACHE_CELLS} cells: use --cache sub, or give --ram")
        if self._keeps_caches:
            return self._lowered(nests, tuning, 1, thorough=True)
        if not tuning.arena_weight and most_cells == math.inf:
            # Only a schedule with no fused loops can be all straight-line code.
            passes = _ONE_PASS if self.problem.second_pass is SecondPass.NONE else _TWO_PASSES
            tried = nests.work * passes <= tuning.straight_trial
            return self._lowered(nests, tuning, max(tuning.buffer_cells, nests.work * tried))
        weight = tuning.arena_weight if most_cells == math.inf else 0

        def cost(plan: Plan) -> tuple[float, float]:
            memory = weight * math.log(plan.memory.arena + tuning.arena_floor)
            return max(plan.memory.cells - most_cells, 0), math.log(plan.schedule.walking_time + 1) + memory

        cells = int(min(tuning.buffer_cells, max(most_cells / 4, 1)))
        best = self._lowered(nests, tuning, cells)
        while cells > 1 and (weight or cost(best)[0]):
            cells = cells // _BUFFER_STEP or 1
            attempt = self._lowered(nests, tuning, cells)
            if 0 < cost(attempt)[0] < most_cells / 10:  # it is near enough that closing its gaps may do
                attempt = self._packed(attempt)
            if cost(attempt) > cost(best) and not cost(best)[0]:
                break
            best = min(attempt, best, key=cost)
        return self._packed(best) if weight > 1 or cost(best)[0] else best

    def fit(self, tuning: Tuning, most_cells: int, start: Plan) -> Plan:
        """The fastest plan within `most_cells`, or failing that the nearest found. `start` is the plan so far."""
        if start.memory.cells <= most_cells or self.job.options.cache != "sub" or most_cells <= start.memory.start:
            return start
        if len(self.problem.variables) <= _SMALL_VARIABLES and self.nests.work <= _SMALL_WORK:
            if tuning not in self._ladders:
                self._ladders[tuning] = self._ladder(tuning)
            ladder = self._ladders[tuning]
            return next((plan for plan in reversed(ladder) if plan.memory.cells <= most_cells), ladder[0])
        plan = self.plan(tuning, most_cells, start.nests)
        return plan if plan.memory.cells <= most_cells else self._annealed_to(tuning, most_cells, plan)

    def _ladder(self, tuning: Tuning) -> list[Plan]:
        """Plans from the least memory up, each faster than the last and with no more work than any before."""
        sizes = [tuning.buffer_cells]
        while sizes[-1] > 1:
            sizes.append(sizes[-1] // _BUFFER_STEP or 1)
        plans = [self.smallest(Tuning())]
        for nests in (self.nests, *self._ever_smaller(self.nests.tree, _RUNG, _RUNG_SHARE)):
            plans += [self._lowered(nests, tuning, size) for size in (sizes[-1:] if self._keeps_caches else sizes)]
        ladder: list[Plan] = []
        for plan in sorted(plans, key=lambda plan: (plan.memory.cells, plan.schedule.walking_time)):
            if all(_improves(plan, smaller) for smaller in ladder):
                ladder.append(plan)
        return ladder

    def _annealed_to(self, tuning: Tuning, most_cells: int, plan: Plan) -> Plan:
        chooser, keep_tree = _chooser(self.job, self.problem, self.meter), not _anneals(self.job)
        room = most_cells - plan.memory.start
        objective = replace(_UNDER_A_CAP, floor=Objective.floor, most_cells=max(room * _FILL, 1))
        state = chooser.race([chooser.state_of(plan.nests.tree)], objective, 1.0, keep_tree)
        if not keep_tree and state.work > max(2 * self.nests.work, _WORTH_A_RACE) and state.peak < 4 * room:
            rivals = [state, *map(chooser.state_of, chooser.starts[:_RIVALS])]
            state = chooser.race(rivals, objective, _RACE_SHARES[self.job.options.effort])
        plan = self.plan(tuning, most_cells, state.nests())
        for _ in range(_CORRECTIONS):
            if plan.memory.cells <= most_cells or state.peak > 2 * objective.most_cells:
                break
            cap = min(objective.most_cells, state.peak) * room / plan.memory.arena * _FILL
            objective = replace(objective, most_cells=max(cap, 1))
            plan = self.plan(tuning, most_cells, chooser.refine(state, objective, 0.5, keep_tree))
        return plan

    def smallest(self, tuning: Tuning) -> Plan:
        """The plan of least memory. It does not depend on the budget."""
        if self.job.options.cache != "sub":
            return self.plan(tuning, 0)
        chooser = _chooser(self.job, self.problem, self.meter)
        objective = replace(_LEAST_MEMORY, most_work=min(limits.WORK / 2, _LEAST_MEMORY_WORK * self.nests.work))
        nests = chooser.refine(chooser.state_of(self.nests.tree), objective, 1.0, keep_tree=not _anneals(self.job))
        return self.plan(tuning, 0, nests)

    def leaner(self, tuning: Tuning) -> Planner:
        """The planner of the same tree, annealed a little further for a tuning that gives memory more weight."""
        chooser = _chooser(self.job, self.problem, self.meter)
        return replace(self, nests=chooser.refine(chooser.state_of(self.nests.tree), _objective(tuning), _RUNG_SHARE))

    def shrinking(self, tuning: Tuning) -> Iterator[Plan]:
        """Plans from the least work on, each with about half the memory of the last, until that stops working."""
        if self.job.options.cache == "sub":
            chooser = _chooser(self.job, self.problem, self.meter)
            tree = chooser.least_work(0.3)[0].tree() if _anneals(self.job) else self.nests.tree
            yield from (self.plan(tuning, 0, nests) for nests in self._ever_smaller(tree, 0.5, 0.25))

    def _ever_smaller(self, tree: Etree, ratio: float, share: float) -> Iterator[Nests]:
        """Nests of `tree`, and then ones that are each annealed to about `ratio` of the last one's memory."""
        chooser = _chooser(self.job, self.problem, self.meter)
        state: State = chooser.state_of(tree)
        yield state.nests()
        cap = float(state.peak)
        while state.peak > _UNDER_A_CAP.floor and state.peak * ratio <= cap:  # it stops once two caps are missed
            cap = min(cap, state.peak) * ratio
            yield chooser.refine(state, replace(_UNDER_A_CAP, most_cells=cap), share, keep_tree=not _anneals(self.job))


def is_small(job: Job, problem: Problem) -> bool:
    """Whether a problem is so small that many of its trees can be tried, and the options allow any."""
    if not _anneals(job) or job.options.cache != "sub" or len(problem.variables) > _TRIED_VARIABLES:
        return False
    return greedy_tree(problem.graph, job.options.seed, weighted=True).work <= _TRIED_WORK


def _improves(plan: Plan, smaller: Plan) -> bool:
    own, other = plan.schedule, smaller.schedule
    no_more_work = plan.nests.work <= smaller.nests.work and own.iterations <= _WORK_SLACK * other.iterations
    return no_more_work and own.walking_time < other.walking_time


def _objective(tuning: Tuning) -> Objective:
    return Objective(memory_weight=tuning.memory_weight, floor=tuning.memory_floor, most_work=limits.WORK)


def _anneals(job: Job) -> bool:
    return job.options.heuristic == "search" and job.order is None


def _chooser(job: Job, problem: Problem, meter: Meter) -> TreeChooser:
    two_passes = problem.second_pass is not SecondPass.NONE
    return TreeChooser(problem.graph, two_passes, job.options.effort, job.options.seed, meter)


def listed(job: Job, variables: tuple[int, ...]) -> str:
    """The first few of some variables' names, for a message."""
    more = f" and {len(variables) - _NAMES_SHOWN} more" if len(variables) > _NAMES_SHOWN else ""
    return ", ".join(job.whole.variables[variable].name for variable in variables[:_NAMES_SHOWN]) + more


def _too_wide(job: Job, problem: Problem, work: float, tree: Etree) -> BudgetError:
    widest = max(tree.order, key=lambda node: tree.graph.cells((*tree.domain[node], node)))
    amount = f"{work:.1e}" if work < 1e300 else "too much"
    remedy = "name fewer inputs and outputs, or make the inputs that are always observed required"
    if job.options.cache != "sub" or not _anneals(job):
        remedy = "use the default cache mode and heuristic, or " + remedy
    return BudgetError(
        f"{problem.query} is too wide to compute: it takes {amount} work, and the limit is "
        f"{limits.WORK:.0e}; widest at {listed(job, (widest, *tree.domain[widest]))}. To help, {remedy}"
    )
