"""The fixes for D."""

import re
from collections.abc import Iterator, Sequence

from abi_lsp.languages.d.rewrite.related_names import mentioned, related_names
from abi_lsp.languages.rewriting import Context, FieldReordering, Offer, Rewrites
from abi_lsp.languages.syntax.field_texts import code_of, reordered_fields
from abi_lsp.languages.syntax.pinning import Dialect, pin_layout
from abi_lsp.project.reach import Reach
from abi_lsp.source.edits import Edit
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding

# Braces around values, not statements. Nested ones are found one by one.
_D_INITIALIZER = re.compile(rb"[=:,\[{]\s*(?=\{([^;{}]*)[{}])")
_D_NAMED = re.compile(rb"\s*(?:\w+\s*:|$)")
# These templates hold values, and build none.
_D_HOLDERS = rb"(?:\w*Pointer|Buffer|Copy|Constant|Shared|Global|Private|Generic|Variable)"

_PINS = Dialect(
    "{name}.sizeof", "{name}.alignof", "{name}.{field}.offsetof", "static assert({claim});"
)


def call_kernel_attribute(finding: Finding, _: Context) -> Iterator[Offer]:
    assert finding.span
    edit = Edit(finding.span._replace(start=finding.span.end), b"()")
    yield Offer("Write `@kernel()`: the function becomes a kernel", lambda: [edit], is_safe=True)


def _pin(record: Record, context: Context) -> Iterator[Offer]:
    return pin_layout(record, context, _PINS)


def _reordered(record: Record, order: Sequence[int], context: Context) -> list[Edit]:
    assert record.span
    refuse_d_uses(record, context.reach)
    return reordered_fields(record, context.reach.text(record.span.path), order, b";")


def refuse_d_uses(record: Record, reach: Reach) -> None:
    assert record.span
    paths = sorted({record.span.path, *(p for p in reach.files if p.endswith((".d", ".di")))})
    names = related_names(_own_name(record).decode(), map(reach.text, paths))
    any_name = rb"\b(?:%b)\b" % b"|".join(sorted(names))
    pin = re.compile(rb"\bassert\s*\([^;]*%b[\w.]*\.(?:sizeof|offsetof)" % any_name)
    aliases = rb"\balias\b[^;]*\b%b\b" % _own_name(record)
    unseen = re.compile(
        rb"\.tupleof\b|\btypeof\s*\([^;()]*\)\s*\(\s*[^)\s]|%b|\b(?!%b\b)\w+\s*!\s*(?:\([^()]*)?%b"
        % (aliases, _D_HOLDERS, any_name)
    )
    literal = re.compile(rb"\b%b\s*(?:!\w+|!\([^()]*\))?\((?=([^;]*))" % _own_name(record))
    for path in paths:
        code = code_of(reach.text(path))
        if not mentioned(code, names):
            continue
        if found := pin.search(code):
            raise reach.refusal_at(path, found.start(), "an assert pins its layout")
        lists = (*literal.finditer(code), *_D_INITIALIZER.finditer(code))
        positional = (each for each in lists if not _is_all_named(code, each.start(1)))
        if found := unseen.search(code) or next(positional, None):
            raise reach.refusal_at(path, found.start(), "it may be initialised by position")


def _is_all_named(code: bytes, start: int) -> bool:
    """Of the items in the list whose bracket is just before `start`."""
    depth = 0
    for mark in re.compile(rb"[][(){},]").finditer(code, start):
        if not depth and mark[0] in b",)}":
            if not _D_NAMED.match(code[start : mark.start()]):
                return False
            if mark[0] != b",":
                break
            start = mark.end()
        depth += (mark[0] in b"[({") - (mark[0] in b"])}")
    return True


def _own_name(record: Record) -> bytes:
    return re.split(r"[.:]", re.split("[<!]", record.name)[0])[-1].encode()


_REORDERING = FieldReordering(_reordered)
REWRITES = Rewrites(
    {"padding": _REORDERING.on_finding, "bare-kernel": call_kernel_attribute},
    (_REORDERING.on_record, _pin),
)
