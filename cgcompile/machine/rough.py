"""Rough costs of a schedule on a chip, from its statements' sizes alone.

They choose the lookups, and pick the few schedules that are worth costing in full. No stated figure comes from here.
"""

from dataclasses import dataclass

import numpy as np

from cgcompile.arithmetic.long import LONG
from cgcompile.arithmetic.record import Number
from cgcompile.machine.native_cost import Price
from cgcompile.machine.unrolled_sizes import unrolled_sizes
from cgcompile.schedule.language import Buffer, Statement, buffers_read, table_of
from cgcompile.schedule.lookups import Cut, Lookups
from cgcompile.transforms.factors import Factor


@dataclass(frozen=True)
class _Looped:
    """A form whose size does not depend on a statement's loops."""

    start: Price
    iteration: float

    def price(self, runs: int, iterations: int) -> Price:
        return Price(self.start.bytes, runs * (self.start.instructions + self.iteration * iterations))


@dataclass(frozen=True)
class _Rates:
    """What each part of a pass typically takes, in round figures from the cost model."""

    query: Price  # all that is not the pass
    walker: Price  # its routines, if any statement is left to them
    node: _Looped
    kernel: _Looped | None
    operation: Price  # one of an unrolled statement
    key: Price  # finding the row of a table that one reading selects
    entry: Price  # reading one entry of that row


_NATIVE = _Rates(
    query=Price(650, 250),
    walker=Price(1200, 30),
    node=_Looped(Price(24, 220), 10),
    kernel=_Looped(Price(130, 30), 2.2),
    operation=Price(5, 1.25),
    key=Price(10, 3),
    entry=Price(1.5, 0.4),
)
_SOFT = _Rates(
    query=Price(3000, 2500),
    walker=Price(500, 30),
    node=_Looped(Price(20, 120), 45),
    kernel=None,
    operation=Price(5, 25),
    key=Price(6, 20),
    entry=Price(0, 0),
)


class RoughCosts:
    """Prices one schedule, with any set of lookups."""

    def __init__(self, lookups: Lookups, number: Number, is_native: bool) -> None:
        self.lookups, self.number, schedule = lookups, number, lookups.schedule
        self.rates = rates = _NATIVE if is_native else _SOFT
        operations = unrolled_sizes(schedule)
        read = dict.fromkeys(table_of(source) for statement in lookups.writers.values() for source in statement.inputs)
        self._tables = {table: self._of_table(table) for table in read if table}
        self._packed_bytes = {table: self._packed(table) for table in self._tables}
        self._lookups = {buffer: self._of_lookup(buffer) for buffer in lookups.keys}
        self._forms: dict[Statement, list[Price]] = {}  # the walker first
        for statement, runs, cells in schedule.statements():
            forms = self._forms[statement] = [rates.node.price(runs, cells)]
            if rates.kernel:
                forms.append(rates.kernel.price(runs, cells) + self._unpacking(statement))
            if statement in operations:
                forms.append(rates.operation * operations[statement] + rates.key * len(statement.strict))

    def _unpacking(self, statement: Statement) -> Price:
        """A kernel reads plain arrays."""
        tables = filter(None, map(table_of, statement.inputs))
        return Price(sum(max(one.values.size * self.number.entry.bytes - self._tables[one].bytes, 0) for one in tables))

    def _of_table(self, table: Factor) -> Price:
        if keys := len(table.axes) - len(table.scope):
            return self._of_rows(keys, table.values.size, self.lookups.schedule.cells(table.scope))
        return Price(self._packed(table)) + self.rates.entry * len(np.unique(table.values))

    def _packed(self, table: Factor) -> int:
        """Unrolled code keeps each distinct constant once, and the walker can keep a code of a byte for each entry."""
        entries, entry_bytes = table.values.size, self.number.entry.bytes
        return min(entries * entry_bytes, len(np.unique(table.values)) * entry_bytes + entries)

    def _of_rows(self, keys: int, entries: int, row_cells: int) -> Price:
        return Price(entries * self.number.entry.bytes) + self.rates.key * keys + self.rates.entry * row_cells

    def _of_lookup(self, buffer: Buffer) -> Price:
        copying = self.rates.operation * (buffer.cells * (buffer in self.lookups.results))
        return self._of_rows(len(self.lookups.keys[buffer]), self.lookups.entries(buffer), buffer.cells) + copying

    def cheapest(self, byte_price: float) -> Cut:
        """The best lookups when a byte is worth this many instructions."""
        return self.lookups.cheapest(
            lambda statement: min(form.at(byte_price) for form in self._forms[statement]),
            lambda table: self._tables[table].at(byte_price),
            lambda buffer: self._lookups[buffer].at(byte_price),
        )

    def total(self, cut: Cut, byte_price: float) -> Price:
        """A whole query, with each statement in its best form at this price."""

        def best(prices: list[Price]) -> Price:
            return min(prices, key=lambda price: price.at(byte_price))

        forms = [self._forms[statement] for statement in cut.statements]
        passes = [sum(map(best, forms), self.rates.walker)]
        if all(len(own) > 1 for own in forms):
            passes.append(sum((best(own[1:]) for own in forms), Price()))
        tables = sum(map(self._tables.__getitem__, cut.tables), Price())
        packed = Price(sum(map(self._packed_bytes.__getitem__, cut.tables)))
        walked = sum((own[0] for own in forms), self.rates.walker + packed)
        return sum(
            map(self._lookups.__getitem__, cut.lookups), best([best(passes) + tables, walked]) + self.rates.query
        )

    def ram_bytes(self, cut: Cut) -> int:
        """The most bytes of buffers that are live at once."""
        written = {statement.out for statement in cut.statements}
        live = set(self.lookups.results)
        cells = most = sum(buffer.cells for buffer in live)
        for statement in reversed(cut.statements):
            for buffer in written.intersection(buffers_read(statement)) - live:
                live.add(buffer)
                cells += buffer.cells
            most = max(most, cells)
            cells -= statement.out.cells
        return most * (4 * len(LONG.words) if self.number.wide is LONG else self.number.bytes)
