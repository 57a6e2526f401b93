"""Weighing a large part of a belief where it lies, with no other buffer of its size.

The part's variables are split in two. All the tables that touch an inner one are multiplied into one small table. The
part is summed against that, which leaves a small table over the outer ones. Only those are in the etree. The part then
becomes its own posterior by two multiplications in place: with the first table, and with the adjoint of the second.
"""

from dataclasses import replace

from cgcompile.etree.tree import Graph, Scope
from cgcompile.transforms.carrying import LARGE_PART, Carried
from cgcompile.transforms.problem import Problem


def with_inner_variables(problem: Problem) -> Problem:
    """The problem in which each large part that needs no previous variables has inner ones, if that saves cells."""
    scopes = [factor.scope for factor in (*problem.factors, *(leaf.lookup for leaf in problem.leaves))]
    scopes += [weights.scope for weights in problem.weights]
    parts = tuple(replace(part, inner=_inner(part, scopes, problem.graph)) for part in problem.parts)
    inner = [variable for part in parts for variable in part.inner]
    variables = tuple(variable for variable in problem.variables if variable not in inner)
    return replace(problem, parts=parts, variables=variables, removed=(*problem.removed, *inner))


def _inner(part: Carried, scopes: list[Scope], graph: Graph) -> Scope:
    """The set, grown greedily from each variable in turn, whose two tables have the fewest cells."""
    whole = set(part.after)
    if part.before.axes != part.after or min(whole) < 0 or graph.cells(whole) < LARGE_PART:
        return ()
    around = {v: {v}.union(*(scope for scope in scopes if v in scope)) for v in part.after}
    usable = [variable for variable in part.after if around[variable] <= whole]

    def cells(inner: Scope) -> int:
        return graph.cells(whole.difference(inner)) + graph.cells(set().union(*map(around.__getitem__, inner)))

    tried: list[Scope] = []
    for start in usable:
        tried.append((start,))
        while rest := [(*tried[-1], variable) for variable in usable if variable not in tried[-1]]:
            tried.append(min(rest, key=cells))
    best = min((inner for inner in tried if len(inner) < len(whole)), key=cells, default=())
    return tuple(sorted(best)) if cells(best) < graph.cells(whole) else ()
