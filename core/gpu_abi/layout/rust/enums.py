"""How rustc lays out enums: with a tag of their own, or with the tag in a field's niche."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gpu_abi.layout.rust import structs, values
from gpu_abi.layout.rust.values import Form, Heading, Layout, Member, Niche, Pair, Repr, Scalar
from gpu_abi.model.layouts import TAG
from gpu_abi.model.types import align_up

_INTEGER_SIZES = (1, 2, 4, 8, 16)
_C_ENUM_SIZE = 4


class Variant(NamedTuple):
    members: Sequence[Member]
    discriminant: int

    @property
    def fields(self) -> list[Layout]:
        return [member.layout for member in self.members]

    @property
    def is_uninhabited(self) -> bool:
        return any(member.layout.is_uninhabited for member in self.members)

    @property
    def is_absent(self) -> bool:
        return self.is_uninhabited and all(field.is_trivial for field in self.fields)


class _Encoding(NamedTuple):
    size: int
    align: int
    tag: Niche
    form: Form
    offsets: Sequence[Sequence[int]]  # For each variant.


def enum_layout(heading: Heading, variants: Sequence[Variant], max_integer_align: int) -> Layout:
    repr_ = heading.repr
    present = [variant for variant in variants if repr_.is_c or not variant.is_absent]
    if not present:
        empty = structs.struct_layout(heading._replace(repr=Repr()), (), values.Shape.ENUM)
        return replace(empty, is_uninhabited=True)
    if len(present) == 1 and not repr_.is_fixed:
        return structs.struct_layout(heading, present[0].members, values.Shape.ENUM)
    candidates = [_with_tag(variants, repr_, max_integer_align)]
    if not repr_.is_fixed and (filled := _with_niche(variants, repr_)):
        candidates.append(filled)
    best = min(candidates, key=lambda each: (each.size, -each.tag.scalar.spare_values))
    tag = Member(TAG, values.scalar_layout(best.tag.scalar))
    members = [tag, *(member for variant in variants for member in variant.members)]
    offsets = (best.tag.offset, *(offset for each in best.offsets for offset in each))
    niche = values.niche_of(best.tag.scalar, best.tag.offset)
    placed = structs.Arrangement(offsets, best.size, best.align, niche)
    return replace(
        structs.record_layout(heading, values.Shape.ENUM, members, placed, best.form),
        is_uninhabited=all(variant.is_uninhabited for variant in variants),
        only_field=tag.layout,
    )


def _with_niche(variants: Sequence[Variant], repr_: Repr) -> _Encoding | None:
    placed = [structs.arrange(variant.fields, repr_) for variant in variants]
    largest = max(range(len(placed)), key=lambda index: (placed[index].size, index))
    host, niche = placed[largest], placed[largest].niche
    others = [i for i, variant in enumerate(variants) if i != largest and not variant.is_absent]
    tag = _reserve(niche.scalar, others[-1] - others[0] + 1) if niche else None
    if not niche or not tag:
        return None
    align = max(each.align for each in placed)
    size = align_up(host.size, align)
    offsets = []
    for index, each in enumerate(placed):
        is_in_the_way = index != largest and each.size > niche.offset
        shift = align_up(niche.offset + tag.size, each.align) if is_in_the_way else 0
        if shift + each.size > size:
            return None
        offsets.append([offset + shift for offset in each.offsets])
    form: Form = None
    if align == host.align and sum(each.size for each in placed) == size:
        match structs.form_of(variants[largest].fields, host, repr_):
            case Scalar():
                form = tag
            case Pair(first, _) if niche.offset:
                form = Pair(first.uninitialised(), tag)
            case Pair(_, second):
                form = Pair(tag, second.uninitialised())
    return _Encoding(size, align, Niche(niche.offset, tag), form, offsets)


def _reserve(scalar: Scalar, count: int) -> Scalar | None:
    """Returns the scalar with `count` more valid values, on the side that reaches zero soonest."""
    if not scalar.valid or count > scalar.spare_values:
        return None
    (first, last), mask = scalar.valid, scalar.mask
    if first > last:
        grows_down = False
    elif first <= mask - last:
        grows_down = count <= first
    else:
        grows_down = 1 <= (last + count) & mask <= first
    valid = ((first - count) & mask, last) if grows_down else (first, (last + count) & mask)
    return scalar._replace(valid=valid)


def _with_tag(variants: Sequence[Variant], repr_: Repr, max_integer_align: int) -> _Encoding:
    first, last = _tag_range(variants, repr_)
    tag = values.integer_scalar(*_tag_type(first, last, repr_), max_integer_align)
    fields = [variant.fields for variant in variants]
    payload_align = max([tag.align, *(f.align for each in fields for f in each if repr_.is_c)])
    placed = [structs.arrange(each, repr_, tag=(tag.size, payload_align)) for each in fields]
    align = max(each.align for each in placed)
    size = align_up(max(each.size for each in placed), align)
    offsets = [each.offsets for each in placed]
    # The tag grows into the padding that every variant would leave after it.
    room = min(filter(None, map(_leading_align, fields, offsets)), default=0)
    if not repr_.is_fixed and tag.size < room <= min(max_integer_align, _INTEGER_SIZES[-1]):
        offsets = [tuple(room if at <= tag.size else at for at in each) for each in offsets]
        tag = values.integer_scalar(room, tag.signed, max_integer_align)
    tag = tag._replace(valid=(first & tag.mask, last & tag.mask))
    form: Form = tag if tag.size == size else None
    if not form and (payload := _common_scalar(fields, offsets)):
        form = structs.pair_if_natural(Pair(tag, payload.scalar), payload.offset, size, align)
    return _Encoding(size, align, Niche(0, tag), form, offsets)


def _tag_range(variants: Sequence[Variant], repr_: Repr) -> tuple[int, int]:
    """Returns the tag's valid range: all but the widest gap, so it may wrap around."""
    possible = {v.discriminant for v in variants if repr_.is_c or not v.is_uninhabited}
    numbers = sorted(possible or {0})
    size, signed = values.INTEGERS[repr_.integer or "isize"]
    largest = (1 << size * 8 - signed) - 1

    def gap(index: int) -> tuple[int, int]:
        distance = numbers[(index + 1) % len(numbers)] - numbers[index]
        # rustc subtracts as `i128` and compares as `u128`.
        return (distance if distance >= 0 else (largest + distance) % (1 << 128)), index

    widest = max(range(len(numbers)), key=gap)
    return numbers[(widest + 1) % len(numbers)], numbers[widest]


def _tag_type(first: int, last: int, repr_: Repr) -> tuple[int, bool]:
    if repr_.integer:
        return values.INTEGERS[repr_.integer]
    signed = min(first, last) < 0
    bits = max((~value if value < 0 else value).bit_length() for value in (first, last)) + signed
    size = next(size for size in _INTEGER_SIZES if size * 8 >= bits)
    return max(size, _C_ENUM_SIZE if repr_.is_c else 1), signed


def _leading_align(fields: Sequence[Layout], offsets: Sequence[int]) -> int:
    """Returns the alignment of the first field in memory that cannot simply move, or zero."""
    placed = zip(offsets, fields, strict=True)
    firm = [(offset, f.size > 0, f.align) for offset, f in placed if not f.is_trivial]
    return min(firm)[2] if firm else 0


def _common_scalar(
    fields: Sequence[Sequence[Layout]], offsets: Sequence[Sequence[int]]
) -> Niche | None:
    """Returns the one scalar, and its offset, that every variant with data holds."""
    common, is_initialised = None, True
    for own, places in zip(fields, offsets, strict=True):
        stored = [(at, field.form) for at, field in zip(places, own, strict=True) if field.size]
        if not stored:
            is_initialised = False
            continue
        offset, scalar = stored[0]
        if len(stored) > 1 or not isinstance(scalar, Scalar):
            return None
        is_initialised &= scalar.valid is not None
        if common:
            earlier = common.scalar
            kinds = {each.llvm for each in (earlier, scalar)}
            if offset != common.offset or (len(kinds) > 1 and kinds != {"ptr", "i64"}):
                return None
            scalar = scalar if scalar.llvm == "ptr" else earlier
        common = Niche(offset, scalar)
    if not common:
        return None
    valid = (0, common.scalar.mask) if is_initialised else None
    return Niche(common.offset, common.scalar._replace(valid=valid))
