"""The card of a struct: its members in memory order, with the holes."""

from collections.abc import Iterator
from itertools import islice

from abi_lsp.languages.reading import NamedType
from abi_lsp.present.card import Card, Table, count
from abi_lsp.present.fields import is_empty, offset_text, size_text
from abi_lsp.present.names import short_name, without_middle
from gpu_abi.layout.members import type_layout
from gpu_abi.model.layouts import TypeLayout
from gpu_abi.model.types import Copying, Record, Unresolved

_MAX_ROWS = 200
_MAX_DEPTH = 6
_MEMBER_WIDTH = 24
_TYPE_WIDTH = 44


def record_card(named: NamedType, target_names: str) -> Card:
    record, name = named.type, named.name
    if isinstance(record, Unresolved):
        remedy = f" {record.remedy}." if record.remedy else ""
        title = [f"`{short_name(name)}`", target_names, "unknown"]
        return Card(title, [f"Unknown: {record.cause}.{remedy}"])
    kind = "closure" if record.closure else record.keyword
    blocks: list[Table | str] = [record_table(record)]
    if record.cxx and record.copying is Copying.NONTRIVIAL:
        blocks.append(f"Not trivial to copy: {record.cxx.copying_cause}.")
    name = short_name(name.removeprefix(f"{record.keyword} "))
    return Card([f"{kind} `{name}`", target_names, layout_summary(record)], blocks)


def layout_summary(record: Record) -> str:
    size = f"{count(record.size, 'byte')}, aligned to {record.align}"
    if record.has_virtual_bases:
        return size
    layout = type_layout(record)
    own, nested = layout.padding_bits, (layout.padding or 0) * 8
    unused = max(own, nested)  # Only the first counts spare bits, and only the second members.
    return f"{size}, {bits_or_bytes(unused)} of padding" if unused else f"{size}, no padding"


def record_table(record: Record) -> Table:
    rows = [row for _, row in islice(_rows(type_layout(record), 0, 0), _MAX_ROWS + 1)]
    if len(rows) > _MAX_ROWS:
        rows[-1] = ("", "", "…", "")
    return Table(("offset", "size", "member", "type"), tuple(rows), numeric=2)


def bits_or_bytes(bits: int) -> str:
    return count(bits, "bit") if bits % 8 else count(bits // 8, "byte")


def _rows(record: TypeLayout, start: int, depth: int) -> Iterator[tuple[int, tuple[str, ...]]]:
    """Yields each row with the offset of its first byte."""
    for member in record.members:
        role, bit_offset, bits, type_, name, field = member
        at = start + bit_offset
        label, spelling = f"({role.value})", type_.name if type_ else ""
        if field:
            label = without_middle(name or "(anonymous)", _MEMBER_WIDTH)
            inner = None if name else field.type
            spelling = inner.keyword if isinstance(inner, Record) else field.spelling
        place = offset_text(at), size_text(member)
        yield at // 8, (*place, "  " * depth + label, short_name(spelling, _TYPE_WIDTH))
        # The members of a base or of an anonymous record are used as the record's own.
        if type_ and (not name or (type_.padding and not is_empty(type_))) and depth < _MAX_DEPTH:
            yield from (row for row in _rows(type_, at, depth + 1) if row[0] * 8 < at + bits)
