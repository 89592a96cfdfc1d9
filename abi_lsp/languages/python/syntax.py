"""A Python file's syntax tree. Its nodes are made only where they are looked at."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, lru_cache
from operator import attrgetter
from typing import Any

import tree_sitter
from tree_sitter_language_pack import get_language

from abi_lsp.languages.python.footprints import TRAIL, bit_of
from abi_lsp.languages.syntax.trees import parse
from gpu_abi.model.source import Span

# Whether a file spells these anywhere tells which library its unknown objects may be from.
FILE_WORDS = (b"cupy", b"pycuda", b"opencl", b"enqueue_nd_range", b"arg_dtypes", b"VectorArg")
_PYTHON = get_language("python")
_WORD = frozenset(c for c in range(256) if c > 127 or chr(c).isalnum() or chr(c) == "_")
_START = attrgetter("start")


class Node:
    """Unlike tree-sitter's, it is one object for each place, and finds its parent at once."""

    __slots__ = ("_children", "bit", "end", "file", "kind", "parent", "raw", "start")

    def __init__(self, raw: tree_sitter.Node, parent: Node | None, file: File) -> None:
        self.raw, self.file, self.kind = raw, file, raw.type
        self.parent: Node = parent or self  # The root is its own.
        self.start, self.end = raw.start_byte, raw.end_byte
        self._children: list[Node] | None = None
        # Of the outermost function around it, or of its statement if that is around a long string.
        self.bit: int = parent.bit if parent else 0
        if file.is_analysed and not self.bit:
            if self.kind == "function_definition":
                self.bit = bit_of(f"def {self.token('name')}".encode())
            elif self.kind == "assignment" and (around := self.around_string()):
                self.bit = bit_of(around[0])

    def around_string(self) -> tuple[bytes, bytes, bytes] | None:
        """Returns its one long string, if that has no fields, with what is before and after."""
        for quotes in (b'"""', b"'''"):
            if len(pieces := self.data.split(quotes)) == 3 and not self.raw.has_error:
                start = self.start + len(pieces[0])
                string = self.raw.descendant_for_byte_range(start, start + len(pieces[1]) + 6)
                if string and string.type == "string" and b"f" not in pieces[0][-2:].lower():
                    return pieces[0], pieces[1], pieces[2]
        return None

    @property
    def children(self) -> list[Node]:
        """The named ones, without comments."""
        if self._children is None:
            named = self.raw.named_children
            self._children = [
                Node(each, self, self.file) for each in named if not each.is_extra or each.is_error
            ]
        return self._children

    def get(self, field: str) -> Node | None:
        raw = self.raw.child_by_field_name(field)
        return raw and self.child_at(raw.start_byte)

    def __getitem__(self, field: str) -> Node:
        """Raises `BrokenSyntax` if the field is missing."""
        if found := self.get(field):
            return found
        raise BrokenSyntax

    def token(self, field: str) -> str:
        """Returns the text of a field, which may be an operator."""
        raw = self.raw.child_by_field_name(field)
        return self.file.text[raw.start_byte : raw.end_byte].decode(errors="replace") if raw else ""

    def child_at(self, offset: int) -> Node | None:
        children = self.children
        index = bisect_right(children, offset, key=_START)
        return children[index - 1] if index and offset < children[index - 1].end else None

    def contains(self, other: Node) -> bool:
        return self.file is other.file and self.start <= other.start and other.end <= self.end

    def ancestors(self) -> Iterator[Node]:
        node = self
        while node.parent is not node:
            yield (node := node.parent)

    def offsets_of(self, word: str) -> list[int]:
        """Returns where the whole word stands in it, also in comments and strings."""
        if self.file.is_analysed:
            TRAIL.bits |= self.bit or bit_of(word.rpartition(".")[2].encode())
        return self.unnoted_offsets_of(word)

    def unnoted_offsets_of(self, word: str) -> list[int]:
        """For a search whose result no function's body within it can change."""
        key = self, word
        if (found := self.file.offsets.get(key)) is None:
            text, wanted = self.file.text, word.encode()
            found = self.file.offsets[key] = []
            at = text.find(wanted, self.start, self.end)
            while at >= 0 and wanted:
                end = at + len(wanted)
                if (at == self.start or text[at - 1] not in _WORD) and (
                    end == self.end or text[end] not in _WORD
                ):
                    found.append(at)
                at = text.find(wanted, end, self.end)
        return found

    def identifiers(self, name: str) -> Iterator[Node]:
        """Yields each identifier so spelt within it, be it a variable, a member or a keyword."""
        for offset in self.offsets_of(name):
            if (node := self.leaf_at(offset)).kind == "identifier":
                yield node

    def leaf_at(self, offset: int) -> Node:
        node = self
        while child := node.child_at(offset):
            node = child
        return node

    def all(self, kind: str) -> list[tree_sitter.Node]:
        """Returns tree-sitter's own nodes of a kind within it, in source order."""
        found = tree_sitter.QueryCursor(_query(kind)).captures(self.raw).get("it", [])
        return sorted(found, key=attrgetter("start_byte"))

    @property
    def data(self) -> bytes:
        return self.file.text[self.start : self.end]

    @property
    def text(self) -> str:
        return self.file.text[self.start : self.end].decode(errors="replace")

    @property
    def span(self) -> Span:
        return Span(self.file.path, self.start, self.end)


class BrokenSyntax(Exception):
    """A node lacks a part, as while it is being typed."""


class File:
    def __init__(self, path: str, text: bytes, *, is_analysed: bool = False) -> None:
        self.path, self.text, self.is_analysed = path, text, is_analysed
        self.root = Node(parse(_PYTHON, path, text).root, None, self)
        self.offsets: dict[tuple[Node, str], list[int]] = {}
        self.memo: dict[object, Any] = {}  # For what follows from the text alone.

    def spells(self, word: bytes) -> bool:
        assert word in FILE_WORDS
        if word not in self.memo:
            self.memo[word] = word in self.text or word.upper() in self.text
        return bool(self.memo[word])


@lru_cache(maxsize=256)
def parsed(path: str, text: bytes) -> File:
    return File(path, text)


def without_parentheses(node: Node) -> Node:
    while node.kind == "parenthesized_expression" and len(node.children) == 1:
        node = node.children[0]
    return node


@cache
def _query(kind: str) -> tree_sitter.Query:
    return tree_sitter.Query(_PYTHON, f"({kind}) @it")
