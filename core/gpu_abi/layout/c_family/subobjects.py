"""How many bytes a class keeps for itself when it is a base, so that others may use the rest.

Virtual bases are not counted: they belong to the complete object.
"""

from gpu_abi.layout.c_family.bit_fields import declared_units
from gpu_abi.layout.c_family.emptiness import is_empty_class, is_overlapping_empty_class
from gpu_abi.layout.memo import per_record
from gpu_abi.model import ir
from gpu_abi.model.types import Field, Record, align_up


def base_size(record: Record) -> int:
    """Returns its size as a base: Itanium's `nvsize`, or Microsoft's counterpart."""
    traits = record.cxx
    if traits is None:
        return record.size
    if traits.microsoft:
        return max(_microsoft_base_sizes(record))
    return record.size if traits.keeps_tail_padding else max(_ends(record))


def is_base_size_known(record: Record) -> bool:
    return not (record.cxx and record.cxx.microsoft) or len(_microsoft_base_sizes(record)) == 1


def data_size(record: Record) -> int:
    """Returns Itanium's `dsize`, which leaves out trailing empty members too."""
    traits = record.cxx
    if traits is None or traits.keeps_tail_padding or traits.microsoft:
        return base_size(record)
    return _ends(record)[0]


def field_end(field: Field) -> int:
    """Returns the first byte that the next member may use."""
    if field.bit_width is not None:
        return -(-(field.bit_offset + field.bit_width) // 8)
    type_ = field.type
    if field.may_overlap and isinstance(type_, Record) and not is_empty_class(type_):
        return field.bit_offset // 8 + max(base_size(type_), data_size(type_))
    return field.bit_offset // 8 + type_.size


def has_own_table_pointer(record: Record) -> bool:
    """Whether the class starts with a vtable pointer that no base provides."""
    is_inherited = any(base.record.is_dynamic and not base.is_virtual for base in record.bases)
    return record.is_dynamic and not is_inherited


def table_pointer_size(record: Record) -> int:
    # No pointer is wider than 8 bytes, and a dynamic class is padded to hold one.
    starts = [field.bit_offset // 8 for field in record.fields]
    starts += [base.offset for base in record.bases]
    return min(8, record.size, *(start for start in starts if start >= 4))


@per_record
def _ends(record: Record) -> tuple[int, int]:
    """Returns where the members that hold data end, and where the empty ones do."""
    data = table_pointer_size(record) if has_own_table_pointer(record) else 0
    empty = 0
    for base in record.bases:
        if base.is_virtual:
            continue
        if is_empty_class(base.record):
            empty = max(empty, base.offset + base.record.size)
        else:
            data = max(data, base.offset + base_size(base.record))
    for field in record.fields:
        if is_overlapping_empty_class(field):
            empty = max(empty, field_end(field))
        else:
            data = max(data, field_end(field))
    return max(data, _bit_field_units_end(record)), empty


def _bit_field_units_end(record: Record) -> int:
    """Returns where Microsoft's bit-fields end, which take whole units of their declared type."""
    units = declared_units(record.fields, ir.integer) if record.has_microsoft_bit_fields else ()
    return min(record.size, max((unit.offset + unit.type.size for unit in units), default=0))


@per_record
def _microsoft_base_sizes(record: Record) -> set[int]:
    """Returns the sizes that it may have: its members, aligned without regard to `alignas`."""
    assert record.cxx and record.cxx.microsoft
    traits = record.cxx.microsoft
    end, align = (table_pointer_size(record),) * 2 if record.is_dynamic else (0, 1)
    for base in record.bases:
        end = max(end, base.offset + base_size(base.record))
        align = max(align, base.record.align)
    least = align  # An attribute on a field may be `packed`.
    for field in record.fields:
        if field.bit_width is None or (record.is_union and field.bit_width):
            end = max(end, field.bit_offset // 8 + field.type.size)  # No tail padding is reused.
        else:
            end = max(end, field_end(field))
        if field.bit_width != 0:
            align = max(align, field.type.align)
            least = max(least, 1 if field.align is None else field.type.align)
    end = max(end, _bit_field_units_end(record))
    if end and not (traits.has_own_alignment or traits.has_aligned_members):
        return {record.size}
    aligns = {record.align}
    if traits.has_own_alignment:
        most = max(align, record.align) if traits.has_aligned_members else align
        aligns = {1 << power for power in range(least.bit_length() - 1, most.bit_length())}
    if traits.is_packed:
        aligns = {1}
    elif traits.has_pack_pragma:
        aligns |= {limit for limit in (1, 2, 4, 8) if limit < max(aligns)}
    return {min(record.size, align_up(end, each)) for each in aligns}
