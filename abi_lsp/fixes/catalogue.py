"""Which fixes there are for a place in a file, and the trial that each has to pass."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.jobs import FixQuery
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.fixes import record_fixes, small_fixes
from abi_lsp.fixes.offers import Offer, Scene
from abi_lsp.fixes.pinning import pin_layout
from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.languages.c_family.rewrite import parameter_fixes
from abi_lsp.languages.interface import NamedType
from abi_lsp.mirrors.languages import SUFFIXES, mirror
from abi_lsp.mirrors.model import MirrorError, Model, of_kernel, of_record
from abi_lsp.source.edits import Edit, Fix, Refusal, edited
from gpu_abi.classify import FunctionAbi
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record
from gpu_abi.rules.finding import Finding


class _Placed(NamedTuple):
    offer: Offer
    span: Span
    finding: Finding | None


def fixes(analysis: Analysis, query: FixQuery) -> list[Fix]:
    if not analysis.language:
        return []
    findings = analysis.findings()
    scene = Scene(analysis.job, analysis.language, analysis.examined())
    offers = [
        _Placed(offer, finding.span, finding)
        for finding in findings
        if finding.span and finding.span.start <= query.end and query.start <= finding.span.end
        for offer in (*_for_finding(finding, scene), *small_fixes.suppress(finding, scene))
    ]
    if query.is_bulk:
        offers = [p for p in offers if p.offer.is_cure and (p.offer.is_safe or query.allows_unsafe)]
    else:
        offers += _for_names(analysis, query, scene)
    found: dict[tuple[str, Span], Fix] = {}
    for offer, span, finding in offers:
        if query.title not in (None, offer.title) or (offer.title, span) in found:
            continue
        fix = Fix(offer.title, finding.rule if finding else None, span, offer.is_safe)
        if query.has_edits:
            fix = _worked_out(fix, offer, analysis, findings)
        found[offer.title, span] = fix
        if query.is_bulk and fix.edits:
            break
    return list(found.values())


_SMALL: dict[str, Callable[[Finding, Scene], Iterator[Offer]]] = {
    "param-local-copy": small_fixes.grid_constant,
    "reference-param": small_fixes.by_value,
    "platform-layout": small_fixes.fixed_width,
    "forbidden-kernel-type": small_fixes.allowed_type,
    "host-device-layout": small_fixes.plain_double,
    "this-capture": small_fixes.capture_object,
    "nontrivial-param": small_fixes.default_destructor,
    "nvcc-layout-hazard": small_fixes.remove_overlap,
    "rust-repr": small_fixes.repr_c,
    "bare-kernel": small_fixes.call_kernel_attribute,
}


def _for_finding(finding: Finding, scene: Scene) -> Iterator[Offer]:
    cause = finding.cause
    if finding.rule in _SMALL:
        yield from _SMALL[finding.rule](finding, scene)
    elif isinstance(cause, Record):
        is_padding = finding.rule == "padding"
        yield from (
            record_fixes.reorder_fields(cause, scene) if is_padding else _mirrors(cause, scene)
        )
    elif isinstance(cause, Parameter) and _is_c_family(scene):
        fix = (
            parameter_fixes.move_first
            if finding.rule == "misplaced-param"
            else parameter_fixes.fit_budget
        )
        yield from fix(cause, scene)


def _for_names(analysis: Analysis, query: FixQuery, scene: Scene) -> Iterator[_Placed]:
    """What a struct or a kernel offers at its name, with no finding."""
    target = analysis.outline().targets[0]
    for start, end, subject, is_declaration in target.mentions:
        span = Span(scene.job.path, start, end)
        if not is_declaration or not start <= query.start <= end:
            continue
        offers: list[Offer] = []
        if isinstance(subject, NamedType) and isinstance(record := subject.type, Record):
            span = record.span if record.span and record.span.path == span.path else span
            offers += record_fixes.reorder_fields(record, scene)
            if _is_c_family(scene):
                offers += record_fixes.explicit_padding(record, scene)
            offers += pin_layout(record, scene)
            offers += _mirrors(record, scene)
        elif isinstance(subject, Signature) and subject.is_kernel:
            offers += _mirrors(next(f for each, f in target.functions if each is subject), scene)
        yield from (_Placed(offer, span, None) for offer in offers)


def _is_c_family(scene: Scene) -> bool:
    return scene.language not in (Language.RUST, Language.D)


def _mirrors(subject: Record | FunctionAbi, scene: Scene) -> Iterator[Offer]:
    try:
        model = of_record(subject) if isinstance(subject, Record) else of_kernel(subject)
    except MirrorError:
        return
    for language, suffix in SUFFIXES.items():
        path = Path(scene.job.path).with_name(f"{model.name}_mirror{suffix}")
        title = f"Write the host's mirror ({language}) to {path.name}: {model.size} bytes"
        yield Offer(title, _new_file(path, model, language), is_safe=True, is_cure=False)


def _new_file(path: Path, model: Model, language: str) -> Callable[[], list[Edit]]:
    def edits() -> list[Edit]:
        if path.exists():
            raise Refusal(f"{path.name} exists already")
        return [Edit(Span(str(path), 0, 0), mirror(model, language).encode())]

    return edits


def _worked_out(fix: Fix, offer: Offer, analysis: Analysis, before: Sequence[Finding]) -> Fix:
    job = analysis.job
    texts = {**job.unsaved, job.path: job.text}
    try:
        edits = tuple(sorted(set(offer.edits())))
        paths = {
            edit.span.path
            for edit in edits
            if edit.span.path in texts or Path(edit.span.path).exists()
        }
        originals = {path: texts[path] if path in texts else read_source(path) for path in paths}
        changed = edited(originals, edits)
        if originals and not offer.title.startswith("Suppress"):
            after = Analysis(
                job._replace(text=changed.get(job.path, job.text), unsaved=texts | changed)
            )
            _judge(fix, offer, analysis, before, after)
    except Refusal as refusal:
        return fix._replace(edits=(), refusal=str(refusal))
    return fix._replace(edits=edits, originals=originals)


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
