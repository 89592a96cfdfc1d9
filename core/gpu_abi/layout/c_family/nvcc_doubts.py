"""The records that nvcc 13.0 lays out unlike clang, whose rules are the only ones modelled."""

from typing import TypeVar

from gpu_abi.layout.c_family.emptiness import filled_bases
from gpu_abi.layout.c_family.subobjects import base_size, field_end
from gpu_abi.layout.memo import per_record
from gpu_abi.layout.nesting import member_records
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import Array, Record, Type, Unresolved, innermost_element, is_long_double

Known = TypeVar("Known", bound=Type)


def trusted_type(type_: Known | Unresolved, compiler: Compiler) -> Known | Unresolved:
    """Returns the type if its layout holds for the compiler, and otherwise why it is unknown."""
    if compiler is not Compiler.NVCC or isinstance(type_, Unresolved):
        return type_
    element = innermost_element(type_)
    if is_long_double(element):
        return Unresolved("nvcc does not support `long double` in device code", lookalike=type_)
    doubt = isinstance(element, Record) and _doubt(element)
    return Unresolved(doubt, lookalike=type_) if doubt else type_


def unmodelled_record(record: Record) -> Unresolved | None:
    """Returns what stands in for a record whose very `sizeof` or `offsetof` may differ."""
    if feature := _unmodelled_feature(record):
        cause = f"nvcc lays out `{record.name}` by rules that are not modelled: {feature}"
        return Unresolved(cause, lookalike=record)
    return None


@per_record
def _doubt(record: Record) -> str | None:
    """Returns why it is unknown, also where only nvcc's code disagrees with its own `sizeof`."""
    if unmodelled := unmodelled_record(record):
        return unmodelled.cause
    for field in record.fields:
        if field.may_overlap:
            return f"nvcc 13.0 may misplace what follows `[[no_unique_address]] {field.name}`"
    if _ends_in_open_array(record) and field_end(record.fields[-1]) != record.size:
        return f"nvcc may leave out the padding after the flexible array of `{record.name}`"
    return next(filter(None, map(_doubt, member_records(record))), None)


def _unmodelled_feature(record: Record) -> str | None:
    facts, fields, bases = record.nvcc, record.fields, record.bases
    if facts.has_lowering_typedef:
        return "a typedef that lowers alignment"
    if any(is_long_double(innermost_element(field.type)) for field in fields):
        return "a `long double`"
    if any((field.bit_width or 0) > field.type.size * 8 for field in fields):
        return "a bit-field that is wider than its type"
    is_deep = len(bases) > 1 or any(base.record.bases for base in bases)
    if record.has_virtual_bases and (facts.is_aligned or is_deep or record.align > 8):
        return "a virtual base, with alignment or further bases"
    filled = filled_bases(record)
    if len(filled) > 1 and any(base_size(base) < base.size for base in filled):
        return "several bases, one with tail padding to reuse"
    if facts.is_packed and facts.has_aligned_field:
        return "packing with an aligned field"
    if (bases and facts.is_packed) or any(looks_packed(base.record) for base in bases):
        return "packing with base classes"
    if facts.is_packed and any(field.bit_width is not None and not field.name for field in fields):
        return "packing with an unnamed bit-field"
    if facts.packs_non_pod_field:
        return "a packed field of a class that is not POD"
    if any(0 < max(map(field_end, b.fields), default=0) < b.size for b in facts.disputed_bases):
        return "a base with tail padding and a defaulted, deleted or moving special member"
    return "an aligned typedef as a template argument" if facts.has_realigned_argument else None


def _ends_in_open_array(record: Record) -> bool:
    last = record.fields[-1].type if record.fields else None
    if isinstance(last, Record):
        return _ends_in_open_array(last)
    return isinstance(last, Array) and not last.size


def looks_packed(record: Record) -> bool:
    return any(
        (record.align | (0 if field.bit_width is not None else field.bit_offset // 8))
        % field.type.align
        for field in record.fields
    )
