"""The passes, in order. Each makes frozen data from frozen data, and `--dump` prints any of their results.

job -> problem -> etree -> schedule -> memory -> machine -> c
       transforms  etree    schedule    schedule   machine   c
"""

from dataclasses import dataclass
from functools import cache

from cgcompile.bnb.costs import Costs
from cgcompile.bnb.method import SEARCH, methods
from cgcompile.bnb.plan import SearchPlan, Space
from cgcompile.budget.clusters import advice, check_belief
from cgcompile.budget.flash import Build
from cgcompile.budget.levels import common_choice, own_choice
from cgcompile.budget.planner import Planner, is_small
from cgcompile.budget.ram import with_largest_arena, within_budgets
from cgcompile.etree.strategy import Meter, no_meter
from cgcompile.machine.assemble import Design
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.queries import QUERIES
from cgcompile.transforms.domains import Domains


@dataclass(frozen=True)
class Compiled:
    """A job's build, and the planners that can go on from it to smaller plans."""

    build: Build
    planners: tuple[Planner, ...]


def compile_to_machine(job: Job, meter: Meter = no_meter) -> Compiled:
    """Compile a job. The refusal of a filter names clusters that would fit."""

    def compiles(other: Job) -> bool:
        try:
            return bool(_by_any_method(other, meter))
        except BudgetError:
            return False

    try:
        return _by_any_method(job, meter)
    except BudgetError as error:
        raise BudgetError(f"{error}{advice(job, compiles)}") from None


def _by_any_method(job: Job, meter: Meter) -> Compiled:
    """Compile by the first method that meets the budgets. If none does, the error is that of the first."""
    check_belief(job)
    domains, tuning = Domains.of(job), Tuning.of(job)

    problems = cache(lambda name: QUERIES[name].pose(job, domains))
    planner_of = cache(lambda name, tuning: Planner.of(job, domains, problems(name), tuning, meter))  # the etree
    errors = []
    for method in methods(job, domains):
        try:
            space = Space.of(job, Costs.of(job, domains), meter) if method == SEARCH else None
            search = SearchPlan(space, space.table_words) if space else None
            names = [name for name in job.queries if not (search and QUERIES[name].can_search)]
            common = job.target.is_chip and bool(names) and all(is_small(job, problems(name)) for name in names)
            planners = tuple(planner_of(name, Tuning.levels(job).balanced if common else tuning) for name in names)
            plans = [planner.plan(tuning) for planner in planners]  # the schedule and its memory
            design = Design.of(job, domains, tuning, plans, search)
            choice = common_choice(design, planners, list(map(problems, names))) if common else own_choice(design)
            return Compiled(with_largest_arena(within_budgets(choice, planners)), planners)  # the machine program
        except BudgetError as error:
            errors.append(error)
    raise errors[0]
