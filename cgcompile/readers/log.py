"""Evidence logs: a column for each input, a row for each case."""

import difflib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, compress, cycle
from operator import getitem

import numpy as np
from numpy.typing import NDArray

from cgcompile.model import limits
from cgcompile.model.errors import EvidenceError, nearest
from cgcompile.model.network import Floats, Network
from cgcompile.readers.log_layout import Header, find_header, rows_below
from cgcompile.readers.matching import MISSING, UNKNOWN, Names, Vocabulary
from cgcompile.readers.source import Source, quoted

_COMPARED = 100  # extra columns that are compared with the inputs' names; each costs a pass over all of them
_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


@dataclass(frozen=True, eq=False)
class Log:
    """An evidence log. Rows are numbered from 0, and each has as many cells as `header`.

    states: a row for each case and a column for each discrete variable of the network; -1 where there is no reading.
    readings: the same for each Gaussian input; NaN where there is none.
    problems: why a row cannot be answered. Its states are all -1.
    lines: the line of the file on which each row starts.
    columns: the variable that each column of evidence was read as, by the column's position.
    """

    header: list[str]
    rows: list[list[str]]
    states: NDArray[np.int32]
    readings: Floats
    problems: dict[int, str]
    delimiter: str
    lines: list[int]
    columns: dict[int, int]
    notes: tuple[str, ...]


def read_log(
    path: str | os.PathLike[str],
    network: Network,
    inputs: Sequence[int],
    bounds: Mapping[int, tuple[float, ...]] | None = None,
) -> Log:
    """Read the readings of `inputs`. Raises `EvidenceError` if the file as a whole cannot be trusted.

    In the column of a variable in `bounds`, a number that names no state is a raw reading.
    """
    vocabulary = Vocabulary(network, bounds or {})
    source = Source(os.fsdecode(path), EvidenceError)
    text = source.read()
    variables = Names([variable.name for variable in network.variables])
    header = find_header(source, text, vocabulary, variables)
    columns = _input_columns(source, header, network, variables, inputs)
    rows, lines, blank = rows_below(source, text, header)
    if len(rows) * max(len(network.variables), len(header.cells)) > limits.CACHE_CELLS:
        raise source.error(0, f"rows times variables is past the limit of {limits.CACHE_CELLS:,}; split the log")
    cells, problems, short = _square(header.cells, rows)
    notes = _other_columns(source, header, vocabulary, set(inputs) - set(columns.values()), columns, rows)
    if blank:
        advice = "write NA in a row that is a case without readings"
        notes.append(f"{source.place(blank[0])}: skipped {_counted(len(blank))} of blank cells; {advice}")
    if short:
        advice = "the last cells are taken as blank"
        notes.append(f"{source.place(lines[short[0]])}: {_counted(len(short))} shorter than the header; {advice}")

    lookups = [vocabulary.states(variable, header.delimiter) for variable in columns.values()]
    evidence: Iterator[str] = chain.from_iterable(rows)
    if len(columns) < len(cells):
        evidence = compress(evidence, cycle([column in columns for column in range(len(cells))]))
    found = np.fromiter(map(getitem, cycle(lookups), evidence), np.int32).reshape(len(rows), len(columns))
    unknown, positions = found == UNKNOWN, list(columns)
    for row in np.flatnonzero(unknown.any(axis=1)).tolist():
        first = int(unknown[row].argmax())
        problems.setdefault(row, lookups[first].problem(rows[row][positions[first]]))
    notes += [f"{source.label}: {doubt}" for lookup in lookups if (doubt := lookup.doubt())]
    if unread := np.flatnonzero((found == MISSING).all(axis=1)).tolist():
        notes.append(f"{source.place(lines[unread[0]])}: {_counted(len(unread))} without any reading")
    found[list(problems)] = MISSING
    states = np.full((len(rows), len(network.variables)), MISSING, np.int32)
    states[:, list(columns.values())] = found
    sensors = [variable for variable in inputs if variable not in network.discrete]
    readings = np.full((len(rows), len(sensors)), np.nan)
    for (column, variable), lookup in zip(columns.items(), lookups, strict=True):
        if variable in sensors:
            read = np.flatnonzero(states[:, variable] != MISSING)
            readings[read, sensors.index(variable)] = [lookup.reading(rows[row][column]) for row in read.tolist()]
    discrete, problems = states[:, : len(network.discrete)], dict(sorted(problems.items()))
    return Log(cells, rows, discrete, readings, problems, header.delimiter, lines, columns, tuple(notes))


def _counted(rows: int) -> str:
    return f"{rows:,} row{'s' * (rows > 1)}"


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(quoted, names[:8])) + f" and {len(names) - 8} more" * (len(names) > 8)


def _input_columns(
    source: Source, header: Header, network: Network, variables: Names, inputs: Sequence[int]
) -> dict[int, int]:
    for name in filter(network.left_out.__contains__, map(str.strip, header.cells)):
        raise source.error(header.line, f"column {quoted(name)} {network.left_out[name]}; rename it or delete it")
    wanted = set(inputs)
    column_of: dict[int, int] = {}
    for column, variable in header.named.items():
        cell = header.cells[column]
        if len(found := variables.candidates(cell)) > 1:
            choices = " or ".join(quoted(network.variables[i].name) for i in found)
            raise source.error(header.line, f"column {quoted(cell)} could be variable {choices}")
        if variable in wanted and column_of.setdefault(variable, column) != column:
            name = quoted(network.variables[variable].name)
            raise source.error(header.line, f"columns {column_of[variable] + 1} and {column + 1} are both {name}")
    if not column_of:
        cell = header.cells[min(header.named)]
        known = nearest(cell, [network.variables[variable].name for variable in inputs])
        raise source.error(
            header.line, f"no column is an input; {quoted(cell)} is a variable, but not an input; {known}"
        )
    return {column: variable for variable, column in column_of.items()}


def _is_blank(rows: list[list[str]], column: int) -> bool:
    return not any(row[column].strip() for row in rows if column < len(row))


def _square(header: list[str], rows: list[list[str]]) -> tuple[list[str], dict[int, str], list[int]]:
    """Give every row the header's width, less trailing empty columns. Return that header, long rows and short rows."""
    width = len(header)
    while not header[width - 1].strip() and _is_blank(rows, width - 1):
        width -= 1
    long, short = {}, []
    for number, row in enumerate(rows):
        if len(row) > width:
            if any(map(str.strip, row[width:])):
                long[number] = f"the row has {len(row)} cells, but the header has {width}"
            del row[width:]
        elif len(row) < width:
            short.append(number)
            row += [""] * (width - len(row))
    return header[:width], long, short


def _other_columns(
    source: Source,
    header: Header,
    vocabulary: Vocabulary,
    absent: set[int],
    columns: dict[int, int],
    rows: list[list[str]],
) -> list[str]:
    """Return notes on the columns that are not evidence. Refuse one that is plainly a misspelled input."""
    place, notes = source.place(header.line), []
    if unused := [header.cells[column] for column in header.named if column not in columns]:
        notes.append(f"{place}: not among the inputs, so passed through and not used as evidence: {_listed(unused)}")
    extra = {
        column: cell.strip()
        for column, cell in enumerate(header.cells)
        if column not in header.named and (cell.strip() or not _is_blank(rows, column))
    }
    named = vocabulary.network.variables
    by_name = {named[variable].name.casefold(): variable for variable in sorted(absent)}
    for column, cell in list(extra.items())[:_COMPARED]:
        plain = _UNIT.sub("", cell[:200]).casefold()
        for match in difflib.get_close_matches(plain, by_name, n=1, cutoff=0.5):
            states = vocabulary.states(by_name[match], header.delimiter)
            readings = [state for row in rows[:1000] if (state := states[row[column]]) != MISSING]
            fits = 2 * readings.count(UNKNOWN) < len(readings)
            close = difflib.SequenceMatcher(None, plain, match).ratio() >= 0.75
            problem = f"column {quoted(cell)} is not a variable; nearest: {quoted(named[by_name[match]].name)}"
            if fits and close:
                advice = "whose states it holds; correct its name or, if it is not evidence, give it a different one"
                raise source.error(header.line, f"{problem}, {advice}")
            if fits or close:
                notes.append(f"{place}: {problem}, which has no column")
    if extra:
        notes.append(f"{place}: not variables, so passed through: {_listed(list(extra.values()))}")
    return notes
