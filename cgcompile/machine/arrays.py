"""The constant arrays of a model. Equal arrays are stored once."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cgcompile.arithmetic.record import Entry
from cgcompile.machine.layouts import unsigned
from cgcompile.machine.storage import Ints, width
from cgcompile.model.network import Floats

_LINE = 116


@dataclass(frozen=True)
class Array:
    """One definition. Its text is made only when it is written, since a plan needs its size alone."""

    name: str
    type: str
    count: int
    comment: str
    items: Callable[[], list[str]]
    data: bytes  # as it lies in a little-endian memory

    @property
    def lines(self) -> list[str]:
        """Its initialisers, as many to a line as fit."""
        items = self.items()
        across = max(1, _LINE // (max(map(len, items)) + 2))
        return [", ".join(items[start : start + across]) for start in range(0, len(items), across)]


class Arrays:
    """A pool of arrays, each named when it is first asked for."""

    def __init__(self, entry: Entry) -> None:
        self.entry = entry
        self.pool: dict[tuple[str, bytes], Array] = {}

    def _add(self, stem: str, kind: str, data: np.ndarray, comment: str, items: Callable[[], list[str]]) -> str:
        key = kind, data.tobytes()
        if key not in self.pool:
            self.pool[key] = Array(f"cgc_{stem}_{len(self.pool)}", kind, len(data), comment, items, key[1])
        return self.pool[key].name

    def entries(self, values: Floats, comment: str) -> str:
        """The name of an array of table entries."""
        flat = values.ravel().astype(f"<f{self.entry.bytes}")
        return self._add("values", "cgc_entry_t", flat, comment, lambda: self.entry.all_spelled(flat.astype(float)))

    def integers(self, stem: str, numbers: Ints, comment: str) -> tuple[str, int]:
        """The name of an array of the narrowest unsigned type, and that type's size."""
        size = width(int(numbers.max()) + 1)
        flat = numbers.ravel().astype(f"<u{size}")
        return self._add(stem, unsigned(size), flat, comment, lambda: list(map(str, flat.tolist()))), size

    def bands(self, bands: Ints, comment: str) -> str:
        """The name of an array of cgc_band_t."""
        structs = np.array(list(map(tuple, bands.tolist())), dtype="<u4, <u2, <u2")
        return self._add("bands", "cgc_band_t", structs, comment, lambda: [f"{{{a}, {b}, {c}}}" for a, b, c in bands])

    @property
    def bytes(self) -> int:
        """The size of them all, each padded to a word."""
        return sum(-(-len(array.data) // 4) * 4 for array in self.pool.values())
