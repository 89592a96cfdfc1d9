"""clang for NVPTX. Kernels and device functions follow the same rules."""

from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model.passing import Direct, Lowered, Passing
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Type


def lower(signature: Signature, context: Context) -> Lowered:
    def argument(type_: Type) -> Passing:
        if default.is_aggregate(type_):
            return default.by_value(type_, context, "an aggregate is copied to parameter space")
        return default.scalar_argument(type_, context)

    def result(type_: Type) -> Passing:
        if not default.is_aggregate(type_):
            return default.scalar(type_, context)
        whole = Direct((context.types.value(type_),), "an aggregate is returned in parameter space")
        return default.uncopyable_result(type_, context) or whole

    return lower_each(signature, argument, result)
