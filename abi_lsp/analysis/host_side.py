"""The host's side of a file: the kernels in its strings, and its launches."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from abi_lsp.analysis.jobs import LaunchView, Reference, Report, TargetOutline
from abi_lsp.analysis.kernel_search import KernelSearch
from abi_lsp.analysis.launches import Launches
from abi_lsp.analysis.modules import (
    Modules,
    Unit,
    embedded_functions,
    embedded_outlines,
    embedded_report,
)
from abi_lsp.languages.host_code import HostCode
from gpu_abi.classify import FunctionAbi
from gpu_abi.hosts.pairing import Pairing
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Toolchain
from gpu_abi.rules.finding import Finding


class CodeOfPass(NamedTuple):
    code: HostCode
    toolchain: Toolchain | None  # None in a file that is not GPU code.
    kernels: Callable[[], Sequence[FunctionAbi]]  # The file's own.


class HostSide:
    def __init__(self, modules: Modules, passes: Sequence[CodeOfPass]) -> None:
        self._modules = modules
        self._passes = passes
        self._path = modules.request.path

    @property
    def has_read_modules(self) -> bool:
        return self._modules.has_read_any

    @property
    def pairings(self) -> list[Pairing]:
        return [pairing for each in self._launches for pairing in each.pairings]

    @cached_property
    def embedded(self) -> Report:
        return embedded_report(self._units, self._path)

    def strings(self) -> list[Span]:
        """Returns the stretch of the file that each of its kernels' texts takes."""
        own = (
            [s for s in unit.source.text.spans if s and s.path == self._path]
            for unit in self._units
        )
        return [Span(self._path, min(spans).start, max(spans).end) for spans in own if spans]

    def findings(self, stage: Stage) -> list[Finding]:
        """Of those that targets or callers have at one place, the first speaks for all."""
        found: dict[object, Finding] = {}
        for launches in self._launches if stage >= Stage.BODIES else ():
            for finding in launches.findings:
                found.setdefault((finding.rule, finding.span, finding.subject), finding)
        own = (each for each in found.values() if each.span and each.span.path == self._path)
        return [*self.embedded.findings, *own]

    def completed(self, report: Report, stage: Stage, *, wants_functions: bool) -> Report:
        embedded = self.embedded
        report = report._replace(problems=(*report.problems, *embedded.problems))
        if wants_functions:
            report = report._replace(
                functions=(*report.functions, *embedded_functions(self._units, self._path)),
                switched_off=(*report.switched_off, *embedded.switched_off),
                gaps=(*report.gaps, *embedded.gaps),
            )
        if stage < Stage.BODIES:
            return report
        counts = dict.fromkeys(count for each in self._launches for count in each.counts())
        return report._replace(launches=tuple(counts), references=self.references())

    def outlines_with(self, own: Sequence[TargetOutline]) -> Iterator[TargetOutline]:
        """Yields one for each toolchain, with the mentions of both the file and its strings."""
        groups: dict[Toolchain, list[TargetOutline]] = {}
        for outline in (*own, *embedded_outlines(self._units, self._path)):
            groups.setdefault(outline.toolchain, []).append(outline)
        for toolchain, (first, *others) in groups.items():
            if not others and own:
                yield first
                continue
            group = (first, *others)
            mentions = sorted((m for each in group for m in each.mentions), key=lambda m: m.start)
            functions = tuple(pair for each in group for pair in each.functions)
            yield TargetOutline(toolchain, tuple(mentions), functions, first.gaps)

    def views(self) -> tuple[LaunchView, ...]:
        return tuple(dict.fromkeys(view for each in self._launches for view in each.views()))

    def references(self) -> tuple[Reference, ...]:
        found = (reference for each in self._launches for reference in each.references())
        return tuple(dict.fromkeys(reference for reference in found if reference.kernels))

    @cached_property
    def _units(self) -> list[Unit]:
        modules = dict.fromkeys(module for each in self._passes for module in each.code.modules())
        return [unit for module in modules for unit in self._modules.units(module)]

    @cached_property
    def _launches(self) -> list[Launches]:
        host = self._modules.request.host
        return [
            Launches(code, KernelSearch(self._modules, kernels, self._units), toolchain, host)
            for code, toolchain, kernels in self._passes
        ]
