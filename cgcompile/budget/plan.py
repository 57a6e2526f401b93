"""A compiled query and a compiled model, as the planner hands them to the emitter and the report."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import LONG, lengthened
from cgcompile.arithmetic.record import Number
from cgcompile.bnb.plan import SearchPlan
from cgcompile.etree.nests import Nests
from cgcompile.etree.tree import Scope
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.language import Schedule
from cgcompile.schedule.memory import MemoryPlan
from cgcompile.schedule.precision import Thresholds, thresholds
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.problem import Problem


@dataclass(frozen=True, eq=False)
class Query:
    """One query, from its problem down to its memory."""

    problem: Problem
    nests: Nests
    schedule: Schedule
    memory: MemoryPlan
    number: Number  # with the arithmetic that keeps this query accurate

    @cached_property
    def thresholds(self) -> Thresholds | None:
        """The test of a plain pass, or None if no plain pass is run."""
        return thresholds(self.problem, self.schedule, self.number)

    @cached_property
    def exponent_bytes(self) -> int:
        """The size of an exponent in a wide cell.

        A cell that is not zero lies between the product of every table's smallest entry and `2**growth`.
        """
        problem, step_bits = self.problem, self.number.wide.step_bits
        if problem.weights or not step_bits:
            return 4
        tables = (*problem.factors, *(leaf.lookup for leaf in problem.leaves))
        steps = max(problem.growth, -sum(math.log2(table.least) for table in tables)) / step_bits + 2
        return 1 if steps < 2**7 else 2 if steps < 2**15 else 4

    @property
    def widest(self) -> Scope:
        """The variables of the node with the largest buffer, or failing that the most work."""
        nests, cells = self.nests, self.problem.graph.cells
        nodes = sorted(nests.tree.order, key=lambda node: (cells(nests.buffer(node)), cells(nests.loops[node])))
        return (nodes[-1], *nests.tree.domain[nodes[-1]]) if nodes else ()

    @property
    def needs_wide(self) -> bool:
        """Whether some possible evidence might fall short of the threshold."""
        return self.thresholds is None or self.thresholds.can_fail


@dataclass(frozen=True)
class Program:
    """Everything that is decided before C is written. Each of the job's queries is a schedule, or else the search."""

    job: Job
    domains: Domains
    tuning: Tuning
    queries: tuple[Query, ...]
    search: SearchPlan | None
    number: Number

    @classmethod
    def of(
        cls, job: Job, domains: Domains, tuning: Tuning, queries: tuple[Query, ...], search: SearchPlan | None
    ) -> "Program":
        """The queries share their tables, so if one needs long arithmetic, all take it."""
        number = NUMBERS[job.number]
        if any(query.number.wide is LONG for query in queries):
            number = lengthened(number)
            queries = tuple(replace(query, number=number) for query in queries)
        return cls(job, domains, tuning, queries, search, number)
