"""LLVM's types, each with the size and alignment that the target's data layout gives it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias

from gpu_abi.model.types import align_up


@dataclass(frozen=True, eq=False)
class _Named:
    text: str  # As LLVM writes it.
    size: int
    align: int


@dataclass(frozen=True)
class Scalar(_Named):
    """An integer, a float, a pointer or a target's opaque type."""

    bits: int
    space: int | None = None  # Set for pointers.
    opaque_name: str = ""  # Set for a target's opaque type, such as `spirv.Image`.


@dataclass(frozen=True)
class Vector(_Named):
    element: Scalar
    count: int


@dataclass(frozen=True)
class Array(_Named):
    element: Type
    count: int


@dataclass(frozen=True, eq=False)
class Struct(_Named):
    """A struct. Without `elements` the body is not modelled, and `align` is only an upper bound."""

    elements: tuple[Type, ...] | None
    is_packed: bool = False


Type: TypeAlias = Scalar | Vector | Array | Struct


@cache
def integer(bits: int, max_align: int = 8) -> Scalar:
    stored = -(-bits // 8)
    align = min(_next_power_of_two(stored), max_align)
    return Scalar(f"i{bits}", align_up(stored, align), align, bits)


@cache
def floating(name: str, size: int) -> Scalar:
    return Scalar(name, size, size, size * 8)


@cache
def pointer(space: int, size: int) -> Scalar:
    return Scalar(f"ptr addrspace({space})" if space else "ptr", size, size, size * 8, space)


def vector(element: Scalar, count: int) -> Vector:
    size = _next_power_of_two(element.size * count)
    return Vector(f"<{count} x {element.text}>", size, size, element, count)


def array(element: Type, count: int) -> Array:
    return Array(f"[{count} x {element.text}]", element.size * count, element.align, element, count)


def padding(size: int) -> Type:
    return integer(8) if size == 1 else array(integer(8), size)


def struct(elements: tuple[Type, ...], name: str = "", *, is_packed: bool = False) -> Struct:
    size, align = 0, 1
    for element in elements:
        element_align = 1 if is_packed else element.align
        size = align_up(size, element_align) + element.size
        align = max(align, element_align)
    text = identifier("%", name) if name else f"{{ {', '.join(e.text for e in elements)} }}"
    return Struct(text, align_up(size, align), align, elements, is_packed)


def identifier(sigil: str, name: str) -> str:
    if _BARE_NAME.fullmatch(name):
        return sigil + name
    escaped = "".join(
        chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}"
        for byte in name.encode(errors="replace")
    )
    return f'{sigil}"{escaped}"'


def is_modelled(type_: Type) -> bool:
    while isinstance(type_, Array):
        type_ = type_.element
    return not isinstance(type_, Struct) or type_.elements is not None


_BARE_NAME = re.compile(r"[-a-zA-Z$._][-a-zA-Z$._0-9]*")


def _next_power_of_two(number: int) -> int:
    return 1 << (number - 1).bit_length()
