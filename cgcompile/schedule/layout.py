"""The order of each buffer's axes, chosen so that the statements with most work get a large contiguous inner loop.

A run is several variables merged into one flat loop. That is possible if each operand has either none of them, or all
of them as its last axes. One statement writes a buffer and another reads it, and they may want different runs. So the
statement with more work chooses first, and fixes the buffer's last axes for the other.
"""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from cgcompile.etree.tree import Etree, Scope
from cgcompile.schedule.terms import Operand, Term, preorder
from cgcompile.transforms.factors import Factor

_ENOUGH_RUN_CELLS = 48  # a run stops growing here, which leaves the remaining axes for other statements to choose
_WORTH_ARRANGING = 32  # a term with less work than this has too little to gain, and fixes no axes
_WORTH_A_COPY = 400  # the work from which a term reorders its tables, although equal tables may then be stored twice
# A run that is summed over counts as this share of its cells. Each of its additions waits for the one before, while
# those of a run along the result are independent.
_SUMMED_RUN_WORTH = 0.4
_NEIGHBOUR_REACH = 3  # terms consulted in each direction; one further away is unlikely to have the same variables


def lay_out(root: Term, tree: Etree, move_tables: bool) -> dict[Term, Scope]:
    """The axes of each term's buffer, slowest first. With `move_tables`, heavy terms reorder their tables too."""
    cells, terms = tree.graph.cells, preorder(root)
    consumer = {operand: term for term in terms for operand in term.terms}
    work = {term: cells(term.loops) for term in terms}
    inner: dict[Operand, Scope] = defaultdict(tuple)  # each operand's last axes as fixed so far, fastest first

    def arranged(axes: Scope, last: Scope) -> Scope:
        """`axes`, slowest first: keys, then the variables that are free to move, then those in `last`."""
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
            run = _compatible_run(_by_affinity(group, around, tree), [inner[holder] for holder in holders], tree)
            worth = min(cells(run), _ENOUGH_RUN_CELLS) * (1 if term in holders else _SUMMED_RUN_WORTH)
            runs.append((worth, cells(group), run, holders))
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
    """`variables`, split by which of the term and its inputs have them. A run must lie within one such group."""
    groups = defaultdict(list)
    for variable in variables:
        groups[tuple(variable in holder.scope for holder in (term, *term.inputs))].append(variable)
    return list(groups.values())


def _neighbours(term: Term, consumer: dict[Term, Term], work: dict[Term, int]) -> list[Term]:
    """A few terms above, and a few below along the heaviest inputs."""
    found = []
    up = down = term
    for _ in range(_NEIGHBOUR_REACH):
        if up in consumer:
            found.append(up := consumer[up])
        if down.terms:
            found.append(down := max(down.terms, key=work.__getitem__))
    return found


def _by_affinity(variables: list[int], around: list[Term], tree: Etree) -> list[int]:
    """Order `variables`, fastest first, so that as many as possible at the front are also a run for `around`.

    The first term of `around` sorts them into its groups, the second sorts each of those groups, and so on.
    """
    cells = tree.graph.cells
    if not around or len(variables) < 2:
        return sorted(variables, key=lambda variable: -cells((variable,)))
    usable = [variable for variable in variables if variable in around[0].tail and variable != around[0].variable]
    groups = sorted(_groups(around[0], usable), key=cells, reverse=True)
    groups.append([variable for variable in variables if variable not in usable])
    return [variable for group in groups for variable in _by_affinity(group, around[1:], tree)]


def _compatible_run(candidates: list[int], fixed: list[Scope], tree: Etree) -> Scope:
    """A run of `candidates`, fastest first, that agrees with the last axes that each operand has `fixed` already.

    Where no operand has fixed a position, the next unused candidate takes it. The run ends where two operands disagree,
    where one has fixed an axis that is not a candidate, or when it has enough cells.
    """
    run: list[int] = []
    while len(run) < len(candidates) and tree.graph.cells(run) < _ENOUGH_RUN_CELLS:
        forced = {axes[len(run)] for axes in fixed if len(axes) > len(run)}
        if len(forced) > 1 or not forced.issubset(candidates):
            break
        run.append(forced.pop() if forced else next(variable for variable in candidates if variable not in run))
    return tuple(run)
