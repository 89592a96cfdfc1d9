"""Edits, and the fixes that are made of them."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from gpu_abi.model.source import Span


class Refusal(Exception):
    """The fix cannot keep the code's meaning. The message says why."""


class Edit(NamedTuple):
    span: Span
    text: bytes


class Fix(NamedTuple):
    title: str
    rule: str | None  # Of the finding that it answers.
    span: Span  # Of that finding, or of the name that it is offered on.
    is_safe: bool  # No byte of layout changes, and no caller.
    edits: tuple[Edit, ...] | None = None  # None if they have not been worked out yet.
    originals: Mapping[str, bytes] = {}  # The text that the edits refer to. A new file has none.
    refusal: str = ""
    generated: str = ""  # The file that it generates, which the user will want to see.
    owner: Span | None = None  # If it has one, it may be joined with its rule's fixes of others.


def edited(originals: Mapping[str, bytes], edits: Iterable[Edit]) -> dict[str, bytes]:
    """Returns the new text of each file that changes."""
    by_path: dict[str, list[Edit]] = {}
    for edit in sorted(set(edits)):
        by_path.setdefault(edit.span.path, []).append(edit)
    return {path: _applied(originals.get(path, b""), found) for path, found in by_path.items()}


def permuted(text: bytes, slots: Sequence[Span], order: Sequence[int]) -> list[Edit]:
    """Fills each slot with the text of the slot that `order` names for it."""
    return [
        Edit(slot, text[slots[source].start : slots[source].end])
        for position, (slot, source) in enumerate(zip(slots, order, strict=True))
        if position != source
    ]


def moved(offset: int, edits: Iterable[Edit]) -> int:
    """Returns where an offset is after the edits of its file."""
    return offset + sum(len(text) - end + start for (_, start, end), text in edits if end <= offset)


def line_end(text: bytes) -> bytes:
    return b"\r\n" if text.partition(b"\n")[0].endswith(b"\r") else b"\n"


def indentation(text: bytes, offset: int) -> bytes:
    line = text[line_start(text, offset) :].partition(b"\n")[0]
    return line[: len(line) - len(line.lstrip(b" \t"))]


def line_start(text: bytes, offset: int) -> int:
    return text.rfind(b"\n", 0, offset) + 1 or (3 if text.startswith(b"\xef\xbb\xbf") else 0)


def _applied(text: bytes, edits: Sequence[Edit]) -> bytes:
    if any(one.span.end > other.span.start for one, other in pairwise(edits)):
        raise Refusal("one of the places to rewrite lies inside another")
    pieces, position = [], 0
    for span, replacement in edits:
        pieces += [text[position : span.start], replacement]
        position = span.end
    return b"".join([*pieces, text[position:]])
