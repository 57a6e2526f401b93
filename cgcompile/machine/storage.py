"""Lossless storage of constant tables.

Three things can be combined. A palette stores each distinct value once, and a code for each cell. A row index
stores each distinct row once, and a row number for each row. Bands store a row without its leading and trailing
zeros. A deterministic table is then just its row numbers: its resulting states.
"""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from cgcompile.machine.structs import Member, Struct, size_of, unsigned, width
from cgcompile.model.network import Floats, Ints
from cgcompile.model.targets import Target
from cgcompile.transforms.factors import Factor

BAND = Struct(
    "cgc_band_t",
    (Member(unsigned(4), "start"), Member(unsigned(2), "first"), Member(unsigned(2), "count")),
    "The cells of a row that lie between its leading and its trailing zeros.",
)
_READER_BYTES, _FIELD_BYTES = 120, 8  # about what a level of packing adds to the runtime, and to each table's struct
_LEAST_FOR_ROWS = 32  # cells; a smaller table cannot win back its index of rows
_PALETTE_COST, _ROW_COST = 1.0, 3.0  # the extra time of one read, in plain reads


@dataclass(frozen=True, eq=False)
class Stored:
    """One way to store a table. Where there are `rows`, an index is `row << shift | column`."""

    values: Floats
    codes: Ints | None = None
    rows: Ints | None = None
    bands: Ints | None = None  # for each distinct row: its start, first column and count
    columns: int = 0
    shares_palette: bool = False

    @property
    def is_plain(self) -> bool:
        """Whether `values` is simply the table."""
        return self.codes is None and self.rows is None

    @property
    def shift(self) -> int:
        """The bits of an index that hold the column."""
        return max(self.columns - 1, 0).bit_length()

    @property
    def read_cost(self) -> float:
        """The extra time of one read."""
        return _PALETTE_COST * (self.codes is not None) + _ROW_COST * (self.rows is not None)

    def bytes(self, entry_bytes: int, target: Target) -> int:
        """The size of its own arrays."""
        total = 0 if self.shares_palette else self.values.size * entry_bytes
        for numbers in (self.codes, self.rows):
            total += 0 if numbers is None else numbers.size * width(int(numbers.max()) + 1)
        return total + (0 if self.bands is None else len(self.bands) * size_of(BAND, target))

    @property
    def indices(self) -> int:
        """One more than the largest index that reads it."""
        if self.rows is not None:
            return len(self.rows) << self.shift
        return self.values.size if self.codes is None else self.codes.size


def choose_storage(
    reads: Mapping[Factor, float], plain: Collection[Factor], entry_bytes: int, target: Target, price: float
) -> dict[Factor, Stored]:
    """The cheapest storage for each table, when the time of one plain read costs `price` bytes.

    Equal tables share their storage. Those in `plain` are stored as plain arrays anyway.
    """
    kind = np.float64 if entry_bytes == 8 else np.float32
    groups: dict[tuple[int, bytes], list[Factor]] = defaultdict(list)
    for factor in reads:
        values = np.atleast_1d(factor.values)
        groups[values.shape[-1], values.astype(kind).tobytes()].append(factor)
    tables = [np.frombuffer(data, kind).astype(float).reshape(-1, columns) for columns, data in groups]
    chosen = [Stored(table.ravel()) for table in tables]
    if price < math.inf and tables:
        everything = np.unique(np.concatenate([table.ravel() for table in tables]))
        palette = everything if everything.size <= 256 else None
        counts = [sum(reads[factor] for factor in group) for group in groups.values()]
        ways = [
            [dense] if any(factor in plain for factor in group) else _ways(table, palette)
            for dense, table, group in zip(chosen, tables, groups.values(), strict=True)
        ]

        def cost(stored: Stored, count: float) -> float:
            return stored.bytes(entry_bytes, target) + price * count * stored.read_cost

        def cheapest(rows: bool) -> list[Stored]:
            return [
                min((way for way in own if rows or way.rows is None), key=lambda way: cost(way, count))
                for own, count in zip(ways, counts, strict=True)
            ]

        def total(ways: list[Stored]) -> float:
            """With what any use of a kind of packing adds: its reader, and its fields in every table's struct."""
            shared = everything.size * entry_bytes * any(stored.shares_palette for stored in ways)
            return shared + packing(ways) * (_READER_BYTES + _FIELD_BYTES * len(ways)) + sum(map(cost, ways, counts))

        chosen = min(chosen, cheapest(False), cheapest(True), key=total)
    return {factor: stored for group, stored in zip(groups.values(), chosen, strict=True) for factor in group}


def least_bytes(table: Factor, entry_bytes: int, target: Target) -> int:
    """The size of a table when it is packed as hard as it can be."""
    values = np.atleast_1d(table.values)
    return min(way.bytes(entry_bytes, target) for way in _ways(values.reshape(-1, values.shape[-1]), None))


def packing(ways: Iterable[Stored]) -> int:
    """What the runtime must be able to read: 0 for plain arrays, 1 for palettes too, 2 for rows too."""
    return max((2 if stored.rows is not None else int(stored.codes is not None) for stored in ways), default=0)


def _ways(table: Floats, palette: Floats | None) -> list[Stored]:
    ways = [Stored(table.ravel())]
    if table.size >= _LEAST_FOR_ROWS and table.shape[1] < 2**16:
        numbers: dict[bytes, int] = {}
        rows = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in table])
        distinct = table[np.unique(rows, return_index=True)[1]]
        columns = table.shape[1]
        first = (distinct > 0).argmax(axis=1)
        count = np.where(distinct.any(axis=1), columns - (distinct[:, ::-1] > 0).argmax(axis=1) - first, 0)
        pool: list[float] = []
        starts: dict[bytes, int] = {}
        bands = []
        for row, begin, length in zip(distinct, first.tolist(), count.tolist(), strict=True):
            band = row[begin : begin + length]
            if band.tobytes() not in starts:
                starts[band.tobytes()] = len(pool)
                pool += band.tolist()
            bands.append((starts[band.tobytes()], begin, length))
        ways.append(Stored(distinct.ravel(), rows=rows, columns=columns))
        ways.append(Stored(np.array(pool or [0.0]), rows=rows, bands=np.array(bands), columns=columns))
    for way in list(ways):
        own, codes = np.unique(way.values, return_inverse=True)
        ways.append(Stored(own, codes, way.rows, way.bands, way.columns))
        if palette is not None:
            ways.append(Stored(palette, palette.searchsorted(way.values), way.rows, way.bands, way.columns, True))
    return ways
