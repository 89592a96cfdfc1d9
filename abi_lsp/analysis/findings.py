"""Runs the rules over every target and instantiation, and says each thing once."""

from collections import Counter
from collections.abc import Mapping, Sequence

from gpu_abi.classify import FunctionAbi
from gpu_abi.rules import check_function
from gpu_abi.rules.finding import Finding, Severity

_MAX_REPEATS = 5
_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def findings_for(
    targets: Sequence[Sequence[FunctionAbi]], path: str, severities: Mapping[str, Severity | None]
) -> list[Finding]:
    """Those that point into the file at `path`."""
    seen_on: dict[object, tuple[Finding, list[str]]] = {}
    for functions in targets:
        for finding in _worst_per_place(functions):
            names = seen_on.setdefault(finding[:4], (finding, []))[1]
            names.append(functions[0].toolchain.target.name)
    found = []
    for finding, names in seen_on.values():
        severity = severities.get(finding.rule, finding.severity)
        if severity and finding.span and finding.span.path == path:
            where = f" (on {', '.join(names)})" if len(names) < len(targets) else ""
            found.append(finding._replace(severity=severity, message=finding.message + where))
    return _without_repeats(sorted(found, key=lambda finding: (finding.span or (), finding.rule)))


def _without_repeats(findings: Sequence[Finding]) -> list[Finding]:
    """One missing typedef may touch hundreds of parameters, and one change mends them all."""
    totals = Counter(each.cause for each in findings if each.rule == "unresolved-type")
    seen: Counter[object] = Counter()
    kept = []
    for finding in findings:
        if finding.rule == "unresolved-type":
            seen[finding.cause] += 1
            if seen[finding.cause] > _MAX_REPEATS:
                continue
            if seen[finding.cause] == _MAX_REPEATS < totals[finding.cause]:
                more = f" ({totals[finding.cause] - _MAX_REPEATS} more like it in this file)"
                finding = finding._replace(message=finding.message + more)
        kept.append(finding)
    return kept


def _worst_per_place(functions: Sequence[FunctionAbi]) -> list[Finding]:
    """The instantiations of a template share their text, and get one finding for it."""
    worst: dict[object, Finding] = {}
    for function in functions:
        name = function.signature.name
        is_instance = ("<" in name or "!(" in name) and not name.startswith("operator")
        for finding in check_function(function):
            # One macro may make several parameters, all at the same place.
            subject = finding.message.partition("`")[2].partition("`")[0]
            place = (finding.rule, finding.span, subject.partition(".")[0])
            spans = (parameter.span for parameter in function.signature.parameters)
            if is_instance and finding.span in spans:
                finding = finding._replace(message=f"{finding.message} (in `{name}`)")
            if place not in worst or _RANKS[finding.severity] < _RANKS[worst[place].severity]:
                worst[place] = finding
    return list(worst.values())
