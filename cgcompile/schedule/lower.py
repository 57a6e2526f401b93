"""Lower a query to a schedule: one pass for P(e), its reverse derivative for posteriors, a traceback for maxima.

Both second passes have one shape. In each loop body they fill that body's buffers again, keep them, and then visit
the fills last to first. They are written in full, and what nothing reads is then pruned.

A visit of the reverse pass computes the adjoints of a term's inputs. A term's adjoint is the derivative of the answer
with respect to its value. A visit of the traceback scores the states of a term's variable, and picks the best.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from cgcompile.etree.tree import Scope
from cgcompile.schedule.fills import TOP, Body, Fills
from cgcompile.schedule.language import Buffer, InPlace, Loop, Pick, Schedule, Source, Statement, Step, Unkeyed
from cgcompile.schedule.reverse import choose_spines, choose_tally_terms
from cgcompile.schedule.terms import Operand, Term, preorder
from cgcompile.schedule.tidy import tidy
from cgcompile.transforms.factors import Factor, Weights, key
from cgcompile.transforms.problem import Problem, SecondPass


def lower(
    problem: Problem, root: Term, layouts: dict[Term, Scope], indexed: frozenset[int], sums_tallies: bool = False
) -> Schedule:
    """The schedule that computes `problem` by the terms under `root`.

    With `sums_tallies`, a reverse pass takes each tree's value as the sum of a tally. No value on the way from there to
    the root is then needed, so one posterior costs one pass. The answer's rounding is that of the tally.
    """
    return _Lowering(problem, root, layouts, sums_tallies).schedule(indexed)


class _Lowering:
    def __init__(self, problem: Problem, root: Term, layouts: dict[Term, Scope], sums_tallies: bool) -> None:
        self.problem, self.root, self.layouts, self.sums_tallies = problem, root, layouts, sums_tallies
        self.maximised = problem.maximised
        self.fills = Fills.of(root, problem.graph, problem.second_pass is not SecondPass.NONE)
        self.terms = preorder(root)
        # The variable of each term, or else that of the nearest term above it that has one.
        self.subject: dict[Term, int | None] = {root: None}
        for term in self.terms:
            for operand in term.terms:
                self.subject[operand] = self.subject[term] if operand.variable is None else operand.variable
        # The crown is the root of each tree of the forest, and the terms above those that multiply them together.
        self.crown = {root, *(operand for term in self.terms if self.subject[term] is None for operand in term.terms)}
        self.weights = {weights: self.buffer(weights.axes) for weights in problem.weights}
        self.weights |= {part.before: self.buffer(part.before.axes) for part in problem.parts}
        self.value: dict[Term, Buffer] = {}  # the buffer of each term's latest fill
        self.adjoint: dict[Term, Buffer] = {}
        self.node_buffers: dict[int, list[Buffer]] = {}  # the buffers of all of each node's fills
        self.tallies: dict[int, Buffer] = {}
        self.joints = {scope: self.buffer(scope) for scope in problem.probed}  # the parts of a filter's next belief
        self.tallied: dict[Term, list[int]] = {}  # the variables whose posteriors are read at each term
        self.spine: dict[Term, Term] = {}  # the next term down a spine
        self.deferred: set[Term] = set()  # terms on a spine, whose values are computed during their visits

    def schedule(self, indexed: frozenset[int]) -> Schedule:
        problem = self.problem
        steps: list[Step] = []
        if problem.second_pass is SecondPass.NONE:
            steps = self.fill_body(TOP, list)
        elif problem.second_pass is SecondPass.TRACEBACK:
            steps = self.second_pass_top(self.trace)
        else:
            looped = {term.variable for term in self.terms} | {v for part in problem.parts for v in part.inner}
            for variable in problem.wanted:
                if variable in looped:
                    self.tallies[variable] = self.buffer((variable,))
                else:  # it is known: always observed, or with one possible state
                    self.tallies[variable] = tally = self.buffer((key(variable),) if variable in indexed else ())
                    steps.append(Statement(tally, (), (), frozenset(), False, "posterior", variable))
            self.tallied = choose_tally_terms(self.terms, self.tallies.keys(), problem.graph)
            self.spine = choose_spines(self.terms, self.crown, problem.graph)
            self.deferred = set(self.spine.values())
            steps += self.flows() + self.second_pass_top(self.reverse) + self.next_belief()
        answer = self.value[self.root]
        belief = {self.weights[part.before]: self.joints[part.after] for part in problem.parts}
        tidied, used = tidy(steps, {answer, *self.tallies.values(), *belief.values()})
        values = {node: kept[0] for node, own in self.node_buffers.items() if (kept := [b for b in own if b in used])}
        weights = tuple(map(self.weights.__getitem__, problem.weights))
        return Schedule(tidied, problem.sizes, answer, weights, self.tallies, belief, values)

    def buffer(self, axes: Scope, depth: int = 0) -> Buffer:
        return Buffer(axes, tuple(self.problem.sizes[axis if axis >= 0 else key(axis)] for axis in axes), depth)

    def new_value(self, term: Term) -> None:
        self.value[term] = self.buffer(self.layouts[term], term.depth)
        if term.variable is not None:
            self.node_buffers.setdefault(term.variable, []).append(self.value[term])

    def read(self, *operands: Operand) -> tuple[Source, ...]:
        """Where the operands' values are now. A probe is all ones, so it is left out."""
        sources: list[Source] = []
        for operand in operands:
            if isinstance(operand, Factor):
                sources.append(operand)
            elif isinstance(operand, Weights):
                sources.append(self.weights[operand])
            elif not operand.probe:
                sources.append(operand.lookup or self.value[operand])
        return tuple(sources)

    def factors(self, term: Term) -> tuple[Source, ...]:
        """What a term multiplies."""
        return (Unkeyed(term.lookup),) if term.lookup else self.read(*term.inputs)

    def statement(self, term: Term, out: Buffer, inputs: tuple[Source, ...], purpose: str) -> Statement:
        """A statement over the innermost loops of `term`."""
        strict = frozenset([term.variable] if term.strict and term.variable is not None else [])
        return Statement(out, inputs, term.tail, strict, term.variable in self.maximised, purpose, self.subject[term])

    def nest(
        self,
        term: Term,
        body: Callable[[Body, Callable[[], list[Step]]], list[Step]],
        core: Callable[[], list[Step]],
        fixed: Scope = (),
    ) -> list[Step]:
        """The loops of a term between its fill depth and its tail, with the steps of `core` innermost.

        `body` builds the inside of each loop, given a function that builds the rest of the nest. The loops over `fixed`
        have one state, which a pick has chosen.
        """

        def from_depth(depth: int) -> list[Step]:
            if depth == term.statement_depth:
                return core()
            inside = body((term, depth + 1), lambda: from_depth(depth + 1))
            return [Loop(term.loops[depth], tuple(inside), term.loops[depth] in fixed)]

        return from_depth(term.depth)

    # The first pass.

    def fill(self, term: Term) -> list[Step]:
        if term.lookup or term.probe:
            return []
        self.new_value(term)
        return self.nest(term, self.fill_body, lambda: [self.product(term)])

    def product(self, term: Term) -> Statement:
        return self.statement(term, self.value[term], self.factors(term), "value")

    def fill_body(self, body: Body, inner: Callable[[], list[Step]]) -> list[Step]:
        return [step for term in self.fills[body] for step in self.fill(term)] + inner()

    def second_pass(
        self, terms: list[Term], inner: Callable[[], list[Step]], visit: Callable[[Term], list[Step]]
    ) -> list[Step]:
        """Fill the terms of one body, run what reads them, and then visit them last to first."""
        steps: list[Step] = []
        for term in terms:
            self.adjoint[term] = self.buffer(self.layouts[term], term.depth)
            if term in self.deferred:
                self.new_value(term)
            else:
                steps += self.fill(term)
        steps += inner()
        return steps + [step for term in reversed(terms) if term not in self.deferred for step in visit(term)]

    def second_pass_top(self, visit: Callable[[Term], list[Step]]) -> list[Step]:
        """The second pass outside all loops. It finishes each tree of the forest before the next, so they share cells.

        The root of a tree is not filled beforehand, because its visit also computes its value.
        """
        steps: list[Step] = []
        below: list[Term] = []
        # A filter may have many small trees. A tape is faster if their sums stand together, and then their products.
        sums, products = (list[Step](), list[Step]()) if self.problem.parts else (steps, steps)
        for term in self.fills[TOP]:
            if term not in self.crown:
                below.append(term)
            elif term.variable is None:
                products += self.fill(term)
            else:
                self.new_value(term)
                steps += self.second_pass(below, partial(visit, term), visit)
                sums += self.sum_of_a_tally(term)
                below = []
        return steps + sums + products if self.problem.parts else steps

    def sum_of_a_tally(self, root: Term) -> list[Step]:
        """Give a tree's root a new value: the sum of the tally that is ready soonest, as it is nearest to the root."""
        tallied = (term for term in preorder(root) if term in self.tallied)
        if not self.sums_tallies or root.lookup or (term := next(tallied, None)) is None:
            return []
        variable = self.tallied[term][0]
        self.new_value(root)
        tally = self.tallies[variable]
        return [Statement(self.value[root], (tally,), tally.axes, frozenset(), False, "value", root.variable)]

    # Posteriors. Each is normalised by its own sum, so the root of each tree can take 1 as its adjoint.

    def adjoint_of(self, term: Term) -> tuple[Source, ...]:
        return () if term in self.crown else (self.adjoint[term],)

    def pass_down(self, term: Term, operand: Term) -> Statement:
        """The adjoint of one input."""
        others = self.read(*(other for other in term.inputs if other is not operand))
        statement = self.statement(term, self.adjoint[operand], self.adjoint_of(term) + others, "adjoint")
        return replace(statement, subject=self.subject[operand])

    def pass_up(self, term: Term) -> list[Step]:
        """The statements of a visit that come after the spine below has its values.

        They compute the term's value if that was deferred, the adjoints of the inputs off the spine, and its tallies.
        """
        adjoint = self.adjoint_of(term)
        steps: list[Step] = (
            [self.product(term)] if (term in self.crown and not term.lookup) or term in self.deferred else []
        )
        steps += [self.pass_down(term, operand) for operand in term.terms if operand is not self.spine.get(term)]
        if term.variable in self.tallied.get(term, []):
            steps.append(self.statement(term, self.tallies[term.variable], adjoint + self.factors(term), "posterior"))
        if term.probe:
            steps.append(self.statement(term, self.joints[term.scope], adjoint, "belief"))
        return steps

    def scope_tallies(self, term: Term) -> list[Step]:
        """Posteriors of the variables of a term's scope, from its value and its adjoint."""
        both = self.adjoint_of(term) + self.read(term)
        return [
            Statement(self.tallies[variable], both, term.buffer, frozenset(), False, "posterior", variable)
            for variable in self.tallied.get(term, [])
            if variable != term.variable
        ]

    def down_and_up(self, term: Term) -> list[Step]:
        """The innermost steps of a visit: adjoints go down the spine from `term`, and then values come back up.

        The path stops at a term whose nest has fills inside it. That term is visited in its own loops.
        """
        path = [term]
        while path[-1] in self.spine and (len(path) == 1 or path[-1].statement_depth == path[-1].depth):
            path.append(self.spine[path[-1]])
        steps: list[Step] = [self.pass_down(*pair) for pair in itertools.pairwise(path)]
        if len(path) > 1:
            steps += self.reverse(path.pop())
        for above in reversed(path):
            steps += self.pass_up(above) + (self.scope_tallies(above) if above is not term else [])
        return steps

    def reverse(self, term: Term) -> list[Step]:
        """Visit a term in the reverse pass. Tallies that read its value must wait for it if it is deferred."""
        nest = self.nest(term, self.reverse_body, partial(self.down_and_up, term))
        return nest + self.scope_tallies(term) if term in self.deferred else self.scope_tallies(term) + nest

    def reverse_body(self, body: Body, inner: Callable[[], list[Step]]) -> list[Step]:
        return self.second_pass(self.fills[body], inner, self.reverse)

    # A filter's belief.

    def flows(self) -> list[Step]:
        """The transitions that are made in place, before anything reads the belief."""
        steps: list[Step] = []
        for part in self.problem.parts:
            cells = self.weights[part.before]
            for flow in part.flows:
                loops = tuple(axis for axis in cells.axes if axis != flow.variable)
                statement = Statement(cells, (cells, flow.rate), loops, frozenset(), False, "flow", flow.variable)
                steps.append(replace(statement, in_place=InPlace(flow)))
        return steps

    def next_belief(self) -> list[Step]:
        """Finish the parts that have no probe. This comes last, as it changes some of them in place."""
        steps: list[Step] = []
        for term in self.terms:
            if term.part:
                cells = self.joints[term.part.after] = self.weights[term.part.before]
                for factor in (*self.read(*term.terms), self.adjoint[term]):
                    statement = Statement(
                        cells, (cells, factor), cells.axes, frozenset(), False, "belief", cells.axes[0]
                    )
                    steps.append(replace(statement, in_place=InPlace()))
        for scope in (part.after for part in self.problem.parts if part.after not in self.joints):
            variable = scope[0] if scope[0] >= 0 else key(scope[0])
            self.joints[scope] = joint = self.tallies.get(variable) or self.buffer(scope)
            if variable not in self.tallies:  # it is always observed
                steps.append(Statement(joint, (), (), frozenset(), False, "belief", variable))
        return steps

    # The traceback. When it reaches a term, every variable of the term's scope has been picked.

    def trace(self, term: Term) -> list[Step]:
        """Visit a term in the traceback: score its variable's states, pick the best, and go on to its inputs."""
        steps: list[Step] = []
        if term.variable is not None and term.variable in self.maximised:
            scores = self.buffer((term.variable,), term.depth)

            def score() -> list[Step]:
                statement = self.statement(term, scores, self.factors(term), "score")
                return [replace(statement, strict=frozenset(term.tail))]

            steps = self.nest(term, self.fill_body, score, fixed=term.scope)
            if term in self.crown and not term.lookup:
                steps.append(
                    Statement(self.value[term], (scores,), scores.axes, frozenset(), True, "value", term.variable)
                )
            steps.append(Pick(term.variable, scores))
        elif term.variable is not None:  # it is summed, and so is everything below it
            return self.nest(term, self.fill_body, lambda: [self.product(term)]) if term in self.crown else []
        return steps + self.nest(term, self.trace_body, list, fixed=term.loops)

    def trace_body(self, body: Body, inner: Callable[[], list[Step]]) -> list[Step]:
        return self.second_pass(self.fills[body], inner, self.trace)
