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
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.passing import ByPointer, Ignore
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Integer, Type, Unresolved, align_up, innermost_element
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters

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
        is_rust = function.signature.language is Language.RUST
        align = max(type_.align, 16) if is_rust and _holds_wide_integer(type_) else type_.align
        expected = align_up(end, align)
        end = location.offset + location.size
        # NVIDIA aligns these within the constant bank. That is by design, as for a tensor map.
        is_by_design = is_nvidia and (location.align or 0) > _BANK_ALIGN
        if location.offset != expected and not is_by_design and not isinstance(passing, ByPointer):
            message = (
                f"{subject} is at offset {location.offset}, but its host alignment of "
                f"{align} would put it at {expected}, which breaks a packed launch buffer. "
                "Move it first"
            )
            yield subject.finding(NAME, Severity.WARNING, message, cause=subject.parameter)


def _holds_wide_integer(type_: Type) -> bool:
    """Whether it holds a 128-bit integer, which Rust aligns to 16 on the host unless packed."""
    from gpu_abi.layout.rust.values import RustRecord  # Other languages should not wait for it.

    records = [each.record for each in nested_records(type_)]
    held = (type_, *(field.type for record in records for field in record.fields))
    is_packed = any(isinstance(r, RustRecord) and r.repr and r.repr.pack for r in records)
    return not is_packed and any(
        isinstance(each, Integer) and each.size == 16 for each in map(innermost_element, held)
    )
