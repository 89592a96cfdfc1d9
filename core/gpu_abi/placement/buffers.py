"""A kernel's argument buffer."""

from collections.abc import Iterable

from gpu_abi.passing import InMemory, Lowered, Passing, Unknown, llvm_values
from gpu_abi.placement.locations import NOWHERE, Location, Placed
from gpu_abi.types import align_up


def place_kernarg_segment(lowered: Lowered) -> Placed:
    """AMD: a direct argument is aligned as its LLVM type, whatever the source type asks for."""
    return pack(map(_slot, lowered.arguments))


def place_without_offsets(lowered: Lowered) -> Placed:
    """SPIR(-V) has no buffer: the driver decides on one when it builds the kernel."""
    return Placed(tuple(_slot(passing)._replace(align=None) for passing in lowered.arguments))


def pack(slots: Iterable[Location], base: int = 0, max_align: int | None = None) -> Placed:
    """Gives each slot its offset in a buffer that starts at address `base`.

    A slot that is unknown, or aligned beyond `max_align`, hides every offset from there on.
    """
    placed: list[Location] = []
    end: int | None = 0
    for slot in slots:
        size, align = slot.size, slot.align
        if end is None or size is None or align is None or (max_align and align > max_align):
            placed.append(slot)
            end = None
        else:
            offset = align_up(base + end, align) - base
            placed.append(Location(offset, size, align, None, slot.ptx))
            end = offset + size
    return Placed(tuple(placed), buffer_size=end)


def _slot(passing: Passing) -> Location:
    if isinstance(passing, Unknown):
        return NOWHERE
    if isinstance(passing, InMemory):
        return Location(size=passing.type.size, align=passing.align)
    (value,) = llvm_values(passing)
    return Location(size=value.size, align=value.align)
