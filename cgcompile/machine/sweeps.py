"""Which sweep the walker runs a statement with, and the order of its loops. runtime_c/cgc_core.h lists the kinds."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum

from cgcompile.etree.tree import Scope
from cgcompile.machine import loops
from cgcompile.machine.storage import Stored
from cgcompile.schedule.access import Access
from cgcompile.transforms.factors import Factor


class Kind(IntEnum):
    """The runtime's CGC_SUM, CGC_MAX and so on."""

    SUM = 0
    MAX = 1
    DOT = 2
    SCALE = 3
    CLEAR = 4
    LOOP = 5
    REPEAT = 6
    PICK = 7
    RESCALE = 8

    @property
    def swept(self) -> int:
        """The loops of a statement that one call of its sweep runs."""
        return 3 if self == Kind.DOT else 2


UNROLLED_LENGTHS = {False: (1, 2), True: ()}  # of the rows that CGC_DOT has code for, by whether it has a palette
# Rough instructions, which serve only to rank the ways to nest one statement. The plan's times are measured.
_SWEEP, _LAYER, _ROW, _ADDING, _UNROLLED_TERM, _TERM = 80, 20, 5, 5, 5, 7
_GENERAL_TERM, _SCALED_ROW, _UNPACKING = 25, 25, 45
_WIDE_TERM = 15  # what wide arithmetic adds to any term
# A desktop waits for each addition of a dot product, but can scale several cells at once if they lie side by side.
_DESKTOP_TERM, _VECTOR_TERM, _VECTOR_CELLS = 12, 1.5, 8


@dataclass(frozen=True, eq=False)
class Reading:
    """A table as the walker reads it."""

    table: Factor
    stored: Stored
    level: int  # of packing in the whole program, which decides how a palette is read
    start: int  # the index that the statement counts from
    filled: float  # the largest share of the statement's reads that are not zero


@dataclass(frozen=True)
class Nesting:
    """A statement's loops, innermost first. An empty run is a loop of one round."""

    kind: Kind
    runs: tuple[Scope, ...]


@dataclass(frozen=True)
class Sweeps:
    """Chooses among the `kinds` of sweep that a program may have beside SUM and MAX."""

    kinds: Collection[Kind]
    sizes: Scope
    on_chip: bool
    is_wide: bool  # whether the statement runs only in a wide arithmetic

    def nesting(
        self, runs: Sequence[Scope], accesses: Sequence[Access], tables: Sequence[Reading | None], maximise: bool
    ) -> Nesting:
        """The fastest way to run a statement. `accesses` are the result and the two inputs."""
        ways = self._ways(sorted(runs, key=self._length, reverse=True), accesses, tables, maximise)
        if accesses[0].holder is accesses[1].holder:  # only this sweep can work in place
            ways = (way for way in ways if way.kind == Kind.SCALE)
        return min(ways, key=lambda way: self._time(way, accesses, tables[1]))

    def _length(self, run: Scope) -> int:
        return loops.length(run, self.sizes)

    def _ways(
        self, runs: Sequence[Scope], accesses: Sequence[Access], tables: Sequence[Reading | None], maximise: bool
    ) -> Iterator[Nesting]:
        first, second = (reading.stored.packing if reading else 0 for reading in tables)
        native = () if maximise or first else self.kinds
        reducing = Kind.DOT if Kind.DOT in native and second < 2 else Kind.MAX if maximise else Kind.SUM
        for inner in (*runs, ()):
            rest = [run for run in runs if run != inner] or [()]
            if accesses[0].strides.keys().isdisjoint(inner):
                yield Nesting(reducing, (inner, *rest))
            scales = Kind.SCALE in native and not tables[0] and accesses[2].strides.keys().isdisjoint(inner)
            if scales and (inner[0] in accesses[0].strides if inner else accesses[0].holder is accesses[1].holder):
                yield Nesting(Kind.SCALE, (inner, *rest))

    def _time(self, way: Nesting, accesses: Sequence[Access], second: Reading | None) -> float:
        """For each iteration."""
        inner, down, *_ = way.runs
        length, packing = self._length(inner), second.stored.packing if second else 0
        unpacking = _UNPACKING * (packing == 2)
        adds = any(accesses[0].strides.keys().isdisjoint(run) for run in way.runs[1:] if run)
        if way.kind == Kind.SCALE:
            vector = not self.on_chip and length >= _VECTOR_CELLS and loops.is_contiguous(inner, accesses)
            term = _TERM + _WIDE_TERM if self.is_wide else _VECTOR_TERM if vector else _TERM
            row, term = _SCALED_ROW * (1 + self.is_wide) + unpacking, term * (second.filled if second else 1)
        elif way.kind != Kind.DOT:
            wide = _WIDE_TERM * self.is_wide * (second.filled if second else 1)
            row, term = _GENERAL_TERM + _ADDING * adds, _GENERAL_TERM + unpacking + wide
        elif length in UNROLLED_LENGTHS[bool(packing)]:
            row, term = _ROW + _ADDING * adds, _UNROLLED_TERM
        else:
            row, term = _ROW + _ADDING * adds, _TERM if self.on_chip else _DESKTOP_TERM
        layers = math.prod(map(self._length, way.runs[2 : way.kind.swept]))
        return term + (row + (_LAYER + _SWEEP / layers) / self._length(down)) / length
