"""Inlay hints: where each parameter goes, and the holes in each struct."""

import re
from bisect import bisect_left
from itertools import groupby
from typing import NamedTuple

from abi_lsp.languages.reading import Mention, NamedType, ParameterOf
from abi_lsp.present import phrases
from abi_lsp.present.hovers import TargetIndex, without_templates
from abi_lsp.present.record_cards import bits_or_bytes
from gpu_abi.layout.members import holes_after_fields
from gpu_abi.layout.memo import per_record
from gpu_abi.model.passing import ByPointer, ByRef, ByVal, Ignore
from gpu_abi.model.types import Record

_MAX_DECLARATION = 400
_TOKEN = re.compile(
    rb"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])'|[][(){}<>;,\n]""", re.DOTALL
)


class Inlay(NamedTuple):
    offset: int
    label: str


def inlays(targets: list[TargetIndex], text: bytes, start: int, end: int) -> list[Inlay]:
    labels: dict[int, dict[str, list[str]]] = {}
    for target in targets:
        first = bisect_left(target.mentions, start, key=lambda mention: mention.start)
        last = bisect_left(target.mentions, end + 1, key=lambda mention: mention.start)
        declared = [mention for mention in target.mentions[first:last] if mention.is_declaration]
        for _, same_place in groupby(declared, key=lambda mention: mention.start):
            mentions = without_templates(list(same_place))
            found = {_label(target, mention) for mention in mentions}
            # Instantiations that disagree have no one answer to show.
            if len(found) == 1 and (label := found.pop()):
                is_field = isinstance(mentions[0].subject, NamedType)
                at = _end_of_field(text, mentions[0].end) if is_field else mentions[0].end
                names = labels.setdefault(at, {}).setdefault(label, [])
                names.append(target.toolchain.target.name)
    return [Inlay(offset, _joined(found, len(targets))) for offset, found in sorted(labels.items())]


def _end_of_field(text: bytes, name_end: int) -> int:
    """Returns the offset after the field's `;` or `,`, which is where its padding is shown."""
    brackets = angles = 0
    for token in _TOKEN.finditer(text, name_end, name_end + _MAX_DECLARATION):
        mark = token[0]
        brackets += (mark in (b"(", b"[", b"{")) - (mark in (b")", b"]", b"}"))
        if mark == b")" and brackets < 0 and text.startswith((b"(", b"["), token.end()):
            brackets = 0  # The name was inside a declarator, as in `void (*name)(int);`.
        if brackets < 0 or (brackets == 0 and mark[:2] in (b"\n", b"//")):
            # Rust's last field needs no comma.
            return name_end + len(text[name_end : token.start()].rstrip())
        if brackets == 0:
            angles = max(0, angles + (mark == b"<") - (mark == b">"))
            if mark == b";" or (mark == b"," and not angles):
                return token.end()
    return name_end


def _joined(labels: dict[str, list[str]], targets: int) -> str:
    if len(labels) == 1 and len(next(iter(labels.values()))) == targets:
        return next(iter(labels))
    return " | ".join(
        f"{first}{f' +{len(others)}' if others else ''}: {label}"
        for label, (first, *others) in labels.items()
    )


def _label(target: TargetIndex, mention: Mention) -> str | None:
    match mention.subject:
        case ParameterOf(signature, position) if position < len(signature.parameters):
            _, passing, location, _ = target.function(signature).arguments[position]
            if isinstance(passing, Ignore):
                return "not passed"
            place = phrases.short_place(location)
            is_indirect = isinstance(passing, (ByRef, ByVal, ByPointer)) and not signature.is_kernel
            return f"{passing.name} {place or ''}".strip() if is_indirect else place
        case NamedType(_, Record() as record):
            bits = _holes_by_field_start(record).get(mention.start)
            return f"+{bits_or_bytes(bits)} padding" if bits else None
    return None


@per_record
def _holes_by_field_start(record: Record) -> dict[int, int]:
    return {field.span.start: bits for field, bits in holes_after_fields(record) if field.span}
