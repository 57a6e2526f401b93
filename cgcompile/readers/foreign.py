"""Formats that are not read, known well enough to refuse them by name."""

import re

from cgcompile.readers.source import Source

READABLE = "BIF, XMLBIF, NET, XDSL, DNE, DSC or UAI"
_NETA = re.compile(rb"~->\[NETA\b")
_DSL = re.compile(r"\bDEFINITION\s*=\s*\{")
_XML_ROOTS = {
    "probmodelxml": f"is an OpenMarkov ProbModelXML (.pgmx) file, which cannot be read; convert it to {READABLE}",
    "analysisnotebook": f"is an MSBNx XBN (.xbn) file, which cannot be read; convert it to {READABLE}",
}


def check_bytes(source: Source, data: bytes | bytearray) -> None:
    if _NETA.search(data[:100]):
        raise source.error(0, "is a Netica binary (.neta) file, which cannot be read; in Netica, save it as .dne")


def check_text(source: Source, line: int, start: str, text: str) -> None:
    """`start` is the text from the first word on, which is on `line`. A Hugin file starts with `net` too."""
    if re.match(r"net\s+[^\s{]", start) and _DSL.search(text):
        raise source.error(line, "is a GeNIe DSL (.dsl) file, which cannot be read; in GeNIe, save it as .xdsl")


def check_xml_root(source: Source, line: int, tag: str) -> None:
    if tag in _XML_ROOTS:
        raise source.error(line, _XML_ROOTS[tag])
