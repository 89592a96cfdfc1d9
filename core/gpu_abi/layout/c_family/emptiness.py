"""The three senses in which clang calls a record empty. They disagree on purpose."""

from gpu_abi.layout.memo import per_record
from gpu_abi.model.types import Array, Field, Record


@per_record
def is_empty_class(record: Record) -> bool:
    """Whether it is empty in C++'s sense: as a base it takes no room."""
    return (
        not record.is_dynamic
        and all(is_empty_class(base.record) for base in record.bases)
        and all(f.bit_width == 0 or is_overlapping_empty_class(f) for f in record.fields)
    )


def filled_bases(record: Record) -> list[Record]:
    return [base.record for base in record.bases if not is_empty_class(base.record)]


@per_record
def is_empty_for_calls(record: Record) -> bool:
    """Whether a call has nothing to pass for it."""
    return (
        not record.has_flexible_array
        and all(is_empty_for_calls(base.record) for base in record.bases)
        and all(is_field_empty_for_calls(field) for field in record.fields)
    )


def is_field_empty_for_calls(field: Field) -> bool:
    if field.bit_width is not None and not field.name:
        return True
    type_ = field.type
    while isinstance(type_, Array) and type_.count is not None:
        if type_.count == 0:
            return True
        type_ = type_.element
    if not isinstance(type_, Record):
        return False
    # In C++ an empty member has an address of its own unless it gives that up.
    if type_.cxx and not (field.may_overlap and type_ is field.type):
        return False
    return is_empty_for_calls(type_)


@per_record
def is_empty_for_llvm(record: Record) -> bool:
    """Whether it gets no element in the enclosing LLVM struct."""
    return (
        not record.is_dynamic
        and all(is_empty_for_llvm(base.record) for base in record.bases)
        and all(is_field_empty_for_llvm(field) for field in record.fields)
    )


def is_field_empty_for_llvm(field: Field) -> bool:
    if field.bit_width is not None:
        return field.bit_width == 0
    return isinstance(field.type, Record) and is_empty_for_llvm(field.type)


def is_overlapping_empty_class(field: Field) -> bool:
    """Whether it is an empty `[[no_unique_address]]` member, which takes no room."""
    return field.may_overlap and isinstance(field.type, Record) and is_empty_class(field.type)
