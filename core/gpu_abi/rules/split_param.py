"""One parameter of a kernel takes several launch slots, or none.

## Why
A launch that lists one value for each parameter then no longer lines up with the kernel: every
later argument lands in the wrong slot. Slices are often split into an address and a length, and
zero-sized values are dropped. Kernels in cuda-oxide's `#[cuda_module]` are not reported, as their
launchers are generated from the signature.

## Example
```rust
pub struct Marker;
#[unsafe(no_mangle)]
pub extern "gpu-kernel" fn scale(factor: f32, marker: Marker, count: u32) {}
```

## Fix
Give the launch one value for each slot on the kernel's card.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import Ignore
from gpu_abi.rules.finding import Finding, Severity

NAME = "split-param"
SEVERITY = "hint"


def check(function: FunctionAbi) -> Iterator[Finding]:
    # Read by name, so that the other languages do not wait for Rust's types to be imported.
    has_launcher = getattr(function.signature.details, "has_launcher", False)
    if not function.signature.is_kernel or has_launcher:
        return
    for index, argument in enumerate(function.arguments):
        if isinstance(argument.passing, Ignore):
            slots = "no launch slot"
        elif len(argument.location.parts) > 1:
            slots = f"{len(argument.location.parts)} launch slots"
        else:
            continue
        name = function.signature.describe_parameter(index)
        message = f"{name} takes {slots}: {argument.passing.reason}. A launch must match"
        yield Finding(NAME, Severity.HINT, message, argument.parameter.span)
