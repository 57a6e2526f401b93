"""Chunks as a tape: straight-line code as data, where the arithmetic is in software. See runtime_c/cgc_tape.h."""

from collections.abc import Hashable
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from cgcompile.machine.chunks import Chunk, Part, Row
from cgcompile.machine.circuit import OPERATIONS, Gate
from cgcompile.machine.data import Array
from cgcompile.machine.symbols import Symbols
from cgcompile.machine.whereabouts import Cell, Task, Whereabouts
from cgcompile.model.network import Floats
from cgcompile.schedule.language import Statement
from cgcompile.schedule.plan import Plan

MOST_CELLS, MOST_ENTRIES = 2**13, 2**14  # that a step's words can name
STEP_WORDS = 3
_CONSTANT, _IN_ROW = 0x4000, 0xC000


class Verb(IntEnum):
    """The runtime's CGC_TAPE_FMA, CGC_TAPE_MUL and so on."""

    FMA = 0
    MUL = 1
    ADD = 2
    COPY = 3
    MAX = 4
    KEY = 5
    GATE = 6


@dataclass(frozen=True)
class TapeStep:
    """One step, and the statement that it is part of."""

    verb: Verb
    out: int
    a: int
    b: int
    statement: Statement

    @property
    def reads_entry(self) -> bool:
        """Whether its operand comes from a table."""
        return self.verb < Verb.KEY and self.b >= _CONSTANT


@dataclass(frozen=True)
class Tape:
    """All of a model's steps, and the same as the arrays that the runtime reads."""

    steps: tuple[TapeStep, ...]
    words: Array
    entries: Array


class TapeWriter:
    """Gathers the steps of one chunk after another."""

    def __init__(self, symbols: Symbols) -> None:
        self.symbols = symbols
        self.steps: list[TapeStep] = []
        self._entries: list[float] = []
        self._starts: dict[Hashable, int] = {}
        self._notes: list[tuple[int, str]] = []

    def add(self, chunk: Chunk, plan: Plan) -> int:
        """Append a chunk's steps. Returns the scratch cells that they need."""
        return _ChunkWriter(self, chunk, plan).write()

    def entries(self, values: Floats, about: str) -> int:
        """Where these values stand among the entries."""
        if values.tobytes() not in self._starts:
            self._starts[values.tobytes()] = len(self._entries)
            if not self._notes or self._notes[-1][1] != about:
                self._notes.append((len(self._entries), about))
            self._entries += values.ravel().tolist()
        return self._starts[values.tobytes()]

    def tape(self) -> Tape | None:
        """The tape, if it has any steps."""
        if not self.steps:
            return None
        words = np.array([(step.verb * MOST_CELLS + step.out, step.a, step.b) for step in self.steps]).astype("<u2")
        firsts = {step.statement: place for place, step in reversed(list(enumerate(self.steps)))}
        notes = tuple((STEP_WORDS * place, self.symbols.purpose(one)) for one, place in reversed(firsts.items()))
        arrays = self.symbols.arrays
        steps = Array("tape", arrays.integers("tape", words, "", 2).type, words.ravel(), "Three words a step.", notes)
        about = "The tables that the evidence selects from, and constants in the order of their first use."
        entries = arrays.entries("tape entries", np.array(self._entries or [0.0]), about, tuple(self._notes))
        return Tape(tuple(self.steps), steps, entries)


class _ChunkWriter:
    def __init__(self, tape: TapeWriter, chunk: Chunk, plan: Plan) -> None:
        self.tape, self.symbols, self.circuit = tape, tape.symbols, chunk.circuit
        self.where = Whereabouts(chunk, plan, tape.symbols)
        self.statement = chunk.parts[0].statement
        self.row: Hashable = None  # what the runtime's `row` was last set from
        self.borrowed: list[int] = []  # entries that were copied to scratch cells for the present statement

    def write(self) -> int:
        where = self.where
        for part, tasks in where.tasks.items():
            where.begin(part)
            self.statement = part.statement
            ends = self._chain_ends(part)
            for task in tasks:
                self._perform(task, ends)
            while self.borrowed:
                where.forget(self.borrowed.pop())
            for number in where.expiring(part):
                self._copy(number, where.room_for(number))
        return where.scratch_cells

    def _chain_ends(self, part: Part) -> dict[int, int]:
        """For a partial sum that is only added to, the value that it ends as. It can be built up in that one's cell."""
        ends: dict[int, int] = {}
        for task in reversed(self.where.tasks[part]):
            kind, *operands = self.circuit.values[task.number]
            if not task.cell and kind == "fma":
                partial = operands[2] in part.values and self.circuit.values[operands[2]][0] in OPERATIONS
                if partial and self.where.uses_left(operands[2]) == 1:
                    ends[operands[2]] = ends.get(task.number, task.number)
        return ends

    def _emit(self, verb: Verb, out: int, a: int, b: int) -> None:
        self.tape.steps.append(TapeStep(verb, out, a, b, self.statement))

    def _perform(self, task: Task, ends: dict[int, int]) -> None:
        where, number = self.where, task.number
        if task.cell:
            if task.cell not in where.copies(number):
                self._copy(number, task.cell)
            where.done(task)
            return
        kind, a, b, *addend = self.circuit.values[number]
        a, b = (a, b) if where.copies(a) else (b, a)  # only the second operand can be an entry
        if not where.copies(a):
            self._copy(a, where.room_for(a))
            self.borrowed.append(a)
        last_use = bool(addend) and where.uses_left(addend[0]) == 1 and addend[0] in ends and where.copies(addend[0])
        if last_use and not where.home(addend[0]):
            out = where.copies(addend[0]).pop()
        else:
            out = where.home(number) or where.room_for(ends.get(number, number))
            if addend:
                self._emit(Verb.COPY, out.offset, 0, self._operand(addend[0]))
        self._emit(Verb[kind.upper()], out.offset, where.copies(a)[-1].offset, self._operand(b))
        where.done(task)
        where.add_copy(number, out)

    def _copy(self, number: int, cell: Cell) -> None:
        self._emit(Verb.COPY, cell.offset, 0, self._operand(number))
        self.where.add_copy(number, cell)

    def _operand(self, number: int) -> int:
        """The word that names a value as a step's `b`. Any steps that choose its row come first."""
        if copies := self.where.copies(number):
            return copies[-1].offset
        assert self.where.is_in_flash(number), "a value was lost"
        symbols, source = self.symbols, self.circuit.values[number][1]
        if isinstance(source, float):
            return _CONSTANT + self.tape.entries(np.array(source), f"for the {symbols.purpose(self.statement)}")
        index: int = self.circuit.values[number][2]
        if isinstance(source, Gate):
            if self.row != source:
                self._emit(Verb.GATE, 0, symbols.key_slot(source.variable).value, symbols.sizes[source.variable])
            gates, self.row = symbols.gates(source.variable), source
            return _IN_ROW + self.tape.entries(np.array(gates.items, dtype=float), gates.label) + index
        for count, (axis, stride) in enumerate(source.keys if self.row != source.keys else ()):
            self._emit(Verb.KEY, min(count, 1), symbols.key_slot(axis).value, stride)
        self.row = source.keys
        assert isinstance(source, Row)
        return _IN_ROW + self.tape.entries(source.table.values, symbols.describe(source.table)) + source.base + index
