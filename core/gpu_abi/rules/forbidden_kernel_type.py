"""A kernel takes a type that its platform does not allow.

## Why
OpenCL forbids `bool`, `size_t` and their kin by value, also inside a struct, because the host
cannot know their size. OpenCL 1.2 also forbids pointers inside a struct, and pointers to pointers.
SPIR-V's OpenCL environment has no `bool` parameter, though clang emits one for HIP. Legacy PTX has
no predicate parameters and no variadic functions. Pointers to these types are fine.

## Example
```opencl
kernel void flip(global float *data, bool mirrored) {}
```

## Fix
"Use `uchar`" or "Use `ulong`". Unsafe: the host has to pass the same type.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_fields
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.targets import Family
from gpu_abi.model.types import (
    Field,
    Integer,
    IntegerKind,
    Pointer,
)
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import KernelParameter, kernel_parameters, pointing_at

NAME = "forbidden-kernel-type"
SEVERITY = "error"

REPLACEMENTS = {
    "bool": "uchar",
    "size_t": "ulong",
    "uintptr_t": "ulong",
    "ptrdiff_t": "long",
    "intptr_t": "long",
}


def check(function: FunctionAbi) -> Iterator[Finding]:
    signature, target = function.signature, function.toolchain.target
    if signature.is_variadic and target.is_legacy_ptx:
        message = f"`{signature.name}` is variadic, which legacy PTX does not support"
        yield Finding(NAME, Severity.ERROR, message, signature.span)
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        is_bool = isinstance(parameter.type, Integer) and parameter.type.kind is IntegerKind.BOOL
        if parameter.rejection:
            yield _rejected(subject)
        elif is_bool and (target.family in (Family.SPIRV, Family.SPIR) or target.is_legacy_ptx):
            where = "legacy PTX" if target.is_legacy_ptx else "SPIR-V"
            message = (
                f"{subject.named()} is a `bool`, which a {where} kernel cannot take. Use an 8-bit "
                "integer"
            )
            yield Finding(NAME, Severity.ERROR, message, parameter.span, (), parameter)


def _rejected(subject: KernelParameter) -> Finding:
    parameter = subject.parameter
    candidates: list[tuple[str, Parameter | Field]] = [
        ("", parameter),
        *nested_fields(parameter.type),
    ]
    for path, culprit in candidates:
        related = pointing_at(culprit.span, "the member") if path else ()
        if replacement := REPLACEMENTS.get(culprit.builtin):
            message = (
                f"{subject.named(path)} is a `{culprit.builtin}`, which an OpenCL kernel cannot "
                f"take by value. Use `{replacement}`"
            )
            return Finding(NAME, Severity.ERROR, message, parameter.span, related, culprit)
        if path and isinstance(culprit.type, Pointer) and "pointers" in parameter.rejection:
            message = (
                f"{subject.named(path)} is a pointer inside a struct, which needs OpenCL 2.0. Pass "
                "it separately"
            )
            return Finding(NAME, Severity.ERROR, message, parameter.span, related)
    return Finding(
        NAME, Severity.ERROR, f"{subject.named()}: {parameter.rejection}", parameter.span
    )
