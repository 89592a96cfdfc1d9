"""Blanks out half-typed code, which would otherwise swallow the declarations after it.

The result has the same length, so every offset still holds.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer

_STARTERS = b"""
    __global__ __device__ __host__ __kernel kernel template typedef struct class union enum
    namespace extern static inline void int float double
"""
_DECLARATION_STARTS = frozenset(_STARTERS.split())
_PAIRS = {b")": b"(", b"]": b"[", b"}": b"{"}


class _Unfinished(NamedTuple):
    start: int
    end: int
    body: int | None  # The opening brace, if the head of a function is whole.


def without_unfinished_code(text: bytes, syntax_errors: Sequence[int]) -> bytes:
    repaired = bytearray(text)
    for start, end, body in _unfinished(lexer.code_only(text), syntax_errors):
        first = start if body is None else body + 1
        repaired[first:end] = lexer.blanked(text[first:end])
        if body is not None:
            repaired[body] = ord(";")
    for directive in lexer.directives(text):  # Those in between must keep their effect.
        repaired[directive.start : directive.end] = text[directive.start : directive.end]
    return bytes(repaired)


def _unfinished(code: bytes, syntax_errors: Sequence[int]) -> Iterator[_Unfinished]:
    """Yields the declarations that are still open where a line, as far indented, starts another."""
    is_balanced = all(code.count(opener) == code.count(closer) for closer, opener in _PAIRS.items())
    start = 0
    opened: list[int] = []

    def abandon(end: int) -> _Unfinished:
        brace = opened[0] if opened and code[opened[0]] == ord("{") else None
        head = lexer.spellings(code[start:brace]) if brace is not None else []
        marks = [each for each in head if not lexer.is_word(each)]
        return _Unfinished(start, end, brace if marks[-1:] == [b")"] else None)

    for _, token, position, token_end in lexer.tokens(code):
        if token in _DECLARATION_STARTS:
            line = code.rfind(b"\n", 0, position) + 1
            first = lexer.first_token(code, start)
            if code[line:position].strip() or first.start >= line:
                continue
            written = start + len(code[start : first.start].rstrip(b" \t"))
            head_end = code.find(b"(", line) % (len(code) + 1)
            has_error = any(written <= offset <= head_end for offset in syntax_errors)
            is_open = not is_balanced if opened else has_error
            if is_open and position - line <= first.start - written:
                yield abandon(line)
                start, opened = line, []
        elif token == b"{" and not opened and _opens_scope(lexer.spellings(code[start:position])):
            start = token_end
        elif token in _PAIRS.values():
            opened.append(position)
        elif token in _PAIRS or token == b";":
            if token in _PAIRS:
                # A closing brace also ends any parenthesis left open inside it.
                matching = [i for i, at in enumerate(opened) if code[at : at + 1] == _PAIRS[token]]
                del opened[matching[-1] if matching else len(opened) :]
            if not opened and token in b";}":
                start = token_end
    if opened and not is_balanced:
        yield abandon(len(code))


def _opens_scope(head: list[bytes]) -> bool:
    is_namespace = head[:1] == [b"namespace"] or head[:2] == [b"inline", b"namespace"]
    is_named = all(lexer.is_word(each) or each == b"::" for each in head)
    return head == [b"extern"] or (is_namespace and is_named)
