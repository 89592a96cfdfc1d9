"""A kernel's argument is not where its alignment on the host would put it.

## Why
A launch that packs the argument buffer itself, or copies a matching struct, goes by the host's
alignment. AMDGPU places a bare 128-bit integer at 8 bytes, and a packed struct of one element by
that element. LDC loses the alignment of small structs. Launches with `<<<>>>` or with an array of
pointers are not affected.

## Example
```hip
__global__ void add(int n, __int128 wide) {}
```

## Fix
"Move first" puts it at offset 0, in every declaration and launch. Unsafe: callers change.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.passing import ByPointer, Ignore
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters
from gpu_abi.signatures import Language
from gpu_abi.targets import Family
from gpu_abi.types import (
    Integer,
    Type,
    Unresolved,
    align_up,
)

NAME = "misplaced-param"
SEVERITY = "warning"

_BANK_ALIGN = 16


def check(function: FunctionAbi) -> Iterator[Finding]:
    is_nvidia = function.toolchain.target.family is Family.NVPTX
    end = 0
    for subject in kernel_parameters(function):
        type_, (_, passing, location, _) = subject.parameter.type, subject.argument
        if isinstance(passing, Ignore):
            continue
        if location.offset is None or location.size is None or isinstance(type_, Unresolved):
            return
        align = 16 if _is_rust_wide(function, type_) else type_.align
        expected = align_up(end, align)
        end = location.offset + location.size
        # NVIDIA aligns these within the constant bank. That is by design, as for a tensor map.
        is_by_design = is_nvidia and (location.align or 0) > _BANK_ALIGN
        if location.offset != expected and not is_by_design and not isinstance(passing, ByPointer):
            message = (
                f"{subject.named()} is at offset {location.offset}, but its host alignment of "
                f"{align} "
                f"would put it at {expected}, which breaks a packed launch buffer. Move it first"
            )
            yield Finding(
                NAME, Severity.WARNING, message, subject.parameter.span, (), subject.parameter
            )


def _is_rust_wide(function: FunctionAbi, type_: Type) -> bool:
    is_rust = function.signature.language is Language.RUST
    return is_rust and isinstance(type_, Integer) and type_.size == 16
