"""An open document and what is known about its latest text."""

import asyncio
import os
import tempfile
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlparse

from pygls.uris import to_fs_path

from abi_lsp.frontends.facts import NamedType
from abi_lsp.lines import Lines
from abi_lsp.present.hovers import TargetIndex
from abi_lsp.project.files import Stamp
from gpu_abi.rules.finding import Finding
from gpu_abi.signatures import Signature


class Snapshot:
    """One version of a document."""

    def __init__(self, text: bytes, version: int, encoding: str) -> None:
        self.text = text
        self.version = version
        self._encoding = encoding

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text, self._encoding)


class Document:
    def __init__(self, uri: str, snapshot: Snapshot) -> None:
        self.uri = uri
        self.path = path_of(uri)
        self.snapshot = snapshot
        self.is_modified = False  # Its text is not what is on disk.
        self.is_due = False  # It has to be analyzed again.
        self.is_current = asyncio.Event()  # What follows is about `snapshot`.
        self.targets: list[TargetIndex] = []
        self.has_inlay_hints = True
        self.has_late_findings = False
        self.dependencies: dict[str, Stamp] = {}
        self.findings: tuple[Finding, ...] = ()
        self.task: asyncio.Task[None] | None = None

    def may_offer_actions(self, start: int, end: int) -> bool:
        """Editors ask whenever the cursor moves, and mostly no worker need be troubled."""
        spans = (finding.span for finding in self.findings if finding.span)
        mentions = (mention for target in self.targets[:1] for mention in target.at(start))
        return any(span.start <= end and start <= span.end for span in spans) or any(
            mention.is_declaration and isinstance(mention.subject, (NamedType, Signature))
            for mention in mentions
        )


def path_of(uri: str) -> str:
    """A document that is no file gets a place where no project is."""
    if uri.startswith("file:") and (path := to_fs_path(uri)):
        return os.path.normpath(path)
    name = Path(unquote(urlparse(uri).path)).name or "untitled"
    return str(Path(tempfile.gettempdir(), "abi-lsp-unsaved", name))
