"""Code actions. Their edits may take a parse of many files, so clients fetch them when chosen."""

from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from abi_lsp.analysis.jobs import FixQuery
from abi_lsp.server.connection import ACTION_KINDS, Server, range_of
from abi_lsp.server.documents import Document
from abi_lsp.source.edits import Fix, Refusal
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot


async def list_actions(server: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    document = await server.current(params.text_document.uri)
    if not document:
        return []
    lines, version = document.latest.lines, document.latest.version
    start, end = (
        lines.offset(at.line, at.character) for at in (params.range.start, params.range.end)
    )
    if not document.may_offer_actions(start, end):
        return []
    text_document = server.protocol.client_capabilities.text_document
    support = text_document.code_action if text_document else None
    is_lazy = bool(
        support and support.resolve_support and "edit" in support.resolve_support.properties
    )
    actions = []
    for fix in await server.session.fixes(document, FixQuery(start, end, has_edits=not is_lazy)):
        action = _action(fix, params)
        action.data = [document.uri, version, start, end, fix.span.start]
        try:
            action.edit = None if is_lazy else _workspace_edit(fix, server)
        except Refusal as refusal:
            action.disabled = lsp.CodeActionDisabled(str(refusal))
        is_shown = not action.disabled or (support and support.disabled_support)
        kind = ACTION_KINDS[not fix.rule].value
        is_asked = not params.context.only or kind.startswith(tuple(params.context.only))
        if is_shown and is_asked:
            actions.append(action)
    return actions if document.latest.version == version else []


async def resolve(server: Server, action: lsp.CodeAction) -> lsp.CodeAction:
    if action.edit or not action.data:
        return action
    uri, version, start, end, place = action.data
    document = await server.current(uri)
    fixes = []
    if document and document.latest.version == version:
        fixes = await server.session.fixes(document, FixQuery(start, end, title=action.title))
    fix = next((fix for fix in fixes if fix.span.start == place), None)
    try:
        if not fix:
            raise Refusal("the text has changed meanwhile")
        action.edit = _workspace_edit(fix, server)
    except Refusal as refusal:
        message = f"{action.title}: refused, as {refusal}"
        raise JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed.value) from refusal
    return action


def _action(fix: Fix, params: lsp.CodeActionParams) -> lsp.CodeAction:
    answered = [
        diagnostic for diagnostic in params.context.diagnostics if diagnostic.code == fix.rule
    ]
    return lsp.CodeAction(fix.title, ACTION_KINDS[not fix.rule], diagnostics=answered or None)


def _workspace_edit(fix: Fix, server: Server) -> lsp.WorkspaceEdit:
    if not fix.edits:
        raise Refusal(fix.refusal or "there is nothing to change")
    disk = Snapshot()
    changes: list[lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile] = []
    for path in dict.fromkeys(edit.span.path for edit in fix.edits):
        original, saved = fix.originals.get(path), disk.read(path)
        documents = server.session.documents.values()
        opened = [each for each in documents if disk.identity(each.path) == disk.identity(path)]
        document = min(opened, key=lambda each: each.path != path, default=None)
        if problem := _obstacle(original, saved, document):
            raise Refusal(f"{Path(path).name} {problem}")
        uri = document.uri if document else from_fs_path(path) or path
        if original is None:
            changes.append(lsp.CreateFile(uri))
        is_as_sent = document and original == document.latest.text
        lines = (Lines if is_as_sent else Lines.of_saved_file)(original or b"", server.encoding)
        edits = [
            lsp.TextEdit(range_of(lines, span.start, span.end), text.decode())
            for span, text in fix.edits
            if span.path == path
        ]
        identifier = lsp.OptionalVersionedTextDocumentIdentifier(
            uri, document.latest.version if document else None
        )
        changes.append(lsp.TextDocumentEdit(identifier, list(edits)))
    return lsp.WorkspaceEdit(document_changes=changes)


def _obstacle(original: bytes | None, saved: bytes | None, document: Document | None) -> str:
    """Returns why the editor might change other bytes of the file than the edits do."""
    shown = document.latest.text if document else None
    is_decoded = shown is not None and shown == original and _REPLACEMENT not in shown
    if saved and not _is_utf8(saved) and not is_decoded:
        return "is not valid UTF-8, so the editor would change other bytes; use `check --fix`"
    if saved and _has_mixed_line_ends(saved) and not (shown and _has_mixed_line_ends(shown)):
        return "has mixed line ends, which the editor would make alike; use `check --fix`"
    is_current = document.holds(original or b"") if document else saved == original
    return "" if is_current else "has changed meanwhile"


def _is_utf8(text: bytes) -> bool:
    return text.decode(errors="replace").encode() == text


def _has_mixed_line_ends(text: bytes) -> bool:
    """Returns whether an editor would change some line ends. A lone carriage return counts."""
    pairs = text.count(b"\r\n")
    return text.count(b"\r") != pairs or 0 < pairs < text.count(b"\n")


_REPLACEMENT = "\N{REPLACEMENT CHARACTER}".encode()
