"""The ways in which files lay out a conditional table: flat, as keyed rows, or as one state for each row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from cgcompile.model.errors import Error
from cgcompile.readers.draft import Draft, Family
from cgcompile.readers.numbers import Numbers
from cgcompile.readers.reachable import Flags


def _reserve(draft: Draft, family: Family) -> None:
    draft.reserve(family.line, draft.title(family), family.shape)


def _wrong_count(draft: Draft, family: Family, numbers: Numbers, by_row: bool) -> Error:
    """Blame the first ragged line or parenthesis, if the others show that the file is laid out by rows."""
    groups = list(numbers.groups())
    ragged = [group for group in groups if len(group[2]) % family.width]
    cells = family.rows * family.width
    first, line = len(numbers), numbers.find(min(len(numbers), cells))[0]
    if ragged and 2 * len(ragged) <= len(groups):
        first, line, _ = ragged[0]
    elif first % family.width:
        by_row = False
    title = draft.title(family, first // family.width if by_row and first < cells else None)
    return draft.error(line, f"{title}: expected {cells:,} numbers in all, found {len(numbers):,}{numbers.advice}")


def _marked_rows(family: Family, numbers: Numbers, impossible: str | None) -> Flags | None:
    if impossible is None or not np.isnan(numbers.values).any():
        return None
    return np.asarray(numbers.spelled(impossible).reshape(family.rows, -1).all(axis=1))


def flat(
    draft: Draft, family: Family, numbers: Numbers, *, child_slowest: bool = False, impossible: str | None = None
) -> None:
    """Add a table given as one list. The last parent changes faster than the first.

    `impossible` is the format's word, if it has one, that fills a row whose parents' states cannot occur.
    """
    _reserve(draft, family)
    rows, width = family.rows, family.width
    if len(numbers) != rows * width:
        raise _wrong_count(draft, family, numbers, by_row=not child_slowest)
    if child_slowest:
        values = numbers.values.reshape(width, rows).T
        draft.table(family, values, lambda cell: numbers.find(cell % width * rows + cell // width))
    else:
        draft.table(family, numbers.values, numbers.find, _marked_rows(family, numbers, impossible))


def without_last_column(draft: Draft, family: Family, numbers: Numbers, *, impossible: str) -> None:
    """Add a flat table whose rows leave out their last number, which is one minus the rest."""
    _reserve(draft, family)
    width = family.width
    given = numbers.values.reshape(family.rows, width - 1)
    with np.errstate(all="ignore"):
        values = np.column_stack([given, (1 - given.sum(axis=1)).clip(0, 1)])
    draft.table(
        family, values, lambda cell: numbers.find(cell - cell // width), _marked_rows(family, numbers, impossible)
    )


def deterministic(
    draft: Draft,
    family: Family,
    line: int,
    results: Sequence[str],
    known: Mapping[str, int],
    *,
    impossible: str | None = None,
) -> None:
    """Add a table given as the child's state for each row. `known` holds the ways to name each state."""
    _reserve(draft, family)
    if len(results) != family.rows:
        raise draft.error(line, f"{draft.title(family)}: {len(results):,} resulting states, not {family.rows:,}")
    values = np.zeros((family.rows, family.width))
    marked = np.array([result == impossible for result in results])
    try:
        values[np.flatnonzero(~marked), [known[result] for result in results if result != impossible]] = 1
    except KeyError as error:
        raise draft.unknown_state(line, family, family.child, error.args[0]) from None
    draft.table(family, values, unreachable=marked)


@dataclass
class Rows:
    """Rows that carry their parents' states, in any order. A row with no key is the default for those not given."""

    numbers: Numbers = field(default_factory=Numbers)
    entries: list[tuple[int, Sequence[str] | None, int]] = field(default_factory=list)

    def add(self, line: int, key: Sequence[str] | None, text: str) -> None:
        self.entries.append((line, key, self.numbers.add(text, line)))


def keyed(draft: Draft, family: Family, rows: Rows, *, by_index: bool = False) -> None:
    """Add a table given as keyed rows. With `by_index`, a key holds positions of states, or else their names."""
    _reserve(draft, family)
    lookups = [draft.states(parent) for parent in family.parents]
    if by_index:
        lookups = [lookup | {str(position): position for position in lookup.values()} for lookup in lookups]
    axes = list(zip(family.parents, lookups, family.shape[:-1], strict=True))
    width = family.width
    entry_of: dict[int | None, int] = {}
    for entry, (line, key, length) in enumerate(rows.entries):
        row = None
        if key is not None:
            if len(key) != len(axes):
                problem = f"a row needs one state for each parent: expected {len(axes)}, found {len(key)}"
                raise draft.error(line, f"{draft.title(family)}: {problem}")
            row = 0
            for state, (parent, lookup, size) in zip(key, axes, strict=True):
                if state not in lookup:
                    raise draft.unknown_state(line, family, parent, state)
                row = row * size + lookup[state]
        if row in entry_of or length != width:
            title = draft.title(family, row) + ", default row" * (row is None)
            problem = (
                "given twice" if row in entry_of else f"expected {width} numbers, found {length}{rows.numbers.advice}"
            )
            raise draft.error(line, f"{title}: {problem}")
        entry_of[row] = entry
    order = np.full(family.rows, entry_of.pop(None, -1))
    order[np.array(list(entry_of), dtype=int)] = list(entry_of.values())
    if order.min() < 0:
        raise draft.error(family.line, f"{draft.title(family, int(order.argmin()))}: the probabilities are missing")
    values = rows.numbers.values.reshape(-1, width)[order]
    draft.table(family, values, lambda cell: rows.numbers.find(int(order[cell // width]) * width + cell % width))
