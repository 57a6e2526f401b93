"""Tell a file's format, and hand it to that format's reader."""

import importlib
import re
from pathlib import PurePath

from cgcompile.model.network import Network
from cgcompile.readers import foreign
from cgcompile.readers.draft import Draft
from cgcompile.readers.source import Source, quoted

_PREAMBLE = re.compile(r"(?:\s++|(?://|[%#])[^\n]*+|/\*.*?\*/)*+", re.DOTALL)

# Each table maps to the name of a module. A signature outranks the extension: Weka saves XML as .bif.
_SIGNATURES = {
    "<": "xml_formats",
    r"(bayes|markov)\s": "uai",
    r"bnet\s": "dne",
    r"(belief|diagnostic|trouble)\s+network\b": "dsc",
}
_EXTENSIONS = {
    ".bif": "bif",
    ".dne": "dne",
    ".dnet": "dne",
    ".dsc": "dsc",
    ".hugin": "net",
    ".net": "net",
    ".oobn": "net",
    ".uai": "uai",
}
_FIRST_WORDS = {
    r"(network|variable|probability)\b": "bif",
    r"(net|class|node|discrete|continuous|decision|utility|potential)\b": "net",
}


def _recognise(patterns: dict[str, str], start: str) -> str | None:
    return next((module for pattern, module in patterns.items() if re.match(pattern, start, re.IGNORECASE)), None)


def _text(source: Source) -> str:
    data = source.read_bytes()
    foreign.check_bytes(source, data)
    return source.decode(data)


def read_file(path: str) -> Network:
    source = Source(path)
    text = _text(source)
    plain = PurePath(path)
    if plain.suffix.lower() == ".gz":
        plain = PurePath(plain.stem)
    preamble = _PREAMBLE.match(text)
    offset = preamble.end() if preamble else 0
    start = text[offset : offset + 100]
    if not start:
        raise source.error(0, "is empty")
    line = text.count("\n", 0, offset) + 1
    foreign.check_text(source, line, start, text)
    module = _recognise(_SIGNATURES, start) or _EXTENSIONS.get(plain.suffix.lower()) or _recognise(_FIRST_WORDS, start)
    if not module:
        problem = f"not a {foreign.READABLE} file: it starts with {quoted(start[:30])}"
        raise source.error(line, problem)
    network: Network = importlib.import_module(f"cgcompile.readers.{module}").read(text, Draft(source, plain.stem))
    return network
