"""The trials that time the walker. They read the tables and lists of registers in walker_tables.c.j2."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from benchmarks.runtime.trial import FEW, MANY, Trial
from cgcompile.machine.program import MachineProgram
from cgcompile.machine.sweeps import UNROLLED_LENGTHS, Kind

TINY_STEPS = 3  # of scaling, that loading an entry of the tiny table takes
# Each list of registers is its length, and then that many. Register 1 holds 1. The last has zeros for any digits too.
LISTINGS = {(slot, n): [2 + n, 0, 0, *[slot] * n] for slot in (0, 1) for n in (FEW, MANY)} | {(0, 0): [2, *[0] * 12]}
_TABLES = {"plain": 0, "zero": 1, "tiny": 2, "coded": 0, "banded": 1}  # each one's number in its list


@dataclass(frozen=True)
class _Sweep:
    """One inner loop, and the table that it reads. A `length` is that of its unrolled rows."""

    kind: Kind
    table: str = ""
    length: int = 0
    unrolls: bool = (
        False  # whether its kind has code for short rows. If not, a fresh row's first term is only a product
    )

    @property
    def name(self) -> str:
        return ("coded" if self.table == "coded" else self.kind.name.lower()) + str(self.length or "")

    def row(self, more: int = 0) -> int:
        """The cells of a row. Unless it is unrolled, a dot product is longer than any that are."""
        return self.length or 1 + more + max(UNROLLED_LENGTHS[False]) * self.unrolls


def _sweeps(program: MachineProgram, role: str) -> Iterator[_Sweep]:
    yield from map(_Sweep, (Kind.SUM, Kind.MAX)[: 1 + program.switches["MAXIMA"]])
    if role == "wide" and program.switches["WIDE_SCALES"]:
        yield _Sweep(Kind.SCALE, "plain")
    if role == program.number.fastest.role and program.number.walks_by_address(program.interface.job.target):
        yield from [_Sweep(Kind.SCALE, "plain")] * (role == "plain")
        for coded, table in enumerate(_tables(program)[:2]):
            lengths = UNROLLED_LENGTHS[bool(coded)] if role == "plain" else ()
            yield from (_Sweep(Kind.DOT, table, length, role == "plain") for length in (0, *lengths))


def _tables(program: MachineProgram) -> tuple[str, ...]:
    return ("plain", "coded", "banded")[: program.switches["PACKING"] + 1]


def _walk(role: str, nodes: list[str], axes: list[tuple[int, tuple[int, ...]]]) -> Trial:
    listed = ", ".join(f"{{{count}, {{{a}, {b}, {c}}}}}" for count, (a, b, c) in axes)
    structs = ", ".join(f"{{.axes = @_axes, {node}}}" for node in nodes)
    data = (
        f"static const CGC_ROM cgc_axis_t @_axes[] = {{{listed}}}; static const CGC_ROM cgc_node_t @[] = {{{structs}}};"
    )
    return Trial(role, f"cgc_{role}_walk(@, &@[{len(nodes)}], {role.upper()}, REGISTERS);", data)


def _statement(
    role: str, sweep: _Sweep, counts: list[int], listing: tuple[int, int] | None = None, adds: bool = True
) -> Trial:
    axes = [(counts[0], (1, 1, 0) if sweep.kind == Kind.SCALE else (0, 1, 1)), *((n, (1, 1, 1)) for n in counts[1:])]
    axes += [(0, (0, 0, 0))] * (listing[1] if listing else 0)
    before = list(LISTINGS)[: list(LISTINGS).index(listing)] if listing else None
    slots = 0 if before is None else 1 + sum(len(LISTINGS[one]) for one in before)
    flags = ["CGC_ADDS"] * adds + ["CGC_SECOND_TABLE"] * bool(sweep.table)
    flags += ["CGC_SECOND_PACKED"] * (sweep.table in ("coded", "banded"))
    bases = f".base = {{0, 16, {_TABLES.get(sweep.table, 32)}}}, .flags = {' | '.join(flags) or 0}"
    return _walk(role, [f".kind = CGC_{sweep.kind.name}, {bases}, .slots = {slots}, .loops = {len(counts)}"], axes)


def trials(program: MachineProgram, role: str, n: int) -> Iterator[tuple[str, Trial]]:
    """Each trial by name, with `n` of what it repeats."""
    still, loop = (0, 0, 0), [".kind = CGC_LOOP, .base = {2}", ".kind = CGC_REPEAT, .base = {2, 0, 1}"]
    yield "nodes", _walk(role, [".kind = CGC_CLEAR"] * n, [(1, still)])
    yield "cleared", _walk(role, [f".kind = CGC_CLEAR, .clear = {n}"], [(1, still)])
    yield "loops", _walk(role, loop * n, [(1, still)])
    yield "rounds", _walk(role, loop, [(n, still)])
    yield "picked", _walk(role, [".kind = CGC_PICK, .base = {12, 2}"], [(n, still)])
    for sweep in _sweeps(program, role):
        name, row, swept = sweep.name, sweep.row(), [1] * (sweep.kind.swept - 1)
        yield f"{name} cells", _statement(role, sweep, [sweep.row(n - 1), *swept])
        yield f"{name} rows", _statement(role, sweep, [row, n, *swept[1:]])
        yield f"{name} fresh rows", _statement(role, sweep, [row, n], adds=False)
        yield f"{name} sweeps", _statement(role, sweep, [row, *swept, n], (0, 0))
        yield from [(f"{name} layers", _statement(role, sweep, [row, 1, n]))] * (sweep.kind == Kind.DOT)
        if role == "wide" and sweep.kind == Kind.SCALE:
            yield "scale fresh cells", _statement(role, sweep, [n, *swept], adds=False)
        elif role == "wide" and sweep.table == "plain":
            yield "dot zeros", _statement(role, replace(sweep, table="zero"), [sweep.row(n - 1), *swept])
    if role == "plain" and program.switches["RESCALES"]:  # with cells that take as many steps as any can
        trial = _walk(role, [".kind = CGC_RESCALE, .flags = CGC_ADDS, .base = {0, 16, 3}"], [(n, still)])
        least = program.number.entry.spelled(2.0**program.number.plain.range.smallest)
        yield "rescaled", replace(trial, before=f"for (size_t i = 16U; i < 32U; i++) {{ PLAIN[i] = {least}; }}")
    general = _Sweep(Kind.SUM)
    yield "digits", _statement(role, general, [1] * (n + 2), (0, 0))
    yield "idle axes", _statement(role, general, [1, 1], (0, n))
    yield "axes", _statement(role, general, [1, 1], (1, n))
    for table in (*_tables(program), "zero", "tiny"):
        yield table, _statement(role, replace(general, table=table), [n, 1])
    yield "empty rows", _statement(role, replace(general, table="zero"), [1, n], adds=False)


def events(
    program: MachineProgram, role: str, one: Mapping[str, float], more: Mapping[str, float]
) -> Iterator[tuple[str, float]]:
    """Each event's time in one arithmetic, from what each trial took with `one` repeat, and for one `more`."""
    walk = one["nodes"] - more["nodes"]
    yield from {
        "walk": walk,
        "node": more["nodes"],
        "clear": one["cleared"] - one["nodes"] - more["cleared"],
        "cleared cell": more["cleared"],
        "loop": more["loops"] - more["rounds"],
        "repeat": more["rounds"],
        "skipped cell": more["zero"],
        "empty row": more["empty rows"] - more["zero"] - (more["sum rows"] - more["sum cells"]),
        "entry step": (more["tiny"] - more["plain"]) / TINY_STEPS,
    }.items()
    if program.switches["MAXIMA"]:
        yield from (("pick", one["picked"] - walk), ("picked state", more["picked"]))
    # Where any table has rows, even a palette is read by the routine that reads anything.
    names = {"coded": "unpacked"} if program.switches["PACKING"] == 2 else {}
    yield from ((f"{names.get(table, table)} entry", more[table] - more["sum cells"]) for table in _tables(program))
    for sweep in _sweeps(program, role):
        name = sweep.name
        cell, row = more[f"{name} cells"], more[f"{name} rows"]
        yield f"{name} cell", cell
        if role == "wide" and sweep.kind == Kind.DOT:  # a palette takes as long to give a zero as any other entry
            yield f"{name} zero", more["dot zeros"] + cell - more["dot cells"]
        yield f"{name} row", row - cell * sweep.row()
        if role == "wide" and sweep.kind == Kind.SCALE:
            yield "scale fresh cell", more["scale fresh cells"]
            yield "scale row", more["scale fresh rows"] - more["scale fresh cells"]
        # Where the first cell of a fresh row is not like the others, it is a part of this event.
        yield f"{name} fresh row", more[f"{name} fresh rows"] - cell * sweep.row() * sweep.unrolls
        yield from [(f"{name} layer", more.get(f"{name} layers", 0) - row)] * (sweep.kind == Kind.DOT)
        yield f"{name} sweep", more[f"{name} sweeps"] - row
        yield f"{name} statement", one[f"{name} rows"] - row - walk


def shared_events(one: Mapping[str, float], more: Mapping[str, float]) -> Iterator[tuple[str, float]]:
    """Likewise, the events of the routines that all arithmetics share."""
    yield from (("digit", more["digits"]), ("axis", more["axes"]), ("idle axis", more["idle axes"]))
    if "rescaled" in more:
        yield from (("rescaling", one["rescaled"]), ("rescaled cell", more["rescaled"]))
    yield "listing", one["idle axes"] - one["sum rows"] - 3 * more["idle axes"]
