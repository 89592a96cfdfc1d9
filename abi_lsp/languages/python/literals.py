"""The value of a string literal, with the place of each of its bytes."""

import re
import unicodedata
from collections.abc import Iterator

from abi_lsp.languages.python.syntax import Node
from abi_lsp.source.texts import Text
from gpu_abi.model.source import Span

_ESCAPE = rb"\\(?:\r\n|[0-7]{1,3}|x[0-9a-fA-F]{2}|[\n\r\\'\"abfnrtv]%s)"
_UNICODE_ESCAPE = rb"|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|N\{[^}]*\}"
_LETTERS = dict(zip(b"abfnrtv", b"\a\b\f\n\r\t\v", strict=True))


def prefix_of(string: Node) -> str:
    """Returns such as `rb`."""
    return string.children[0].text.rstrip("'\"").lower()


def parts_of(string: Node) -> Iterator[Text | Node]:
    """Yields the literal's runs of text, and between them an f-string's replacement fields."""
    prefix, start = prefix_of(string), string.children[0].end
    quotes = len(string.children[0].data) - len(prefix)
    special = [rb"\r\n?"]
    if "r" not in prefix:
        special.append(_ESCAPE % (b"" if "b" in prefix else _UNICODE_ESCAPE))
    if "f" in prefix:
        special.append(rb"\{\{|\}\}")
    pattern = re.compile(b"|".join(special))
    for child in string.children:
        if child.kind in ("interpolation", "string_end"):
            # tree-sitter may count a raw string's last escapes as part of its end.
            end = child.start if child.kind == "interpolation" else child.end - quotes
            yield _decoded(string, start, end, pattern)
            start = child.end
        if child.kind == "interpolation":
            yield child


def _decoded(string: Node, start: int, end: int, special: re.Pattern[bytes]) -> Text:
    path, text = string.file.path, string.file.text
    pieces = []
    for found in special.finditer(text, start, end):
        pieces.append(Text.of(text[start : found.start()], Span(path, start, found.start())))
        pieces.append(Text.of(_value_of(found[0]), Span(path, *found.span())))
        start = found.end()
    return Text.joined([*pieces, Text.of(text[start:end], Span(path, start, end))])


def _value_of(written: bytes) -> bytes:
    if not written.startswith(b"\\"):
        return b"\n" if written.startswith(b"\r") else written[:1]
    letter, rest = written[1:2], written[2:]
    try:
        if letter in b"xuU":
            return chr(int(rest, 16)).encode(errors="replace")
        if letter == b"N":
            return unicodedata.lookup(rest[1:-1].decode()).encode()
    except (KeyError, ValueError, OverflowError):
        return written
    if letter.isdigit():
        return chr(int(written[1:], 8)).encode()
    return b"" if letter in b"\r\n" else bytes([_LETTERS.get(letter[0], letter[0])])
