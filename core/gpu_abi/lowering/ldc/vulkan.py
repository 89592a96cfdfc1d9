"""LDC's unreleased Vulkan target, in which a generated entry point loads the arguments."""

from gpu_abi.layout.d.conversion import converter
from gpu_abi.layout.d.types import FunctionFacts
from gpu_abi.model import ir
from gpu_abi.model.locations import NOWHERE, Location
from gpu_abi.model.passing import ByPointer, ByVal, Direct, Lowered, Passing, Unknown, llvm_values
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Unresolved
from gpu_abi.placement.buffers import pack_slots

_UNRELEASED = (
    "LDC's Vulkan target is unreleased. This card follows the upstream source "
    "(LDC pull request 5132), and no compiler has confirmed it."
)
_BINDING = "set 0, binding 0"


def wrap(signature: Signature, lowered: Lowered, toolchain: Toolchain) -> Lowered:
    """Adds the entry point and its buffer to the function as it is lowered for OpenCL."""
    notes = [_UNRELEASED, *lowered.notes]
    if not signature.is_kernel:
        return lowered._replace(notes=tuple(notes))
    slots = [
        _slots(parameter, passing, toolchain)
        for parameter, passing in zip(signature.parameters, lowered.arguments, strict=True)
    ]
    notes.append(_describe_wrapper(signature))
    if any(slot.size and not slot.align for each in slots for slot in each):
        notes.append("How LLVM aligns vectors for Vulkan is not settled, so offsets stop there.")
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


def _slots(parameter: Parameter, passing: Passing, toolchain: Toolchain) -> list[Location]:
    type_ = parameter.type
    if isinstance(passing, Unknown) or isinstance(type_, Unresolved):
        return [NOWHERE]
    has_vector = isinstance(passing, Direct) and converter(toolchain).in_memory(type_).has_vector
    return [
        Location(
            size=value.size,
            align=None if has_vector else value.align,
            binding=f"{_BINDING}: {_describe_field(value, passing)}",
        )
        for value in llvm_values(passing)
    ]


def _describe_field(value: ir.Type, passing: Passing) -> str:
    if isinstance(passing, (ByVal, ByPointer)):
        return f"its address, as i{value.size * 8}"
    if isinstance(value, ir.Scalar) and value.space is not None:
        return f"pointer, as i{value.bits}"
    return value.text
