"""Parses source files with tree-sitter, and again only once they have changed."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from abi_lsp.project.files import Stamp, stamp
from abi_lsp.resources import limits
from gpu_abi.model.source import Span


class SourceTree(NamedTuple):
    path: str
    text: bytes
    root: Node

    def span(self, node: Node) -> Span:
        return Span(self.path, node.start_byte, node.end_byte)


def parse(language: Language, path: str, text: bytes) -> SourceTree:
    """Offsets in the tree are offsets into `text`, with or without a byte order mark."""
    return SourceTree(path, text, Parser(language).parse(with_blank_mark(text)).root_node)


def with_blank_mark(text: bytes) -> bytes:
    """Spaces in place of a byte order mark, which keeps every offset."""
    return b"   " + text[3:] if text.startswith(_BYTE_ORDER_MARK) else text


def node_text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def spelling(node: Node | None) -> str:
    """The node's text on one line."""
    return " ".join(node_text(node).split())


class TreeCache:
    """The files of one language. An unchanged file gives the very same `SourceTree`."""

    def __init__(self, language: Language) -> None:
        self._language = language
        self._known: dict[str, tuple[Stamp, SourceTree]] = {}

    def read(self, path: str, unsaved: Mapping[str, bytes]) -> SourceTree | None:
        """The editor's text if it has one, else the disk's. None if there is no such file."""
        known = self._known.get(path)
        current, text = None, unsaved.get(path)
        if text is None:
            current = stamp(path)
            if known and current and known[0] == current:
                return known[1]
            if (text := read_source(path)) is None:
                return None
        tree = known[1] if known and known[1].text == text else parse(self._language, path, text)
        self._known[path] = current, tree
        return tree


def read_source(path: str) -> bytes | None:
    """None for what is missing, unreadable, too large or not a regular file."""
    file = Path(path)
    try:
        is_usable = file.is_file() and file.stat().st_size <= limits.FILE_BYTES
        return file.read_bytes() if is_usable else None
    except (OSError, ValueError):
        return None


_BYTE_ORDER_MARK = b"\xef\xbb\xbf"
