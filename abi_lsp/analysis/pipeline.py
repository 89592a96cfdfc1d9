"""The pipeline that the server and the command line share: from a file to its answers."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain

from abi_lsp.analysis.findings import findings_for
from abi_lsp.analysis.jobs import Diagnosis, Job, Outline, Report, TargetOutline
from abi_lsp.analysis.suppressions import without_suppressed
from abi_lsp.languages.builds import Interest
from abi_lsp.languages.reading import FrontEndError, Mention, ParameterOf, ParseRequest, Reading
from abi_lsp.languages.registry import support_for
from abi_lsp.languages.setup import Pass, Setup, find_setup
from abi_lsp.resources import limits
from abi_lsp.resources.interruption import stop_if_requested
from abi_lsp.source.snapshot import Record, Snapshot
from abi_lsp.source.stored import Stored
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.model.passing import ByVal, Direct
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Family, Toolchain
from gpu_abi.rules.finding import Finding


class Analysis:
    """One file, read once for each target. Each step is taken when it is first needed."""

    def __init__(self, job: Job, snapshot: Snapshot | None = None) -> None:
        """Jobs with the same buffers may share a `snapshot`."""
        self.job = job
        self.support = support_for(job.path)
        self.snapshot = (snapshot or Snapshot(job.unsaved, is_plain=job.is_plain)).branch()
        self._for_setup, self._for_reading = self.snapshot.branch(), self.snapshot.branch()
        self.snapshot.adopt(self._for_setup.record)
        self.snapshot.adopt(self._for_reading.record)

    @property
    def language(self) -> Language | None:
        return self._setup.language

    def report(self, stage: Stage | None = None) -> Report:
        """Returns the answers of the job's stage, or of another."""
        job, setup = self.job, self._setup
        stage = job.stage if stage is None else stage
        if not (job.is_saved and setup.passes):
            return self._fresh_report(stage)
        stored: Stored[Report] = Stored(
            "report", job.path, job.text, job.wants_functions, stage, setup
        )
        if not (report := stored.load(self._for_reading)):
            report = self._fresh_report(stage)
            stored.save(self._for_reading, report)
        return report

    def findings(self, stage: Stage = Stage.HOST_PASS) -> tuple[Finding, ...]:
        if self._setup.is_excluded:
            return ()
        functions = [target.examined(stage) for target in self._targets]
        found = findings_for(functions, self.job.path, self._setup.severities)
        return without_suppressed(found, self.job.text, self._for_reading)

    def examined(self) -> list[FunctionAbi]:
        """Returns the functions that the rules look at."""
        return [each for target in self._targets for each in target.examined(Stage.HOST_PASS)]

    def outline(self) -> Outline:
        targets = tuple(target.outline() for target in self._targets)
        return Outline(targets, self._setup.has_inlay_hints, self._setup.language)

    def diagnosis(self) -> Diagnosis:
        readings = [target.reading for target in self._targets]
        return Diagnosis(
            self._setup,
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
        if len(job.text) > limits.FILE_BYTES:
            raise FrontEndError(f"the file is larger than {limits.FILE_BYTES >> 20} MiB")
        if job.text.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise FrontEndError("the file is in UTF-16, which compilers reject; save it as UTF-8")
        builds = self.support.builds
        return find_setup(
            self._for_setup, builds, job.path, job.text, job.surroundings, _interest(job)
        )

    @cached_property
    def _targets(self) -> list["_TargetAnalysis"]:
        return [_TargetAnalysis(self._read(each), each.toolchain) for each in self._setup.passes]

    def _read(self, each: Pass) -> Reading:
        request = ParseRequest(
            self.job.path,
            self.job.text,
            each.language,
            each.toolchain,
            self._for_reading,
            self._setup.flags,
            self._setup.discovery.includers,
            each.sdk_folders or (),
        )
        return self.support.reader()(request)

    def _fresh_report(self, stage: Stage) -> Report:
        targets = self._targets
        functions = (t.examined(Stage.SIGNATURES) for t in targets if self.job.wants_functions)
        return Report(
            self.language,
            tuple(chain(*functions)),
            self.findings(stage),
            self._setup.problems,
            all(stage >= target.reading.last_stage for target in targets),
        )


class _TargetAnalysis:
    def __init__(self, reading: Reading, toolchain: Toolchain) -> None:
        self.reading = reading
        self._toolchain = toolchain
        self._classified: dict[int, tuple[Signature, FunctionAbi]] = {}  # By the signature's id.
        self._examined: dict[Stage, list[FunctionAbi]] = {}

    def examined(self, stage: Stage) -> list[FunctionAbi]:
        stage = min(stage, self.reading.last_stage)
        if stage not in self._examined:
            self._examined[stage] = list(map(self._classify, self.reading.signatures_at(stage)))
        return self._examined[stage]

    def outline(self) -> TargetOutline:
        mentions = self.reading.mentions()
        signatures = {id(s): s for s in _signatures_in(mentions)}
        pairs = tuple((signature, self._classify(signature)) for signature in signatures.values())
        return TargetOutline(self._toolchain, tuple(mentions), pairs)

    def _classify(self, signature: Signature) -> FunctionAbi:
        if id(signature) not in self._classified:
            stop_if_requested()
            function = classify(signature, self._toolchain)
            if _depends_on_usage(function):
                function = classify(self.reading.with_usage(signature), self._toolchain)
            self._classified[id(signature)] = signature, function
        return self._classified[id(signature)][1]


def _signatures_in(mentions: Sequence[Mention]) -> Iterator[Signature]:
    for mention in mentions:
        if isinstance(mention.subject, Signature):
            yield mention.subject
        elif isinstance(mention.subject, ParameterOf):
            yield mention.subject.signature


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
    if job.is_named and given and given.settings.targets:
        return Interest.FORCED
    return Interest.NAMED if job.is_named else Interest.IN_FOLDER
