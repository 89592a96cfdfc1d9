"""A struct that reaches a kernel or a device symbol is laid out differently by the host.

## Why
The host fills the struct and the device reads it, each by its own layout. Nothing compares the two.

At a launch, the host's own struct, dtype or ctypes class is compared with the kernel's, number by
number. That is an error by value, and a warning through a pointer. A Rust struct without `repr(C)`
that happens to agree gets a note.

Between C and C++ files, the usual cause is an `__align__` or a field that only the GPU's compiler
sees. It is an error where the two files hand the struct to each other, a warning where a host file
uses the same definition, and a note where only the alignment differs, or two GPU files merely share
the header. `check` compares the files that it is given; the editor compares those of the workspace.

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
Give every compiler the same definition, as with `alignas`, and pin it with static asserts. For
another language, `abi-lsp mirror` writes the type.
"""

from collections.abc import Iterator
from enum import Enum
from functools import partial
from typing import NamedTuple

from gpu_abi.compare import Aspect, Difference, compare_layouts
from gpu_abi.hosts.overlay import first_clash, leaves
from gpu_abi.hosts.pairing import Pairing, Wanted
from gpu_abi.model.launches import Call, Carrier, Sent, Transport
from gpu_abi.model.layouts import Member, TypeLayout
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding, Related, Severity
from gpu_abi.rules.launch_findings import (
    are_own_elements,
    at_argument,
    describe_clash,
    is_own_struct,
)
from gpu_abi.rules.subjects import pointing_at

NAME = "host-type-layout"
SEVERITY = "error; lower through a pointer, or where the files may not meet"
STAGE = Stage.BODIES  # Files are compared only by the index.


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


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    if pairing.call.api.transport is Transport.TYPED:
        return
    reported = set()
    for argument, sent, wanted, difference in pairing.harms(partial(_difference, pairing.call)):
        assert isinstance(sent.type, Record)
        reported.add(argument)
        is_memory = sent.carrier is Carrier.MEMORY
        message = f"`{sent.type.name}` is not laid out as {wanted.title} is read: {difference}. "
        message += "It lacks `repr(C)`" if sent.lacks_c_layout else "Give both the same layout"
        severity = Severity.WARNING if is_memory else Severity.ERROR
        found = at_argument(NAME, severity, message, pairing, (argument, sent, wanted))
        yield found._replace(related=found.related + pointing_at(sent.type.span, "the host's type"))
    for argument, sent, wanted, name in pairing.harms(_unordered_name):
        if argument not in reported:
            message = (
                f"`{name}` reaches {wanted.title}, but lacks `repr(C)`. The layouts agree only "
                "for as long as rustc keeps this order of its fields"
            )
            yield at_argument(NAME, Severity.INFO, message, pairing, (argument, sent, wanted))


def _difference(call: Call, sent: Sent, wanted: Wanted) -> str | None:
    is_memory = sent.carrier is Carrier.MEMORY
    host, kernel = sent.type, wanted.element if is_memory else wanted.type
    if not (host and kernel and leaves(kernel)):
        return None
    if is_memory:
        is_compared = are_own_elements(host, kernel)
    else:
        is_compared = sent.carrier is Carrier.BYTES and is_own_struct(call, sent, kernel)
    if not is_compared:
        return None
    clash = first_clash(host, kernel)
    # Behind a pointer, the size is the distance to the next element.
    has_other_size = host.size != kernel.size and bool(clash or is_memory or call.api.is_opencl)
    sizes = f"it is {host.size} bytes here and {kernel.size} in the kernel" * has_other_size
    return ", and ".join(filter(None, (sizes, clash and describe_clash(clash)))) or None


def _unordered_name(sent: Sent, wanted: Wanted) -> str | None:
    """A Rust kernel has the same order, and `rust-repr` speaks of it."""
    is_foreign = wanted.kernel.signature.language is not Language.RUST
    if sent.lacks_c_layout and is_foreign and isinstance(record := sent.type, Record):
        return record.name if len(leaves(record)) > 1 else None
    return None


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
