"""The one scanner of the text formats.

Comments are blanked once. A reader then takes single tokens where structure matters, and whole stretches of text
where it does not, so that a table costs one regex match and not one for each number.
"""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

from cgcompile.model import limits
from cgcompile.model.errors import Error
from cgcompile.readers.source import Source, quoted

C_COMMENTS = r"//[^\n]*|/\*.*?(?:\*/|\Z)"

_STRING = r'"(?:[^"\\]++|\\.)*+"'
_TOKEN = re.compile(rf'\s*+({_STRING}|[^\s"(){{}}\[\];:,=|]++|.?)', re.DOTALL)
_SPACE = re.compile(r"\s*")
_LIST_ITEM = re.compile(rf'{_STRING}|[^\s,"]+|,', re.DOTALL)
_FIELD_ITEM = re.compile(rf'{_STRING}|[^\s,"()]+', re.DOTALL)
_FIELD_ENTRY = re.compile(rf'({_STRING}|[^\s,"()]+)|,(?=\s*+[,)])|\((?=\s*+,)', re.DOTALL)
_ESCAPE = re.compile(r'\\(?:\n[ \t]*|(["\\]))')


@cache
def _stretch(stops: str) -> re.Pattern[str]:
    return re.compile(rf'(?:[^"{re.escape(stops)}]++|{_STRING})*+', re.DOTALL)


def unquote(token: str) -> str:
    """Return a token without its quotes, escapes and line continuations."""
    return _ESCAPE.sub(r"\1", token[1:-1]) if token.startswith('"') else token


def names(text: str, expected: int | None = None) -> list[str]:
    """Split a list of quoted or bare names at commas and spaces.

    Bare names may hold spaces where splitting at commas alone gives the `expected` count.
    """
    if '"' in text:
        return [unquote(item) for item in _LIST_ITEM.findall(text) if item != ","]
    words = text.replace(",", " ").split()
    if expected is not None and len(words) > expected == text.count(",") + 1:
        return [" ".join(part.split()) for part in text.split(",")]
    return words


class Field(NamedTuple):
    """The value of a `key = value;` statement, and the line on which the value starts."""

    line: int
    text: str

    @property
    def items(self) -> list[str]:
        """The words and strings of the value, however its parentheses group them."""
        return [unquote(item) for item in _FIELD_ITEM.findall(self.text)]

    @property
    def entries(self) -> list[str | None]:
        """The items, and None in each place that a list with commas leaves empty, as in `(a, , c)`."""
        return [unquote(item) if item else None for item in _FIELD_ENTRY.findall(self.text)]


class Scanner:
    """A cursor in a file's text. `comments` is a regex for the format's comments."""

    def __init__(self, source: Source, text: str, comments: str) -> None:
        self.source = source
        self._text = re.sub(rf"{_STRING}?|{comments}", self._blank, text, flags=re.DOTALL)
        self._position = 0
        self._counted = 0
        self._line = 1

    def _blank(self, match: re.Match[str]) -> str:
        found = match[0]
        if found.startswith("/*") and not found.endswith("*/"):
            raise self.source.error(match.string.count("\n", 0, match.start()) + 1, "this comment is never closed")
        return found if found.startswith('"') else " " + "\n" * found.count("\n")

    def _match(self, pattern: re.Pattern[str]) -> re.Match[str]:
        match = pattern.match(self._text, self._position)
        assert match, "every pattern of the scanner can match the empty string"
        return match

    @property
    def line(self) -> int:
        """The line of the next token. Reading it moves the cursor up to that token."""
        self._position = self._match(_SPACE).end()
        self._line += self._text.count("\n", self._counted, self._position)
        self._counted = self._position
        return self._line

    def unexpected(self, wanted: str) -> Error:
        token = self.peek()
        found = {"": "the end of the file", '"': "a quotation mark that is never closed"}.get(token) or quoted(token)
        return self.source.error(self.line, f"expected {wanted}, found {found}")

    def peek(self) -> str:
        """Return the next token, which is empty at the end of the file."""
        return self._match(_TOKEN)[1]

    def accept(self, *words: str) -> str:
        """Take and return the next token if, in lower case, it is one of `words`."""
        match = self._match(_TOKEN)
        word = match[1].lower()
        if word not in words:
            return ""
        self._position = match.end()
        return word

    def expect(self, *words: str) -> str:
        word = self.accept(*words)
        if not word:
            raise self.unexpected(" or ".join(map(repr, words)))
        return word

    def name(self) -> str:
        """Take a bare or quoted word."""
        match = self._match(_TOKEN)
        if match[1] in '"(){}[];:,=|':
            raise self.unexpected("a name")
        self._position = match.end()
        return unquote(match[1])

    def until(self, stops: str) -> str:
        """Take the text up to the next of the characters `stops` that is outside quotes."""
        match = self._match(_stretch(stops))
        self._position = match.end()
        if self._text.startswith('"', self._position):
            raise self.source.error(self.line, "a quotation mark, here or above, is never closed")
        return match[0]

    def through(self, end: str) -> str:
        """Take the text up to the character `end`, and that character. No brace or semicolon may come first."""
        text = self.until(end + "{};")
        if not self._text.startswith(end, self._position):
            raise self.unexpected(repr(end))
        self._position += 1
        return text

    def rest(self) -> str:
        """Take all the text that is left."""
        text, self._position = self._text[self._position :], len(self._text)
        return text

    def block(self) -> Iterator[int]:
        """Step through a block in braces: yield the line of each statement, for the caller to take."""
        self.expect("{")
        while True:
            line = self.line
            following = self._text[self._position : self._position + 1]
            if not following:
                raise self.unexpected("'}'")
            if following not in "};":
                yield line
                continue
            self._position += 1
            if following == "}":
                return

    def fields(self, owner: str, *wanted: str, other: Callable[[], None] | None = None) -> dict[str, Field]:
        """Take a block of `key = value;` statements, and return the `wanted` ones, by their keys in lower case.

        Any other statement is skipped, or taken by `other`.
        """
        found: dict[str, Field] = {}
        for line in self.block():
            key = self.accept(*wanted)
            if key in found:
                raise self.source.error(line, f"variable {quoted(owner)}: {key!r} is given twice")
            if key and self.accept("="):
                found[key] = Field(self.line, self.until(";{}").rstrip())
            else:
                (other or self.skip)()
        return found

    def skip(self) -> None:
        """Pass over one statement: up to its semicolon, or to the end of its block."""
        depth = 0
        while True:
            self.until("{}" if depth else "{};")
            if not depth and self.peek() == "}":
                return
            depth += {"{": 1, "}": -1, ";": 0}[self.expect("}", "{") if depth else self.expect(";", "{")]
            if depth > limits.NESTING:
                raise self.source.error(self.line, f"blocks are nested deeper than the limit of {limits.NESTING}")
            if not depth:
                return
