"""Parses the file being edited: quickly after a small edit, and well despite syntax errors."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_rust
from tree_sitter import Language, Node, Parser, Tree

from abi_lsp.languages.syntax.trees import SourceTree, TreeCache, parse, with_blank_mark

RUST = Language(tree_sitter_rust.language())
OTHER_FILES = TreeCache(RUST)
COMMENTS = ("line_comment", "block_comment")


def parse_edited(path: str, text: bytes) -> SourceTree:
    tree = SourceTree(path, text, _parse_after_last(text))
    if not tree.root.has_error:
        return tree
    mended = _mended_text(tree)
    tree = SourceTree(path, mended, _parse_after_last(mended))
    # What the parser makes of broken code must not depend on the edits that led to it.
    return repaired(parse(RUST, path, text)) if tree.root.has_error else tree


def repaired(tree: SourceTree) -> SourceTree:
    mended = _mended_text(tree)
    return tree if mended == tree.text else parse(RUST, tree.path, mended)


def syntax_errors(path: str, text: bytes) -> list[str]:
    starts: list[int] = []
    pending = [parse(RUST, path, text).root]
    while pending and len(starts) < _MAX_ERRORS:
        node = pending.pop()
        if node.is_error or node.is_missing:
            starts.append(node.start_byte)
        else:
            pending += [child for child in reversed(node.children) if child.has_error]
    return [f"{path}:{_point(text, start)[0] + 1}: syntax error" for start in starts]


def children(node: Node | None) -> list[Node]:
    return [child for child in node.named_children if child.type not in COMMENTS] if node else []


class _Parsed(NamedTuple):
    text: bytes
    tree: Tree


_MAX_ERRORS = 20
_ITEM = re.compile(
    rb"(?:\#\[[^\]\n]*\][ \t]*)*(?P<item>(?:pub(?:\([^)\n]*\))?[ \t]+)?"
    rb'(?:(?:const|async|unsafe|extern(?:[ \t]*"[^"\n]*")?)[ \t]+)*'
    rb"(?:fn|struct|enum|union|type|use|const|static)[ \t])"
)
_CONTINUATIONS = (b")", b"{", b"}", b"]", b">", b"where", b"//")
_last: list[_Parsed] = []


def _parse_after_last(text: bytes) -> Node:
    """Reuses the last tree for the bytes that both texts start and end with."""
    text = with_blank_mark(text)
    parser = Parser(RUST)
    if _last:
        before, old = _last[0].text, _last[0].tree.copy()
        start = _common_length(before, text)
        tail = _common_length(before[start:][::-1], text[start:][::-1])
        ends = ((before, len(before) - tail), (text, len(text) - tail))
        points = [_point(*each) for each in ((text, start), *ends)]
        old.edit(start, ends[0][1], ends[1][1], *points)
        tree = parser.parse(text, old)
    else:
        tree = parser.parse(text)
    _last[:] = [_Parsed(text, tree)]
    return tree.root_node


def _common_length(first: bytes, second: bytes) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle - 1)
    return low


def _point(text: bytes, offset: int) -> tuple[int, int]:
    return text.count(b"\n", 0, offset), _column(text, offset)


def _column(text: bytes, offset: int) -> int:
    return offset - text.rfind(b"\n", 0, offset) - 1


def _mended_text(tree: SourceTree) -> bytes:
    """Blanks the broken part of each item, which could otherwise swallow those after it."""
    if not tree.root.has_error:
        return tree.text
    text = bytearray(tree.text)
    for start, end in _items_by_indentation(tree.text):
        if not _was_parsed_well(tree, start, end):
            text[start:end] = _mended(tree.text[start:end])
    return bytes(text)


def _was_parsed_well(tree: SourceTree, start: int, end: int) -> bool:
    node = tree.root.descendant_for_byte_range(start, end)
    if node is None or node.type in ("block_comment", "token_tree"):
        return True
    if node.has_error or node.start_byte != start:
        return False
    # An item that lacks a brace borrows one from further out, which is indented less.
    return node.end_byte == end or _column(tree.text, node.end_byte - 1) == _column(
        tree.text, start
    )


def _items_by_indentation(text: bytes) -> Iterator[tuple[int, int]]:
    """An item ends with its closing brace, or before a line that is indented no deeper."""
    start: int | None = None
    depth = end = 0
    for line in re.finditer(rb"(?m)^(?:\xef\xbb\xbf)?([ \t]*)(\S(?:[^\n]*\S)?)", text):
        indent, content = len(line[1]), line[2]
        if start is not None:
            if content.startswith(b"//"):
                continue
            if indent > depth or (indent == depth and content.startswith(_CONTINUATIONS)):
                end = line.end()
                if indent == depth and content in (b"}", b"};"):
                    yield start, end
                    start = None
                continue
            yield start, end
        item = _ITEM.match(content)
        start = line.start(2) + item.start("item") if item else None
        depth, end = indent, line.end()
    if start is not None:
        yield start, end


def _mended(item: bytes) -> bytes:
    """The item if it is sound, else as much of it as is, at the same length."""
    if _is_sound(item):
        return item
    head, brace, body = item.partition(b"{")
    is_function = re.search(rb"\bfn\s", head)
    if is_function and body and _is_sound(head + b"{}"):
        return head + brace + _blank(body[:-1]) + b"}"
    if is_function and not body and _is_sound(head + b";") and brace:
        return head + b";"
    is_balanced = all(
        item.count(pair[:1]) == item.count(pair[1:]) for pair in (b"{}", b"()", b"[]")
    )
    if is_balanced and item.count(b'"') % 2 == 0 and item.endswith((b"}", b";")):
        return item
    # Something must stay, or the item's attributes would go to the next one.
    return b"use _;".ljust(len(item)) if len(item) >= len(b"use _;") else _blank(item)


def _is_sound(text: bytes) -> bool:
    return not Parser(RUST).parse(text).root_node.has_error


def _blank(text: bytes) -> bytes:
    return b" " * len(text)
