"""Parses Rust files, and keeps a syntax error from spoiling the items after it."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache

import tree_sitter_rust
from tree_sitter import Language, Node, Query, QueryCursor

from abi_lsp.languages.syntax.trees import SourceTree, parse
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

RUST = Language(tree_sitter_rust.language())


@lru_cache(maxsize=4)
def parse_with_recovery(path: str, text: bytes) -> SourceTree:
    """Returns the tree of the text, with the broken part of each item blanked."""
    tree = parse(RUST, path, text)
    mended = _mended_text(tree)
    return tree if mended == text else parse(RUST, path, mended)


@derived(512)
def read_tree(snapshot: Snapshot, real_path: str) -> SourceTree | None:
    text = snapshot.read(real_path)
    return None if text is None else parse_with_recovery(real_path, text)


def syntax_errors(path: str, text: bytes) -> list[str]:
    starts: list[int] = []
    pending = [parse(RUST, path, text).root]
    while pending and len(starts) < _MAX_ERRORS:
        node = pending.pop()
        if node.is_error or node.is_missing:
            starts.append(node.start_byte)
        else:
            pending += [child for child in reversed(node.children) if child.has_error]
    lines = (text.count(b"\n", 0, start) + 1 for start in starts)
    return [f"{path}:{line}: syntax error" for line in lines]


def modifiers_of(item: Node) -> list[Node]:
    """Returns the `async`, `unsafe`, `extern "C"` and so on of a function or an `extern` block."""
    grouped = (each.children for each in item.children if each.type == "function_modifiers")
    return next(grouped, item.children)


def matching(node: Node, pattern: str) -> list[Node]:
    """Returns what the query captures within the node, in source order."""
    captures = QueryCursor(query(pattern)).captures(node).values()
    return sorted((each for nodes in captures for each in nodes), key=lambda each: each.start_byte)


def declares_items(body: Node) -> bool:
    """Returns whether a block has an item or a `use` anywhere in it."""
    return bool(matching(body, _ITEMS))


@cache
def query(pattern: str) -> Query:
    return Query(RUST, pattern)


_ITEMS = """[(function_item) (struct_item) (enum_item) (union_item) (mod_item) (type_item)
    (const_item) (use_declaration) (foreign_mod_item) (impl_item) (trait_item)] @item"""
_MAX_ERRORS = 20
_ITEM = re.compile(
    rb"(?:\#\[[^\]\n]*\][ \t]*)*(?P<item>(?:pub(?:\([^)\n]*\))?[ \t]+)?"
    rb'(?:(?:const|async|unsafe|extern(?:[ \t]*"[^"\n]*")?)[ \t]+)*'
    rb"(?:fn|struct|enum|union|type|use|const|static)[ \t])"
)
_CONTINUATIONS = (b")", b"{", b"}", b"]", b">", b"where", b"//")


def _column(text: bytes, offset: int) -> int:
    return offset - text.rfind(b"\n", 0, offset) - 1


def _mended_text(tree: SourceTree) -> bytes:
    """Returns the text with each item's broken part blanked, so that it swallows no later one."""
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
    """Yields each item's range: up to its closing brace, or to a line indented no deeper."""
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
    """Returns as much of the item as parses, at the same length."""
    if is_sound(item):
        return item
    head, brace, body = item.partition(b"{")
    is_function = re.search(rb"\bfn\s", head)
    if is_function and body and is_sound(head + b"{}"):
        return head + brace + b" " * (len(body) - 1) + b"}"
    if is_function and not body and is_sound(head + b";") and brace:
        return head + b";"
    is_balanced = all(
        item.count(pair[:1]) == item.count(pair[1:]) for pair in (b"{}", b"()", b"[]")
    )
    if is_balanced and item.count(b'"') % 2 == 0 and item.endswith((b"}", b";")):
        return item
    # Something must stay, or the item's attributes would go to the next one.
    return (b"use _;" if len(item) >= len(b"use _;") else b"").ljust(len(item))


def is_sound(text: bytes) -> bool:
    return not parse(RUST, "", text).root.has_error
