"""Which fixes there are for a place in a file, and the trial that each has to pass."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from abi_lsp.analysis.jobs import FixQuery
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.analysis.stale_mirrors import Renewal
from abi_lsp.fixes.kernel_names import name_offers
from abi_lsp.fixes.linked_hosts import refuse_if_hosts_break
from abi_lsp.fixes.mirror_files import Subject, mirror_offers, renewal_offer
from abi_lsp.fixes.suppressing import suppression_offers
from abi_lsp.languages.reading import NamedType
from abi_lsp.languages.rewriting import Context, Offer, Rewrites
from abi_lsp.mirrors.subjects import parameter_records
from abi_lsp.project.reach import Reach
from abi_lsp.source.edits import Edit, Fix, Refusal, edited, moved
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding


class _Placed(NamedTuple):
    offer: Offer
    span: Span
    rule: str | None


def fixes(analysis: Analysis, query: FixQuery) -> list[Fix]:
    job = analysis.job
    language = analysis.language or analysis.support.builds.likely_language(job.path, job.text)
    rewrites = analysis.support.rewrites()
    findings = analysis.findings()
    snapshot = Snapshot({**job.unsaved, job.path: job.text}, is_plain=job.is_plain)
    reach = Reach(snapshot, job.path, job.surroundings)
    context = Context(job.path, job.text, language, analysis.examined(), reach)
    embedded = {(each.rule, each.span) for each in analysis.host.embedded.findings}
    strings = analysis.host.strings()

    def offers_for(finding: Finding) -> Iterator[Offer]:
        if (finding.rule, finding.span) not in embedded:  # No rewrite knows how to edit a string.
            yield from _for_finding(finding, rewrites, context)
        yield from suppression_offers(finding, context, strings)

    offers = [
        _Placed(offer, finding.span, finding.rule)
        for finding in findings
        if finding.span and finding.span.start <= query.end and query.start <= finding.span.end
        for offer in offers_for(finding)
    ]
    if query.is_bulk:
        offers = [p for p in offers if p.offer.is_cure and (p.offer.is_safe or query.allows_unsafe)]
    elif analysis.language:
        offers += _for_names(analysis, query, rewrites, context)
    if query.joined:
        chosen = {(p.offer.title, p.span.start): p for p in reversed(offers)}
        return [_joined([chosen[each] for each in sorted(query.joined)], analysis, findings, reach)]
    found: dict[tuple[str, Span], Fix] = {}
    for offer, span, rule in offers:
        if query.title not in (None, offer.title) or (offer.title, span) in found:
            continue
        fix = Fix(offer.title, rule, span, offer.is_safe)
        fix = fix._replace(refusal=offer.refusal, generated=offer.generated)
        fix = fix._replace(owner=offer.joint and offer.joint.owner)
        if query.has_edits and offer.refusal:
            fix = fix._replace(edits=())
        elif query.has_edits:
            fix = _worked_out(fix, offer, analysis, findings, reach)
        found[offer.title, span] = fix
    return list(found.values())


def _for_finding(finding: Finding, rewrites: Rewrites, context: Context) -> Iterator[Offer]:
    if finding.rule in rewrites.by_rule:
        yield from rewrites.by_rule[finding.rule](finding, context)
    elif isinstance(cause := finding.cause, Record):
        records = dict.fromkeys(parameter_records(context.functions))
        same = [
            (t, each) for t, each in records if (each.name, each.span) == (cause.name, cause.span)
        ]
        yield from mirror_offers(same, context)
    elif isinstance(cause, Renewal):
        yield renewal_offer(cause)
    yield from name_offers(finding, context)


def _for_names(
    analysis: Analysis, query: FixQuery, rewrites: Rewrites, context: Context
) -> Iterator[_Placed]:
    """Yields what a struct or a kernel offers at its name, with no finding."""
    places: dict[Span, list[Subject]] = {}
    for target in analysis.own_outlines():
        for start, end, subject, is_declaration, _ in target.mentions:
            span = Span(context.path, start, end)
            if not is_declaration or not start <= query.start <= end:
                continue
            if isinstance(subject, NamedType) and isinstance(record := subject.type, Record):
                span = record.span if record.span and record.span.path == span.path else span
                places.setdefault(span, []).append((target.toolchain, record))
            elif isinstance(subject, Signature) and subject.is_kernel:
                function = next(function for each, function in target.functions if each is subject)
                places.setdefault(span, []).append((target.toolchain, function))
    # A template's name stands for its specialisations too, which have places of their own.
    here = {span: each for span, each in places.items() if span.start <= query.start <= span.end}
    for span, subjects in (here or places).items():
        offers: list[Offer] = []
        for found in (each for toolchain, each in subjects if toolchain == subjects[0][0]):
            if isinstance(found, Record):
                offers += (offer for each in rewrites.on_records for offer in each(found, context))
            else:
                offers += (offer for each in rewrites.on_kernels for offer in each(found, context))
        offers += mirror_offers(subjects, context)
        yield from (_Placed(offer, span, None) for offer in offers)


def _joined(
    parts: Sequence[_Placed], analysis: Analysis, before: Sequence[Finding], reach: Reach
) -> Fix:
    """Returns one fix that does the work of them all, or is refused."""
    offer, span, rule = parts[0]
    joints = [joint for each in parts if (joint := each.offer.joint)]
    offer = offer._replace(edits=lambda: joints[0].edits([each.part for each in joints]))
    fix = Fix(offer.title, rule, span, offer.is_safe)
    return _worked_out(fix, offer, analysis, before, reach, [each.span for each in parts])


def _worked_out(
    fix: Fix,
    offer: Offer,
    analysis: Analysis,
    before: Sequence[Finding],
    reach: Reach,
    cured: Sequence[Span] = (),
) -> Fix:
    """`cured` has the places of findings, each of which has to be gone afterwards."""
    job, snapshot = analysis.job, reach.snapshot
    try:
        found = set(offer.edits())
        if any(span.path != job.path for span, _ in found if snapshot.is_file(span.path)):
            found = {Edit(s._replace(path=reach.name_of(s.path)), text) for s, text in found}
        paths = sorted({edit.span.path for edit in found})
        for path in paths:
            reach.refuse_writing(path)
        originals = {path: reach.text(path) for path in paths if snapshot.is_file(path)}
        changed = edited(originals, found)
        if offer.changes_code:
            text = changed.get(job.path, job.text)
            after = Analysis(job._replace(text=text, unsaved=reach.buffers_with(changed)))
            _judge(fix, offer, analysis, before, after)
            _refuse_if_any_stays(fix.rule, cured, found, after)
            if analysis.language and not offer.is_safe:
                refuse_if_hosts_break(job, reach, changed)
    except Refusal as refusal:
        return fix._replace(edits=(), refusal=str(refusal))
    return fix._replace(edits=tuple(sorted(found)), originals=originals)


def _refuse_if_any_stays(
    rule: str | None, spans: Sequence[Span], edits: Collection[Edit], after: Analysis
) -> None:
    left = (
        [each.span for each in after.findings() if each.rule == rule and each.span] if spans else []
    )
    for path, start, end in spans if left else ():
        own = [edit for edit in edits if edit.span.path == path]
        first, last = moved(start - 1, own), moved(end, own)
        if any(each.path == path and each.start <= last and first < each.end for each in left):
            raise Refusal("it would not have the effect")


def _judge(
    fix: Fix, offer: Offer, analysis: Analysis, before: Sequence[Finding], after: Analysis
) -> None:
    errors = after.diagnosis().errors
    if len(errors) > len(analysis.diagnosis().errors):
        raise Refusal(f"the result would not compile: {errors[-1]}")
    if offer.is_cure and fix.rule:
        old, new = (
            [f.message for f in found if f.rule == fix.rule] for found in (before, after.findings())
        )
        if old == new:
            raise Refusal("it would not have the effect")
