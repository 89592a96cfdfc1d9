"""The fields and holes inside a kernel's argument, as deep as there is room for."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from abi_lsp.present.card import count
from gpu_abi.model.layouts import Member, Role, TypeLayout, ValueLayout

_MAX_DEPTH = 6
_MAX_CLOSED_BYTES = 32  # A library's `float4` or `dim3` needs no explaining.


class Part(NamedTuple):
    member: Member
    bit_offset: int  # From the start of the argument.
    path: tuple[str, ...]  # The names that lead to it, its own included.
    depth: int
    is_opened: bool  # Its own parts follow.

    @property
    def label(self) -> str:
        role, name = self.member.role, self.member.name
        return name or ("(anonymous)" if self.member.is_field else f"({role.value})")

    @property
    def spelling(self) -> str:
        field, type_ = self.member.field, self.member.type
        return field.spelling if field and field.name else type_.name if type_ else ""

    @property
    def hidden_padding(self) -> str:
        """Says how much padding it holds that no part shows."""
        padding = self.member.type and not self.is_opened and self.member.type.padding
        is_whole = self.member.type and self.member.bits == self.member.type.size * 8
        return f"{count(padding, 'byte')} of padding" if padding and is_whole else ""


def parts_of(value: ValueLayout, room: int) -> list[Part]:
    """Returns the parts in order. Of a struct with more than `room` members, the first ones."""
    record = value.type
    if not record or not value.is_in_place or not _is_worth_opening(record):
        return []
    for deepest in range(_MAX_DEPTH, -1, -1):
        if len(parts := list(islice(_parts(record, 0, (), 0, deepest), room + 1))) <= room:
            break
    return parts


def find_field(type_: TypeLayout, path: tuple[str, ...]) -> tuple[int, Member] | None:
    """Returns the field that the names lead to, with its offset in bits. Of arrays, the first."""
    for member in type_.innermost.members:
        rest = path[1:] if member.name else path
        if member.name == path[0] and not rest:
            return member.bit_offset, member
        if member.type and member.name in ("", path[0]):
            if found := find_field(member.type, rest):
                return member.bit_offset + found[0], found[1]
    return None


def offset_text(bit_offset: int) -> str:
    byte, bit = divmod(bit_offset, 8)
    return f"{byte}:{bit}" if bit else str(byte)


def size_text(member: Member) -> str:
    bits = member.bits
    return f"{bits}b" if bits % 8 or member.role is Role.BIT_FIELD else str(bits // 8)


def is_empty(type_: TypeLayout) -> bool:
    return not any(member.bits and member.role is not Role.HOLE for member in type_.members)


def _is_worth_opening(type_: TypeLayout) -> bool:
    is_telling = type_.span or type_.size > _MAX_CLOSED_BYTES or type_.padding
    return bool(is_telling) and not is_empty(type_)


def _parts(
    record: TypeLayout, start: int, path: tuple[str, ...], depth: int, deepest: int
) -> Iterator[Part]:
    for member in record.members:
        if not member.bits:
            continue
        at, type_ = start + member.bit_offset, member.type
        names = (*path, member.name) if member.name else path
        is_opened = bool(type_ and depth < deepest and _is_worth_opening(type_))
        yield Part(member, at, names, depth, is_opened)
        if type_ and is_opened:
            # Later members may lie in the padding at the end of a base.
            inner = _parts(type_, at, names, depth + 1, deepest)
            yield from (part for part in inner if part.bit_offset < at + member.bits)
