"""Where the bytes of a type or of a function's arguments are, as plain values.

Cards, JSON, mirrors and rules all read these, and `gpu_abi.compare` compares them.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from gpu_abi.model.locations import Registers
from gpu_abi.model.passing import ByPointer
from gpu_abi.model.source import Span
from gpu_abi.model.types import Enumerators, Field

TAG = "(tag)"  # The name of the field that tells a Rust enum's variants apart.
_MAX_MAPPED_BYTES = 1 << 24


class Kind(Enum):
    INTEGER = "integer"
    FLOAT = "float"
    LONG_DOUBLE = "long double"
    POINTER = "pointer"
    ARRAY = "array"
    RECORD = "record"
    CLOSURE = "closure"
    OTHER = "other"


class Role(Enum):
    """What a run of bits in a record is for."""

    FIELD = "field"
    BIT_FIELD = "bit-field"
    BASE = "base"
    VIRTUAL_BASE = "virtual base"
    HOLE = "padding"
    TABLE_POINTER = "vtable pointer"
    VIRTUAL_PART = "virtual bases and padding"


class Member(NamedTuple):
    role: Role
    bit_offset: int  # From the start of the record that holds it.
    bits: int
    type: TypeLayout | None = None  # Of a field or a base.
    name: str = ""  # Of a field, unless it is anonymous.
    field: Field | None = None  # The declaration, for messages. Not serialised.

    @property
    def is_field(self) -> bool:
        return self.role in (Role.FIELD, Role.BIT_FIELD)


# One value is shared by all the uses of a record, so a walk that remembers them stays linear.
@dataclass(frozen=True, eq=False)
class TypeLayout:
    kind: Kind
    size: int
    align: int
    name: str = ""  # Of a record.
    members: tuple[Member, ...] = ()  # In memory order, with the holes.
    element: TypeLayout | None = None  # Of an array.
    count: int | None = None
    span: Span | None = None  # Of a record that is not a library's. Not serialised.
    encoding: str = ""  # What its bytes mean: `int32`, `pointer to float`. Empty if not known.
    enumerators: Enumerators = ()  # Not serialised.

    @property
    def is_record(self) -> bool:
        return self.kind in (Kind.RECORD, Kind.CLOSURE)

    @property
    def innermost(self) -> TypeLayout:
        """Itself, or an array's element that is not an array."""
        return self.element.innermost if self.element else self

    @property
    def padding_bits(self) -> int:
        """The total of its own holes, without those inside its members."""
        return sum(member.bits for member in self.members if member.role is Role.HOLE)

    @property
    def padding(self) -> int | None:
        """How many of its bytes hold nothing, at any depth. None for a type above 16 MiB."""
        return None if self.size > _MAX_MAPPED_BYTES else self.size - self._used.bit_count()

    @cached_property
    def _used(self) -> int:
        """One bit for each byte, since members overlap in unions and at the end of a base."""
        if self.element:
            used, length = self.element._used if self.size else 0, self.element.size
            while 0 < length < self.size:
                used, length = used | used << length, length * 2
            return used & _ones(self.size)
        used = 0 if self.is_record else _ones(self.size)
        for role, bit_offset, bits, type_, _, _ in self.members:
            if bits and role is not Role.HOLE:
                byte, bit = divmod(bit_offset, 8)
                own = _ones((bit + bits + 7) // 8)
                used |= (own & type_._used if type_ and role is not Role.BIT_FIELD else own) << byte
        return used & _ones(self.size)


class Slot(NamedTuple):
    """One value that a launch passes. What the target leaves open is None."""

    offset: int | None
    size: int | None


class ValueLayout(NamedTuple):
    """An argument or a result."""

    name: str
    mode: str | None  # The name of its passing mode, or None if that is unknown.
    type: TypeLayout | None
    offset: int | None = None  # In a kernel's argument buffer.
    size: int | None = None
    slots: tuple[Slot, ...] = ()  # Empty if it is not passed; several if it is split.
    registers: Registers | None = None
    pointee: TypeLayout | None = None  # For a kernel's pointer to a record; in Rust, to anything.

    @property
    def is_in_place(self) -> bool:
        """Whether its one slot holds the type's bytes as they are."""
        is_whole = self.type is not None and self.size == self.type.size
        return is_whole and len(self.slots) == 1 and self.mode != ByPointer.name


class FunctionLayout(NamedTuple):
    is_kernel: bool
    arguments: tuple[ValueLayout, ...]
    result: ValueLayout | None
    buffer_size: int | None

    @property
    def holes(self) -> list[tuple[int, int]]:
        """The offset and size of each gap between two arguments of a kernel."""
        placed = ((each.offset, each.size or 0) for each in self.arguments)
        return list(gaps((offset, size) for offset, size in placed if offset is not None))

    @property
    def padding(self) -> int | None:
        """How many bytes of the buffer no slot takes."""
        used = sum(slot.size or 0 for argument in self.arguments for slot in argument.slots)
        return None if self.buffer_size is None else self.buffer_size - used

    @property
    def total_padding(self) -> int | None:
        """The same, with the padding inside the arguments."""
        inside = [each.type.padding for each in self.arguments if each.type and each.is_in_place]
        between = self.padding
        return None if between is None or None in inside else between + sum(filter(None, inside))


def _ones(count: int) -> int:
    return (1 << count) - 1


def gaps(taken: Iterable[tuple[int, int]], total: int = 0) -> Iterator[tuple[int, int]]:
    """Yields the start and length of each run that `taken` leaves free, up to at least `total`."""
    end = 0
    for start, length in [*sorted(taken), (total, 0)]:
        if start > end:
            yield end, start - end
        end = max(end, start + length)
