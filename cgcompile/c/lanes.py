"""A straight-line pass again, with one case of a batch in each vector lane. It is for the host's glue alone."""

import math
from dataclasses import dataclass

import numpy as np

from cgcompile.budget.plan import Query
from cgcompile.machine.context import Context
from cgcompile.machine.functions import Function, Reader, chunk_function, offset
from cgcompile.machine.image import Image
from cgcompile.machine.straight import Chunk, Gate, Row

LANES = 8
_MOST_OPERATIONS = 30_000  # the C compiler takes about as long again for these


@dataclass(frozen=True)
class Lanes:
    """The functions of a pass, in the order in which they run."""

    query: Query
    functions: list[Function]


class _LaneReader(Reader):
    """Each lane has its own evidence, so a cell of a table is a choice among the cells that the keys select."""

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.selectors: dict[str, str] = {}

    def _selector(self, index: str, lines: list[str]) -> str:
        if index not in self.selectors:
            self.selectors[index] = f"k{len(self.selectors)}"
            lines.append(f"const lane_index_t {self.selectors[index]} = {index};")
        return self.selectors[index]

    def read(self, place: Row | Gate, index: int, lines: list[str]) -> str:
        if isinstance(place, Gate):
            return f"lane_gate({self.register(place.variable)}, {index + 1}U)"
        table, base, strides = place.table, place.base, dict(place.keys)
        codes = {axis: self.register(axis) for axis in strides}
        lengths = [table.lengths[axis] for axis in strides]
        if math.prod(lengths) > LANES:
            selector = self._selector(offset(strides, codes), lines)
            return f"lane_gather(&{self.context.dense_table(table)}[{base + index}], {selector})"
        steps = {axis: math.prod(lengths[at + 1 :]) for at, axis in enumerate(strides)}
        places = base + index + np.array(list(np.ndindex(*lengths))) @ list(strides.values())
        choices = ", ".join(map(self.context.literal, table.values.ravel()[places].tolist()))
        return f"LANE_CHOOSE({self._selector(offset(steps, codes), lines)}, {choices})"

    def constant(self, text: str) -> str:
        return f"cgc_zero() + {text}"


def lanes(image: Image) -> Lanes | None:
    """The lanes of the query that a batch runs, where the job asks for speed and they pay."""
    job = image.program.job
    wanted = "posteriors" if "posteriors" in job.queries else "pe"
    fast = next((one for query, one in image.passes.items() if query.problem.query == wanted), None)
    if fast is None or job.soft or (job.options.optimize, job.target.name, job.number) != ("speed", "host", "f64"):
        return None
    if (
        not all(isinstance(item, Chunk) for item in fast.items)
        or sum(len(c.live) for c in fast.chunks) > _MOST_OPERATIONS
    ):
        return None
    offsets = fast.query.memory.offsets
    return Lanes(fast.query, [chunk_function(chunk, _LaneReader(image.context), offsets) for chunk in fast.chunks])
