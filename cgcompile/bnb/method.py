"""The choice between a schedule and a search for `mpe`."""

from dataclasses import replace

from cgcompile.bnb.costs import Costs
from cgcompile.bnb.plan import Space
from cgcompile.etree.greedy import greedy_tree
from cgcompile.etree.strategy import no_meter
from cgcompile.model.errors import BudgetError, OptionError
from cgcompile.model.job import Job
from cgcompile.model.options import Options
from cgcompile.transforms.domains import Domains

SCHEDULE, SEARCH = "schedule", "branch-and-bound"
_SEARCH_OPTIONS = ("space", "ibound", "mini_buckets")
# A schedule takes little RAM and has a known worst case, so it is preferred up to this work of a greedy tree.
_SCHEDULE_WORK = 10**8
# The same limit where only time counts. Past it, the search's pruning wins back more than it costs.
_FAST_SCHEDULE_WORK = 2 * 10**5


def methods(job: Job, domains: Domains) -> tuple[str, ...]:
    """The methods to try in turn, until one meets the budgets."""
    options = job.options
    given = [name for name in _SEARCH_OPTIONS if getattr(options, name) != getattr(Options, name)]
    if "mpe" not in job.queries:
        if given or options.method == SEARCH:
            raise OptionError("branch and bound computes only mpe: add mpe to queries")
        return (SCHEDULE,)
    if options.method == SCHEDULE:
        if given:
            raise OptionError(f"{given[0]} is an option of branch and bound, and the method is schedule")
        return (SCHEDULE,)
    if options.method == SEARCH or given:
        return (SEARCH,)
    try:
        costs = Costs.of(job, domains)
    except BudgetError:  # a noisy-MAX node is too large to be a table
        return (SCHEDULE,)
    work = min(greedy_tree(costs.graph, options.seed, weighted=weighted).work for weighted in (False, True))
    wants_schedule = options.optimize == "size" or options.cache != "sub" or job.order is not None
    only_time_counts = job.target.family == "host" and not wants_schedule
    costly = work > (_FAST_SCHEDULE_WORK if only_time_counts else _SCHEDULE_WORK)
    if costly and work <= _SCHEDULE_WORK and job.ram is not None and not _has_room(job, costs):
        costly = False
    return (SEARCH, SCHEDULE) if costly else (SCHEDULE, SEARCH)


def _has_room(job: Job, costs: Costs) -> bool:
    """Whether a search gets all the arena that it would have with no budget. A cramped one can be very slow."""
    free = replace(job, options=replace(job.options, ram=None))
    return Space.of(free, costs, no_meter).wanted_words * costs.bytes <= (job.ram or 0)
