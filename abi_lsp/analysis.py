"""The pipeline that the server and the command line share: from a file to its answers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import NamedTuple

from abi_lsp import limits
from abi_lsp.findings import findings_for
from abi_lsp.frontends.facts import FrontEndError, Mention, ParameterOf, ParseRequest, Reading
from abi_lsp.project.setup import Pass, Setup, find_setup
from abi_lsp.reports import Diagnosis, Job, Outline, Report, TargetOutline
from gpu_abi.classify import FunctionAbi, classify
from gpu_abi.passing import ByVal, Direct
from gpu_abi.signatures import Language, Signature
from gpu_abi.targets import Family, Toolchain

_TEMPLATE_KERNEL = re.compile(rb"\btemplate\s*<[^;{]*?(?:__global__|KERNEL)")


class Analysis:
    """One file, read once for each target."""

    def __init__(self, job: Job) -> None:
        if len(job.text) > limits.FILE_BYTES:
            raise FrontEndError(f"the file is larger than {limits.FILE_BYTES >> 20} MiB")
        if job.text.startswith((b"\xff\xfe", b"\xfe\xff")):
            raise FrontEndError("the file is in UTF-16, which compilers reject; save it as UTF-8")
        self._job = job
        self._setup = find_setup(job.path, job.text, job.surroundings, is_named=job.is_named)
        self._targets = [
            _TargetAnalysis(_read(_request(job, self._setup, each)), each.toolchain, {})
            for each in self._setup.passes
        ]

    def report(self) -> Report:
        setup = self._setup
        functions = [target.functions() for target in self._targets]
        headers = (path for target in self._targets for path in target.reading.dependencies)
        return Report(
            setup.language,
            tuple(function for each in functions for function in each)
            if self._job.wants_functions
            else (),
            () if setup.is_excluded else findings_for(functions, setup.severities),
            setup.problems,
            tuple(dict.fromkeys((*setup.watched, *headers))),
        )

    def outline(self) -> Outline:
        targets = tuple(target.outline() for target in self._targets)
        return Outline(targets, self._setup.has_inlay_hints)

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
    classified: dict[int, FunctionAbi]  # By the identity of the signature.

    def functions(self) -> list[FunctionAbi]:
        return [self._classify(signature) for signature in self.reading.signatures]

    def outline(self) -> TargetOutline:
        mentions = self.reading.mentions()
        signatures = {id(s): s for s in _signatures_in(mentions)}
        pairs = tuple((signature, self._classify(signature)) for signature in signatures.values())
        return TargetOutline(self.toolchain, tuple(mentions), pairs)

    def _classify(self, signature: Signature) -> FunctionAbi:
        if id(signature) not in self.classified:
            function = classify(signature, self.toolchain)
            if _depends_on_usage(function):
                function = classify(self.reading.with_usage(signature), self.toolchain)
            self.classified[id(signature)] = function
        return self.classified[id(signature)]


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
    is_costly = any(a.budget and a.budget.is_exceeded for a in function.arguments)
    return is_costly and not signature.is_force_inlined and not signature.kept_call_cause


def _request(job: Job, setup: Setup, each: Pass) -> ParseRequest:
    includer = setup.discovery.includer
    # What follows the include matters only if it may instantiate the header's kernels.
    is_cut = includer and not _TEMPLATE_KERNEL.search(job.text)
    unsaved: Mapping[str, bytes] = job.unsaved
    return ParseRequest(
        job.path,
        job.text,
        each.language,
        each.toolchain,
        setup.flags,
        unsaved,
        includer.path if includer else None,
        includer.end if includer and is_cut and includer.path not in unsaved else None,
        each.sdk_folders,
    )


def _read(request: ParseRequest) -> Reading:
    # Loading a parser takes a while, which a file in another language should not wait for.
    package = {Language.RUST: "rust", Language.D: "d"}.get(request.language, "clang")
    reading: Reading = import_module(f"abi_lsp.frontends.{package}.reading").read(request)
    return reading
