"""LDC's unreleased Vulkan target, in which a generated entry point loads the arguments."""

from gpu_abi.layout.d.types import FunctionFacts
from gpu_abi.model import ir
from gpu_abi.model.locations import NOWHERE, Location
from gpu_abi.model.passing import ByPointer, ByVal, Lowered, Passing, Unknown, llvm_values
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import align_up
from gpu_abi.placement.buffers import pack_slots

_UNRELEASED = (
    "LDC's Vulkan target is unreleased. This card follows the upstream source "
    "(LDC pull request 5132), and no compiler has confirmed it."
)
_BINDING = "set 0, binding 0"


def wrap(signature: Signature, lowered: Lowered) -> Lowered:
    """Adds the entry point and its buffer to the function as it is lowered for OpenCL."""
    notes = [_UNRELEASED, *lowered.notes]
    if not signature.is_kernel:
        return lowered._replace(notes=tuple(notes))
    slots = map(_slots, lowered.arguments)
    notes.append(_describe_wrapper(signature))
    return lowered._replace(convention="spir_func", notes=tuple(notes), placed=pack_slots(slots))


def _describe_wrapper(signature: Signature) -> str:
    symbol, facts = signature.symbol or "<symbol>", signature.details
    sizes = facts.work_group if isinstance(facts, FunctionFacts) else None
    group = f"work groups of {' × '.join(map(str, sizes))}" if sizes else "an unknown group size"
    return (
        f"The entry point is the generated `{symbol}_kernel`, with no parameters and {group}. "
        f"It reads the arguments from the struct `{symbol}_args`, the first element of a "
        f"read-only storage buffer at {_BINDING}."
    )


def _slots(passing: Passing) -> list[Location]:
    if isinstance(passing, Unknown):
        return [NOWHERE]
    return [
        Location(
            None, *_size_and_align(value), binding=f"{_BINDING}: {_describe_field(value, passing)}"
        )
        for value in llvm_values(passing)
    ]


def _size_and_align(type_: ir.Type) -> tuple[int, int]:
    """Follows LLVM 23's data layout for Vulkan, in which a vector is aligned as its element is."""
    if isinstance(type_, (ir.Vector, ir.Array)):
        size, align = _size_and_align(type_.element)
        return size * type_.count, align
    if isinstance(type_, ir.Scalar):
        return type_.size, type_.align
    end, largest = 0, 1
    for size, natural in map(_size_and_align, type_.elements or ()):
        align = 1 if type_.is_packed else natural
        end, largest = align_up(end, align) + size, max(largest, align)
    return align_up(end, largest), largest


def _describe_field(value: ir.Type, passing: Passing) -> str:
    if isinstance(passing, (ByVal, ByPointer)):
        return f"its address, as i{value.size * 8}"
    if isinstance(value, ir.Scalar) and value.space is not None:
        return f"pointer, as i{value.bits}"
    return value.text
