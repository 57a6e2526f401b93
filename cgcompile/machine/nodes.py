"""Schedule steps as the walker's node structs."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cgcompile.budget.plan import Query
from cgcompile.etree.tree import Scope
from cgcompile.machine.context import ONES, Context
from cgcompile.machine.storage import Stored
from cgcompile.schedule.access import Access, inputs_of, runs
from cgcompile.schedule.language import Buffer, Clear, Loop, Pick, Statement, Step
from cgcompile.transforms.factors import Factor

Axis = tuple[int, int, int, int, int]  # slot, count, and three strides


@dataclass
class Node:
    """One cgc_node_t. Pointers are positions in the arrays of nodes, axes and tables."""

    kind: str
    comment: str
    depth: int
    base: Scope = (0, 0, 0)
    clear: int = 0
    axes: int | None = None
    fixed: int = 0
    loops: int = 0
    tables: tuple[int | None, ...] = (None, None)
    child: int | None = None
    next: int | None = None


@dataclass(frozen=True)
class TableStruct:
    """One cgc_table_t."""

    values: str
    codes: str = "NULL"
    code_bytes: int = 0
    rows: str = "NULL"
    row_bytes: int = 0
    bands: str = "NULL"
    columns: int = 0
    shift: int = 0


def describe(statement: Statement, context: Context) -> str:
    """What a statement is for."""
    return f"{statement.purpose} of {context.label(statement.subject)}"


class Nodes:
    """The node, axis and table arrays of a model."""

    def __init__(self, context: Context, storage: Mapping[Factor, Stored]) -> None:
        self.context, self.storage = context, storage
        self.nodes: list[Node] = []
        self.axes: list[Axis] = []
        self.tables: dict[TableStruct, int] = {}
        self.place: dict[Step, int] = {}
        self.largest_index = 0
        self._axis_runs: dict[tuple[Axis, ...], int] = {}
        self._stored: dict[Stored, int] = {}

    def add(self, steps: Sequence[Step], around: Scope, query: Query) -> int | None:
        """Add a chain of siblings that stands inside the loops `around`, and return its first node."""
        previous = None
        for step in steps:
            self.place[step] = len(self.nodes)
            self.nodes.append(node := self._node(step, around, query))
            if previous:
                previous.next = self.place[step]
            if isinstance(step, Loop):
                node.child = self.add(step.body, (*around, step.variable), query)
            previous = node
        return self.place[steps[0]] if steps else None

    def _node(self, step: Step, around: Scope, query: Query) -> Node:
        context, offsets, depth = self.context, query.memory.offsets, len(around)
        if isinstance(step, Clear):
            return Node("CGC_CLEAR", "clear", depth, (offsets[step.out], 0, 0), step.out.cells)
        if isinstance(step, Statement):
            return self._statement(step, around, query)
        axes = self._intern([(context.slot(step.variable), context.sizes[step.variable], 0, 0, 0)])
        name = context.label(step.variable)
        if isinstance(step, Pick):
            return Node("CGC_PICK", f"pick {name}", depth, (offsets[step.scores], 0, 0), axes=axes)
        return Node("CGC_LOOP", f"for each state of {name}", depth, axes=axes)

    def _statement(self, statement: Statement, around: Scope, query: Query) -> Node:
        context, sizes = self.context, self.context.sizes
        inputs = inputs_of(statement, self.storage)
        while len(inputs) < 2:
            inputs.append(Access.of(ONES, self.storage))
        accesses = [Access.of(statement.out), *inputs]

        def axis(slot: int, count: int, variable: int) -> Axis:
            out, a, b = (access.strides.get(variable, 0) for access in accesses)
            return slot, count, out, a, b

        used = dict.fromkeys(variable for access in accesses for variable in access.strides)
        fixed = [
            axis(context.slot(v) if v < 0 else context.first_counter + around.index(v), 0, v)
            for v in used
            if v not in statement.loops
        ]
        ordered = sorted(runs(statement.loops, accesses, sizes), key=lambda run: -_merit(run, accesses, sizes))
        loops = [axis(context.slot(variable), sizes[variable], variable) for run in ordered for variable in run]
        bases, tables = [], []
        for access in accesses:
            holder = access.holder
            bases.append(query.memory.offsets[holder] if isinstance(holder, Buffer) else access.base)
            tables.append(None if isinstance(holder, Buffer) else self._table(holder))
        over = f", over {context.labels(statement.loops)}" if statement.loops else ""
        return Node(
            kind="CGC_MAX" if statement.maximise else "CGC_SUM",
            comment=describe(statement, context) + over,
            depth=len(around),
            base=tuple(bases),
            clear=statement.out.cells if statement.clears else 0,
            axes=self._intern(fixed + loops),
            fixed=len(fixed),
            loops=len(loops),
            tables=tuple(tables[1:]),
        )

    def _intern(self, axes: list[Axis]) -> int | None:
        if axes and tuple(axes) not in self._axis_runs:
            self._axis_runs[tuple(axes)] = len(self.axes)
            self.axes += axes
        return self._axis_runs.get(tuple(axes))

    def _table(self, table: Factor) -> int:
        stored, arrays = self.storage[table], self.context.arrays
        if stored not in self._stored:
            about = self.context.describe(table)
            plain = stored.codes is None and stored.rows is None
            values = arrays.entries(stored.values, about if plain else "a palette, or distinct rows")
            codes = ("NULL", 0) if stored.codes is None else arrays.integers("codes", stored.codes, about)
            rows = ("NULL", 0) if stored.rows is None else arrays.integers("rows", stored.rows, about)
            bands = "NULL" if stored.bands is None else arrays.bands(stored.bands, about)
            struct = TableStruct(values, *codes, *rows, bands, stored.columns, stored.shift)
            self._stored[stored] = self.tables.setdefault(struct, len(self.tables))
        shape = table.values.shape
        self.largest_index = max(self.largest_index, shape[0] * stored.strides(shape)[0] if shape else 0)
        return self._stored[stored]


def _merit(run: Scope, accesses: list[Access], sizes: Sequence[int]) -> float:
    """How well a run serves as the innermost loop: long, contiguous, and with the second input out of it."""
    contiguous = all(access.strides.get(run[0], 1) == 1 for access in accesses)
    steady = run[0] not in accesses[2].strides
    return math.prod(sizes[variable] for variable in run) * (1.5 if contiguous else 1) * (2 if steady else 1)
