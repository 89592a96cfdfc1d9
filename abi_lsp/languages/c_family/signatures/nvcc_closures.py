"""Gives a closure the members that nvcc does, and moves what follows it in other records."""

from collections.abc import Callable
from dataclasses import replace

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.templates import without_folders
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.signatures.builtins import builtin_name
from abi_lsp.languages.c_family.signatures.nvcc_captures import Undecided, nvcc_captures
from gpu_abi.layout.c_family.nvcc_doubts import unmodelled_record
from gpu_abi.layout.c_family.placing import placed_afresh
from gpu_abi.model.types import Field, Pointer, Record, Type, Unresolved, is_rebuilt

_ReadType = Callable[[cx.Type], Type | Unresolved]
_REFERENCE = Pointer(8, 8, is_reference=True)
_HOST_POINTER = Field("__host_copy", Pointer(8, 8), 0, "void *")


def with_nvcc_closures(
    record: Record, type_: cx.Type, read_type: _ReadType, unit: Unit
) -> Record | Unresolved:
    """Returns nvcc's layout of a record that may be, hold or depend on a closure."""
    try:
        fields = (
            _closure_fields(record, type_, read_type, unit) if record.closure else record.fields
        )
        if _measures_closure(type_, read_type):
            raise Undecided("a member may depend on the size of a closure")
    except Undecided as undecided:
        return _unknown(record, str(undecided))
    if isinstance(fields, Unresolved):
        return fields
    members = (*(base.record for base in record.bases), *(field.type for field in fields))
    if fields != record.fields or any(map(is_rebuilt, members)):
        fields = tuple(f._replace(align=f.align and 0) if is_rebuilt(f.type) else f for f in fields)
        traits = record.cxx and record.cxx._replace(keeps_tail_padding=False)
        facts = record.nvcc._replace(is_rebuilt=True)
        placed = placed_afresh(replace(record, fields=fields, cxx=traits, nvcc=facts))
        if not placed:
            return _unknown(
                record, "it holds an extended lambda, with packing, `alignas` or a vtable"
            )
        record = placed
    return unmodelled_record(record) or record


def _unknown(record: Record, why: str) -> Unresolved:
    return Unresolved(
        f"nvcc's layout of `{record.name}` is not known: {why}", is_reported=False, lookalike=record
    )


def _closure_fields(
    record: Record, type_: cx.Type, read_type: _ReadType, unit: Unit
) -> tuple[Field, ...] | Unresolved:
    captures = nvcc_captures(cx.declaration_of(type_))
    parsed = dict(zip((each.node for each in cx.fields(type_)), record.fields, strict=True))
    fields = []
    for member in captures.members:
        field = parsed.get(member.node) or _constant_field(member, read_type, unit)
        if isinstance(field, Unresolved):
            return field
        if captures.is_by_reference and member.node not in parsed:
            field = field._replace(type=_REFERENCE, spelling=f"{field.spelling} &", align=0)
        fields.append(field)
    return (*fields, *[_HOST_POINTER] * captures.has_host_pointer)


def _constant_field(variable: cx.Cursor, read_type: _ReadType, unit: Unit) -> Field | Unresolved:
    written = cx.type_of(variable)
    type_ = read_type(written)
    if isinstance(type_, Unresolved):
        return replace(type_, lookalike=None)
    return Field(
        cx.spelling(variable),
        type_,
        0,
        without_folders(cx.type_spelling(written)),
        span=unit.name_span(variable),
        align=max(0, cx.align_of(written)),
        builtin=builtin_name(written),
    )


def _measures_closure(type_: cx.Type, read_type: _ReadType) -> bool:
    """Returns whether a template for a rebuilt type has `sizeof` in the type of a member."""
    members = (*cx.bases(type_), *cx.fields(type_))
    if not any(cx.descendants(member, (CursorKind.SIZE_OF,)) for member in members):
        return False
    indexes = range(cx.template_argument_count(type_))
    arguments = (cx.template_argument_type(type_, index) for index in indexes)
    return any(each.node and is_rebuilt(read_type(each)) for each in arguments)
