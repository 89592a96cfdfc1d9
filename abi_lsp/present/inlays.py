"""Inlay hints: where each parameter goes, and the holes in each struct."""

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


class Inlay(NamedTuple):
    offset: int
    label: str
    is_before: bool = False  # It names what follows it.


def inlays(targets: list[TargetIndex], start: int, end: int) -> list[Inlay]:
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
                at = mentions[0].field_end or mentions[0].end
                names = labels.setdefault(at, {}).setdefault(label, [])
                names.append(target.toolchain.name)
    return [Inlay(offset, _joined(found, len(targets))) for offset, found in sorted(labels.items())]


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
