"""A chunk as straight-line code, with its values given to the processor's registers here and not by the C compiler.

When the registers run out, the value that is needed latest goes back to the workspace (Belady's rule). So the code
needs next to no stack, and each operation is one instruction, whatever the compiler and its flags.
"""

import math
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgcompile.machine.chunks import Chunk
from cgcompile.machine.circuit import Gate
from cgcompile.machine.operations import (
    CELLS,
    WORKSPACE,
    Compute,
    Function,
    GateRow,
    Load,
    Note,
    Operand,
    Operation,
    Place,
    Point,
    Step,
    Store,
)
from cgcompile.machine.symbols import Symbols
from cgcompile.machine.whereabouts import Cell, Task, Whereabouts
from cgcompile.schedule.plan import Plan

_CONSTANTS = "(constants)"  # stands for a chunk's array of constants, until that is complete


@dataclass(frozen=True)
class Registers:
    """What a processor offers. A desktop is taken to have no limits, and its compiler sees to the rest."""

    values: float = math.inf
    pointers: float = math.inf
    reach: int = 0  # the cells that one pointer can address; zero for any number


def straight(chunk: Chunk, plan: Plan, symbols: Symbols, registers: Registers) -> tuple[Function, int]:
    """The function of a chunk, and the scratch cells that it needs."""
    writer = _Writer(chunk, plan, symbols, registers)
    for part, tasks in writer.where.tasks.items():
        writer.where.begin(part)
        writer.about = symbols.purpose(part.statement)
        writer.body += [Note(writer.about, part.statement)] * bool(tasks)
        for task in tasks:
            writer.perform(task)
        for number in writer.where.expiring(part):
            writer.fetch(number, ())
    return writer.function(), writer.where.scratch_cells


class _Writer:
    def __init__(self, chunk: Chunk, plan: Plan, symbols: Symbols, registers: Registers) -> None:
        self.chunk, self.circuit, self.symbols, self.registers = chunk, chunk.circuit, symbols, registers
        self.where = Whereabouts(chunk, plan, symbols)
        self.body: list[Operation] = []
        self.about = ""
        self.held: dict[int, str] = {}
        self.pointers: OrderedDict[Hashable, str] = OrderedDict()  # the one that was used longest ago is first
        self.constants: list[float] = []
        self.constant_places: dict[float, int] = {}
        self.notes: dict[str, int] = {}

    def perform(self, task: Task) -> None:
        inputs = self.where.inputs(task)
        if task.cell and task.cell in self.where.copies(task.number):
            operands = []
        else:
            operands = [self.fetch(number, inputs) for number in inputs]
        if task.cell and operands:
            self._store(task.number, task.cell, operands[0])
        for number in self.where.done(task):
            self.held.pop(number, None)
        if not task.cell:
            self._make_room(inputs)
            self.held[task.number] = name = f"t{len(self.body)}"
            self.body.append(Compute(self.circuit.values[task.number][0], name, tuple(operands)))

    def fetch(self, number: int, in_use: Sequence[int]) -> Operand:
        """The operand that holds a value, which is loaded if need be."""
        constant = self.circuit.constant_of(number)
        if constant is not None and not self.registers.reach:
            return constant
        if number not in self.held:
            self._make_room(in_use)
            place = self._source(number) if constant is None else self._constant(constant)
            self.held[number] = name = f"t{len(self.body)}"
            self.body.append(Load(name, place))
        return self.held[number]

    def _make_room(self, in_use: Sequence[int]) -> None:
        if len(self.held) >= self.registers.values:
            victim = max((one for one in self.held if one not in in_use), key=lambda one: self.where.next_use(one) or 0)
            name = self.held.pop(victim)
            if not self.where.is_in_flash(victim) and not self.where.copies(victim):
                self._store(victim, self.where.room_for(victim), name)

    def _store(self, number: int, cell: Cell, value: Operand) -> None:
        self.body.append(Store(self._cell(cell), value))
        self.where.add_copy(number, cell)

    def _cell(self, cell: Cell) -> Place:
        return self._within_reach(Place(CELLS, cell.offset, buffer=cell.start), constant=False)

    def _source(self, number: int) -> Place:
        if copies := self.where.copies(number):
            return self._cell(copies[-1])
        symbols, (_, source, index) = self.symbols, self.circuit.values[number]
        if isinstance(source, Gate):
            row = GateRow(symbols.key_slot(source.variable), symbols.sizes[source.variable])
            return self._within_reach(Place(symbols.gates(source.variable), index, (row,)), constant=True)
        keys = tuple(Step(symbols.key_slot(axis), stride, source.table.lengths[axis]) for axis, stride in source.keys)
        return self._within_reach(Place(symbols.dense(source.table), source.base + index, keys), constant=True)

    def _constant(self, value: float) -> Place:
        """Constants stand in the order of their use, and one is read again only if that needs no new pointer."""
        place, reach = self.constant_places.get(value), self.registers.reach
        if place is None or place // reach != len(self.constants) // reach:
            place = self.constant_places[value] = len(self.constants)
            self.constants.append(value)
            self.notes.setdefault(self.about, place)
        return self._within_reach(Place(_CONSTANTS, place), constant=True)

    def _within_reach(self, place: Place, constant: bool) -> Place:
        """The same place as a small offset from a pointer, which is set up if there is none."""
        reach = self.registers.reach
        start = place.offset - place.offset % reach if reach else 0
        if place.base == CELLS and not start:
            return place
        anchor = Place(place.base, start, place.terms)
        if anchor not in self.pointers:
            self.pointers[anchor] = f"p{len(self.body)}"
            self.body.append(Point(self.pointers[anchor], anchor, constant))
            if len(self.pointers) > self.registers.pointers:
                self.pointers.popitem(last=False)
        self.pointers.move_to_end(anchor)
        return Place(self.pointers[anchor], place.offset - start, buffer=place.buffer)

    def function(self) -> Function:
        label = self.symbols.purpose(self.chunk.parts[0].statement)
        body = self.body
        if self.constants:
            about = "Entries of the model's tables, and products of them, in the order in which the code uses them."
            notes = tuple((place, f"for the {purpose}") for purpose, place in self.notes.items())
            array = self.symbols.arrays.entries(f"constants from {label}", np.array(self.constants), about, notes)
            body = [
                replace(one, place=replace(one.place, base=array))
                if isinstance(one, Point) and one.place.base == _CONSTANTS
                else one
                for one in body
            ]
        return Function(f"steps from {label}", WORKSPACE, tuple(body))
