"""The values of Rust's literals, and the parts of a format string."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TypeVar

from tree_sitter import Node

from abi_lsp.languages.rust.tokens import written_span
from abi_lsp.languages.syntax.trees import SourceTree, node_text
from abi_lsp.source.texts import Text
from gpu_abi.model.source import Span

Part = TypeVar("Part")

STRINGS = ("string_literal", "raw_string_literal")

_LINE_END = re.compile(rb"\r\n")
_ESCAPE = re.compile(rb"\r\n|\\(?:\r?\n[ \t\r\n]*|x[0-9a-fA-F]{2}|u\{[0-9a-fA-F_]{1,16}\}|.)")
_ESCAPED = {b"n": b"\n", b"r": b"\r", b"t": b"\t", b"0": b"\0", b"\r": b"", b"\n": b""}
_NUMBER = re.compile(r"(0x[\da-fA-F]+|0[ob]\d+|[\d.]+(?:[eE][+-]?\d+)?)([iuf]\w+)?")
_PLACEHOLDER = re.compile(rb"\{\{|\}\}|\{\s*(\w*)\s*(?::([^{}]*))?\}")
_MAX_DIGITS = 160


def string_of(node: Node, tree: SourceTree) -> Text:
    """Returns the value of a string or character literal, of any prefix."""
    written, (path, start, _) = node.text or b"", written_span(tree, node)
    quote = b"'" if node.type == "char_literal" else b'"'
    first, last = written.find(quote) + 1, written.rfind(quote)
    inside = Text.of(written[first:last], Span(path, start + first, start + last))
    pattern = _LINE_END if node.type == "raw_string_literal" else _ESCAPE
    return inside.substituted(
        pattern, lambda found: Text.of(_unescaped(found[0]), inside.span_of(*found.span()))
    )


def number_of(node: Node) -> tuple[int | float | None, str]:
    """Returns the literal's value and its suffix."""
    found = _NUMBER.fullmatch(node_text(node).replace("_", ""))
    if not found or len(found[1]) > _MAX_DIGITS:
        return None, ""
    digits, suffix = found[1], found[2] or ""
    with suppress(ValueError):
        if node.type == "float_literal" or suffix.startswith("f"):
            return float(digits), suffix
        return int(digits, 10 if digits.isdigit() else 0), suffix
    return None, suffix


def format_parts(
    template: Text, argument: Callable[[str | int, bytes, Span | None], Part]
) -> Iterator[Text | Part]:
    """Yields the plain texts, and `argument(name or index, options, place)` for each `{}`."""
    end = position = 0
    for found in _PLACEHOLDER.finditer(template.data):
        is_brace = found[1] is None
        yield template.sliced(end, found.start() + is_brace)
        end = found.end()
        if not is_brace:
            name, options = found[1].decode(), found[2] or b""
            position += b".*" in options  # The precision takes an argument of its own.
            key = int(name[:9]) if name.isdigit() else name or position
            position += not name
            yield argument(key, options, template.span_of(*found.span()))
    yield template.sliced(end)


def _unescaped(escape: bytes) -> bytes:
    if escape == b"\r\n":
        return b"\n"
    if escape[1:2] == b"x" and len(escape) > 2:
        return bytes.fromhex(escape[2:].decode())
    if escape[1:2] == b"u" and len(escape) > 2:
        code = int(b"0" + escape[3:-1].replace(b"_", b""), 16)
        return chr(min(code, 0x10FFFF)).encode(errors="replace")
    return _ESCAPED.get(escape[1:2], escape[1:])
