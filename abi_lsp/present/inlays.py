"""Inlay hints: where each parameter goes, and the holes in each struct."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from abi_lsp.languages.reading import Mention, NamedType, ParameterOf
from abi_lsp.present import phrases
from abi_lsp.present.hovers import TargetIndex, without_templates
from abi_lsp.present.record_cards import bits_or_bytes
from abi_lsp.source.edits import line_start
from gpu_abi.layout.members import holes_after_fields
from gpu_abi.layout.memo import per_record
from gpu_abi.model.passing import ByPointer, ByRef, ByVal, Ignore
from gpu_abi.model.types import Record

LINE_BUDGET = 43  # VS Code cuts off the hints of a line after this many characters.


class _Label(NamedTuple):
    full: str
    short: str
    is_routine: bool = False


class Inlay(NamedTuple):
    offset: int
    label: str
    is_before: bool = False  # It names what follows it.
    shorter: tuple[str, ...] = ()  # Labels for a crowded line, the longest first.
    is_routine: bool = False  # It is the first to go from a line that has no room.


def inlays(targets: list[TargetIndex], start: int, end: int) -> list[Inlay]:
    labels: dict[int, dict[_Label, list[str]]] = {}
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
    return [_joined(offset, found, len(targets)) for offset, found in sorted(labels.items())]


def fitted(hints: Iterable[Inlay], text: bytes) -> Iterator[tuple[Inlay, str]]:
    """Yields each hint with a label such that those of a line fit in it together."""
    for _, same in groupby(sorted(hints), key=lambda each: line_start(text, each.offset)):
        line = list(same)
        for level in range(max(len(each.shorter) for each in line) + 1):
            labels = {each: (each.label, *each.shorter)[: level + 1][-1] for each in line}
            if (excess := sum(map(len, labels.values())) - LINE_BUDGET) <= 0:
                break
        # Routine hints make room only for those that would be cut off behind them.
        last = max((index for index, each in enumerate(line) if not each.is_routine), default=0)
        excess -= sum(len(labels[each]) for each in line[last + 1 :])
        for each in reversed(line[:last]):
            if excess > 0 and each.is_routine:
                excess -= len(labels.pop(each))
        yield from labels.items()


def _joined(offset: int, labels: dict[_Label, list[str]], targets: int) -> Inlay:
    (first, names), *others = labels.items()
    if not others and len(names) == targets:
        return Inlay(offset, first.full, shorter=(first.short,), is_routine=first.is_routine)
    full = " | ".join(
        f"{name}{f' +{len(more)}' if more else ''}: {label.full}"
        for label, (name, *more) in labels.items()
    )
    shorts = [label.short for label in labels] + ["…"] * (sum(map(len, labels.values())) < targets)
    shorter = (" | ".join(shorts), "|".join(shorts), f"{first.short} ≠", "≠")
    return Inlay(offset, full, shorter=shorter)


def _label(target: TargetIndex, mention: Mention) -> _Label | None:
    match mention.subject:
        case ParameterOf(signature, position) if position < len(signature.parameters):
            _, passing, location, _ = target.function(signature).arguments[position]
            if isinstance(passing, Ignore):
                return _Label("not passed", "none")
            place = phrases.short_place(location)
            is_indirect = isinstance(passing, (ByRef, ByVal, ByPointer)) and not signature.is_kernel
            if is_indirect:
                return _Label(f"{passing.name} {place or ''}".strip(), passing.name)
            is_routine = not (location.registers and location.registers.stack_bytes)
            # Of a declaration in PTX, the type is last.
            return (
                _Label(place, place.split()[-1] if location.ptx else place, is_routine)
                if place
                else None
            )
        case NamedType(_, Record() as record):
            bits = _holes_by_field_start(record).get(mention.start, 0)
            short = f"+{bits} bit" if bits % 8 else f"+{bits // 8}B"
            return _Label(f"+{bits_or_bytes(bits)} padding", short) if bits else None
    return None


@per_record
def _holes_by_field_start(record: Record) -> dict[int, int]:
    return {field.span.start: bits for field, bits in holes_after_fields(record) if field.span}
