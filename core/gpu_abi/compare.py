"""Finds the differences between two layouts, and ignores what does not move a byte.

Names of types, renamed members, signedness and whatever either side leaves unknown do not count.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import count, zip_longest
from typing import Any, NamedTuple

from gpu_abi.model.layouts import TAG, FunctionLayout, Kind, Member, Role, TypeLayout, ValueLayout
from gpu_abi.model.locations import Registers
from gpu_abi.model.passing import ByPointer, Ignore


class Aspect(Enum):
    PRESENCE = "presence"  # The values say which side has it.
    OFFSET = "offset"  # Of an argument in bytes, and of a member in bits.
    WIDTH = "width"  # The bytes that an argument takes, or the bits of a bit-field.
    MODE = "mode"
    REGISTERS = "registers"
    SIZE = "size"  # Of a type.
    ALIGN = "align"
    ENCODING = "encoding"  # What the bytes mean. Only a strict comparison looks at it.
    ENUMERATOR = "enumerator"  # As `NAME = 1`, or empty if it is gone. Strict too.


class Place(NamedTuple):
    """Where a difference is. Each pair has the left side first."""

    position: int | None = None  # Of the argument. The result comes after the last one.
    path: tuple[Member, ...] = ()  # Outermost first; the right side's, unless it lacks one.
    holders: tuple[TypeLayout, TypeLayout] | None = None  # The records that the path ends in.
    types: tuple[TypeLayout, TypeLayout] | None = None  # For a size or an alignment.


class Difference(NamedTuple):
    aspect: Aspect
    left: int | str | Registers
    right: int | str | Registers
    place: Place


MemberFilter = Callable[[TypeLayout, TypeLayout, Member], bool]


def compare_layouts(
    left: FunctionLayout | TypeLayout,
    right: FunctionLayout | TypeLayout,
    *,
    looks_inside: MemberFilter = lambda *_: True,
    is_strict: bool = False,
) -> list[Difference]:
    """Returns the differences in order, a member's before those of the record that holds it.

    Arguments are paired by position and fields by name. Two records are compared only where they
    first meet. `looks_inside` gets two records and a member, and may spare that member's type.
    With `is_strict`, as between two revisions, a type of the same size and a field that comes or
    goes without moving another count too.
    """
    seen: set[tuple[TypeLayout, TypeLayout]] = set()

    def in_types(left: TypeLayout, right: TypeLayout, at: Place) -> Iterator[Difference]:
        while left.element and right.element and left.count == right.count:
            left, right = left.element, right.element
        if is_strict and left.element and right.element:
            yield from in_types(left.element, right.element, at)
        if left.is_record and right.is_record and (left, right) not in seen:
            seen.add((left, right))
            yield from in_members(left, right, at._replace(holders=(left, right)))
        for before, after in changed_enumerators(left, right) if is_strict else ():
            yield Difference(Aspect.ENUMERATOR, before, after, at)
        at = at._replace(types=(left, right))
        # rustc calls the tag of two variants a `bool`, and that of three a byte.
        is_tag = at.holders and at.holders[0].enumerators and at.path[-1].name == TAG
        if is_strict and not is_tag and not _may_mean_the_same(left.encoding, right.encoding):
            yield Difference(Aspect.ENCODING, left.encoding, right.encoding, at)
        yield from _unequal(Aspect.SIZE, left.size, right.size, at)
        yield from _unequal(Aspect.ALIGN, left.align, right.align, at)

    def in_members(left: TypeLayout, right: TypeLayout, outer: Place) -> Iterator[Difference]:
        ours, theirs = _by_key(left), _by_key(right)
        if is_strict:
            ours = _renamed(ours, theirs)
        shared = [(ours[key], member) for key, member in theirs.items() if key in ours]
        is_moved = left.size != right.size or any(a.bit_offset != b.bit_offset for a, b in shared)
        # A capture that only the reader has is never filled in, even if it fits into a hole.
        is_moved |= right.kind is Kind.CLOSURE and len(shared) < len(theirs)
        # A base comes first, since it may explain why the fields have moved.
        yield from in_pairs([pair for pair in shared if not pair[1].is_field], outer)
        # The fields of a new variant concern no one who does not know it.
        is_watched = is_strict and not (left.enumerators and len(shared) == len(ours))
        for key, member in (*theirs.items(), *ours.items()) if is_moved or is_watched else ():
            at = outer._replace(path=(*outer.path, member))
            yield from _unequal(Aspect.PRESENCE, key in ours, key in theirs, at)
        yield from in_pairs([pair for pair in shared if pair[1].is_field], outer)

    def in_pairs(pairs: list[tuple[Member, Member]], outer: Place) -> Iterator[Difference]:
        for twin, member in pairs:
            at = outer._replace(path=(*outer.path, member))
            if twin.type and member.type and at.holders and looks_inside(*at.holders, member):
                yield from in_types(twin.type, member.type, at)
            yield from _unequal(Aspect.OFFSET, twin.bit_offset, member.bit_offset, at)
            if Role.BIT_FIELD in (twin.role, member.role):
                yield from _unequal(Aspect.WIDTH, twin.bits, member.bits, at)

    if isinstance(left, TypeLayout) and isinstance(right, TypeLayout):
        return list(in_types(left, right, Place()))
    if not isinstance(left, FunctionLayout) or not isinstance(right, FunctionLayout):
        raise TypeError("give the `layout` of two functions, or of two types")
    found: list[Difference] = []
    pairs = [*zip_longest(left.arguments, right.arguments), (left.result, right.result)]
    for position, (ours, theirs) in enumerate(pairs):
        found += _in_values(ours, theirs, Place(position), left.is_kernel and right.is_kernel)
        if ours and theirs and ours.type and theirs.type:
            found += in_types(ours.type, theirs.type, Place(position))
    return found


def changed_enumerators(left: TypeLayout, right: TypeLayout) -> Iterator[tuple[str, str]]:
    """Yields each of the left one's whose value means something else on the right, or nothing."""
    ours, theirs = dict(left.enumerators), dict(right.enumerators)
    heirs = {value for name, value in theirs.items() if ours.get(name, value) == value}
    for name, value in ours.items() if theirs else ():
        if theirs.get(name, value) != value:
            yield f"{name} = {value}", f"{name} = {theirs[name]}"
        elif value not in heirs:
            yield f"{name} = {value}", ""


def _in_values(
    left: ValueLayout | None, right: ValueLayout | None, at: Place, is_kernel: bool
) -> Iterator[Difference]:
    if any(value and value.mode is None for value in (left, right)):
        return
    yield from _unequal(Aspect.PRESENCE, bool(left), bool(right), at)
    if left and right:
        # In a buffer, only a missing value or an address in its place changes the bytes.
        if not is_kernel or {left.mode, right.mode} & {Ignore.name, ByPointer.name}:
            yield from _unequal(Aspect.MODE, left.mode, right.mode, at)
        yield from _unequal(Aspect.REGISTERS, left.registers, right.registers, at)
        yield from _unequal(Aspect.OFFSET, left.offset, right.offset, at)
        yield from _unequal(Aspect.WIDTH, left.size, right.size, at) if is_kernel else ()


def _by_key(record: TypeLayout) -> dict[object, Member]:
    """Keys the members by name, bases by their order, and anonymous ones by theirs from the end."""
    members = [each for each in record.members if each.role not in (Role.HOLE, Role.VIRTUAL_PART)]
    bases, anonymous = count(), count(-sum(m.is_field and not m.name for m in members))
    return {
        each.name or (next(anonymous if each.is_field else bases) if each.type else each.role): each
        for each in members
    }


def _renamed(ours: dict[object, Member], theirs: dict[object, Member]) -> dict[object, Member]:
    """Returns our members, each under the key of a new one that has taken just its bits."""
    new = defaultdict[tuple[int, int], list[object]](list)
    for key, member in reversed(theirs.items()):
        new[member.bit_offset, member.bits] += [key] * (key not in ours)
    return {
        heirs.pop() if key not in theirs and (heirs := new[m.bit_offset, m.bits]) else key: m
        for key, m in ours.items()
    }


def _may_mean_the_same(left: str, right: str) -> bool:
    """A pointer to what is not known may be a pointer to anything."""
    shorter, longer = sorted((left, right), key=len)
    return shorter in ("", longer) or longer.startswith(f"{shorter} to ")


def _unequal(aspect: Aspect, left: Any, right: Any, at: Place) -> list[Difference]:
    is_known = left is not None and right is not None
    return [Difference(aspect, left, right, at)] if is_known and left != right else []
