"""How rustc passes values on AMDGPU and NVPTX: kernels, `extern "C"` and the Rust ABI."""

from collections.abc import Callable
from dataclasses import replace

from gpu_abi.layout.rust.values import POINTER_SIZE, Lanes, Layout, Pair, Scalar
from gpu_abi.lowering.rustc import backends, forms
from gpu_abi.lowering.rustc.details import Backend, RustFunction, RustValue
from gpu_abi.model import ir
from gpu_abi.model.errors import MissingDetailsError
from gpu_abi.model.passing import ByRef, Direct, Extend, Ignore, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.targets import AMDGPU, Compiler, Family, Toolchain
from gpu_abi.model.types import Unresolved

_Rule = Callable[[Layout, bool], Passing]  # The flag says that the value is the result.

_KERNEL_ABIS = ("gpu-kernel", "ptx-kernel")
_C_ABIS = ("C", "C-unwind", "system", "system-unwind")
_UNSTABLE = "The Rust ABI is unstable: another release, or the optimiser, may pass these otherwise."
_FROM_SOURCE = (
    "This follows the upstream source of rustc's newer AMD ABI, which no compiler has confirmed."
    " `rustc-1.95` selects the older one."
)
_DEPENDS_ON_VERSION = Unknown(
    "rustc's two AMD ABIs pass it differently, and no toolchain was found that is known to have "
    "one of them; set `compiler` to `rustc-1.95` or `rustc-latest`"
)
_MAYBE_EXTENDED = "a single scalar is passed directly; whether rustc extends it moves no byte"
_USE_BUILDER = " as its `details`; make the signature with `RustBuilder`"
_ZERO_SIZED = Ignore("a zero-sized value is not passed")
_CONSTANT_POINTER = ir.pointer(AMDGPU.spaces.constant, POINTER_SIZE)


def lower(signature: Signature, toolchain: Toolchain) -> Lowered:
    function = signature.details
    if not isinstance(function, RustFunction):
        raise MissingDetailsError(f"`{signature.name}` has no `RustFunction`{_USE_BUILDER}")
    if obstacle := function.obstacle or _obstacle(function, toolchain):
        unknown = Unknown(obstacle)
        unknowns = (unknown,) * len(signature.parameters)
        return Lowered(unknowns, signature.result and unknown, has_llvm_ir=False)
    if function.backend is Backend.RUST_GPU:
        return backends.lower_shader(signature, function)
    rule, notes = _rule(function, signature.is_kernel, toolchain)
    if function.backend is not Backend.LLVM:
        notes.append(f"This follows the source of {function.backend.value}; it was not compiled.")
    notes += [f"Shown with the Cargo feature `{name}` on." for name in function.added_features]
    is_nvptx = toolchain.target.family is Family.NVPTX
    if is_nvptx and not signature.is_kernel and not signature.symbol and function.abi != "Rust":
        notes.append("If it is not exported, LLVM may align its byte arrays to 16.")
    arguments = tuple(_pass(parameter, rule, False) for parameter in signature.parameters)
    # Without the version, it is not known whether the LLVM signature extends narrow integers.
    is_exact = rule is not _either_amd_kernel or arguments == tuple(
        _pass(parameter, _older_amd, False) for parameter in signature.parameters
    )
    return Lowered(
        arguments,
        _pass(signature.result, rule, True) if signature.result else None,
        has_llvm_ir=function.backend is Backend.LLVM and is_exact,
        notes=tuple(notes),
    )


def _obstacle(function: RustFunction, toolchain: Toolchain) -> str:
    target, backend = toolchain.target, function.backend
    families = {Backend.LLVM: (Family.AMDGPU, Family.NVPTX), Backend.RUST_GPU: (Family.VULKAN,)}
    if target.family not in families.get(backend, (Family.NVPTX,)) or target.is_legacy_ptx:
        return f"{backend.value} does not compile for {target.name}"
    if function.abi == "ptx-kernel" and target.family is not Family.NVPTX:
        return f'rustc rejects `extern "ptx-kernel"` for {target.name}'
    if function.abi not in ("Rust", *_KERNEL_ABIS, *_C_ABIS):
        return f'the ABI `extern "{function.abi}"` is not modelled'
    return ""


def _rule(function: RustFunction, is_kernel: bool, toolchain: Toolchain) -> tuple[_Rule, list[str]]:
    is_amd = toolchain.target.family is Family.AMDGPU
    if function.backend is Backend.CUDA_OXIDE:
        return (backends.oxide_kernel if is_kernel else backends.oxide_call), []
    if function.abi == "Rust":
        return (_amd_rust if is_amd else _rust), [_UNSTABLE]
    if function.backend is Backend.RUST_CUDA:
        return _rust_cuda, []
    if not is_amd:
        return (_nvptx_kernel if is_kernel else _nvptx_c), []
    if toolchain.compiler is Compiler.RUSTC_1_95:
        return _older_amd, []
    if toolchain.compiler is not Compiler.RUSTC_LATEST:
        return (_either_amd_kernel if is_kernel else _either_amd_c), []
    return (_newer_amd_kernel if is_kernel else _newer_amd_c), [_FROM_SOURCE]


def _pass(parameter: Parameter, rule: _Rule, is_result: bool) -> Passing:
    if isinstance(parameter.type, Unresolved):
        return Unknown(parameter.type.cause)
    value = parameter.details
    if not isinstance(value, RustValue) or not value.layout:
        raise MissingDetailsError(f"`{parameter.name}` has no `RustValue`{_USE_BUILDER}")
    return rule(value.layout, is_result) if parameter.type.size else _ZERO_SIZED


def _rust(layout: Layout, is_result: bool) -> Passing:
    form = layout.form
    if isinstance(form, Scalar):
        return forms.as_scalar(form, extends=False)
    if isinstance(form, Pair) and (not is_result or layout.size <= 2 * POINTER_SIZE):
        return forms.as_pair(form, is_result=is_result)
    if isinstance(form, Lanes):
        reason = "the Rust ABI passes SIMD vectors through memory"
    elif layout.size <= POINTER_SIZE:
        reason = "the Rust ABI passes an aggregate of up to 8 bytes as one integer"
        return Direct((ir.integer(layout.size * 8),), reason)
    else:
        reason = "the Rust ABI passes an aggregate of this size through memory"
    return forms.through_memory(layout, reason, is_result=is_result)


def _amd_rust(layout: Layout, is_result: bool) -> Passing:
    return _as_vector(layout.form) if isinstance(layout.form, Lanes) else _rust(layout, is_result)


def _older_amd(layout: Layout, is_result: bool) -> Passing:
    form = layout.form
    if isinstance(form, Scalar):
        return forms.as_scalar(form, extends=True)
    if isinstance(form, Pair):
        return forms.as_pair(form, is_result=is_result)
    if isinstance(form, Lanes):
        return _as_vector(form)
    reason = "rustc passes an aggregate that is not a pair of scalars through memory"
    return forms.through_memory(layout, reason, is_result=is_result)


def _newer_amd_c(layout: Layout, is_result: bool) -> Passing:
    if isinstance(layout.form, Scalar):
        return forms.as_scalar(layout.form, extends=False)
    return _older_amd(layout, is_result)


def _newer_amd_kernel(layout: Layout, is_result: bool) -> Passing:
    if isinstance(layout.form, (Scalar, Lanes)):
        return _newer_amd_c(layout, is_result)
    holder, field = layout, layout.only_field
    while field and field.form is None:
        holder, field = field, field.only_field
    if field and field.size == holder.size and not isinstance(field.form, Pair):
        if field.size != layout.size:
            return Unknown("rustc's source would pass only the first part of this padded struct")
        if isinstance(field.form, Lanes):
            lanes = field.form._replace(length=field.size // field.form.element.size)
            return Direct((forms.vector_type(lanes),), "a struct of one vector is that vector")
        reason = "an aggregate of one scalar is passed as an integer of the same size"
        return Direct((ir.integer(field.size * 8),), reason)
    reason = "a kernel's aggregate stays in the argument buffer, unless it holds a single scalar"
    return ByRef(forms.bytes_type(layout), layout.align, _CONSTANT_POINTER, reason)


def _either_amd_c(layout: Layout, is_result: bool) -> Passing:
    older = _older_amd(layout, is_result)
    return older if older == _newer_amd_c(layout, is_result) else _DEPENDS_ON_VERSION


def _either_amd_kernel(layout: Layout, is_result: bool) -> Passing:
    older, newer = _older_amd(layout, is_result), _newer_amd_kernel(layout, is_result)
    if isinstance(older, Extend) and isinstance(newer, Direct):
        return replace(newer, reason=_MAYBE_EXTENDED)
    return older if older == newer else _DEPENDS_ON_VERSION


def _nvptx_kernel(layout: Layout, is_result: bool) -> Passing:
    if isinstance(layout.form, Scalar):
        return forms.as_scalar(layout.form, extends=False)
    return _nvptx_c(layout, is_result)


def _nvptx_c(layout: Layout, is_result: bool) -> Passing:
    if isinstance(layout.form, Scalar):
        return forms.as_scalar(layout.form, extends=True)
    if isinstance(layout.form, Lanes):
        return Unknown("rustc rejects a bare SIMD vector in this ABI on NVPTX")
    if layout.align > forms.MAX_UNIT:
        return Unknown(
            f"rustc crashes on a value aligned to {layout.align} on NVPTX; 16 is the most",
            max_align=forms.MAX_UNIT,
        )
    reason = "an aggregate is recast as integers as wide as its alignment, in one parameter"
    return Direct((forms.units_type(layout.size, layout.align),), reason)


def _rust_cuda(layout: Layout, is_result: bool) -> Passing:
    # The back end adjusts what rustc has already decided, so rustc's own limits come first.
    usual = _nvptx_c(layout, is_result)
    return usual if isinstance(usual, Unknown) else backends.rust_cuda(layout, usual, is_result)


def _as_vector(lanes: Lanes) -> Passing:
    return Direct((forms.vector_type(lanes),), "a SIMD vector is passed directly")
