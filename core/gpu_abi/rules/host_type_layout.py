"""A struct that reaches a kernel or a device symbol is laid out differently in another file.

## Why
One file fills the struct and the device reads it, each by its own layout, and the linker compares
only names. The usual cause is an `__align__` or a field that only the GPU's compiler sees. It is an
error where the two files hand the struct to each other, a warning where a host file uses the same
definition, and a note where only the alignment differs, or two GPU files merely share the header.
`check` compares the files that it is given; the editor compares those of the workspace.

## Example
```cpp
// ray.h
#ifndef __CUDACC__
#define __align__(n)
#endif
struct __align__(16) Ray { float x, y, z; };
void shoot(Ray ray);
// trace.cu
#include "ray.h"
__global__ void trace(Ray ray) {}
void shoot(Ray ray) { trace<<<1, 1>>>(ray); }
// main.cpp
#include "ray.h"
int main() { shoot(Ray{}); }
```

## Fix
Give every compiler the same definition, as with `alignas`, and pin it with static asserts.
"""

from enum import Enum
from typing import NamedTuple

from gpu_abi.compare import Aspect, Difference, compare_layouts
from gpu_abi.model.layouts import Member, TypeLayout
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding, Related, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "host-type-layout"
SEVERITY = "error; lower where the files may not meet"
STAGE = Stage.PROJECT


class Tie(Enum):
    """What shows that two files mean the same struct."""

    LINKED = Severity.ERROR
    HOST = Severity.WARNING
    HEADER = Severity.INFO


class DeviceUse(NamedTuple):
    layout: TypeLayout
    path: str  # Of the file that is compiled.
    span: Span
    what: str  # The kernel or the symbol.
    spelling: str  # Of the type that holds the struct or points to it.


def finding(
    here: TypeLayout, span: Span, use: DeviceUse, tie: Tie, through: str | None
) -> Finding | None:
    """`through` names the function or variable that takes the struct across."""
    found = compare_layouts(here, use.layout, looks_inside=_is_the_users)
    if not found:
        return None
    first, name = found[0], use.layout.name
    file = use.path.replace("\\", "/").rpartition("/")[2]
    message = f"`{name}` reaches {use.what} in {file}, which lays it out differently: "
    message += _describe(first)
    if here.size != use.layout.size and (first.place.path or first.aspect is not Aspect.SIZE):
        message += f", and `{name}` is {here.size} bytes here and {use.layout.size} there"
    message += f". `{through}` takes it across" if through else ""
    field, types = first.place.path[-1].field if first.place.path else None, first.place.types
    origin = (types and types[1].span) or (field and field.span) or use.layout.span
    related = (Related(use.span, use.what), *pointing_at(origin, "the first difference"))
    is_moved = any(difference.aspect is not Aspect.ALIGN for difference in found)
    severity = tie.value if is_moved else Severity.INFO
    return Finding(
        NAME, severity, f"{message}. Give both the same definition", span, related, origin, name
    )


def _is_the_users(_: TypeLayout, device: TypeLayout, member: Member) -> bool:
    """Whether to compare the member's type. A library's own differ in ways that it allows for."""
    return bool(device.span)


def _describe(difference: Difference) -> str:
    aspect, here, there, place = difference
    names = ".".join(member.name for member in place.path if member.name)
    subject = f"`{names}`" if names else "a member" if place.path else "it"
    if aspect is Aspect.PRESENCE:
        return f"{subject} exists only {'here' if here else 'there'}"
    if aspect is Aspect.OFFSET and isinstance(here, int) and isinstance(there, int):
        unit, bits = ("bit", 1) if here % 8 or there % 8 else ("offset", 8)
        return f"{subject} is at {unit} {here // bits} here and {there // bits} there"
    if aspect is Aspect.ALIGN:
        return f"{subject} is aligned to {here} here and to {there} there"
    unit = "bits" if aspect is Aspect.WIDTH else "bytes"
    return f"{subject} is {here} {unit} here and {there} there"
