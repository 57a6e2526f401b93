"""The order of each buffer's axes, chosen so that hot statements get a long contiguous inner loop.

A run of variables can be one flat loop if each operand has either none of them, or all of them as its last axes.
A buffer serves two statements that may want different runs, so the hottest statement chooses first.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cgcompile.etree.tree import Etree, Scope
from cgcompile.schedule.terms import Operand, Term, preorder
from cgcompile.transforms.factors import Factor

_LONG_ENOUGH = 48  # cells; past this, the remaining axes are left for other statements to choose
_WORTH_ARRANGING = 32  # iterations of a term
_WORTH_A_COPY = 400  # iterations for which a table gets its own order, and so stops being shared


def lay_out(root: Term, tree: Etree, move_tables: bool) -> dict[Term, Scope]:
    """The axes of each term's buffer, slowest first. With `move_tables`, hot terms get their tables reordered."""
    cells, terms = tree.graph.cells, preorder(root)
    consumer = {operand: term for term in terms for operand in term.terms}
    work = {term: cells(term.loops) for term in terms}
    inner: dict[Operand, Scope] = defaultdict(tuple)  # the axes already promised to be last, fastest first

    def arranged(axes: Scope, last: Scope) -> Scope:
        rest = sorted(set(axes).difference(last), key=lambda axis: (axis >= 0, tree.rank.get(axis, axis)))
        return (*rest, *(axis for axis in reversed(last) if axis in axes))

    for term in sorted(terms, key=work.__getitem__, reverse=True):
        if work[term] < _WORTH_ARRANGING:
            break
        movable = move_tables and work[term] >= _WORTH_A_COPY
        for operand in term.inputs:
            table = operand.lookup if isinstance(operand, Term) else operand
            if table is not None and not (movable and isinstance(table, Factor)):
                inner[operand] = table.axes[::-1]
        around = sorted(_neighbours(term, consumer, work), key=work.__getitem__, reverse=True)
        runs = []
        for group in _groups(term, term.tail):
            holders = [holder for holder in (term, *term.inputs) if group[0] in holder.scope]
            run = _agreed(_by_affinity(group, around, tree), [inner[holder] for holder in holders], tree)
            runs.append((min(cells(run), _LONG_ENOUGH) * (1 if term in holders else 0.4), cells(group), run, holders))
        if runs:
            *_, run, holders = max(runs, key=lambda choice: choice[:2])
            for holder in holders:
                inner[holder] = max(inner[holder], run, key=len)
        if movable:
            for leaf in term.terms:
                if leaf.lookup is not None:
                    own, *rest = leaf.lookup.axes
                    leaf.lookup = _moved(leaf.lookup, (own, *arranged(tuple(rest), inner[leaf])))
            term.inputs = tuple(
                _moved(operand, arranged(operand.axes, inner[operand])) if isinstance(operand, Factor) else operand
                for operand in term.inputs
            )
    return {term: arranged(term.buffer, inner[term]) for term in terms}


def _moved(factor: Factor, axes: Scope) -> Factor:
    return Factor(axes, np.array(factor.along(axes), order="C"), factor.origin)


def _groups(term: Term, variables: Sequence[int]) -> list[list[int]]:
    """`variables`, split by which of the term's operands have them."""
    groups = defaultdict(list)
    for variable in variables:
        groups[tuple(variable in holder.scope for holder in (term, *term.inputs))].append(variable)
    return list(groups.values())


def _neighbours(term: Term, consumer: dict[Term, Term], work: dict[Term, int]) -> list[Term]:
    """A few terms above, and a few below along the heaviest inputs."""
    found = []
    up = down = term
    for _ in range(3):
        if up in consumer:
            found.append(up := consumer[up])
        if down.terms:
            found.append(down := max(down.terms, key=work.__getitem__))
    return found


def _by_affinity(variables: list[int], around: list[Term], tree: Etree) -> list[int]:
    """Order `variables`, fastest first, so that the longest possible start is a run for the neighbours too."""
    cells = tree.graph.cells
    if not around or len(variables) < 2:
        return sorted(variables, key=lambda variable: -cells((variable,)))
    usable = [variable for variable in variables if variable in around[0].tail and variable != around[0].variable]
    groups = sorted(_groups(around[0], usable), key=cells, reverse=True)
    groups.append([variable for variable in variables if variable not in usable])
    return [variable for group in groups for variable in _by_affinity(group, around[1:], tree)]


def _agreed(wish: list[int], promises: list[Scope], tree: Etree) -> Scope:
    """The longest run from `wish` that starts as every promise does."""
    run: list[int] = []
    while len(run) < len(wish) and tree.graph.cells(run) < _LONG_ENOUGH:
        forced = {promise[len(run)] for promise in promises if len(promise) > len(run)}
        if len(forced) > 1 or not forced.issubset(wish):
            break
        run.append(forced.pop() if forced else next(variable for variable in wish if variable not in run))
    return tuple(run)
