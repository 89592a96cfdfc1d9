"""Moves the fields of a struct, each with its attributes and comments."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.syntax.trees import COMMENTS, SourceTree, next_sibling
from abi_lsp.source.edits import Edit, indentation, line_end, line_start
from gpu_abi.model.source import Span


def moved_fields(
    tree: SourceTree, fields: Sequence[Node], order: Sequence[int], separator: str = ""
) -> Iterator[Edit]:
    """Moves the fields.

    `order` lists the old indices; `separator` follows each, but maybe the last.
    """
    text, slots = tree.text, [_slot(tree.text, field, separator) for field in fields]
    for position, source in enumerate(order):
        if position == source:
            continue
        slot, moved = slots[position], slots[source]
        end, new = slot.end, moved.text
        rest = text[end:].partition(b"\n")[0]
        if moved.ends_in_line_comment and rest.strip():
            new += line_end(text) + indentation(text, slot.start)
            end += len(rest) - len(rest.lstrip())
        yield Edit(Span(tree.path, slot.start, end), new)


def swaps_any(order: Sequence[int], indices: Sequence[int]) -> tuple[int, int] | None:
    """Returns two of the fields with those indices that `order` puts the other way round."""
    pairs = combinations((index for index in order if index in indices), 2)
    return next(((later, earlier) for earlier, later in pairs if earlier > later), None)


class _Slot(NamedTuple):
    start: int
    end: int
    text: bytes  # With a separator, even if the source has none.
    ends_in_line_comment: bool


def _slot(text: bytes, field: Node, separator: str) -> _Slot:
    first = field
    while (before := first.prev_sibling) and before.type in (*COMMENTS, "attribute_item"):
        first = before
    if before:
        first = _last_trailing_comment(text, before).next_sibling or first
    last, missing = field, separator.encode()
    if (after := next_sibling(field)) and after.type == separator:
        last, missing = after, b""
    last = _last_trailing_comment(text, last)
    end = last.start_byte + len((last.text or b"").rstrip())
    moved = text[first.start_byte : field.end_byte] + missing + text[field.end_byte : end]
    return _Slot(first.start_byte, end, moved, text.startswith(b"//", last.start_byte))


def _last_trailing_comment(text: bytes, node: Node) -> Node:
    """Returns the last comment that is on the node's line or continues one that is, or the node."""
    last = node
    while (comment := last.next_sibling) and comment.type in COMMENTS:
        following = comment.next_sibling
        is_on_the_line = _breaks(text, node.end_byte, comment.start_byte) == 0
        is_continuation = (
            last != node
            and _breaks(text, last.start_byte, comment.start_byte) == 1
            and _column(text, last) == _column(text, comment)
        )
        is_for_the_next = comment.child_by_field_name("outer") or (  # Rust's `///`.
            following
            and following.is_named
            and not _breaks(text, comment.start_byte, following.start_byte)
        )
        if is_for_the_next or not (is_on_the_line or is_continuation):
            break
        last = comment
    return last


def _breaks(text: bytes, start: int, end: int) -> int:
    return text.count(b"\n", start, end)


def _column(text: bytes, node: Node) -> int:
    return node.start_byte - line_start(text, node.start_byte)
