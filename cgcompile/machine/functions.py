"""Kernels and straight-line chunks as the bodies of C functions."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from cgcompile.machine.circuit import OPERATIONS, ZERO, Circuit
from cgcompile.machine.context import Context
from cgcompile.machine.kernels import Kernel
from cgcompile.machine.nodes import describe
from cgcompile.machine.straight import Chunk, Gate, Row
from cgcompile.schedule.access import Access
from cgcompile.schedule.language import Buffer, Statement

INDENT = "    "
ROM_POINTER = "const CGC_ROM cgc_entry_t *"


@dataclass(frozen=True)
class Function:
    """A function without its name, so that equal ones compare equal."""

    parameters: tuple[str, ...]
    lines: tuple[str, ...]
    values: int  # local values and pointers, which bound its stack
    operations: int  # loads, stores and arithmetic in its text
    loops: int = 0


def indented(lines: Iterable[str]) -> list[str]:
    """The lines, one level further in."""
    return [INDENT + line for line in lines]


def narrowed_loop(counter: str, code: str | None, states: int, body: Iterable[str], note: str = "") -> list[str]:
    """A loop over all states, or over the one that the evidence `code` allows."""
    first, end = (f"cgc_first({code})", f"cgc_end({code}, {states}U)") if code else ("0U", f"{states}U")
    return [f"for (size_t {counter} = {first}; {counter} < {end}; {counter}++) {{{note}", *indented(body), "}"]


def offset(strides: Mapping[int, int], counters: Mapping[int, str], base: int = 0) -> str:
    """An index: `base`, plus each counter times its stride."""
    terms = [
        name if strides[axis] == 1 else f"({name} * {strides[axis]}U)"
        for axis, name in counters.items()
        if axis in strides
    ]
    return " + ".join([*terms, f"{base}U"] if base or not terms else terms)


class _Printer:
    """Writes the nodes of a circuit as local constants, each load just before its first use."""

    def __init__(self, circuit: Circuit, context: Context, read: Callable[[Any, int], str]) -> None:
        self.circuit, self.number, self.literal, self.read = circuit, context.number, context.literal, read
        self.names: dict[int, str] = {}
        self.lines: list[str] = []

    def name(self, number: int) -> str:
        kind, *arguments = self.circuit.nodes[number]
        if kind == "const":
            return self.literal(arguments[0])
        if number not in self.names:
            text = self.read(*arguments) if kind == "load" else self.operation(kind, *map(self.name, arguments))
            self.names[number] = f"t{len(self.names)}"
            self.lines.append(f"const cgc_cell_t {self.names[number]} = {text};")
        return self.names[number]

    def operation(self, kind: str, *operands: str) -> str:
        if self.number.plain and kind in ("mul", "add"):
            return (" * " if kind == "mul" else " + ").join(operands)
        return f"cgc_{kind}({', '.join(operands)})"

    def entry(self, text: str) -> str:
        """A table entry as a cell."""
        return text if self.number.plain else f"cgc_wide_of({text})"


class Reader:
    """How one chunk reads the tables that the evidence selects from: through a pointer for each place."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.pointers: dict[Row | Gate, str] = {}

    def read(self, place: Row | Gate, index: int, lines: list[str]) -> str:
        """The text of one entry. What it needs declared first is added to `lines`."""
        context = self.context
        if place not in self.pointers:
            if isinstance(place, Gate):
                first = context.gate(place.variable, self.register(place.variable))
            else:
                at = offset(dict(place.keys), {axis: self.register(axis) for axis, _ in place.keys}, place.base)
                first = f"{context.dense_table(place.table)}[{at}]"
            self.pointers[place] = f"p{len(self.pointers)}"
            lines.append(f"{ROM_POINTER}const {self.pointers[place]} = &{first};")
        return f"{self.pointers[place]}[{index}]"

    def register(self, axis: int) -> str:
        """The evidence on a variable."""
        return f"registers[{self.context.slot(axis)}]"

    def constant(self, text: str) -> str:
        """A literal as a cell."""
        return text


def chunk_function(chunk: Chunk, reader: Reader, offsets: Mapping[Buffer, int]) -> Function:
    """The function of a chunk. It takes the cells and the registers."""
    context, pointers = reader.context, reader.pointers

    def read(place: Buffer | Row | Gate, index: int) -> str:
        if isinstance(place, Buffer):
            return f"cells[{offsets[place] + index}]"
        return printer.entry(reader.read(place, index, printer.lines))

    printer = _Printer(chunk.circuit, context, read)
    stores = 0
    for part in chunk.parts:
        start = len(printer.lines)
        targets: dict[int, list[int]] = {}
        for index in part.stored:
            targets.setdefault(part.cells[index], []).append(offsets[part.statement.out] + index)
        made = [number for number in part.nodes if number in chunk.live]
        # A load must not outlive its statement unread: its buffer's cells may be reused by the next.
        for number in (*(n for n in made if chunk.circuit.nodes[n][0] in OPERATIONS), *made, *list(targets)):
            value = "cgc_zero()" if number == ZERO else printer.name(number)
            if chunk.circuit.constant_of(number):
                value = reader.constant(value)
            printer.lines += [f"cells[{target}] = {value};" for target in targets.pop(number, [])]
        stores += len(part.stored)
        if len(printer.lines) > start:
            printer.lines.insert(start, f"/* {describe(part.statement, context)} */")
    lines = printer.lines if pointers else ["(void)registers;", *printer.lines]
    constants = sum(chunk.circuit.nodes[number][0] == "const" for number in chunk.live)
    values = len(printer.names) + len(pointers)
    parameters = ("cgc_cell_t *restrict cells", "const cgc_state_t *restrict registers")
    return Function(parameters, tuple(lines), values + constants, values + 2 * len(pointers) + stores + 2 * constants)


def kernel_function(kernel: Kernel, statement: Statement, context: Context) -> tuple[Function, list[int], list[int]]:
    """The function of a kernel, which of its inputs it takes after the result, and whose evidence codes after those."""
    sizes, out = context.sizes, kernel.out
    counters = {variable: f"i{at}" for at, variable in enumerate((*kernel.outer, *kernel.summed))}
    gated = [variable for variable in kernel.tile if variable in statement.strict]
    codes = {v: f"e{at}" for at, v in enumerate([v for v in counters if context.slot(v)] + gated)}
    # Memory is written once, and so needs no clearing, if each cell is complete when it is stored.
    assigns = statement.clears and not kernel.skips_zeros and (kernel.in_registers or not kernel.summed)
    taken: set[int] = set()
    gates_read: set[int] = set()

    def element(name: str, access: Access, index: int) -> str:
        moving = {kernel.run[0]: "i"} if kernel.run else {}
        return f"{name}[{offset(access.strides, counters | moving, index)}]"

    def read(place: int | str | Gate, index: int) -> str:
        if isinstance(place, Gate):
            gates_read.add(place.variable)
            return printer.entry(context.gate(place.variable, codes[place.variable], index))
        if isinstance(place, str):
            return f"s{index}" if kernel.in_registers else element("out", out, index)
        taken.add(place)
        text = element("ab"[place], kernel.inputs[place], index)
        return text if kernel.inputs[place].view is None else printer.entry(text)

    circuit = Circuit(context.number.smallest)
    printer = _Printer(circuit, context, read)
    out_axes = tuple(axis for axis in out.strides if axis in kernel.tile)
    places = out.indices(out_axes, sizes)
    indices = places.ravel().tolist()
    before = [ZERO if assigns and not kernel.in_registers else circuit.load("out", index) for index in indices]
    results = circuit.contract(
        {variable: sizes[variable] for variable in kernel.tile},
        (out_axes, np.array(before).reshape(places.shape)),
        [access.block(circuit, at, kernel.tile, sizes) for at, access in enumerate(kernel.inputs)],
        {v: [circuit.load(Gate(v), state) for state in range(sizes[v])] for v in gated},
        statement.maximise,
    )
    prologue = []
    for number in sorted(circuit.needed(results)):
        if circuit.nodes[number][0] in OPERATIONS:
            printer.name(number)
    for index, old, new in zip(indices, before, results, strict=True):
        if new != old or old == ZERO:
            value = "zero" if new == ZERO else printer.name(new)
            if new != ZERO and circuit.nodes[new][0] not in OPERATIONS and kernel.run + kernel.outer:
                value = printer.operation("add", value, "zero")  # a bare copy could become a call to memcpy
            if "zero" in value:
                prologue = ["const cgc_cell_t zero = cgc_zero();"]
            printer.lines.append(f"{f's{index}' if kernel.in_registers else element('out', out, index)} = {value};")

    def around(variables: Iterable[int], body: list[str]) -> list[str]:
        for variable in reversed(list(variables)):
            body = narrowed_loop(counters[variable], codes.get(variable), sizes[variable], body)
        return body

    lines = printer.lines
    if kernel.run:
        lines = narrowed_loop("i", None, math.prod(sizes[variable] for variable in kernel.run), lines)
    if kernel.skips_zeros and len(kernel.inputs) - 1 in taken:
        lines = [f"if ({element('ab'[len(kernel.inputs) - 1], kernel.inputs[-1], 0)} > 0) {{", *indented(lines), "}"]
    lines = around(kernel.summed, lines)
    if kernel.in_registers:
        reduce = "max" if statement.maximise else "add"
        ends = [(element("out", out, index), f"s{index}") for index in indices]
        lines = [f"cgc_cell_t {total} = {context.literal(0.0)};" for _, total in ends] + lines
        lines += [f"{cell} = {total if assigns else printer.operation(reduce, cell, total)};" for cell, total in ends]
    lines = prologue + around(kernel.outer, lines)
    clear = [f"cgc_clear(out, 0U, {statement.out.cells}U);"]
    narrowing = [codes[variable] for variable in kernel.outer if variable in codes]
    if statement.clears and not assigns:
        lines = clear + lines
    elif assigns and narrowing:
        lines = [f"if (({' | '.join(narrowing)}) != 0U) {{", *indented(clear), "}", *lines]
    evidence = [variable for variable in codes if variable not in gated or variable in gates_read]
    parameters = ["cgc_cell_t *restrict out"]
    for at in sorted(taken):
        kind = "const cgc_cell_t *" if kernel.inputs[at].view is None else ROM_POINTER
        parameters.append(f"{kind}restrict {'ab'[at]}")
    parameters += [f"size_t {codes[variable]}" for variable in evidence]
    loops = len(counters) + bool(kernel.run)
    values = len(printer.names) + len(indices) + len(parameters) + 6 * loops
    operations = len(printer.names) + 2 * len(indices)
    return Function(tuple(parameters), tuple(lines), values, operations, loops), sorted(taken), evidence
