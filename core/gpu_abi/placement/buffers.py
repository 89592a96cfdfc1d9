"""A kernel's argument buffer."""

from collections.abc import Iterable, Sequence

from gpu_abi.model.locations import NOWHERE, Location, Placed
from gpu_abi.model.passing import InMemory, Lowered, Passing, Unknown, llvm_values
from gpu_abi.model.types import align_up


def place_kernarg_segment(lowered: Lowered) -> Placed:
    """Places the arguments on AMD, where a direct one is aligned as its LLVM type is."""
    return pack_slots(map(_slots, lowered.arguments))


def place_without_offsets(lowered: Lowered) -> Placed:
    """Gives sizes only. On SPIR(-V) the driver chooses the offsets when it builds the kernel."""
    unaligned = ([Location(size=slot.size) for slot in _slots(each)] for each in lowered.arguments)
    return Placed(tuple(map(join_slots, unaligned)))


def pack_slots(
    arguments: Iterable[Sequence[Location]], base: int = 0, max_align: int | None = None
) -> Placed:
    """Gives each argument's slots their offsets in a buffer that starts at address `base`.

    A slot that is unknown, or aligned beyond `max_align`, hides every offset from there on.
    """
    placed: list[Location] = []
    end: int | None = 0
    for slots in arguments:
        parts = []
        for slot in slots:
            size, align = slot.size, slot.align
            if end is None or size is None or align is None or (max_align and align > max_align):
                parts.append(slot)
                end = None
            else:
                offset = align_up(base + end, align) - base
                parts.append(Location(offset, *slot[1:]))
                end = offset + size
        placed.append(join_slots(parts))
    return Placed(tuple(placed), buffer_size=end)


def join_slots(slots: Sequence[Location]) -> Location:
    """Returns the location of an argument that takes any number of slots."""
    if len(slots) == 1:
        return slots[0]
    if not slots:
        return Location(size=0)
    first, last = slots[0], slots[-1]
    size = sum(slot.size or 0 for slot in slots)
    if first.offset is not None and last.offset is not None and last.size is not None:
        size = last.offset + last.size - first.offset
    ptx = ", ".join(slot.ptx for slot in slots if slot.ptx) or None
    is_array = any(slot.is_ptx_array for slot in slots)
    return Location(first.offset, size, first.align, None, ptx, tuple(slots), is_ptx_array=is_array)


def _slots(passing: Passing) -> Sequence[Location]:
    if isinstance(passing, Unknown):
        return (NOWHERE,)
    if isinstance(passing, InMemory):
        return (Location(None, passing.type.size, passing.align),)
    return [Location(None, value.size, value.align) for value in llvm_values(passing)]
