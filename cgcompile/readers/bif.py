"""BIF, the Bayesian Interchange Format, as JavaBayes, bnlearn, aGrUM and pgmpy write it."""

import re
from dataclasses import dataclass, field

from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.declarations import declare, heading
from cgcompile.readers.draft import Draft
from cgcompile.readers.numbers import Numbers, count
from cgcompile.readers.scanner import Scanner, names, unquote
from cgcompile.readers.source import quoted

_COMMENTS = r"/(?<!:/)/[^\n]*|/\*.*?(?:\*/|\Z)"  # a property may hold a bare URL
_KEYWORDS = ("variable", "probability", "network", ";")
_TABLE_KEYWORD = re.compile(r"(table|default|property)\b", re.IGNORECASE)


@dataclass
class _Block:
    line: int
    child: str
    parents: list[str]
    rows: layouts.Rows = field(default_factory=layouts.Rows)
    tables: list[Numbers] = field(default_factory=list)


def read(text: str, draft: Draft) -> Network:
    scanner = Scanner(draft.source, text, _COMMENTS)
    blocks: list[_Block] = []
    while scanner.peek():
        line = scanner.line
        if not _declaration(scanner, draft, blocks) and scanner.expect(*_KEYWORDS) == "network":
            if draft.variables:
                raise draft.error(line, "a second network starts here; keep one network in a file")
            _network(scanner, draft, blocks)
    for block in blocks:
        family = draft.family(block.line, block.child, block.parents)
        if not block.tables:
            layouts.keyed(draft, family, block.rows)
        elif len(block.tables) > 1 or any(key is not None for _, key, _ in block.rows.entries):
            raise draft.error(block.line, f"{draft.title(family)}: rows are given twice, once by 'table'")
        else:
            layouts.flat(draft, family, block.tables[0], child_slowest=True)
    return draft.finish()


def _declaration(scanner: Scanner, draft: Draft, blocks: list[_Block]) -> bool:
    """Take a variable or a table, if one comes next."""
    line = scanner.line
    keyword = scanner.accept("variable", "probability")
    if keyword == "variable":
        _variable(scanner, draft, line)
    elif keyword:
        blocks.append(_probability(scanner, line, *heading(scanner, draft, bar_optional=True)))
    return bool(keyword)


def _network(scanner: Scanner, draft: Draft, blocks: list[_Block]) -> None:
    """The block holds properties and, from some writers, the whole network."""
    scanner.until("{};")
    if not scanner.accept(";"):
        for _ in scanner.block():
            if not _declaration(scanner, draft, blocks):
                scanner.skip()


def _variable(scanner: Scanner, draft: Draft, line: int) -> None:
    name = scanner.until("{};").strip()
    name = unquote(name) if name.endswith('"') else " ".join(name.split())
    typed = False
    for inner in scanner.block():
        if scanner.expect("type", "property") == "property":
            scanner.until(";")
            continue
        if not scanner.accept("discrete"):
            raise draft.unsupported(inner, name, f"of type {quoted(scanner.peek())}")
        declared = scanner.through("]").strip() if scanner.accept("[") else ""
        scanner.expect("{")
        states = names(scanner.until("{}"), count(declared))
        scanner.expect("}")
        declare(draft, line, name, declared, states)
        typed = True
    if not typed:
        draft.check_states(line, name, 0)


def _probability(scanner: Scanner, line: int, child: str, parents: list[str]) -> _Block:
    block = _Block(line, child, parents)
    for inner in scanner.block():
        statement = scanner.until(";{}")
        if statement.startswith("("):
            key, _, values = statement[1:].rpartition(")")  # a state may itself hold a parenthesis
            block.rows.add(inner, names(key, len(parents)), values)
            continue
        keyword = _TABLE_KEYWORD.match(statement)
        if not keyword:
            problem = f"expected a row, 'table' or 'default', found {quoted(statement or scanner.peek())}"
            raise scanner.source.error(inner, f"variable {quoted(child)}: {problem}")
        if keyword[0].lower() == "table":
            block.tables.append(Numbers(statement[keyword.end() :], inner))
        elif keyword[0].lower() == "default":
            block.rows.add(inner, None, statement[keyword.end() :])
        else:
            scanner.until(";")
    return block
