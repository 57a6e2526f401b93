"""The order of a chunk's work, and where in the workspace each of its values can be found meanwhile.

Straight-line code and the tape both write a chunk out from this. A value's copy in a buffer lasts only as long as the
memory plan keeps that buffer. One that is needed for longer is moved to scratch cells, which follow the plan's.
"""

import heapq
from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass

from cgcompile.machine.chunks import Chunk, Part
from cgcompile.machine.circuit import OPERATIONS
from cgcompile.machine.data import Named
from cgcompile.machine.symbols import Symbols
from cgcompile.schedule.language import Buffer
from cgcompile.schedule.plan import Plan


@dataclass(frozen=True)
class Cell:
    """One cell of a buffer, or of the scratch cells."""

    start: Named
    index: int
    buffer: Buffer | None = None

    @property
    def offset(self) -> int:
        """Its place among all the cells."""
        return self.start.value + self.index


@dataclass(frozen=True)
class Task:
    """Compute the circuit's value `number` or, if a `cell` is given, see that this cell holds it."""

    number: int
    cell: Cell | None = None


class Whereabouts:
    """Go through `tasks`, part by part, and call `done` after each task and `expiring` after each part."""

    def __init__(self, chunk: Chunk, plan: Plan, symbols: Symbols) -> None:
        self.circuit, self.plan, self.symbols = chunk.circuit, plan, symbols
        self.tasks = {part: self._tasks_of(part, chunk) for part in chunk.parts}
        self.scratch_cells = 0
        self._scratch = Named("scratch", plan.memory.cells)
        self._lifetimes = plan.memory.lifetimes | plan.memory.lodgers
        self._free: list[int] = []
        self._uses: dict[int, deque[int]] = defaultdict(deque)
        for time, task in enumerate(task for tasks in self.tasks.values() for task in tasks):
            for number in self.inputs(task):
                self._uses[number].append(time)
        self._copies: dict[int, list[Cell]] = defaultdict(list)
        self._homes: dict[int, Cell] = {}
        self._tenants: dict[Buffer, list[int]] = defaultdict(list)
        for number in sorted(chunk.live):
            kind, *arguments = self.circuit.values[number]
            if kind == "load" and isinstance(arguments[0], Buffer):
                self.add_copy(number, self._cell(*arguments))

    def _cell(self, buffer: Buffer, index: int) -> Cell:
        return Cell(self.symbols.buffer(buffer), index, buffer)

    def _tasks_of(self, part: Part, chunk: Chunk) -> list[Task]:
        stores: dict[int, list[Task]] = defaultdict(list)
        for index in part.stored:
            stores[part.cells[index]].append(Task(part.cells[index], self._cell(part.statement.out, index)))
        tasks = []
        for number in part.values:
            if number in chunk.live and self.circuit.values[number][0] in OPERATIONS:
                tasks += [Task(number), *stores.pop(number, [])]
        return tasks + [task for rest in stores.values() for task in rest]

    def inputs(self, task: Task) -> tuple[int, ...]:
        """The values that a task reads."""
        return (task.number,) if task.cell else self.circuit.values[task.number][1:]

    def begin(self, part: Part) -> None:
        """From now on, each value that this part's statement yields can be kept in its own cell, if it has one."""
        out = part.statement.out
        if out not in self.plan.memory.offsets:
            return
        for index, number in reversed(list(enumerate(part.cells))):
            self._homes[number] = self._cell(out, index)
        self._tenants[out] += part.cells

    def next_use(self, number: int) -> int | None:
        """When a value is next read; None if it never is."""
        uses = self._uses[number]
        return uses[0] if uses else None

    def uses_left(self, number: int) -> int:
        """How many more times a value is read."""
        return len(self._uses[number])

    def is_in_flash(self, number: int) -> bool:
        """Whether a value is a constant or a table's entry, which can always be read again."""
        kind, source, *_ = self.circuit.values[number]
        return bool(kind == "const" or (kind == "load" and not isinstance(source, Buffer)))

    def copies(self, number: int) -> list[Cell]:
        """The cells that hold a value."""
        return self._copies[number]

    def add_copy(self, number: int, cell: Cell) -> None:
        """Note that `cell` now holds a value."""
        self._copies[number].append(cell)
        if cell.buffer:
            self._tenants[cell.buffer].append(number)

    def forget(self, number: int) -> None:
        """Note that a value's cells no longer hold it, and free any that are scratch."""
        for cell in self._copies.pop(number, []):
            if cell.buffer is None:
                heapq.heappush(self._free, cell.index)

    def home(self, number: int) -> Cell | None:
        """A value's own cell, if it has one at present."""
        return self._homes.get(number)

    def room_for(self, number: int) -> Cell:
        """A cell that a value may be written to."""
        if home := self.home(number):
            return home
        if not self._free:
            self._free.append(self.scratch_cells)
            self.scratch_cells += 1
        return Cell(self._scratch, heapq.heappop(self._free))

    def done(self, task: Task) -> list[int]:
        """Note that a task has read its inputs. Returns those that will not be read again."""
        for number in self.inputs(task):
            self._uses[number].popleft()
        finished = [number for number in dict.fromkeys(self.inputs(task)) if not self._uses[number]]
        for number in finished:
            self.forget(number)
        return finished

    def expiring(self, part: Part) -> Iterable[int]:
        """Give up the buffers that nothing after this part reads. Before its last copy goes, each value that is
        still needed is yielded, so that it can be saved."""
        lifetimes = self._lifetimes
        touched = dict.fromkeys(
            source for source in (*part.statement.inputs, part.statement.out) if source in lifetimes
        )
        ending = [buffer for buffer in touched if isinstance(buffer, Buffer) and lifetimes[buffer].last <= part.time]
        tenants = dict.fromkeys(number for buffer in ending for number in self._tenants.pop(buffer, []))
        for number in tenants:
            if number in self._homes and self._homes[number].buffer in ending:
                del self._homes[number]
        for number in tenants:
            copies = self._copies[number]
            last_copy = copies and all(cell.buffer in ending for cell in copies)
            if last_copy and self._uses[number] and not self.is_in_flash(number):
                yield number
            self._copies[number] = [cell for cell in self._copies[number] if cell.buffer not in ending]
