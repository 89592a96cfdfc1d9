"""The members of a record in memory order, with the holes between them."""

from collections.abc import Iterator
from typing import NamedTuple

from gpu_abi.layout.c_family.emptiness import is_empty_class
from gpu_abi.layout.c_family.subobjects import (
    base_size,
    field_end,
    has_own_table_pointer,
    table_pointer_size,
)
from gpu_abi.model.types import Base, Field, Record


class Extent(NamedTuple):
    """A run of bits. `content` is a member, or one of the three words below."""

    bit_offset: int
    bits: int
    content: Field | Base | str


HOLE = "hole"
TABLE_POINTER = "vtable pointer"
VIRTUAL_PART = "virtual bases and padding"


def extents(record: Record) -> list[Extent]:
    found: list[Extent] = []
    end = 0
    # An indirect virtual base may sit in any gap, and its offset is not known.
    gap = VIRTUAL_PART if record.has_virtual_bases else HOLE
    for extent in sorted(_members(record), key=lambda extent: extent.bit_offset):
        if extent.bits and extent.bit_offset > end:
            found.append(Extent(end, extent.bit_offset - end, gap))
        if extent.bits:
            end = max(end, extent.bit_offset + extent.bits)
        found.append(extent)
    if end < record.size * 8:
        found.append(Extent(end, record.size * 8 - end, gap))
    return sorted(found, key=lambda extent: extent.bit_offset)


def hole_bits(record: Record) -> int:
    return sum(extent.bits for extent in extents(record) if extent.content == HOLE)


def _members(record: Record) -> Iterator[Extent]:
    is_microsoft = record.cxx and record.cxx.microsoft
    if has_own_table_pointer(record) and not (is_microsoft and record.has_virtual_bases):
        yield Extent(0, table_pointer_size(record) * 8, TABLE_POINTER)
    for base in record.bases:
        size = 0 if is_empty_class(base.record) else base_size(base.record)
        yield Extent(base.offset * 8, size * 8, base)
    for field in record.fields:
        if field.bit_width is not None:
            if field.name:  # An unnamed bit-field is padding.
                yield Extent(field.bit_offset, field.bit_width, field)
        elif field.may_overlap and isinstance(field.type, Record) and is_empty_class(field.type):
            yield Extent(field.bit_offset, 0, field)
        else:
            yield Extent(field.bit_offset, field_end(field) * 8 - field.bit_offset, field)
