"""The card of a struct: its members in memory order, with the holes."""

from collections.abc import Iterator
from itertools import islice

from abi_lsp.languages.interface import NamedType
from abi_lsp.present.card import Card, Table, count
from abi_lsp.present.names import short_name, without_middle
from gpu_abi.layout.holes import HOLE, extents, hole_bits
from gpu_abi.model.types import Base, Copying, Field, Record, Unresolved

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
    kind = "closure" if name.endswith(")") and "(lambda at" in name else record.keyword
    blocks: list[Table | str] = [record_table(record)]
    if record.cxx and record.copying is Copying.NONTRIVIAL:
        blocks.append(f"Not trivial to copy: {record.cxx.copying_cause}.")
    name = short_name(name.removeprefix(f"{record.keyword} "))
    return Card([f"{kind} `{name}`", target_names, layout_summary(record)], blocks)


def layout_summary(record: Record) -> str:
    size = f"{count(record.size, 'byte')}, aligned to {record.align}"
    if record.has_virtual_bases:
        return size
    unused = hole_bits(record)
    return f"{size}, {amount(unused)} of padding" if unused else f"{size}, no padding"


def record_table(record: Record) -> Table:
    rows = list(islice(_rows(record, 0, 0), _MAX_ROWS + 1))
    if len(rows) > _MAX_ROWS:
        rows[-1] = ["", "", "…", ""]
    return Table(["offset", "size", "member", "type"], rows, numeric=2)


def amount(bits: int) -> str:
    return count(bits, "bit") if bits % 8 else count(bits // 8, "byte")


def _rows(record: Record, start: int, depth: int) -> Iterator[list[str]]:
    indent = "  " * depth
    for bit_offset, bits, content in extents(record):
        at = start + bit_offset
        offset = f"{at // 8}:{at % 8}" if at % 8 else str(at // 8)
        is_in_bits = bits % 8 or (isinstance(content, Field) and content.bit_width)
        size = f"{bits}b" if is_in_bits else str(bits // 8)
        if isinstance(content, str):
            yield [offset, size, f"{indent}({'padding' if content == HOLE else content})", ""]
            continue
        if isinstance(content, Base):
            inner: object = content.record
            label = "(virtual base)" if content.is_virtual else "(base)"
            spelling = content.record.name
        else:
            inner = None if content.name else content.type
            label = content.name or "(anonymous)"
            spelling = inner.keyword if isinstance(inner, Record) else content.spelling
        member = indent + without_middle(label, _MEMBER_WIDTH)
        yield [offset, size, member, short_name(spelling, _TYPE_WIDTH)]
        # Their members are used as if they were the record's own.
        if isinstance(inner, Record) and depth < _MAX_DEPTH:
            within = _rows(inner, at, depth + 1)
            yield from (row for row in within if int(row[0].partition(":")[0]) * 8 < at + bits)
