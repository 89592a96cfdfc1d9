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
from gpu_abi.layout.nesting import MemberPath, nested_fields
from gpu_abi.model.signatures import Parameter, Rejection
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Field, Integer, IntegerKind, Pointer
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import Subject, kernel_parameters, pointing_at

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
        yield Finding(NAME, Severity.ERROR, message, signature.span, subject=signature.name)
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        is_bool = isinstance(parameter.type, Integer) and parameter.type.kind is IntegerKind.BOOL
        if parameter.rejection:
            yield _rejected(subject, parameter.rejection)
        elif is_bool and (target.family in (Family.SPIRV, Family.SPIR) or target.is_legacy_ptx):
            where = "legacy PTX" if target.is_legacy_ptx else "SPIR-V"
            message = f"{subject} is a `bool`, which a {where} kernel cannot take"
            message += ". Use an 8-bit integer"
            yield subject.finding(NAME, Severity.ERROR, message, cause=parameter)


def _rejected(subject: Subject, rejection: Rejection) -> Finding:
    candidates: list[tuple[MemberPath, Parameter | Field]] = [((), subject.parameter)]
    for path, culprit in [*candidates, *nested_fields(subject.parameter.type)]:
        member = subject.member(path)
        related = pointing_at(culprit.span, "the member") if path else ()
        if replacement := REPLACEMENTS.get(culprit.builtin):
            message = (
                f"{member} is a `{culprit.builtin}`, which an OpenCL kernel cannot take by value. "
                f"Use `{replacement}`"
            )
            return member.finding(NAME, Severity.ERROR, message, related, culprit)
        if path and isinstance(culprit.type, Pointer) and rejection.is_for_pointers:
            message = f"{member} is a pointer inside a struct, which needs OpenCL 2.0"
            return member.finding(NAME, Severity.ERROR, f"{message}. Pass it separately", related)
    return subject.finding(NAME, Severity.ERROR, f"{subject}: {rejection.message}")
