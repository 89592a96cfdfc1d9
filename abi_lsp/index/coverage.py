"""How much of a project a check has looked at, and what it has not."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from abi_lsp.index.project import Index
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.passing import Unknown
from gpu_abi.model.source import Span


class Skipped(NamedTuple):
    span: Span
    reason: str


class Coverage(NamedTuple):
    kernels: int
    kernels_answered: int
    launches: int
    launches_checked: int
    arguments: int  # Of the launches.
    arguments_checked: int
    skipped: list[Skipped]


def coverage_of(index: Index, unread: Mapping[str, str]) -> Coverage:
    """`unread` gives the reason for each file that has no report, or none that says anything."""
    skipped = [Skipped(Span(path, 0, 0), reason) for path, reason in unread.items()]
    for path, report in index.items():
        for target in report.failed_targets:
            skipped.append(Skipped(Span(path, 0, 0), f"there is no answer for {target}"))
        skipped += (
            Skipped(gap.span, f"there may be more kernels: {gap.reason}") for gap in report.gaps
        )
        skipped += (
            Skipped(kernel.span, f"a kernel is switched off by `{kernel.condition}`")
            for kernel in report.switched_off
        )
    kernels: dict[object, Skipped | None] = {}
    instantiated = {
        function.signature.span
        for report in index.values()
        for function in report.functions
        if not function.signature.is_template
    }
    for report in index.values():
        for function in report.functions:
            signature = function.signature
            if signature.is_kernel and not (
                signature.is_template and signature.span in instantiated
            ):
                key = signature.span, signature.qualified_name, len(signature.parameters)
                kernels[key] = kernels.get(key) or next(_unanswered(function), None)
    skipped += filter(None, kernels.values())
    # A launch that several targets or callers reach counts as it does where least is known.
    every = (launch for report in index.values() for launch in report.launches)
    best_first = sorted(every, key=lambda each: (not each.is_checked, bool(each.reason)))
    launches = {launch.span: launch for launch in best_first}.values()
    skipped += (Skipped(launch.span, launch.reason) for launch in launches if launch.reason)
    return Coverage(
        len(kernels),
        sum(gap is None for gap in kernels.values()),
        len(launches),
        sum(launch.is_checked for launch in launches),
        sum(launch.arguments for launch in launches),
        sum(launch.checked_arguments for launch in launches),
        sorted(set(skipped)),
    )


def _unanswered(kernel: FunctionAbi) -> Iterator[Skipped]:
    signature = kernel.signature
    for argument in kernel.arguments:
        if isinstance(argument.passing, Unknown) and signature.span:
            why = "it has no instantiation" if signature.is_template else argument.passing.reason
            yield Skipped(signature.span, f"a kernel has an unknown argument: {why}")
