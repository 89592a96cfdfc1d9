"""A kernel's struct argument is read in place from the argument buffer.

## Why
On AMD targets clang passes every aggregate of a kernel `byref` in the constant address space,
unless it holds a single element. That is normal and costs no scratch memory. It is worth knowing
because the struct's bytes sit in the argument buffer, where the host must lay them out alike.

## Example
```hip
struct Body { float mass; float position[3]; };
__global__ void integrate(float *out, Body body) {}
```

## Fix
None is needed.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import ByRef
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters

NAME = "kernel-byref"
SEVERITY = "hint"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        if isinstance(passing := subject.argument.passing, ByRef):
            size = passing.type.size
            message = (
                f"{subject}: struct passed byref in addrspace({passing.pointer.space}). The kernel "
                f"reads its {size} byte{'s' * (size != 1)} in place; this is normal and costs no "
                "scratch, unless it is written or its address escapes"
            )
            yield subject.finding(NAME, Severity.HINT, message)
