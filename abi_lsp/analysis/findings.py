"""Runs the rules over every target and instantiation, and says each thing once."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from abi_lsp.analysis.emitted_findings import at_users_line
from gpu_abi.classify import FunctionAbi
from gpu_abi.rules import check_function, unresolved_type
from gpu_abi.rules.finding import Finding, Severity

_MAX_REPEATS = 5
_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def findings_for(
    targets: Sequence[Sequence[FunctionAbi]],
    path: str,
    real_path: str,
    severities: Mapping[str, Severity | None],
) -> list[Finding]:
    """Returns the findings that point into the file at `path`, in the order of the text."""
    seen_on: dict[object, tuple[Finding, list[str]]] = {}
    for functions in targets:
        for finding in _worst_per_place(functions, real_path):
            names = seen_on.setdefault(finding._replace(related=()).key, (finding, []))[1]
            names.append(functions[0].toolchain.name)
    found = []
    for finding, names in seen_on.values():
        severity = severities.get(finding.rule, finding.severity)
        if severity and finding.span and finding.span.path == path:
            where = f" (on {', '.join(names)})" if len(names) < len(targets) else ""
            found.append(finding._replace(severity=severity, message=finding.message + where))
    return _without_repeats(sorted(found, key=lambda finding: (finding.span or (), finding.rule)))


def as_configured(
    findings: Iterable[Finding], severities: Mapping[str, Severity | None]
) -> list[Finding]:
    levels = ((each, severities.get(each.rule, each.severity)) for each in findings)
    return [each._replace(severity=level) for each, level in levels if level]


def _without_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """Caps the reports of one unknown type, since one change mends hundreds of parameters."""
    totals = Counter(each.cause for each in findings if each.rule == unresolved_type.NAME)
    seen: Counter[object] = Counter()
    kept = []
    for finding in findings:
        if finding.rule == unresolved_type.NAME:
            seen[finding.cause] += 1
            if seen[finding.cause] > _MAX_REPEATS:
                continue
            if seen[finding.cause] == _MAX_REPEATS < totals[finding.cause]:
                more = f" ({totals[finding.cause] - _MAX_REPEATS} more like it in this file)"
                finding = finding._replace(message=finding.message + more)
        kept.append(finding)
    return kept


def _worst_per_place(functions: Sequence[FunctionAbi], real_path: str) -> list[Finding]:
    """Returns the most severe finding for each place, which all instantiations there share."""
    worst: dict[object, Finding] = {}
    for function in functions:
        signature = function.signature
        is_named = signature.template_arguments and not signature.is_operator
        found = check_function(function)
        if signature.emitted_at:
            found = at_users_line(found, signature, real_path)
        for finding in found:
            # One call may hand the same type to many kernels, each with its own name for it.
            about = finding.related[0].span if finding.origin else finding.subject
            place = (finding.rule, finding.span, about)
            if is_named and any(finding.span == each.span for each in signature.parameters):
                finding = finding._replace(message=f"{finding.message} (in `{signature.name}`)")
            if place not in worst or _RANKS[finding.severity] < _RANKS[worst[place].severity]:
                worst[place] = finding
    return list(worst.values())
