"""A kernel's argument is laid out differently for Linux and Windows hosts.

## Why
The device pass takes `long`, `wchar_t` and the layout of classes from the host. MSVC also gives
each further empty base a byte, never reuses a base's tail padding, and starts a new unit when a
bit-field's type changes size. Code that fills the buffer by hand is then right on one system only.
It is a warning when `hosts` lists Windows. Typedefs such as `int64_t` and `size_t` are trusted.

## Example
```hip
__global__ void shift(float *data, unsigned long offset) {}
```

## Fix
"Use `int64_t`" replaces a `long`. Unsafe: the layout changes on Windows.
"""

from collections.abc import Iterator
from itertools import pairwise

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.emptiness import filled_bases, is_empty_class
from gpu_abi.layout.c_family.subobjects import field_end
from gpu_abi.layout.nesting import MemberPath, nested_fields, nested_records
from gpu_abi.model.signatures import Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record, Type, Unresolved, align_up
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "platform-layout"
SEVERITY = "hint; warning if Windows is a listed host"

_SIZES = {"long": (8, 4), "unsigned long": (8, 4), "wchar_t": (4, 2)}
_Cause = tuple[MemberPath, str, Span | None, Field | None]


def check(function: FunctionAbi) -> Iterator[Finding]:
    if not function.signature.language.is_single_source:
        return
    severity = Severity.WARNING if function.toolchain.lists_windows else Severity.HINT
    # An instantiation does not remember whether its argument was written `long` or `int64_t`.
    is_instance = function.signature.is_instance
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        if parameter.builtin in _SIZES:
            message = f"{subject} {_varies(parameter.builtin)}"
            yield subject.finding(NAME, severity, message, cause=parameter)
        elif not is_instance and (builtin := _stored_template_argument(parameter)):
            message = f"{subject} holds a member that {_varies(builtin)}"
            yield subject.finding(NAME, severity, message)
        elif found := next(_causes(parameter.pointee or parameter.type), None):
            path, what, span, field = found
            member, related = subject.member(path), pointing_at(span, "the cause")
            yield member.finding(NAME, severity, f"{member} {what}", related, field)


def _stored_template_argument(parameter: Parameter) -> str | None:
    """Returns `long` for a `Box<long>` that has a field of that type."""
    written = _SIZES.keys() & parameter.builtin_arguments
    records = nested_records(parameter.pointee or parameter.type) if written else ()
    stored = (field.substituted_builtin for _, record in records for field in record.fields)
    return next(filter(written.__contains__, stored), None)


def _varies(builtin: str) -> str:
    linux, windows = _SIZES[builtin]
    return (
        f"has the type `{builtin}`: {linux} bytes with a Linux host, {windows} with Windows. "
        "Use a fixed-width type"
    )


def _causes(type_: Type | Unresolved) -> Iterator[_Cause]:
    for path, field in nested_fields(type_):
        if field.builtin in _SIZES:
            yield path, _varies(field.builtin), field.span, field
    for path, record in nested_records(type_):
        if record.span and (cause := _class_cause(record)):
            yield path, f"is laid out differently with a Windows host: {cause}", record.span, None


def _class_cause(record: Record) -> str | None:
    bases = () if record.cxx and record.cxx.may_flatten_bases else record.bases
    for first, second in pairwise(base.record for base in bases):
        if is_empty_class(first) and is_empty_class(second) and not is_empty_class(record):
            return f"MSVC gives the second empty base of `{record.name}` a byte"
    filled = filled_bases(record)
    if filled and record.fields and (base := filled[-1]).cxx and not base.cxx.keeps_tail_padding:
        end, member = max(map(field_end, base.fields), default=base.size), record.fields[0]
        natural = align_up(end, max((field.type.align for field in base.fields), default=1))
        if align_up(end, member.type.align) < min(natural, base.size):
            return f"on Linux `{member.name}` sits in the tail padding of `{base.name}`"
    for one, other in pairwise(record.fields):
        if one.bit_width and other.bit_width and one.type.size != other.type.size:
            is_shared = one.bit_width + other.bit_width <= 8 * other.type.size
            if is_shared and one.bit_width < 8 * one.type.size:
                return f"MSVC does not pack `{other.name}` with a bit-field of another size"
    return None
