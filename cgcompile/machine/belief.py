"""The constants through which the runtime finds the parts of a filter's belief. docs/filters.md has the format."""

import itertools
import math
from dataclasses import dataclass

import numpy as np

from cgcompile.machine.data import Array, Named, Record
from cgcompile.machine.structs import Member, Struct, unsigned
from cgcompile.machine.symbols import Symbols
from cgcompile.model import limits
from cgcompile.schedule.plan import Plan

_BEGINS_PART, _UNUSED = 0x8000, 0xFFFF  # as in runtime_c/cgc_saved.h
_MIXER = 0x9E3779B1  # as in runtime_c/cgc_filter.h


@dataclass(frozen=True)
class BeliefArrays:
    """What the runtime reads by name."""

    arrays: tuple[Array, ...]
    types: tuple[Struct, ...]
    constants: dict[str, int]  # its CGC_ macros
    started: Named  # the register that says whether a step has been taken


def belief_arrays(plan: Plan, symbols: Symbols) -> BeliefArrays:
    """Those of a filter's one plan. Saved beliefs number the carried variables in the order of their names."""
    interface, job = symbols.interface, symbols.interface.job
    step, parts, sizes = job.transition, job.parts, job.network.sizes
    assert step and parts and interface.belief
    by_name = sorted(step.current, key=symbols.name)
    rank = {variable: place for place, variable in enumerate(by_name)}
    entries = [rank[variable] + _BEGINS_PART * (variable == group[0]) for group in parts.groups for variable in group]
    length = next(member.length or 0 for member in interface.belief.members if member.name == "layout")
    layout = np.array([len(entries), length, *entries, *[0] * (length - 2 - len(entries))], dtype="<u2")

    index, half = unsigned(2 if job.target.family == "avr" else 4), unsigned(2)
    part_members = (
        Member(index, "first", None, "among the belief's cells"),
        Member(index, "cells"),
        Member(index, "before", None, "where a step wants it among the workspace's"),
        Member(index, "after", None, "where the step leaves its next value"),
    )
    firsts = itertools.accumulate(interface.part_cells, initial=0)
    part_records = (
        Record((first, before.cells, symbols.buffer(before), symbols.buffer(after)), symbols.names(group))
        for (before, after), group, first in zip(plan.schedule.belief.items(), parts.groups, firsts, strict=False)
    )
    carried_members = (
        Member(index, "stride", None, "within its part"),
        Member(half, "part"),
        Member(half, "states"),
        Member(half, "variable", None, "its number in the header"),
        Member(half, "filed", None, "which of these has this place in the model's file"),
    )
    numbers = {variable: place for place, variable in enumerate(interface.variables)}
    places = {
        variable: (math.prod(sizes[later] for later in group[at + 1 :]), part)
        for part, group in enumerate(parts.groups)
        for at, variable in enumerate(group)
    }
    carried_records = (
        Record((*places.get(one, (1, _UNUSED)), sizes[one], numbers.get(one, 0), rank[filed]), symbols.name(one))
        for one, filed in zip(by_name, step.current, strict=True)
    )
    types = (
        Struct("cgc_part_t", part_members, "One part of the belief."),
        Struct("cgc_carried_t", carried_members, "A variable that the model carries from step to step."),
    )
    arrays = (
        Array("parts", types[0], tuple(part_records)),
        Array("carried", types[1], tuple(carried_records)),
        Array("layout", half, layout, "What a belief's own layout must be."),
    )
    constants = {
        "BELIEF_MODEL": step.carried,
        "FORMAT_1_MODEL": step.identity,
        "LAYOUT_CHECKSUM": _checksum(layout.view("<u4").tolist()),
        "BELIEF_REACH": limits.BELIEF_OCTAVES // len(parts.groups),
        "ONE_WHOLE_PART": int(parts.groups == (step.current,)),
    }
    return BeliefArrays(arrays, types, constants, symbols.key_slot(step.started))


def _checksum(words: list[int]) -> int:
    total = 0
    for word in words:
        high, low = divmod((total ^ word) * _MIXER % 2**32, 2**16)
        total = low << 16 | high
    return total
