"""A kernel's loops as a chip runs them: each counts down, and moves the pointers by constants.

A C compiler would do this too, but in ways that cannot be foreseen, and with a register for each level of each pointer.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from cgcompile.machine.operations import (
    Advance,
    GateRow,
    IfAllowed,
    Load,
    Loop,
    Operation,
    Place,
    Point,
    Repeat,
    Step,
    Store,
    each,
    places,
)


def stepped(body: Sequence[Operation]) -> tuple[Operation, ...]:
    """The same body with no index that changes. A row of gates is found once, at the start."""
    strides: dict[str, dict[str, int]] = {}
    rows: dict[Place, str] = {}
    for operation, _, _ in each(body):
        for place in places(operation):
            for term in place.terms:
                if isinstance(term, GateRow):
                    rows.setdefault(replace(place, offset=0), f"gate{len(rows)}")
                elif isinstance(term, Step):
                    strides.setdefault(str(term.code), {})[str(place.base)] = term.stride
    steps, _ = _stepped(body, strides, rows)
    return (*(Point(name, place, constant=True) for place, name in rows.items()), *steps)


def _stepped(
    body: Sequence[Operation], strides: Mapping[str, Mapping[str, int]], rows: Mapping[Place, str]
) -> tuple[list[Operation], Counter[str]]:
    """Returns the operations, and how far they leave each pointer ahead of where it was."""
    steps: list[Operation] = []
    ahead: Counter[str] = Counter()
    for operation in body:
        if isinstance(operation, Loop):
            counter, count = str(operation.counter), operation.count
            inside, overshoot = _stepped(operation.body, strides, rows)
            own = strides.get(counter, {})
            if operation.code is not None:  # a body that may be skipped must leave the pointers as it found them
                inside = [IfAllowed(str(operation.code), counter, count, (*inside, *_moves({}, overshoot)))]
                overshoot = Counter()
            steps.append(Repeat(counter, count, (*inside, *_moves(own, overshoot))))
            ahead.update({pointer: count * stride for pointer, stride in own.items()})
        elif isinstance(operation, Load | Store):
            place = operation.place
            pointer = rows.get(replace(place, offset=0)) or str(place.base)
            steps.append(replace(operation, place=Place(pointer, place.offset - ahead[pointer])))
        else:
            steps.append(operation)
    return steps, ahead


def _moves(strides: Mapping[str, int], overshoot: Counter[str]) -> list[Operation]:
    moves = {pointer: strides.get(pointer, 0) - overshoot[pointer] for pointer in (*strides, *overshoot)}
    return [Advance(pointer, cells) for pointer, cells in moves.items() if cells]
