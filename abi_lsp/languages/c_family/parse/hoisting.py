"""Splits off the directives that come before a file's own code, so that they can be precompiled.

For a header, that starts in the file that includes it, and follows the includes down to it.
"""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive

_MOVABLE = (
    *lexer.OPENING_DIRECTIVES,
    b"elif",
    b"else",
    b"endif",
    b"define",
    b"undef",
    b"include",
    b"error",
)
_MOVABLE_PRAGMAS = (b"once", b"warning", b"comment", b"OPENCL")
_PLACE_MACROS = (b"__FILE", b"__LINE__", b"__BASE_FILE__")


class Part(NamedTuple):
    """The directives taken from one file."""

    path: str
    text: bytes  # Without what stood between them, so that many files have the same.
    starts: Sequence[tuple[int, int]]  # Of each directive: here, and in the file.

    def offset_in_file(self, offset: int) -> int:
        here, there = self.starts[bisect_right(self.starts, offset, key=lambda pair: pair[0]) - 1]
        return there + offset - here


class Hoisted(NamedTuple):
    parts: tuple[Part, ...] = ()
    remains: Mapping[str, bytes] = {}  # The files, with their parts blanked out.


def hoistings(files: Mapping[str, bytes]) -> list[Hoisted]:
    """Returns the ways to split files of which each includes the next, the longest first."""
    found = [Hoisted()]
    remains: dict[str, bytes] = {}
    for path, included in zip_longest(files, list(files)[1:]):
        text = files[path]
        lines, guard, is_reached = _leading_directives(text, included and Path(included).name)
        part, remains[path] = _split(path, text, lines, guard)
        if part.text:
            found.append(Hoisted((*found[-1].parts, part), dict(remains)))
        if not is_reached:
            break
    return found[::-1]


def _leading_directives(text: bytes, until: str | None) -> tuple[list[Directive], bytes, bool]:
    """Returns those up to the last `#include` before any code, or before that of the file `until`.

    Also returns the include guard that they leave open, and whether `until` was reached.
    """
    lines: list[Directive] = []
    depth = count = position = 0
    has_include, guard = False, b""
    for line in lexer.directives(text):
        if next(lexer.tokens(text, position, line.start), None) or not _is_movable(line):
            break
        position = line.end
        header = lexer.header_name(line.operands) if line.name == b"include" else None
        if header and header.name.rpartition("/")[2] == until:
            return (lines[:count], guard, False) if depth else (lines, guard, True)
        lines.append(line)
        depth += (line.name in lexer.OPENING_DIRECTIVES) - (line.name == b"endif")
        if len(lines) == 2 and lexer.opens_guard(*lines):
            guard, depth = line.macro, 0
        elif guard and not count and line.name == b"endif" and depth < 0:
            guard, depth = b"", 0  # It only gave a macro a default.
        if depth < 0 or (depth == 0 and line.name in (b"elif", b"else")):
            break
        has_include = has_include or line.name == b"include"
        if has_include and depth == 0:
            count, has_include = len(lines), False
    return lines[:count], guard if count else b"", False


def _is_movable(line: Directive) -> bool:
    if line.name == b"pragma":
        return line.macro in _MOVABLE_PRAGMAS or line.words[1:2] == [b"diagnostic"]
    names_its_place = any(m in line.operands for m in _PLACE_MACROS)
    return line.name in _MOVABLE and not names_its_place


def _split(path: str, text: bytes, lines: list[Directive], guard: bytes) -> tuple[Part, bytes]:
    """Returns the directives as a part, and the rest.

    The guard or `#pragma once` stays in the rest.
    """
    moved = [line for line in lines if (line.name, line.macro) != (b"pragma", b"once")]
    rest = bytearray(text)
    for line in moved[2 if guard else 0 :]:
        rest[line.start : line.end] = lexer.blanked(text[line.start : line.end])
    keeps_lines = any(map(_expands_macros, moved))  # A macro may lead to `__LINE__`.
    part, starts, end = bytearray(), [], 0
    for line in moved:
        part += lexer.blanked(text[end : line.start]) if keeps_lines else b"\n"
        starts.append((len(part), line.start))
        part += text[line.start : line.end]
        end = line.end
    part += b"\n" * bool(moved) + (b"#undef %b\n#endif\n" % guard if guard else b"")
    return Part(path, bytes(part), starts), bytes(rest)


def _expands_macros(line: Directive) -> bool:
    is_computed = line.name == b"include" and not lexer.header_name(line.operands)
    return is_computed or line.name in (b"if", b"elif")
