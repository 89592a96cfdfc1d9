"""Moves the findings about another file's kernel to the line that has it emitted."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Unresolved
from gpu_abi.rules import (
    host_device_layout,
    nvcc_layout_hazard,
    param_local_copy,
    param_space_limit,
    this_capture,
    unresolved_type,
)
from gpu_abi.rules.finding import Finding, Origin, Related, Severity

# What these find follows from what the caller passes, or from how it is built.
_CALLERS_RULES = frozenset(
    each.NAME for each in (host_device_layout, nvcc_layout_hazard, param_space_limit, this_capture)
)
_MAX_NAME = 60


def at_users_line(findings: Iterable[Finding], kernel: Signature) -> Iterator[Finding]:
    """Yields those that the user can act on. The rest are advice for the kernel's own author."""
    line, definition = kernel.emitted_at, kernel.span
    assert line and definition
    name = kernel.name if len(kernel.name) <= _MAX_NAME else kernel.bare_name
    for finding in findings:
        if not finding.span or finding.span.path == line.path:
            yield finding
        elif _is_actionable(finding, kernel):
            is_in_kernel = finding.span.path == definition.path
            shown = Related(finding.span if is_in_kernel else definition, f"the kernel `{name}`")
            yield finding._replace(
                message=f"{finding.message} (in `{name}`)",
                span=line,
                related=(*finding.related, shown),
                cause=finding.cause if _may_be_fixed(finding.cause, kernel) else None,
                origin=Origin(finding.span, kernel.is_instance),
            )


def _is_actionable(finding: Finding, kernel: Signature) -> bool:
    if finding.severity is Severity.ERROR or finding.rule in _CALLERS_RULES:
        return True
    assert kernel.span
    if finding.severity is Severity.WARNING and _is_users(kernel.span, kernel):
        return True
    subjects = [each for each in kernel.parameters if each.span == finding.span]
    if finding.rule == unresolved_type.NAME:
        return any(isinstance(each.type, Unresolved) and each.type.remedy for each in subjects)
    causes = [each.span for each in finding.related]
    if finding.rule == param_local_copy.NAME:
        causes += [record.span for record in _records(subjects) if record.span]
    return any(each.path != kernel.span.path and _is_users(each, kernel) for each in causes)


def _may_be_fixed(cause: object, kernel: Signature) -> bool:
    """A fix from here changes the user's types, and never the kernel or a lambda elsewhere."""
    if isinstance(cause, Parameter) or (isinstance(cause, Record) and cause.closure):
        return False
    span = getattr(cause, "span", None)
    return isinstance(cause, str) or bool(span and _is_users(span, kernel))


def _is_users(span: Span, kernel: Signature) -> bool:
    """Returns whether its file is beside the user's, or has a type outside every namespace.

    A library is often on the plain search path and inside the project, so neither tells.
    """
    assert kernel.emitted_at
    if Path(span.path).parent == Path(kernel.emitted_at.path).parent:
        return True
    return any(
        record.span and record.span.path == span.path and "::" not in record.name.partition("<")[0]
        for record in _records(kernel.parameters)
        if not record.closure
    )


def _records(parameters: Iterable[Parameter]) -> Iterator[Record]:
    for parameter in parameters:
        yield from (record for _, record in nested_records(parameter.pointee or parameter.type))
