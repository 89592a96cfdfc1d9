"""Parses source files with tree-sitter."""

from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from gpu_abi.model.source import Span


class SourceTree(NamedTuple):
    path: str
    text: bytes
    root: Node

    def span(self, node: Node) -> Span:
        return Span(self.path, node.start_byte, node.end_byte)


def parse(language: Language, path: str, text: bytes) -> SourceTree:
    """Offsets in the tree are offsets into `text`, with or without a byte order mark."""
    without_mark = b"   " + text[3:] if text.startswith(_BYTE_ORDER_MARK) else text
    return SourceTree(path, text, Parser(language).parse(without_mark).root_node)


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def spelling(node: Node | None) -> str:
    """The node's text on one line."""
    return " ".join(node_text(node).split())


_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
