"""A filter's step, rewritten so that carrying the belief from one slice to the next costs little."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.model.job import Job
from cgcompile.model.network import Table, underflowed
from cgcompile.model.temporal import Transition, either
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor, Weights, key
from cgcompile.transforms.flows import Flow, as_flows

LARGE_PART = 32  # cells, from which a part is worked on in place. A smaller one is faster unrolled


@dataclass(frozen=True, eq=False)
class Carried:
    """One part of a belief. Its `flows` are added to `before`, and it is replaced by the joint posterior of `after`.

    Where the two have the same variables, some may be `inner`: see cgcompile/transforms/inner.py.
    """

    before: Weights
    after: Scope
    flows: tuple[Flow, ...] = ()
    inner: Scope = ()


def carry(job: Job, domains: Domains, smallest: float) -> tuple[list[Table], tuple[Carried, ...], set[int]]:
    """The step's tables, the parts of its belief, and the previous variables that it does without."""
    step = job.transition
    assert step and job.parts
    first, later, before = dict(step.first), dict(step.later), step.before
    children = Counter(v for child in first for v in {*first[child].scope[:-1], *later[child].scope[:-1]})
    parts, merged = [], set()
    for group in job.parts.groups:
        is_large = math.prod(domains.sizes[variable] for variable in group) >= LARGE_PART
        axes, flows = [], []
        for current in group:
            previous = before[current]
            axes.append(previous)
            # In the first step the belief is all ones. So the previous state may as well equal the current one there,
            # and then the table has no more terms than in any later step.
            initial = _initial(step, previous, current) if children[previous] == 1 else None
            if initial is None:
                continue
            alone = later[current].scope == (previous, current) and current not in domains.indexed
            moves = as_flows(later[current].values, smallest) if alone else None
            if moves and (is_large or not moves[0]):
                first[current], later[current], axes[-1] = initial, Table((current,), moves[1]), current
                flows += [Flow(current, i, j, _rate(step, current, rate)) for i, j, rate in moves[0]]
                merged.add(previous)
            else:
                same = np.eye(domains.sizes[current])
                values = initial.values[..., None, :] * same
                first[current] = Table((*initial.scope[:-1], previous, current), values)
                del first[previous]  # the belief weighs it, and nothing else does
        parts.append(Carried(Weights(domains.axes(axes)), domains.axes(group), tuple(flows)))
    tables = [either(step.started, first[child], later[child]) for child in first if child not in merged]
    return tables, tuple(parts), merged


def _initial(step: Transition, previous: int, current: int) -> Table | None:
    """A variable's table in the first step, less its previous state; None unless that is a root and its parent."""
    prior, table = step.first[previous], step.first[current]
    if previous == current or prior.scope != (previous,) or previous not in step.later[current].scope:
        return None
    if previous not in table.scope:
        return table
    axes = (0, table.scope.index(previous))
    values, possible = (
        np.tensordot(prior.values, table.values, axes),
        np.tensordot(np.sign(prior.values), table.values, axes),
    )
    return None if underflowed(values, possible) else Table(tuple(v for v in table.scope if v != previous), values)


def _rate(step: Transition, variable: int, rate: float) -> Factor:
    """Nothing flows in the first step."""
    return Factor((key(step.started),), np.array([0.0, rate]), (step.later[variable].scope,))
