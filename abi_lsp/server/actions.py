"""Code actions. Their edits may take a parse of many files, so clients fetch them when chosen."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException, JsonRpcInvalidParams

from abi_lsp.analysis.jobs import FixQuery
from abi_lsp.server.connection import ACTION_KINDS, APPLY_FIX, SHOW_FILE, Server, range_of
from abi_lsp.server.documents import Document
from abi_lsp.source.edits import Fix, Refusal
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot

_CANNOT_CREATE = "this editor cannot create a file; use `abi-lsp mirror`"


async def list_actions(
    server: Server, params: lsp.CodeActionParams
) -> Sequence[lsp.CodeAction | lsp.Command]:
    document, can = await server.current(params.text_document.uri), server.abilities
    if not document or not (can.action_literals or can.applies_edits):
        return []
    lines, version = document.latest.lines, document.latest.version
    start, end = (
        lines.offset(at.line, at.character) for at in (params.range.start, params.range.end)
    )
    if not document.may_offer_actions(start, end):
        return []
    is_lazy = "edit" in can.resolved_properties or not can.action_literals
    actions = []
    for fix in await server.session.fixes(document, FixQuery(start, end, has_edits=not is_lazy)):
        action = _action(fix, params)
        action.data = [document.uri, version, start, end, fix.span.start]
        try:
            _refuse_if_known(fix, server)
            if not is_lazy:
                action.edit, action.command = _workspace_edit(fix, server), _showing(fix, server)
        except Refusal as refusal:
            action.disabled = lsp.CodeActionDisabled(str(refusal))
        is_shown = not action.disabled or (can.disabled_actions and can.action_literals)
        kind = ACTION_KINDS[not fix.rule].value
        is_asked = not params.context.only or kind.startswith(tuple(params.context.only))
        if is_shown and is_asked:
            actions.append(action)
    if document.latest.version != version:
        return []
    if can.action_literals:
        return actions
    return [
        lsp.Command(each.title, APPLY_FIX, arguments=[each.title, each.data]) for each in actions
    ]


async def resolve(server: Server, action: lsp.CodeAction) -> lsp.CodeAction:
    if action.data and not action.edit:
        is_told = not server.abilities.shows_refusals
        fix, action.edit = await _chosen(server, action.title, action.data, is_told=is_told)
        if "command" in server.abilities.resolved_properties:
            action.command = _showing(fix, server)
    return action


async def apply_fix(server: Server, arguments: Sequence[Any]) -> None:
    """Runs the command that stands for an action, in a client that takes no literals."""
    if len(arguments) != 2 or not server.abilities.applies_edits:
        raise JsonRpcInvalidParams
    fix, edit = await _chosen(server, *arguments, is_told=True)
    params = lsp.ApplyWorkspaceEditParams(edit, fix.title)
    if (await server.protocol.workspace_apply_edit_async(params)).applied and fix.generated:
        await show_file(server, [server.lines_of(fix.generated)[0]])


async def show_file(server: Server, arguments: Sequence[Any]) -> None:
    if len(arguments) != 1 or not str(arguments[0]).startswith("file:"):
        raise JsonRpcInvalidParams
    if server.abilities.shows_documents:
        server.protocol.window_show_document(lsp.ShowDocumentParams(arguments[0], take_focus=True))


async def _chosen(
    server: Server, title: str, data: object, *, is_told: bool
) -> tuple[Fix, lsp.WorkspaceEdit]:
    """Works out the fix that an action stands for. With `is_told`, the user sees a refusal."""
    if not isinstance(data, list) or list(map(type, data)) != [str, int, int, int, int]:
        raise JsonRpcInvalidParams("the action is not from this server")
    uri, version, start, end, place = data
    document = await server.current(uri)
    fixes = []
    if document and document.latest.version == version:
        fixes = await server.session.fixes(document, FixQuery(start, end, title=title))
    try:
        if not (fix := next((fix for fix in fixes if fix.span.start == place), None)):
            raise Refusal("the text has changed meanwhile")
        _refuse_if_known(fix, server)
        return fix, _workspace_edit(fix, server)
    except Refusal as refusal:
        message = f"{title}: refused, as {refusal}"
        if is_told:
            server.show(message)
        raise JsonRpcException(message, lsp.LSPErrorCodes.RequestFailed.value) from refusal


def _action(fix: Fix, params: lsp.CodeActionParams) -> lsp.CodeAction:
    answered = [
        diagnostic for diagnostic in params.context.diagnostics if diagnostic.code == fix.rule
    ]
    return lsp.CodeAction(fix.title, ACTION_KINDS[not fix.rule], diagnostics=answered or None)


def _showing(fix: Fix, server: Server) -> lsp.Command | None:
    if not (fix.generated and server.abilities.shows_documents):
        return None
    return lsp.Command("Show the file", SHOW_FILE, arguments=[server.lines_of(fix.generated)[0]])


def _refuse_if_known(fix: Fix, server: Server) -> None:
    if fix.refusal:
        raise Refusal(fix.refusal)
    if fix.generated and not server.abilities.creates_files:
        if not Snapshot(server.session.unsaved()).is_file(fix.generated):
            raise Refusal(_CANNOT_CREATE)


def _workspace_edit(fix: Fix, server: Server) -> lsp.WorkspaceEdit:
    if not fix.edits:
        raise Refusal("there is nothing to change")
    disk = Snapshot()
    plain: dict[str, Sequence[lsp.TextEdit]] = {}
    changes: list[lsp.TextDocumentEdit | lsp.CreateFile | lsp.RenameFile | lsp.DeleteFile] = []
    for path in dict.fromkeys(edit.span.path for edit in fix.edits):
        original, saved = fix.originals.get(path), disk.read(path)
        documents = server.session.documents.values()
        opened = [each for each in documents if disk.identity(each.path) == disk.identity(path)]
        document = min(opened, key=lambda each: each.path != path, default=None)
        if problem := _obstacle(original, saved, document):
            raise Refusal(f"{Path(path).name} {problem}")
        uri = document.uri if document else server.lines_of(path)[0]
        if original is None:
            changes.append(lsp.CreateFile(uri))
        is_as_sent = document and original == document.latest.text
        lines = (Lines if is_as_sent else Lines.of_saved_file)(original or b"", server.encoding)
        plain[uri] = [
            lsp.TextEdit(range_of(lines, span.start, span.end), text.decode())
            for span, text in fix.edits
            if span.path == path
        ]
        identifier = lsp.OptionalVersionedTextDocumentIdentifier(
            uri, document.latest.version if document else None
        )
        changes.append(lsp.TextDocumentEdit(identifier, list(plain[uri])))
    if server.abilities.document_changes:
        return lsp.WorkspaceEdit(document_changes=changes)
    return lsp.WorkspaceEdit(changes=plain)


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
