"""The struct that holds all of a call's memory."""

from collections.abc import Mapping
from dataclasses import dataclass

from cgcompile.arithmetic.record import Number
from cgcompile.machine.interface import Interface, cell_struct
from cgcompile.machine.structs import Member, Scalar, Struct, signed
from cgcompile.schedule.plan import Plan


@dataclass(frozen=True)
class Workspace:
    """The plain pass, the wide pass and the search never run at once, so they share `cells`."""

    types: tuple[Struct, ...]  # that the header declares for it, with its own last
    cells: Struct
    counts: Mapping[str, int]  # the cells, by the role of their arithmetic
    cell_bytes: Mapping[str, int]  # likewise, the size of one
    exponent_bytes: int

    @property
    def struct(self) -> Struct:
        """NAME_workspace_t."""
        return self.types[-1]


def wide_number(interface: Interface, number: Number) -> Struct:
    """The type of a number in wide arithmetic."""
    return cell_struct(number.wide) if number.wide.words else interface.scaled


def workspace(
    interface: Interface, number: Number, scratch: Mapping[Plan, int], search: Struct | None, registers: int
) -> Workspace:
    """The workspace of these plans, each of whose fast pass also needs some `scratch` cells."""
    counts = {"plain": 0, "wide": 0}
    for plan, extra in scratch.items():
        if plan.thresholds or not number.plain:
            counts[number.fastest.role] = max(counts[number.fastest.role], plan.memory.cells + extra)
        if plan.needs_wide:
            counts["wide"] = max(counts["wide"], plan.memory.cells)
    # Likelihoods have any exponent, and a search keeps them in the same type.
    exponent = 4 if interface.job.soft else max((plan.exponent_bytes for plan in scratch if plan.needs_wide), default=4)
    real, value = Scalar(number.mantissa.c_type, number.bytes), wide_number(interface, number)
    wide, types = Member(value, "wide", counts["wide"]), [value] * bool(number.wide.words)
    cell_bytes = {"plain": real.bytes, "wide": 4 * len(number.wide.words) or 2 * real.bytes}
    if exponent < 4:
        arrays = (Member(real, "mantissa", counts["wide"]), Member(signed(exponent), "exponent", counts["wide"]))
        types.append(Struct("NAME_cells_t", arrays, "The workspace's cells in wide arithmetic."))
        wide, cell_bytes["wide"] = Member(types[-1], "wide", 1), real.bytes + exponent
    members = [Member(real, "plain", counts["plain"]), wide, *([Member(search, "search")] if search else [])]
    cells = Struct("", tuple(member for member in members if member.length != 0), union=True)
    whole = Struct(
        "NAME_workspace_t",
        (Member(cells, "cells"), Member(interface.state, "registers", registers)),
        "It needs no initialising, and holds nothing between calls.",
    )
    return Workspace((*types, *filter(None, [search]), whole), cells, counts, cell_bytes, exponent)
