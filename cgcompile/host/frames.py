"""A data frame as the array of states that a batch takes. pandas is not imported: a frame is whatever has `columns`."""

from collections.abc import Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cgcompile.host.evidence import as_reading
from cgcompile.model.errors import EvidenceError, nearest
from cgcompile.model.job import Job
from cgcompile.model.network import Floats, Network
from cgcompile.readers.matching import MISSING, UNKNOWN, Names, States, is_missing


def states_of_frame(frame: Any, job: Job) -> tuple[NDArray[np.int32], Floats]:
    """A column for each discrete variable, and for each Gaussian input. One that the frame lacks has no readings."""
    network, labels = job.network, list(frame.columns)
    states = np.full((len(frame), len(network.discrete)), MISSING, np.int32)
    readings = np.full((len(frame), len(job.sensors)), np.nan)
    for label, variable in zip(labels, _variables(labels, network), strict=True):
        cells, name = np.asarray(frame[label]), network.variables[variable].name
        if variable in network.discrete:
            lookup = States(network.variables[variable], job.bounds.get(variable), decimal_comma=False)
            states[:, variable] = _column(cells, lookup, network, variable)
        elif variable in job.sensors:
            numbers = cells if cells.dtype.kind in "fiu" else [as_reading(name, cell) for cell in cells.tolist()]
            readings[:, job.sensors.index(variable)] = numbers
        elif not all(map(is_missing, cells)):
            raise EvidenceError(f"{name!r} is not an input of this model: add it to inputs")
    return states, readings


def _variables(labels: list[Any], network: Network) -> list[int]:
    """The variable of each column."""
    names = Names(list(network.index))
    found = [names.candidates(str(label)) for label in labels]
    in_order = list(network.discrete)
    if all(isinstance(label, Integral) for label in labels) and labels == in_order:  # the labels of an unnamed array
        if all(found) and found != [[variable] for variable in in_order]:
            advice = "make them strings if they are names, or pass frame.to_numpy()"
            raise EvidenceError(f"the column labels could be the variables' names or their positions: {advice}")
        return in_order
    column_of: dict[int, Any] = {}
    for label, candidates in zip(labels, found, strict=True):
        if len(candidates) != 1:
            known = nearest(str(label), network.index)
            raise EvidenceError(f"column {label!r} is not a variable ({known}): rename it or drop it")
        if candidates[0] in column_of:
            name = network.variables[candidates[0]].name
            raise EvidenceError(f"columns {column_of[candidates[0]]!r} and {label!r} are both {name!r}")
        column_of[candidates[0]] = label
    return list(column_of)


def _column(cells: NDArray[Any], lookup: States, network: Network, variable: int) -> NDArray[np.int32]:
    """A column holds what `infer` takes or, like an array, the positions of states. If both fit, they must agree."""
    name, size = network.variables[variable].name, network.sizes[variable]
    keys = cells if cells.dtype.kind != "O" else np.array([repr(cell) for cell in cells])
    _, rows, distinct = np.unique(keys, return_index=True, return_inverse=True)
    values = list(cells[rows])
    as_values = [lookup.of_value(value) for value in values]
    as_positions = [_position(value, size) for value in values]

    def first(flags: Sequence[bool]) -> tuple[int, Any]:
        row = int(rows[flags].min())
        return row, cells[row].item() if isinstance(cells[row], np.generic) else cells[row]

    if UNKNOWN in as_values and UNKNOWN in as_positions:
        if as_positions.count(UNKNOWN) < as_values.count(UNKNOWN):
            row, value = first([state == UNKNOWN for state in as_positions])
            raise EvidenceError(f"row {row}: {name!r} has {size} states, so its position cannot be {value!r}")
        row, value = first([state == UNKNOWN for state in as_values])
        raise EvidenceError(f"row {row}: {lookup.problem_of_value(value)}")
    if UNKNOWN not in as_values + as_positions and as_values != as_positions:
        row, value = first([one != other for one, other in zip(as_values, as_positions, strict=True)])
        advice = "make the column strings if it holds names or readings, or pass an array of positions"
        raise EvidenceError(f"row {row}: {value!r} could be a value of {name!r} or the position of a state: {advice}")
    return np.array(as_positions if UNKNOWN in as_values else as_values, np.int32)[distinct]


def _position(value: Any, size: int) -> int:
    if is_missing(value):
        return MISSING
    if isinstance(value, bool) or not isinstance(value, Real):
        return UNKNOWN
    position = float(value)
    return int(position) if position.is_integer() and MISSING <= position < size else UNKNOWN
