"""The shape of a statement's own C function: outer loops, one flat loop, and an unrolled tile inside it.

Evidence narrows the outer loops only. The flat loop is contiguous in every operand, so that the C compiler can
vectorise it. The tile is a circuit, so it loses a table's zeros and keeps values in registers.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cgcompile.etree.tree import Scope
from cgcompile.model.tuning import Tuning
from cgcompile.schedule.access import Access, inputs_of, runs
from cgcompile.schedule.language import Statement

_LONG_RUN = 48  # a longer flat loop gains little, and hides more variables from the evidence
_SPARSE_TILE = 6  # a tile that holds a whole sparse table may be this many times larger


@dataclass(frozen=True)
class Kernel:
    """`for outer: for summed: for run: tile`."""

    out: Access
    inputs: list[Access]
    outer: Scope  # loops that index the result
    summed: Scope
    run: Scope
    tile: Scope
    skips_zeros: bool  # the last input is one table cell for a whole run, and is mostly zero

    @property
    def in_registers(self) -> bool:
        """Whether the results stay the same cells while the summed loops and the run go round."""
        return not any(variable in self.out.strides for variable in self.run) and bool(self.summed or self.run)


def shape_kernel(statement: Statement, sizes: Sequence[int], tuning: Tuning) -> Kernel:
    """Choose which of a statement's loops go where."""

    def cells(variables: Sequence[int]) -> int:
        return math.prod(sizes[variable] for variable in variables)

    out, inputs = Access.of(statement.out), inputs_of(statement)
    run = _flat_run(statement, [out, *inputs], sizes) if tuning.vectors else ()
    rest = [variable for variable in statement.loops if variable not in run]
    table = inputs[-1].view if inputs else None
    filled = np.count_nonzero(table.values) if table else 0
    sparse = table is not None and filled < 0.6 * table.values.size
    skips_zeros = False
    tile: list[int] = []
    if table and sparse and set(table.axes) <= set(rest) and filled <= _SPARSE_TILE * tuning.tile:
        tile = list(table.axes)
    elif table and filled < 0.2 * table.values.size and cells(run) >= 12 and not set(run) & set(table.axes):
        skips_zeros = True
    if not skips_zeros:
        # Summed variables save stores, and those that the larger input lacks save its loads.
        def worth(variable: int) -> int:
            return 0 if variable not in out.strides else 1 if inputs and variable not in inputs[0].strides else 2

        for variable in sorted(rest, key=lambda variable: (worth(variable), out.strides.get(variable, 0))):
            small = cells(tile) * cells(run) < tuning.tile
            if variable not in tile and cells(tile) * sizes[variable] <= tuning.tile and (worth(variable) < 2 or small):
                tile.append(variable)
    largest = max([out, *inputs], key=lambda access: cells([axis for axis in access.strides if axis in rest]))
    loops = sorted((v for v in rest if v not in tile), key=lambda variable: -largest.strides.get(variable, 0))
    outer = tuple(variable for variable in loops if variable in out.strides)
    summed = tuple(variable for variable in loops if variable not in out.strides)
    return Kernel(out, inputs, outer, summed, run, tuple(tile), skips_zeros)


def _flat_run(statement: Statement, accesses: list[Access], sizes: Sequence[int]) -> Scope:
    best: tuple[float, Scope] = (3.9, ())
    for run in runs(tuple(v for v in statement.loops if v not in statement.strict), accesses, sizes):
        if all(access.strides.get(run[0], 1) == 1 for access in accesses):
            length, cells = 0, 1
            while length < len(run) and cells < _LONG_RUN:
                length, cells = length + 1, cells * sizes[run[length]]
            best = max(best, (cells * (1 if run[0] in accesses[0].strides else 0.4), run[:length]))
    return best[1]
