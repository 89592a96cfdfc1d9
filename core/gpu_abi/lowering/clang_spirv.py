"""clang for SPIR and for SPIR-V with no vendor."""

from gpu_abi.lowering import clang_default as default
from gpu_abi.lowering.clang_default import Context
from gpu_abi.lowering.each import lower_each
from gpu_abi.passing import Lowered, Passing
from gpu_abi.signatures import Signature
from gpu_abi.types import Type


def lower(signature: Signature, context: Context) -> Lowered:
    is_hip_kernel = signature.is_kernel and signature.language.is_single_source

    def argument(type_: Type) -> Passing:
        if not is_hip_kernel:
            return default.argument(type_, context)
        if default.is_aggregate(type_):
            return default.by_value(type_, context, "a kernel gets its own copy of an aggregate")
        return default.kernel_pointer(type_, context) or default.argument(type_, context)

    return lower_each(signature, argument, lambda type_: default.result(type_, context))
