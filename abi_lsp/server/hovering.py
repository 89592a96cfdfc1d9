"""Hovers and inlay hints."""

from collections.abc import Sequence

from lsprotocol import types as lsp

from abi_lsp.analysis.jobs import LaunchView
from abi_lsp.present import render
from abi_lsp.present.hovers import TargetIndex, hover_at, index_outline
from abi_lsp.present.inlays import fitted, inlays
from abi_lsp.present.launch_cards import launch_hover, launch_inlays
from abi_lsp.server.connection import Server, range_of
from abi_lsp.server.documents import Document
from abi_lsp.server.panel import hover_picture


async def hover(server: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    uri, position = params.text_document.uri, (params.position.line, params.position.character)
    document = server.session.document(uri)
    if document and (outline := await server.session.glance(document, position)):
        if early := _hover_in(server, document, index_outline(outline), (), position):
            return early
    if not (document := await server.current(uri)):
        return None
    launches = document.answers.outline.launches if document.answers else ()
    return _hover_in(server, document, document.targets, launches, position)


def _hover_in(
    server: Server,
    document: Document,
    targets: list[TargetIndex],
    launches: Sequence[LaunchView],
    position: tuple[int, int],
) -> lsp.Hover | None:
    offset = document.latest.lines.offset(*position)
    found = hover_at(targets, offset)
    if not (found and found.cards):
        found = launch_hover(launches, document.latest.text, offset)
    if not found or not found.cards:
        return None
    if server.abilities.markdown_hovers:
        parts = [render.markdown(found.cards), hover_picture(server, targets, offset)]
        content = lsp.MarkupContent(lsp.MarkupKind.Markdown, "\n\n".join(filter(None, parts)))
    else:
        content = lsp.MarkupContent(lsp.MarkupKind.PlainText, render.plain_text(found.cards))
    return lsp.Hover(content, range_of(document.latest.lines, found.start, found.end))


async def inlay_hints(server: Server, params: lsp.InlayHintParams) -> list[lsp.InlayHint]:
    document = await server.current(params.text_document.uri)
    if not (document and document.answers and document.answers.outline.has_inlay_hints):
        return []
    lines, text, within = document.latest.lines, document.latest.text, params.range
    start, end = (lines.offset(at.line, at.character) for at in (within.start, within.end))
    # The hints of a line share its room, whichever part of it is asked for.
    whole = lines.offset(within.start.line, 0), lines.offset(within.end.line, len(text))
    named = launch_inlays(document.answers.outline.launches, text, *whole)
    return [
        lsp.InlayHint(
            lsp.Position(*lines.position(hint.offset)),
            render.printable(label),
            kind=lsp.InlayHintKind.Parameter if hint.is_before else None,
            tooltip=render.printable(hint.label) if label != hint.label else None,
            padding_left=not hint.is_before,
            padding_right=hint.is_before or None,
        )
        for hint, label in fitted([*inlays(document.targets, *whole), *named], text)
        if start <= hint.offset <= end
    ]
