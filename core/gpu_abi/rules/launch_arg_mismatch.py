"""A launch gives its kernel the wrong number of arguments, or one of the wrong size or kind.

## Why
Outside `<<<...>>>`, nothing compares a launch with its kernel. The driver copies as many bytes as
each parameter takes, so a double for a `float` arrives as another number, silently.
[Launches](launches.md) lists the APIs and what is harmless under each.

## Example
```cuda
__global__ void blend(float *out, float alpha) {}
void start(float *out) {
  double alpha = 2;
  void *arguments[] = {&out, &alpha};
  cudaLaunchKernel((const void *)blend, dim3(1), dim3(1), arguments, 0, 0);
}
```

## Fix
Give each parameter a value of exactly its type. In Python and Rust, a quick fix adds the cast.
"""

import struct
from collections.abc import Iterator
from functools import partial

from gpu_abi.hosts.overlay import Leaf, Number, first_clash, leaves, means_the_same
from gpu_abi.hosts.pairing import Pairing, Wanted
from gpu_abi.model.launches import Call, Carrier, Sent, Transport
from gpu_abi.model.stages import Stage
from gpu_abi.model.types import (
    Handle,
    Pointer,
    Record,
    Space,
    Type,
    align_up,
)
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.launch_findings import at_argument, at_parameter, describe_clash, is_own_struct
from gpu_abi.rules.subjects import pointing_at

NAME = "launch-arg-mismatch"
SEVERITY = "error"
STAGE = Stage.BODIES


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    call = pairing.call
    if call.api.transport is Transport.TYPED:
        return
    if pairing.is_short or pairing.spare:
        yield _wrong_count(pairing)
        if not call.api.demands_exact_size:
            return
    found = [
        at_argument(NAME, Severity.ERROR, message, pairing, (argument, sent, wanted))
        for argument, sent, wanted, message in pairing.harms(partial(_harm, call))
    ]
    yield from found or _misplaced(pairing)


def _wrong_count(pairing: Pairing) -> Finding:
    call, signature, (values, is_whole) = (
        pairing.call,
        pairing.kernels[0].signature,
        pairing.takes[0],
    )
    given = len(call.arguments)
    takes = f"`{signature.name}` takes {'at least ' * (not is_whole)}{len(values)} argument"
    takes += "s" * (len(values) != 1) + " with its split ones" * any(v.part for v in values)
    if spare := None if pairing.is_short else pairing.spare:
        message = f"{takes}, but this is number {spare.position + 1}. Remove the one too many"
        related = pointing_at(signature.span, "the kernel")
        # The driver reads no further than the kernel's last, so the others may still be right.
        severity = Severity.WARNING if call.api.transport is Transport.POINTERS else Severity.ERROR
        return Finding(NAME, severity, message, spare.span, related, subject=signature.name)
    missing = values[pairing.first_missing]
    name = signature.describe_parameter(missing.number)
    message = f"{takes}, but the launch gives {given}. "
    earlier = ", or for an earlier one" * bool(given)
    is_gap = given > pairing.first_missing or call.api.is_opencl
    message += f"Nothing is given for {name}" if is_gap else f"Add one for {name}{earlier}"
    span = call.list_span or call.span
    return Finding(NAME, Severity.ERROR, message, span, at_parameter(missing), None, signature.name)


def _misplaced(pairing: Pairing) -> Iterator[Finding]:
    """Yields the first argument that a packed buffer has elsewhere than its kernels read it."""
    end: int | None = 0
    is_packed = pairing.call.api.transport is Transport.PACKED
    for number, argument in enumerate(pairing.call.arguments if is_packed else ()):
        shapes = {_packed_shape(pairing.call, sent) for sent in argument.values}
        shape = shapes.pop() if len(shapes) == 1 else None
        offset = argument.offset
        if offset is None and end is not None and shape and number == argument.position:
            offset = align_up(end, shape[1])
        wanted = pairing.wanted_for(argument)
        if offset is not None and wanted and all(w.offset not in (None, offset) for w in wanted):
            message = (
                f"{wanted[0].title} is read at offset {wanted[0].offset} of the buffer, but this "
                f"is written at {offset}. Mend its alignment, or the width of an earlier argument"
            )
            related = at_parameter(wanted[0])
            yield Finding(NAME, Severity.ERROR, message, argument.span, related)
            return
        is_open = any(_may_fill(sent, w.type) for sent in argument.values for w in wanted)
        end = offset + shape[0] if offset is not None and shape and not is_open else None


def _may_fill(sent: Sent, wanted: Type | None) -> bool:
    is_wider = wanted and sent.type and wanted.size > sent.type.size and len(leaves(wanted)) > 1
    return sent.may_be_several and bool(is_wider or not wanted)


def _packed_shape(call: Call, sent: Sent) -> tuple[int, int] | None:
    """Returns its size and alignment."""
    if sent.carrier in (Carrier.MEMORY, Carrier.NULL):
        return call.pointer_size, call.pointer_size
    if sent.carrier is Carrier.BYTES and sent.type:
        return sent.size or sent.type.size, sent.align or sent.type.align
    return None


def _harm(call: Call, sent: Sent, wanted: Wanted) -> str | None:
    if sent.carrier is Carrier.REFUSED:
        return f"{wanted.title} is given {sent.spelling}, which {sent.refusal}"
    if not (type_ := wanted.type) or sent.carrier is Carrier.UNKNOWN:
        return None
    judge = _harm_of_bytes if sent.carrier is Carrier.BYTES else _harm_of_object
    if not (given := judge(call, sent, type_)):
        return None
    spelling = f"`{wanted.parameter.spelling}`" if not wanted.part else "it"
    is_plain = not isinstance(type_, (Pointer, Handle))
    takes = f"{type_.size} byte{'s' * (type_.size != 1)} of {spelling}" if is_plain else spelling
    return f"{wanted.title} takes {takes}, but {given}"


def _harm_of_object(call: Call, sent: Sent, wanted: Type) -> str | None:
    """Judges memory, images and the like, which a library hands over as an address or a handle."""
    given, carrier = f"this is {sent.spelling or sent.carrier.value}", sent.carrier
    if not call.api.is_opencl:
        first = next(iter(leaves(wanted)), None)
        # A kernel may keep an address in an integer, and a struct may be a library's own view.
        holds_address = not first or (first.size == 8 and first.number is not Number.FLOAT)
        is_zero = carrier is Carrier.NULL and wanted.size <= call.pointer_size
        return None if holds_address or is_zero or isinstance(wanted, Record) else given
    if isinstance(wanted, Handle):
        is_right = carrier is not Carrier.LOCAL  # A C host's `cl_mem` may be an image.
    elif isinstance(wanted, Pointer):
        is_local = wanted.space is Space.LOCAL
        is_right = carrier is not Carrier.HANDLE and (carrier is Carrier.LOCAL) == is_local
    else:
        is_right = False
    if is_right and carrier is Carrier.MEMORY and sent.size not in (None, call.pointer_size):
        return f"this buffer is set with a size of {sent.size}. Give the size of its handle"
    return None if is_right else given


def _harm_of_bytes(call: Call, sent: Sent, wanted: Type) -> str | None:
    type_, transport = sent.type, call.api.transport
    size = type_.size if type_ and sent.size is None else sent.size
    if size is None or (isinstance(wanted, Record) and not leaves(wanted)):
        return None  # Nothing reads an empty struct's byte.
    given = f"this is {sent.spelling or 'a value'}, of {size} byte{'s' * (size != 1)}"
    advice = ". Convert it to the parameter's type"
    if transport is Transport.SIZED and isinstance(wanted, (Pointer, Handle)):
        is_local = isinstance(wanted, Pointer) and wanted.space is Space.LOCAL
        may_be_handle = not type_ or isinstance(type_, Pointer) or sent.number == 0
        is_right = size == call.pointer_size and may_be_handle and not is_local
        return None if is_right else given
    if is_own_struct(call, sent, wanted) or _may_fill(sent, wanted):
        return None
    if sent.size is not None and sent.size != (type_.size if type_ else None):
        if sent.size < wanted.size or (transport is Transport.SIZED and sent.size != wanted.size):
            return f"this is set with a size of {sent.size}"
        size = type_.size if type_ else size
        given = f"this is {sent.spelling or 'a value'}, of {size} byte{'s' * (size != 1)}"
    elif transport is Transport.SIZED and size != wanted.size:
        return given + advice
    if not type_:
        return None
    if call.api.demands_exact_size and size > wanted.size and not _derives_from(type_, wanted):
        return given + advice
    ours, theirs = leaves(type_), leaves(wanted)
    is_scalar = len(ours) == len(theirs) == 1
    if sent.is_part and size < wanted.size and (not is_scalar or ours[0].is_byte):
        return None  # It is the start of a longer run, or a place in a buffer of bytes.
    if sent.number == 0 and size >= wanted.size:
        return None  # Every type has the same zero.
    if is_scalar and (read := _as_read(sent, ours[0], theirs[0])) is not None:
        if read != sent.number and (size > wanted.size or not means_the_same(*ours, *theirs)):
            return f"{given}, so {sent.number!r} arrives as {read:.7g}{advice}"
    if clash := first_clash(type_, wanted):
        return given + advice if is_scalar else f"{given}: {describe_clash(clash)}"
    return None


def _as_read(sent: Sent, host: Leaf, kernel: Leaf) -> float | None:
    """Returns what the kernel makes of a constant, unless only its sign is taken otherwise."""
    codes = {"half": "<e", "float": "<f", "double": "<d"}
    if (
        sent.number is None
        or kernel.size > host.size
        or Number.OPAQUE in (host.number, kernel.number)
    ):
        return None
    try:
        if host.number is Number.FLOAT:
            raw = struct.pack(codes[host.format], sent.number)
        else:
            raw = int(sent.number).to_bytes(host.size, "little", signed=sent.number < 0)
        if kernel.number is Number.FLOAT:
            return float(struct.unpack_from(codes[kernel.format], raw)[0])
    except (KeyError, OverflowError, ValueError):
        return None
    is_signed = kernel.is_signed if host.number is Number.FLOAT else sent.number < 0
    return int.from_bytes(raw[: kernel.size], "little", signed=is_signed)


def _derives_from(whole: Type, base: Type) -> bool:
    """Whether `whole` starts with the bytes of that base."""
    if not isinstance(whole, Record) or not isinstance(base, Record):
        return False
    first = (each.record for each in whole.bases if not each.offset)
    return any(each.name == base.name or _derives_from(each, base) for each in first)
