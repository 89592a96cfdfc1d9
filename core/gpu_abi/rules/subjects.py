"""What several rules look at, and how they name it."""

from collections.abc import Iterator
from typing import NamedTuple

from gpu_abi.classify import Argument, FunctionAbi
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Related, Severity


class KernelParameter(NamedTuple):
    position: int
    parameter: Parameter
    argument: Argument
    arrow: str = "->"  # How the language names a member through a pointer.

    def named(self, path: str = "") -> str:
        """The parameter, or a member of it, for a message."""
        name = self.parameter.name
        if not name:
            return (
                f"`{path[1:]}` of parameter {self.position + 1}"
                if path
                else f"parameter {self.position + 1}"
            )
        return (
            f"`{name}{self.arrow}{path[1:]}`"
            if path and self.parameter.pointee
            else f"`{name}{path}`"
        )


def kernel_parameters(function: FunctionAbi) -> Iterator[KernelParameter]:
    if function.signature.is_kernel:
        arrow = "." if function.signature.language in (Language.RUST, Language.D) else "->"
        for position, argument in enumerate(function.arguments):
            yield KernelParameter(position, argument.parameter, argument, arrow)


def pointing_at(span: Span | None, message: str) -> tuple[Related, ...]:
    return (Related(span, message),) if span else ()


def call_cost(function: FunctionAbi) -> tuple[Severity, str]:
    """Inlining removes the cost of a call, so it matters most where the call has to stay."""
    if cause := function.signature.kept_call_cause:
        return Severity.WARNING, f"; {cause}, so inlining will not remove it"
    return Severity.INFO, ""
