"""Adds to a header's answers the instantiations of its functions that other files make."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from abi_lsp.analysis.jobs import Job, Report, TargetOutline
from abi_lsp.languages.reading import Gap, Mention, ParameterOf
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span

_MAX_GAPS = 3


def report_with_includers(report: Report, job: Job) -> Report:
    added = _new_instances(report.functions, job)
    instantiated = {function.signature.span for function in added}
    own = (
        function
        for function in report.functions
        if not (function.signature.is_template and function.signature.span in instantiated)
    )
    return report._replace(functions=(*own, *added), gaps=(*report.gaps, *_gaps(job)))


def outlines_with_includers(targets: Sequence[TargetOutline], job: Job) -> Iterator[TargetOutline]:
    """Those for a toolchain that the header is not read for go with its first target."""
    added = _new_instances([f for target in targets for _, f in target.functions], job)
    toolchains = [target.toolchain for target in targets]
    for target in targets:
        by_span: dict[Span | None, list[FunctionAbi]] = {}
        for function in added:
            home = function.toolchain if function.toolchain in toolchains else toolchains[0]
            if home == target.toolchain:
                by_span.setdefault(function.signature.span, []).append(function)
        mentions = [*target.mentions, *_mentions(target.mentions, by_span)]
        pairs = ((f.signature, f) for functions in by_span.values() for f in functions)
        yield target._replace(
            mentions=tuple(sorted(mentions, key=lambda mention: mention.start)),
            functions=(*target.functions, *pairs),
            gaps=(*target.gaps, *_gaps(job)),
        )


def _new_instances(own: Sequence[FunctionAbi], job: Job) -> list[FunctionAbi]:
    """Returns them as the header's own. Files may give one name different layouts."""
    if not job.includer_reports:
        return []
    known = {_key(function) for function in own}
    added = []
    for path in sorted(job.includer_reports):
        for function in job.includer_reports[path].functions:
            signature = function.signature
            if signature.span and signature.is_instance and _key(function) not in known:
                known.add(_key(function))
                span = signature.span._replace(path=job.path)
                added.append(
                    function._replace(signature=signature._replace(span=span, emitted_at=None))
                )
    return added


def _key(function: FunctionAbi) -> object:
    signature = function.signature
    places = tuple((each.location.size, each.location.offset) for each in function.arguments)
    start = signature.span and signature.span.start
    toolchain = function.toolchain._replace(build="")  # Each file names its builds for itself.
    return toolchain, start, signature.qualified_name, signature.symbol_stem, places


def _mentions(
    own: Sequence[Mention], added: dict[Span | None, list[FunctionAbi]]
) -> Iterator[Mention]:
    """Yields the new instantiations wherever a name stands for their template."""
    for mention in own:
        subject = mention.subject
        template = subject.signature if isinstance(subject, ParameterOf) else subject
        if isinstance(template, Signature) and template.is_template:
            for instance in (function.signature for function in added.get(template.span, ())):
                if isinstance(subject, ParameterOf):
                    yield mention._replace(subject=subject._replace(signature=instance))
                else:
                    yield mention._replace(subject=instance)


def _gaps(job: Job) -> list[Gap]:
    reasons = [
        f"in `{Path(path).name}`, {report.gaps[0].reason}"
        for path, report in sorted(job.includer_reports.items())
        if report.gaps
    ]
    if len(reasons) > _MAX_GAPS:
        reasons[_MAX_GAPS:] = [f"the like in {len(reasons) - _MAX_GAPS} more"]
    if unread := job.unread_includers:
        verb = "has" if unread == 1 else "have"
        reasons.append(f"{unread} of the files that include it {verb} not been read")
    return [Gap(Span(job.path, 0, 0), reason) for reason in reasons]
