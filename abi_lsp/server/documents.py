"""An open document and what is known about its latest text."""

from __future__ import annotations

import asyncio
import os
import tempfile
from codecs import BOM_UTF8
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlparse

from pygls.uris import to_fs_path

from abi_lsp.analysis.jobs import Job, Outline
from abi_lsp.languages.interface import NamedType
from abi_lsp.project.files import Stamp
from abi_lsp.server.inert_edits import Shift, inert_shift
from abi_lsp.source.lines import Lines
from abi_lsp.workers.client import Worker
from gpu_abi.model.signatures import Signature
from gpu_abi.rules.finding import Finding

if TYPE_CHECKING:
    from abi_lsp.present.hovers import TargetIndex


class Snapshot:
    """One version of a document."""

    def __init__(self, text: bytes, version: int, encoding: str) -> None:
        self.text = text
        self.version = version
        self._encoding = encoding

    @cached_property
    def lines(self) -> Lines:
        return Lines(self.text, self._encoding)


class Answers:
    """All that is known about one text."""

    def __init__(self, job: Job, findings: tuple[Finding, ...], outline: Outline) -> None:
        from abi_lsp.present.hovers import index_outline  # Not needed to start the server.

        self.job = job
        self.findings = findings
        self.outline = outline
        self.targets = index_outline(outline)


class Document:
    def __init__(self, uri: str, snapshot: Snapshot) -> None:
        self.uri = uri
        self.path = path_of(uri)
        self.snapshot = snapshot
        self.is_modified = False  # Its text is not what is on disk.
        self.is_due = False  # It has to be analyzed again.
        self.is_current = asyncio.Event()  # `answers` are for `snapshot`.
        self.answers: Answers | None = None
        self.shift: Shift | None = (
            None  # Set while older `answers` still hold, but for their places.
        )
        self.has_late_findings = False
        self.shown: object = None
        self.dependencies: dict[str, Stamp] = {}
        self.patience = 2.0  # Seconds that an analysis may go on for once it is superseded.
        self.worker: Worker | None = None  # While it is analyzing this document.
        self.task: asyncio.Task[None] | None = None

    @property
    def targets(self) -> list[TargetIndex]:
        return self.answers.targets if self.answers else []

    def holds(self, saved: bytes) -> bool:
        """Whether this is the text of a saved file. Most editors drop a byte order mark."""
        return self.snapshot.text.removeprefix(BOM_UTF8) == saved.removeprefix(BOM_UTF8)

    def edit(self, snapshot: Snapshot) -> None:
        self.snapshot, self.is_modified = snapshot, True
        answers = self.answers
        self.shift = (
            inert_shift(answers.job.text, snapshot.text, answers.outline.bodies)
            if answers
            else None
        )

    def forget_answers(self) -> None:
        self.answers = self.shift = None

    def shifted_findings(self) -> tuple[Finding, ...] | None:
        if not (self.shift and self.answers):
            return None
        if any(self.shift.touches(finding, self.path) for finding in self.answers.findings):
            return None
        return tuple(self.shift.moved(finding, self.path) for finding in self.answers.findings)

    def may_offer_actions(self, start: int, end: int) -> bool:
        """Editors ask whenever the cursor moves, and mostly no worker need be troubled."""
        spans = (
            finding.span
            for finding in (self.answers.findings if self.answers else ())
            if finding.span
        )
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
