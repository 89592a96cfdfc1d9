"""Finds the order of fields that makes a record smallest."""

from collections.abc import Sequence
from typing import NamedTuple

from gpu_abi.layout.members import type_layout
from gpu_abi.layout.memo import per_record
from gpu_abi.model.layouts import Role
from gpu_abi.model.types import Field, Record, align_up


class Reordering(NamedTuple):
    order: tuple[int, ...]  # Indices of the fields.
    size: int


@per_record
def best_order(record: Record) -> Reordering | None:
    """Returns an order that saves bytes, if the model here reproduces the present layout."""
    fields = record.fields
    if len(fields) < 2 or record.is_union or record.has_flexible_array or record.has_virtual_bases:
        return None
    if any(field.bit_width is not None or field.may_overlap for field in fields):
        return None
    if record.size - sum(field.type.size for field in fields) < record.align:
        return None
    inherited = (m for m in type_layout(record).members if m.role not in (Role.FIELD, Role.HOLE))
    start = max((member.bit_offset + member.bits for member in inherited), default=0) // 8
    if not (possible := _possible_aligns(record, start)):
        return None

    def size(order: Sequence[int], aligns: Sequence[int]) -> int:
        end = start
        for index in order:
            end = align_up(end, aligns[index]) + fields[index].type.size
        return align_up(end, record.align)

    least, most = ([choose(each) for each in possible] for choose in (min, max))
    if size(range(len(fields)), most) != record.size:
        return None
    descending = sorted(range(len(fields)), key=lambda index: -most[index])
    orders = (descending, _filling_gaps(descending, start, most, fields))
    order = min(orders, key=lambda order: size(order, most))
    is_certain = size(order, least) == size(order, most)
    is_smaller = size(order, most) < record.size
    return Reordering(tuple(order), size(order, most)) if is_certain and is_smaller else None


def _possible_aligns(record: Record, start: int) -> list[list[int]] | None:
    """Returns the alignments that would put each field where it is. Attributes may hide which."""
    powers = [1 << power for power in range(record.align.bit_length())]
    found, end = [], start
    for field in record.fields:
        declared = min(field.align or field.type.align, record.align)
        offset = field.bit_offset // 8
        aligns = powers if field.align is None else [declared]
        found.append([align for align in aligns if align_up(end, align) == offset])
        end = offset + field.type.size
    return found if all(found) else None


def _filling_gaps(
    descending: list[int], start: int, aligns: list[int], fields: Sequence[Field]
) -> list[int]:
    """Returns an order in which small fields fill the gaps after a base or an aligned field."""
    order, end, left = [], start, list(descending)
    while left:
        limit = align_up(end, aligns[left[0]])
        fitting = (i for i in left if align_up(end, aligns[i]) + fields[i].type.size <= limit)
        index = min(fitting if limit > end else (), key=lambda i: -end % aligns[i], default=left[0])
        left.remove(index)
        order.append(index)
        end = align_up(end, aligns[index]) + fields[index].type.size
    return order
