"""LDC's DCompute. Kernels and device functions, on CUDA and on SPIR-V, share nearly every rule."""

from collections.abc import Iterator
from dataclasses import replace

from gpu_abi.layout.d.conversion import converter, scalar
from gpu_abi.layout.d.types import (
    FunctionFacts,
    Pair,
    SpacedPointer,
    Struct,
    call_align,
    non_pod_cause,
)
from gpu_abi.lowering.ldc import vulkan
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model import ir
from gpu_abi.model.passing import ByPointer, ByVal, Direct, Extend, Ignore, Lowered, Passing, SRet
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Compiler, Family, Toolchain
from gpu_abi.model.types import Array, Float, Integer, IntegerKind, Pointer, Space, Type
from gpu_abi.placement import ptx

BYVAL_THRESHOLD = 64


def lower(signature: Signature, toolchain: Toolchain) -> Lowered:
    rules = _Rules(toolchain)
    lowered = rules.lower(signature)._replace(notes=tuple(rules.notes(signature)))
    if toolchain.target.family is Family.VULKAN:
        return vulkan.wrap(signature, lowered)
    return lowered


class _Rules:
    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain
        self._is_cuda = toolchain.target.family is Family.NVPTX
        self._is_old = toolchain.compiler is Compiler.LDC_1_30
        self._is_32_bit = toolchain.target.pointer_size == 4
        self._types = converter(toolchain)

    def lower(self, signature: Signature) -> Lowered:
        lowered = lower_each(signature, self._argument, self._result)
        if signature.is_kernel or not self._is_cuda:
            return lowered
        # LLVM 14 aligns a device function's `byval` parameters to at least 4.
        arguments = tuple(
            replace(each, align=max(4, each.align))
            if self._is_old and isinstance(each, ByVal)
            else each
            for each in lowered.arguments
        )
        placed = ptx.place(signature, lowered._replace(arguments=arguments), self._toolchain)
        return lowered._replace(convention="ptx_device", placed=placed)

    def _argument(self, type_: Type) -> Passing:
        if not isinstance(type_, (Struct, Array)):
            return self._in_registers(type_)
        pointer = self._types.plain_pointer
        if not type_.size and not self._is_old:
            return Ignore("a value of no size is left out, and later parameters move up")
        if (cause := non_pod_cause(type_)) and not self._is_old:
            return ByPointer(pointer, f"it is not POD ({cause}), so only its address is passed")
        value = self._types.in_memory(type_).type
        if type_.size > BYVAL_THRESHOLD:
            reason = f"an aggregate of more than {BYVAL_THRESHOLD} bytes is copied by the call"
            return ByVal(value, call_align(type_), pointer, reason)
        reason = f"an aggregate of up to {BYVAL_THRESHOLD} bytes is one LLVM value"
        if value.align < type_.align:
            reason += f", whose type is aligned to {value.align} where D's is to {type_.align}"
        return Direct((value,), reason)

    def _result(self, type_: Type) -> Passing:
        if isinstance(type_, (Struct, Array)):
            reason = "every struct and static array is returned through a hidden pointer"
        elif isinstance(type_, SpacedPointer) and self._is_cuda:
            reason = "on CUDA a DCompute pointer is returned as the struct that it is"
        else:
            return self._in_registers(type_)
        value = self._types.in_memory(type_).type
        return SRet(value, call_align(type_), self._types.plain_pointer, reason)

    def notes(self, signature: Signature) -> Iterator[str]:
        facts = signature.details
        if isinstance(facts, FunctionFacts) and facts.is_host_and_device:
            yield (
                "LDC leaves the plain functions of a `hostAndDevice` module out of the device's "
                "code. `CompileFor.deviceOnly` keeps them."
            )
        if isinstance(facts, FunctionFacts) and facts.configuration:
            yield f"Shown in the dub configuration `{facts.configuration}`."
        if self._is_old:
            yield "LDC 1.30 writes typed pointers, which are shown here as `ptr`."
        if self._is_cuda:
            return
        for index, parameter in enumerate(signature.parameters):
            type_, name = parameter.type, signature.describe_parameter(index)
            if isinstance(type_, SpacedPointer) and type_.space in (Space.LOCAL, Space.CONSTANT):
                meant, read = ("shared", "constant")[:: 1 if type_.space is Space.LOCAL else -1]
                yield f"{name} points to {meant} memory, but LDC uses SPIR's number for {read}."
            elif self._is_32_bit and isinstance(type_, (Struct, Array)):
                if self._types.in_memory(type_).is_displaced:
                    yield (
                        f"The device lays {name} out differently from the host, "
                        "which aligns 64-bit fields to only 4 bytes."
                    )

    def _in_registers(self, type_: Type) -> Passing:
        match type_:
            case Integer(kind=IntegerKind.BOOL):
                return Extend(ir.integer(1), False, "a `bool` is one bit, zero-extended")
            case Integer() if type_.size < 4:
                return Extend(scalar(type_), type_.signed, "a narrow integer is extended")
            case Integer() | Float():
                return Direct((scalar(type_),), "a scalar is passed as it is")
            case SpacedPointer():
                reason = "a DCompute pointer becomes a bare pointer into its address space"
                return Direct((self._types.pointer(type_),), reason)
            case Pointer():
                what = "a reference" if type_.is_reference else "a plain pointer"
                memory = "generic" if self._is_cuda else "private"
                return Direct((self._types.plain_pointer,), f"{what} points to {memory} memory")
            case Pair():
                reason = f"a {type_.name} is one LLVM value of two words"
                return Direct((self._types.in_memory(type_).type,), reason)
            case _:
                return Direct((self._types.in_memory(type_).type,), "a vector is passed as it is")
