"""Speaks LSP: turns requests into calls on the session, and its answers into LSP's types."""

import gc
import logging
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import from_fs_path

from abi_lsp import __version__
from abi_lsp.present import render
from abi_lsp.project.settings import parse_settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.setup import Surroundings
from abi_lsp.server.documents import Document, Version, path_of
from abi_lsp.server.ranges import range_of
from abi_lsp.server.session import Session
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import Worker
from gpu_abi.rules.finding import Finding, Related, Severity

_SECTION = "abi-lsp"
ACTION_KINDS = (lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.RefactorRewrite)
_REQUESTS = {
    lsp.TEXT_DOCUMENT_HOVER: ("hovering", "hover"),
    lsp.TEXT_DOCUMENT_INLAY_HINT: ("hovering", "inlay_hints"),
    lsp.CODE_ACTION_RESOLVE: ("actions", "resolve"),
    "abi-lsp/targets": ("panel", "targets"),
    "abi-lsp/card": ("panel", "card"),
    "abi-lsp/byteMaps": ("panel", "byte_maps"),
}
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.INFO: lsp.DiagnosticSeverity.Information,
    Severity.HINT: lsp.DiagnosticSeverity.Hint,
}


def serve(worker: Worker) -> int:
    logging.basicConfig(level=logging.ERROR)
    server = Server(worker)
    gc.freeze()  # The protocol's many classes need not be scanned again on every collection.
    gc.enable()
    try:
        server.protocol.start_io()
    finally:
        server.session.shut_down()
    return 0


class Server:
    def __init__(self, worker: Worker) -> None:
        # pygls splits lines at form feeds too, so incremental edits would land in the wrong place.
        full = lsp.TextDocumentSyncKind.Full
        self.protocol = LanguageServer(_SECTION, __version__, text_document_sync_kind=full)
        self.session = Session(self, worker)
        self._editor_settings: dict[str, Any] = {}
        self._progress_numbers = count()
        self._warned: set[str] = set()
        self._register()

    @property
    def encoding(self) -> str:
        chosen = self.protocol.workspace.position_encoding or "utf-16"
        return str(getattr(chosen, "value", chosen))

    def lines_of(self, path: str) -> tuple[str, Lines]:
        """The URI and lines of a file, which may be a header that is not open."""
        disk = Snapshot()
        for document in self.session.documents.values():
            if disk.identity(document.path) == disk.identity(path):
                return document.uri, document.snapshot.lines
        # Under another spelling, the editor would take it for a file outside its folders.
        for root in self.session.surroundings.roots:
            if Path(path).is_relative_to(real := disk.real_path(root)):
                path = str(root / Path(path).relative_to(real))
                break
        return from_fs_path(path) or path, Lines.of_saved_file(
            disk.read(path) or b"", self.encoding
        )

    def publish(self, uri: str, snapshot: Version, findings: tuple[Finding, ...]) -> None:
        diagnostics = [
            lsp.Diagnostic(
                range=range_of(snapshot.lines, *(finding.span or ("", 0, 0))[1:]),
                message=render.printable(finding.message),
                severity=_SEVERITIES[finding.severity],
                code=finding.rule,
                source=_SECTION,
                related_information=list(map(self._related, finding.related)) or None,
            )
            for finding in findings
        ]
        self.protocol.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri, diagnostics, snapshot.version)
        )

    def warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            message = lsp.ShowMessageParams(lsp.MessageType.Warning, render.printable(problem))
            self.protocol.window_show_message(message)

    def refresh_hints(self) -> None:
        workspace = self.protocol.client_capabilities.workspace
        if workspace and workspace.inlay_hint and workspace.inlay_hint.refresh_support:
            self.protocol.workspace_inlay_hint_refresh(None)

    @contextmanager
    def progress(self, title: str) -> Iterator[None]:
        window, reporter = (
            self.protocol.client_capabilities.window,
            self.protocol.work_done_progress,
        )
        token = f"{_SECTION}/{next(self._progress_numbers)}"
        is_over = False

        def begin(*_: object) -> None:
            if not is_over:
                reporter.begin(token, lsp.WorkDoneProgressBegin(title))

        if window and window.work_done_progress:
            reporter.create(token, begin)
        try:
            yield
        finally:
            is_over = True
            if reporter.tokens.pop(token, None):
                reporter.end(token, lsp.WorkDoneProgressEnd())

    def _register(self) -> None:
        feature, session = self.protocol.feature, self.session

        @feature(lsp.INITIALIZE)
        def initialize(params: lsp.InitializeParams) -> None:
            if isinstance(params.initialization_options, dict):
                self._editor_settings = _section_of(params.initialization_options)

        @feature(lsp.INITIALIZED)
        def initialized(_: lsp.InitializedParams) -> None:
            self._configure()
            import_module("abi_lsp.server.hovering")  # The first file is usually still to come.

        @feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        def change_folders(_: lsp.DidChangeWorkspaceFoldersParams) -> None:
            self._configure()

        @feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
        def change_settings(params: lsp.DidChangeConfigurationParams) -> None:
            if isinstance(params.settings, dict) and _SECTION in params.settings:
                self._editor_settings = _section_of(params.settings)
                self._configure()

        @feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
        def change_files(_: lsp.DidChangeWatchedFilesParams) -> None:
            session.check_files()

        @feature(lsp.TEXT_DOCUMENT_DID_OPEN)
        def did_open(params: lsp.DidOpenTextDocumentParams) -> None:
            document = params.text_document
            session.update(document.uri, self._snapshot(document.text, document.version))

        @feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
        def did_change(params: lsp.DidChangeTextDocumentParams) -> None:
            document = params.text_document
            if params.content_changes:
                text = params.content_changes[-1].text
                session.update(document.uri, self._snapshot(text, document.version))

        @feature(lsp.TEXT_DOCUMENT_DID_SAVE)
        def did_save(_: lsp.DidSaveTextDocumentParams) -> None:
            session.check_files()

        @feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
        def did_close(params: lsp.DidCloseTextDocumentParams) -> None:
            uri = params.text_document.uri
            session.close(uri)
            self.protocol.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))

        actions = lsp.CodeActionOptions(list(ACTION_KINDS), resolve_provider=True)
        feature(lsp.TEXT_DOCUMENT_CODE_ACTION, actions)(self._handler("actions", "list_actions"))
        for method, handler in _REQUESTS.items():
            feature(method)(self._handler(*handler))

    def _handler(self, module: str, name: str) -> Callable[[Any], Awaitable[Any]]:
        """Its module is loaded later, so that the answer to `initialize` need not wait for it."""

        async def handle(params: Any) -> Any:
            return await getattr(import_module(f"abi_lsp.server.{module}"), name)(self, params)

        return handle

    async def current(self, uri: str) -> Document | None:
        """Waits for the analysis of the latest text: an older answer might be wrong."""
        document = self.session.documents.get(uri)
        while document and not document.is_current.is_set():
            await document.is_current.wait()
        return document

    def _snapshot(self, text: str, version: int) -> Version:
        return Version(text.encode(errors="replace"), version, self.encoding)

    def _related(self, related: Related) -> lsp.DiagnosticRelatedInformation:
        path, start, end = related.span
        uri, lines = self.lines_of(path)
        place = lsp.Location(uri, range_of(lines, start, end))
        return lsp.DiagnosticRelatedInformation(place, render.printable(related.message))

    def _configure(self) -> None:
        workspace = self.protocol.workspace
        uris = [*workspace.folders, *filter(None, [workspace.root_uri])]
        roots = tuple(dict.fromkeys(map(path_of, uris)))
        origin = "the editor's settings"
        settings, problems = parse_settings(self._editor_settings, origin)
        for problem in problems:
            self.warn(problem)
        layer = Layer(settings, origin, Path(roots[0]) if roots else Path.cwd())
        self.session.reconfigure(Surroundings(roots, editor=layer))


def _section_of(settings: dict[str, Any]) -> dict[str, Any]:
    section = settings.get(_SECTION, settings)
    return section if isinstance(section, dict) else {}
