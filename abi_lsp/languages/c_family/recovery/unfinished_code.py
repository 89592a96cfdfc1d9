"""Blanks out half-typed code, which would otherwise swallow the declarations after it.

The result has the same length, so every offset still holds.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer

_EVENT = re.compile(
    rb"""^(?P<indent>[ \t]*)(?=(?:__global__|__device__|__host__|__kernel|kernel|template|typedef
        |struct|class|union|enum|namespace|extern|static|inline|void|int|float|double)\b)
    | [(){}\[\];]""",
    re.VERBOSE | re.MULTILINE,
)
_SCOPE_HEAD = re.compile(rb"\s*(?:(?:inline\s+)?namespace\b[\w\s:]*|extern\s*)\Z")
_BODY_HEAD = re.compile(rb"\)[\w\s]*\Z")
_PAIRS = {b")": b"(", b"]": b"[", b"}": b"{"}


class _Unfinished(NamedTuple):
    start: int
    end: int
    body: int | None  # The opening brace, if the head of a function is whole.


def without_unfinished_code(text: bytes, syntax_errors: Sequence[int]) -> bytes:
    code = lexer.code_only(text)
    repaired = bytearray(text)
    for start, end, body in _unfinished(code, syntax_errors):
        first = start if body is None else body + 1
        # Only code is erased: directives in between must keep their effect.
        directives = [each for each in lexer.directives(text) if first <= each.start < end]
        for token in lexer.tokens(text, first, end, with_comments=True):
            if not any(each.start <= token.start < each.end for each in directives):
                repaired[token.start : token.end] = lexer.blanked(token.text)
        if body is not None:
            repaired[body] = ord(";")
    return bytes(repaired)


def _unfinished(code: bytes, syntax_errors: Sequence[int]) -> Iterator[_Unfinished]:
    """Declarations that are still open where a line at their own indentation starts another."""
    is_balanced = all(code.count(opener) == code.count(closer) for closer, opener in _PAIRS.items())
    start = 0
    opened: list[int] = []

    def abandon(end: int) -> _Unfinished:
        brace = opened[0] if opened and code[opened[0]] == ord("{") else None
        has_head = brace is not None and _BODY_HEAD.search(code, start, brace)
        return _Unfinished(start, end, brace if has_head else None)

    for event in _EVENT.finditer(code):
        position, token = event.start(), event[0]
        if event["indent"] is not None:
            written = _FIRST_LINE.search(code, start, position)
            if not written or len(token) > len(written[1]):
                continue
            head_end = code.find(b"(", position) % (len(code) + 1)
            has_error = any(written.start() <= offset <= head_end for offset in syntax_errors)
            if (not is_balanced) if opened else has_error:
                yield abandon(position)
                start, opened = position, []
        elif token == b"{" and not opened and _SCOPE_HEAD.match(code, start, position):
            start = event.end()
        elif token in _PAIRS.values():
            opened.append(position)
        else:
            if token in _PAIRS:
                # A closing brace also ends any parenthesis left open inside it.
                matching = [i for i, at in enumerate(opened) if code[at : at + 1] == _PAIRS[token]]
                del opened[matching[-1] if matching else len(opened) :]
            if not opened and token in b";}":
                start = event.end()
    if opened and not is_balanced:
        yield abandon(len(code))


_FIRST_LINE = re.compile(rb"([ \t]*)\S")
