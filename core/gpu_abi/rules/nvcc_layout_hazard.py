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
from typing import NamedTuple

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.emptiness import is_empty_class, is_overlapping_empty_class
from gpu_abi.layout.c_family.subobjects import field_end
from gpu_abi.layout.nesting import MemberPath, member_path, nested_records
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import Field, Record, Type, Unresolved, align_up, innermost_element
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "nvcc-layout-hazard"
SEVERITY = "warning"


def check(function: FunctionAbi) -> Iterator[Finding]:
    if function.toolchain.compiler is not Compiler.NVCC:
        return
    for subject in kernel_parameters(function):
        if found := next(_hazards(subject.parameter.type), None):
            path, empty, following = found
            subject = subject.member(path)
            message = (
                f"{subject} ends in the empty `[[no_unique_address]]` member "
                f"`{empty.name}`, so nvcc 13.0 loads `{following.name or following.spelling}` from "
                f"the wrong offset, not from {following.bit_offset // 8}. Remove the attribute"
            )
            related = pointing_at(empty.span, "the empty member")
            yield subject.finding(NAME, Severity.WARNING, message, related, empty)


def _hazards(type_: Type | Unresolved) -> Iterator[tuple[MemberPath, Field, Field]]:
    for path, record in nested_records(type_):
        for part, following in () if record.is_union else pairwise(_parts(record)):
            if (growth := _growth(part)) and _is_displaced(following, growth.end):
                yield member_path(path, part), growth.empty, following


class _Growth(NamedTuple):
    empty: Field
    end: int  # Of the member that holds it, as nvcc sees that.


def _parts(record: Record) -> list[Field]:
    bases = (base for base in record.bases if not is_empty_class(base.record))
    as_fields = (Field("", base.record, base.offset * 8, base.record.name) for base in bases)
    return [*as_fields, *record.fields]


def _growth(part: Field) -> _Growth | None:
    inner = innermost_element(part.type)
    if not isinstance(inner, Record) or inner.is_union or len(parts := _parts(inner)) == 0:
        return None
    last = parts[-1]
    if is_overlapping_empty_class(last):
        # nvcc pads from the empty member's offset of 0, but appends that after the data.
        data = max((field_end(each) for each in parts if not each.may_overlap), default=0)
        growth = _Growth(last, data + inner.size) if data else None
    else:
        growth = _growth(last)
    if not growth or growth.end <= inner.size:
        return None
    size = align_up(growth.end, inner.align) * (part.type.size // inner.size)
    return _Growth(growth.empty, part.bit_offset // 8 + size)


def _is_displaced(field: Field, end: int) -> bool:
    """Whether the field moves. A gap that its type needs absorbs growth; `alignas` does not."""
    return field.align is None or field.align > field.type.align or end > field.bit_offset // 8
