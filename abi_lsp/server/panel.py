"""What our own editor clients ask for beyond LSP. docs/editors.md describes the requests."""

from bisect import bisect_right
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp

from abi_lsp.languages.reading import Mention, NamedType, ParameterOf
from abi_lsp.languages.registry import support_for
from abi_lsp.present import render
from abi_lsp.present.byte_maps import ByteMap, Entry, Run, byte_map, merge_maps, record_map
from abi_lsp.present.byte_maps_svg import markdown_image
from abi_lsp.present.doctor import file_rows, installation_rows, rows_text
from abi_lsp.present.hovers import TargetIndex, hover_at, subject_cards
from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.server.connection import Server
from abi_lsp.server.documents import Document
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import AnalysisError
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.support import families_of
from gpu_abi.model.targets import AMD_PROCESSORS, NVIDIA_SMS, NVPTX, TARGETS, Family
from gpu_abi.model.types import Record

_MAX_MAPS = 12

Json = dict[str, Any]
_Locate = Callable[[Span], lsp.Location]


async def targets(server: Server, params: lsp.DocumentSymbolParams) -> Json | None:
    document = await server.current(params.text_document.uri)
    return _targets(document) if document else None


async def card(server: Server, params: lsp.HoverParams) -> Json | None:
    found = await _place(server, params)
    return {"text": _full_card(*found)} if found else None


async def byte_maps(server: Server, params: lsp.HoverParams) -> Json | None:
    found = await _place(server, params)
    if not found:
        return None
    document, subject = found
    cursor = document.latest.lines.offset(params.position.line, params.position.character)
    return _panel(document, subject, cursor, server.locator())


async def doctor(server: Server, params: lsp.DocumentSymbolParams) -> Json | None:
    document = await server.current(params.text_document.uri)
    if not document or document.is_settings:
        return None
    try:
        rows = [*file_rows(*await server.session.diagnosis(document))]
    except AnalysisError as error:
        rows = [("problem", str(error), "")]
    parts = (rows_text(installation_rows()), "", render.printable(document.path), rows_text(rows))
    return {"text": "\n".join(parts)}


def hover_picture(server: Server, targets: list[TargetIndex], offset: int) -> str:
    """Returns the Markdown of the picture under a card."""
    if not server.abilities.pictures:
        return ""
    maps = (_hover_map(*each) for each in _mentions_at(targets, offset))
    images = {markdown_image(found.strips if found else ()) for found in maps}
    # Where targets or instantiations differ, one picture would misstate the others.
    return images.pop() if len(images) == 1 else ""


async def _place(server: Server, params: lsp.HoverParams) -> tuple[Document, int] | None:
    document = await server.current(params.text_document.uri)
    if not document:
        return None
    offset = document.latest.lines.offset(params.position.line, params.position.character)
    nearest = _nearest_subject(document, offset)
    return None if nearest is None else (document, nearest)


def _hover_map(target: TargetIndex, mention: Mention) -> ByteMap | None:
    """Returns the picture for a mention.

    For a parameter it shows its struct's members, as the card does.
    """
    if isinstance(subject := mention.subject, ParameterOf):
        for parameter in subject.signature.parameters[subject.position :][:1]:
            if isinstance(type_ := trusted_type(parameter.type, target.toolchain.compiler), Record):
                return record_map(type_.name, type_, "")
        return None
    return byte_map(target, subject)


def _mentions_at(targets: list[TargetIndex], offset: int) -> list[tuple[TargetIndex, Mention]]:
    return [(target, mention) for target in targets for mention in target.at(offset)]


def _nearest_subject(document: Document, offset: int) -> int | None:
    """Returns the name at the offset, or the last function or struct declared up to its line."""
    drawable = (Signature, ParameterOf, NamedType)
    if any(isinstance(m.subject, drawable) for _, m in _mentions_at(document.targets, offset)):
        return offset
    lines = document.latest.lines
    line_end = lines.offset(lines.position(offset)[0], len(document.latest.text))
    starts = []
    for target in document.targets:
        end = bisect_right(target.mentions, line_end, key=lambda mention: mention.start)
        declared = (
            mention.start
            for mention in reversed(target.mentions[:end])
            if mention.is_declaration and isinstance(mention.subject, (Signature, NamedType))
        )
        starts.append(next(declared, None))
    return max((start for start in starts if start is not None), default=None)


def _targets(document: Document) -> Json:
    layer = nearest_settings(Snapshot(), Path(document.path))
    answer: Json = {
        "current": [*dict.fromkeys(each.toolchain.target.name for each in document.targets)],
        "choices": [{"name": name, "family": family.value} for name, family in _choices(document)],
    }
    # Those of the settings file may all be for other languages.
    families = families_of(_language(document))
    if layer and any(target.family in families for target in layer.settings.targets or ()):
        answer["fixedBy"] = layer.origin
    return answer


def _language(document: Document) -> Language:
    """A file with no answers has one too, since its target may be the cause."""
    known = document.answers.outline.language if document.answers else None
    builds = support_for(document.path).builds
    return known or builds.likely_language(document.path, document.latest.text)


def _choices(document: Document) -> list[tuple[str, Family]]:
    """Returns the targets that the document's language can be compiled for."""
    builds, language = support_for(document.path).builds, _language(document)
    choices = [(name, Family.AMDGPU) for name in sorted(AMD_PROCESSORS, key=lambda n: (len(n), n))]
    nvidia = (NVPTX._replace(processor=f"sm_{number}") for number in sorted(NVIDIA_SMS))
    choices += [(gpu.name, gpu.family) for gpu in nvidia if builds.is_offered(gpu)]
    choices += [(name, target.family) for name, target in TARGETS.items() if not target.processor]
    return [(name, family) for name, family in choices if family in families_of(language)]


def _full_card(document: Document, offset: int) -> str:
    found = hover_at(document.targets, offset)
    cards = list(found.cards) if found else []
    mentions = _mentions_at(document.targets, offset)
    functions = [(t, m.subject) for t, m in mentions if isinstance(m.subject, Signature)]
    for position in range(max((len(s.parameters) for _, s in functions), default=0)):
        cards += subject_cards([(t, ParameterOf(s, position)) for t, s in functions])
    return render.plain_text(cards)


def _panel(document: Document, offset: int, cursor: int, locate: _Locate) -> Json:
    mentions = _mentions_at(document.targets, offset)
    maps = merge_maps(found for target, m in mentions if (found := byte_map(target, m.subject)))
    subject = mentions[0][1].subject
    return {
        "maps": [_map_json(found, locate) for found in maps[:_MAX_MAPS]],
        "omitted": max(0, len(maps) - _MAX_MAPS),
        "selected": subject.position
        if isinstance(subject, ParameterOf)
        else _member_at(document, cursor, maps),
        # A type whose layout is unknown has no map, only a card that says why.
        "text": "" if maps else _full_card(document, offset),
    }


def _member_at(document: Document, cursor: int, maps: list[ByteMap]) -> int | None:
    """Returns the field or parameter in whose declaration the cursor is."""
    text = document.latest.text
    gaps = [
        (gap, entry.member)
        for found in maps[:1]
        for entry in found.entries
        if (span := entry.span) and span.path == document.path and not entry.depth
        for gap in [text[cursor : span.start] or text[span.end : cursor]]
        if entry.member is not None and b"\n" not in gap
    ]
    gap, member = min(
        gaps, key=lambda each: (sum(map(each[0].count, b",;")), len(each[0])), default=(b"", None)
    )
    is_on_other_name = gap and any(
        m.is_declaration for _, m in _mentions_at(document.targets, cursor)
    )
    return None if is_on_other_name else member


def _map_json(found: ByteMap, locate: _Locate) -> Json:
    def located(item: Run | Entry) -> Json:
        fields = item._asdict()
        span = fields.pop("span")
        return {**fields, "location": locate(span) if span else None}

    strips = [
        {"title": strip.title, "unit": strip.unit.value, "runs": list(map(located, strip.runs))}
        for strip in found.strips
    ]
    fields = found._replace(target=found.heading)._asdict()
    del fields["compiler"]
    return {**fields, "strips": strips, "entries": list(map(located, found.entries))}
