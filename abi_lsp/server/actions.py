"""Code actions. Their edits may take a parse of many files, so clients fetch them when chosen."""

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from abi_lsp.analysis.jobs import FixQuery
from abi_lsp.server.documents import Document
from abi_lsp.server.main import ACTION_KINDS, Server
from abi_lsp.server.ranges import range_of
from abi_lsp.source.edits import Fix
from abi_lsp.source.lines import Lines


async def list_actions(server: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    document = await server.current(params.text_document.uri)
    if not document:
        return []
    lines, version = document.snapshot.lines, document.snapshot.version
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
        if fix.refusal:
            action.disabled = lsp.CodeActionDisabled(fix.refusal)
        elif fix.edits:
            action.edit = _workspace_edit(fix, server)
        is_shown = not fix.refusal or (support and support.disabled_support)
        kind = ACTION_KINDS[not fix.rule].value
        is_asked = not params.context.only or kind.startswith(tuple(params.context.only))
        if is_shown and is_asked and (is_lazy or action.edit or action.disabled):
            actions.append(action)
    return actions if document.snapshot.version == version else []


async def resolve(server: Server, action: lsp.CodeAction) -> lsp.CodeAction:
    if action.edit or not action.data:
        return action
    uri, version, start, end, place = action.data
    document = await server.current(uri)
    fixes = []
    if document and document.snapshot.version == version:
        fixes = await server.session.fixes(document, FixQuery(start, end, title=action.title))
    fix = next((fix for fix in fixes if fix.span.start == place), None)
    if not fix or not (edit := _workspace_edit(fix, server)):
        reason = fix.refusal if fix and fix.refusal else "the text has changed meanwhile"
        raise JsonRpcException(
            f"{action.title}: refused, as {reason}", lsp.LSPErrorCodes.RequestFailed.value
        )
    action.edit = edit
    return action


def _action(fix: Fix, params: lsp.CodeActionParams) -> lsp.CodeAction:
    answered = [
        diagnostic for diagnostic in params.context.diagnostics if diagnostic.code == fix.rule
    ]
    return lsp.CodeAction(fix.title, ACTION_KINDS[not fix.rule], diagnostics=answered or None)


def _workspace_edit(fix: Fix, server: Server) -> lsp.WorkspaceEdit | None:
    """None if there is nothing to do, or an open file is no longer what the edits were made for."""
    opened: dict[str, Document] = {d.path: d for d in server.session.documents.values()}
    changes: list[lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile] = []
    for path in dict.fromkeys(edit.span.path for edit in fix.edits or ()):
        original, document = fix.originals.get(path), opened.get(path)
        uri = document.uri if document else from_fs_path(path) or path
        if document and not document.holds(original or b""):
            return None
        if original is None:
            changes.append(lsp.CreateFile(uri))
        is_as_sent = document and original == document.snapshot.text
        lines = (Lines if is_as_sent else Lines.of_saved_file)(original or b"", server.encoding)
        try:
            edits = [
                lsp.TextEdit(range_of(lines, span.start, span.end), text.decode())
                for span, text in fix.edits or ()
                if span.path == path
            ]
        except UnicodeDecodeError:
            return None  # LSP cannot carry those bytes, and replacing them would lose text.
        identifier = lsp.OptionalVersionedTextDocumentIdentifier(
            uri, document.snapshot.version if document else None
        )
        changes.append(lsp.TextDocumentEdit(identifier, list(edits)))
    return lsp.WorkspaceEdit(document_changes=changes) if changes else None
