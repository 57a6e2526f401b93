"""Tell the XML formats apart by their root element."""

from cgcompile.model.network import Network
from cgcompile.readers import foreign, xdsl, xml_tree, xmlbif
from cgcompile.readers.draft import Draft
from cgcompile.readers.source import quoted


def read(text: str, draft: Draft) -> Network:
    root = xml_tree.parse(draft.source, text)
    if root.tag == "bif":
        return xmlbif.read(root, draft)
    if root.tag == "smile":
        return xdsl.read(root, draft)
    foreign.check_xml_root(draft.source, root.line, root.tag)
    raise draft.error(root.line, f"the XML root is {quoted(root.tag)}; only XMLBIF (<BIF>) and XDSL (<smile>) are read")
