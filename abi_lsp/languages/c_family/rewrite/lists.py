"""Moves the items of a comma-separated list together with the comments that label them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from abi_lsp.languages.c_family.lexer import Token
from abi_lsp.languages.c_family.rewrite.tokenized import Tokenized
from abi_lsp.languages.c_family.rewrite.tree import Node
from abi_lsp.source.edits import Edit, permuted
from gpu_abi.model.source import Span


def item_spans(items: Sequence[Node], around: Node) -> list[Span]:
    """Returns the extents of all items of a list, if only commas and its brackets lie around."""
    spans, code = [item.span for item in items], around.tokens
    before = code[code.index(spans[0].start) - 1].text
    after = code[code.index(spans[-1].end)].text
    if (
        any(span.path != around.place[0] or span.start >= span.end for span in spans)
        or any(code.spellings(one.end, other.start) != [b","] for one, other in pairwise(spans))
        or any(b"#" in code.spellings(span.start, span.end) for span in spans)
        or before not in (b"(", b"{", b",")
        or after not in (b")", b"}", b",")
    ):
        raise around.refusal("a list comes from a macro or holds conditional code")
    return spans


def permuted_items(code: Tokenized, items: Sequence[Span], order: Sequence[int]) -> list[Edit]:
    return [*permuted(code.text, items, order), *comments_following(code, items, order)]


def comments_following(
    code: Tokenized, items: Sequence[Span], sources: Sequence[int | None]
) -> Iterator[Edit]:
    """Gives each place the comments of the item that `sources` names for it."""
    has_inline = any(_after(code, item).end > item.end for item in items)
    for find in (_before, _after, _at_line_end):
        slots = [slot for item in items if (slot := find(code, item))]
        # A comment at the end of a line is about one item only if each has a line of its own.
        if len(slots) < len(items) or (find is _at_line_end and has_inline):
            continue
        for slot, source in zip(slots, sources, strict=True):
            comment = b"" if source is None else code.text[slots[source].start : slots[source].end]
            if comment != code.text[slot.start : slot.end]:
                yield Edit(slot, comment)


def _is_inline(comment: Token) -> bool:
    return comment.text.startswith(b"/*") and b"\n" not in comment.text


def _before(code: Tokenized, item: Span) -> Span:
    comment = code.comment_before(item.start)
    start = comment.start if comment and _is_inline(comment) else item.start
    return Span(item.path, start, item.start)


def _after(code: Tokenized, item: Span) -> Span:
    comment, following = code.comment_after(item.end), code[code.index(item.end)]
    if comment and _is_inline(comment) and code.past_blanks(comment.end) == following.start:
        return Span(item.path, item.end, comment.end)
    return Span(item.path, item.end, item.end)


def _at_line_end(code: Tokenized, item: Span) -> Span | None:
    start, index = item.end, code.index(item.end)
    while code[index].start == code.past_blanks(start) and code[index].text in _CLOSING:
        start, index = code[index].end, index + 1
    comment = code.comment_after(start)
    end = comment.end if comment and b"\n" not in comment.text else start
    return Span(item.path, start, end) if code.next_line(end) else None


_CLOSING = (b",", b")", b"}", b";", b"{")
