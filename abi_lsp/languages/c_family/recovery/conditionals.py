"""Finds the macros that decide which text of a declaration the compiler sees."""

import re
from functools import lru_cache
from typing import NamedTuple


class _Conditional(NamedTuple):
    start: int
    end: int
    macros: tuple[str, ...]


def macros_deciding(text: bytes, start: int, end: int, *, inside: bool) -> list[str]:
    """Those tested around or inside the range, unless the file or the compiler defines them."""
    return [
        macro
        for conditional in _conditionals(text)
        if conditional.start < end and start < (conditional.start if inside else conditional.end)
        for macro in conditional.macros
    ]


def is_conditional(text: bytes, start: int, end: int) -> bool:
    """Whether any conditional but an include guard is around or inside the range."""
    return any(
        each.start < end and start < each.end and not _GUARD.match(text, each.start)
        for each in _conditionals(text)
    )


_GUARD = re.compile(rb"^#ifndef\s+(\w+)\s*#define\s+\1\s*$", re.MULTILINE)
_DIRECTIVE = re.compile(
    rb"^[ \t]*#[ \t]*(if|elif|endif|define)\w*((?:\\\r?\n|(?!/[/*])[^\r\n])*)", re.MULTILINE
)
_NAME = re.compile(r"\b(?!defined\b)[A-Za-z]\w*")


@lru_cache(maxsize=64)
def _conditionals(text: bytes) -> list[_Conditional]:
    closed: list[tuple[int, int, list[str]]] = []
    opened: list[tuple[int, list[str]]] = []
    defined: set[str] = set()
    for directive in _DIRECTIVE.finditer(text):
        names = _NAME.findall(directive[2].decode(errors="replace"))
        if directive[1] == b"define":
            defined.update(names[:1])
        elif directive[1] == b"if":
            opened.append((directive.start(), names))
        elif opened and directive[1] == b"elif":
            opened[-1][1].extend(names)
        elif opened:
            start, tested = opened.pop()
            closed.append((start, directive.end(), tested))
    return [
        _Conditional(start, end, tuple(name for name in tested if name not in defined))
        for start, end, tested in closed
    ]
