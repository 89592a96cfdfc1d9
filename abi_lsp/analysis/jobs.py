"""What goes to a worker process, and what comes back."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.languages.builds import RunTimeBuild
from abi_lsp.languages.links import Launch, Links
from abi_lsp.languages.reading import Gap, Mention, SwitchedOffKernel
from abi_lsp.languages.setup import Setup
from abi_lsp.project.surroundings import Surroundings
from gpu_abi.model.launches import Api
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Toolchain
from gpu_abi.rules.finding import Finding, Severity

if TYPE_CHECKING:  # The server starts sooner without the classifier.
    from gpu_abi.classify import FunctionAbi


class Job(NamedTuple):
    path: str
    text: bytes
    surroundings: Surroundings = Surroundings()
    unsaved: Mapping[str, bytes] = {}
    is_named: bool = False  # The user asked for this very file, not for its folder.
    wants_functions: bool = True
    stage: Stage = Stage.HOST_PASS  # Of the findings in the report.
    is_saved: bool = False  # The text will be asked about again, so its report is worth keeping.
    is_plain: bool = False  # No cache and no precompiled header is used.
    run: int | None = None  # The jobs of one run see the disk at the same moment.
    absent: frozenset[str] | None = None  # With `unsaved`, an earlier state. See `Snapshot`.
    wants_links: bool = False
    is_host_code: bool = False  # It is known not to be GPU code, and is parsed for its links.
    includer_reports: Mapping[str, Report] = {}  # With only their functions from this header.
    unread_includers: int = 0
    checks_mirrors: bool = True
    run_time_build: RunTimeBuild | None = None  # It is a module that a host compiles so.


class Reference(NamedTuple):
    """A place in a host's code that stands for kernels."""

    span: Span
    kernels: tuple[Span, ...]
    is_name: bool  # Otherwise it is a launch.


class Report(NamedTuple):
    language: Language | None  # None if the file is not GPU code.
    functions: tuple[FunctionAbi, ...]
    findings: tuple[Finding, ...]
    problems: tuple[str, ...]  # With settings and databases. What could be read still applied.
    is_final: bool = True  # No later stage adds a finding.
    links: tuple[Links, ...] = ()  # For each pass; or one, for host code.
    is_included: bool = False  # It is read only as a part of other files.
    unsupported: str = ""  # What it is written in, if we cannot read that.
    severities: Mapping[str, Severity | None] = {}  # For the rules that compare files.
    failed_targets: tuple[str, ...] = ()  # `problems` says why.
    switched_off: tuple[SwitchedOffKernel, ...] = ()  # On every target.
    gaps: tuple[Gap, ...] = ()
    launches: tuple[Launch, ...] = ()
    references: tuple[Reference, ...] = ()

    @property
    def has_gpu_code(self) -> bool:
        """Whether it is GPU code, or has some in its strings, or launches some."""
        return bool(self.language or self.functions or self.launches or self.references)


def ordinary_report(setup: Setup, links: tuple[Links, ...], *, is_included: bool) -> Report:
    """Returns that of a file that is not GPU code, before its launches are added."""
    report = Report(None, (), (), setup.problems, links=links, is_included=is_included)
    return report._replace(severities=setup.severities_across_files)


class FixQuery(NamedTuple):
    start: int
    end: int
    has_edits: bool = True
    title: str | None = None  # Only the fix with this title.
    is_bulk: bool = False  # Only those that cure a finding.
    allows_unsafe: bool = True
    joined: frozenset[tuple[str, int]] = frozenset()  # One fix for these titles and offsets.


class TargetOutline(NamedTuple):
    toolchain: Toolchain
    mentions: tuple[Mention, ...]  # In order.
    functions: tuple[tuple[Signature, FunctionAbi], ...]  # For each signature mentioned.
    gaps: tuple[Gap, ...] = ()


class ArgumentView(NamedTuple):
    """Each tuple has what differs between the candidates."""

    span: Span | None  # None if it is not given.
    values: tuple[str, ...]
    names: tuple[str, ...]  # Of its parameter.
    types: tuple[str, ...]
    is_right: bool | None


class LaunchView(NamedTuple):
    span: Span
    api: Api
    kernels: tuple[str, ...]
    arguments: tuple[ArgumentView, ...]
    reason: str  # Why it is not wholly checked.


class Outline(NamedTuple):
    """Everything that hovers and inlay hints need."""

    targets: tuple[TargetOutline, ...]
    has_inlay_hints: bool
    language: Language | None = None
    launches: tuple[LaunchView, ...] = ()
    references: tuple[Reference, ...] = ()


class Diagnosis(NamedTuple):
    setup: Setup
    uses_sdk: tuple[bool, ...]  # For each pass.
    errors: tuple[str, ...]
