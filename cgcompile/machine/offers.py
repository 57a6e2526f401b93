"""The forms that each statement could take on a chip, with the flash and the time of each."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from cgcompile.machine.assemble import Design
from cgcompile.machine.chunks import Chunk, can_unroll, straighten, unrolled_size
from cgcompile.machine.cost import CostModel
from cgcompile.machine.fast_pass import UNROLLED, Code, Unrolled
from cgcompile.machine.kernels import Kernel, kernel_of, shape_of
from cgcompile.machine.native_cost import live_values, registers_of
from cgcompile.machine.nodes import NodeMaker
from cgcompile.machine.operations import Call, Function, Load, Note, Operation
from cgcompile.machine.stepping import stepped
from cgcompile.machine.storage import least_bytes
from cgcompile.machine.tape import MOST_CELLS, STEP_WORDS, TapeStep
from cgcompile.schedule.language import Loop, Statement, table_of, walk
from cgcompile.schedule.plan import Plan

_NODE_BYTES, _AXIS_BYTES = 24, 4  # about what the walker takes for a statement; equal axes are shared
_TILES = (4, 12, 32)  # iterations that a kernel may unroll
_MOST_UNROLLED = 40_000  # operations that are looked at, which bounds the time of planning
_LEAST_SHARE = 1e-4  # of the walker's time, below which a statement is not worth the time to write kernels for it


@dataclass(frozen=True)
class Offer:
    """One form of one statement; None is the walker."""

    form: Kernel | Unrolled | None
    bytes: float
    instructions: float  # in all its runs


def offers(design: Design, costs: CostModel) -> dict[Statement, list[Offer]]:
    """For each statement of the fast passes, the walker's offer and then any others."""
    role, maker = design.symbols.number.fastest.role, NodeMaker(design.symbols, {}, design.sweeps)
    found: dict[Statement, list[Offer]] = {}
    around: dict[Statement, tuple[Sequence[Loop], int]] = {}
    for plan in design.fast_plans:
        for statement, loops in walk(plan.schedule.steps):
            if isinstance(statement, Statement):
                node, times = maker.of_statement(statement, loops), plan.schedule.runs(loops)
                size = 0 if plan.can_rerun else _NODE_BYTES + _AXIS_BYTES * len(node.axes)  # a rerun has it anyway
                found[statement] = [Offer(None, size, times * costs.of_statement(node, role).instructions)]
                around[statement] = loops, times
        for statement, offer in _unrolled(plan, design, costs):
            found[statement].append(offer)
    if costs.native:
        least = _LEAST_SHARE * sum(own[0].instructions for own in found.values())
        worthy = [
            one
            for one, own in found.items()
            if one.purpose != "score" and (own[0].instructions >= least or len(found) < 1 / _LEAST_SHARE / 10)
        ]
        for statement, offer in _kernels({one: around[one] for one in worthy}, design, costs):
            found[statement].append(offer)
    return found


def _unrolled(plan: Plan, design: Design, costs: CostModel) -> Iterator[tuple[Statement, Offer]]:
    """Unroll all the statements that may be, and charge each for its own part of the result."""
    schedule, symbols = plan.schedule, design.symbols
    if not costs.native and plan.memory.cells > MOST_CELLS / 2:
        return
    sizes = {
        one: unrolled_size(one, schedule) for one in schedule.steps if isinstance(one, Statement) and can_unroll(one)
    }
    chosen, total = set(), 0.0
    for statement in sorted(sizes, key=sizes.__getitem__):
        if (total := total + sizes[statement]) <= _MOST_UNROLLED:
            chosen.add(statement)
    code = Code(symbols, design.tuning, design.is_native)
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
    entry_bytes = symbols.number.entry.bytes
    for statement in (one for one in sizes if one in chosen):
        # Entries become constants of the code. Unless a rerun reads the table, that no longer holds them.
        entries = sum(table.values.astype(bool).sum() for table in map(table_of, statement.inputs) if table)
        constants = entry_bytes * min(entries, sizes[statement]) * plan.can_rerun
        if costs.native:
            price = costs.native.of_body(written[statement])
            boundary = min(statement.out.cells, sum(isinstance(one, Load) for one in written[statement]))
            yield statement, Offer(UNROLLED, price.bytes + constants + 2 * boundary, price.instructions + boundary / 2)
        else:
            steps = taped[statement]
            yield statement, Offer(UNROLLED, 2 * STEP_WORDS * len(steps) + constants, costs.of_tape(steps).instructions)


def _kernels(
    statements: dict[Statement, tuple[Sequence[Loop], int]], design: Design, costs: CostModel
) -> Iterator[tuple[Statement, Offer]]:
    """A kernel for each size of tile. Statements that can share one share its bytes."""
    symbols, number = design.symbols, design.symbols.number
    code, most_live = Code(symbols, design.tuning, True), registers_of(costs.target, number.bytes).values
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
    readers = Counter(table for statement in statements for table in map(table_of, statement.inputs) if table)
    unpacking = {
        table: (table.values.size * number.bytes - least_bytes(table, number.bytes, costs.target)) / count
        for table, count in readers.items()
    }
    assert costs.native
    for statement, kernel, function, calling in written:
        own, caller = costs.of_function(function), costs.native.of_body(calling)
        size = own.bytes / sharing[function] + caller.bytes
        size += sum(unpacking[table] for table in map(table_of, statement.inputs) if table)
        clearing = costs.of_clearing(statement.out.cells * kernel.needs_clearing, "plain").instructions
        yield (
            statement,
            Offer(kernel, size, statements[statement][1] * (own.instructions + caller.instructions + clearing)),
        )
