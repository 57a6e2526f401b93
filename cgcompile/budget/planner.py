"""Plan one query: transform it, choose its tree, and lower it within a number of cells."""

import math
from collections.abc import Iterator
from dataclasses import replace

from cgcompile.arithmetic import NUMBERS
from cgcompile.budget.plan import Query
from cgcompile.c.signature import Signature
from cgcompile.etree.anneal import Objective
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.nests import Nests
from cgcompile.etree.state import State
from cgcompile.etree.strategy import Meter, Search
from cgcompile.etree.tree import Etree
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.layout import lay_out
from cgcompile.schedule.lower import lower
from cgcompile.schedule.memory import MemoryPlan
from cgcompile.schedule.precision import within_tolerance
from cgcompile.schedule.terms import Allowance, build_terms
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.fold import fold
from cgcompile.transforms.problem import pose

_FILL = 0.93  # the share of a budget that the search may use; the rest is for gaps and for longer statements
_CORRECTIONS = 3  # rounds of annealing against a budget, each corrected by what the last plan really took
_WORTH_A_RACE = 10**8  # work at which a budget that doubles it earns a longer search
_LEAST_MEMORY = Objective(work_weight=0.12, memory_weight=1.0, floor=4)
_LEAST_MEMORY_WORK = 1000  # times that of the tree that it starts from


class Planner:
    """Holds one query's search, so that a budget can send it back for a smaller plan."""

    def __init__(self, job: Job, domains: Domains, query: str, tuning: Tuning, meter: Meter) -> None:
        self.job, self.domains, self.meter = job, domains, meter
        options = job.options
        self.problem = pose(job, domains, query)
        if job.order is None:
            self.problem = fold(self.problem, tuning.fold_cells, tuning.leaf_cells)
        self.searches = options.heuristic == "search" and job.order is None
        self.tally_order = Signature(job).variables
        self.state: State | None = None
        graph = self.problem.graph
        if not self.searches:
            tree = self._given_tree()
        elif options.cache != "sub":
            tree = self._search().least_work()[0].tree()
        else:
            # A budget asks for the least work that fits, so memory counts only once it does not.
            weight = tuning.memory_weight if options.ram is None else min(tuning.memory_weight, 0.02)
            objective = Objective(memory_weight=weight, floor=tuning.memory_floor, most_work=limits.WORK)
            self.state = self._search().run(objective, tuning.work_slack)
            tree = self.state.tree()
        if tree.width > limits.WIDTH or (options.cache == "none" and tree.height > limits.WIDTH):
            raise self._too_much(math.inf, tree)
        self.nests = self.state.nests() if self.state else Nests.plain(tree, options.cache)
        self.graph = graph

    def _search(self) -> Search:
        options = self.job.options
        return Search(self.problem.graph, self.problem.query != "pe", options.effort, options.seed, self.meter)

    def _given_tree(self) -> Etree:
        graph, options = self.problem.graph, self.job.options
        if self.job.order is None:
            return greedy_tree(graph, options.seed, min_cache=options.heuristic == "min-cache")
        # What is maximised must stand above what is summed; the order holds within each kind.
        return Etree.of(graph, sorted(self.job.order, key=graph.upper.__contains__))

    def _too_much(self, work: float, tree: Etree) -> BudgetError:
        widest = max(tree.order, key=lambda node: tree.graph.cells((*tree.domain[node], node)))
        amount = f"{work:.1e}" if work < 1e300 else "too much"
        remedy = "name fewer inputs and outputs, or make the inputs that are always observed required"
        if self.job.options.cache != "sub" or not self.searches:
            remedy = "use the default cache mode and heuristic, or " + remedy
        return BudgetError(
            f"{self.problem.query} is too wide to compute: it takes {amount} work, and the limit is "
            f"{limits.WORK:.0e}; widest at {self.names((widest, *tree.domain[widest]))}. To help, {remedy}"
        )

    def names(self, variables: tuple[int, ...]) -> str:
        """Some variables' names, for a message."""
        network = self.job.whole
        more = f" and {len(variables) - 12} more" if len(variables) > 12 else ""
        return ", ".join(network.variables[variable].name for variable in variables[:12]) + more

    def _lowered(self, nests: Nests, tuning: Tuning, buffer_cells: int) -> Query:
        job = self.job
        root = build_terms(self.problem, nests, Allowance(buffer_cells, tuning.merge_cells))
        layouts = lay_out(root, nests.tree, move_tables=tuning.vectors)
        schedule = lower(self.problem, root, layouts, self.domains.indexed)
        schedule, number = within_tolerance(self.problem, schedule, NUMBERS[job.number])
        return Query(self.problem, nests, schedule, MemoryPlan.of(schedule, self.tally_order), number)

    def _packed(self, query: Query) -> Query:
        return replace(query, memory=MemoryPlan.of(query.schedule, self.tally_order, thorough=True))

    def plan(self, tuning: Tuning, most_cells: float = math.inf, nests: Nests | None = None) -> Query:
        """Lower the tree at the best trade of memory for longer statements, within `most_cells` if that can be."""
        nests, options = nests or self.nests, self.job.options
        if nests.work > limits.WORK:
            raise self._too_much(min(nests.work, 10**301), nests.tree)
        if max(map(self.graph.cells, map(nests.buffer, nests.tree.order)), default=0) > limits.CACHE_CELLS:
            raise BudgetError(f"a cache would have over {limits.CACHE_CELLS} cells: use --cache sub, or give --ram")
        if options.cache != "sub" or (self.job.order is not None and options.optimize != "speed"):
            return self._packed(self._lowered(nests, tuning, 1))  # the caches stay just as they were asked for
        if not tuning.arena_weight and most_cells == math.inf:
            # Only a schedule with no fused loops can be all straight-line code.
            tried = nests.work * (2 if self.problem.query == "pe" else 6) <= tuning.straight_trial
            return self._lowered(nests, tuning, max(tuning.buffer_cells, nests.work * tried))
        weight = tuning.arena_weight if options.ram is None else 0

        def cost(query: Query) -> tuple[float, float]:
            memory = weight * math.log(query.memory.arena + tuning.arena_floor)
            return max(query.memory.cells - most_cells, 0), math.log(query.schedule.walking_time + 1) + memory

        cells = int(min(tuning.buffer_cells, max(most_cells / 4, 1)))
        best = self._lowered(nests, tuning, cells)
        while cells > 1 and (weight or cost(best)[0]):
            cells = cells // 3 or 1
            attempt = self._lowered(nests, tuning, cells)
            if 0 < cost(attempt)[0] < most_cells / 10:
                attempt = self._packed(attempt)
            if cost(attempt) > cost(best) and not cost(best)[0]:
                break
            best = min(attempt, best, key=cost)
        return self._packed(best) if weight > 1 or cost(best)[0] else best

    def fit(self, tuning: Tuning, most_cells: int, nests: Nests) -> Query:
        """The plan of least work within `most_cells`, or failing that the nearest found. It starts from `nests`."""
        query = self.plan(tuning, most_cells, nests)
        if query.memory.cells <= most_cells or self.job.options.cache != "sub" or most_cells <= query.memory.start:
            return query
        search, keep_tree = self._search(), not self.searches
        room = most_cells - query.memory.start
        objective = Objective(memory_weight=0.02, most_cells=max(room * _FILL, 1), most_work=limits.WORK / 2)
        state = search.race([search.state_of(nests.tree)], objective, 1.0, keep_tree)
        if self.searches and state.work > max(2 * self.nests.work, _WORTH_A_RACE) and state.peak < 4 * room:
            rivals = [state, *map(search.state_of, search.starts[:5])]
            state = search.race(rivals, objective, 2.0 if self.job.options.effort == "high" else 10.0)
        query = self.plan(tuning, most_cells, state.nests())
        for _ in range(_CORRECTIONS):
            if query.memory.cells <= most_cells or state.peak > 2 * objective.most_cells:
                break
            cap = min(objective.most_cells, state.peak) * room / query.memory.arena * _FILL
            objective = replace(objective, most_cells=max(cap, 1))
            query = self.plan(tuning, most_cells, search.refine(state, objective, 0.5, keep_tree))
        return query

    def smallest(self, tuning: Tuning) -> Query:
        """The plan of least memory. It does not depend on the budget, so a budget of its size is always met."""
        if self.job.options.cache != "sub":
            return self.plan(tuning, 0)
        search = self._search()
        state = search.state_of(self.nests.tree)
        objective = replace(_LEAST_MEMORY, most_work=min(limits.WORK / 2, _LEAST_MEMORY_WORK * self.nests.work))
        return self.plan(tuning, 0, search.refine(state, objective, 1.0, keep_tree=not self.searches))

    def shrinking(self, tuning: Tuning) -> Iterator[Query]:
        """Plans from the least work on, each with about half the memory of the last, until that stops working."""
        if self.job.options.cache != "sub":
            return
        search = self._search()
        state = search.state_of(search.least_work(0.3)[0].tree() if self.searches else self.nests.tree)
        yield self.plan(tuning, 0, state.nests())
        before = math.inf
        while 4 < state.peak < 0.9 * before:
            before = state.peak
            objective = Objective(memory_weight=0.02, floor=4, most_cells=before / 2, most_work=limits.WORK / 2)
            yield self.plan(tuning, 0, search.refine(state, objective, 0.25, keep_tree=not self.searches))
