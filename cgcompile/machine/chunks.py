"""Neighbouring small statements unrolled together, as chunks.

Inside a chunk, values stay where they are computed. A cell is stored only if something after the chunk reads it, and a
cell that is known at compile time, or to equal another, is never read back.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgcompile.machine.circuit import ZERO, Block, Circuit, Gate
from cgcompile.schedule.access import Access, inputs_of
from cgcompile.schedule.language import Buffer, Clear, Schedule, Statement, Step, buffers_read, table_of, walk
from cgcompile.schedule.tidy import results_of
from cgcompile.transforms.factors import Factor


@dataclass(frozen=True)
class Row:
    """The place in a table that the evidence selects."""

    table: Factor
    base: int
    keys: tuple[tuple[int, int], ...]  # each key axis, and its stride


@dataclass(eq=False)
class Part:
    """One statement of a chunk: the values that it added to the circuit, and the value of each cell of its result."""

    statement: Statement
    time: int  # its place among all the schedule's steps, as lifetimes count it
    values: range
    cells: list[int]
    stored: list[int] = field(default_factory=list)


@dataclass(eq=False)
class Chunk:
    """One circuit. A load's place is a `Buffer`, a `Row` or a `Gate`."""

    circuit: Circuit
    parts: list[Part] = field(default_factory=list)
    live: set[int] = field(default_factory=set)


def can_unroll(statement: Statement) -> bool:
    """Whether a top-level statement addresses the workspace by constants alone."""
    buffers = [statement.out, *buffers_read(statement)]
    constant = all(axis >= 0 for buffer in buffers for axis in buffer.axes)
    return constant and statement.purpose != "score" and not statement.in_place


def unrolled_size(statement: Statement, schedule: Schedule) -> float:
    """About how many operations a statement unrolls to."""
    size = float(schedule.cells(statement.loops))
    for table in filter(None, map(table_of, statement.inputs)):
        keys = tuple(at for at, axis in enumerate(table.axes) if axis < 0)
        size *= table.values.any(axis=keys).mean()
    return size


def straighten(schedule: Schedule, chosen: Collection[Statement], smallest: float, size: float) -> list[Step | Chunk]:
    """The schedule's top-level steps, with the `chosen` ones gathered into chunks of about `size` values."""
    items: list[Step | Chunk] = []
    known: dict[Buffer, list[float | int]] = {}
    memory: dict[Buffer, list[int]] = {}
    for time, (step, around) in enumerate(walk(schedule.steps)):
        if around:
            continue
        if not (isinstance(step, Statement) and step in chosen):
            for buffer in _written(step):
                known.pop(buffer, None)
            items.append(step)
            continue
        chunk = items[-1] if items else None
        if not isinstance(chunk, Chunk) or len(chunk.circuit.values) + unrolled_size(step, schedule) > size:
            items.append(chunk := Chunk(Circuit(smallest)))
            memory = {}
        chunk.parts.append(part := _unroll(step, time, schedule, chunk.circuit, memory, known))
        memory[step.out] = part.cells
        known[step.out] = _what_is_known(part.cells, chunk.circuit)
    _find_live(items, schedule)
    return items


def needless_buffers(items: Sequence[Step | Chunk]) -> set[Buffer]:
    """The buffers that no chunk has to store, and whose values are better kept in scratch cells.

    Scratch cells are not shared with buffers. So beside other forms, only a mostly idle buffer is worth dropping.
    """
    chunks = [item for item in items if isinstance(item, Chunk)]
    return {
        part.statement.out
        for chunk in chunks
        for part in chunk.parts
        if not part.stored and (len(chunks) == len(items) or 2 * len(chunk.live & {*part.cells}) <= len(part.cells))
    }


def _what_is_known(cells: list[int], circuit: Circuit) -> list[float | int]:
    """For each cell, its value as a float, or as an int the first cell that equals it."""
    first: dict[int, int] = {}
    values = map(circuit.constant_of, cells)
    return [first.setdefault(cells[at], at) if value is None else value for at, value in enumerate(values)]


def _written(step: Step) -> list[Buffer]:
    return [inner.out for inner, _ in walk([step]) if isinstance(inner, Statement | Clear)]


def _unroll(
    statement: Statement,
    time: int,
    schedule: Schedule,
    circuit: Circuit,
    memory: dict[Buffer, list[int]],
    known: dict[Buffer, list[float | int]],
) -> Part:
    def of_buffer(buffer: Buffer) -> Block:
        if buffer not in memory:
            values = known.get(buffer, range(buffer.cells))
            memory[buffer] = [circuit.const(v) if isinstance(v, float) else circuit.load(buffer, v) for v in values]
        return buffer.axes, np.array(memory[buffer]).reshape(buffer.shape)

    def of_input(access: Access) -> Block:
        if isinstance(access.holder, Buffer):
            return of_buffer(access.holder)
        keys = tuple((axis, stride) for axis, stride in access.strides.items() if axis < 0)
        return circuit.block(access, Row(access.holder, access.base, keys), statement.loops, schedule.sizes)

    start, sizes = len(circuit.values), schedule.sizes
    assert statement.clears, "a statement outside all loops is the only one to write its result"
    memory[statement.out] = [ZERO] * statement.out.cells
    cells = circuit.contract(
        {variable: sizes[variable] for variable in statement.loops},
        of_buffer(statement.out),
        [of_input(access) for access in inputs_of(statement)],
        {v: [circuit.load(Gate(v), state) for state in range(sizes[v])] for v in statement.strict},
        statement.maximise,
    )
    return Part(statement, time, range(start, len(circuit.values)), cells)


def _find_live(items: list[Step | Chunk], schedule: Schedule) -> None:
    """Going backwards, decide which cells each chunk must store and which of its values those need."""
    whole = set(results_of(schedule))
    single: dict[Buffer, set[int]] = defaultdict(set)
    for item in reversed(items):
        if not isinstance(item, Chunk):
            whole.update(_written(item), *(buffers_read(step) for step, _ in walk([item])))
            continue
        for part in reversed(item.parts):
            out = part.statement.out
            wanted = single.pop(out, set())
            part.stored = sorted(range(out.cells) if out in whole else wanted)
            whole.discard(out)
        item.live = item.circuit.needed(part.cells[index] for part in item.parts for index in part.stored)
        for number in item.live:
            node = item.circuit.values[number]
            if node[0] == "load" and isinstance(node[1], Buffer):
                single[node[1]].add(node[2])
