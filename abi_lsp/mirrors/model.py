"""Reduces a record or an argument buffer to what every host language can say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from math import prod
from typing import NamedTuple

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.emptiness import is_empty_for_llvm
from gpu_abi.layout.c_family.subobjects import field_end
from gpu_abi.layout.small_floats import small_float_of
from gpu_abi.model import types
from gpu_abi.model.layouts import gaps
from gpu_abi.model.passing import ByPointer, Ignore, Unknown
from gpu_abi.model.types import Array, Atomic, Complex, Record, Type, Unresolved, Vector


class MirrorError(Exception):
    """Says why there can be no mirror. The message is for the user."""


class Number(NamedTuple):
    kind: str  # `i`, `u`, `f`, or `x` for a float that is none of IEEE's.
    size: int

    @property
    def is_plain_float(self) -> bool:
        """Whether every host language has it."""
        return self.kind == "f" and self.size >= 4


BYTE = Number("u", 1)


class Member(NamedTuple):
    name: str
    offset: int
    element: Number | Mirror
    shape: tuple[int, ...] = ()
    is_padding: bool = False

    @property
    def size(self) -> int:
        return self.element.size * prod(self.shape)

    @property
    def align(self) -> int:
        return self.element.size if isinstance(self.element, Number) else self.element.align

    @property
    def remark(self) -> str:
        element = self.element
        is_bits = (
            isinstance(element, Number) and element.kind in "fx" and not element.is_plain_float
        )
        return f"offset {self.offset}" + f", the bits of a {element.size * 8}-bit float" * is_bits


@dataclass(frozen=True, eq=False)
class Mirror:
    """A struct or union as a host language declares it."""

    name: str
    size: int
    align: int  # 1 if it has to be packed.
    members: tuple[Member, ...]  # They cover every byte.
    is_union: bool = False

    @property
    def natural_align(self) -> int:
        return max(member.align for member in self.members)

    @property
    def named_members(self) -> list[Member]:
        return [member for member in self.members if not member.is_padding]

    @property
    def is_packed(self) -> bool:
        return self.align < self.natural_align

    def with_dependencies(self, seen: dict[Mirror, None] | None = None) -> list[Mirror]:
        """Returns it and the mirrors that it holds, each after its own members' mirrors."""
        seen = {} if seen is None else seen
        for member in self.members:
            if isinstance(member.element, Mirror) and member.element not in seen:
                member.element.with_dependencies(seen)
        seen[self] = None
        return list(seen)


class ArgumentList(NamedTuple):
    """A kernel's arguments, for a host that sets them one by one."""

    name: str
    arguments: tuple[tuple[str, Member | None], ...]  # None for a pointer or a handle.

    def with_dependencies(self) -> list[Mirror]:
        seen: dict[Mirror, None] = {}
        for _, value in self.arguments:
            if value and isinstance(value.element, Mirror):
                value.element.with_dependencies(seen)
        return list(seen)


def record_mirror(record: Record) -> Mirror:
    if not record.size or is_empty_for_llvm(record):
        raise MirrorError(f"`{record.name}` holds no data")
    return _Builder().record(record)


def kernel_mirror(function: FunctionAbi) -> Mirror:
    name, size = function.signature.name, function.buffer_size
    if not function.signature.is_kernel:
        raise MirrorError(f"`{name}` is no kernel, so it has no argument buffer")
    if not size:
        unknown = "has offsets that are not known on this target"
        raise MirrorError(f"`{name}` {unknown if size is None else 'takes no arguments'}")
    builder, members = _Builder(), []
    for index, argument in enumerate(function.arguments):
        type_, at = argument.parameter.type, argument.layout
        label, is_split = at.name or f"argument{index}", len(at.slots) > 1
        if isinstance(type_, Unresolved):
            continue
        if is_split or isinstance(argument.passing, ByPointer) or at.size != type_.size:
            for part, (offset, slot_size) in enumerate(at.slots):
                members.append(_raw(label + f"_{part}" * is_split, offset or 0, slot_size or 0))
        elif at.slots:
            members += builder.member(label, at.offset or 0, type_)
    align = max((member.align for member in members), default=1)
    return builder.model(f"{name}_arguments", size, align, members)


def argument_list(function: FunctionAbi) -> ArgumentList:
    name, builder, arguments = function.signature.name, _Builder(), []
    if not function.signature.is_kernel:
        raise MirrorError(f"`{name}` is no kernel, so no host sets its arguments")
    for index, argument in enumerate(function.arguments):
        type_, passing = argument.parameter.type, argument.passing
        label = claim_name(argument.parameter.name or f"argument{index}", set())
        if isinstance(passing, Unknown) or isinstance(type_, Unresolved):
            raise MirrorError(f"the type of `{label}` is not known")
        if isinstance(passing, (ByPointer, Ignore)) or len(argument.location.parts) > 1:
            raise MirrorError(f"`{label}` is not passed as one value")
        is_object = isinstance(type_, (types.Pointer, types.Handle))
        arguments.append((label, None if is_object else builder.value(label, type_)))
    return ArgumentList(builder.claim(f"{name}_dtypes"), tuple(arguments))


_TINY_FLOATS = ("__nv_fp8_", "__nv_fp6_", "__nv_fp4_", "__hip_fp8_")
_RESERVED_WORDS = """
    and as assert async auto await bool box break case char class const continue crate def default
    del do double dyn elif else enum except extern false finally float fn for from gen global goto
    if impl import in inline int is lambda let long loop macro match mod move mut new nonlocal not
    or override pass priv private pub raise ref register restrict return self short signed sizeof
    static struct super switch template this trait true try type typedef union unsafe unsigned use
    virtual void volatile where while with yield Self None True False ctypes np
"""
_RESERVED = frozenset(_RESERVED_WORDS.split())


class _Builder:
    def __init__(self) -> None:
        self._models: dict[Record, Mirror] = {}
        self._wrappers: dict[Type, Mirror] = {}
        self._names: set[str] = set()

    def record(self, record: Record) -> Mirror:
        if record not in self._models:
            members = list(self._flattened(record, 0))
            name = record.name.removeprefix(f"{record.keyword} ")
            name = "Anonymous" if record.is_unnamed else name
            model = self.model(name, record.size, record.align, members, record.is_union)
            self._models[record] = model
        return self._models[record]

    def model(
        self, name: str, size: int, align: int, members: list[Member], is_union: bool = False
    ) -> Mirror:
        """Returns the members with padding between them, under names that are valid and unique."""
        members = sorted(members, key=lambda member: member.offset)
        if not is_union and any(a.offset + a.size > b.offset for a, b in pairwise(members)):
            raise MirrorError(f"the members of `{name}` overlap")
        holes = list(gaps(((member.offset, member.size) for member in members), size))
        for start, length in [(0, size)] if is_union and holes else holes:
            members.append(Member(f"padding{start}", start, BYTE, (length,), is_padding=True))
        members.sort(key=lambda member: member.offset)
        taken: set[str] = set()
        covered = tuple(member._replace(name=claim_name(member.name, taken)) for member in members)
        is_natural = all(m.offset % m.align == 0 and m.align <= align for m in covered)
        align = align if is_natural and size % align == 0 else 1
        return Mirror(self.claim(name), size, align, covered, is_union)

    def claim(self, name: str) -> str:
        return claim_name(name, self._names)

    def value(self, name: str, type_: Type) -> Member:
        """Returns all the bytes of an argument as one scalar or struct, as a host has to set it."""
        whole = next(self.member(name, 0, type_), Member(name, 0, BYTE, (type_.size,)))
        if not whole.shape:
            return whole
        if type_ not in self._wrappers:
            lanes = [whole]
            if isinstance(type_, Vector) and isinstance(lane := whole.element, Number):
                names = "xyzw" if type_.count <= 4 else [f"s{at:x}" for at in range(type_.count)]
                lanes = [
                    Member(n, at * lane.size, lane) for at, n in enumerate(names[: type_.count])
                ]
                name = f"{lane.kind}{lane.size * 8}x{type_.count}"
            self._wrappers[type_] = self.model(name, type_.size, type_.align, lanes)
        return Member(name, 0, self._wrappers[type_])

    def member(self, name: str, offset: int, type_: Type) -> Iterator[Member]:
        shape: list[int] = []
        while isinstance(type_, (Array, Vector, Complex, Atomic)):
            if isinstance(type_, Vector) and shape:
                shape.append(type_.size // type_.element.size)  # With the unused fourth lane.
            elif not isinstance(type_, Atomic):
                shape.append(2 if isinstance(type_, Complex) else type_.count or 0)
            type_ = type_.value if isinstance(type_, Atomic) else type_.element
        if 0 in shape or not type_.size or (isinstance(type_, Record) and is_empty_for_llvm(type_)):
            return
        if isinstance(type_, Record) and (small := _small_float(type_)):
            yield Member(name, offset, small[0], (*shape, *small[1]))
        elif isinstance(type_, Record):
            yield Member(name, offset, self.record(type_), tuple(shape))
        elif isinstance(type_, types.Float) and type_.size <= 8:
            kind = "x" if type_.format == "bfloat" else "f"
            yield Member(name, offset, Number(kind, type_.size), tuple(shape))
        elif isinstance(type_, (types.Integer, types.Pointer)) and type_.size <= 8:
            is_signed = isinstance(type_, types.Integer) and type_.signed
            yield Member(name, offset, Number("i" if is_signed else "u", type_.size), tuple(shape))
        else:
            raw = _raw(name, offset, type_.size)
            yield raw._replace(shape=(*shape, *raw.shape))

    def _flattened(self, record: Record, start: int) -> Iterator[Member]:
        if record.is_dynamic:
            raise MirrorError(f"`{record.name}` has a vtable, which the host cannot fill in")
        for base in record.bases:
            yield from self._flattened(base.record, start + base.offset)
        bits_end = 0
        for field in record.fields:
            inner, offset = field.type, start + field.bit_offset // 8
            if field.bit_width is not None:
                # Languages differ in how they pack bit-fields, so only their bytes are given.
                first = offset if record.is_union else max(offset, bits_end)
                bits_end = start + field_end(field)
                if field.name and bits_end > first:
                    yield Member(f"{field.name}_bits", first, BYTE, (bits_end - first,))
            elif isinstance(inner, Record) and not record.is_union and _is_spread(field, inner):
                # A library's anonymous union, as in `float4`, is known by its last member.
                view = inner.fields[-1].type if inner.is_union else inner
                if isinstance(view, Record):
                    yield from self._flattened(view, offset)
                else:
                    yield from self.member(inner.fields[-1].name, offset, view)
            else:
                yield from self.member(field.name or "anonymous", offset, inner)


def _small_float(record: Record) -> tuple[Number, tuple[int, ...]] | None:
    """Returns the number and the shape that a library's struct stands for."""
    if format_ := small_float_of(record):
        return Number("f" if format_ == "half" else "x", 2), (2,) * (record.size > 2)
    is_tiny = record.bare_name.startswith(_TINY_FLOATS) and record.size == 1
    return (Number("x", 1), ()) if is_tiny else None


def _is_spread(field: types.Field, inner: Record) -> bool:
    """Whether the member's own members take its place."""
    if inner.is_union:
        return not field.name and not inner.span and bool(inner.fields)
    return not field.name or field.may_overlap


def _raw(name: str, offset: int, size: int) -> Member:
    """Returns unsigned words, for what the host has no type for, such as a 128-bit integer."""
    word = next(word for word in (8, 4, 2, 1) if size % word == 0)
    return Member(name, offset, Number("u", word), (size // word,) if size != word else ())


def claim_name(wanted: str, taken: set[str]) -> str:
    """Returns an identifier like `wanted` that is not reserved or taken, and takes it."""
    name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_") or "unnamed"
    name = f"field{name}" if name[0].isdigit() else name
    while name in taken or name in _RESERVED:
        name += "_"
    taken.add(name)
    return name
