"""Recognises an edit to a statement that cannot change an answer, so that none has to wait."""

import re
from typing import NamedTuple

from abi_lsp.frontends.facts import InertBodies
from gpu_abi.rules.finding import Finding
from gpu_abi.source import Span


class Shift(NamedTuple):
    """The bytes from `start` to `end` were replaced, and what follows moved by `distance`."""

    start: int
    end: int
    distance: int

    def forward(self, offset: int) -> int:
        return offset + self.distance if offset >= self.end else offset

    def back(self, offset: int) -> int | None:
        """None inside the new text."""
        if offset < self.start:
            return offset
        return offset - self.distance if offset >= self.end + self.distance else None

    def moved(self, finding: Finding, path: str) -> Finding:
        def span_moved(span: Span) -> Span:
            return (
                Span(path, self.forward(span.start), self.forward(span.end))
                if span.path == path
                else span
            )

        related = tuple(each._replace(span=span_moved(each.span)) for each in finding.related)
        return finding._replace(span=finding.span and span_moved(finding.span), related=related)


def inert_shift(old: bytes, new: bytes, bodies: InertBodies) -> Shift | None:
    """The lines that differ, if they hold only ordinary statements of one inert body."""
    same = _common_length(old, new)
    tail = _common_length(old[same:][::-1], new[same:][::-1])
    start = old.rfind(b"\n", 0, same) + 1
    end = old.find(b"\n", len(old) - tail) % (len(old) + 1)
    body = next((each for each in bodies.ranges if each[0] < start and end < each[1]), None)
    if not body:
        return None
    shift = Shift(start, end, len(new) - len(old))
    # A statement may span lines, and is judged whole.
    first = max(old.rfind(mark, body[0], start) for mark in (b";", b"{", b"}")) + 1
    last = old.find(b";", end - 1, body[1]) + 1 or body[1] - 1
    for statement in (old[first:last], new[first : last + shift.distance]):
        if _STRUCTURAL.search(statement) or not bodies.names.isdisjoint(_WORD.findall(statement)):
            return None
    is_same_nesting = _BRACKET.findall(old, start, end) == _BRACKET.findall(
        new, start, end + shift.distance
    )
    return (
        shift
        if is_same_nesting or _is_balanced(old[start:end], new[start : end + shift.distance])
        else None
    )


_STRUCTURAL = re.compile(
    rb"""\# | \\ | /\* | \*/ | ["'] | abi-lsp | <<< | Launch | _Pragma | \]\s*[({_m]
    | \b(?:struct|class|union|enum|typedef|using|template|asm)\b""",
    re.VERBOSE,
)
_WORD = re.compile(rb"\w+")
_BRACKET = re.compile(rb"[][(){}]|//")


def _is_balanced(*texts: bytes) -> bool:
    for text in texts:
        brackets = b"".join(_BRACKET.findall(re.sub(rb"//[^\n]*", b"", text)))
        while brackets:
            brackets, found = re.subn(rb"\(\)|\[\]|\{\}", b"", brackets)
            if not found:
                return False
    return True


def _common_length(one: bytes, other: bytes) -> int:
    low, high = 0, min(len(one), len(other))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if one[low:middle] == other[low:middle] else (low, middle - 1)
    return low
