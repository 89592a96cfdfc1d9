"""Every thread of a kernel copies a struct argument to its own memory.

## Why
The argument buffer is read-only and shared. A write at an index that is known only at run time,
or an address that reaches a `noinline` function, makes the compiler copy the whole struct to
scratch memory for each thread. Both are followed through references, pointers and inlined calls.
Reads cost nothing, at any index.

## Example
```cuda
struct Taps { float weights[64]; };
__device__ __noinline__ float pick(const Taps &taps, int i) { return taps.weights[i]; }
__global__ void filter(Taps taps, int i, float *out) { *out = pick(taps, i); }
```

## Fix
On NVIDIA from sm_70, "Add `const __grid_constant__`" lets the address be taken in place. It is
safe. It changes nothing on AMD, where the callee has to be inlined or take the value.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Compiler, Family
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "param-local-copy"
SEVERITY = "warning"
STAGE = Stage.BODIES

_SMALL_BYTES = 32  # AMDGPU can keep such a short array in registers, and index those.


def check(function: FunctionAbi) -> Iterator[Finding]:
    toolchain, copies = function.toolchain, function.signature.evidence.copies
    is_nvidia = toolchain.target.family is Family.NVPTX
    if not is_nvidia and toolchain.target.family not in (Family.AMDGPU, Family.AMD_SPIRV):
        return
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        if not isinstance(parameter.type, Record):
            continue
        uses = [use for use in copies if use.position == subject.position]
        # For NVPTX, clang sees that a callee only reads, and then makes no copy.
        if is_nvidia and (parameter.is_grid_constant or toolchain.compiler is not Compiler.NVCC):
            uses = [use for use in uses if not use.callee or use.is_written]
        elif not is_nvidia and parameter.type.size <= _SMALL_BYTES:
            uses = [use for use in uses if use.callee]
        if not uses:
            continue
        use = min(uses, key=lambda use: bool(use.callee))
        is_curable = not use.is_written and toolchain.target.sm >= 70
        why = "it is written at a run-time index"
        if use.callee:
            why = f"its address reaches the `noinline` `{use.callee}`"
        advice = "Copy out only what is needed"
        if is_curable:
            advice = "Declare it `const __grid_constant__`"
        size = parameter.type.size
        message = f"each thread copies all {size} bytes of {subject}, because {why}. {advice}"
        related = pointing_at(use.span, "this forces the copy")
        cause = parameter if is_curable else None
        yield subject.finding(NAME, Severity.WARNING, message, related, cause)
