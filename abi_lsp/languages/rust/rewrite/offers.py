"""The fixes for Rust."""

import re
from collections.abc import Iterator, Sequence

from abi_lsp.languages.rewriting import Context, FieldReordering, Offer, Rewrites
from abi_lsp.languages.syntax.field_texts import code_of, reordered_fields
from abi_lsp.languages.syntax.pinning import Dialect, pin_layout
from abi_lsp.project.reach import Reach
from abi_lsp.source.edits import Edit, Refusal, indentation, line_end
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding

_PINS = Dialect(
    "core::mem::size_of::<{name}>()",
    "core::mem::align_of::<{name}>()",
    "core::mem::offset_of!({name}, {field})",
    "const _: () = assert!({claim});",
)


def repr_c(finding: Finding, context: Context) -> Iterator[Offer]:
    def edits() -> Iterator[Edit]:
        for (path, name, _), _ in finding.related:
            text = context.reach.text(path)
            item = re.search(rb"(?:pub(?:\([^()]*\))?\s+)?(?:struct|enum)\s+$", text[:name])
            if not item:
                raise Refusal("the struct comes from a macro")
            gap = line_end(text) + indentation(text, name)
            yield Edit(Span(path, item.start(), item.start()), b"#[repr(C)]" + gap)

    if finding.related:
        yield Offer("Add `#[repr(C)]`: the fields stay in the order written", edits)


def _pin(record: Record, context: Context) -> Iterator[Offer]:
    if record.span and _is_fixed_rust_struct(record, context.text):
        yield from pin_layout(record, context, _PINS)


def _is_fixed_rust_struct(record: Record, text: bytes) -> bool:
    """With named fields, `repr(C)` and no generic parameters."""
    assert record.span
    is_c = getattr(getattr(record, "repr", None), "is_c", False)
    is_braced = text[record.span.end :].lstrip().startswith(b"{")
    return is_c and is_braced and record.keyword != "enum"


def _reordered(record: Record, order: Sequence[int], context: Context) -> list[Edit]:
    assert record.span
    refuse_rust_uses(record, context.reach)
    return reordered_fields(record, context.reach.text(record.span.path), order, b",")


def refuse_rust_uses(record: Record, reach: Reach) -> None:
    assert record.span
    before = re.split(rb"[;}]", code_of(reach.text(record.span.path))[: record.span.start])[-1]
    if derived := re.search(rb"\b(?:PartialOrd|Ord)\b", before):
        raise Refusal(f"the derived `{derived[0].decode()}` compares the fields in order")
    name = _own_name(record)
    pin = re.compile(
        rb"\bassert\w*!\s*\([^;]*(?:size_of\s*::\s*<|offset_of!\s*\()[\w:\s]*\b%b\b" % name
    )
    for path in sorted({record.span.path, *(p for p in reach.files if p.endswith((".rs",)))}):
        if name in (text := reach.text(path)) and (found := pin.search(code_of(text))):
            raise reach.refusal_at(path, found.start(), "an assert pins its layout")


def _own_name(record: Record) -> bytes:
    return re.split(r"[.:]", re.split("[<!]", record.name)[0])[-1].encode()


_REORDERING = FieldReordering(_reordered)
REWRITES = Rewrites(
    {"padding": _REORDERING.on_finding, "rust-repr": repr_c}, (_REORDERING.on_record, _pin)
)
