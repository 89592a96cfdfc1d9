"""Moves the items of a comma-separated list together with the comments that label them."""

import re
from collections.abc import Iterator, Sequence

from abi_lsp.source.edits import Edit, permuted
from gpu_abi.model.source import Span

_BEFORE = re.compile(rb"(?:/\*(?:(?!\*/).)*\*/[ \t]*)?\Z")
_AFTER = re.compile(rb"(?:[ \t]*/\*(?:(?!\*/).)*\*/(?=[ \t]*[,)}]))?")
_LINE_END = re.compile(
    rb"[ \t]*?[,)};{]*((?:[ \t]*(?://[^\r\n]*|/\*(?:(?!\*/).)*\*/))?)[ \t]*\r?\n"
)


def permuted_items(text: bytes, items: Sequence[Span], order: Sequence[int]) -> list[Edit]:
    return [*permuted(text, items, order), *comments_following(text, items, order)]


def comments_following(
    text: bytes, items: Sequence[Span], sources: Sequence[int | None]
) -> Iterator[Edit]:
    """Gives each place the comments of the item that `sources` names for it."""
    for find in (_before, _after, _at_line_end):
        slots = [slot for item in items if (slot := find(text, item))]
        # A comment at the end of a line is about one item only if each has a line of its own.
        if len(slots) < len(items) or (find is _at_line_end and _has_inline_comment(text, items)):
            continue
        for slot, source in zip(slots, sources, strict=True):
            comment = b"" if source is None else text[slots[source].start : slots[source].end]
            if comment != text[slot.start : slot.end]:
                yield Edit(slot, comment)


def _has_inline_comment(text: bytes, items: Sequence[Span]) -> bool:
    return any((slot := _after(text, item)) and slot.start < slot.end for item in items)


def _before(text: bytes, item: Span) -> Span | None:
    found = _BEFORE.search(text, text.rfind(b"\n", 0, item.start) + 1, item.start)
    return found and Span(item.path, *found.span())


def _after(text: bytes, item: Span) -> Span | None:
    found = _AFTER.match(text, item.end)
    return found and Span(item.path, *found.span())


def _at_line_end(text: bytes, item: Span) -> Span | None:
    found = _LINE_END.match(text, item.end)
    return found and Span(item.path, *found.span(1))
