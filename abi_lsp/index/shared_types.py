"""Finds the structs that reach the device, and that another file lays out differently."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

from abi_lsp.analysis.findings import as_configured
from abi_lsp.analysis.jobs import Report
from abi_lsp.analysis.suppressions import without_suppressed
from abi_lsp.index.project import Index, words_in
from abi_lsp.languages.links import Crossing, Links, TypeUse
from abi_lsp.project.named_files import nearest
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.layout.members import type_layout
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.passing import Unknown
from gpu_abi.model.source import Span
from gpu_abi.model.types import Type, Unresolved
from gpu_abi.rules import host_type_layout
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.host_type_layout import DeviceUse, Tie

_DeviceUses = dict[str, dict[str, list[DeviceUse]]]  # By the struct's name, then by file.
_UNLINKED = ((), (Links(),))


class _Partners(NamedTuple):
    """Files of which at least one has to agree, since several programs may share a name."""

    paths: Sequence[str]
    tie: Tie
    crossing: Crossing | None = None


def telling_words(index: Index) -> frozenset[bytes]:
    """Returns the names of which a host file has to spell one, to be worth parsing."""
    uses = _device_uses(index)
    names = [name.partition("<")[0].rpartition("::")[2] for name in uses]
    names += (use.spelling for files in uses.values() for each in files.values() for use in each)
    for report in index.values():
        crossings = (crossing for links in report.links for crossing in links.crossings.values())
        names += (each.name for each in crossings if not each.records.isdisjoint(uses))
    keywords = {b"struct", b"union", b"class", b"const", b"volatile", b"restrict"}
    words = {word for name in names for word in words_in(name)}
    return frozenset(w for w in words - keywords if not w.isdigit() and not w.startswith(b"__"))


def type_findings(index: Index, snapshot: Snapshot) -> dict[str, tuple[Finding, ...]]:
    """Returns the findings of each file that has some."""
    device_uses, found = _device_uses(index), dict[str, tuple[Finding, ...]]()
    linkers: defaultdict[tuple[str, bool], set[str]] = defaultdict(set)
    for path, report in _sources(index):
        for links in report.links:
            for key, crossing in links.crossings.items():
                linkers[key, crossing.is_defined].add(path)
    reported: set[tuple[str, str, str]] = set()
    # Host files come first, so that a pair is reported there.
    users = (pair for pair in _sources(index) if any(links.types for links in pair[1].links))
    for path, report in sorted(users, key=lambda pair: (bool(pair[1].language), pair[0])):
        findings = []
        names = {name for links in report.links for name in links.types if name in device_uses}
        for name in sorted(names):
            views = [links.types[name] for links in report.links if name in links.types]
            others = {other: uses for other, uses in device_uses[name].items() if other != path}
            for partners in _partners(index, path, name, views[0], others, linkers):
                finding = _disagreement(views, partners, others)
                if finding and (name, partners.paths[0], path) not in reported:
                    reported.add((name, path, partners.paths[0]))
                    findings.append(finding)
                    break
        wanted = as_configured(_outermost(findings), report.severities)
        if wanted and (kept := without_suppressed(wanted, snapshot.read(path) or b"", snapshot)):
            found[path] = kept
    return found


def _disagreement(
    views: Sequence[TypeUse], partners: _Partners, uses: dict[str, list[DeviceUse]]
) -> Finding | None:
    """Returns the first finding, if no build of the file agrees with any build of a partner."""
    paths, tie, crossing = partners
    span, through = (crossing.span, crossing.name) if crossing else (views[0].span, None)
    first = None
    for view, use in product(views, (use for path in paths for use in uses[path])):
        if not (finding := host_type_layout.finding(view.layout, span, use, tie, through)):
            return None
        first = first or finding
    return first


def _partners(
    index: Index,
    path: str,
    name: str,
    view: TypeUse,
    others: dict[str, list[DeviceUse]],
    linkers: dict[tuple[str, bool], set[str]],
) -> Iterator[_Partners]:
    report = index[path]
    same = [other for other, uses in others.items() if uses[0].layout.span == view.layout.span]
    is_linked = has_partner = False
    for key, crossing in {
        k: c for links in report.links for k, c in links.crossings.items()
    }.items():
        if name in crossing.records and (linked := linkers[key, not crossing.is_defined] - {path}):
            has_partner = True
            # A namesake may belong to another program, unless no file is nearer.
            chosen = linked.intersection(same) or set(nearest(path, linked))
            if paths := sorted(chosen & others.keys()):
                is_linked = True
                yield _Partners(paths, Tie.LINKED, crossing)
    if not is_linked and not report.language:
        yield _Partners(same, Tie.HOST)
    elif not has_partner and not report.links[0].is_whole_program:
        apart = {other for other in same if _is_program(report) and _is_program(index[other])}
        yield _Partners([other for other in same if other not in apart], Tie.HEADER)


def _is_program(report: Report) -> bool:
    return any(links.defines_main for links in report.links)


def _sources(index: Index) -> Iterator[tuple[str, Report]]:
    """Yields those that have any links. Most of a large project's have none."""
    return ((p, r) for p, r in index.items() if r.links not in _UNLINKED and not r.is_included)


def _device_uses(index: Index) -> _DeviceUses:
    found: _DeviceUses = {}
    for path, report in _sources(index):
        seen = set()
        for type_, spelling, span, what in _device_values(report):
            for _, record in nested_records(type_):
                if record.span and not record.is_unnamed and span and record not in seen:
                    seen.add(record)
                    use = DeviceUse(type_layout(record), path, span, what, spelling)
                    found.setdefault(record.name, {}).setdefault(path, []).append(use)
    return found


def _device_values(report: Report) -> Iterator[tuple[Type | Unresolved, str, Span | None, str]]:
    for function in report.functions if report.links and report.language else ():
        what = f"the kernel `{function.signature.bare_name}`"
        for parameter, passing, *_ in function.arguments if function.signature.is_kernel else ():
            if not isinstance(passing, Unknown):
                yield parameter.pointee or parameter.type, parameter.spelling, parameter.span, what
    for links in report.links:
        for name, qualifier, type_, spelling, span, _ in links.symbols:
            yield type_, spelling, span, f"the `{qualifier}` variable `{name}`"


def _outermost(findings: Sequence[Finding]) -> list[Finding]:
    """Keeps the most severe one for each first difference, which all structs that hold it share."""
    ranks = list(Severity)
    kept: dict[object, Finding] = {}
    for finding in sorted(findings, key=lambda each: ranks.index(each.severity)):
        kept.setdefault(finding.cause, finding)
    return list(kept.values())
