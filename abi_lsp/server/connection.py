"""The connection to one editor: its notifications go to the session, and findings come back."""

import asyncio
import os
import time
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.uris import from_fs_path

from abi_lsp import __version__
from abi_lsp.present import render
from abi_lsp.project.settings import parse_settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.server.abilities import Abilities, abilities_of
from abi_lsp.server.documents import Document, Version, path_of
from abi_lsp.server.indexer import Advance
from abi_lsp.server.rule_pages import rule_link
from abi_lsp.server.session import Session
from abi_lsp.server.wire import StrictProtocol, StrictServer, end_of
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import Worker
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding, Related, Severity

_SECTION = "abi-lsp"
_PROGRESS_SECONDS = 0.2
_SETTINGS_SECONDS = 2.0  # How long answers wait for the client to tell its settings.
APPLY_FIX, SHOW_FILE = "abi-lsp.applyFix", "abi-lsp.showFile"
ACTION_KINDS = (lsp.CodeActionKind.QuickFix, lsp.CodeActionKind.RefactorRewrite)
_SEVERITIES = {
    Severity.ERROR: lsp.DiagnosticSeverity.Error,
    Severity.WARNING: lsp.DiagnosticSeverity.Warning,
    Severity.INFO: lsp.DiagnosticSeverity.Information,
    Severity.HINT: lsp.DiagnosticSeverity.Hint,
}


class Server:
    def __init__(self, worker: Worker, on_initialized: Callable[[], object]) -> None:
        # pygls splits lines at form feeds too, so incremental edits would land in the wrong place.
        full = lsp.TextDocumentSyncKind.Full
        self.protocol = StrictServer(_SECTION, __version__, full, protocol_cls=StrictProtocol)
        self.session = Session(self, worker)
        self.abilities = Abilities()
        self._initial_settings: dict[str, Any] = {}
        self._editor_settings: dict[str, Any] = {}
        self._settings_changes = 0
        self._tasks: set[asyncio.Task[None]] = set()
        self._progress_numbers = count()
        self._warned: set[str] = set()
        self._register(on_initialized)

    @property
    def encoding(self) -> str:
        chosen = self.protocol.workspace.position_encoding or "utf-16"
        return str(getattr(chosen, "value", chosen))

    def lines_of(self, path: str) -> tuple[str, Lines]:
        """Returns the URI and lines of a file, which may be a header that is not open."""
        disk = Snapshot()
        for document in self.session.documents.values():
            if disk.identity(document.path) == disk.identity(path):
                return document.uri, document.latest.lines
        # Under another spelling, the editor would take it for a file outside its folders.
        for root in self.session.surroundings.roots:
            if Path(path).is_relative_to(real := disk.real_path(root)):
                path = str(root / Path(path).relative_to(real))
                break
        return from_fs_path(path) or path, Lines.of_saved_file(
            disk.read(path) or b"", self.encoding
        )

    def locator(self) -> Callable[[Span], lsp.Location]:
        """Returns a function that reads each file once."""
        lines_of = cache(self.lines_of)

        def locate(span: Span) -> lsp.Location:
            uri, lines = lines_of(span.path)
            return lsp.Location(uri, range_of(lines, span.start, span.end))

        return locate

    def publish(self, uri: str, text: Version | bytes, findings: tuple[Finding, ...]) -> None:
        """Bytes are the text of a file that is not open."""
        if isinstance(text, Version):
            lines, version = text.lines, text.version
        else:
            lines, version = Lines.of_saved_file(text, self.encoding), None
        rules = {finding.rule for finding in findings if self.abilities.rule_links}
        links = {name: lsp.CodeDescription(link) for name in rules if (link := rule_link(name))}
        diagnostics = [
            lsp.Diagnostic(
                range=range_of(lines, *(finding.span or ("", 0, 0))[1:]),
                message=render.printable(finding.message),
                severity=_SEVERITIES[finding.severity],
                code=finding.rule,
                code_description=links.get(finding.rule),
                source=_SECTION,
                related_information=list(map(self._related, finding.related)) or None,
            )
            for finding in findings
        ]
        self.protocol.text_document_publish_diagnostics(
            lsp.PublishDiagnosticsParams(uri, diagnostics, version)
        )

    def warn(self, problem: str) -> None:
        if problem not in self._warned:
            self._warned.add(problem)
            self.show(problem)

    def show(self, problem: str) -> None:
        message = lsp.ShowMessageParams(lsp.MessageType.Warning, render.printable(problem))
        self.protocol.window_show_message(message)

    def refresh_hints(self) -> None:
        if self.abilities.hint_refresh:
            self.protocol.workspace_inlay_hint_refresh(None)

    @contextmanager
    def progress(self, title: str) -> Iterator[Advance]:
        reporter = self.protocol.work_done_progress
        token = f"{_SECTION}/{next(self._progress_numbers)}"
        is_over, is_begun, reported_at = False, False, 0.0

        def begin(*_: object) -> None:
            nonlocal is_begun
            if is_begun := not is_over:
                reporter.begin(token, lsp.WorkDoneProgressBegin(title))

        def advance(done: int, total: int) -> None:
            nonlocal reported_at
            if is_begun and time.monotonic() > reported_at + _PROGRESS_SECONDS:
                reported_at, share = time.monotonic(), 100 * done // total
                step = lsp.WorkDoneProgressReport(message=f"{done}/{total} files", percentage=share)
                reporter.report(token, step)

        if self.abilities.progress:
            reporter.create(token, begin)
        try:
            yield advance
        finally:
            is_over = True
            if reporter.tokens.pop(token, None):
                reporter.end(token, lsp.WorkDoneProgressEnd())

    def _register(self, on_initialized: Callable[[], object]) -> None:
        feature, session = self.protocol.feature, self.session

        @feature(lsp.INITIALIZE)
        def initialize(params: lsp.InitializeParams) -> None:
            self.abilities = abilities_of(params.capabilities)
            if isinstance(params.initialization_options, dict):
                self._initial_settings = _section_of(params.initialization_options)
            self._editor_settings = self._initial_settings
            self._start(self._end_with(params.process_id))

        @feature(lsp.INITIALIZED)
        def initialized(_: lsp.InitializedParams) -> None:
            self._configure()
            self._ask_for_settings()
            if self.abilities.configuration and self.abilities.configuration_registration:
                wish = lsp.Registration(_SECTION, lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
                self.protocol.client_register_capability(lsp.RegistrationParams([wish]))
            on_initialized()

        @feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
        def change_folders(_: lsp.DidChangeWorkspaceFoldersParams) -> None:
            self._configure()

        @feature(lsp.WORKSPACE_DID_CHANGE_CONFIGURATION)
        def change_settings(params: lsp.DidChangeConfigurationParams) -> None:
            if isinstance(params.settings, dict) and _SECTION in params.settings:
                self._editor_settings = _section_of(params.settings)
                self._settings_changes += 1
                self._configure()
                session.has_settings.set()
            else:
                self._ask_for_settings()

        @feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
        def change_files(_: lsp.DidChangeWatchedFilesParams) -> None:
            session.check_files()

        @feature(lsp.TEXT_DOCUMENT_DID_OPEN)
        def did_open(params: lsp.DidOpenTextDocumentParams) -> None:
            document = params.text_document
            session.update(document.uri, self._version(document.text, document.version))

        @feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
        def did_change(params: lsp.DidChangeTextDocumentParams) -> None:
            document = params.text_document
            if params.content_changes:
                text = params.content_changes[-1].text
                session.update(document.uri, self._version(text, document.version))

        @feature(lsp.TEXT_DOCUMENT_DID_SAVE)
        def did_save(_: lsp.DidSaveTextDocumentParams) -> None:
            session.check_files()

        @feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
        def did_close(params: lsp.DidCloseTextDocumentParams) -> None:
            session.close(params.text_document.uri)

    async def current(self, uri: str) -> Document | None:
        """Waits for the analysis of the latest text: an older answer might be wrong."""
        await self.session.has_settings.wait()
        document = self.session.document(uri)
        while document and not document.is_current.is_set():
            await document.is_current.wait()
        return document

    def _start(self, work: Coroutine[None, None, None]) -> None:
        self._tasks.add(task := asyncio.create_task(work))
        task.add_done_callback(self._tasks.discard)

    async def _end_with(self, process_id: int | None) -> None:
        try:
            await end_of(process_id)
        finally:  # Also on `exit` and at the end of input, when the loop waits for every analysis.
            self.session.shut_down()
        os._exit(1)  # Nothing else ends the thread that waits for input.

    def _ask_for_settings(self) -> None:
        async def ask(change: int) -> None:
            params = lsp.ConfigurationParams([lsp.ConfigurationItem(section=_SECTION)])
            answer = None
            with suppress(JsonRpcException):
                answer = await self.protocol.workspace_configuration_async(params)
            if change == self._settings_changes:
                if answer:
                    given = answer[0] if isinstance(answer[0], dict) else {}
                    self._editor_settings = self._initial_settings | given
                    self._configure()
                self.session.has_settings.set()

        if self.abilities.configuration:
            self._settings_changes += 1
            self.session.has_settings.clear()
            asyncio.get_running_loop().call_later(_SETTINGS_SECONDS, self.session.has_settings.set)
            self._start(ask(self._settings_changes))

    def _version(self, text: str, version: int) -> Version:
        return Version(text.encode(errors="replace"), version, self.encoding)

    def _related(self, related: Related) -> lsp.DiagnosticRelatedInformation:
        place = self.locator()(related.span)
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


def range_of(lines: Lines, start: int, end: int) -> lsp.Range:
    return lsp.Range(lsp.Position(*lines.position(start)), lsp.Position(*lines.position(end)))


def _section_of(settings: dict[str, Any]) -> dict[str, Any]:
    section = settings.get(_SECTION, settings)
    return section if isinstance(section, dict) else {}
