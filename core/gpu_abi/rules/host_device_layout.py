"""A kernel's argument is laid out differently on the host and on the device.

## Why
The host writes the bytes and the device reads them, each by its own layout, and no compiler
compares the two. The usual causes are a field or a capture under `#ifdef __CUDA_ARCH__`,
`long double` (16 bytes on the host, 8 on the device) and Rust's `u128` on AMDGPU (aligned to 16
and to 8). Through a pointer it is a warning, since the host may never touch those bytes.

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
from typing import NamedTuple

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.nesting import member_path, nested_records
from gpu_abi.model.signatures import Language
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import (
    Array,
    Field,
    Float,
    Integer,
    Pointer,
    Record,
    Type,
    Unresolved,
    innermost_element,
)
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import kernel_parameters, pointing_at

NAME = "host-device-layout"
SEVERITY = "error; warning through a pointer"
STAGE = Stage.HOST_PASS


class _Difference(NamedTuple):
    path: str
    what: str
    field: Field | None
    is_long_double: bool = False


def check(function: FunctionAbi) -> Iterator[Finding]:
    hosts = function.signature.evidence.host_parameters
    for subject in kernel_parameters(function):
        parameter = subject.parameter
        device = parameter.pointee or parameter.type
        if isinstance(device, Unresolved):
            continue
        sizes, remedy = "", "Give both passes the same definition"
        if function.signature.language is Language.RUST:
            difference, remedy = _wide_integer(device), "Use two `u64`"
        elif hosts and len(hosts) == len(function.arguments):
            host, host_pointee = hosts[subject.position]
            if host_pointee and parameter.pointee:
                host = host_pointee
            else:
                device = parameter.type
            if isinstance(host, Unresolved) or isinstance(device, Unresolved):
                continue
            if isinstance(host, Pointer) and isinstance(device, Pointer):
                continue
            difference = _compare(host, device, "", None, set())
            if host.size != device.size and isinstance(device, Record):
                sizes = (
                    f"; `{device.name}` is {host.size} bytes on the host and {device.size} on the "
                    "device"
                )
        else:
            continue
        # nvcc keeps the host's size for a `long double`, whatever it then computes with.
        is_nvcc = function.toolchain.compiler is Compiler.NVCC
        if difference and not (is_nvcc and difference.is_long_double):
            advice = "Use `double`" if difference.is_long_double else remedy
            message = f"{subject.named(difference.path)} {difference.what}{sizes}. {advice}"
            severity = Severity.WARNING if device is parameter.pointee else Severity.ERROR
            related = pointing_at(
                difference.field and difference.field.span, "the first difference"
            )
            cause = difference.field if difference.path else parameter
            yield Finding(NAME, severity, message, parameter.span, related, cause)


def _compare(
    host: Type, device: Type, path: str, field: Field | None, seen: set[Record]
) -> _Difference | None:
    if isinstance(host, Array) and isinstance(device, Array) and host.count == device.count:
        return _compare(host.element, device.element, path, field, seen)
    if isinstance(host, Record) and isinstance(device, Record):
        if device in seen:
            return None
        seen.add(device)
        if not device.span and host.name == device.name:
            return _compare_contents(host, device, path, seen)
        if inner := _compare_members(host, device, path, seen):
            return inner
    if (host.size, host.align) == (device.size, device.align):
        return None
    cause = "is a `long double`, which " * is_long_double(device)
    if host.size != device.size:
        what = f"{cause}is {host.size} bytes on the host and {device.size} on the device"
    else:
        what = f"{cause}is aligned to {host.align} on the host and to {device.align} on the device"
    return _Difference(path, what, field, is_long_double(device))


def _compare_contents(
    host: Record, device: Record, path: str, seen: set[Record]
) -> _Difference | None:
    """A library answers for its own members, but may hold the user's types or a `long double`."""
    for ours, theirs in zip(host.bases, device.bases, strict=False):
        if inner := _compare(ours.record, theirs.record, path, None, seen):
            return inner
    by_name = {field.name: field for field in host.fields}
    for field in device.fields:
        element = innermost_element(field.type)
        if field.name in by_name and (isinstance(element, Record) or is_long_double(element)):
            twin = by_name[field.name]
            if inner := _compare(twin.type, field.type, member_path(path, field), None, seen):
                return inner
    return None


def is_long_double(type_: Type) -> bool:
    return isinstance(type_, Float) and type_.is_long_double


def _compare_members(
    host: Record, device: Record, path: str, seen: set[Record]
) -> _Difference | None:
    for ours, theirs in zip(host.bases, device.bases, strict=False):
        if inner := _compare(ours.record, theirs.record, path, None, seen):
            return inner
    host_offsets = {field.name: field.bit_offset for field in host.fields}
    device_offsets = {field.name: field.bit_offset for field in device.fields}
    is_moved = any(host_offsets.get(name, at) != at for name, at in device_offsets.items())
    # Members that merely go by other names, such as an opaque stand-in for the host, are no fault.
    if is_moved or host.size != device.size:
        for side, record, others in (
            ("device", device, host_offsets),
            ("host", host, device_offsets),
        ):
            if extra := next((field for field in record.fields if field.name not in others), None):
                verb = "is captured" if record.closure else "exists"
                return _Difference(
                    member_path(path, extra), f"{verb} only in the {side} pass", extra
                )
    by_name = {field.name: field for field in host.fields if field.name}
    for field in (field for field in device.fields if field.name in by_name):
        twin, inner_path = by_name[field.name], member_path(path, field)
        if inner := _compare(twin.type, field.type, inner_path, field, seen):
            return inner
        if twin.bit_offset != field.bit_offset:
            what = (
                f"is at offset {twin.bit_offset // 8} on the host and {field.bit_offset // 8} on "
                "the device"
            )
            return _Difference(inner_path, what, field)
    return None


def _wide_integer(type_: Type) -> _Difference | None:
    """Only where the lower alignment moves a field or changes a size."""
    for path, record in nested_records(type_):
        for field in record.fields:
            inner = innermost_element(field.type)
            if isinstance(inner, Integer) and inner.size == 16 > inner.align:
                holders = [
                    nested.record
                    for nested in nested_records(type_)
                    if path.startswith(nested.path)
                ]
                if field.bit_offset % 128 or any(holder.size % 16 for holder in holders):
                    what = "is a 128-bit integer, aligned to 16 on the host and to 8 on AMDGPU"
                    return _Difference(member_path(path, field), what, field)
    return None
