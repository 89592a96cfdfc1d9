"""A string that a host program builds, with a map from its bytes back to the files.

A part that is known only at run time is a hole. It stands in the bytes as one C identifier, so
that the text can be cut, searched and parsed like any other.
"""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from zlib import crc32

from gpu_abi.model.source import Span

HOLE_PREFIX = "__abi_lsp_hole_"
HOLE = re.compile(rb"__abi_lsp_hole_([0-9a-f]*)_[0-9a-f]{8}_")
_SHOWN_HOLE = re.compile(HOLE.pattern.decode())
_MAX_LABEL = 24


@dataclass(frozen=True, slots=True)
class Text:
    """Equal only to a text with the same bytes from the same places."""

    data: bytes = b""
    starts: tuple[int, ...] = ()  # Of the pieces, in `data`.
    # Where each piece is written. If the lengths agree, its bytes are those of the file.
    spans: tuple[Span | None, ...] = ()

    @staticmethod
    def of(data: bytes, span: Span | None = None) -> Text:
        """Returns one piece: a run of plain characters, or the value of one escape."""
        return Text(data, (0,), (span,)) if data else Text()

    @staticmethod
    def hole(label: str, span: Span | None = None, identity: object = None) -> Text:
        """`label` is shown for it. Two holes are one value if their labels and identities agree."""
        shown = label[:_MAX_LABEL].encode(errors="replace").hex()
        check = crc32(repr((label, identity)).encode(errors="replace"))
        return Text.of(f"{HOLE_PREFIX}{shown}_{check:08x}_".encode(), span)

    @staticmethod
    def joined(parts: Iterable[Text]) -> Text:
        data, starts, spans = bytearray(), list[int](), list[Span | None]()
        for part in parts:
            starts += (len(data) + start for start in part.starts)
            spans += part.spans
            data += part.data
        return Text(bytes(data), tuple(starts), tuple(spans))

    def __add__(self, other: Text) -> Text:
        return Text.joined((self, other))

    @property
    def has_holes(self) -> bool:
        return HOLE_PREFIX.encode() in self.data

    @property
    def shown(self) -> str:
        return with_holes_shown(self.data.decode(errors="replace"))

    def sliced(self, start: int, end: int | None = None) -> Text:
        """Takes offsets from the start only."""
        end = len(self.data) if end is None else min(end, len(self.data))
        pieces = list(self._pieces(start, end))
        starts = tuple(at - start for at, _ in pieces)
        return Text(self.data[start:end], starts, tuple(span for _, span in pieces))

    def substituted(
        self, pattern: re.Pattern[bytes], replacement: Callable[[re.Match[bytes]], Text]
    ) -> Text:
        """Returns the text as `re.sub` would."""
        parts, end = list[Text](), 0
        for found in pattern.finditer(self.data):
            parts += self.sliced(end, found.start()), replacement(found)
            end = found.end()
        return Text.joined([*parts, self.sliced(end)]) if parts else self

    def span_of(self, start: int = 0, end: int | None = None) -> Span | None:
        """Returns where those bytes are written: as many of them as follow the first in a file."""
        end = len(self.data) if end is None else end
        if start == end and self.data:
            around = self.span_of(*(start, start + 1) if start < len(self.data) else (end - 1, end))
            at = around and (around.start if start < len(self.data) else around.end)
            return None if not around or at is None else Span(around.path, at, at)
        found = None
        for _, span in self._pieces(start, end):
            if span and not found:
                found = span
            elif span and found and span.path == found.path and span.start >= found.end:
                found = found._replace(end=span.end)
        return found

    def _pieces(self, start: int, end: int) -> Iterator[tuple[int, Span | None]]:
        """Yields the start and the place of each piece in that range, cut to fit."""
        for index in range(max(0, bisect_right(self.starts, start) - 1), len(self.starts)):
            first, span = self.starts[index], self.spans[index]
            last = self.starts[index + 1] if index + 1 < len(self.starts) else len(self.data)
            low, high = max(first, start), min(last, end)
            if low >= high:
                return
            if span and span.end - span.start == last - first:
                span = Span(span.path, span.start + low - first, span.start + high - first)
            yield low, span


def with_holes_shown(text: str) -> str:
    """Returns it with `{label}` for each hole."""
    return _SHOWN_HOLE.sub(lambda m: f"{{{bytes.fromhex(m[1]).decode(errors='replace')}}}", text)


def pattern_of(data: bytes, hole: str) -> re.Pattern[str]:
    """Returns a pattern for those bytes, with the pattern `hole` in the place of each hole."""
    literals = HOLE.split(data)[::2]
    return re.compile(hole.join(re.escape(each.decode(errors="replace")) for each in literals))
