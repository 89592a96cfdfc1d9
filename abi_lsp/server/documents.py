"""An open document and what is known about its latest text."""

from __future__ import annotations

import asyncio
import os
import re
import tempfile
from codecs import BOM_UTF8
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlparse

from pygls.uris import to_fs_path

from abi_lsp.analysis.jobs import Job, Outline
from abi_lsp.languages.reading import NamedType
from abi_lsp.languages.registry import support_for
from abi_lsp.project.settings_file import SETTINGS_NAME
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Record
from abi_lsp.workers.client import Worker
from gpu_abi.model.signatures import Signature
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding

if TYPE_CHECKING:
    from abi_lsp.present.hovers import TargetIndex


class Version:
    """One text of a document."""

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


class Watch:
    """All that an analysis asked about files. Another answer makes it stale."""

    def __init__(self, *records: Record) -> None:
        self.record = Record()
        self.record.parts = dict.fromkeys(records)

    @cached_property
    def file_names(self) -> set[str]:
        return self.record.file_names()


class Document:
    def __init__(self, uri: str, latest: Version) -> None:
        self.uri = uri
        self.path = path_of(uri)
        self.latest = latest
        self.is_header = support_for(self.path).is_included_only(self.path)
        self.is_settings = Path(self.path).name == SETTINGS_NAME
        self.problems: tuple[str, ...] = ()  # With its settings and build files.
        self.includers: list[str] = []  # The source files that the index reads for its sake.
        self.is_due = False  # It has to be analyzed again.
        # The hovers that wait, by line and column, which may be answered before the whole file is.
        self.glances: list[tuple[tuple[int, int], asyncio.Future[Outline]]] = []
        self.is_current = asyncio.Event()  # `answers` are for `latest`.
        self.answers: Answers | None = None
        self.stage = Stage.BODIES  # The first whose findings are published.
        self.shown: object = None
        self.watch = Watch()
        self.patience = 2.0  # Seconds that an analysis may go on for once it is superseded.
        self.worker: Worker | None = None  # While it is analyzing this document.
        self.task: asyncio.Task[None] | None = None

    @property
    def targets(self) -> list[TargetIndex]:
        return self.answers.targets if self.answers else []

    def holds(self, saved: bytes) -> bool:
        """Returns whether this is the text of a saved file. Most editors drop a byte order mark."""
        return self.latest.text.removeprefix(BOM_UTF8) == saved.removeprefix(BOM_UTF8)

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
    """Returns the document's path. One that is no file gets a place where no project is."""
    if path := to_fs_path(re.sub(r"(?i)^file://localhost/", "file:///", uri)):
        return os.path.normpath(path)
    name = Path(unquote(urlparse(uri).path)).name or "untitled"
    return str(Path(tempfile.gettempdir(), "abi-lsp-unsaved", name))
