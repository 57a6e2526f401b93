"""C identifiers and comments from users' text."""

import re
import unicodedata
from collections.abc import Iterable

from cgcompile.c import reserved
from cgcompile.model.errors import OptionError

_SIGNS = {"<=": "LE", ">=": "GE", "<": "LT", ">": "GT", "=": "EQ", "+": "PLUS", "%": "PCT", "~": "NOT", "°": "DEG"}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_LONGEST = 54  # C99 tells identifiers apart by their first 63 characters


def word(text: str) -> str:
    """The letters and digits of `text`, in ASCII, with single underscores between them."""
    text = _SIGN.sub(lambda sign: f"_{_SIGNS[sign[0]]}_", re.sub(r"^-(?=\.?\d)", "MINUS_", text))
    letters = (c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    spelled = "".join(c if c.isascii() or not c.isalnum() else f"_U{ord(c):04X}_" for c in letters)
    return re.sub("[^A-Za-z0-9]+", "_", spelled).strip("_")


def model_name(given: str | None, fallback: str, package: str | None = None, is_filter: bool = False) -> str:
    """The prefix of files and symbols: as given, if that is safe, or else made from `fallback`."""
    if given is None:
        name = word(fallback).lower()[:24].rstrip("_") or "model"
        return f"model_{name}" if name[0].isdigit() or reserved.owner(name, package, is_filter) else name
    if not re.fullmatch("[A-Za-z][A-Za-z0-9_]{0,39}", given):
        raise OptionError(f"name {given!r} must be a letter and then up to 39 letters, digits or underscores")
    if owner := reserved.owner(given, package, is_filter):
        raise OptionError(f"name {given!r} would clash with {owner}: choose another")
    return given


def identifier(prefix: str, *parts: str) -> str:
    """The prefix and the words of each part, short enough to be numbered."""
    return "_".join([prefix, *(word(part) or "X" for part in parts)])[:_LONGEST].rstrip("_")


class Unused:
    """Called with a stem, it gives that stem or a numbered one that it has not given before."""

    def __init__(self, taken: Iterable[str]) -> None:
        self.taken = set(taken)
        self._next_number: dict[str, int] = {}

    def __call__(self, stem: str) -> str:
        name = stem
        while name in self.taken:
            self._next_number[stem] = self._next_number.get(stem, 1) + 1
            name = f"{stem}_{self._next_number[stem]}"
        self.taken.add(name)
        return name


def constants(prefix: str, paths: Iterable[tuple[str, ...]], taken: Iterable[str]) -> dict[tuple[str, ...], str]:
    """A distinct upper-case identifier for each path of names. Names that need no cleaning keep the plain form."""
    unused = Unused(taken)
    result = {
        path: unused(identifier(prefix, *path).upper())
        for path in sorted(paths, key=lambda path: any(word(part) != part for part in path))
    }
    # Those that other headers define are numbered last, so that they displace no other constant.
    unused.taken |= reserved.constants()
    return {path: unused(name) if name in reserved.constants() else name for path, name in result.items()}


def comment(text: str, longest: int = 80) -> str:
    """`text` as it can stand inside a C comment: one line of ASCII that cannot end it, nest or form a trigraph."""
    text = text if len(text) <= longest else text[: longest - 3] + "..."
    escaped = text.encode("unicode_escape").decode("ascii")
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=[*/])|(?<=\?)(?=\?)", " ", escaped)
