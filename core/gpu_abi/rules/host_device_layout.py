"""A kernel's argument is laid out differently on the host and on the device.

## Why
The host writes the bytes and the device reads them, each by its own layout, and no compiler
compares the two. The usual causes are a field or a capture under `#ifdef __CUDA_ARCH__`,
`long double` (16 bytes on the host, 8 on the device) and Rust's `u128` on AMDGPU (aligned to 16
and to 8). Through a pointer it is a warning, since the host may never touch those bytes. A device
variable is checked where the host copies to or from it.

## Example
```cuda
struct Probe {
  int id;
#ifdef __CUDA_ARCH__
  double cache;
#endif
  float gain;
};
__global__ void read_gain(Probe probe) {}
```

## Fix
Give both passes the same fields, then pin the layout with static asserts. "Use `double`" replaces
a `long double`; it is unsafe, as the host loses precision.
"""

from collections.abc import Iterator

from gpu_abi.classify import FunctionAbi
from gpu_abi.compare import Aspect, Difference, compare_layouts
from gpu_abi.layout.members import type_layout
from gpu_abi.layout.nesting import member_path, nested_records
from gpu_abi.model.layouts import Kind, Member, TypeLayout
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import Field, Integer, Pointer, Record, Type, Unresolved, innermost_element
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import Subject, kernel_parameters, pointing_at

NAME = "host-device-layout"
SEVERITY = "error; warning through a pointer"
STAGE = Stage.HOST_PASS


def check(function: FunctionAbi) -> Iterator[Finding]:
    hosts = function.signature.evidence.host_parameters
    for subject in kernel_parameters(function):
        device, pointee = subject.parameter.type, subject.parameter.pointee
        if function.signature.language is Language.RUST:
            yield from _first_wide_integer(subject, pointee or device)
        elif hosts and len(hosts) == len(function.arguments):
            host, host_pointee = hosts[subject.position]
            host, device = (host_pointee, pointee) if host_pointee and pointee else (host, device)
            if isinstance(host, Unresolved) or isinstance(device, Unresolved):
                continue
            if not (isinstance(host, Pointer) and isinstance(device, Pointer)):
                yield from _first_difference(subject, host, device, function.toolchain.compiler)


def check_symbol(
    name: str, copy: Span, host: Type | Unresolved, device: Type | Unresolved, compiler: Compiler
) -> Iterator[Finding]:
    """Checks a device variable that the host copies to or from."""
    if not isinstance(host, Unresolved) and not isinstance(device, Unresolved):
        for names, what, field in _described(host, device, compiler):
            related = pointing_at(field and field.span, "the first difference")
            yield Finding(
                NAME, Severity.ERROR, f"`{'.'.join((name, *names))}` {what}", copy, related
            )


def _first_difference(
    subject: Subject, host: Type, device: Type, compiler: Compiler
) -> Iterator[Finding]:
    for names, what, field in _described(host, device, compiler):
        yield _finding(subject.member(names), device, what, field)


def _described(
    host: Type, device: Type, compiler: Compiler
) -> Iterator[tuple[tuple[str, ...], str, Field | None]]:
    """Yields the path to the first difference, what to say of it, and its field."""
    found = compare_layouts(type_layout(host), type_layout(device), looks_inside=_looks_inside)
    if not (difference := next(filter(_is_reported, found), None)):
        return
    _, path, holders, types = difference.place
    is_long_double = types is not None and types[1].kind is Kind.LONG_DOUBLE
    if is_long_double and compiler is Compiler.NVCC:
        return  # It keeps the host's size for a `long double`, whatever it then computes with.
    what = "is a `long double`, which " * is_long_double + _describe(difference)
    if host.size != device.size and isinstance(device, Record):
        what += (
            f"; `{device.name}` is {host.size} bytes on the host and {device.size} on the device"
        )
    advice = "Use `double`" if is_long_double else "Give both passes the same definition"
    field = path[-1].field if holders and not _is_from_library(*holders) else None
    names = tuple(member.name for member in path if member.name)
    yield names, f"{what}. {advice}", field


def _is_from_library(host: TypeLayout, device: TypeLayout) -> bool:
    return host.is_record and device.is_record and not device.span and host.name == device.name


def _looks_inside(host: TypeLayout, device: TypeLayout, member: Member) -> bool:
    """Whether to compare its type. In a library only the user's types and `long double` count."""
    if member.type and _is_from_library(host, device):
        return member.type.innermost.is_record or member.type.innermost.kind is Kind.LONG_DOUBLE
    return bool(member.name or not member.field)


def _is_reported(difference: Difference) -> bool:
    """Whether it is about a type or a named field of the user's, or the only anonymous field."""
    _, path, holders, types = difference.place
    records = types or holders
    if not records or _is_from_library(*records) or difference.aspect is Aspect.WIDTH:
        return False
    if difference.aspect is Aspect.PRESENCE and path[-1].field and not path[-1].name:
        return not any(m.field and not m.name for m in records[bool(difference.left)].members)
    return bool(types or path[-1].name)


def _describe(difference: Difference) -> str:
    host, device = difference.left, difference.right
    match difference.aspect:
        case Aspect.PRESENCE:
            holders = difference.place.holders
            is_closure = holders and holders[bool(device)].kind is Kind.CLOSURE
            side = "device" if device else "host"
            return f"{'is captured' if is_closure else 'exists'} only in the {side} pass"
        case Aspect.OFFSET if isinstance(host, int) and isinstance(device, int):
            return f"is at offset {host // 8} on the host and {device // 8} on the device"
        case Aspect.SIZE:
            return f"is {host} bytes on the host and {device} on the device"
    return f"is aligned to {host} on the host and to {device} on the device"


def _first_wide_integer(subject: Subject, type_: Type | Unresolved) -> Iterator[Finding]:
    """Reports Rust's `u128` only where the lower alignment moves a field or changes a size."""
    records = list(nested_records(type_))
    for path, record in records:
        for field in record.fields:
            inner = innermost_element(field.type)
            if isinstance(inner, Integer) and inner.size == 16 > inner.align:
                holders = (holder for outer, holder in records if path[: len(outer)] == outer)
                if field.bit_offset % 128 or any(holder.size % 16 for holder in holders):
                    what = "is a 128-bit integer, aligned to 16 on the host and to 8 on AMDGPU"
                    member = subject.member(member_path(path, field))
                    yield _finding(member, type_, f"{what}. Use two `u64`", field)
                    return


def _finding(subject: Subject, device: object, what: str, field: Field | None) -> Finding:
    severity = Severity.WARNING if device is subject.parameter.pointee else Severity.ERROR
    related = pointing_at(field and field.span, "the first difference")
    cause = field if subject.path else subject.parameter
    return subject.finding(NAME, severity, f"{subject} {what}", related, cause)
