"""Places the fields of a D struct or union. LDC uses the host's alignments on the GPU too."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Field, Record, align_up


class Body(NamedTuple):
    fields: tuple[Field, ...]
    end: int
    align: int


def place_members(members: Iterable[Field], *, is_union: bool) -> Body:
    """Gives the fields their offsets. A field's own `align` may also lower its type's."""
    fields, end, largest = [], 0, 1
    for field in members:
        align = field.align or field.type.align
        offset = 0 if is_union else align_up(end, align)
        fields.append(Field(field.name, field.type, offset * 8, *field[3:]))
        end, largest = max(end, offset + field.type.size), max(largest, align)
    return Body(tuple(fields), end, largest)


def size_and_align(body: Body, given_align: int | None, empty_size: int) -> tuple[int, int]:
    align = given_align or (body.align if body.end else 1)
    return align_up(body.end or empty_size, align), align


def anonymous_record(body: Body, keyword: str) -> Record:
    """Returns a record without tail padding, so that the next field may sit closer."""
    return Record(body.end or 1, body.align if body.end else 1, "", body.fields, keyword=keyword)


def named_fields(record: Record, start: int = 0) -> Iterator[tuple[int, Field]]:
    """Yields each field with its offset in bytes, and an anonymous member's fields in its place."""
    for field in record.fields:
        offset = start + field.bit_offset // 8
        if not field.name and isinstance(field.type, Record):
            yield from named_fields(field.type, offset)
        else:
            yield offset, field


def max_scalar_align(toolchain: Toolchain) -> int:
    """Returns the alignment of `long` and `double`. A 32-bit target implies a 32-bit host."""
    is_x86_linux = toolchain.host.startswith(("x86", "i686")) and not toolchain.has_windows_host
    return 4 if is_x86_linux and toolchain.target.pointer_size == 4 else 8
