"""Running a statement at compile time, for all the evidence that it depends on at once."""

from collections.abc import Sequence

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.model.network import Floats
from cgcompile.schedule.language import Statement
from cgcompile.transforms.factors import Factor, indicator, stays_in_range
from cgcompile.transforms.problem import Problem

MOST_PRODUCTS = 2**20  # in one statement that is evaluated, which then takes some milliseconds
# Sums that should be equal, or should be one, differ in their last bits. Those bits are rounded away, so that equal
# entries are seen to be equal. The change is below 1e-14, far inside the tolerance of any number type. But a filter
# would repeat it in every step, so there all bits are kept.
_KEPT_BITS = 47


def evaluated(statement: Statement, inputs: Sequence[Factor], problem: Problem) -> Factor | None:
    """A statement's result as a table: its keys, then the axes of its buffer. None if that could not be stored."""
    if not stays_in_range(inputs, problem.smallest):
        return None
    gates = [indicator(variable, problem.sizes[variable]) for variable in statement.strict]
    axes, terms = terms_by_cell(statement, [*inputs, *gates], problem.sizes)
    values = np.asarray(terms.sum(axis=-1))
    if not problem.parts:
        mantissas, exponents = np.frexp(values)
        values = np.asarray(np.ldexp(np.rint(np.ldexp(mantissas, _KEPT_BITS)), exponents - _KEPT_BITS))
    storable = values.max() <= 1 and values.size <= problem.most_table_cells
    origin = tuple(dict.fromkeys(scope for table in inputs for scope in table.origin))
    return Factor(axes, values, origin) if storable else None


def terms_by_cell(statement: Statement, factors: Sequence[Factor], sizes: Scope) -> tuple[Scope, Floats]:
    """The factors' keys and the result's axes; and the products along those and one more axis, which is summed."""
    lengths = {axis: length for factor in factors for axis, length in factor.lengths.items() if axis < 0}
    lengths |= {variable: sizes[variable] for variable in statement.out.axes}
    axes, kept = tuple(lengths), tuple(lengths.values())
    lengths |= {variable: sizes[variable] for variable in statement.loops}
    terms = np.ones(tuple(lengths.values()))
    for factor in factors:
        terms *= factor.along(tuple(lengths))
    return axes, terms.reshape(*kept, -1)
