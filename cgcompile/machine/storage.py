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
from numpy.typing import NDArray

from cgcompile.model.network import Floats
from cgcompile.transforms.factors import Factor

Ints = NDArray[np.int64]
BAND_BYTES = 8
_READER_BYTES = 120
_PALETTE_COST, _ROW_COST = 1.0, 3.0  # the extra time of one read, in plain reads


def width(count: int) -> int:
    """The bytes of the narrowest unsigned type that can number `count` things."""
    return 1 if count <= 2**8 else 2 if count <= 2**16 else 4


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
    def shift(self) -> int:
        """The bits of an index that hold the column."""
        return max(self.columns - 1, 0).bit_length()

    @property
    def read_cost(self) -> float:
        """The extra time of one read."""
        return _PALETTE_COST * (self.codes is not None) + _ROW_COST * (self.rows is not None)

    def bytes(self, entry_bytes: int) -> int:
        """The size of its own arrays."""
        total = 0 if self.shares_palette else self.values.size * entry_bytes
        for numbers in (self.codes, self.rows):
            total += 0 if numbers is None else numbers.size * width(int(numbers.max()) + 1)
        return total + (0 if self.bands is None else len(self.bands) * BAND_BYTES)

    def strides(self, shape: tuple[int, ...]) -> list[int]:
        """The stride of each axis of a table of this shape."""
        padded = shape if self.rows is None else (*shape[:-1], 1 << self.shift)
        return [math.prod(padded[axis + 1 :]) for axis in range(len(shape))]


def choose_storage(
    reads: Mapping[Factor, float], plain: Collection[Factor], entry_bytes: int, price: float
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
            return stored.bytes(entry_bytes) + price * count * stored.read_cost

        def cheapest(rows: bool) -> list[Stored]:
            return [
                min((way for way in own if rows or way.rows is None), key=lambda way: cost(way, count))
                for own, count in zip(ways, counts, strict=True)
            ]

        def total(plan: list[Stored]) -> float:
            """With what any use of a kind of packing adds: its reader, and its fields in every table's struct."""
            shared = everything.size * entry_bytes * any(stored.shares_palette for stored in plan)
            return shared + packing(plan) * (_READER_BYTES + 8 * len(plan)) + sum(map(cost, plan, counts))

        chosen = min(chosen, cheapest(False), cheapest(True), key=total)
    return {factor: stored for group, stored in zip(groups.values(), chosen, strict=True) for factor in group}


def packing(plan: Iterable[Stored]) -> int:
    """What the runtime must be able to read: 0 for plain arrays, 1 for palettes too, 2 for rows too."""
    return max((2 if stored.rows is not None else int(stored.codes is not None) for stored in plan), default=0)


def _ways(table: Floats, palette: Floats | None) -> list[Stored]:
    ways = [Stored(table.ravel())]
    if table.size >= 32 and table.shape[1] < 2**16:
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
