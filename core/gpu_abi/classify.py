"""The library's entry point: from a signature to where each argument ends up."""

from importlib import import_module
from typing import NamedTuple

from gpu_abi.layout.c_family.conversion import type_converter
from gpu_abi.lowering import legacy_ptx, nvcc
from gpu_abi.lowering.clang import amdgpu as clang_amdgpu
from gpu_abi.lowering.clang import nvptx as clang_nvptx
from gpu_abi.lowering.clang import spirv as clang_spirv
from gpu_abi.lowering.clang.default import Context
from gpu_abi.model.passing import BudgetUse, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.targets import Compiler, Family, Target, Toolchain
from gpu_abi.placement import buffers, ptx, vgprs
from gpu_abi.placement.locations import NOWHERE, Location, Placed


class Argument(NamedTuple):
    parameter: Parameter
    passing: Passing
    location: Location
    budget: BudgetUse | None = None


class FunctionAbi(NamedTuple):
    signature: Signature
    toolchain: Toolchain
    arguments: tuple[Argument, ...]
    result: Argument | None
    hidden_result: Location | None  # The extra first argument that says where the result goes.
    buffer_size: int | None  # Kernels: the end of the last argument.
    estimated_registers: int | None  # AMD device functions: clang's count, at most 16.
    vgprs: int | None  # AMDGPU device functions: what the back end really uses.
    stack_bytes: int | None
    convention: str | None  # LLVM's name for it. None where the compiler shows no LLVM IR.
    notes: tuple[str, ...]

    @property
    def is_complete(self) -> bool:
        values = (*self.arguments, self.result) if self.result else self.arguments
        return not any(isinstance(value.passing, Unknown) for value in values)


def classify(signature: Signature, toolchain: Toolchain) -> FunctionAbi:
    lowered = _lower(signature, toolchain)
    placed = lowered.placed or _place(signature, lowered, toolchain)
    budget = lowered.budget or (None,) * len(lowered.arguments)
    arguments = map(Argument, signature.parameters, lowered.arguments, placed.arguments, budget)
    result = None
    if signature.result and lowered.result:
        result = Argument(signature.result, lowered.result, placed.result or NOWHERE)
    estimate = None
    if lowered.budget is not None:
        estimate = lowered.budget[-1].used_after if lowered.budget else 0
    return FunctionAbi(
        signature,
        toolchain,
        tuple(arguments),
        result,
        placed.hidden_result,
        placed.buffer_size,
        estimate,
        placed.vgprs,
        placed.stack_bytes,
        _convention(signature, lowered, toolchain.target) if lowered.has_llvm_ir else None,
        lowered.notes,
    )


def _convention(signature: Signature, lowered: Lowered, target: Target) -> str:
    usual = target.kernel_convention if signature.is_kernel else target.function_convention
    return usual if lowered.convention is None else lowered.convention


def _lower(signature: Signature, toolchain: Toolchain) -> Lowered:
    if signature.language in (Language.RUST, Language.D):
        # Imported on demand, to keep them out of the start-up time of the C family.
        module = import_module(
            "gpu_abi.lowering.ldc.dcompute"
            if signature.language is Language.D
            else "gpu_abi.lowering.rustc.builtin_targets"
        )
        own: Lowered = module.lower(signature, toolchain)
        return own
    target = toolchain.target
    context = Context(type_converter(target, signature.language), target, toolchain.compiler)
    if target.family in (Family.AMDGPU, Family.AMD_SPIRV):
        return clang_amdgpu.lower(signature, context)
    if target.family is not Family.NVPTX:
        return clang_spirv.lower(signature, context)
    if target.is_legacy_ptx:
        return legacy_ptx.lower(signature, context)
    compiler = nvcc if toolchain.compiler is Compiler.NVCC else clang_nvptx
    lowered: Lowered = compiler.lower(signature, context)
    return lowered


def _place(signature: Signature, lowered: Lowered, toolchain: Toolchain) -> Placed:
    target = toolchain.target
    if target.family is Family.AMDGPU:
        if signature.is_kernel:
            return buffers.place_kernarg_segment(lowered)
        return vgprs.place_call(lowered, is_variadic=signature.is_variadic)
    if target.family is Family.NVPTX:
        return ptx.place(signature, lowered, toolchain)
    if signature.is_kernel:
        return buffers.place_without_offsets(lowered)
    return Placed((NOWHERE,) * len(lowered.arguments))
