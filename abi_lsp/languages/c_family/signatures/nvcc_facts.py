"""Reads the facts about a record that decide whether nvcc lays it out as clang does."""

from dataclasses import replace

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.attributes import Attributes, attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.signatures.classes import Classes
from gpu_abi.layout.c_family.nvcc_doubts import looks_packed
from gpu_abi.model.types import NvccFacts, Record, is_rebuilt


def with_nvcc_facts(
    record: Record, attributes: Attributes, members: list[cx.Cursor], classes: Classes
) -> Record:
    """Returns the record with the facts that nvcc's layout needs.

    `members` are the bases, then the fields.
    """
    fields = members[len(record.bases) :]
    types = list(map(cx.type_of, fields))
    on_fields = {kind for field in fields for kind in attributes_of(field).kinds}
    written = attributes.kinds | on_fields
    # clang marks the library's containers as owners, which looks the same as the pragma.
    is_owner = record.name.startswith(("std::", "__gnu_cxx::")) and (
        not looks_packed(record) or any(is_rebuilt(field.type) for field in record.fields)
    )
    has_pragma = attributes.has_pack_pragma and not is_owner
    is_packed = has_pragma or CursorKind.PACKED_ATTRIBUTE in written
    facts = NvccFacts(
        is_aligned=CursorKind.ALIGNED_ATTRIBUTE in attributes.kinds,
        is_packed=is_packed,
        has_aligned_field=CursorKind.ALIGNED_ATTRIBUTE in on_fields,
        has_lowering_typedef=any(cx.align_of(t) < cx.align_of(cx.canonical(t)) for t in types),
        packs_non_pod_field=is_packed and not all(map(classes.is_plain_to_all, types)),
        disputed_bases=tuple(
            base.record
            for base, cursor in zip(record.bases, members, strict=False)
            if classes.has_disputed_pod_status(cx.canonical(cx.type_of(cursor)))
        ),
    )
    return replace(record, nvcc=facts)


def has_realigned_argument(written: cx.Type) -> bool:
    """Returns whether a template argument is an aligned typedef, which only nvcc keeps."""
    indexes = range(cx.template_argument_count(written))
    arguments = (cx.template_argument_type(written, index) for index in indexes)
    return any(
        each.node
        and each.node != (bare := cx.canonical(each)).node
        and cx.align_of(each) != cx.align_of(bare)
        for each in arguments
    )
