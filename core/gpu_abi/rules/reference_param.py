"""A C++ kernel takes a reference.

## Why
A reference is an address. The launch passes the address of a host object, which the GPU cannot
read unless it is in managed memory. Neither nvcc nor clang says anything.

## Example
```cuda
struct Grid { float *cells; int n; };
__global__ void clear(const Grid &grid) {}
```

## Fix
"Pass by value" removes the `&`. Unsafe: writes no longer reach the caller's object. For an object
in device memory, take a pointer.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.types import Pointer
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters

NAME = "reference-param"
SEVERITY = "warning"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if not function.signature.language.is_single_source:
        return
    for subject in kernel_parameters(function):
        type_ = subject.parameter.type
        if isinstance(type_, Pointer) and type_.is_reference:
            message = (
                f"{subject} is a reference, so the kernel gets the {type_.size}-byte host "
                "address of the argument, not its value. Pass it by value, or pass a device pointer"
            )
            yield subject.finding(NAME, Severity.WARNING, message, cause=subject.parameter)
