"""The best explanation as a least sum of integer costs. A cost is -log2 of a probability, in fixed point."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cgcompile.etree.tree import Graph, Scope
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.network import Floats
from cgcompile.transforms.domains import Domains
from cgcompile.transforms.factors import Factor, joint_lengths, key
from cgcompile.transforms.problem import Problem, SecondPass, pose

# The C converts between costs and probabilities bit by bit, with a table of the probability of each power of two of
# cost. The first is for a cost of 2**6: its probability, 2**-64, fits a float, and that of the next power would not.
FIRST_ROOT_BITS = 6
_FINEST_ROOT = {"f64": 44, "f32": 22, "int": 22}  # fraction bits of the last; a finer one has a probability of nearly 1
_NOISY_CELLS = 2**18  # a noisy-MAX node's table is exponential in its parents, so a larger one is left to a schedule
_ERROR = {"f64": 8e-10, "f32": 8e-5, "int": 8e-5}  # what rounding costs may add to log10 of an answer: 80% of tolerance
_MANTISSA_SPAN = 2300  # log2 of the largest ratio that two weights' mantissas and the slack in their exponents can add
_MOST_FRACTION_BITS = 48  # costs are computed as doubles, so further bits would hold little but rounding


@dataclass(frozen=True, eq=False)
class Costs:
    """A problem's factors, with -log2 of each entry.

    A required input is a key in the factors, so its node in the pseudo tree is joined to no other.
    """

    problem: Problem
    required: frozenset[int]
    factors: tuple[Factor, ...]
    number: str
    reach: int  # of a weight's exponent

    @classmethod
    def of(cls, job: Job, domains: Domains) -> Costs:
        """The costs of a job's `mpe`."""
        problem = pose(job, domains, "mpe", tuple(range(len(job.network.variables))), SecondPass.TRACEBACK)
        with np.errstate(divide="ignore"):
            factors = [Factor(factor.axes, -np.log2(factor.values), factor.origin) for factor in problem.factors]
        for helper in sorted(set(problem.variables) - problem.maximised):
            own = [factor for factor in factors if helper in factor.axes]
            factors = [factor for factor in factors if helper not in factor.axes]
            factors.append(_summed(own, helper, problem.sizes[helper], job))
        return cls(problem, domains.indexed, tuple(factors), job.number, job.weight_reach)

    @cached_property
    def graph(self) -> Graph:
        """What the pseudo tree must fit."""
        variables = sorted(self.problem.maximised.intersection(self.problem.variables) | self.required)
        return Graph(tuple(variables), self.problem.sizes, tuple(factor.scope for factor in self.factors))

    @cached_property
    def _format(self) -> tuple[int, int]:
        """The bytes and fraction bits of a cost. The whole bits must hold the costliest possible explanation."""
        soft = len(self.problem.weights)
        dearest = sum(float(f.values.max(initial=0, where=np.isfinite(f.values))) for f in self.factors)
        whole_bits = int(max(dearest + soft * (2 * self.reach + _MANTISSA_SPAN) + 1, 2**FIRST_ROOT_BITS)).bit_length()
        if (len(self.factors) + soft + 1) * math.log10(2) <= _ERROR[self.number] * 2.0 ** (31 - whole_bits):
            return 4, 31 - whole_bits
        return 8, min(63 - whole_bits, _MOST_FRACTION_BITS)

    @property
    def bytes(self) -> int:
        """The size of a cost: four bytes, if those hold any explanation's cost finely enough."""
        return self._format[0]

    @property
    def fraction_bits(self) -> int:
        """The bits of a cost that stand after the point."""
        return self._format[1]

    @property
    def roots(self) -> Floats:
        """The probability of each power of two of cost, from the largest down."""
        finest = min(self.fraction_bits, _FINEST_ROOT[self.number])
        return np.array([0.5 ** (2.0**bit) for bit in range(FIRST_ROOT_BITS, -finest - 1, -1)])

    def fixed(self, costs: Floats) -> np.ndarray:
        """Costs in fixed point. That of probability zero is the largest signed integer."""
        possible = np.isfinite(costs)
        scaled = np.rint(np.ldexp(np.where(possible, costs, 0).clip(min=0), self.fraction_bits)).astype(np.int64)
        return np.asarray(np.where(possible, scaled, 2 ** (8 * self.bytes - 1) - 1))


def variables_of(axes: Scope) -> Scope:
    """The variable of each axis, be it a loop or a key."""
    return tuple(axis if axis >= 0 else key(axis) for axis in axes)


def _summed(factors: list[Factor], helper: int, states: int, job: Job) -> Factor:
    """Add up the costs of `factors`, and sum a noisy-MAX helper out. That sum is of probabilities, not of costs."""
    lengths = joint_lengths(factors) | {helper: states}
    if math.prod(lengths.values()) > _NOISY_CELLS:
        raise BudgetError(
            f"branch and bound needs each noisy-MAX node as a table, and that of {job.whole.variables[helper].name!r} "
            f"would have over {_NOISY_CELLS} cells: use --method schedule"
        )
    rest = tuple(axis for axis in lengths if axis != helper)
    total = np.zeros([lengths[axis] for axis in (helper, *rest)])
    for factor in factors:
        total = total + factor.along((helper, *rest))
    return Factor(
        rest, np.asarray(-np.logaddexp2.reduce(-total, axis=0)), sum((factor.origin for factor in factors), ())
    )
