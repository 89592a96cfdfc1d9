"""Walks the records that a value holds, through bases, members and arrays."""

from collections.abc import Iterator
from typing import NamedTuple

from gpu_abi.layout.memo import per_record
from gpu_abi.model.types import Array, Field, Record, Type, Unresolved, innermost_element

MemberPath = tuple[str, ...]  # The names that lead to a member; empty for the value itself.


class Nested(NamedTuple):
    path: MemberPath
    record: Record


def nested_records(type_: Type | Unresolved | None) -> Iterator[Nested]:
    """Yields each record once, the outermost first."""
    if isinstance(type_, Array):  # Rust and D pass these by value.
        type_ = innermost_element(type_)
    if isinstance(type_, Record):
        yield Nested((), type_)
        yield from _within(type_)


@per_record
def _within(outermost: Record) -> list[Nested]:
    found, seen = [Nested((), outermost)], {outermost}
    for path, record in found:
        inner: list[tuple[MemberPath, Type]] = [(path, base.record) for base in record.bases]
        inner += [(member_path(path, f), innermost_element(f.type)) for f in record.fields]
        for inner_path, member in inner:
            if isinstance(member, Record) and member not in seen:
                seen.add(member)
                found.append(Nested(inner_path, member))
    return found[1:]  # A fact that held its own record would keep it alive.


def nested_fields(type_: Type | Unresolved | None) -> Iterator[tuple[MemberPath, Field]]:
    """Yields the fields of the user's own records. A library's are not theirs to change."""
    for path, record in nested_records(type_):
        if record.span:
            yield from ((member_path(path, field), field) for field in record.fields)


def member_records(record: Record) -> list[Record]:
    """Returns its bases, and the records that its own fields are or are arrays of."""
    held = (innermost_element(field.type) for field in record.fields)
    return [base.record for base in record.bases] + [t for t in held if isinstance(t, Record)]


def member_path(path: MemberPath, field: Field) -> MemberPath:
    return (*path, field.name) if field.name else path
