"""Static asserts on a record's size, alignment and offsets, in the record's language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from abi_lsp.languages.rewriting import Context, Offer, pinning_offer
from abi_lsp.languages.syntax.field_texts import body_of, code_of
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record


class Dialect(NamedTuple):
    size: str
    align: str
    offset: str
    statement: str
    ends_in_semicolon: bool = False


def pin_layout(record: Record, context: Context, dialect: Dialect) -> Iterator[Offer]:
    name, text = re.split(r"::|\.", record.name)[-1], context.text
    first = record.fields[0].span if record.fields else None
    if not record.span or not first or {record.span.path, first.path} != {context.path}:
        return
    if re.search("[<!(]", record.name) or f"{dialect.size.format(name=name)} ==".encode() in text:
        return

    def edits() -> Iterator[Edit]:
        code = code_of(text)
        start, end = body_of(code, first.start)
        claims = [(dialect.size, "", record.size), (dialect.align, "", record.align)]
        is_closed = record.keyword == "class" or _CLOSED.search(code, start, end)
        claims += [
            (dialect.offset, _as_written(field, text), field.bit_offset // 8)
            for field in record.fields
            if field.name and field.bit_width is None and not is_closed
        ]
        end = code.index(b";", end) + 1 if dialect.ends_in_semicolon else end
        gap = line_end(text) + indentation(text, end - 1)
        lines = (
            dialect.statement.format(
                claim=f"{what.format(name=name, field=field)} == {value}", name=name
            )
            for what, field, value in claims
        )
        yield Edit(Span(context.path, end, end), b"".join(gap + line.encode() for line in lines))

    yield pinning_offer(record, edits)


_CLOSED = re.compile(rb"\b(?:private|protected)\s*:")  # `offsetof` could not name those members.


def _as_written(field: Field, text: bytes) -> str:
    is_raw = field.span and text.startswith(b"r#", field.span.start)
    return f"r#{field.name}" if is_raw else field.name
