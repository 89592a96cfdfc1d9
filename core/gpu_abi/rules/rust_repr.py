"""A Rust struct of several fields is in a kernel's signature without `repr(C)`.

## Why
rustc orders the fields of such a struct as it sees fit, and promises no two compilations the
same order. The host and the kernel are compiled apart, so they may read different bytes. Tuples and
enums with data count too, also behind a pointer or in a slice. cuda-oxide, which gives the device
the host's layout, is exempt.

## Example
```rust
pub struct Settings { pub mode: u8, pub scale: f64, pub count: u16 }
#[unsafe(no_mangle)]
pub extern "gpu-kernel" fn apply(settings: Settings) {}
```

## Fix
Add `#[repr(C)]` to the struct. That changes its layout, so rebuild the host too.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.rust.values import Layout, RustRecord, Scalar, Shape
from gpu_abi.lowering.rustc.details import Backend, RustFunction, RustValue
from gpu_abi.rules.finding import Finding, Related, Severity
from gpu_abi.rules.subjects import kernel_parameters

NAME = "rust-repr"
SEVERITY = "warning"

_FOR_A_TUPLE = "is a tuple", "Use a `#[repr(C)]` struct"


def check(function: FunctionAbi) -> Iterator[Finding]:
    details = function.signature.details
    if not isinstance(details, RustFunction) or details.backend is Backend.CUDA_OXIDE:
        return
    for subject in kernel_parameters(function):
        value = subject.parameter.details
        if not isinstance(value, RustValue) or not (records := _loose_records(value)):
            continue
        lack, advice = ("has no `#[repr(C)]`", "Add it") if records[0].span else _FOR_A_TUPLE
        message = (
            f"{subject}: `{records[0].name}` {lack}, so "
            f"rustc may order its fields differently for the host and for the GPU. {advice}"
        )
        note = "is declared without `#[repr(C)]`"
        related = tuple(Related(r.span, f"`{r.name}` {note}") for r in records if r.span)
        yield subject.finding(NAME, Severity.WARNING, message, related)


def _is_loose(layout: Layout, record: RustRecord) -> bool:
    if layout.shape is Shape.TUPLE:
        return True
    is_declared = record.span and layout.shape in (Shape.STRUCT, Shape.ENUM)
    # An enum of one scalar keeps its tag in that, and has nothing to reorder.
    is_free = record.repr and not record.repr.is_fixed and not isinstance(layout.form, Scalar)
    return bool(is_declared and is_free)


def _loose_records(value: RustValue) -> list[RustRecord]:
    """Returns the user's records whose order is rustc's choice, the outermost first."""
    layouts = [layout for layout in (value.layout, value.pointee) if layout]
    seen: set[Layout] = set(layouts)
    found = []
    for layout in layouts:
        record = layout.type
        stored = [part for part in layout.parts if part.size]
        if isinstance(record, RustRecord) and len(stored) > 1 and _is_loose(layout, record):
            found.append(record)
        for part in stored:
            if part.parts and part not in seen:
                seen.add(part)
                layouts.append(part)
    return found
