"""Reads the kernels of the modules that a host file compiles or loads."""

import io
import pickle
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from abi_lsp.analysis.jobs import Job, Report, TargetOutline
from abi_lsp.languages.host_code import HostRequest, Module
from abi_lsp.languages.registry import RUN_TIME
from abi_lsp.languages.support import ModuleSource
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import HOLE_PREFIX, with_holes_shown
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.rules import unresolved_type

Value = TypeVar("Value")


class Contents:
    """The answers for one text. They outlive the edits that only move it within its host."""

    def __init__(
        self, report: Report, outlines: tuple[TargetOutline, ...] = (), failure: str = ""
    ) -> None:
        self.report = report
        self.outlines = outlines  # Only at the stage of bodies.
        self.failure = failure
        self.remarks = report._replace(functions=(), severities={})
        self.kernels = [each for each in report.functions if each.signature.is_kernel]
        self.by_name = by_name(self.kernels)
        self._pickles: dict[int, bytes] = {}

    def pickled(self, part: object) -> bytes:
        """Takes one of its own parts. Each span is left for the reader to fill in."""
        if id(part) not in self._pickles:
            _Pickler(stream := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(part)
            self._pickles[id(part)] = stream.getvalue()
        return self._pickles[id(part)]


Reader = Callable[[Snapshot, Job], Contents]


class Unit:
    """One source of a module. Its answers have the spans of its text until they are `placed`."""

    def __init__(self, source: ModuleSource, contents: Contents, host: str) -> None:
        self.source = source
        self.contents = contents
        self.kernels, self.by_name = contents.kernels, contents.by_name
        self._host = host
        self._filled: dict[object, object] = {}

    @property
    def is_open(self) -> bool:
        return bool(self.source.build and self.source.build.is_open)

    def placed(self, value: Value) -> Value:
        """Returns a part of its contents with each span in its own file, and with holes shown."""
        if not value or not self.source.build:
            return value
        copy: Value = _Unpickler(io.BytesIO(self.contents.pickled(value)), self).load()
        return copy

    def filled(self, saved: str | tuple[str, int, int]) -> object:
        if saved not in self._filled:
            is_text = isinstance(saved, str)
            self._filled[saved] = saved if is_text else self.span_in_files(Span._make(saved))
        return self._filled[saved]

    def span_in_files(self, span: Span) -> Span:
        """Text that the host's library adds, or that it does not spell out, gets an empty span."""
        text = self.source.text
        if span.path != self.source.path or not any(text.spans):
            return span
        if found := text.span_of(span.start, span.end):
            return found
        first = text.span_of() or Span(self._host, 0, 0)
        return first._replace(end=first.start)


class Modules:
    def __init__(self, request: HostRequest, job: Job, read: Reader) -> None:
        self.request = request
        self._job = job
        self._read = read
        self._units: dict[Module, list[Unit]] = {}

    def units(self, module: Module) -> list[Unit]:
        if module not in self._units:
            self._units[module] = list(map(self._unit, RUN_TIME.sources(self.request, module)))
        return self._units[module]

    @property
    def has_read_any(self) -> bool:
        return bool(self._units)

    def _unit(self, source: ModuleSource) -> Unit:
        snapshot = self.request.snapshot
        is_file = snapshot.read(source.path) == source.text.data
        is_embedded = any(span and span.path == self.request.path for span in source.text.spans)
        job = Job(source.path, source.text.data, self._job.surroundings, self._job.unsaved)
        job = job._replace(
            is_named=True,
            stage=Stage.BODIES if is_embedded else Stage.SIGNATURES,
            is_saved=is_file and source.path not in self._job.unsaved,
            is_plain=self._job.is_plain,
            absent=self._job.absent,
            wants_links=is_file and not source.build,  # Then it shares the index's entry.
            run_time_build=source.build,
        )
        return Unit(source, self._read(snapshot, job), self.request.path)


def by_name(kernels: Iterable[FunctionAbi]) -> dict[str, list[FunctionAbi]]:
    """Returns the kernels under each name that may ask for them."""
    found: dict[str, list[FunctionAbi]] = {}
    for kernel in kernels:
        signature = kernel.signature
        bare, full = signature.bare_name, signature.qualified_name.replace(" ", "")
        for name in dict.fromkeys((signature.symbol or bare, bare, signature.scope + bare, full)):
            found.setdefault(name, []).append(kernel)
    return found


def embedded_functions(units: Iterable[Unit], path: str) -> list[FunctionAbi]:
    """Returns those that are written in the file's own strings."""
    listed: dict[object, FunctionAbi] = {}
    for function in (
        each for unit in units for each in unit.placed(unit.contents.report.functions)
    ):
        signature = function.signature
        if signature.place and signature.place.path == path:
            places = tuple(each.location[:3] for each in function.arguments)
            key = signature.place, signature.qualified_name, function.toolchain, places
            listed.setdefault(key, function)
    return sorted(listed.values(), key=lambda each: each.signature.place or ())


def embedded_report(units: Iterable[Unit], path: str) -> Report:
    """Returns all else that is to be said of those strings."""
    report = Report(None, (), (), ())
    for unit in units:
        own = unit.placed(unit.contents.remarks)
        findings = [
            finding
            for finding in own.findings
            if finding.span and finding.span.path == path and finding.span.start < finding.span.end
            # A type that only the host knows is no fault.
            if not (unit.is_open and finding.rule == unresolved_type.NAME)
        ]
        report = report._replace(
            findings=(*report.findings, *findings),
            problems=(*report.problems, *_failures(unit, path)),
            switched_off=(
                *report.switched_off,
                *(k for k in own.switched_off if k.span.path == path),
            ),
            gaps=(*report.gaps, *(gap for gap in own.gaps if gap.span.path == path)),
        )
    return report._replace(
        findings=tuple({finding.key: finding for finding in report.findings}.values()),
        switched_off=tuple(dict.fromkeys(report.switched_off)),
        gaps=tuple(dict.fromkeys(report.gaps)),
    )


def embedded_outlines(units: Iterable[Unit], path: str) -> Iterator[TargetOutline]:
    for unit in units:
        for outline in unit.placed(unit.contents.outlines):
            mentions = []
            for mention in outline.mentions:
                span = unit.span_in_files(Span(unit.source.path, mention.start, mention.end))
                after = mention.field_end
                end = after and unit.span_in_files(Span(unit.source.path, after - 1, after))
                if span.path == path and span.start < span.end:
                    field_end = end.end if end and end.path == path else None
                    mentions.append(
                        mention._replace(start=span.start, end=span.end, field_end=field_end)
                    )
            yield outline._replace(mentions=tuple(mentions))


def _failures(unit: Unit, path: str) -> list[str]:
    failure = unit.contents.failure
    return [f"{path}: no answer for a kernel in a string: {failure}"] * bool(failure)


class _Pickler(pickle.Pickler):
    """Pickling visits every span, however deep, and keeps shared records shared."""

    def persistent_id(self, value: object) -> object:
        if type(value) is Span:
            return tuple(value)
        return with_holes_shown(value) if type(value) is str and HOLE_PREFIX in value else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, unit: Unit) -> None:
        super().__init__(stream)
        self._unit = unit

    def persistent_load(self, saved: str | tuple[str, int, int]) -> object:
        return self._unit.filled(saved)
