"""nvcc 13.0 reads a kernel's argument from the wrong offset after an empty last member.

## Why
When a nested struct ends in an empty `[[no_unique_address]]` member, nvcc declares a larger
parameter than its own `sizeof`, and loads the next field from further on than the host wrote it.
It gives no warning. clang is not affected.

## Example
```cuda
struct Policy {};
struct Ring { unsigned *slots; [[no_unique_address]] Policy policy; };
struct Job { Ring ring; unsigned ticket; };
__global__ void post(Job job) {}
```

## Fix
"Remove `[[no_unique_address]]`". Unsafe: the struct grows.
"""

from collections.abc import Iterator
from itertools import pairwise

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.emptiness import is_empty_class
from gpu_abi.layout.nesting import member_path, nested_records
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at
from gpu_abi.targets import Compiler
from gpu_abi.types import (
    Field,
    Record,
    Type,
    Unresolved,
    innermost_element,
)

NAME = "nvcc-layout-hazard"
SEVERITY = "warning"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if function.toolchain.compiler is not Compiler.NVCC:
        return
    for subject in kernel_parameters(function):
        if found := next(_hazards(subject.parameter.type), None):
            path, empty, following = found
            message = (
                f"{subject.named(path)} ends in the empty `[[no_unique_address]]` member "
                f"`{empty.name}`, so nvcc 13.0 loads `{following.name}` from the wrong offset, not "
                f"from {following.bit_offset // 8}. Remove the attribute"
            )
            related = pointing_at(empty.span, "the empty member")
            yield Finding(NAME, Severity.WARNING, message, subject.parameter.span, related, empty)


def _hazards(type_: Type | Unresolved) -> Iterator[tuple[str, Field, Field]]:
    for path, record in nested_records(type_):
        for field, following in () if record.is_union else pairwise(record.fields):
            inner = innermost_element(field.type)
            last = inner.fields[-1] if isinstance(inner, Record) and len(inner.fields) > 1 else None
            if (
                last
                and last.may_overlap
                and isinstance(last.type, Record)
                and is_empty_class(last.type)
            ):
                yield member_path(path, field), last, following
