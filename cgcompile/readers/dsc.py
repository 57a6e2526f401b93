"""DSC, the text format of Microsoft's MSBN, which bnlearn also writes."""

from cgcompile.model.errors import Error
from cgcompile.model.network import Network
from cgcompile.readers import layouts
from cgcompile.readers.declarations import declare, heading
from cgcompile.readers.draft import Draft
from cgcompile.readers.numbers import count
from cgcompile.readers.scanner import C_COMMENTS, Scanner, names
from cgcompile.readers.source import quoted


def read(text: str, draft: Draft) -> Network:
    scanner = Scanner(draft.source, text, C_COMMENTS)
    scanner.accept("belief", "diagnostic", "trouble")
    if scanner.accept("network") and scanner.peek() not in ("{", "node"):
        scanner.name()
    if scanner.peek() == "{":
        scanner.skip()
    tables = []
    while scanner.peek():
        line = scanner.line
        keyword = scanner.accept("node", "probability", ";")
        if keyword == "node":
            _node(scanner, draft, line)
        elif keyword == "probability":
            child, parents = heading(scanner, draft)
            tables.append((line, child, parents, _rows(scanner, draft, child)))
        elif not keyword:  # properties, a troubleshooter's service cost, an editor's partitions
            word = scanner.name()
            if scanner.peek() != "{":
                scanner.name()
            if scanner.peek() != "{":
                raise draft.error(line, f"expected 'node', 'probability' or another block, found {quoted(word)}")
            scanner.skip()
    for line, child, parents, rows in tables:
        layouts.keyed(draft, draft.family(line, child, parents), rows, by_index=True)
    return draft.finish()


def _function(scanner: Scanner, draft: Draft, name: str) -> Error:
    scanner.accept(":", "=")
    problem = "the file does not say whether its rows include the leak; list every row, or use a noisy-MAX in XDSL"
    return draft.error(scanner.line, f"variable {quoted(name)} uses function {quoted(scanner.peek())}: {problem}")


def _node(scanner: Scanner, draft: Draft, line: int) -> None:
    name = scanner.name()
    typed = False
    for inner in scanner.block():
        keyword = scanner.accept("type", "function")
        if keyword == "function":
            raise _function(scanner, draft, name)
        if not keyword:
            scanner.skip()
            continue
        scanner.accept(":", "=", "is")
        if not scanner.accept("discrete"):
            raise draft.unsupported(inner, name, f"of type {quoted(scanner.peek())}")
        scanner.expect("[")
        declared = scanner.through("]").strip()
        scanner.accept("=", ":")
        if scanner.peek() in (";", "}"):
            states = draft.numbered(line, name, count(declared) or 0)
        else:
            scanner.expect("{")
            states = names(scanner.through("}"), count(declared))
        declare(draft, line, name, declared, states)
        typed = True
    if not typed:
        draft.check_states(line, name, 0)


def _rows(scanner: Scanner, draft: Draft, child: str) -> layouts.Rows:
    rows = layouts.Rows()
    for line in scanner.block():
        opening = scanner.accept("(", "default", "function")
        if opening == "function":
            raise _function(scanner, draft, child)
        key = names(scanner.through(")")) if opening == "(" else None if opening else []
        scanner.accept(":", "=")
        values = scanner.until(";{}")
        if scanner.peek() == "{":
            raise scanner.unexpected("';' or '}'")
        rows.add(line, key, values)
    return rows
