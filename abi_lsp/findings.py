"""Runs the rules over every target and instantiation, and says each thing once."""

from collections.abc import Mapping, Sequence

from gpu_abi.classify import FunctionAbi
from gpu_abi.rules import check_function
from gpu_abi.rules.finding import Finding, Severity

_RANKS = {severity: rank for rank, severity in enumerate(Severity)}


def findings_for(
    targets: Sequence[Sequence[FunctionAbi]], severities: Mapping[str, Severity | None]
) -> tuple[Finding, ...]:
    names_by_finding: dict[Finding, list[str]] = {}
    for functions in targets:
        for finding in _worst_per_place(functions):
            names_by_finding.setdefault(finding, []).append(functions[0].toolchain.target.name)
    found = []
    for finding, names in names_by_finding.items():
        if severity := severities.get(finding.rule, finding.severity):
            where = f" (on {', '.join(names)})" if len(names) < len(targets) else ""
            found.append(finding._replace(severity=severity, message=finding.message + where))
    return tuple(sorted(found, key=lambda finding: (finding.span or (), finding.rule)))


def _worst_per_place(functions: Sequence[FunctionAbi]) -> list[Finding]:
    """The instantiations of a template share their text, and get one finding for it."""
    worst: dict[object, Finding] = {}
    for function in functions:
        name = function.signature.name
        template = name.partition("<")[0]
        is_instance = template != name and not name.startswith("operator")
        for finding in check_function(function):
            # One macro may make several functions and parameters, all at the same place.
            place = (finding.rule, finding.span, template, finding.message.partition(" ")[0])
            if is_instance:
                finding = finding._replace(message=f"{finding.message} (in `{name}`)")
            if place not in worst or _RANKS[finding.severity] < _RANKS[worst[place].severity]:
                worst[place] = finding
    return list(worst.values())
