"""The forms that each statement could take on a chip, with the flash and the time of each."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cgcompile.machine.assemble import Design
from cgcompile.machine.chip_kernels import chip_kernels
from cgcompile.machine.chunks import Chunk, can_unroll, straighten, unrolled_size
from cgcompile.machine.cost import CostModel
from cgcompile.machine.fast_pass import UNROLLED, Code, Unrolled
from cgcompile.machine.kernels import Kernel
from cgcompile.machine.native_cost import Price
from cgcompile.machine.operations import Call, Note, Operation
from cgcompile.machine.storage import least_bytes
from cgcompile.machine.sweeps import Kind
from cgcompile.machine.tape import MOST_CELLS, STEP_WORDS, TapeStep
from cgcompile.schedule.language import Loop, Statement, buffers_read, table_of, walk
from cgcompile.schedule.plan import Plan
from cgcompile.transforms.factors import Factor

_NODE_BYTES, _AXIS_BYTES = 16, 4  # about what the walker takes for a statement; equal axes are shared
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
    role, maker = design.symbols.number.fastest.role, design.node_maker({})
    tables = _Tables(design, costs)
    found: dict[Statement, list[Offer]] = {}
    around: dict[Statement, tuple[Sequence[Loop], int]] = {}
    for plan in design.fast_plans:
        shared = plan.can_rerun and Kind.SCALE not in design.sweeps  # then the rerun has the node struct anyway
        for statement, loops in walk(plan.schedule.steps):
            if isinstance(statement, Statement):
                node, times = maker.of_statement(statement, loops), plan.schedule.runs(loops)
                size = 0 if shared else _NODE_BYTES + _AXIS_BYTES * len(node.axes)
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
        read = [table for one in statements for table in map(table_of, one.inputs) if table]
        contents = {table: table.values.tobytes() for table in read}  # equal tables are stored once
        readers = Counter(map(contents.__getitem__, read))
        self._readers = {table: readers[content] for table, content in contents.items()}
        self._stay = any(plan.can_rerun for plan in design.plans)  # a rerun reads every table
        self._entry_bytes, packs = design.symbols.number.entry.bytes, design.tuning.read_price < math.inf
        self._walked = {
            table: least_bytes(table, self._entry_bytes, costs.target) if packs else self._dense(table)
            for table in self._readers
        }

    def _dense(self, table: Factor) -> int:
        return table.values.size * self._entry_bytes

    def unpacked(self, statement: Statement, kernel: Kernel) -> float:
        """A kernel reads plain arrays, but for a table that it packs anew."""
        size = 0.0
        for table in filter(None, map(table_of, statement.inputs)):
            repacked = kernel.entries and table is kernel.accesses[-1].holder
            own = self._walked[table] * self._stay if repacked else self._dense(table)
            size += (own - self._walked[table]) / self._readers[table]
        return size

    def unrolled(self, statement: Statement) -> float:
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
                size += own - self._walked[table] / self._readers[table] * (keyed or not self._stay)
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
        yield statement, Offer(UNROLLED, price.bytes + tables.unrolled(statement), price.instructions)


def _kernels(
    statements: dict[Statement, tuple[Sequence[Loop], int]], design: Design, costs: CostModel, tables: _Tables
) -> Iterator[tuple[Statement, Offer]]:
    """A kernel for each size of tile. Statements that can share one share its bytes."""
    code = Code(design.symbols, design.tuning, True)
    calls = [
        (statement, kernel, code.of_kernel(statement, kernel, loops))
        for statement, (loops, _) in statements.items()
        for kernel in chip_kernels(statement, design.symbols)
    ]
    sharing = Counter(shared for _, kernel, call in calls for shared in (call.function, kernel.entries))
    assert costs.native
    for statement, kernel, call in calls:
        own, caller = costs.of_function(call.function), costs.native.of_body([call])
        size = own.bytes / sharing[call.function] ** _SHARED + caller.bytes + tables.unpacked(statement, kernel)
        if kernel.entries:
            size += kernel.entries.bytes(costs.target) / sharing[kernel.entries] ** _SHARED
        yield statement, Offer(kernel, size, statements[statement][1] * (own.instructions + caller.instructions))
