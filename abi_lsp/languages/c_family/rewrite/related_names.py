"""The names under which code that no compiler has checked for us may initialise a record."""

import re
from collections.abc import Iterable

from abi_lsp.languages.syntax.field_texts import code_of

_WORD = re.compile(rb"[A-Za-z_]\w*")
_ALIAS = re.compile(
    rb"\b(?:using|alias)\s+(\w+)[^=;]*=([^;]*)|\b(?:typedef|alias)\b([^;{=]*?)(\w+)\s*(?:\[[^;]*)?;"
)
_RECORD = re.compile(rb"\b(?:struct|class|union)\b([^;{}]*)\{")


def related_names(name: str, texts: Iterable[bytes]) -> set[bytes]:
    """Its own, and those of its aliases and of the records that hold it, going by the text."""
    mentions: list[tuple[set[bytes], set[bytes]]] = []
    for code in map(code_of, texts):
        for new, old, older, newer in _ALIAS.findall(code):
            mentions.append(({new or newer}, set(_WORD.findall(old or older))))
        for head in _RECORD.finditer(code):
            members, end = _members(code, head.end())
            own = _WORD.findall(
                re.split(rb"[:(<]", re.sub(rb"\balignas\s*\(.*?\)", b"", head[1]))[0]
            )[-1:]
            own += _WORD.findall(code[end : code.find(b";", end)].partition(b"\n")[0])[:1] * (
                not own
            )
            mentions.append((set(own), set(_WORD.findall(head[1] + b" " + members))))
    names = {name.encode(errors="replace")}
    while more := {n for own, held in mentions if held & names for n in own} - names:
        names |= more
    return names


def mentioned(code: bytes, names: set[bytes]) -> str | None:
    return next((word.decode() for word in _WORD.findall(code) if word in names), None)


def _members(code: bytes, start: int) -> tuple[bytes, int]:
    """The text of a body up to its closing brace, and where that is."""
    depth = 1
    for brace in re.compile(rb"[{}]").finditer(code, start):
        depth += 1 if brace[0] == b"{" else -1
        if not depth:
            return code[start : brace.start()], brace.end()
    return code[start:], len(code)
