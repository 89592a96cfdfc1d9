"""Lays a host's type over a kernel's, and finds the first number that they disagree on.

The two are written apart, often in two languages, so they may group and name the same bytes in
other ways: three floats for a `float3`, or a field for what the other leaves as padding.
"""

from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum
from itertools import islice
from typing import NamedTuple

from gpu_abi.layout.small_floats import small_float_of
from gpu_abi.model.source import Span
from gpu_abi.model.types import (
    Array,
    Atomic,
    Complex,
    Float,
    Integer,
    IntegerKind,
    Pointer,
    Record,
    Type,
    Vector,
)

_MAX_LEAVES = 4096  # The rest of a larger type is taken to agree.
_FILLERS = ("pad", "unused", "reserved", "dummy", "fill", "spare", "align")


class Number(Enum):
    INTEGER = "integer"
    BOOL = "bool"
    FLOAT = "float"
    POINTER = "pointer"
    OPAQUE = "bytes"  # A union, a bit-field or a filler, which may mean anything.


class Leaf(NamedTuple):
    offset: int
    size: int
    number: Number
    path: str = ""
    format: str = ""  # Of a float.
    is_signed: bool = False
    span: Span | None = None

    @property
    def is_byte(self) -> bool:
        return self.size == 1 and self.number is Number.INTEGER

    @property
    def title(self) -> str:
        """Such as "a 4-byte float"."""
        noun = "bfloat" if self.format == "bfloat" else self.number.value
        return f"{'an' if self.size == 8 else 'a'} {self.size}-byte {noun}"


class Clash(NamedTuple):
    kernel: Leaf
    host: Leaf | None  # What lies there, or else the namesake that lies elsewhere.


def leaves(type_: Type) -> list[Leaf]:
    """Returns its numbers in memory order."""
    return sorted(islice(_leaves(type_, 0, "", None), _MAX_LEAVES), key=lambda leaf: leaf.offset)


def only_number(type_: Type) -> Leaf | None:
    """Returns its first number, if all the others are of the same kind."""
    found = leaves(type_)
    kinds = {(leaf.size, leaf.number, leaf.format) for leaf in found}
    return found[0] if len(kinds) == 1 and found[0].number is not Number.OPAQUE else None


def means_the_same(host: Leaf, kernel: Leaf) -> bool:
    """Returns whether the kernel reads the number that the host wrote, if it reads all of it."""
    numbers = {host.number, kernel.number}
    if numbers == {Number.FLOAT}:
        return host.format == kernel.format
    # Hosts and kernels without a half type hold its bits in an integer.
    return Number.FLOAT not in numbers or Number.OPAQUE in numbers or host.size == kernel.size == 2


def first_clash(host: Type, kernel: Type) -> Clash | None:
    ours, theirs = leaves(host), leaves(kernel)
    named = {_plain(leaf.path): leaf for leaf in ours if leaf.number is not Number.OPAQUE}
    starts = [leaf.offset for leaf in ours]
    for leaf, following in zip(theirs, [*theirs[1:], None], strict=False):
        if len(ours) == _MAX_LEAVES and leaf.offset > starts[-1]:
            break
        if leaf.number is Number.OPAQUE:
            continue
        namesake = named.get(_plain(leaf.path)) if leaf.path[:1].isalpha() else None
        if namesake and namesake.offset != leaf.offset:
            return Clash(leaf, namesake)
        under = ours[at - 1] if (at := bisect_right(starts, leaf.offset)) else None
        if not under or under.offset + under.size <= leaf.offset:
            return Clash(leaf, None)
        # The low bytes of an integer come first, so a wider one serves if nothing else is read.
        is_alone = not following or following.offset >= under.offset + under.size
        is_wider = under.size > leaf.size and is_alone and under.number is Number.INTEGER
        is_same = under.offset == leaf.offset and (under.size == leaf.size or is_wider)
        if under.number is not Number.OPAQUE and not (is_same and means_the_same(under, leaf)):
            return Clash(leaf, under)
    return None


def _leaves(type_: Type, offset: int, path: str, span: Span | None) -> Iterator[Leaf]:
    whole = Leaf(offset, type_.size, Number.OPAQUE, path, span=span)
    match type_:
        case _ if not type_.size:
            return
        case Integer(kind=kind, signed=signed):
            number = Number.BOOL if kind is IntegerKind.BOOL else Number.INTEGER
            yield whole._replace(number=number, is_signed=signed)
        case Float():
            yield whole._replace(number=Number.FLOAT, format=type_.format)
        case Pointer():
            yield whole._replace(number=Number.POINTER)
        case Atomic():
            yield from _leaves(type_.value, offset, path, span)
        case Array(element=Integer(size=1, kind=IntegerKind.PLAIN)):
            yield whole
        case Array() | Vector() | Complex():
            count = 2 if isinstance(type_, Complex) else type_.count or 0
            for at in range(min(count, _MAX_LEAVES)):
                start = offset + at * type_.element.size
                yield from _leaves(type_.element, start, f"{path}[{at}]", span)
        case Record() if small := small_float_of(type_):
            for start in range(offset, offset + type_.size, 2):
                yield Leaf(start, 2, Number.FLOAT, path, small, span=span)
        case Record(keyword="struct" | "class" | "pointer") if not type_.is_dynamic:
            yield from _members(type_, offset, path, span)
        case _:
            yield whole


def _members(record: Record, offset: int, path: str, span: Span | None) -> Iterator[Leaf]:
    for base in record.bases:
        yield from _leaves(base.record, offset + base.offset, path, span)
    for field in record.fields:
        start, name = offset + field.bit_offset // 8, ".".join(filter(None, (path, field.name)))
        own = field.span if record.span else span
        if field.bit_width is not None:
            size = (field.bit_offset % 8 + field.bit_width + 7) // 8
            yield Leaf(start, size, Number.OPAQUE, name, span=own)
        elif _is_filler(field.name):
            yield Leaf(start, field.type.size, Number.OPAQUE, name, span=own)
        else:
            yield from _leaves(field.type, start, name, own)


def _is_filler(name: str) -> bool:
    plain = _plain(name).rstrip("0123456789")
    return bool(name) and not name.isdigit() and plain in ("", "padding", "filler", *_FILLERS)


def _plain(path: str) -> str:
    return path.replace("_", "").lower()
