"""Tells the user of mistakes in settings and build files, each time that they are made."""

from collections.abc import Callable, Collection
from pathlib import Path

from pygls.uris import from_fs_path

from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.project.settings_mistakes import located_mistakes
from abi_lsp.server.documents import Document, Version
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding, Severity

SETTINGS_RULE = "settings"
Publish = Callable[[str, Version | bytes, tuple[Finding, ...]], None]  # Bytes are a closed file's.


class Problems:
    def __init__(self, publish: Publish, show: Callable[[str], None]) -> None:
        self._publish = publish
        self._show = show
        self._published: dict[str, object] = {}  # By the settings file's URI.
        self._shown: set[str] = set()
        # Those seen in an open settings file. An analysis may tell of one that is mended by now.
        self._in_sight: set[str] = set()

    def update(self, documents: Collection[Document], files: Snapshot) -> None:
        """A settings file gets diagnostics. Unless it is open, they are also shown as messages."""
        opened = {Path(each.path): each for each in documents if each.is_settings}
        layers = (nearest_settings(files, Path(each.path)) for each in documents)
        now: dict[str, tuple[Version | bytes, tuple[Finding, ...]]] = {}
        self._in_sight = self._in_sight if opened else set()
        for path, layer in {each.origin: each for each in layers if each and each.problems}.items():
            document, text = opened.get(Path(path)), files.read(path) or b""
            findings = tuple(
                Finding(SETTINGS_RULE, Severity.ERROR, message, Span(path, start, end))
                for message, start, end in located_mistakes(layer, text)
            )
            uri = document.uri if document else from_fs_path(path) or path
            now[uri] = document.latest if document else text, findings
            self._in_sight.update(layer.problems if document else ())
        for uri in self._published.keys() - now.keys():
            self._publish(uri, b"", ())
        for uri, state in now.items():
            if state != self._published.get(uri):
                self._publish(uri, *state)
        self._published = dict(now)
        current = dict.fromkeys(problem for each in documents for problem in each.problems)
        for problem in current:
            if problem not in self._shown and problem not in self._in_sight:
                self._show(problem)
        self._shown = set(current)
