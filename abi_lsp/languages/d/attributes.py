"""Reads the attributes that stand before a declaration or after its parameters."""

from collections.abc import Iterable, Iterator

from tree_sitter import Node

from abi_lsp.languages.d.declarations import DEFAULT_ALIGN, Attributes, Mark
from abi_lsp.languages.d.terms import Term, read_list, read_term
from abi_lsp.languages.syntax.trees import node_text

INTRINSIC = "intrinsic"
_VISIBILITIES = ("private", "package", "protected", "public", "export")
_TRUST = ("@safe", "@trusted", "@system")
_BUILT_IN = ("@nogc", "@property", "@disable", "@live")
_WRAPPERS = ("storage_class", "member_function_attribute")
ATTRIBUTE_NODES = frozenset(
    (
        *_VISIBILITIES,
        *_WRAPPERS,
        *("at_attribute", "align_attribute", "linkage_attribute", "deprecated_attribute"),
        *("pragma_expression", "type_ctor", "static", "extern", "gshared", "auto", "ref", "scope"),
        *("pure", "nothrow", "return", "final", "abstract", "override", "synchronized", "shared"),
        *("const", "immutable", "inout"),
    )
)


def read_attributes(nodes: Iterable[Node], words: Iterable[str] = ()) -> Attributes:
    found = Attributes(frozenset(words))
    for node in _unwrapped(nodes):
        text = "".join(node_text(node).split())
        if node.type == "linkage_attribute":
            found = found._replace(linkage=text[len("extern(") : -1].partition(",")[0])
        elif node.type == "align_attribute":
            given = node.children[2:3]
            found = found._replace(align=read_term(given[0]) if given else DEFAULT_ALIGN)
        elif text.startswith("pragma(mangle,"):
            found = found._replace(mangle=read_term(node.children[4]))
        elif text.startswith(("pragma(LDC_intrinsic", "pragma(LDC_inline_")):
            found = found._replace(words=found.words | {INTRINSIC})
        elif text in _VISIBILITIES:
            found = found._replace(visibility=text)
        elif text in _TRUST:
            found = found._replace(trust=text)
        elif node.type == "at_attribute" and text not in _BUILT_IN:
            found = found._replace(marks=(*found.marks, *_marks(node)))
        else:
            found = found._replace(words=found.words | {text})
    return found


def _unwrapped(nodes: Iterable[Node]) -> Iterator[Node]:
    for node in nodes:
        yield from (node.children or [node]) if node.type in _WRAPPERS else [node]


def _marks(node: Node) -> Iterator[Mark]:
    _, first, *rest = node.children
    if first.type == "(":
        for each in node.named_children:
            yield Mark(read_term(each), each.start_byte, each.end_byte)
        return
    term = read_term(first)
    if rest:
        term = Term("call", node_text(node), (term, *read_list(rest[0])))
    yield Mark(term, node.start_byte, node.end_byte)
