"""A by-value kernel argument has its own destructor or copy constructor.

## Why
The kernel gets raw bytes and runs neither. The launch does run both on a host copy, possibly
while the kernel is still using what the destructor frees. Assignment operators do not matter.
Nor does the copy constructor of a template in a namespace, such as Eigen's matrices.

## Example
```hip
struct Owner { float *data; int n; ~Owner() { hipFree(data); } };
__global__ void fill(Owner buffer) {}
```

## Fix
Pass a view that owns nothing. An empty destructor can become `= default`. Unsafe: device
functions then pass the type in registers, so all callers must be recompiled.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.types import Pointer, Record, SpecialMember
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "nontrivial-param"
SEVERITY = "info"


def check(function: FunctionAbi) -> Iterator[Finding]:
    for subject in kernel_parameters(function):
        owners = (
            (path, record, member)
            for path, record in nested_records(subject.parameter.type)
            if record.cxx
            for member in record.cxx.provided
            if _may_own(record, member)
        )
        if found := next(owners, None):
            path, record, member = found
            subject = subject.member(path)
            what = "destructor" if member.is_destructor else "copy constructor"
            advice = "Pass a view that owns nothing"
            advice = "It is empty, so make it `= default`" if member.is_empty else advice
            message = (
                f"{subject} reaches the kernel as {record.size} raw bytes, but the launch runs the "
                f"{what} of `{record.name}` on a host copy. {advice}"
            )
            related = pointing_at(member.span, f"the {what}")
            yield subject.finding(NAME, Severity.INFO, message, related, record.span and member)


def _may_own(record: Record, member: SpecialMember) -> bool:
    """Libraries write copy constructors for plain values, such as vectors, matrices and halves."""
    if member.is_destructor:
        return bool(record.span) or _holds_pointer(record)
    is_library_like = record.is_instance and "::" in record.name.partition("<")[0]
    return bool(record.span) and not is_library_like


def _holds_pointer(record: Record) -> bool:
    fields = (field for each in nested_records(record) for field in each.record.fields)
    return any(isinstance(field.type, Pointer) for field in fields)
