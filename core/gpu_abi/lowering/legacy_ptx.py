"""The PTX back end that served sm_1x. No current compiler has it; this follows its source."""

from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model.passing import Direct, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Float, Integer, IntegerKind, Pointer, Type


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
        return Direct((value,), f"{default.describe_scalar(type_)} is read from parameter space")

    result = Unknown("the old back end's source for return values is not modelled")
    note = "No current compiler emits this target. The card follows the old back end's source."
    lowered = lower_each(signature, argument, lambda _: result)
    return lowered._replace(has_llvm_ir=False, notes=(note,))


def _has_register_class(type_: Type) -> bool:
    if isinstance(type_, Integer):
        return type_.bits in (1, 8, 16, 32, 64)
    if isinstance(type_, Float):
        return type_.format in ("float", "double")
    return isinstance(type_, Pointer)
