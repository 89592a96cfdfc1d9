"""What rustc knows of a type once it is laid out, and the types that it builds others from."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from functools import cache
from typing import NamedTuple

from gpu_abi.model.source import Span
from gpu_abi.model.types import (
    Enumerators,
    Field,
    Float,
    Integer,
    IntegerKind,
    Pointer,
    Record,
    Type,
    align_up,
)

POINTER_SIZE = 8
INTEGERS = {  # The size, and whether it is signed.
    f"{letter}{width}": (POINTER_SIZE if width == "size" else int(width) // 8, letter == "i")
    for letter in "iu"
    for width in ("8", "16", "32", "64", "128", "size")
}
FLOATS = {"f16": "half", "f32": "float", "f64": "double", "f128": "fp128"}
PRIMITIVES = frozenset((*INTEGERS, *FLOATS, "bool", "char"))


class Scalar(NamedTuple):
    """One machine value. `valid` is inclusive and may wrap; None allows uninitialised bytes."""

    llvm: str
    size: int
    align: int
    signed: bool
    valid: tuple[int, int] | None

    @property
    def mask(self) -> int:
        return (1 << self.size * 8) - 1

    @property
    def is_integer(self) -> bool:
        return self.llvm[0] == "i"

    @property
    def is_bool(self) -> bool:
        return self.valid == (0, 1) and self.llvm == "i8" and not self.signed

    @property
    def spare_values(self) -> int:
        return (self.valid[0] - self.valid[1] - 1) & self.mask if self.valid else 0

    def unrestricted(self) -> Scalar:
        return self._replace(valid=(0, self.mask)) if self.valid else self

    def uninitialised(self) -> Scalar:
        return self._replace(valid=None)


class Pair(NamedTuple):
    first: Scalar
    second: Scalar

    @property
    def second_offset(self) -> int:
        return align_up(self.first.size, self.second.align)

    @property
    def align(self) -> int:
        return max(self.first.align, self.second.align)

    @property
    def size(self) -> int:
        return align_up(self.second_offset + self.second.size, self.align)


class Lanes(NamedTuple):
    element: Scalar
    length: int


Form = Scalar | Pair | Lanes | None  # None: the value is only ever bytes in memory.


class Niche(NamedTuple):
    """A scalar with invalid values, in which an enclosing enum can keep its tag."""

    offset: int
    scalar: Scalar


class Shape(Enum):
    """The kind of source type, where a back end other than rustc's own asks for it."""

    PRIMITIVE = "primitive"
    SLICE_REFERENCE = "reference to a slice"
    SLICE_POINTER = "other pointer with a length"
    OBJECT_POINTER = "pointer with a vtable"
    DISJOINT_SLICE = "DisjointSlice"
    ARRAY = "array"
    TUPLE = "tuple"
    STRUCT = "struct"
    UNION = "union"
    ENUM = "enum"


class Repr(NamedTuple):
    is_c: bool = False
    is_transparent: bool = False
    is_simd: bool = False
    integer: str | None = None
    pack: int | None = None
    align: int = 1

    @property
    def is_fixed(self) -> bool:
        """Whether fields keep their order, and an enum its tag."""
        return self.is_c or self.integer is not None


@dataclass(frozen=True, eq=False)
class RustRecord(Record):
    """An enum's fields are its tag, then those of every variant, which overlap."""

    repr: Repr | None = None


# Compared by identity, as records are, so that walks over shared parts stay linear.
@dataclass(frozen=True, eq=False)
class Layout:
    type: Type
    shape: Shape
    form: Form
    niche: Niche | None = None
    is_uninhabited: bool = False
    parts: tuple[Layout, ...] = ()  # One for each field of a record, or an array's element.
    only_field: Layout | None = None  # Set if rustc counts exactly one field.
    depth: int = 0
    has_natural_align: bool = True  # LLVM would give a struct of its scalars the same alignment.

    @property
    def size(self) -> int:
        return self.type.size

    @property
    def align(self) -> int:
        return self.type.align

    @property
    def spare_values(self) -> int:
        return self.niche.scalar.spare_values if self.niche else 0

    @property
    def is_trivial(self) -> bool:
        return self.size == 0 and self.align == 1


class Member(NamedTuple):
    name: str
    layout: Layout
    spelling: str = ""
    span: Span | None = None

    def at(self, offset: int) -> Field:
        return Field(self.name, self.layout.type, offset * 8, self.spelling, span=self.span)


class Heading(NamedTuple):
    """What a struct, union or enum declares besides its members."""

    name: str
    repr: Repr = Repr()
    span: Span | None = None
    bare_name: str = ""
    is_instance: bool = False
    enumerators: Enumerators = ()


def niche_of(scalar: Scalar, offset: int = 0) -> Niche | None:
    return Niche(offset, scalar) if scalar.spare_values else None


def integer_scalar(size: int, signed: bool, max_align: int) -> Scalar:
    return Scalar(f"i{size * 8}", size, min(size, max_align), signed, (0, (1 << size * 8) - 1))


def scalar_layout(scalar: Scalar) -> Layout:
    size, align = scalar.size, scalar.align
    type_: Type
    if scalar.is_bool:
        type_ = Integer(size, align, 1, False, IntegerKind.BOOL)
    elif scalar.is_integer:
        type_ = Integer(size, align, size * 8, scalar.signed)
    elif scalar.llvm == "ptr":
        type_ = Pointer(size, align, is_reference=bool(scalar.spare_values))
    else:
        type_ = Float(size, align, scalar.llvm)
    return Layout(type_, Shape.PRIMITIVE, scalar, niche_of(scalar))


@cache
def primitive_layout(name: str, max_integer_align: int) -> Layout:
    if name in FLOATS:
        size = int(name[1:]) // 8
        return scalar_layout(Scalar(FLOATS[name], size, size, False, (0, (1 << size * 8) - 1)))
    if name in INTEGERS:
        return scalar_layout(integer_scalar(*INTEGERS[name], max_integer_align))
    size, last = (1, 1) if name == "bool" else (4, 0x10FFFF)
    return scalar_layout(integer_scalar(size, False, size)._replace(valid=(0, last)))


@cache
def thin_pointer_layout(*, is_nullable: bool) -> Layout:
    valid = (0 if is_nullable else 1, (1 << POINTER_SIZE * 8) - 1)
    return scalar_layout(Scalar("ptr", POINTER_SIZE, POINTER_SIZE, False, valid))


def wide_pointer_layout(name: str, shape: Shape, *, is_nullable: bool) -> Layout:
    address = Member("(address)", thin_pointer_layout(is_nullable=is_nullable))
    extra = Member("(length)", primitive_layout("usize", POINTER_SIZE), "usize")
    if shape is Shape.OBJECT_POINTER:
        extra = Member("(vtable)", thin_pointer_layout(is_nullable=False))
    first, second = address.layout.form, extra.layout.form
    assert isinstance(first, Scalar) and isinstance(second, Scalar)
    fields = (address.at(0), extra.at(POINTER_SIZE))
    record = RustRecord(2 * POINTER_SIZE, POINTER_SIZE, name, fields, keyword="pointer")
    niche = niche_of(first) or niche_of(second, POINTER_SIZE)
    return Layout(record, shape, Pair(first, second), niche, parts=(address.layout, extra.layout))
