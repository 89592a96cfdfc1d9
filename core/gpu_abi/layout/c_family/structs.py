"""Builds the LLVM struct that clang makes of a record, padding arrays included.

The back end gives every element a register, so the C layout alone does not say what a call costs.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from gpu_abi.layout.c_family import bit_fields, subobjects
from gpu_abi.layout.c_family.bit_fields import Member
from gpu_abi.layout.c_family.emptiness import is_empty_for_llvm, is_field_empty_for_llvm
from gpu_abi.layout.c_family.subobjects import base_size, data_size, is_base_size_known
from gpu_abi.model import ir
from gpu_abi.model.types import Field, Record, align_up

if TYPE_CHECKING:
    from gpu_abi.layout.c_family.conversion import TypeConverter


def complete_struct(record: Record, types: TypeConverter) -> ir.Struct:
    if record.is_union:
        return _union(record, record.size, _name(record), types)
    members = _members(record, types)
    is_modelled = is_base_size_known(record) and all(ir.is_modelled(m.type) for m in members)
    if record.has_virtual_bases or not is_modelled:
        aligns = [member.type.align for member in members]
        aligns += [types.record(base.record).align for base in record.bases]
        name = ir.identifier("%", _name(record))
        return ir.Struct(name, record.size, max(aligns, default=1), None)
    is_packed = _needs_packing(members, record.size)
    if record.cxx:
        # The struct used for the class as a base must agree on this.
        size_as_base = base_size(record)
        inside = [member for member in members if member.offset < size_as_base]
        is_packed = is_packed or _needs_packing(inside, size_as_base)
    return _padded(members, record.size, _name(record), types, is_packed=is_packed)


def base_struct(record: Record, types: TypeConverter) -> ir.Struct:
    """Returns the struct for a base or an overlapping member, which has no tail padding."""
    complete = types.record(record)
    size = base_size(record)
    if size == record.size or complete.elements is None:
        return complete
    name = f"{_name(record)}.base"
    if record.is_union:
        return _union(record, data_size(record), name, types, is_packed=complete.is_packed)
    members = _members(record, types)
    is_packed = complete.is_packed or _needs_packing(members, size)
    return _padded(members, size, name, types, is_packed=is_packed)


def _name(record: Record) -> str:
    return f"{record.keyword}.{record.scope + record.bare_name if record.bare_name else 'anon'}"


def _members(record: Record, types: TypeConverter) -> list[Member]:
    members = list(_field_members(record, types))
    if subobjects.has_own_table_pointer(record):
        members.append(Member(0, types.pointer(0)))
    members += [
        Member(base.offset, types.base(base.record))
        for base in record.bases
        if not base.is_virtual and not is_empty_for_llvm(base.record) and base_size(base.record)
    ]
    return sorted(members, key=lambda member: member.offset)


def _field_members(record: Record, types: TypeConverter) -> Iterator[Member]:
    fields = record.fields
    index = 0
    for is_run, grouped in groupby(fields, key=lambda field: field.bit_width is not None):
        group = list(grouped)
        index += len(group)
        if not is_run:
            for field in group:
                if not is_field_empty_for_llvm(field):
                    yield Member(field.bit_offset // 8, _field_type(field, types))
        elif record.has_microsoft_bit_fields:
            yield from bit_fields.declared_units(group, types.integer)
        else:
            later = (fields[i] for i in range(index, len(fields)))
            following = next((field for field in later if not is_field_empty_for_llvm(field)), None)
            limit = following.bit_offset // 8 if following else base_size(record)
            register_size = types.target.pointer_size
            limits = bit_fields.UnitLimits(record.align, register_size, limit, types.integer)
            yield from bit_fields.merged_units(group, limits)


def _field_type(field: Field, types: TypeConverter) -> ir.Type:
    if field.may_overlap and isinstance(field.type, Record):
        return types.base(field.type)
    return types.in_memory(field.type)


def _needs_packing(members: list[Member], size: int) -> bool:
    """Whether LLVM's natural alignment would move a member or round up the size."""
    return any(member.offset % member.type.align or size % member.type.align for member in members)


def _padded(
    members: list[Member], size: int, name: str, types: TypeConverter, *, is_packed: bool
) -> ir.Struct:
    elements: list[ir.Type] = []
    end = 0

    def pad_to(offset: int, align: int) -> None:
        if offset > (end if is_packed else align_up(end, align)):
            elements.append(ir.padding(offset - end))

    for member in members:
        if member.offset < end or member.offset + member.type.size > size:
            # Members overlap or stick out, which trips an assertion in a debug build of clang.
            align = max(member.type.align for member in members)
            return ir.Struct(ir.identifier("%", name), size, align, None)
        pad_to(member.offset, member.type.align)
        elements.append(member.type)
        end = member.offset + member.type.size
    # clang aligns the end as it would an integer, which falls short of a wide vector's alignment.
    widest = max((member.type.align for member in members), default=1)
    pad_to(size, types.integer(widest * 8).align)
    return ir.struct(tuple(elements), name, is_packed=is_packed)


def _union(
    record: Record, size: int, name: str, types: TypeConverter, *, is_packed: bool = False
) -> ir.Struct:
    storage = _union_storage(record, types)
    # Any member may decide the storage, and where the data ends decides the packing.
    members = [types.in_memory(field.type) for field in record.fields]
    if not (is_base_size_known(record) and all(map(ir.is_modelled, members))):
        return ir.Struct(ir.identifier("%", name), size, storage.align if storage else 1, None)
    if storage is None or storage.size > size:
        return ir.struct((ir.padding(size),) if size else (), name, is_packed=is_packed)
    tail = (ir.padding(size - storage.size),) if storage.size < size else ()
    is_packed = is_packed or data_size(record) % storage.align != 0
    return ir.struct((storage, *tail), name, is_packed=is_packed)


def _union_storage(record: Record, types: TypeConverter) -> ir.Type | None:
    """Returns the member that stands for the whole union: the most aligned, then the largest."""

    def storage(field: Field) -> ir.Type:
        declared = types.in_memory(field.type)
        if field.bit_width is None or record.has_microsoft_bit_fields:
            return declared
        return types.integer(align_up(min(field.bit_width, declared.size * 8), 8))

    # A union is zeroed through its first member, so one whose zero is not all zero bits wins.
    if (first := types.nonzero_first_member(record)) is not None:
        return storage(first)
    candidates = [storage(field) for field in record.fields if field.bit_width != 0]
    return max(candidates, key=lambda type_: (type_.align, type_.size), default=None)
