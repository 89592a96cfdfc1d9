"""Places a record's members afresh, by the Itanium ABI, after one of them has changed its size."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from gpu_abi.layout.c_family.emptiness import is_empty_class
from gpu_abi.layout.c_family.subobjects import base_size
from gpu_abi.model.types import Array, Record, Type, align_up

_ELEMENTS_NEAR_START = 4  # No empty base is placed among the later elements of an array.


def placed_afresh(record: Record) -> Record | None:
    """Returns None if it has packing, an aligned field, a vtable or Microsoft's own rules."""
    is_microsoft = record.has_microsoft_bit_fields and (
        record.bases or any(field.bit_width is not None for field in record.fields)
    )
    is_moved = record.nvcc.is_packed or any(field.align is None for field in record.fields)
    if is_microsoft or is_moved or record.is_dynamic:
        return None
    has_empty_base = any(is_empty_class(base.record) for base in record.bases)
    taken: set[tuple[Record, int]] = set()

    def claim(type_: Type, offsets: Iterator[int]) -> int:
        """Two empty objects of one type may not share an address."""
        if not has_empty_base:
            return next(offsets)
        offset = next(at for at in offsets if taken.isdisjoint(_empty_parts(type_, at)))
        taken.update(_empty_parts(type_, offset))
        return offset

    bases, fields = [], []
    data_end, end = 0, 1
    align = record.align if record.nvcc.is_aligned else 1
    for base in record.bases:
        inner, is_empty = base.record, is_empty_class(base.record)
        is_first_free = is_empty and taken.isdisjoint(_empty_parts(inner, 0))
        start = 0 if is_first_free else align_up(data_end, inner.align)
        bases.append(base._replace(offset=(offset := claim(inner, count(start, inner.align)))))
        data_end = data_end if is_empty else offset + base_size(inner)
        end = max(end, offset + inner.size if is_empty else data_end)
        align = max(align, inner.align)
    bit = data_end * 8
    for field in record.fields:
        type_, width, own_align = field.type, field.bit_width, field.align or field.type.align
        bit = 0 if record.is_union else bit
        if not width or bit % (own_align * 8) + width > type_.size * 8:
            bit = claim(type_, count(align_up(bit, own_align * 8) // 8, own_align)) * 8
        fields.append(field._replace(bit_offset=bit))
        bit += type_.size * 8 if width is None else width
        end = max(end, align_up(bit, 8) // 8)
        align = max(align, own_align) if field.name or width is None else align
    size = align_up(end, align)
    return replace(record, size=size, align=align, fields=tuple(fields), bases=tuple(bases))


def _empty_parts(type_: Type, offset: int) -> Iterator[tuple[Record, int]]:
    if isinstance(type_, Array):
        for index in range(min(type_.count or 0, _ELEMENTS_NEAR_START)):
            yield from _empty_parts(type_.element, offset + index * type_.element.size)
    elif isinstance(type_, Record):
        if is_empty_class(type_):
            yield type_, offset
        for base in type_.bases:
            yield from _empty_parts(base.record, offset + base.offset)
        for field in type_.fields:
            yield from _empty_parts(field.type, offset + field.bit_offset // 8)
