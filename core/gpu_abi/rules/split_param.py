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
from gpu_abi.rules.subjects import kernel_parameters

NAME = "split-param"
SEVERITY = "hint"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        _, passing, location, _ = subject.argument
        if (isinstance(passing, Ignore) or location.parts) and not _has_launcher(function):
            slots = f"{len(location.parts)} launch slots" if location.parts else "no launch slot"
            message = f"{subject} takes {slots}: {passing.reason}. A launch must match"
            yield subject.finding(NAME, Severity.HINT, message)


def _has_launcher(function: FunctionAbi) -> bool:
    from gpu_abi.lowering.rustc.details import RustFunction  # Most languages never get here.

    details = function.signature.details
    return isinstance(details, RustFunction) and details.has_launcher
