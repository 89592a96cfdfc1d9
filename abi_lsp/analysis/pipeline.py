"""The pipeline that the server and the command line share: from a file to its answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib import import_module
from itertools import chain
from typing import NamedTuple

from abi_lsp.analysis.findings import findings_for
from abi_lsp.analysis.jobs import Diagnosis, Job, Outline, Report, TargetOutline
from abi_lsp.analysis.report_cache import ReportCache
from abi_lsp.analysis.suppressions import without_suppressed
from abi_lsp.languages.c_family.build.discovery import Interest
from abi_lsp.languages.interface import (
    Examinable,
    FrontEndError,
    InertBodies,
    Mention,
    ParameterOf,
    ParseRequest,
    Reading,
)
from abi_lsp.project.setup import Pass, Setup, find_setup
from abi_lsp.resources import limits
from abi_lsp.resources.interruption import stop_if_requested
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.model.passing import ByVal, Direct
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.targets import Family, Toolchain
from gpu_abi.rules.finding import Finding

_TEMPLATE_KERNEL = re.compile(rb"\btemplate\s*<[^;{]*?(?:__global__|KERNEL)")


class Analysis:
    """One file, read once for each target."""

    def __init__(self, job: Job) -> None:
        if len(job.text) > limits.FILE_BYTES:
            raise FrontEndError(f"the file is larger than {limits.FILE_BYTES >> 20} MiB")
        if job.text.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise FrontEndError("the file is in UTF-16, which compilers reject; save it as UTF-8")
        self.job = job
        self.snapshot = Snapshot(job.unsaved)
        self._setup = find_setup(
            self.snapshot, job.path, job.text, job.surroundings, _interest(job)
        )

    @property
    def language(self) -> Language | None:
        return self._setup.language

    def report(self) -> Report:
        job, setup = self.job, self._setup
        if not (job.is_saved and setup.passes and not job.unsaved):
            return self._fresh_report()
        cache = ReportCache(job._replace(surroundings=job.surroundings._replace(named=())), setup)
        if report := cache.load():
            return report
        report = self._fresh_report()
        readings = [t.reading for t in self._targets if isinstance(t.reading, Examinable)]
        cache.store(report, chain(report.dependencies, *(each.files_read() for each in readings)))
        return report

    def _fresh_report(self) -> Report:
        findings = self.findings() if self.job.is_thorough else self._early_findings
        functions = (t.functions() for t in self._targets if self.job.wants_functions)
        headers = (path for target in self._targets for path in target.reading.dependencies)
        return Report(
            self.language,
            tuple(chain(*functions)),
            findings,
            self._setup.problems,
            tuple(dict.fromkeys((*self._setup.watched, *headers))),
            self.job.is_thorough and self._has_late_findings(findings),
        )

    def thorough_report(self) -> Report:
        """After a report that did not wait for the slower rules."""
        self.job = self.job._replace(is_thorough=True)
        return self._fresh_report()

    def _has_late_findings(self, findings: Sequence[Finding]) -> bool:
        """Whether a parse without bodies would have given others."""
        early = self._early
        written = [[f for f in functions if not _is_instance(f.signature)] for functions in early]
        is_whole = list(map(len, written)) == list(map(len, early))
        expected = self._early_findings if is_whole else self._findings_in(written)
        return [finding[:5] for finding in findings] != [finding[:5] for finding in expected]

    def findings(self) -> tuple[Finding, ...]:
        """Of every rule, those that need bodies or the host pass included."""
        has_more = any(isinstance(target.reading, Examinable) for target in self._targets)
        return self._findings_in(self._examined) if has_more else self._early_findings

    def examined(self) -> list[FunctionAbi]:
        return list(chain(*self._examined))

    @cached_property
    def _targets(self) -> list["_TargetAnalysis"]:
        return [
            _TargetAnalysis(
                _read(_request(self.job, self.snapshot, self._setup, each)), each.toolchain, {}
            )
            for each in self._setup.passes
        ]

    @cached_property
    def _early_findings(self) -> tuple[Finding, ...]:
        return self._findings_in(self._early)

    @cached_property
    def _early(self) -> list[list[FunctionAbi]]:
        return [target.functions(is_early=True) for target in self._targets]

    @cached_property
    def _examined(self) -> list[list[FunctionAbi]]:
        _ = self._early  # First, since examining leaves better answers in their place.
        return [target.examined() for target in self._targets]

    def _findings_in(self, functions: Sequence[Sequence[FunctionAbi]]) -> tuple[Finding, ...]:
        if self._setup.is_excluded:
            return ()
        found = findings_for(functions, self.job.path, self._setup.severities)
        return without_suppressed(found, self.job.text)

    def outline(self) -> Outline:
        targets = tuple(target.outline() for target in self._targets)
        readings = [t.reading for t in self._targets if isinstance(t.reading, Examinable)]
        bodies = {reading.inert_bodies() for reading in readings}
        agreed = bodies.pop() if len(bodies) == 1 else InertBodies()
        return Outline(targets, self._setup.has_inlay_hints, agreed, self._setup.language)

    def diagnosis(self) -> Diagnosis:
        readings = [target.reading for target in self._targets]
        return Diagnosis(
            self._setup,
            tuple(reading.uses_sdk for reading in readings),
            tuple(dict.fromkeys(error for reading in readings for error in reading.errors)),
        )


class _TargetAnalysis(NamedTuple):
    reading: Reading
    toolchain: Toolchain
    classified: dict[int, tuple[Signature, FunctionAbi]]  # By the identity of the signature.

    def functions(self, *, is_early: bool = False) -> list[FunctionAbi]:
        """An early answer reads the bodies only if the text suggests that they matter."""
        return [
            self._classify(signature, is_early=is_early) for signature in self.reading.signatures
        ]

    def examined(self) -> list[FunctionAbi]:
        signatures = self.reading.examined() if isinstance(self.reading, Examinable) else None
        return list(map(self._classify, signatures)) if signatures else self.functions()

    def outline(self) -> TargetOutline:
        mentions = self.reading.mentions()
        signatures = {id(s): s for s in _signatures_in(mentions)}
        pairs = tuple((signature, self._classify(signature)) for signature in signatures.values())
        return TargetOutline(self.toolchain, tuple(mentions), pairs)

    def _classify(self, signature: Signature, *, is_early: bool = False) -> FunctionAbi:
        if id(signature) not in self.classified:
            stop_if_requested()
            function = classify(signature, self.toolchain)
            if _depends_on_usage(function):
                if is_early and not self.reading.suggests_usage(signature):
                    return function
                function = classify(self.reading.with_usage(signature), self.toolchain)
            self.classified[id(signature)] = signature, function
        return self.classified[id(signature)][1]


def _is_instance(signature: Signature) -> bool:
    is_from_clang = signature.language not in (Language.RUST, Language.D)
    return is_from_clang and "<" in signature.qualified_name and not signature.is_template


def _signatures_in(mentions: Sequence[Mention]) -> Iterator[Signature]:
    for mention in mentions:
        if isinstance(mention.subject, Signature):
            yield mention.subject
        elif isinstance(mention.subject, ParameterOf):
            yield mention.subject.signature


def _depends_on_usage(function: FunctionAbi) -> bool:
    """Reading the bodies is slow, so it is done only where it can change an answer."""
    signature = function.signature
    if signature.is_kernel:
        return False
    if function.toolchain.target.family is Family.NVPTX:
        values = filter(None, (*function.arguments, function.result))
        return signature.is_internal and any(
            isinstance(value.passing, (ByVal, Direct)) and ".align" in (value.location.ptx or "")
            for value in values
        )
    is_costly = bool(function.stack_bytes) or any(
        a.budget and a.budget.is_exceeded for a in function.arguments
    )
    return is_costly and not signature.is_force_inlined and not signature.kept_call_cause


def _interest(job: Job) -> Interest:
    given = job.surroundings.command_line
    if job.is_named and given and given.settings.targets:
        return Interest.FORCED
    return Interest.NAMED if job.is_named else Interest.IN_FOLDER


def _request(job: Job, snapshot: Snapshot, setup: Setup, each: Pass) -> ParseRequest:
    includer = setup.discovery.includer
    # What follows the include matters only if it may instantiate the header's kernels.
    is_cut = includer and not _TEMPLATE_KERNEL.search(job.text)
    unsaved: Mapping[str, bytes] = job.unsaved
    return ParseRequest(
        job.path,
        job.text,
        each.language,
        each.toolchain,
        snapshot,
        setup.flags,
        unsaved,
        (includer.path, *includer.between) if includer else (),
        includer.end if includer and is_cut and includer.path not in unsaved else None,
        each.sdk_folders,
        has_bodies=job.is_thorough,
        # An includer's instantiations can take seconds, which diagnostics should not wait for.
        expects_instances=job.wants_functions or (job.is_first and not includer),
        uses_standard_library=setup.discovery.uses_standard_library,
    )


def _read(request: ParseRequest) -> Reading:
    # Loading a parser takes a while, which a file in another language should not wait for.
    package = {Language.RUST: "rust", Language.D: "d"}.get(request.language, "c_family")
    reading: Reading = import_module(f"abi_lsp.languages.{package}.reading").read(request)
    return reading
