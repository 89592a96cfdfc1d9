"""Static asserts on a record's size, alignment and offsets, in the record's language."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from abi_lsp.fixes.fields import body_of, code_of
from abi_lsp.fixes.offers import Offer, Scene
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record


class _Dialect(NamedTuple):
    size: str
    align: str
    offset: str
    statement: str


_MESSAGE = '"the layout of {name} has changed"'
_C = _Dialect(
    "sizeof({name})",
    "__alignof__({name})",
    "__builtin_offsetof({name}, {field})",
    f"_Static_assert({{claim}}, {_MESSAGE});",
)
_CXX = _C._replace(statement=f"static_assert({{claim}}, {_MESSAGE});")
_OTHERS = {
    Language.RUST: _Dialect(
        "core::mem::size_of::<{name}>()",
        "core::mem::align_of::<{name}>()",
        "core::mem::offset_of!({name}, {field})",
        "const _: () = assert!({claim});",
    ),
    Language.D: _Dialect(
        "{name}.sizeof", "{name}.alignof", "{name}.{field}.offsetof", "static assert({claim});"
    ),
}


def pin_layout(record: Record, scene: Scene) -> Iterator[Offer]:
    dialect = _OTHERS.get(scene.language) or (_CXX if record.cxx else _C)
    name, text = re.split(r"::|\.", record.name)[-1], scene.job.text
    first = record.fields[0].span if record.fields else None
    if not record.span or not first or {record.span.path, first.path} != {scene.job.path}:
        return
    if re.search("[<!(]", record.name) or f"{dialect.size.format(name=name)} ==".encode() in text:
        return
    if scene.language is Language.RUST and not _is_fixed_rust_struct(record, text):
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
        end = end if scene.language in _OTHERS else code.index(b";", end) + 1
        gap = line_end(text) + indentation(text, end - 1)
        lines = (
            dialect.statement.format(
                claim=f"{what.format(name=name, field=field)} == {value}", name=name
            )
            for what, field, value in claims
        )
        yield Edit(Span(scene.job.path, end, end), b"".join(gap + line.encode() for line in lines))

    title = f"Pin the layout with static asserts: {record.size} bytes"
    yield Offer(title, edits, is_safe=True, is_cure=False)


_CLOSED = re.compile(rb"\b(?:private|protected)\s*:")  # `offsetof` could not name those members.


def _as_written(field: Field, text: bytes) -> str:
    is_raw = field.span and text.startswith(b"r#", field.span.start)
    return f"r#{field.name}" if is_raw else field.name


def _is_fixed_rust_struct(record: Record, text: bytes) -> bool:
    """With named fields, `repr(C)` and no generic parameters."""
    assert record.span
    is_c = getattr(getattr(record, "repr", None), "is_c", False)
    is_braced = text[record.span.end :].lstrip().startswith(b"{")
    return is_c and is_braced and record.keyword != "enum"
