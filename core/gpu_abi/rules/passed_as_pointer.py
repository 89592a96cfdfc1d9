"""A kernel's by-value argument arrives as an address.

## Why
The kernel expects a pointer where the host, going by the signature, writes the value's bytes.
It then reads from whatever address those bytes spell. rustc up to 1.97 does this on AMDGPU for
every aggregate but a pair of scalars, and LDC does it for a struct that is not plain old data.

## Example
```rust
// With `compiler = "rustc-1.95"`, for an AMD GPU.
#[repr(C)]
pub struct Extent { pub x: u32, pub y: u32, pub z: u32 }
#[unsafe(no_mangle)]
pub extern "gpu-kernel" fn fill(extent: Extent) {}
```

## Fix
Pass the fields one by one, or take a pointer to a copy in device memory. rustc's newer AMD
ABI passes the bytes. In D, remove the destructor, postblit or copy constructor.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import ByPointer
from gpu_abi.model.types import Pointer, Unresolved
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters

NAME = "passed-as-pointer"
SEVERITY = "error"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        argument, type_ = subject.argument, subject.parameter.type
        if isinstance(argument.passing, ByPointer) and not isinstance(type_, (Pointer, Unresolved)):
            message = (
                f"{subject} is declared by value, but "
                f"{function.toolchain.compiler.title} makes the kernel take its address. The "
                f"launch must pass a pointer to device memory, not the {type_.size}-byte value"
            )
            yield subject.finding(NAME, Severity.ERROR, message)
