"""Every thread of a kernel copies a struct argument to its own memory.

## Why
The argument buffer is read-only and shared, so some uses make the compiler copy the struct to local
or scratch memory for each thread:

- it is changed, and it is written or read at an index that is known only at run time;
- its address reaches a `noinline` function, or is used as a tensor map;
- on NVIDIA, it is read at such an index, and either has at most 128 bytes or was first copied into
  another object.

The argument is followed through references, pointers, copies, lambdas and inlined calls. The rule
is silent where the compiler may keep the copy in registers, as it does with arrays of up to 100
words, and of more on some GPUs.

## Example
```cuda
struct Taps { float weights[64]; };
__device__ __noinline__ float pick(const Taps &taps, int i) { return taps.weights[i]; }
__global__ void filter(Taps taps, int i, float *out) { *out = pick(taps, i); }
```

## Fix
On NVIDIA from sm_70, "Add `const __grid_constant__`" lets an argument that is only read stay in
place. It is safe. It changes nothing on AMD, where the callee has to be inlined or take the value.
Otherwise, change a local variable in place of the argument's field.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.members import type_layout
from gpu_abi.model.evidence import CopyCause, ForcedCopy
from gpu_abi.model.layouts import TypeLayout
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Compiler, Family, Toolchain
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "param-local-copy"
SEVERITY = "warning"
STAGE = Stage.BODIES

# These were found by compiling: see tests/oracles/local_copies.py.
_SMALL_BYTES = 128  # nvcc loads such a struct into a variable, and leaves a larger one in place.
_NEWER_BACK_END_SM = 100
_GRID_CONSTANT_SM = 70
# The smallest array of words that ptxas leaves in memory, in a short kernel and in any. It is
# larger where a multiprocessor has fewer threads to share its registers among.
_UNPROMOTED_BYTES = {
    75: (512, 1024),
    **dict.fromkeys((80, 90), (256, 400)),
    **dict.fromkeys((86, 87, 89, 100, 120), (400, 512)),
}
_WRITES = (CopyCause.INDEXED_WRITE, CopyCause.CHANGED)
_COPIES = (CopyCause.HELD_COPY, CopyCause.PLAIN_COPY)


def check(function: FunctionAbi) -> Iterator[Finding]:
    toolchain, copies = function.toolchain, function.signature.evidence.copies
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        if not isinstance(record := parameter.type, Record):
            continue
        own = (use for use in copies if use.position == subject.position)
        uses = [use for use in own if _is_copied(use, parameter, record, toolchain)]
        if not uses:
            continue
        use = min(uses, key=lambda use: (not use.is_written, list(CopyCause).index(use.cause)))
        is_only_read = not any(each.is_written or each.is_of_copy for each in uses)
        is_curable = is_only_read and toolchain.target.sm >= _GRID_CONSTANT_SM
        advice = "Copy out only what is needed"
        if use.cause is CopyCause.CHANGED:
            advice = "Change a local variable instead"
        elif is_curable:
            advice = "Declare it `const __grid_constant__`"
        elif not use.is_written and use.is_of_copy:
            advice = "Refer to it in place of the copy"
            if toolchain.target.sm >= _GRID_CONSTANT_SM and not parameter.is_grid_constant:
                advice += ", and declare it `const __grid_constant__`"
        why = use.cause.value + (f" `{use.callee}`" if use.callee else "")
        amount = f"{'all ' * (use.object_bytes == record.size)}{use.object_bytes} bytes"
        message = f"each thread copies {amount} of {subject}, because {why}. {advice}"
        related = pointing_at(use.span, "this forces the copy")
        cause = parameter if is_curable else None
        yield subject.finding(NAME, Severity.WARNING, message, related, cause)


def _is_copied(use: ForcedCopy, parameter: Parameter, record: Record, toolchain: Toolchain) -> bool:
    target = toolchain.target
    if target.family in (Family.AMDGPU, Family.AMD_SPIRV):
        return _on_amd(use)
    # ptxas sees through most instructions of inline assembly.
    if target.family is not Family.NVPTX or use.cause is CopyCause.ASSEMBLY:
        return False
    is_nvcc = toolchain.compiler is Compiler.NVCC
    # nvcc reads the original in place of a plain copy.
    is_of_original = not use.is_of_copy or (is_nvcc and use.cause is CopyCause.PLAIN_COPY)
    if parameter.is_grid_constant and is_of_original and not use.is_written:
        return False
    if use.cause is CopyCause.TENSOR_MAP:
        return True
    # Such a struct is copied in pieces of 8 bytes, which ptxas does not take apart as readily.
    has_long = _has_long_member(type_layout(record)) and not parameter.is_grid_constant
    is_left = _is_left_by_ptxas(use, has_long, target.sm)
    if not is_nvcc:
        return _under_clang(use, has_long, is_left)
    if target.sm >= _NEWER_BACK_END_SM:
        return _under_newer_nvcc(use, is_left)
    return _under_older_nvcc(use, has_long, is_left, parameter.is_grid_constant)


def _on_amd(use: ForcedCopy) -> bool:
    if use.cause.is_escape:
        return not use.is_simplified
    is_in_registers = use.array_bytes <= 32 or use.object_bytes == use.array_bytes <= _SMALL_BYTES
    return use.cause in _WRITES and use.is_read_alike and not is_in_registers


def _under_clang(use: ForcedCopy, has_long: bool, is_left: bool) -> bool:
    if use.cause is CopyCause.CALL:  # It can see that a callee only reads, if that is the real one.
        return use.is_callee_inline or (use.is_written and not use.is_simplified)
    if use.cause in _WRITES:
        is_kept = has_long or use.object_bytes > _SMALL_BYTES or is_left
        is_tiny = use.array_bytes <= 32 and (use.value_bytes == 4 or use.cause is CopyCause.CHANGED)
        return use.is_read_alike and is_kept and not is_tiny
    return use.cause in _COPIES and (use.value_bytes != 4 or use.array_bytes >= 64)


def _under_newer_nvcc(use: ForcedCopy, is_left: bool) -> bool:
    is_small = use.object_bytes <= _SMALL_BYTES
    if use.cause is CopyCause.CALL:
        return (is_small or use.is_written) and not use.is_simplified
    if use.cause is CopyCause.MIXED_POINTER or use.array_bytes <= 8:  # That fits one register.
        return False
    if use.cause in _WRITES:
        is_live = use.is_read_indexed or use.is_repeated
        return use.is_read_alike and is_live and is_left
    is_local = is_small or (use.is_written and use.cause in _COPIES)
    return is_local and _cannot_be_registers(use)


def _under_older_nvcc(
    use: ForcedCopy, has_long: bool, is_left: bool, is_grid_constant: bool
) -> bool:
    is_small = use.object_bytes <= _SMALL_BYTES
    if use.cause is CopyCause.CALL:
        return True
    if use.cause is CopyCause.MIXED_POINTER:
        return (is_small and not is_grid_constant) or not use.is_simplified
    if use.cause in _WRITES and _cannot_be_registers(use) and (use.is_repeated or not is_small):
        return True
    if use.is_simplified and not (use.is_read_alike or use.is_read_indexed):
        return False  # The range of a masked index may show that nothing reads the write.
    if is_small and has_long:
        return True
    is_loaded = is_small and not is_grid_constant
    is_local = is_loaded or use.cause in (*_WRITES, CopyCause.HELD_COPY)
    return is_local and is_left


def _is_left_by_ptxas(use: ForcedCopy, has_long: bool, sm: int) -> bool:
    """The more else a kernel does, the more of an array ptxas is ready to keep in registers."""
    is_in_pieces = has_long and not use.is_of_copy and use.array_bytes > 32
    if _cannot_be_registers(use) or (is_in_pieces and use.is_always_both):
        return True
    is_cheap = use.is_simplified or (use.cause is CopyCause.CHANGED and use.is_read_alike)
    in_short, in_any = _UNPROMOTED_BYTES.get(sm, _UNPROMOTED_BYTES[75])
    least = in_short if use.is_in_short_kernel and not is_cheap else in_any
    return use.is_read_indexed and use.array_bytes >= least


def _cannot_be_registers(use: ForcedCopy) -> bool:
    """ptxas moves local memory to registers only if all accesses are words, and few are indexed."""
    return use.value_bytes != 4 or (use.is_repeated and use.array_bytes >= 32)


def _has_long_member(layout: TypeLayout) -> bool:
    layout = layout.innermost
    if not layout.is_record:
        return layout.size == 8
    return any(_has_long_member(member.type) for member in layout.members if member.type)
