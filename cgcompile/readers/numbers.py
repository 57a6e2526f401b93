"""The numbers of a table, with a way back from each to its line."""

import math
import re
from array import array
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from cgcompile.model.network import Floats

_CHUNK = re.compile(r".{1,65536}[^\s,()]*", re.DOTALL)  # a long table is never held as one list of words
_GROUP = re.compile(r"[^\n)]+|\n")
_SMALL_EXPONENT = re.compile(r"-0*+\d{3}")
_POSITIVE = re.compile(r"\+?[0.]*+[1-9]")


def number(word: str) -> float:
    """Return the value of a word, or NaN if it has none."""
    try:
        return math.nan if "_" in word else float(word)
    except ValueError:
        return math.nan


def vanishes(word: str) -> bool:
    """Whether a word is a positive number that double precision rounds to zero, such as 1e-400."""
    return number(word) == 0 and bool(_POSITIVE.match(word))


def count(word: str) -> int | None:
    """Return the value of a word that is a count or an index."""
    return int(word) if word.isdecimal() and len(word) < 100 else None


def _words(text: str) -> list[str]:
    return text.replace(",", " ").replace("(", " ").replace(")", " ").split()


class Numbers:
    """Numbers separated by spaces, commas or parentheses. A word that is not a number, or vanishes, is held as NaN."""

    def __init__(self, text: str = "", line: int = 0) -> None:
        self._values = array("d")
        self._stretches: list[tuple[str, int]] = []
        self.add(text, line)

    def __len__(self) -> int:
        return len(self._values)

    def add(self, text: str, line: int) -> int:
        """Append the numbers of `text`, which starts on `line`, and return how many it held."""
        before = len(self._values)
        self._stretches.append((text, line))
        for chunk in _CHUNK.findall(text):
            words = _words(chunk)
            if _SMALL_EXPONENT.search(chunk) or "0" * 200 in chunk:  # nothing vanishes without one of these
                words = ["nan" if vanishes(word) else word for word in words]
            try:
                self._values.fromlist(list(map(number if "_" in chunk else float, words)))
            except ValueError:
                self._values.extend(map(number, words))
        return len(self._values) - before

    @property
    def values(self) -> Floats:
        return np.frombuffer(self._values)

    def spelled(self, word: str) -> NDArray[np.bool_]:
        """Flag the places that hold `word`, in any letter case."""
        return np.array([one.lower() == word for text, _ in self._stretches for one in _words(text)], dtype=bool)

    def groups(self) -> Iterator[tuple[int, int, list[str]]]:
        """Yield the first index, the line and the words of each line or parenthesis. For messages: it is slow."""
        first = 0
        for text, line in self._stretches:
            for match in _GROUP.finditer(text):
                line += match[0] == "\n"
                if words := _words(match[0]):
                    yield first, line, words
                    first += len(words)

    def find(self, index: int) -> tuple[int, str]:
        """Return the line and the spelling of a number. Past the end, that is the last line and nothing."""
        line = self._stretches[-1][1]
        for first, line, words in self.groups():
            if index < first + len(words):
                return line, words[index - first]
        return line, ""

    @property
    def advice(self) -> str:
        """A clause for a message about a wrong count, if decimal commas are the likely cause."""
        commas = any(re.search(r"\b0,\d", text) and "." not in text for text, _ in self._stretches)
        return "; write decimals with a point, not a comma" if commas else ""
