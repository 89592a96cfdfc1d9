"""The pipeline that the server and the command line share: from a file to its answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, product

from abi_lsp.analysis.findings import as_configured, findings_for
from abi_lsp.analysis.header_instances import outlines_with_includers, report_with_includers
from abi_lsp.analysis.host_side import CodeOfPass, HostSide
from abi_lsp.analysis.jobs import Diagnosis, Job, Outline, Report, TargetOutline, ordinary_report
from abi_lsp.analysis.modules import Contents, Modules
from abi_lsp.analysis.stale_mirrors import mirror_findings
from abi_lsp.analysis.suppressions import without_suppressed
from abi_lsp.languages.builds import Interest, Pass
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import (
    FrontEndError,
    Mention,
    NamedType,
    ParameterOf,
    ParserCrash,
    ParseRequest,
    Reading,
    SwitchedOffKernel,
    refuse_unreadable,
)
from abi_lsp.languages.registry import support_for
from abi_lsp.languages.setup import Setup, find_setup
from abi_lsp.languages.unsupported import unsupported_kind
from abi_lsp.project.workspace import project_root
from abi_lsp.resources.interruption import stop_if_requested
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Record, Snapshot
from abi_lsp.source.stored import Stored
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.model.passing import ByVal, Direct
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Family, Toolchain
from gpu_abi.model.types import Unresolved
from gpu_abi.rules.finding import Finding
from gpu_abi.serialization import layout_to_data


class Analysis:
    """One file, read once for each target. Each step is taken when it is first needed."""

    def __init__(self, job: Job, snapshot: Snapshot | None = None) -> None:
        """Jobs with the same buffers may share a `snapshot`."""
        self.job = job
        self.support = support_for(job.path)
        self.snapshot = (
            snapshot or Snapshot(job.unsaved, is_plain=job.is_plain, absent=job.absent)
        ).branch()
        self._for_setup, self._for_reading = self.snapshot.branch(), self.snapshot.branch()
        self.snapshot.adopt(self._for_setup.record)
        self.snapshot.adopt(self._for_reading.record)
        self._failures: dict[str, FrontEndError] = {}  # By the toolchain's name.

    @property
    def language(self) -> Language | None:
        return self._setup.language

    def report(self, stage: Stage | None = None) -> Report:
        """Returns the answers of the job's stage, or of another."""
        report = self._own_report(self.job.stage if stage is None else stage)
        if stale := self._mirror_findings:  # Not cached, as they rest on who names the file.
            report = report._replace(findings=report.findings + stale)
        return report_with_includers(report, self.job) if self.job.wants_functions else report

    def _own_report(self, stage: Stage) -> Report:
        job, setup = self.job, self._setup
        if not job.is_saved:
            return self._fresh_report(stage)
        wants = (job.wants_functions, job.wants_links, job.is_host_code)
        root = project_root(self._for_setup, job.path, job.surroundings.roots, None)
        key = ("report", job.path, job.text, wants, setup, root)  # Kernels are sought in it.
        # The index's entry also serves those who need less of it.
        stages = (Stage.HOST_PASS, stage) if job.wants_links else (stage,)
        # How a host's modules are read depends on settings that its own set-up does not hold.
        arounds = [*[None] * bool(setup.passes), job.surroundings._replace(named=())]
        for each, around in product(dict.fromkeys(stages), arounds):
            if report := Stored[Report](*key, each, around).load(self._for_reading):
                return report
        report = self._fresh_report(stage)
        if setup.passes or report.has_gpu_code:
            has_modules = not job.is_host_code and self.host.has_read_modules
            around = arounds[-1] if has_modules else arounds[0]
            Stored[Report](*key, stage, around).save(self._for_reading, report)
        return report

    def includers(self) -> list[str]:
        """Returns the source files that may instantiate what this header defines."""
        job, is_header = self.job, self.language and self._setup.discovery.includers
        return (
            self.support.includers(self._for_setup, job.path, job.surroundings.roots)
            if is_header
            else []
        )

    def findings(self) -> tuple[Finding, ...]:
        return self._own_findings(Stage.HOST_PASS) + self._mirror_findings

    @cached_property
    def _mirror_findings(self) -> tuple[Finding, ...]:
        job, snapshot = self.job, self._for_reading

        def contents_of(wanted: Job) -> Contents:
            if (wanted.path, wanted.surroundings) != (job.path, job.surroundings):
                return _module_contents(snapshot, wanted)
            functions = (each.examined(Stage.SIGNATURES) for each in self._shown)
            report = Report(self.language, tuple(chain(*functions)), (), ())
            return Contents(report, tuple(self.own_outlines()))

        is_wanted = job.checks_mirrors and not self._setup.is_excluded
        found = mirror_findings(job, snapshot, contents_of) if is_wanted else ()
        wanted = as_configured(found, self._setup.severities)
        return without_suppressed(wanted, job.text, snapshot) if wanted else ()

    def _own_findings(self, stage: Stage) -> tuple[Finding, ...]:
        if self._setup.is_excluded:
            return ()
        functions = [target.examined(stage) for target in self._targets]
        job, snapshot = self.job, self._for_reading
        real_path = snapshot.real_path(job.path)
        found = findings_for(functions, job.path, real_path, self._setup.severities)
        if of_host := self.host.findings(stage):
            found += as_configured(of_host, self._setup.severities)
            found.sort(key=lambda finding: (finding.span or (), finding.rule))
        wanted = [
            each
            for each in found
            if not (each.origin and each.origin.is_shared)
            or not job.surroundings.excludes(snapshot, each.related[0].span.path)
        ]
        return without_suppressed(wanted, job.text, snapshot)

    def examined(self) -> list[FunctionAbi]:
        """Returns the functions that the rules look at."""
        return [each for target in self._targets for each in target.examined(Stage.HOST_PASS)]

    def outline(self) -> Outline:
        setup, host = self._setup, self.host
        targets = tuple(host.outlines_with(self.own_outlines()))
        return Outline(
            targets, setup.has_inlay_hints, setup.language, host.views(), host.references()
        )

    def glance(self, offset: int) -> Outline:
        """Returns an outline that has the same mentions at the offset as the whole one, or none.

        It is of readings of its own, so that it leaves no trace in any later answer.
        """
        passes, targets = self._setup.passes, []
        with suppress(FrontEndError):
            for each in () if any(each.toolchain.build for each in passes) else passes:
                reading = self.support.reader()(self._request(each)._replace(around=offset))
                targets.append(_TargetAnalysis(reading, each.toolchain).outline())
            # Why a type is unknown may depend on which others were asked about before it.
            if not any(_has_unknown_at(offset, target) for target in targets):
                return Outline(tuple(targets), has_inlay_hints=False)
        return Outline((), has_inlay_hints=False)

    def own_outlines(self) -> list[TargetOutline]:
        """Returns each target's, without the kernels in strings."""
        return list(outlines_with_includers([each.outline() for each in self._shown], self.job))

    @cached_property
    def host(self) -> HostSide:
        job, setup = self.job, self._setup
        facts = (job.path, job.text, self._for_reading, job.surroundings)
        request = HostRequest(*facts, setup.hosts[0], setup.wrappers)
        codes = [
            CodeOfPass(each.reading.host_code(request), each.toolchain, each.kernels)
            for each in (() if job.run_time_build else self._shown)
        ]
        if not (self.language or self._unsupported or job.run_time_build):
            codes.append(CodeOfPass(self.support.host_code(request), None, list))
        return HostSide(Modules(request, job, _module_contents), codes)

    def diagnosis(self) -> Diagnosis:
        readings = [target.reading for target in self._targets]
        passes = (each for each in self._setup.passes if each.toolchain.name not in self._failures)
        return Diagnosis(
            self._setup._replace(passes=tuple(passes), problems=self._problems),
            tuple(reading.uses_sdk for reading in readings),
            tuple(dict.fromkeys(error for reading in readings for error in reading.errors)),
        )

    def setup_record(self) -> Record:
        """Returns what the set-up rests on, even if there is none to be had."""
        with suppress(FrontEndError):
            _ = self._setup
        return self._for_setup.record.flattened()

    def reading_record(self) -> Record:
        """Returns what else the answers so far rest on."""
        return self._for_reading.record.flattened()

    @cached_property
    def _setup(self) -> Setup:
        job = self.job
        refuse_unreadable(job.text)
        builds = self.support.builds
        setup = find_setup(
            self._for_setup,
            builds,
            job.path,
            job.text,
            job.surroundings,
            _interest(job),
            job.run_time_build,
        )
        return setup._replace(language=None, passes=()) if self._unsupported else setup

    @cached_property
    def _unsupported(self) -> str:
        path, text = self.job.path, self.job.text
        return unsupported_kind(path) or self.support.other_model(path, text)

    @cached_property
    def _targets(self) -> list["_TargetAnalysis"]:
        """Those that could be read. Raises if none could."""
        targets = []
        for each in self._setup.passes:
            try:
                reading = self.support.reader()(self._request(each))
                targets.append(_TargetAnalysis(reading, each.toolchain))
            except ParserCrash:
                raise
            except FrontEndError as error:
                self._failures[each.toolchain.name] = error
        if self._failures and not targets:
            raise next(iter(self._failures.values()))
        return targets

    @cached_property
    def _shown(self) -> list["_TargetAnalysis"]:
        """Without the further builds for a target that give the answers of an earlier one."""
        if not any(target.toolchain.build for target in self._targets):
            return self._targets
        firsts: dict[object, _TargetAnalysis] = {}
        for each in self._targets:
            firsts.setdefault(each.answers(), each)
        return list(firsts.values())

    @property
    def _problems(self) -> tuple[str, ...]:
        failures = (f"{self.job.path}: no answer for {n}: {e}" for n, e in self._failures.items())
        return (*self._setup.problems, *failures)

    def _request(self, each: Pass) -> ParseRequest:
        includers = self._setup.discovery.includers
        return each.request(self._for_reading, self.job.path, self.job.text, includers)

    def _fresh_report(self, stage: Stage) -> Report:
        if self.job.is_host_code:
            return self._host_report()
        report = self._device_report(stage) if self.language else self._host_report()
        report = report._replace(findings=self._own_findings(stage))
        return self.host.completed(report, stage, wants_functions=self.job.wants_functions)

    def _device_report(self, stage: Stage) -> Report:
        targets = self._targets
        listed = self._shown if self.job.wants_functions else []
        functions = (target.examined(Stage.SIGNATURES) for target in listed)
        return Report(
            self.language,
            tuple(chain(*functions)),
            (),
            self._problems,
            all(stage >= target.reading.last_stage for target in targets),
            links=tuple(target.reading.links() for target in targets if self.job.wants_links),
            is_included=bool(self._setup.discovery.includers),
            severities=self._setup.severities_across_files,
            failed_targets=tuple(self._failures),
            switched_off=_in_all([target.reading.switched_off() for target in listed]),
            gaps=tuple(dict.fromkeys(gap for target in listed for gap in target.reading.gaps())),
        )

    def _host_report(self) -> Report:
        job, setup, read_links = self.job, self._setup, self.support.host_links
        links: tuple[Links, ...] = ()
        if read_links and job.is_host_code:
            builds = {each.toolchain.build: each for each in reversed(setup.passes)}
            links = tuple(read_links(self._request(each)) for each in builds.values())
        elif read_links and job.wants_links and not self._unsupported:
            links = (Links(),)  # It is parsed for them later, if it names a shared struct.
        report = ordinary_report(setup, links, is_included=self.support.is_included_only(job.path))
        return report._replace(unsupported=self._unsupported * (not setup.is_excluded))


class _TargetAnalysis:
    def __init__(self, reading: Reading, toolchain: Toolchain) -> None:
        self.reading = reading
        self.toolchain = toolchain
        self._classified: dict[int, tuple[Signature, FunctionAbi]] = {}  # By the signature's id.
        self._examined: dict[Stage, list[FunctionAbi]] = {}

    def examined(self, stage: Stage) -> list[FunctionAbi]:
        stage = min(stage, self.reading.last_stage)
        if stage not in self._examined:
            self._examined[stage] = list(map(self._classify, self.reading.signatures_at(stage)))
        return self._examined[stage]

    def kernels(self) -> list[FunctionAbi]:
        return [each for each in self.examined(Stage.SIGNATURES) if each.signature.is_kernel]

    def answers(self) -> tuple[str, ...]:
        """Returns a value that is equal for two builds only if a user sees no difference."""
        functions = self.examined(Stage.SIGNATURES)
        layouts = (f"{f.signature.qualified_name} {layout_to_data(f.layout)}" for f in functions)
        return self.toolchain.target.name, self.toolchain.compiler.value, *layouts

    def outline(self) -> TargetOutline:
        off = (Mention(*kernel.span[1:], kernel) for kernel in self.reading.switched_off())
        mentions = sorted([*self.reading.mentions(), *off], key=lambda mention: mention.start)
        signatures = {id(s): s for s in _signatures_in(mentions)}
        pairs = tuple((signature, self._classify(signature)) for signature in signatures.values())
        return TargetOutline(self.toolchain, tuple(mentions), pairs, tuple(self.reading.gaps()))

    def _classify(self, signature: Signature) -> FunctionAbi:
        if id(signature) not in self._classified:
            stop_if_requested()
            function = classify(signature, self.toolchain)
            if _depends_on_usage(function):
                function = classify(self.reading.with_usage(signature), self.toolchain)
            self._classified[id(signature)] = signature, function
        return self._classified[id(signature)][1]


@dataclass(frozen=True)
class _ModuleJob:
    """Equal to another if their answers differ only with the files that they read."""

    key: object
    job: Job = field(compare=False)


def _module_contents(snapshot: Snapshot, job: Job) -> Contents:
    around = repr(job.surroundings._replace(named=()))
    key = job.path, job.text, job.stage, job.run_time_build, around
    return _analyzed_module(snapshot, _ModuleJob(key, job))


@derived(capacity=256)
def _analyzed_module(snapshot: Snapshot, module: _ModuleJob) -> Contents:
    analysis = Analysis(module.job, snapshot)
    snapshot.adopt(analysis.snapshot.record)
    try:
        report = analysis.report()._replace(links=())
        is_embedded = module.job.stage > Stage.SIGNATURES
        return Contents(report, tuple(analysis.own_outlines() if is_embedded else ()))
    except ParserCrash:
        raise
    except FrontEndError as error:
        return Contents(Report(None, (), (), ()), failure=str(error))


def _in_all(targets: Sequence[Sequence[SwitchedOffKernel]]) -> tuple[SwitchedOffKernel, ...]:
    spans = [{kernel.span for kernel in kernels} for kernels in targets]
    return tuple(k for k in chain(*targets[:1]) if all(k.span in each for each in spans))


def _signatures_in(mentions: Sequence[Mention]) -> Iterator[Signature]:
    for mention in mentions:
        if isinstance(mention.subject, Signature):
            yield mention.subject
        elif isinstance(mention.subject, ParameterOf):
            yield mention.subject.signature


def _has_unknown_at(offset: int, target: TargetOutline) -> bool:
    mentions = [each for each in target.mentions if each.start <= offset <= each.end]
    types: list[object] = [
        each.subject.type for each in mentions if isinstance(each.subject, NamedType)
    ]
    for signature in _signatures_in(mentions):
        types += (each.type for each in (*signature.parameters, signature.result) if each)
    return any(isinstance(each, Unresolved) for each in types)


def _depends_on_usage(function: FunctionAbi) -> bool:
    """Returns whether calls in the bodies can change the answer. Finding them is slow."""
    signature = function.signature
    if signature.is_kernel:
        return False
    if function.toolchain.target.family is Family.NVPTX:
        values = filter(None, (*function.arguments, function.result))
        return signature.is_internal and any(
            isinstance(value.passing, (ByVal, Direct)) and value.location.is_ptx_array
            for value in values
        )
    is_costly = bool(function.stack_bytes) or any(
        a.budget and a.budget.is_exceeded for a in function.arguments
    )
    return is_costly and not signature.is_force_inlined and not signature.kept_call_cause


def _interest(job: Job) -> Interest:
    given = job.surroundings.command_line
    if job.is_host_code or (job.is_named and given and given.settings.targets):
        return Interest.FORCED
    return Interest.NAMED if job.is_named else Interest.IN_FOLDER
