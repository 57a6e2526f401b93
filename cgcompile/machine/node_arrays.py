"""Node structs as the constant arrays that the walker reads, with the narrowest types that hold them."""

from collections.abc import Sequence
from dataclasses import dataclass

from cgcompile.machine.data import Array, Element, Field, Named, Record
from cgcompile.machine.nodes import ONES, Axis, Kind, NodeStruct, Reading
from cgcompile.machine.storage import BAND, Stored, packing
from cgcompile.machine.structs import BYTE, Member, Pointer, Scalar, Struct, unsigned, width
from cgcompile.machine.symbols import Symbols


@dataclass(frozen=True)
class NodeArrays:
    """What the walker needs declared and defined. `nodes` leads to all the other arrays."""

    types: tuple[Scalar | Struct, ...]
    nodes: Array
    packing: int
    largest_index: int  # into any table


def node_arrays(nodes: Sequence[NodeStruct], symbols: Symbols) -> NodeArrays:
    """Lay out `nodes`. Those with equal axes, or equal tables, share them."""
    readings = [reading for node in nodes for reading in node.tables if reading]
    level = packing(reading.stored for reading in readings)
    stored = {reading.stored: reading for reading in reversed(readings)}
    records = {way: _table_record(reading, level, symbols) for way, reading in reversed(stored.items())}
    table_places = {record: place for place, record in enumerate(dict.fromkeys(records.values()))}
    tables = Array("tables", _table_struct(level), tuple(table_places))

    starts: dict[tuple[tuple[int, ...], ...], int] = {}
    axis_records: list[Record] = []
    for node in nodes:
        if (shape := _shape(node.axes)) not in starts:
            starts[shape] = len(axis_records)
            axis_records += [Record((slot, count, tuple(strides))) for slot, count, *strides in shape]
    numbers = [number for shape in starts for number in shape] or [(0, 0, 0)]
    slot = Scalar("cgc_slot_t", width(symbols.registers))
    count = Scalar("cgc_count_t", width(max(axis[1] for axis in numbers) + 1))
    stride = Scalar("cgc_stride_t", width(max(max(axis[2:]) for axis in numbers) + 1))
    axis = Struct(
        "cgc_axis_t",
        (
            Member(slot, "slot", None, "the register that fixes or narrows it"),
            Member(count, "count"),
            Member(stride, "stride", 3),
        ),
        "What one step along an axis adds to the index of the result and of the two inputs.",
    )
    axes = Array("axes", axis, tuple(axis_records))

    def record(place: int, node: NodeStruct) -> Record:
        pointers = tuple(Element(tables, table_places[records[one.stored]]) if one else None for one in node.tables)
        own_axes = Element(axes, starts[_shape(node.axes)]) if node.axes else None
        loops = len(node.trips) if node.kind < Kind.CLEAR else 0
        fields = (own_axes, pointers, node.bases, node.clear, f"CGC_{node.kind.name}", loops, len(node.axes))
        return Record(fields, f"{place}: {node.about}", node.depth)

    largest = max(_value(base) for node in nodes for base in (*node.bases, node.clear))
    index = Scalar("cgc_index_t", width(largest + 1))
    members = (
        Member(Pointer(axis.name), "axes", None, "the loops from the innermost out, then the fixed axes"),
        Member(Pointer(tables.type.name), "table", 2, "an input with no table is in the workspace"),
        Member(index, "base", 3, "of the result and the two inputs"),
        Member(index, "clear", None, "cells of the result to set to zero first"),
        Member(BYTE, "kind"),
        Member(BYTE, "loops"),
        Member(BYTE, "axis_count"),
    )
    array = Array("nodes", Struct("cgc_node_t", members), tuple(record(*pair) for pair in enumerate(nodes)))
    types = (slot, count, stride, index, *[BAND] * (level == 2), tables.type, axis, array.type)
    return NodeArrays(types, array, level, max((one.stored.indices for one in readings), default=0))


def _value(number: Named | int | None) -> int:
    return number.value if isinstance(number, Named) else number or 0


def _shape(axes: Sequence[Axis]) -> tuple[tuple[int, ...], ...]:
    return tuple((_value(axis.slot), axis.count, *axis.strides) for axis in axes)


def _table_struct(level: int) -> Struct:
    """Each member comes with the least level of packing that needs it."""
    members = (
        (0, Member(Pointer("cgc_entry_t"), "values")),
        (1, Member(Pointer("void"), "codes", None, "if not NULL, each cell's place in values")),
        (2, Member(Pointer("void"), "rows", None, "if not NULL, each row's number among the distinct rows")),
        (2, Member(Pointer(BAND.name), "bands", None, "if not NULL, one for each distinct row")),
        (2, Member(unsigned(2), "columns")),
        (2, Member(BYTE, "shift", None, "with rows, an index is (row << shift) | column")),
        (2, Member(BYTE, "row_bytes")),
        (1, Member(BYTE, "code_bytes")),
        (1, Member(BYTE, "packed", None, "zero if values is the whole table")),
    )
    return Struct("cgc_table_t", tuple(member for least, member in members if least <= level))


def _table_record(reading: Reading, level: int, symbols: Symbols) -> Record:
    fields: dict[str, Field] = {"codes": None, "rows": None, "bands": None, "row_bytes": 0, "code_bytes": 0}
    table, stored = reading.table, reading.stored
    label, about = symbols.table_label(table), "One." if table is ONES else symbols.describe(table)
    fields |= {"columns": stored.columns, "shift": stored.shift, "packed": int(not stored.is_plain)}
    fields["values"] = Element(_values(stored, label, about, symbols))
    for stem, numbers in (("code", stored.codes), ("row", stored.rows)):
        if numbers is not None:
            array = symbols.arrays.integers(f"{stem}s of {label}", numbers, about)
            fields |= {f"{stem}s": Element(array), f"{stem}_bytes": width(int(numbers.max()) + 1)}
    if stored.bands is not None:
        bands = tuple(Record(tuple(band)) for band in stored.bands.tolist())
        fields["bands"] = Element(Array(f"bands of {label}", BAND, bands))
    return Record(tuple(fields[member.name] for member in _table_struct(level).members))


def _values(stored: Stored, label: str, about: str, symbols: Symbols) -> Array:
    if stored.shares_palette:
        return symbols.arrays.entries("palette", stored.values, "The distinct entries of all the tables.")
    if stored.is_plain:
        return symbols.arrays.entries(f"table of {label}", stored.values, about)
    return symbols.arrays.entries(f"values of {label}", stored.values, "A packed table's distinct entries or rows.")
