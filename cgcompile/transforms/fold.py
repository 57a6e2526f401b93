"""Elimination at compile time. Evidence is an index into the result, so inputs fold like any other variable."""

import heapq
import itertools
import math
from collections import defaultdict
from dataclasses import replace

import numpy as np

from cgcompile.transforms.factors import (
    Factor,
    eliminate,
    joint_lengths,
    product,
    stays_in_range,
    without_idle_axes,
)
from cgcompile.transforms.inner import with_inner_variables
from cgcompile.transforms.problem import Leaf, Problem

_MOST_HOLDERS = 12  # a variable in more tables than this is unlikely to fold, and slow to test each time one changes
_MOST_JOINED = 2  # folding a variable with this few neighbours only puts one edge in place of a path through it
_MOST_ABSORBED = 128  # entries; a binary fault with two sensors of three states has as many


def fold(problem: Problem, allowance: int, leaf_cells: int) -> Problem:
    """Sum out the unwanted variables whose result is no larger than their tables, or than `allowance` cells.

    A wanted input that is left with one table becomes a leaf, if that table's other variables have at most
    `leaf_cells` joint states.
    """
    factors = dict(enumerate(problem.factors))
    holders: dict[int, set[int]] = {variable: set() for variable in problem.variables}
    for serial, factor in factors.items():
        for variable in factor.scope:
            holders[variable].add(serial)
    # A variable must keep its loop if weights, a belief or a leaf depend on it.
    pinned = {variable for weights in problem.weights for variable in weights.scope}
    pinned |= {variable for part in problem.parts for variable in (*part.before.scope, *part.after)}
    wanted = set(problem.wanted)
    serials = itertools.count(len(factors))
    removed = list(problem.removed)

    def result_cells(variable: int) -> int | None:
        if variable in pinned or variable in wanted or not 0 < len(holders.get(variable, ())) <= _MOST_HOLDERS:
            return None
        own = [factors[serial] for serial in holders[variable]]
        return _folded_cells(problem, variable, own, allowance)

    def take(variable: int) -> list[Factor]:
        removed.append(variable)
        own = sorted(holders[variable])
        for serial in own:
            for other in factors[serial].scope:
                holders[other].discard(serial)
        del holders[variable]
        return [factors.pop(serial) for serial in own]

    heap = sorted((cells, variable) for variable in holders if (cells := result_cells(variable)) is not None)
    while heap:
        cells, variable = heapq.heappop(heap)
        if result_cells(variable) != cells:
            continue
        joint = product(take(variable))
        serial = next(serials)
        factors[serial] = without_idle_axes(eliminate(joint, variable, observable=variable in problem.observable))
        for other in factors[serial].scope:
            holders[other].add(serial)
        for other in joint.scope:
            if (now := result_cells(other)) is not None:
                heapq.heappush(heap, (now, other))

    leaves = []
    maximised = problem.maximised
    for variable in problem.wanted:
        if variable in problem.observable and variable not in pinned and len(holders[variable]) == 1:
            (serial,) = holders[variable]
            scope = factors[serial].scope
            states = problem.sizes[variable]
            fits = factors[serial].values.size // states * (states + 1) <= problem.most_table_cells
            small = fits and problem.graph.cells(scope) <= leaf_cells * states
            if small and (not maximised or maximised.issuperset(scope)):  # a maximum may not be taken below a sum
                lookup = eliminate(take(variable)[0], variable, observable=True, maximise=bool(maximised))
                leaves.append(Leaf(variable, lookup))
                pinned.update(scope)
    kept = tuple(factor for factor in factors.values() if factor.axes or factor.values != 1)
    folded = replace(problem, variables=tuple(holders), factors=kept, leaves=tuple(leaves), removed=tuple(removed))
    return with_inner_variables(_with_tables_absorbed(folded)) if problem.parts else folded


def _with_tables_absorbed(problem: Problem) -> Problem:
    """Multiply each table into one that has all its variables, where that stays small. A filter has many such."""
    kept: list[Factor] = []
    holders: dict[int, list[int]] = defaultdict(list)  # for each variable, the places in `kept` of its tables
    for factor in sorted(problem.factors, key=lambda factor: -len(factor.scope)):
        for place in holders[factor.scope[0]] if factor.scope else ():
            both = [kept[place], factor]
            is_small = math.prod(joint_lengths(both).values()) <= _MOST_ABSORBED
            if is_small and set(factor.scope).issubset(kept[place].scope) and stays_in_range(both, problem.smallest):
                kept[place] = product(both)
                break
        else:
            for variable in factor.scope:
                holders[variable].append(len(kept))
            kept.append(factor)
    return replace(problem, factors=tuple(kept))


def _folded_cells(problem: Problem, variable: int, own: list[Factor], allowance: int) -> int | None:
    """The cells of the table that would replace `own`, or None if the variable is better left to run time."""
    lengths = joint_lengths(own)
    states = lengths.pop(variable)
    cells = math.prod(lengths.values()) * (states + 1 if variable in problem.observable else 1)
    if problem.growth and any(factor.values.max() > 1 for factor in own):
        return None  # sums of unnormalised tables could leave the range, step by step
    if cells > problem.most_table_cells:
        return None
    # A uniform prior only scales the table beside it.
    others = [factor for factor in own if factor.axes != (variable,) or np.ptp(factor.values)]
    if len(own) == 1 or (len(others) == 1 and stays_in_range(own, problem.smallest)):
        return cells
    scope = {axis for axis in lengths if axis >= 0}
    graph = problem.graph
    # The new table must not make the etree wider, as it could by joining variables that shared no table before.
    harmless = any(scope.issubset(factor.scope) for factor in own) or (
        len(scope) <= _MOST_JOINED and graph.cells(scope) <= max(graph.cells(factor.scope) for factor in own)
    )
    small = cells <= max(allowance, sum(factor.values.size for factor in own))
    return cells if harmless and small and stays_in_range(own, problem.smallest) else None
