"""From cleaned text to declarations, one piece at a time, recovering from syntax errors."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

from tree_sitter import Language, Node
from tree_sitter_language_pack import get_language

from abi_lsp.languages.d import lexing
from abi_lsp.languages.d.declarations import Declaration, Members, Name, Unreadable
from abi_lsp.languages.d.tree_reader import TreeReader
from abi_lsp.languages.syntax import trees

_MAX_DEPTH = 32
_MAX_CACHED_BYTES = 4096  # A larger piece is mostly bodies, whose own pieces are cached.
_MAX_HEAD_BYTES = 1 << 14  # tree-sitter can take quadratic time, above all on errors
_MAX_BRANCHES = 256  # and on chains of `else`.
_ENUMERATION = re.compile(rb"\benum\b[^=;(){}]*(?::[^=;{}]*)?$")
_DECLARED = re.compile(
    rb"\b(?:struct|union|class|enum|alias|template)\s+(?:\w+\s+(?=\w+\s*=))?(\w+)"
)
_UNIT_TEST = re.compile(rb"[\w@\s]{0,200}\bunittest\s*\{[\s\S]*\}\Z")
_TABLE = re.compile(rb"[^={;]*+=\s*\[([^;{}]*)\]\s*;\Z")  # No layout depends on its values.
_SYNTAX_ERROR = "a syntax error"


def parse_module(text: bytes) -> Members:
    return tuple(_members(lexing.cleaned(text), 0))


def parse_tree(text: bytes) -> Node:
    return trees.parse(language(), "", text).root


@cache
def language() -> Language:
    return get_language("d")


def _members(
    text: bytes, depth: int, *, may_split: bool = True
) -> Iterator[tuple[int, Declaration]]:
    for start, piece in lexing.pieces(text):
        read = _read_cached if len(piece) <= _MAX_CACHED_BYTES else _read
        found = read(piece, depth, False)
        if found is None and may_split and not lexing.is_only_attributes(piece.partition(b"{")[0]):
            for offset, part in lexing.parts_by_indentation(piece, _indentation(text, start)):
                for inner, each in _members(part, depth, may_split=False):
                    yield start + offset + inner, each
            continue
        if found is None:
            found = read(piece, depth, True) or (_unreadable(piece, _SYNTAX_ERROR),)
        for each in found:
            yield start, each


def _read(piece: bytes, depth: int, may_be_unclosed: bool) -> tuple[Declaration, ...] | None:
    """Returns the piece's declarations, or None if it has a syntax error outside its bodies."""
    if depth > _MAX_DEPTH:
        return (_unreadable(piece, "declarations that are nested too deeply"),)
    if _UNIT_TEST.match(piece):
        return ()  # The grammar does not know all the attributes that one may have.
    head = bytearray(piece)
    if len(piece) > _MAX_CACHED_BYTES and (table := _TABLE.match(piece)):
        head[table.start(1) : table.end(1)] = b" " * len(table[1])
    bodies: dict[int, bytes] = {}
    unclosed = None
    for start, end in lexing.outer_braces(piece):
        if end == len(piece):
            if not may_be_unclosed:
                return None
            # The last brace most likely belongs to this one, and an inner one is missing.
            head, unclosed = head + b"}", start
        bodies[start] = piece[start + 1 : end].removesuffix(b"}" if start == unclosed else b"")
        if not _ENUMERATION.search(piece, max(0, start - 200), start):
            head[start + 1 : end] = b" " * (end - start - 1)
    if len(head) - head.count(b" ") > _MAX_HEAD_BYTES or head.count(b"else") > _MAX_BRANCHES:
        return (_unreadable(piece, "a declaration that is too long"),)
    root = parse_tree(bytes(head))
    if root.has_error:
        return None

    def members_at(brace: int) -> Members:
        inside = _members(bodies.get(brace, b""), depth + 1)
        members = [(brace + 1 + offset, each) for offset, each in inside]
        if brace == unclosed:
            members.append((brace, _unreadable(b"", _SYNTAX_ERROR)))
        return tuple(members)

    return tuple(TreeReader(piece, members_at).sequence(root.children))


_read_cached = lru_cache(maxsize=8192)(_read)


def _unreadable(piece: bytes, cause: str) -> Unreadable:
    found = _DECLARED.search(piece.partition(b"{")[0][:1000])
    name = Name(found[1].decode(), *found.span(1)) if found else Name("", 0, 0)
    return Unreadable(name, cause, is_error=True)


def _indentation(text: bytes, position: int) -> int:
    line = text[max(0, position - 200) : position].rpartition(b"\n")[2]
    return len(line) - len(line.lstrip())
