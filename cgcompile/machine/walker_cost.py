"""The time of a statement on the walker, from that of each event in its sweep."""

import math

from cgcompile.machine.nodes import NodeStruct
from cgcompile.machine.sweeps import UNROLLED_LENGTHS, Kind, Reading


def events(node: NodeStruct, role: str, native: bool, step_bits: int) -> tuple[dict[str, float], float]:
    """How often each measured event happens in one run of a statement, at most, and its multiply-adds.

    `step_bits` is not zero where loading a small entry takes steps of scaling.
    """
    kind = (node.kind if native or node.kind != Kind.DOT else Kind.SUM).name.lower()
    dots, (first, second) = native and node.kind == Kind.DOT, node.tables
    length, digits = node.trips[0], node.trips[3 if dots else 2 :]
    sweeps, layers, rows = math.prod(digits), math.prod(node.trips[2:]), math.prod(node.trips[1:])
    cells, slots = rows * length, sum(axis.slot is not None for axis in node.axes)
    # A digit of the odometer is stepped once for each joint state of itself and the digits outside it.
    steps = sum(math.prod(digits[place:]) for place in range(len(digits)))
    picked = sum(trips < axis.count for trips, axis in zip(node.trips, node.axes, strict=False))  # each counts twice
    found: dict[str, float] = {"digit": steps, "listing": bool(slots), "axis": slots + picked}
    found["idle axis"] = (len(node.axes) - slots) * bool(slots)
    own: dict[str, float] = {"statement": 1, "sweep": sweeps * bool(digits)}
    found["digit"] -= own["sweep"]  # a sweep's time includes one
    visits = float(cells)
    if dots:
        coded = bool(second and second.stored.packing)
        kind = ("coded" if coded else "dot") + str(length) * (role == "plain" and length in UNROLLED_LENGTHS[coded])
        own |= {"layer": layers - sweeps, "row" if node.adds else "fresh row": rows, "cell": cells}
        if role == "wide":  # in logarithms a zero is passed over, and a fresh row includes its first term
            further = cells - rows * (not node.adds)
            added = min(further, cells * (second.filled if second else 1))
            own |= {"cell": added, "zero": further - added}
    elif kind == "scale":
        visits *= second.filled if second and node.adds else 1
        own |= {"row": rows, "cell" if node.adds else "fresh cell": visits}
        _add(found, _reading(second, role, step_bits), rows * bool(second and (second.stored.packing or step_bits)))
    else:
        visits *= second.filled if second else 1
        # The first visit of a fresh row is only a product. Visits take longest if they fill the fewest rows.
        fresh = 0 if node.adds else visits / length
        own |= {"fresh row": fresh, "row": rows - fresh, "cell": visits - fresh}
        found |= {f"{role} skipped cell": cells - visits, f"{role} empty row": 0 if node.adds else rows - fresh}
        _add(found, _reading(first, role, step_bits), visits)
        _add(found, _reading(second, role, step_bits), cells)
        _add(found, {f"{role} plain entry": -1}, cells - visits)  # the time of a skipped cell includes that
    return found | {f"{role} {kind} {name}": count for name, count in own.items()}, visits


def _reading(reading: Reading | None, role: str, step_bits: int) -> dict[str, float]:
    """What reading a table's entry takes over reading a cell."""
    if reading is None:
        return {}
    steps = -math.log2(reading.table.least) // step_bits if step_bits else 0
    packing = ("plain", "unpacked" if reading.level == 2 else "coded", "banded")[reading.stored.packing]
    return {f"{role} {packing} entry": 1, f"{role} entry step": steps}


def _add(total: dict[str, float], more: dict[str, float], times: float) -> None:
    for name, count in more.items():
        total[name] = total.get(name, 0) + count * times
