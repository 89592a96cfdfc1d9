"""Finds the text of each field, with its comments and attributes, in any of our languages."""

import re
from collections.abc import Sequence
from itertools import pairwise

from abi_lsp.source.edits import Edit, Refusal, indentation, line_end, line_start, permuted
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record

_NOT_CODE = re.compile(
    rb"""//[^\r\n]* | /\*.*?\*/ | /\+.*?\+/ | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])' """,
    re.VERBOSE | re.DOTALL,
)
_TRAILING_COMMENT = re.compile(rb"[ \t]*(//[^\r\n]*|/\*[^\n]*?\*/(?=[ \t]*[\r\n]))")
_COMMENT_LINE = re.compile(rb"\r?\n([ \t]*)//([/!]<)?[^\r\n]*")
_SECTION = re.compile(rb"\b(?:public|protected|private|package|align\s*\(\w*\))\s*:(?!:)")
_DIRECTIVE = re.compile(
    rb"^[ \t]*#[ \t]*[a-z]|\b(?:version|static\s+if|mixin)\b\s*\(|#\[cfg", re.MULTILINE
)


def code_of(text: bytes) -> bytes:
    return _NOT_CODE.sub(lambda found: re.sub(rb"[^\r\n]", b" ", found[0]), text)


def field_texts(record: Record, text: bytes, separator: bytes = b";") -> list[Span]:
    """From each field's first comment to its last. In Rust, `separator` is a comma."""
    names = [field.span for field in record.fields if field.span]
    for field in record.fields:
        if field.name.isdigit():
            raise Refusal("the fields of a tuple struct are known by their positions")
        if (
            not field.span
            or not field.name
            or text[field.span.start : field.span.end].removeprefix(b"r#") != field.name.encode()
        ):
            raise Refusal(f"`{field.name or 'a field'}` is unnamed or comes from a macro")
    if not record.span or any(name.path != record.span.path for name in names):
        raise Refusal("some fields come from another file")
    code = code_of(text)
    members = _members(code, _opening_brace(code, names[0].start), separator)
    spans: list[Span] = []
    for field, name in zip(record.fields, names, strict=True):
        start, end = next((m for m in members if m[0] <= name.start < m[1]), (0, 0))
        if not end or (spans and start < spans[-1].end and end <= spans[-1].end):
            raise Refusal(f"`{field.name}` shares its declaration with another field")
        if label := _SECTION.search(code, start, name.start):
            start = label.end()
        start, end = _past_comment(text, start), _past_comment(text, end)
        spans.append(Span(name.path, end - len(text[start:end].lstrip()), end))
    if _SECTION.search(code, spans[0].start, spans[-1].end):
        raise Refusal("the fields differ in access or alignment")
    if _DIRECTIVE.search(code, spans[0].start, spans[-1].end):
        raise Refusal("conditional code stands between the fields")
    return spans


def reordered_fields(
    record: Record, text: bytes, order: Sequence[int], separator: bytes
) -> list[Edit]:
    slots = field_texts(record, text, separator)
    code = code_of(text)
    is_last_open = not code[slots[-1].start : slots[-1].end].rstrip().endswith(separator)
    edits = []
    for edit, source in zip(
        permuted(text, slots, order), (s for p, s in enumerate(order) if p != s), strict=True
    ):
        moved = edit.text
        if is_last_open and source == len(slots) - 1:
            end = len(code_of(moved).rstrip())
            moved = moved[:end] + separator + moved[end:]
        # A line comment must not swallow what follows in its new place.
        span, rest = edit.span, text[edit.span.end :].partition(b"\n")[0]
        if rest.strip() and b"//" in moved.rpartition(b"\n")[2]:
            moved += line_end(text) + indentation(text, span.start)
            span = span._replace(end=span.end + len(rest) - len(rest.lstrip()))
        edits.append(Edit(span, moved))
    return edits


def body_of(code: bytes, inside: int) -> tuple[int, int]:
    """The braces around a place, from the opening one to just past the closing one."""
    start = _opening_brace(code, inside)
    return start, _members(code, start, b";")[-1][1] + 1


def _opening_brace(code: bytes, inside: int) -> int:
    depth = 0
    for position in range(inside, -1, -1):
        depth += (code[position] == ord("}")) - (code[position] == ord("{"))
        if depth < 0:
            return position
    raise Refusal("the fields are not between braces")


def _members(code: bytes, brace: int, separator: bytes) -> list[tuple[int, int]]:
    """The declarations in a body. The last ends at the closing brace, and may be empty."""
    is_rust = separator == b","
    cuts, depth = [brace + 1], 0
    # In Rust's `[T; 1 << 2]` and `[T; N >> 1]`, the length is an expression.
    tokens = rb";[^][;{}]*(?=\])|" * is_rust + rb"->|[][(){}<>,;]"
    for token in re.compile(tokens).finditer(code, brace + 1):
        depth += (token[0] in b"[({" or (is_rust and token[0] == b"<")) - (
            token[0] in b"])}" or (is_rust and token[0] == b">")
        )
        if depth < 0:
            last = len(code[: token.start()].rstrip()) if is_rust else token.start()
            return list(pairwise([*cuts, max(last, cuts[-1])]))
        # A method's body ends its declaration; a field's braces are followed by more.
        ends_method = (
            token[0] == b"}" and not is_rust and b")" in code[cuts[-1] : code.find(b"{", cuts[-1])]
        )
        is_field_end = ends_method and code[token.end() :].lstrip()[:1] in b";,"
        if depth == 0 and (token[0] == separator or (ends_method and not is_field_end)):
            cuts.append(token.end())
    raise Refusal("the braces do not match")


def _past_comment(text: bytes, offset: int) -> int:
    """With the lines that continue it: those in its column, or marked `<` as Doxygen does."""
    if not (comment := _TRAILING_COMMENT.match(text, offset)):
        return offset
    end, column = comment.end(), comment.start(1) - line_start(text, offset)
    while (more := _COMMENT_LINE.match(text, end)) and (len(more[1]) == column or more[2]):
        end = more.end()
    return end
