"""The parameters that rules look at, and how their messages name them."""

from typing import NamedTuple

from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.layout.nesting import MemberPath
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding, Related, Severity


class Subject(NamedTuple):
    """A parameter, or the member of it that `path` leads to. In a message it gives its name."""

    position: int
    parameter: Parameter
    argument: Argument
    arrow: str  # What the language writes between the parameter and a member.
    path: MemberPath = ()

    def __str__(self) -> str:
        name, member = self.parameter.name, ".".join(self.path)
        if name:
            return f"`{name}{self.arrow}{member}`" if member else f"`{name}`"
        return f"`{member}` of " * bool(member) + f"parameter {self.position + 1}"

    def member(self, path: MemberPath) -> "Subject":
        return self._replace(path=path)

    def finding(
        self,
        rule: str,
        severity: Severity,
        message: str,
        related: tuple[Related, ...] = (),
        cause: object = None,
    ) -> Finding:
        """Returns a finding that is placed at the parameter."""
        name = self.parameter.name
        # Behind a pointer, each field of the pointee is a subject of its own.
        subject = name if name and self.arrow == "." else self.arrow.join((name, *self.path[:1]))
        return Finding(rule, severity, message, self.parameter.span, related, cause, subject)


def parameters(function: FunctionAbi) -> list[Subject]:
    has_arrow = function.signature.language not in (Language.RUST, Language.D)
    return [
        Subject(index, each.parameter, each, "->" if has_arrow and each.parameter.pointee else ".")
        for index, each in enumerate(function.arguments)
    ]


def kernel_parameters(function: FunctionAbi) -> list[Subject]:
    return parameters(function) if function.signature.is_kernel else []


def pointing_at(span: Span | None, message: str) -> tuple[Related, ...]:
    return (Related(span, message),) if span else ()


def call_cost(function: FunctionAbi) -> tuple[Severity, str]:
    """Returns how much a costly call matters and why: most where inlining cannot remove it."""
    if cause := function.signature.kept_call_cause:
        return Severity.WARNING, f"; {cause}, so inlining will not remove it"
    return Severity.INFO, ""
