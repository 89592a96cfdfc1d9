"""The storage that clang gives a run of bit-fields in an LLVM struct."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from gpu_abi.model import ir
from gpu_abi.model.types import Field


class Member(NamedTuple):
    offset: int
    type: ir.Type


class UnitLimits(NamedTuple):
    """What limits the integers that may cover a run."""

    record_align: int
    register_size: int
    next_offset: int  # Of the next member with storage, or the end of the record.
    integer: Callable[[int], ir.Scalar]


def merged_units(run: Sequence[Field], limits: UnitLimits) -> Iterator[Member]:
    """Covers the run with as few aligned integers as fit, else with byte arrays."""
    index = 0
    while index < len(run):
        unit, index = _widest_unit(run, index, limits)
        if unit:
            yield unit


def declared_units(run: Sequence[Field], integer: Callable[[int], ir.Scalar]) -> Iterator[Member]:
    """Covers the run as MSVC does: each unit has the declared type of its first field."""
    unit_end = 0
    for field in run:
        if not field.bit_width:
            unit_end = 0
        elif field.bit_offset >= unit_end:
            unit_end = field.bit_offset + field.type.size * 8
            yield Member(field.bit_offset // 8, integer(field.type.size * 8))


def _widest_unit(run: Sequence[Field], first: int, limits: UnitLimits) -> tuple[Member | None, int]:
    """Returns the unit that starts at `run[first]`, and the index of the first field left over."""
    start = run[first].bit_offset // 8
    best: tuple[Member | None, int] | None = None
    bits, index = 0, first
    while True:
        # Fields that share a byte cannot be parted.
        group = index
        while index < len(run) and (index == group or run[index].bit_offset % 8):
            bits += run[index].bit_width or 0
            index += 1
        size = -(-bits // 8)
        if size == 0:
            return None, index
        if best and size > limits.register_size:
            return best
        unit = limits.integer(size * 8)
        is_aligned = unit.align <= limits.record_align and start % unit.align == 0
        limit = next((f.bit_offset // 8 for f in run[index:] if f.bit_width), limits.next_offset)
        if is_aligned and start + unit.size <= limit:
            best = Member(start, limits.integer(unit.size * 8)), index
        elif best is None:
            best = Member(start, unit if unit.size == size else ir.padding(size)), index
        if not is_aligned or index == len(run) or run[index].bit_width == 0:
            return best
        bits = (limit - start) * 8
