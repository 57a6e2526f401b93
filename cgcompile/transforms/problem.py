"""One query as a sum or maximum of products: what the choice of a tree and the lowering start from."""

import math
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from graphlib import TopologicalSorter

import numpy as np

from cgcompile.arithmetic import NUMBERS
from cgcompile.arithmetic.long import LONG
from cgcompile.etree.tree import Graph, Scope
from cgcompile.model import limits
from cgcompile.model.job import Job
from cgcompile.model.network import Table
from cgcompile.transforms.carrying import Carried, carry
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor, Weights, key, storable, without_idle_axes
from cgcompile.transforms.unlikely import least_probabilities, priors_apart, split_prior


class SecondPass(Enum):
    """What follows the pass that computes the answer."""

    NONE = auto()
    REVERSE = auto()  # derivatives, which give the wanted variables' posteriors
    TRACEBACK = auto()  # the wanted variables are maximised, and their best states are then picked


@dataclass(frozen=True, eq=False)
class Leaf:
    """A wanted input that is in only one table, and needs no node of the etree.

    The first pass indexes `lookup` by the evidence, with no loop. Only the second pass loops over the variable.
    """

    variable: int
    lookup: Factor  # its first axis is the variable's key


@dataclass(frozen=True)
class Problem:
    """The answer is `2**exponent` times the priors times the factors, reduced over `variables` and the leaves."""

    query: str  # its name, for messages and reports
    second_pass: SecondPass
    sizes: Scope  # kept states, by variable of the factored network
    variables: Scope
    factors: tuple[Factor, ...]
    weights: tuple[Weights, ...]  # of the soft inputs
    observable: frozenset[int]  # optional inputs
    wanted: Scope  # variables whose posterior or best state is asked for
    smallest: float  # the least entry, other than zero, that a table made by the compiler may have
    most_table_cells: float  # the most cells that such a table may have
    leaves: tuple[Leaf, ...] = ()
    parts: tuple[Carried, ...] = ()  # of a filter's belief
    removed: Scope = ()  # variables with no node, in an order in which they could be eliminated first
    priors: tuple[Factor, ...] = ()  # each has one key, and multiplies the answer after the pass
    exponent: int = 0
    growth: float = 0.0  # log2 of an upper bound on any cell or adjoint
    least: float = -math.inf  # log2 of a lower bound on any answer that is not zero
    least_joint: float = -math.inf  # the same for the evidence together with a state of one wanted variable

    @property
    def maximised(self) -> frozenset[int]:
        """The variables that are maximised over; the rest are summed."""
        return frozenset(self.wanted if self.second_pass is SecondPass.TRACEBACK else ())

    @cached_property
    def graph(self) -> Graph:
        """What the etree must fit."""
        scopes = [factor.scope for factor in (*self.factors, *(leaf.lookup for leaf in self.leaves))]
        scopes += [weights.scope for weights in self.weights]
        scopes += [scope for part in self.parts for scope in (part.before.scope, Weights(part.after).scope)]
        if inner := {variable for part in self.parts for variable in part.inner}:
            scopes = [tuple(variable for variable in scope if variable not in inner) for scope in scopes]
        return Graph(self.variables, self.sizes, tuple(scopes), self.maximised)

    @property
    def probed(self) -> list[Scope]:
        """The variables of each part whose joint posterior is not there anyway, as a tally or in place."""
        tallied = {(variable,) for variable in self.wanted}
        return [
            part.after for part in self.parts if not part.inner and part.after[0] >= 0 and part.after not in tallied
        ]


def pose(job: Job, domains: Domains, query: str, wanted: Scope, second_pass: SecondPass) -> Problem:
    """The problem of `query`, without the variables and states that cannot affect it."""
    network, step = job.whole, job.transition
    smallest = NUMBERS[job.number].smallest
    tables, parts, gone = carry(job, domains, smallest) if step else (list(network.tables), (), set[int]())
    carried = [axis if axis >= 0 else key(axis) for part in parts for axis in (*part.before.axes, *part.after)]
    as_given = job.order is not None  # the user's order names every variable, so none is dropped
    weighed: dict[int, Scope] = {variable: (variable,) for variable in job.soft}
    if not as_given and set(wanted).isdisjoint(job.sensors):
        weighed |= _parents_of_sensors(job, domains, tables)
        gone |= {sensor for sensor in job.sensors if weighed[sensor] != (sensor,)}
    relevant = set(range(len(network.variables)))
    removed = []
    if network.conditional and not as_given:
        relevant = network.ancestors([*job.inputs, *wanted, *carried])
        removed = _children_first([table for table in tables if table.scope[-1] not in relevant])
        relevant -= gone
        tables = [table for table in tables if table.scope[-1] in relevant]
    pinned = {*carried, *(variable for scope in weighed.values() for variable in scope)}
    single = set() if as_given else {variable for variable in relevant if domains.sizes[variable] == 1} - pinned
    bounded = network.conditional and not job.soft and not step
    maximised = wanted if second_pass is SecondPass.TRACEBACK else ()
    least = least_probabilities(network, {*job.inputs, *maximised}, wanted) if bounded else (-math.inf, -math.inf)
    apart: set[int] = set()
    if bounded and not as_given and not maximised:
        apart, least = priors_apart(job, domains, wanted, least)
    factors, priors, exponent = [], [], 0
    for table in tables:
        values = np.asarray(table.values[np.ix_(*(domains.kept[variable] for variable in table.scope))])
        shift = math.ceil(math.log2(values.max())) if not network.conditional and values.any() else 0
        exponent += shift
        factor = Factor(domains.axes(table.scope), values, (table.scope,))
        if apart.intersection(table.scope[-1:]):
            prior, rest = split_prior(factor)
            priors.append(prior)
            factors += rest
            continue
        factors += storable(factor if as_given else without_idle_axes(factor), smallest, shift)
    variables = tuple(sorted(relevant - single - domains.indexed))
    problem = Problem(
        query=query,
        second_pass=second_pass,
        sizes=domains.sizes,
        variables=variables,
        factors=tuple(factors),
        weights=tuple(Weights(domains.axes(own)) for own in weighed.values()),
        observable=frozenset(job.inputs).intersection(variables) - apart,
        wanted=wanted,
        smallest=smallest,
        most_table_cells=_most_table_cells(job),
        parts=parts,
        removed=(*removed, *sorted(gone), *sorted(single - domains.indexed)),
        priors=tuple(priors),
        exponent=exponent,
        least=least[0],
        least_joint=least[1],
    )
    if not network.conditional:
        return replace(problem, growth=sum(math.log2(domains.sizes[v]) for v in set(variables) - problem.maximised))
    return problem


def _parents_of_sensors(job: Job, domains: Domains, tables: list[Table]) -> dict[int, Scope]:
    """A sensor only copies its parents, so its likelihoods can weigh those, and it needs no loop of its own."""
    families = [table.scope for table in tables if job.whole.conditional and table.scope[-1] in job.sensors]
    cells = {scope: math.prod(domains.sizes[parent] for parent in scope[:-1]) for scope in families}
    return {scope[-1]: scope[:-1] for scope in families if cells[scope] == domains.sizes[scope[-1]]}


def _most_table_cells(job: Job) -> float:
    if job.target.family != "avr":
        return math.inf
    return limits.AVR_OBJECT_BYTES // (LONG if job.transition else NUMBERS[job.number]).entry.bytes


def _children_first(tables: list[Table]) -> list[int]:
    parents = {table.scope[-1]: table.scope[:-1] for table in tables}
    sorter = TopologicalSorter({child: [p for p in own if p in parents] for child, own in parents.items()})
    return list(sorter.static_order())[::-1]
