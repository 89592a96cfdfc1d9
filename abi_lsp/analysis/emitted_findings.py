"""Moves the findings about another file's kernel to the line that has it emitted."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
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
_Test = Callable[[Span], bool]


def at_users_line(
    findings: Iterable[Finding], kernel: Signature, real_path: str
) -> Iterator[Finding]:
    """Yields those that the user can act on. The rest are advice for the kernel's own author."""
    line, definition = kernel.emitted_at, kernel.span
    assert line and definition
    name = kernel.name if len(kernel.name) <= _MAX_NAME else kernel.bare_name
    is_users = partial(_is_users, kernel, Path(real_path).parent)
    for finding in findings:
        if not finding.span or finding.span.path == line.path:
            yield finding
        elif _is_actionable(finding, kernel, is_users):
            is_in_kernel = finding.span.path == definition.path
            shown = Related(finding.span if is_in_kernel else definition, f"the kernel `{name}`")
            is_advice = finding.severity in (Severity.INFO, Severity.HINT)
            is_about_header = finding.related and finding.related[0].span.path != line.path
            is_shared = not kernel.is_instance or bool(is_advice and is_about_header)
            yield finding._replace(
                message=f"{finding.message} (in `{name}`)",
                span=line,
                related=(*finding.related, shown),
                cause=finding.cause if _may_be_fixed(finding.cause, is_users) else None,
                origin=Origin(finding.span, is_shared),
            )


def _is_actionable(finding: Finding, kernel: Signature, is_users: _Test) -> bool:
    if finding.severity is Severity.ERROR or finding.rule in _CALLERS_RULES:
        return True
    assert kernel.span
    if finding.severity is Severity.WARNING and is_users(kernel.span):
        return True
    subjects = [each for each in kernel.parameters if each.span == finding.span]
    if finding.rule == unresolved_type.NAME:
        return any(isinstance(each.type, Unresolved) and each.type.remedy for each in subjects)
    causes = [each.span for each in finding.related]
    if finding.rule == param_local_copy.NAME:
        causes += [record.span for record in _records(subjects) if record.span]
    return any(each.path != kernel.span.path and is_users(each) for each in causes)


def _may_be_fixed(cause: object, is_users: _Test) -> bool:
    """A fix from here changes the user's types, and never the kernel or a lambda elsewhere."""
    if isinstance(cause, Parameter) or (isinstance(cause, Record) and cause.closure):
        return False
    span = getattr(cause, "span", None)
    return isinstance(cause, str) or bool(span and is_users(span))


def _is_users(kernel: Signature, folder: Path, span: Span) -> bool:
    """Returns whether its file is beside the user's, or has a type outside every namespace.

    A library is often on the plain search path and inside the project, so neither tells.
    """
    assert kernel.emitted_at
    if span.path == kernel.emitted_at.path or Path(span.path).parent == folder:
        return True
    return any(
        record.span and record.span.path == span.path and "::" not in record.name.partition("<")[0]
        for record in _records(kernel.parameters)
        if not record.closure
    )


def _records(parameters: Iterable[Parameter]) -> Iterator[Record]:
    for parameter in parameters:
        yield from (record for _, record in nested_records(parameter.pointee or parameter.type))
