"""The format of the UAI inference competitions. Its tables are factors, and are kept as they are given."""

import math

from cgcompile.model.errors import Error
from cgcompile.model.network import Floats, Network, Table
from cgcompile.readers.draft import Draft, Locate
from cgcompile.readers.numbers import Numbers
from cgcompile.readers.scanner import Scanner
from cgcompile.readers.source import Source, quoted
from cgcompile.readers.uai_writers import as_meant

COMMENTS = r"#[^\n]*"


class Stream:
    """The numbers that are left in a scanner, taken one after another."""

    def __init__(self, scanner: Scanner) -> None:
        line = scanner.line
        self.numbers = Numbers(scanner.rest(), line)
        self.position = 0
        self._source: Source = scanner.source
        self._values = self.numbers.values

    def error(self, message: str) -> Error:
        """An error at the number that was taken last."""
        return self._source.error(self.numbers.find(self.position - 1)[0], message + self.numbers.advice)

    def take(self, what: str, length: int) -> Floats:
        self.position += length
        if self.position > len(self._values):
            raise self.error(f"the file ends before {'the end of ' * (length > 1)}{what}")
        return self._values[self.position - length : self.position]

    def integer(self, what: str, below: int = 2**53) -> int:
        value = float(self.take(what, 1)[0])
        if not (value.is_integer() and 0 <= value < below):
            span = f" from 0 to {below - 1}" * (below < 2**53)
            found = quoted(self.numbers.find(self.position - 1)[1])
            raise self.error(f"expected {what}, a whole number{span}, found {found}")
        return int(value)

    def locate(self, start: int) -> Locate:
        return lambda cell: self.numbers.find(start + cell)

    def finish(self, what: str) -> None:
        if self.position < len(self._values):
            self.position += 1
            raise self.error(f"there is more after {what}")


def read(text: str, draft: Draft) -> Network:
    scanner = Scanner(draft.source, text, COMMENTS)
    first_line = scanner.line
    bayes = scanner.expect("bayes", "markov") == "bayes"
    line = scanner.line
    stream = Stream(scanner)
    variables = stream.integer("the number of variables")
    draft.check_variables(line, variables)
    sizes = [stream.integer(f"the number of states of variable {variable}") for variable in range(variables)]
    line = stream.numbers.find(1)[0]
    for variable, size in enumerate(sizes):
        draft.variable(line, str(variable), draft.numbered(line, str(variable), size))
    scopes = []
    for factor in range(stream.integer("the number of factors")):
        length = stream.integer(f"the length of the scope of factor {factor}", variables + 1)
        scope = tuple(stream.integer(f"a variable of factor {factor}", variables) for _ in range(length))
        if len(set(scope)) < length:
            raise stream.error(f"factor {factor} has a variable twice in its scope")
        draft.reserve(0, f"factor {factor}", [sizes[variable] for variable in scope])
        scopes.append(scope)
    tables = []
    for factor, scope in enumerate(scopes):
        cells, declared = (
            math.prod(sizes[variable] for variable in scope),
            stream.integer(f"the size of factor {factor}"),
        )
        if declared != cells:
            raise stream.error(f"factor {factor} declares {declared:,} numbers, but its scope needs {cells:,}")
        locate = stream.locate(stream.position)
        values = draft.checked_factor(f"factor {factor}", stream.take(f"factor {factor}", cells), locate)
        tables.append(Table(scope, values.reshape([sizes[variable] for variable in scope])))
    stream.finish("the last factor")
    return draft.finish(factors=as_meant(text, draft, first_line, tables, bayes=bayes))
