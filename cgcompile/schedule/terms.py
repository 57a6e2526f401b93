"""The etree as a tree of products of two operands, each with its loops and its fill depth."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

from cgcompile.etree.nests import Nests
from cgcompile.etree.tree import Scope, shared_length
from cgcompile.transforms.carrying import Carried
from cgcompile.transforms.factors import Factor, Weights, indicator, joint_lengths, product, stays_in_range
from cgcompile.transforms.problem import Problem, SecondPass

# Two limits on a buffer that is filled further out, as powers of the cells that `Allowance.buffer` allows.
_TINY_POWER = Fraction(1, 2)  # a buffer this small costs little wherever it is, so it goes as far out as it can
# A buffer that starts a new fill depth stays this far under the allowance, so that the larger buffers of the terms
# below it can be filled at the same depth.
_NEW_DEPTH_POWER = Fraction(3, 4)
_PAIRING_CANDIDATES = 8  # trying every pair is quadratic, so only this many of the smallest operands are tried


@dataclass(eq=False)
class Term:
    """The product of at most two inputs, summed or maximised over `variable` if it has one.

    Two kinds of term have no inputs. A leaf's value is read from its `lookup`. A `probe` stands for a table of ones,
    which changes no value; its adjoint is the joint posterior of its scope, before that is normalised.

    A term that has a `part` of a belief multiplies that by one other term, and sums over the part's inner variables.
    """

    scope: Scope
    inputs: tuple[Operand, ...] = ()
    variable: int | None = None
    strict: bool = False  # the evidence on `variable` is applied here, by narrowing its loop
    lookup: Factor | None = None
    probe: bool = False
    part: Carried | None = None
    loops: Scope = ()  # outermost first
    depth: int = 0  # its fill depth: how many of those loops it shares with the term that reads it

    @property
    def buffer(self) -> Scope:
        """The variables that index its buffer."""
        summed = self.part.inner if self.part else (self.variable,)
        return tuple(variable for variable in self.loops[self.depth :] if variable not in summed)

    @property
    def terms(self) -> list[Term]:
        """The inputs that are terms."""
        return [operand for operand in self.inputs if isinstance(operand, Term)]

    @property
    def statement_depth(self) -> int:
        """How many of its loops stand around a fill, its own or an input's."""
        return max([self.depth, *(term.depth for term in self.terms)])

    @property
    def tail(self) -> Scope:
        """The innermost loops, which hold no fill: they belong to one statement."""
        return self.loops[self.statement_depth :]


Operand = Term | Factor | Weights


@dataclass(frozen=True)
class Allowance:
    """What may be spent, in cells, to make statements fewer and longer."""

    buffer: int = 1  # a buffer may be filled further out, up to this size
    table: int = 0  # constant tables may be multiplied together, up to this size


def preorder(root: Term) -> list[Term]:
    """Every term, each before its inputs."""
    terms = [root]
    for term in terms:
        terms += term.terms
    return terms


def build_terms(problem: Problem, nests: Nests, allowance: Allowance) -> Term:
    """The term whose value is the answer."""
    return _Builder(problem, nests, allowance).build()


def _within_power(cells: int, limit: int, power: Fraction) -> bool:
    """Whether `cells <= limit ** power`, in integers so that rounding cannot decide it."""
    return bool(cells**power.denominator <= limit**power.numerator)


class _Builder:
    def __init__(self, problem: Problem, nests: Nests, allowance: Allowance) -> None:
        self.problem, self.nests, self.allowance = problem, nests, allowance
        self.cells = problem.graph.cells
        self.wanted = frozenset(problem.wanted if problem.second_pass is SecondPass.REVERSE else ())

    def build(self) -> Term:
        """Make a term of each node, hang every table at its deepest variable, and split the products into pairs."""
        problem, nests, tree = self.problem, self.nests, self.nests.tree
        nodes: dict[int | None, Term] = {None: Term(())}
        enclosing: dict[int | None, Scope] = {None: (0,)}  # the depths of the fills that enclose each node
        for node in reversed(tree.order):
            parent = tree.parent[node]
            term = nodes[node] = Term(tree.domain[node], variable=node, loops=nests.loops[node])
            term.depth = self._hoisted(nodes[parent].loops, term.scope, nests.depth[node], 0, enclosing[parent])
            enclosing[node] = (*(depth for depth in enclosing[parent] if depth < term.depth), term.depth)
        hung: dict[int | None, list[Operand]] = defaultdict(list)
        operands: list[Operand] = [*problem.factors, *problem.weights]
        operands += [part.before for part in problem.parts if not part.inner]
        operands += [Term(leaf.lookup.scope, (), leaf.variable, True, leaf.lookup) for leaf in problem.leaves]
        operands += [Term(scope, probe=True) for scope in problem.probed]
        for part in (part for part in problem.parts if part.inner):
            touching = [operand for operand in operands if not set(operand.scope).isdisjoint(part.inner)]
            operands = [operand for operand in operands if operand not in touching] + [self._of_part(part, touching)]
        for operand in operands:
            home = tree.home(operand.scope)
            if isinstance(operand, Term) and not operand.part:
                self._place(operand, nodes[home].loops, enclosing[home])
            hung[home].append(operand)
        for home, term in nodes.items():
            operands = self._merge_constants(term, hung[home]) + [nodes[child] for child in tree.children[home]]
            # A posterior is read from an input's value and adjoint, so a wanted node needs an input that has both.
            most = 1 if home in self.wanted and not any(isinstance(operand, Term) for operand in operands) else 2
            place = partial(self._place, outer=term.loops, enclosing=enclosing[home])
            term.inputs = self._pair_up(operands, most, term.loops, place)
        return nodes[None]

    def _of_part(self, part: Carried, operands: list[Operand]) -> Term:
        """The term that sums out a part's inner variables. It and all below it are filled outside all loops."""

        def placed(term: Term) -> Term:
            term.loops = term.scope if term.variable is None else (*term.scope, term.variable)
            return term

        gates = [indicator(v, self.problem.sizes[v]) for v in part.inner if v in self.problem.observable]
        operands = [placed(one) if isinstance(one, Term) else one for one in (*operands, *gates)]
        scope = tuple(variable for variable in part.after if any(variable in one.scope for one in operands))
        weighing = placed(Term(scope, self._pair_up(operands, 2, part.after, placed)))
        outer = tuple(variable for variable in part.after if variable not in part.inner)
        return Term(outer, (part.before, weighing), part=part, loops=(*outer, *part.inner))

    def _hoisted(self, outer: Scope, scope: Scope, deepest: int, shared: int, enclosing: Scope) -> int:
        """The fill depth for a term over `scope`: `deepest`, or a shallower one if the allowance covers its buffer.

        `outer` is the loops of the term that reads it, and its inputs share the first `shared` of them. `enclosing` is
        the depths of the fills around it. One of those is preferred, since a new depth splits a statement's loops.
        """
        # The fill must stay inside every shared loop that is not in its scope, as the buffer has no axis for that.
        low = max((at + 1 for at in range(max(deepest, shared)) if outer[at] not in scope), default=0)
        limit = self.allowance.buffer

        def cells(depth: int) -> int:
            return self.cells(variable for variable in scope if variable not in outer[:depth])

        if limit > 1:
            if low in enclosing and _within_power(cells(low), limit, _TINY_POWER):
                return low
            for depth in reversed(enclosing):
                if low <= depth <= deepest and cells(depth) <= limit:
                    return depth
            for depth in range(low, deepest):
                if _within_power(cells(depth), limit, _NEW_DEPTH_POWER):
                    return depth
        return deepest

    def _place(self, term: Term, outer: Scope, enclosing: Scope) -> Term:
        """Give loops and a fill depth to a term that is not a node of the etree, so has none from the nests.

        A product whose buffer would exceed the allowance is filled deeper, even if it is then recomputed.
        """
        shared = max((operand.depth for operand in term.terms), default=0)
        depth = max(shared, shared_length(outer, term.scope))
        limit = self.allowance.buffer if term.inputs else math.inf
        while self.cells(v for v in term.scope if v not in outer[:depth]) > limit:
            depth += 1
        term.depth = self._hoisted(outer, term.scope, depth, shared, enclosing)
        shared = max(shared, term.depth)
        own = () if term.variable is None else (term.variable,)
        term.loops = (*outer[:shared], *(variable for variable in outer[shared:] if variable in term.scope), *own)
        return term

    def _merge_constants(self, term: Term, operands: list[Operand]) -> list[Operand]:
        """Multiply a node's tables together, and its evidence into them, where the result is small."""
        factors = sorted((one for one in operands if isinstance(one, Factor)), key=lambda factor: factor.values.size)
        merged: list[Factor] = []
        for factor in factors:
            if merged and self._can_merge(merged[-1], factor, merged[-1].values.size + factor.values.size):
                factor = product([merged.pop(), factor])
            merged.append(factor)
        if term.variable is not None and term.variable in self.problem.observable:
            states = self.problem.sizes[term.variable]
            term.strict = not merged or merged[0].values.size * (states + 1) > self.allowance.table
            if not term.strict:
                merged[0] = product([merged[0], indicator(term.variable, states)])
        return [*merged, *(operand for operand in operands if not isinstance(operand, Factor))]

    def _can_merge(self, first: Factor, second: Factor, apart: int) -> bool:
        """Whether two tables' product can be stored, and is within the allowance or the cells they take `apart`."""
        cells = math.prod(joint_lengths([first, second]).values())
        small = cells <= min(max(apart, self.allowance.table), self.problem.most_table_cells)
        return small and stays_in_range([first, second], self.problem.smallest)

    def _pair_up(
        self, operands: list[Operand], most: int, outer: Scope, place: Callable[[Term], Term]
    ) -> tuple[Operand, ...]:
        """Multiply the pairs with the fewest joint cells first, until `most` operands are left."""

        def joined(pair: Sequence[Operand]) -> Scope:
            return tuple(variable for variable in outer if variable in pair[0].scope or variable in pair[1].scope)

        def join(pair: tuple[Operand, ...]) -> Term:
            return place(Term(joined(pair), pair))

        # Operands with the same scope are joined first, since their product is no larger than either.
        spare = len(operands) - most
        alike: dict[frozenset[int], Operand] = {}
        pending = []
        for operand in sorted(operands, key=lambda operand: self.cells(operand.scope)):
            scope = frozenset(operand.scope)
            if scope not in alike:
                alike[scope] = operand
            elif spare > 0:
                alike[scope] = join((alike[scope], operand))
                spare -= 1
            else:
                pending.append(operand)
        pending += alike.values()
        while len(pending) > most:
            pending.sort(key=lambda operand: self.cells(operand.scope))
            pairs = itertools.combinations(pending[:_PAIRING_CANDIDATES], 2)
            pair = min(pairs, key=lambda pair: self.cells(joined(pair)))
            pending = [operand for operand in pending if operand not in pair] + [join(pair)]
        return tuple(pending)
