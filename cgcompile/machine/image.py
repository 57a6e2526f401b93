"""A model as the constants and functions that its C file defines. Sizes and text are both read from it."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

from cgcompile.budget.plan import Program, Query
from cgcompile.machine.context import ONES, Context
from cgcompile.machine.functions import Function
from cgcompile.machine.nodes import Nodes
from cgcompile.machine.search import SearchImage
from cgcompile.machine.specialise import FastPass, stages
from cgcompile.machine.storage import choose_storage, packing, width
from cgcompile.schedule.language import Statement, table_of, walk
from cgcompile.transforms.factors import Factor

_BUSY = 20_000
_RARE = 0.1  # the weight of a read that only the wide pass makes


@dataclass(frozen=True)
class Routine:
    """How one query runs. `stages` are the parts of its fast pass; `first_node` starts its wide pass, if it has one."""

    query: Query
    stages: list[list[str]]
    first_node: int | None


@dataclass(frozen=True)
class Descriptor:
    """One cgc_variable_t."""

    origin: int
    posterior: int
    states: int
    kept: int
    flags: str
    comment: str


class Image:
    """The fast pass is plain arithmetic in f32 and f64, and the only arithmetic in `int`."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.context = context = Context(program)
        self.signature, self.number = context.signature, context.number
        self.search = SearchImage(program.search, context) if program.search else None
        self.functions: dict[Function, str] = {}
        self.passes = passes = {
            query: FastPass(query, context, program.tuning, self.functions)
            for query in program.queries
            if query.thresholds or not self.number.plain
        }
        self.wide = [query for query in program.queries if query.needs_wide and self.number.plain]
        self.storage = choose_storage(self._reads(passes), context.dense, self.number.entry.bytes, self._price())
        self.nodes = nodes = Nodes(context, self.storage)
        self.routines = []
        self.walks_fast = False
        for query in program.queries:
            first = nodes.add(query.schedule.steps, (), query) if query in self.wide else None
            fast = passes.get(query)
            for steps, around in fast.walked() if fast else []:
                self.walks_fast = True
                if query not in self.wide:
                    nodes.add(steps, around, query)
            self.routines.append(Routine(query, stages(fast.lines(nodes)) if fast else [], first))

    def _reads(self, passes: dict[Query, FastPass]) -> dict[Factor, float]:
        """How often the walker reads each table that it can reach."""
        reads: dict[Factor, float] = defaultdict(float)
        for query in self.program.queries:
            runs = passes[query].walked() if query in passes else [(list(query.schedule.steps), ())]
            walked = {step for steps, _ in runs for step, _ in walk(steps) if isinstance(step, Statement)}
            for statement, times, cells in query.schedule.statements():
                if statement in walked or query in self.wide:
                    for table in [*map(table_of, statement.inputs), *[ONES] * (len(statement.inputs) < 2)]:
                        if table is not None:
                            reads[table] += times * cells * (1 if statement in walked else _RARE)
        return reads

    def _price(self) -> float:
        schedules = [query.schedule for query in self.program.queries]
        tables = {table_of(source) for one in schedules for step, _, _ in one.statements() for source in step.inputs}
        plain_bytes = sum(table.values.size for table in tables if table) * self.number.entry.bytes
        share = self.program.tuning.read_price
        return math.inf if share == math.inf else share * plain_bytes / (sum(one.iterations for one in schedules) + 1)

    @cached_property
    def packing(self) -> int:
        """CGC_PACKING."""
        return packing(self.storage.values())

    @property
    def fast_walk(self) -> bool:
        """Whether the walker has enough to do to be worth its faster kernels."""
        return sum(query.schedule.iterations for query in self.program.queries) > _BUSY

    @cached_property
    def nest(self) -> int:
        """The most loops around any step."""
        return max((len(around) for q in self.program.queries for _, around in walk(q.schedule.steps)), default=0)

    @cached_property
    def spans(self) -> int:
        """The most loops in a walked statement; at least two."""
        return max([2, *(node.loops for node in self.nodes.nodes)])

    @property
    def registers(self) -> int:
        """The number of registers. One is spare, so that the counters start inside the array."""
        return self.context.first_counter + self.nest + 1

    @cached_property
    def plain_cells(self) -> int:
        """The workspace's cells in plain arithmetic."""
        return max((query.memory.cells for query in self.program.queries if query.thresholds), default=0)

    @cached_property
    def wide_cells(self) -> int:
        """The workspace's cells in wide arithmetic."""
        return max((query.memory.cells for query in self.program.queries if query.needs_wide), default=0)

    @cached_property
    def exponent_bytes(self) -> int:
        """The size of the exponent in a wide cell of f32 or f64."""
        return 4 if self.program.job.soft else max((query.exponent_bytes for query in self.wide), default=4)

    @property
    def wide_cell(self) -> tuple[int, int]:
        """The alignment and the size of a wide cell. Short exponents stand in an array of their own."""
        wide = self.number.wide
        return (
            wide.cell_alignment,
            wide.entry.bytes + self.exponent_bytes if self.exponent_bytes < 4 else wide.cell_bytes,
        )

    @cached_property
    def descriptors(self) -> tuple[list[Descriptor], list[int]]:
        """The header's variables, and the list of kept states that they point into."""
        job, domains, signature = self.program.job, self.program.domains, self.signature
        roles = {
            "CGC_REQUIRED": set(job.required),
            "CGC_INDEXED": domains.indexed,
            "CGC_SOFT": set(job.soft),
            "CGC_OUTPUT": set(signature.outputs),
        }
        origins: list[int] = []
        starts: dict[tuple[int, ...], int] = {}
        descriptors = []
        for variable in signature.variables:
            kept, states = domains.kept[variable], job.network.sizes[variable]
            if len(kept) < states and kept not in starts:
                starts[kept] = len(origins)
                origins += kept
            flags = " | ".join(flag for flag, members in roles.items() if variable in members) or "0"
            posterior = signature.posterior_starts.get(variable, 0)
            label = self.context.label(variable)
            descriptors.append(Descriptor(starts.get(kept, 0), posterior, states, len(kept), flags, label))
        return descriptors, origins

    @cached_property
    def widths(self) -> dict[str, int]:
        """The size of each of the runtime's integer types: the narrowest that serves this model."""
        nodes = self.nodes
        return {
            "slot": width(self.registers),
            "stride": width(max((max(axis[2:]) for axis in nodes.axes), default=0) + 1),
            "index": width(max((max(node.clear, *node.base) for node in nodes.nodes), default=0) + 1),
            "place": width(max(len(self.descriptors[1]), self.signature.posterior_count) + 1),
        }
