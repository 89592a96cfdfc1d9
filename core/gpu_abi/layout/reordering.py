"""Finds the order of fields that makes a record smallest."""

from collections.abc import Sequence
from typing import NamedTuple

from gpu_abi.layout.holes import HOLE, extents
from gpu_abi.layout.memo import per_record
from gpu_abi.types import Field, Record, align_up


class Reordering(NamedTuple):
    order: tuple[int, ...]  # Indices of the fields.
    size: int


@per_record
def best_order(record: Record) -> Reordering | None:
    """None unless it saves bytes, and the simple model here reproduces the present layout."""
    fields = record.fields
    if len(fields) < 2 or record.is_union or record.has_flexible_array or record.has_virtual_bases:
        return None
    if any(field.bit_width is not None or field.align is None for field in fields):
        return None
    if record.size - sum(field.type.size for field in fields) < record.align:
        return None
    aligns = [min(field.align or field.type.align, record.align) for field in fields]
    inherited = (
        e for e in extents(record) if not isinstance(e.content, Field) and e.content != HOLE
    )
    start = max((extent.bit_offset + extent.bits for extent in inherited), default=0) // 8

    def lay_out(order: Sequence[int]) -> tuple[list[int], int]:
        offsets, end = [], start
        for index in order:
            offsets.append(align_up(end, aligns[index]))
            end = offsets[-1] + fields[index].type.size
        return offsets, align_up(end, record.align)

    if lay_out(range(len(fields))) != ([field.bit_offset // 8 for field in fields], record.size):
        return None
    descending = sorted(range(len(fields)), key=lambda index: -aligns[index])
    orders = (descending, _filling_the_gap(descending, start, aligns, fields))
    best = min(
        (Reordering(tuple(order), lay_out(order)[1]) for order in orders), key=lambda r: r.size
    )
    return best if best.size < record.size else None


def _filling_the_gap(
    descending: list[int], start: int, aligns: list[int], fields: Sequence[Field]
) -> list[int]:
    """After a base, small fields may fit in front of the most aligned one."""
    limit, end, front = align_up(start, aligns[descending[0]]), start, []
    for index in reversed(descending):
        after = align_up(end, aligns[index]) + fields[index].type.size
        if after <= limit:
            front.append(index)
            end = after
    return front + [index for index in descending if index not in front]
