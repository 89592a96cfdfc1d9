"""Derives a type's layout: its members in memory order, with the holes between them."""

from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from weakref import WeakKeyDictionary

from gpu_abi.layout.c_family import subobjects
from gpu_abi.layout.c_family.emptiness import is_empty_class, is_overlapping_empty_class
from gpu_abi.layout.nesting import member_records
from gpu_abi.model.layouts import Kind, Member, Role, TypeLayout, gaps
from gpu_abi.model.types import (
    Array,
    Enumerators,
    Field,
    Float,
    Integer,
    Pointer,
    Record,
    Type,
    encoding_of,
    is_long_double,
)

_SCALAR_KINDS = ((Integer, Kind.INTEGER), (Float, Kind.FLOAT), (Pointer, Kind.POINTER))
_RECORDS: WeakKeyDictionary[Record, TypeLayout] = WeakKeyDictionary()


def type_layout(type_: Type) -> TypeLayout:
    """Returns where the type's bytes are. Every use of a record gets the same value."""
    if isinstance(type_, Array):
        element = type_layout(type_.element)
        size, align, count = type_.size, type_.align, type_.count
        return TypeLayout(Kind.ARRAY, size, align, element=element, count=count, encoding="array")
    if not isinstance(type_, Record):
        return _scalar_layout(type_, encoding_of(type_), type_.enumerators)
    pending = [type_]  # Innermost first, since records may nest deeper than Python recurses.
    while type_ not in _RECORDS:
        if missing := [each for each in member_records(pending[-1]) if each not in _RECORDS]:
            pending += dict.fromkeys(missing)
        elif (record := pending.pop()) not in _RECORDS:
            _RECORDS[record] = _record_layout(record)
    return _RECORDS[type_]


def holes_after_fields(record: Record) -> Iterator[tuple[Field, int]]:
    """Yields each field that padding follows, with the number of bits."""
    for before, after in pairwise(type_layout(record).members):
        if after.role is Role.HOLE and before.field:
            yield before.field, after.bits


@cache
def _scalar_layout(type_: Type, encoding: str, enumerators: Enumerators) -> TypeLayout:
    kind = next((kind for cls, kind in _SCALAR_KINDS if isinstance(type_, cls)), Kind.OTHER)
    kind = Kind.LONG_DOUBLE if is_long_double(type_) else kind
    return TypeLayout(kind, type_.size, type_.align, encoding=encoding, enumerators=enumerators)


def _record_layout(record: Record) -> TypeLayout:
    members = list(_members(record))
    # An indirect virtual base may sit in any gap, and its offset is not known.
    role = Role.VIRTUAL_PART if record.has_virtual_bases else Role.HOLE
    taken = [(member.bit_offset, member.bits) for member in members if member.bits]
    members += [Member(role, *gap) for gap in gaps(taken, record.size * 8)]
    ordered = tuple(sorted(members, key=lambda member: member.bit_offset))
    kind = Kind.CLOSURE if record.closure else Kind.RECORD
    return TypeLayout(
        kind,
        record.size,
        record.align,
        record.name,
        ordered,
        span=record.span,
        encoding=encoding_of(record),
        enumerators=record.enumerators,
    )


def _members(record: Record) -> Iterator[Member]:
    is_microsoft = record.cxx and record.cxx.microsoft
    if subobjects.has_own_table_pointer(record) and not (is_microsoft and record.has_virtual_bases):
        yield Member(Role.TABLE_POINTER, 0, subobjects.table_pointer_size(record) * 8)
    for base in record.bases:
        size = 0 if is_empty_class(base.record) else subobjects.base_size(base.record)
        role = Role.VIRTUAL_BASE if base.is_virtual else Role.BASE
        yield Member(role, base.offset * 8, size * 8, type_layout(base.record))
    for field in record.fields:
        role, bits = Role.BIT_FIELD, field.bit_width
        if bits is None:
            role, bits = Role.FIELD, subobjects.field_end(field) * 8 - field.bit_offset
            bits = 0 if is_overlapping_empty_class(field) else bits
        if field.name or role is Role.FIELD:  # An unnamed bit-field is padding.
            yield Member(role, field.bit_offset, bits, type_layout(field.type), field.name, field)
