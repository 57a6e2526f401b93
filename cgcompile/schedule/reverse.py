"""Two choices that make the reverse pass cheap: where to read each posterior, and what need not be filled twice."""

from collections.abc import Collection

from cgcompile.etree.tree import Graph
from cgcompile.schedule.terms import Term


def choose_tally_terms(terms: list[Term], wanted: Collection[int], graph: Graph) -> dict[Term, list[int]]:
    """Choose the term at which each wanted variable's posterior is cheapest to read, and list the variables by term.

    A posterior is a sum of value times adjoint, and any term that has the variable gives the same one.
    """
    cells = graph.cells
    needed: dict[Term, bool] = {}  # whether a term's adjoint is computed anyway
    for term in reversed(terms):
        needed |= dict.fromkeys(term.terms if term.part else (), True)  # its inner variables are read there
        needed[term] = term.probe or term.variable in wanted or any(needed[inner] for inner in term.terms)
    offers: dict[int, tuple[int, Term]] = {}

    def offer(variable: int | None, cost: int, term: Term) -> None:
        if variable is not None and variable in wanted and (variable not in offers or cost < offers[variable][0]):
            offers[variable] = cost, term

    for term in terms:
        if len(term.inputs) < 2:
            offer(term.variable, cells(term.loops), term)
        for operand in term.terms:
            cost = cells(variable for variable in operand.loops if variable != operand.variable)
            offer(term.variable, cost + (0 if needed[operand] else cells(term.loops)), operand)
            for variable in operand.scope if needed[operand] else ():
                offer(variable, cost, operand)
    tallied: dict[Term, list[int]] = {}
    for variable, (_, term) in offers.items():
        tallied.setdefault(term, []).append(variable)
    return tallied


def choose_spines(terms: list[Term], roots: Collection[Term], graph: Graph) -> dict[Term, Term]:
    """Map some terms to the next term on their spine: an input whose fill is deferred until the reverse pass visits it.

    An adjoint does not depend on its own term's value. So along one path in each loop body, the spine, adjoints can be
    passed down first and values computed on the way back up. That pays where the path ends in a nest with fills inside
    it, which would otherwise run once for the value and again for the visit.
    """
    nested: dict[Term, int] = {}  # the work of a term's fill, with the fills inside it
    saved: dict[Term, int] = {}  # the work saved if a spine goes through a term
    best: dict[Term, Term] = {}  # the input through which the most is saved
    for term in reversed(terms):
        nested[term] = graph.cells(term.loops) + sum(nested[inner] for inner in term.terms if inner.depth >= term.depth)
        beside = [inner for inner in term.terms if inner.depth == term.statement_depth and saved[inner]]
        if beside:
            best[term] = max(beside, key=saved.__getitem__)
        saved[term] = nested[term] if term.statement_depth > term.depth else saved[best[term]] if beside else 0
    spines = {}
    deferred = set(roots)
    for term in terms:
        if term in best and best[term] not in roots and (term in deferred or term.statement_depth > term.depth):
            spines[term] = best[term]
            deferred.add(best[term])
    return spines
