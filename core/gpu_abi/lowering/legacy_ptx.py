"""The PTX back end that served sm_1x. No current compiler has it; this follows its source."""

from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model.locations import NOWHERE, Location, Placed
from gpu_abi.model.passing import Direct, Lowered, Passing, Unknown, llvm_values
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Float, Integer, IntegerKind, Pointer, Type
from gpu_abi.placement.buffers import pack_slots


def lower(signature: Signature, context: Context) -> Lowered:
    def argument(type_: Type) -> Passing:
        if signature.is_variadic:
            return Unknown("legacy PTX has no variadic functions")
        if not _has_register_class(type_):
            return Unknown("the old back end's source does not say how this type is split")
        value = context.types.value(type_)
        if not signature.is_kernel:
            return Direct((value,), "below sm_20 a device function takes typed registers")
        if isinstance(type_, Integer) and type_.kind is IntegerKind.BOOL:
            return Unknown("a legacy PTX kernel cannot take a predicate")
        widened = ", as 16 bits" if value.size == 1 else ""
        reason = f"{default.describe_scalar(type_)} is read from parameter space{widened}"
        return Direct((value,), reason)

    lowered = lower_each(signature, argument, argument)
    notes = ["No current compiler emits this target. The card follows the old back end's source."]
    if not signature.is_kernel:
        result = _register(lowered.result) if lowered.result else None
        placed = Placed(tuple(map(_register, lowered.arguments)), result)
    else:
        placed = pack_slots([_parameter(each)] for each in lowered.arguments)
        if any(value.size == 1 for each in lowered.arguments for value in llvm_values(each)):
            notes.append("That back end's last revisions declared an 8-bit parameter as `.b8`.")
    return lowered._replace(has_llvm_ir=False, notes=tuple(notes), placed=placed)


def _parameter(passing: Passing) -> Location:
    """Sizes a parameter by its promoted type: there is no 8-bit register class."""
    for value in llvm_values(passing):
        size = max(2, value.size)
        return Location(size=size, align=size, ptx=f".param .b{size * 8}")
    return NOWHERE


def _register(passing: Passing) -> Location:
    for value in llvm_values(passing):
        return Location(
            ptx=".reg .pred" if value.text == "i1" else f".reg .b{max(2, value.size) * 8}"
        )
    return NOWHERE


def _has_register_class(type_: Type) -> bool:
    if isinstance(type_, Integer):
        return type_.bits in (1, 8, 16, 32, 64)
    if isinstance(type_, Float):
        return type_.format in ("float", "double")
    return isinstance(type_, Pointer)
