"""The forms that each statement could take on a chip, with the flash and the time of each."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.machine.assemble import Design
from cgcompile.machine.chunks import Chunk, can_unroll, straighten, unrolled_size
from cgcompile.machine.cost import CostModel
from cgcompile.machine.fast_pass import UNROLLED, Code, Unrolled
from cgcompile.machine.kernels import Kernel, kernel_of, shape_of
from cgcompile.machine.native_cost import Price, live_values, registers_of
from cgcompile.machine.nodes import NodeMaker
from cgcompile.machine.operations import Call, Function, Note, Operation
from cgcompile.machine.stepping import stepped
from cgcompile.machine.storage import least_bytes
from cgcompile.machine.tape import MOST_CELLS, STEP_WORDS, TapeStep
from cgcompile.schedule.language import Loop, Statement, buffers_read, table_of, walk
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.factors import Factor

_NODE_BYTES, _AXIS_BYTES = 24, 4  # about what the walker takes for a statement; equal axes are shared
_TILES = (1, 4, 12, 32)  # iterations that a kernel may unroll
# These two bound the time of planning.
_LOOKED_AT = 0.4  # operations that are unrolled to see their cost, for each byte that code may add
_MOST_KERNELS = 500  # statements that kernels are written for
# Not all of a statement's neighbours will be unrolled with it, and not all that could share a kernel will take it.
_AT_AN_EDGE, _ALONE = Price(1.5, 0.4), Price(6, 2)  # for each cell that it reads or writes; for a chunk's call
_SHARED = 0.8


@dataclass(frozen=True)
class Offer:
    """One form of one statement; None is the walker."""

    form: Kernel | Unrolled | None
    bytes: float
    instructions: float  # in all its runs


def offers(design: Design, costs: CostModel) -> dict[Statement, list[Offer]]:
    """For each statement of the fast passes, the walker's offer and then any others."""
    role, maker = design.symbols.number.fastest.role, NodeMaker(design.symbols, {}, design.sweeps)
    tables = _Tables(design, costs)
    found: dict[Statement, list[Offer]] = {}
    around: dict[Statement, tuple[Sequence[Loop], int]] = {}
    for plan in design.fast_plans:
        for statement, loops in walk(plan.schedule.steps):
            if isinstance(statement, Statement):
                node, times = maker.of_statement(statement, loops), plan.schedule.runs(loops)
                size = 0 if plan.can_rerun else _NODE_BYTES + _AXIS_BYTES * len(node.axes)  # a rerun has it anyway
                found[statement] = [Offer(None, size, times * costs.of_statement(node, role).instructions)]
                around[statement] = loops, times
        for statement, offer in _unrolled(plan, design, costs, tables):
            found[statement].append(offer)
    if costs.native:
        hottest = sorted((one for one in found if one.purpose != "score"), key=lambda one: -found[one][0].instructions)
        for statement, offer in _kernels({one: around[one] for one in hottest[:_MOST_KERNELS]}, design, costs, tables):
            found[statement].append(offer)
    return found


class _Tables:
    """What a form does to the size of a statement's tables. The statements that read a table share the change."""

    def __init__(self, design: Design, costs: CostModel) -> None:
        statements = (one for plan in design.fast_plans for one, _, _ in plan.schedule.statements())
        self._readers = Counter(table for one in statements for table in map(table_of, one.inputs) if table)
        self._entry_bytes, packs = design.symbols.number.entry.bytes, design.tuning.read_price < math.inf
        self._walked = {
            table: least_bytes(table, self._entry_bytes, costs.target) if packs else self._dense(table)
            for table in self._readers
        }

    def _dense(self, table: Factor) -> int:
        return table.values.size * self._entry_bytes

    def unpacked(self, statement: Statement) -> float:
        """A kernel reads plain arrays."""
        own = filter(None, map(table_of, statement.inputs))
        return sum((self._dense(table) - self._walked[table]) / self._readers[table] for table in own)

    def unrolled(self, statement: Statement, keeps_tables: bool) -> float:
        """Unrolled code has its own constants. It reads a plain array only where the evidence selects from one."""
        size = 0.0
        for source in statement.inputs:
            if table := table_of(source):
                keyed = source is table and len(table.scope) < len(table.axes)
                own = (
                    self._dense(table) / self._readers[table]
                    if keyed
                    else self._entry_bytes * len(np.unique(table.values))
                )
                size += own - self._walked[table] / self._readers[table] * (keyed or not keeps_tables)
        return size


def _unrolled(plan: Plan, design: Design, costs: CostModel, tables: _Tables) -> Iterator[tuple[Statement, Offer]]:
    """Unroll all the statements that may be, and charge each for its own part of the result."""
    schedule = plan.schedule
    if not costs.native and plan.memory.cells > MOST_CELLS / 2:
        return
    sizes = {
        one: unrolled_size(one, schedule) for one in schedule.steps if isinstance(one, Statement) and can_unroll(one)
    }
    smallest_first = sorted(sizes, key=sizes.__getitem__)
    totals = itertools.accumulate(map(sizes.__getitem__, smallest_first))
    chosen = {
        one for one, total in zip(smallest_first, totals, strict=True) if total <= design.tuning.most_code * _LOOKED_AT
    }
    code = Code(design.symbols, design.tuning, design.is_native)
    written: dict[object, list[Operation]] = defaultdict(list)
    for chunk in straighten(schedule, chosen, plan.number.smallest, design.tuning.chunk):
        if isinstance(chunk, Chunk) and isinstance(call := code.of_chunk(chunk, plan)[0], Call):
            about = None
            for operation in call.function.body:
                about = operation.about if isinstance(operation, Note) else about
                written[about].append(operation)
    taped: dict[Statement, list[TapeStep]] = defaultdict(list)
    for step in code.tape.steps:
        taped[step.statement].append(step)
    for statement in (one for one in sizes if one in chosen):
        if costs.native:
            # Beside a statement of another form, its result must be stored and its inputs loaded.
            cells = statement.out.cells + sum(buffer.cells for buffer in buffers_read(statement))
            price = costs.native.of_body(written[statement]) + _AT_AN_EDGE * cells + _ALONE
        else:
            price = Price(2 * STEP_WORDS * len(taped[statement]), costs.of_tape(taped[statement]).instructions)
        yield statement, Offer(UNROLLED, price.bytes + tables.unrolled(statement, plan.can_rerun), price.instructions)


def _kernels(
    statements: dict[Statement, tuple[Sequence[Loop], int]], design: Design, costs: CostModel, tables: _Tables
) -> Iterator[tuple[Statement, Offer]]:
    """A kernel for each size of tile. Statements that can share one share its bytes."""
    symbols = design.symbols
    code, most_live = Code(symbols, design.tuning, True), registers_of(costs.target, symbols.number.bytes).values
    written: list[tuple[Statement, Kernel, Function, list[Operation]]] = []
    for statement, (loops, _) in statements.items():
        shapes = {shape.tile: shape for tile in _TILES for shape in [shape_of(statement, symbols.sizes, tile, False)]}
        for shape in shapes.values():
            kernel = kernel_of(statement, shape, symbols, on_chip=True)
            if live_values(kernel.body) <= most_live:
                kernel = replace(kernel, body=stepped(kernel.body))
                *_, call = calling = code.of_kernel(statement, kernel, loops)
                assert isinstance(call, Call)
                written.append((statement, kernel, call.function, calling))
    sharing = Counter(function for _, _, function, _ in written)
    assert costs.native
    for statement, kernel, function, calling in written:
        own, caller = costs.of_function(function), costs.native.of_body(calling)
        size = own.bytes / sharing[function] ** _SHARED + caller.bytes + tables.unpacked(statement)
        clearing = costs.of_clearing(statement.out.cells * kernel.needs_clearing, "plain").instructions
        yield (
            statement,
            Offer(kernel, size, statements[statement][1] * (own.instructions + caller.instructions + clearing)),
        )
