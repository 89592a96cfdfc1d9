"""Reduces a record or an argument buffer to what every host language can say."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.emptiness import is_empty_for_llvm
from gpu_abi.layout.c_family.subobjects import field_end
from gpu_abi.model.passing import ByPointer, Ignore
from gpu_abi.model.types import (
    Array,
    Atomic,
    Complex,
    Float,
    Integer,
    Pointer,
    Record,
    Type,
    Unresolved,
    Vector,
)


class MirrorError(Exception):
    pass


class Number(NamedTuple):
    kind: str  # `i`, `u` or `f`.
    size: int


BYTE = Number("u", 1)


class Member(NamedTuple):
    name: str
    offset: int
    element: Number | Model
    shape: tuple[int, ...] = ()
    is_padding: bool = False

    @property
    def size(self) -> int:
        size = self.element.size
        for count in self.shape:
            size *= count
        return size

    @property
    def align(self) -> int:
        return self.element.size if isinstance(self.element, Number) else self.element.align


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    size: int
    align: int  # 1 if it has to be packed.
    members: tuple[Member, ...]  # They cover every byte.
    is_union: bool = False

    @property
    def natural_align(self) -> int:
        return max(member.align for member in self.members)

    @property
    def is_packed(self) -> bool:
        return self.align < self.natural_align

    def with_dependencies(self, seen: dict[Model, None] | None = None) -> list[Model]:
        """Each after those that it holds."""
        seen = {} if seen is None else seen
        for member in self.members:
            if isinstance(member.element, Model) and member.element not in seen:
                member.element.with_dependencies(seen)
        seen[self] = None
        return list(seen)


def of_record(record: Record) -> Model:
    if not record.size or is_empty_for_llvm(record):
        raise MirrorError(f"`{record.name}` holds no data")
    return _Builder().record(record)


def of_kernel(function: FunctionAbi) -> Model:
    name, size = function.signature.name, function.buffer_size
    if not function.signature.is_kernel:
        raise MirrorError(f"`{name}` is no kernel, so it has no argument buffer")
    if not size:
        problem = (
            "takes no arguments" if size == 0 else "has offsets that are not known on this target"
        )
        raise MirrorError(f"`{name}` {problem}")
    builder, members = _Builder(), []
    for index, (parameter, passing, location, _) in enumerate(function.arguments):
        type_, label = parameter.type, parameter.name or f"argument{index}"
        if isinstance(passing, Ignore) or isinstance(type_, Unresolved):
            continue
        if location.parts or isinstance(passing, ByPointer) or location.size != type_.size:
            for part, slot in enumerate(location.parts or [location]):
                suffix = f"_{part}" * bool(location.parts)
                members.append(_raw(label + suffix, slot.offset or 0, slot.size or 0))
        else:
            members += builder.member(label, location.offset or 0, type_)
    return builder.model(
        f"{name}_arguments", size, max((m.align for m in members), default=1), members
    )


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
        self._models: dict[Record, Model] = {}
        self._names: set[str] = set()

    def record(self, record: Record) -> Model:
        if record not in self._models:
            members = list(self._flattened(record, 0))
            name = (
                "Anonymous"
                if record.name.endswith(")")
                else record.name.removeprefix(f"{record.keyword} ")
            )
            self._models[record] = self.model(
                name, record.size, record.align, members, record.is_union
            )
        return self._models[record]

    def model(
        self, name: str, size: int, align: int, members: list[Member], is_union: bool = False
    ) -> Model:
        taken: set[str] = set()
        covered: list[Member] = []
        end = 0

        def pad(start: int, stop: int) -> None:
            if stop > start:
                covered.append(
                    Member(unique(f"padding{start}", taken), start, BYTE, (stop - start,), True)
                )

        for member in sorted(members, key=lambda member: member.offset):
            if member.offset < end and not is_union:
                raise MirrorError(f"the members of `{name}` overlap")
            pad(end, member.offset)
            covered.append(member._replace(name=unique(member.name, taken)))
            end = max(end, member.offset + member.size)
        pad(0 if is_union and end < size else end, size)
        is_natural = size % align == 0 and all(
            m.offset % m.align == 0 and m.align <= align for m in covered
        )
        return Model(
            unique(name, self._names), size, align if is_natural else 1, tuple(covered), is_union
        )

    def member(self, name: str, offset: int, type_: Type) -> Iterator[Member]:
        shape: list[int] = []
        while isinstance(type_, (Array, Vector, Complex, Atomic)):
            if isinstance(type_, Vector) and shape:
                shape.append(type_.size // type_.element.size)  # With the unused fourth lane.
            elif not isinstance(type_, Atomic):
                shape.append(2 if isinstance(type_, Complex) else type_.count or 0)
            type_ = type_.value if isinstance(type_, Atomic) else type_.element
        if 0 in shape or (isinstance(type_, Record) and is_empty_for_llvm(type_)):
            return
        if isinstance(type_, Record):
            yield Member(name, offset, self.record(type_), tuple(shape))
        elif isinstance(type_, Float) and type_.format in ("float", "double"):
            yield Member(name, offset, Number("f", type_.size), tuple(shape))
        elif isinstance(type_, (Integer, Pointer)) and type_.size <= 8:
            is_signed = isinstance(type_, Integer) and type_.signed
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
                first, bits_end = (
                    max(offset, 0 if record.is_union else bits_end),
                    start + field_end(field),
                )
                if field.name and bits_end > first:
                    yield Member(f"{field.name}_bits", first, BYTE, (bits_end - first,))
            elif (
                isinstance(inner, Record)
                and not record.is_union
                and _is_spread(field.name, field.may_overlap, inner)
            ):
                # A library's anonymous union, as in `float4`, is known by its last member.
                view = inner.fields[-1].type if inner.is_union else inner
                yield from (
                    self._flattened(view, offset)
                    if isinstance(view, Record)
                    else self.member(inner.fields[-1].name, offset, view)
                )
            else:
                yield from self.member(field.name or "anonymous", offset, inner)


def _is_spread(name: str, may_overlap: bool, inner: Record) -> bool:
    """Whether the member's own members take its place."""
    if inner.is_union:
        return not name and not inner.span and bool(inner.fields)
    return not name or may_overlap


def _raw(name: str, offset: int, size: int) -> Member:
    """For what the host has no type of its own for, such as a half."""
    word = next(word for word in (8, 4, 2, 1) if size % word == 0)
    return Member(name, offset, Number("u", word), (size // word,) if size != word else ())


def unique(wanted: str, taken: set[str]) -> str:
    name = re.sub(r"[^A-Za-z0-9]+", "_", wanted).strip("_") or "unnamed"
    name = f"field{name}" if name[0].isdigit() else name
    while name in taken or name in _RESERVED:
        name += "_"
    taken.add(name)
    return name
