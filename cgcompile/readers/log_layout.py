"""The shape of an evidence log: its delimiter, its header among any titles, and its rows."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import chain, islice

from cgcompile.model.errors import nearest
from cgcompile.readers.matching import UNKNOWN, Names, Vocabulary
from cgcompile.readers.source import Source, quoted

_DELIMITERS = ",;\t|"
_TITLE_LINES = 200  # the header is looked for this far down
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[,;\t ]*\n', re.IGNORECASE)
_END = "\0"  # no text holds this, so it comes back as a row of its own unless a quotation mark is open


@dataclass(frozen=True)
class Header:
    """A line that names variables. `named` maps the position of each such cell to the variable."""

    line: int
    delimiter: str
    cells: list[str]
    named: dict[int, int]

    @property
    def rank(self) -> tuple[int, int]:
        return len(set(self.named.values())), sum(bool(cell.strip()) for cell in self.cells)


def _split(line: str, delimiter: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    except csv.Error:
        return []


def find_header(source: Source, text: str, vocabulary: Vocabulary, variables: Names) -> Header:
    """Return the first line that names variables, unless it is a title above a line that names more."""
    hint = _EXCEL_HINT.match(text)
    delimiters = hint[1] if hint and hint[1] not in '" ' else _DELIMITERS
    lines = [match[0] for match in islice(re.finditer(r".*\n?", text), _TITLE_LINES)]
    best = None
    for number, line in enumerate(lines, start=1):
        readings = []
        for delimiter in delimiters:
            cells = _split(line, delimiter)
            named = {i: found[0] for i, cell in enumerate(cells) if (found := variables.candidates(cell))}
            readings.append(Header(number, delimiter, cells, named))
        header = max(readings, key=lambda reading: reading.rank)
        if header.named and (best is None or (header.rank > best.rank and not _is_data(line, best, vocabulary))):
            best = header
    if best is None:
        widest = max((_split(line, delimiter) for line in lines[:20] for delimiter in delimiters), key=len)
        first = next((cell.strip() for cell in widest if cell.strip()), None)
        if first is None:
            raise source.error(0, "is empty")
        problem = "no column is named after a variable (columns are separated by commas, semicolons or tabs)"
        raise source.error(0, f"{problem}; for {quoted(first)}, {nearest(first[:200], vocabulary.network.index)}")
    return best


def _is_data(line: str, header: Header, vocabulary: Vocabulary) -> bool:
    """States can be named as variables are, as in UAI models, so a row of data can look like a header."""
    cells = _split(line, header.delimiter)
    found = [vocabulary.states(v, header.delimiter)[cells[i]] for i, v in header.named.items() if i < len(cells)]
    return len(cells) <= len(header.cells) and UNKNOWN not in found and max(found, default=-1) >= 0


def rows_below(source: Source, text: str, header: Header) -> tuple[list[list[str]], list[int], list[int]]:
    """Return the rows that hold anything, the line of each, and the lines of the rows of blank cells."""
    below = islice(io.StringIO(text), header.line, None)
    reader = csv.reader(chain(below, [_END]), delimiter=header.delimiter, skipinitialspace=True)
    rows, lines, blank = [], [], []
    line = header.line + 1
    try:
        for row in reader:
            if any(map(str.strip, row)):
                rows.append(row)
                lines.append(line)
            elif len(row) > 1:
                blank.append(line)
            line = header.line + reader.line_num + 1
    except csv.Error:
        raise source.error(line, "a cell is too long, or a quotation mark is never closed") from None
    if rows[-1] != [_END]:
        raise source.error(lines[-1], "a quotation mark is never closed")
    return rows[:-1], lines[:-1], blank
