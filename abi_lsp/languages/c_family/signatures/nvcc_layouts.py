"""Records that nvcc lays out unlike clang, whose offsets are the only ones that libclang has."""

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.attributes import Attributes, attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.signatures.classes import Classes
from gpu_abi.layout.c_family.emptiness import filled_bases
from gpu_abi.layout.c_family.subobjects import base_size, field_end
from gpu_abi.model.types import Float, Record, Unresolved, innermost_element


def not_modelled(record: Record, feature: str) -> Unresolved:
    cause = f"nvcc lays out `{record.name}` by rules that are not modelled: {feature}"
    return Unresolved(cause, lookalike=record)


def nvcc_difference(
    record: Record, attributes: Attributes, members: list[cx.Cursor], classes: Classes
) -> str | None:
    """The feature that makes nvcc's layout differ, if the record has one."""
    fields = members[len(record.bases) :]
    if any(
        cx.align_of(type_) < cx.align_of(cx.canonical(type_)) for type_ in map(cx.type_of, fields)
    ):
        return "a typedef that lowers alignment"
    elements = (innermost_element(field.type) for field in record.fields)
    if any(isinstance(each, Float) and each.is_long_double for each in elements):
        return "a `long double`"
    if any((field.bit_width or 0) > field.type.size * 8 for field in record.fields):
        return "a bit-field that is wider than its type"
    is_aligned = CursorKind.ALIGNED_ATTRIBUTE in attributes.kinds
    is_deep = len(record.bases) > 1 or any(base.record.bases for base in record.bases)
    if record.has_virtual_bases and (is_aligned or is_deep):
        return "a virtual base, with alignment or further bases"
    filled = filled_bases(record)
    if len(filled) > 1 and any(base_size(base) < base.size for base in filled):
        return "several bases, one with tail padding to reuse"
    on_fields = {kind for field in fields for kind in attributes_of(field).kinds}
    is_packed = CursorKind.PACKED_ATTRIBUTE in attributes.kinds | on_fields
    is_tight = is_packed or attributes.has_pack_pragma
    if is_tight and CursorKind.ALIGNED_ATTRIBUTE in on_fields:
        return "packing with an aligned field"
    if (record.bases and is_tight) or any(_looks_packed(base.record) for base in record.bases):
        return "packing with base classes"
    if is_tight and any(f.bit_width is not None and not f.name for f in record.fields):
        return "packing with an unnamed bit-field"
    if is_tight and not all(map(classes.is_plain_to_all, map(cx.type_of, fields))):
        return "a packed field of a class that is not POD"
    for base, cursor in zip(record.bases, members, strict=False):
        if _ends_in_padding(base.record) and classes.has_disputed_pod_status(
            cx.canonical(cx.type_of(cursor))
        ):
            return "a base with tail padding and a defaulted, deleted or moving special member"
    return None


def has_realigned_argument(written: cx.Type) -> bool:
    """clang drops a typedef's alignment from a template argument, and nvcc keeps it."""
    indexes = range(cx.template_argument_count(written))
    arguments = (cx.template_argument_type(written, index) for index in indexes)
    return any(
        each.node
        and each.node != (bare := cx.canonical(each)).node
        and cx.align_of(each) != cx.align_of(bare)
        for each in arguments
    )


def _ends_in_padding(record: Record) -> bool:
    return 0 < max(map(field_end, record.fields), default=0) < record.size


def _looks_packed(record: Record) -> bool:
    return any(
        (record.align | (0 if field.bit_width is not None else field.bit_offset // 8))
        % field.type.align
        for field in record.fields
    )
