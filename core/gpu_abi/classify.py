"""Classifies a signature: how each argument is passed, and where it ends up."""

from typing import NamedTuple

from gpu_abi.layout.c_family.conversion import type_converter
from gpu_abi.layout.members import type_layout
from gpu_abi.lowering import legacy_ptx, nvcc
from gpu_abi.lowering.clang import amdgpu, nvptx, spirv
from gpu_abi.lowering.clang.default import Context
from gpu_abi.model.layouts import FunctionLayout, Slot, ValueLayout
from gpu_abi.model.locations import NOWHERE, Location, Placed
from gpu_abi.model.passing import BudgetUse, Ignore, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.support import check_toolchain
from gpu_abi.model.targets import Compiler, Family, Toolchain
from gpu_abi.model.types import Unresolved
from gpu_abi.placement import buffers, ptx, vgprs


class Argument(NamedTuple):
    parameter: Parameter
    passing: Passing
    location: Location
    budget: BudgetUse | None = None

    @property
    def layout(self) -> ValueLayout:
        type_, passing, at = self.parameter.type, self.passing, self.location
        slots = () if isinstance(passing, Ignore) else at.parts or (at,)
        mode = None if isinstance(passing, Unknown) else passing.name
        held = type_layout(type_) if mode and not isinstance(type_, Unresolved) else None
        taken = tuple(Slot(slot.offset, slot.size) for slot in slots)
        name, pointee = self.parameter.name, self.parameter.pointee or self.parameter.scalar_pointee
        behind = type_layout(pointee) if pointee else None
        return ValueLayout(name, mode, held, at.offset, at.size, taken, at.registers, behind)


class FunctionAbi(NamedTuple):
    """How one toolchain passes the arguments and the result of one function."""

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
    def values(self) -> tuple[Argument, ...]:
        """The arguments, then the result if there is one."""
        return (*self.arguments, self.result) if self.result else self.arguments

    @property
    def is_complete(self) -> bool:
        return not any(isinstance(value.passing, Unknown) for value in self.values)

    @property
    def layout(self) -> FunctionLayout:
        arguments = tuple(argument.layout for argument in self.arguments)
        result = self.result and self.result.layout
        return FunctionLayout(self.signature.is_kernel, arguments, result, self.buffer_size)

    @property
    def declares_work_group_size(self) -> bool:
        """Whether clang marks the kernel with `max_work_group_size`."""
        is_amd_spirv = self.toolchain.target.family is Family.AMD_SPIRV
        return is_amd_spirv and self.signature.language.is_single_source


def classify(signature: Signature, toolchain: Toolchain) -> FunctionAbi:
    """Raises an `AbiError` if the toolchain cannot compile the signature, or a part is missing."""
    check_toolchain(signature.language, toolchain)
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
    target = toolchain.target
    usual = target.kernel_convention if signature.is_kernel else target.function_convention
    convention = lowered.convention or usual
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
        convention if lowered.has_llvm_ir else None,
        lowered.notes,
    )


def _lower(signature: Signature, toolchain: Toolchain) -> Lowered:
    # Imported on demand, to keep them out of the start-up time of the C family.
    if signature.language is Language.RUST:
        from gpu_abi.lowering.rustc import builtin_targets

        return builtin_targets.lower(signature, toolchain)
    if signature.language is Language.D:
        from gpu_abi.lowering.ldc import dcompute

        return dcompute.lower(signature, toolchain)
    target = toolchain.target
    context = Context(type_converter(target, signature.language), target, toolchain.compiler)
    if target.family in (Family.AMDGPU, Family.AMD_SPIRV):
        return amdgpu.lower(signature, context)
    if target.family is not Family.NVPTX:
        return spirv.lower(signature, context)
    if target.is_legacy_ptx:
        return legacy_ptx.lower(signature, context)
    lower = nvcc.lower if toolchain.compiler is Compiler.NVCC else nvptx.lower
    return lower(signature, context)


def _place(signature: Signature, lowered: Lowered, toolchain: Toolchain) -> Placed:
    target = toolchain.target
    if target.family is Family.AMDGPU:
        if signature.is_kernel:
            return buffers.place_kernarg_segment(lowered)
        return vgprs.place_call(signature, lowered)
    if target.family is Family.NVPTX:
        return ptx.place(signature, lowered, toolchain)
    if signature.is_kernel:
        return buffers.place_without_offsets(lowered)
    return Placed((NOWHERE,) * len(lowered.arguments))
