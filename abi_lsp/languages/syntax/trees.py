"""Parses source files with tree-sitter."""

from codecs import BOM_UTF8
from collections.abc import Container, Iterator
from functools import lru_cache
from typing import NamedTuple, Protocol

from tree_sitter import Language, Node, Parser

from gpu_abi.model.source import Span

COMMENTS = ("comment", "line_comment", "block_comment")
_WORD_BYTES = bytes(c if c > 127 or chr(c).isalnum() or chr(c) == "_" else 32 for c in range(256))


class Origin(Protocol):
    """Says where the nodes of a generated text were written."""

    def span(self, node: Node) -> Span: ...


class SourceTree(NamedTuple):
    path: str
    text: bytes
    root: Node
    origin: Origin | None = None  # Set if a macro wrote the text.

    def span(self, node: Node) -> Span:
        if self.origin:
            return self.origin.span(node)
        return Span(self.path, node.start_byte, node.end_byte)


def parse(language: Language, path: str, text: bytes) -> SourceTree:
    """Parses the text. Offsets in the tree count a byte order mark."""
    without_mark = b"   " + text[3:] if text.startswith(BOM_UTF8) else text
    return SourceTree(path, text, Parser(language).parse(without_mark).root_node)


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def spelling(node: Node | None) -> str:
    """Returns the node's text on one line."""
    return " ".join(node_text(node).split())


def children(node: Node | None) -> list[Node]:
    """Returns the named children, without comments."""
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


def next_sibling(node: Node) -> Node | None:
    """Returns the node after it, comments aside."""
    sibling = node.next_sibling
    while sibling and sibling.type in COMMENTS:
        sibling = sibling.next_sibling
    return sibling


def descendants(node: Node, skipped: Container[str] = ()) -> Iterator[Node]:
    """Yields the node and all within it in source order, except those of a skipped type."""
    pending = [node]
    while pending:
        if (node := pending.pop()).type not in skipped:
            yield node
            pending += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    while parent := node.parent:
        yield (node := parent)


def node_named_at(tree: SourceTree, name: Span) -> Node:
    """Returns the declaration whose name is there."""
    found = tree.root.descendant_for_byte_range(name.start, name.end)
    return (found and found.parent) or tree.root


@lru_cache(maxsize=1024)
def words_in(text: bytes) -> frozenset[bytes]:
    """Returns every identifier, among the words of comments and strings."""
    return frozenset(text.removeprefix(BOM_UTF8).translate(_WORD_BYTES).split())
