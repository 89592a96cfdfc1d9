"""How rustc lays out structs, tuples, unions, arrays and SIMD vectors."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from gpu_abi.layout.rust import values
from gpu_abi.layout.rust.values import Form, Lanes, Layout, Member, Niche, Pair, Repr, Scalar, Shape
from gpu_abi.model.types import Array, align_up


class Arrangement(NamedTuple):
    offsets: tuple[int, ...]  # In the order of declaration.
    size: int
    align: int
    niche: Niche | None = None


def struct_layout(
    heading: values.Heading, members: Sequence[Member], shape: Shape, *, keeps_last: bool = False
) -> Layout:
    """`keeps_last` is for a last field that could be unsized, and so may not move."""
    fields = [member.layout for member in members]
    placed = arrange(fields, heading.repr, keeps_last=keeps_last)
    return record_layout(heading, shape, members, placed, form_of(fields, placed, heading.repr))


def union_layout(heading: values.Heading, members: Sequence[Member]) -> Layout:
    fields, repr_ = [member.layout for member in members], heading.repr
    align = max((_field_align(field, repr_) for field in fields), default=1)
    align = max(align, repr_.align)
    size = align_up(max((field.size for field in fields), default=0), align)
    forms = {_uninitialised(field.form) for field in fields if field.size}
    form = forms.pop() if len(forms) == 1 and not repr_.is_c else None
    if isinstance(form, Lanes):
        form = form if form.element.align <= align else None
    elif form and form.align != align:
        form = None
    placed = Arrangement((0,) * len(fields), size, align)
    return record_layout(heading, Shape.UNION, members, placed, form)


def array_layout(element: Layout, length: int) -> Layout:
    return Layout(
        Array(element.size * length, element.align, element.type, length),
        Shape.ARRAY,
        None,
        element.niche if length else None,
        element.is_uninhabited and length > 0,
        (element,),
        element if length == 1 else None,
        element.depth + 1,
        element.has_natural_align,
    )


def simd_layout(heading: values.Heading, lanes: Member) -> Layout | None:
    """Returns the layout of a `repr(simd)` struct, or None unless it holds an array of scalars."""
    array = lanes.layout
    element = array.parts[0] if array.shape is Shape.ARRAY and array.size else None
    if not element or not isinstance(element.form, Scalar):
        return None
    length = array.size // element.size
    form: Form = Lanes(element.form, length)
    align = 1 << (array.size - 1).bit_length()
    if heading.repr.pack and length.bit_count() > 1:
        form, align = None, array.size & -array.size
    placed = Arrangement((0,), align_up(array.size, align), align, element.niche)
    return record_layout(heading, Shape.STRUCT, [lanes], placed, form)


def without_niche(layout: Layout) -> Layout:
    """Returns the layout inside an `UnsafeCell`, whose value may change behind an enum's back."""
    form = layout.form
    if isinstance(form, Scalar):
        form = form.unrestricted()
    elif isinstance(form, Pair):
        form = Pair(form.first.unrestricted(), form.second.unrestricted())
    return replace(layout, form=form, niche=None)


def without_zero(layout: Layout) -> Layout:
    """Returns the layout inside a `NonZero` or a `NonNull`."""
    form = layout.form
    first = form.first if isinstance(form, Pair) else form
    if not isinstance(first, Scalar) or not first.valid:
        return layout
    first = first._replace(valid=(1, first.valid[1]))
    form = Pair(first, form.second) if isinstance(form, Pair) else first
    return replace(layout, form=form, niche=values.niche_of(first))


def record_layout(
    heading: values.Heading,
    shape: Shape,
    members: Sequence[Member],
    placed: Arrangement,
    form: Form,
) -> Layout:
    parts = tuple(member.layout for member in members)
    record = values.RustRecord(
        placed.size,
        placed.align,
        heading.name,
        tuple(map(Member.at, members, placed.offsets)),
        keyword=shape.value if shape in (Shape.TUPLE, Shape.UNION, Shape.ENUM) else "struct",
        span=heading.span,
        bare_name=heading.bare_name,
        is_instance=heading.is_instance,
        is_unnamed=shape is Shape.TUPLE,
        repr=heading.repr,
        enumerators=heading.enumerators,
    )
    is_product = shape is not Shape.UNION
    is_natural = is_product and shape is not Shape.ENUM and not heading.repr.pack
    is_natural = is_natural and any(
        part.size and part.has_natural_align and part.align == placed.align for part in parts
    )
    return Layout(
        record,
        shape,
        form,
        placed.niche,
        is_product and any(part.is_uninhabited for part in parts),
        parts,
        parts[0] if len(parts) == 1 else None,
        1 + max((part.depth for part in parts), default=0),
        is_natural or form is not None or placed.align == 1,
    )


def arrange(
    fields: Sequence[Layout],
    repr_: Repr,
    *,
    keeps_last: bool = False,
    tag: tuple[int, int] | None = None,
) -> Arrangement:
    """Places the fields. `tag` is the size and alignment of what an enum puts before the fields."""
    usual = _arrange(fields, repr_, keeps_last, tag, niche_last=False)
    if keeps_last or len(fields) < 2 or not usual.niche:
        return usual
    # Other variants of an enum must fit on one side of the niche, so an edge is the best place.
    before = usual.niche.offset
    after = usual.size - before - usual.niche.scalar.size
    if before and after:
        other = _arrange(fields, repr_, keeps_last, tag, niche_last=True)
        if other.niche and other.niche.offset > max(before, after):
            return other
    return usual


def form_of(fields: Sequence[Layout], placed: Arrangement, repr_: Repr) -> Form:
    stored = [(at, field) for at, field in zip(placed.offsets, fields, strict=True) if field.size]
    if len(stored) == 1:
        offset, only = stored[0]
        is_filled = (offset, only.size, only.align) == (0, placed.size, placed.align)
        return only.form if is_filled and (not repr_.is_c or isinstance(only.form, Pair)) else None
    if len(stored) == 2:
        (start, first), (offset, second) = sorted(stored, key=lambda each: each[0])
        if start == 0 and isinstance(first.form, Scalar) and isinstance(second.form, Scalar):
            return pair_if_natural(Pair(first.form, second.form), offset, placed.size, placed.align)
    return None


def pair_if_natural(pair: Pair, second_offset: int, size: int, align: int) -> Pair | None:
    is_natural = (pair.second_offset, pair.size, pair.align) == (second_offset, size, align)
    return pair if is_natural else None


def _arrange(
    fields: Sequence[Layout],
    repr_: Repr,
    keeps_last: bool,
    tag: tuple[int, int] | None,
    *,
    niche_last: bool,
) -> Arrangement:
    order = list(range(len(fields)))
    if not repr_.is_fixed and len(fields) > 1:
        movable = len(fields) - keeps_last
        order[:movable] = _memory_order(fields[:movable], repr_, bool(tag), niche_last)
    end, align = (align_up(*tag), tag[1]) if tag else (0, 1)
    offsets = [0] * len(fields)
    niche, most_spare = None, 0
    for index in order:
        field = fields[index]
        field_align = _field_align(field, repr_)
        offsets[index] = align_up(end, field_align)
        end, align = offsets[index] + field.size, max(align, field_align)
        if field.niche and field.spare_values + niche_last > most_spare:
            niche = Niche(offsets[index] + field.niche.offset, field.niche.scalar)
            most_spare = field.spare_values
    align = max(align, repr_.align)
    return Arrangement(tuple(offsets), align_up(end, align), align, niche)


def _memory_order(
    fields: Sequence[Layout], repr_: Repr, follows_tag: bool, niche_last: bool
) -> list[int]:
    most_spare = max(field.spare_values for field in fields)
    most_aligned = max(field.align for field in fields)

    def group(field: Layout) -> int:
        if repr_.pack:
            return _field_align(field, repr_)
        extent = max(field.size, field.align)
        apparent = extent & -extent  # `[u8; 4]` goes with `u32`.
        if not most_spare:
            return apparent
        if not niche_last:
            return min(apparent, most_aligned)
        return field.align if field.spare_values == most_spare else apparent

    def rank(index: int) -> tuple[int, ...]:
        field = fields[index]
        spare, niche = field.spare_values, field.niche
        if follows_tag:
            return group(field), spare
        if niche_last:
            after_niche = field.size - niche.offset - niche.scalar.size if niche else 0
            return -group(field), spare, -after_niche
        return -group(field), -spare, niche.offset if niche else 0

    return sorted(range(len(fields)), key=rank)


def _field_align(field: Layout, repr_: Repr) -> int:
    return min(field.align, repr_.pack or field.align)


def _uninitialised(form: Form) -> Form:
    if isinstance(form, Pair):
        return Pair(form.first.uninitialised(), form.second.uninitialised())
    if isinstance(form, Lanes):
        return Lanes(form.element.uninitialised(), form.length)
    return form.uninitialised() if form else None
