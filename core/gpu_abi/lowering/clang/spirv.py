"""clang for SPIR and for SPIR-V with no vendor."""

from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model.passing import Lowered, Passing
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.targets import Compiler, Family
from gpu_abi.model.types import Type


def lower(signature: Signature, context: Context) -> Lowered:
    language = signature.language
    # clang 23 extends HIP's rule for kernel pointers to plain C and C++.
    is_extended = context.compiler is Compiler.CLANG_23 and context.target.family is Family.SPIRV
    has_own_rules = language.is_single_source or (is_extended and language is not Language.OPENCL)

    def argument(type_: Type) -> Passing:
        if not (signature.is_kernel and has_own_rules):
            return default.argument(type_, context)
        if language.is_single_source and default.is_aggregate(type_):
            return default.by_value(type_, context, "a kernel gets its own copy of an aggregate")
        return default.kernel_pointer(type_, context) or default.argument(type_, context)

    return lower_each(signature, argument, lambda type_: default.result(type_, context))
