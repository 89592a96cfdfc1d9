"""Recognises an edit to a statement that cannot change an answer, so that none has to wait."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from abi_lsp.languages.interface import InertBodies
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding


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

    def touches(self, finding: Finding, path: str) -> bool:
        spans = filter(None, (finding.span, *(each.span for each in finding.related)))
        return any(s.path == path and s.start < self.end and self.start < s.end for s in spans)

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
    """The lines that differ, if they cannot change an answer."""
    shift = start, end, distance = _changed_lines(old, new)
    before, after = old[start:end], new[start : end + distance]
    previous_line = old[old.rfind(b"\n", 0, max(0, start - 1)) + 1 : start]
    if _REACHES_ON.search(previous_line):
        return None
    code = [_COMMENT.sub(b"", each) for each in (before, after)]
    if _LEXICAL.search(before + b"\n" + after) or any(map(_NOT_PLAIN.search, code)):
        return None
    if bodies.ignores_trivia and code[0].split() == code[1].split():
        return shift

    def around(ranges: Sequence[tuple[int, int]]) -> tuple[int, int] | None:
        return next((each for each in ranges if each[0] < start and end < each[1]), None)

    if not (body := around(bodies.ranges) or around(bodies.guarded)):
        return None
    # A statement may span lines, and is judged whole.
    first = max(old.rfind(mark, body[0], start) for mark in (b";", b"{", b"}")) + 1
    last = end
    if not (_is_finished(old[first:end]) and _is_finished(new[first : end + distance])):
        last = old.find(b";", end, body[1]) + 1 or body[1] - 1
    statements = [
        _COMMENT.sub(b"", old[first:last]),
        _COMMENT.sub(b"", new[first : last + distance]),
    ]
    if any(_LEXICAL.search(each) or _NOT_PLAIN.search(each) for each in statements):
        return None
    if bodies.ignores_trivia and _gist(statements[0], old) == _gist(statements[1], new):
        return shift
    is_ordinary = body in bodies.ranges and not any(
        _STRUCTURAL.search(each) or not bodies.names.isdisjoint(_WORD.findall(each))
        for each in statements
    )
    is_same_nesting = _BRACKET.findall(before) == _BRACKET.findall(after)
    return shift if is_ordinary and (is_same_nesting or _is_balanced(before, after)) else None


_REACHES_ON = re.compile(rb"abi-lsp|\\\s*$")
_LEXICAL = re.compile(rb"\\|/\*|\*/|abi-lsp|\r(?!\n)")  # These count even in a comment.
_NOT_PLAIN = re.compile(rb"""[#"']""")
_STRUCTURAL = re.compile(
    rb"""<<< | Launch | _Pragma | \]\s*[({_m]
    | \b(?:struct|class|union|enum|typedef|using|template|asm)\b""",
    re.VERBOSE,
)
_COMMENT = re.compile(rb"//[^\n]*")
_SCALAR = re.compile(rb"\s*(?:int|unsigned|long|float|double) +([a-z_]\w*) *(?:= *[\d.]+f? *)?")
_MAY_SHAPE_A_TYPE = re.compile(rb"[<[({:]|const|auto|[A-Z]{2}")
_DIGITS = re.compile(rb"\b\d{1,9}(?!\d)")
_WORD = re.compile(rb"\w+")
_BRACKET = re.compile(rb"[][(){}]|//")


def _changed_lines(old: bytes, new: bytes) -> Shift:
    start = old.rfind(b"\n", 0, _common_length(old, new)) + 1
    end, distance = (
        len(old) - _common_length(old[start:][::-1], new[start:][::-1]),
        len(new) - len(old),
    )
    if not old[end - 1 : end] == new[end + distance - 1 : end + distance] == b"\n":
        end = old.find(b"\n", end) + 1 or len(old)
    return Shift(start, end, distance)


def _is_finished(code: bytes) -> bool:
    return _COMMENT.sub(b"", code).rstrip()[-1:] in (b"", b";", b"{", b"}")


def _gist(statements: bytes, text: bytes) -> list[list[bytes]]:
    """Without what no type can depend on: unused scalars, and the digits of plain arithmetic."""
    return [
        (each if _MAY_SHAPE_A_TYPE.search(each) else _DIGITS.sub(b"1", each)).split()
        for each in statements.split(b";")
        if not ((scalar := _SCALAR.fullmatch(each)) and text.count(scalar[1]) == 1)
    ]


def _is_balanced(*texts: bytes) -> bool:
    for text in texts:
        brackets = b"".join(_BRACKET.findall(_COMMENT.sub(b"", text)))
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
