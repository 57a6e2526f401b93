"""From what a person or a spreadsheet wrote in a cell, or a program passed, to the name that it means."""

import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cgcompile.model.errors import nearest
from cgcompile.model.network import Network, Variable
from cgcompile.readers.intervals import state_of_reading
from cgcompile.readers.numbers import number
from cgcompile.readers.source import quoted

MISSING = -1
UNKNOWN = -2

_NO_READING = {"", "?", "*", "na", "n/a", "#n/a", "<na>", "nan", "null"}
_FAR_LIKELIER = 12.5  # as a natural logarithm: a mean, against five standard deviations from it
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")


def _fold(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def is_missing(value: object) -> bool:
    """Whether a value is None, a NaN or `pandas.NA`. Each is told by how it prints, as it is in a log."""
    return value is None or (not isinstance(value, str) and _fold(str(value)) in _NO_READING)


def _as_reading(value: Any) -> float:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return math.nan


class Names:
    """Finds a name as it is spelled or, failing that, in any letter case and spacing."""

    def __init__(self, names: Sequence[str]) -> None:
        self._exact = {name: position for position, name in enumerate(names)}
        self._folded = defaultdict(list)
        for position, name in enumerate(names):
            self._folded[_fold(name)].append(position)

    def exactly(self, text: str) -> int | None:
        return self._exact.get(unicodedata.normalize("NFC", text))

    def candidates(self, text: str) -> list[int]:
        exact = self._exact.get(text, self._exact.get(text.strip()))
        return self._folded.get(_fold(text), []) if exact is None else [exact]


class States(dict[str, int]):
    """Maps a cell to the position of a state, `MISSING` or `UNKNOWN`, and remembers the answer.

    With `bounds`, a number that is not the name of a state is a raw reading.
    """

    def __init__(self, variable: Variable, bounds: Sequence[float] | None, decimal_comma: bool) -> None:
        self._variable = variable
        self._title = quoted(variable.name)
        self._bounds = bounds
        self._decimal_comma = decimal_comma
        self._names = Names(variable.states)
        self._problems: dict[str, str] = {}
        self._by_value = defaultdict(list)
        for position, state in enumerate(variable.states):
            if math.isfinite(value := number(state)):
                self._by_value[value].append(position)

    def _candidates(self, cell: str) -> list[int]:
        """A spreadsheet turns the state 1 into 1.0 or 1,0, and 1000 into 1,000 or 1.000."""
        if found := self._names.candidates(cell):
            return found
        values = {number(cell.replace(",", "."))}
        if grouped := _THOUSANDS.fullmatch(cell.strip()):
            values.add(number(cell.replace(grouped[1], "")))
        positions = {position for value in values for position in self._by_value.get(value, [])}
        if (state := self._interval(cell)) is not None:
            positions.add(state)
        return sorted(positions)

    def reading(self, cell: str) -> float:
        """A cell as a number, or else NaN."""
        text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-")
        return number(text.replace(",", ".") if self._decimal_comma else text)

    def _interval(self, cell: str) -> int | None:
        return state_of_reading(self._bounds, self.reading(cell)) if self._bounds else None

    def doubt(self) -> str | None:
        """Name a cell that was taken as a state's name, though as a raw reading it would be another state."""
        for cell, state in self.items() if self._bounds else ():
            if state >= 0 and self._interval(cell) not in (None, state):
                return (
                    f"{quoted(cell)} is taken as the name of a state of {quoted(self._variable.name)}, not as a reading"
                )
        return None

    def __missing__(self, cell: str) -> int:
        found = self._candidates(cell)
        self[cell] = _only(found, _fold(cell) in _NO_READING)
        return self[cell]

    def of_value(self, value: object) -> int:
        """Map what a program passed as a cell would be, but with no allowance for typing or for a locale.

        So a string is spelled exactly, unless it is a number, and a number within the bounds is a raw reading.
        """
        return MISSING if value is None else _only(self._candidates_of_value(value), is_missing(value))

    def _candidates_of_value(self, value: object) -> list[int]:
        text = str(value)
        if (state := self._names.exactly(text)) is not None:
            return [state]
        if self._bounds and (state := state_of_reading(self._bounds, _as_reading(value))) is not None:
            return [state]
        return self._by_value.get(number(text)) or ([] if isinstance(value, str) else self._names.candidates(text))

    def problem_of_value(self, value: object) -> str:
        """Say why a value is `UNKNOWN`."""
        shown = quoted(value) if isinstance(value, str) else str(value)[:80]
        problem = self._problem(shown, self._candidates_of_value(value), _as_reading(value))
        return problem or f"{self._title} has no state {shown} ({nearest(str(value)[:200], self._variable.states)})"

    def problem(self, cell: str) -> str:
        """Say why a cell is `UNKNOWN`."""
        if cell not in self._problems:
            text = cell.strip()
            self._problems[cell] = (
                self._problem(quoted(text), self._candidates(cell), self.reading(cell))
                or f"{self._title} has no state {quoted(text)}; {nearest(text[:200], self._variable.states)}"
            )
        return self._problems[cell]

    def _problem(self, shown: str, found: list[int], reading: float) -> str | None:
        """What is wrong with something that fits several states, or is a raw reading."""
        name, states = self._title, self._variable.states
        if found:
            return f"{shown} could be state {' or '.join(quoted(states[i]) for i in found)} of {name}"
        if self._bounds and not math.isnan(reading):
            return f"the reading {shown} of {name} is outside its bounds, {self._bounds[0]:g} to {self._bounds[-1]:g}"
        return None


def _only(found: list[int], no_reading: bool) -> int:
    """A state that has the name of a missing reading is still that state."""
    return found[0] if len(found) == 1 else MISSING if no_reading and not found else UNKNOWN


class Readings(States):
    """The same for a Gaussian sensor, any of whose readings counts as its first state."""

    def __init__(self, variable: Variable, decimal_comma: bool) -> None:
        super().__init__(variable, None, decimal_comma)

    def _candidates(self, cell: str) -> list[int]:
        return [0] * (math.isfinite(self.reading(cell)) and not self._may_be_thousands(cell))

    def _may_be_thousands(self, cell: str) -> bool:
        """Whether a cell such as 3,700 fits the sensor far better as 3700. Nothing else could tell the two apart."""
        if not (self._decimal_comma and _THOUSANDS.fullmatch(cell.strip())):
            return False
        literal, whole = (self._variable.log_densities(self.reading(cell) * scale).max() for scale in (1, 1000))
        return bool(whole > literal + _FAR_LIKELIER)

    def problem(self, cell: str) -> str:
        if self._may_be_thousands(cell):
            return f"the reading {quoted(cell.strip())} of {self._title} seems to have a thousands mark; remove it"
        return f"{self._title} is a Gaussian sensor, and {quoted(cell.strip())} is not a finite number"


@dataclass(frozen=True)
class Vocabulary:
    """What the cells of a log may hold: the network's states, and raw readings of the variables in `bounds`."""

    network: Network
    bounds: Mapping[int, tuple[float, ...]]

    def states(self, variable: int, delimiter: str) -> States:
        if variable not in self.network.discrete:
            return Readings(self.network.variables[variable], delimiter != ",")
        return States(self.network.variables[variable], self.bounds.get(variable), delimiter != ",")
