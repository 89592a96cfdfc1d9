"""Applies a rule to the types that resolved, and says why for those that did not."""

from collections.abc import Callable

from gpu_abi.model.passing import Lowered, Passing, Unknown
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.types import Type, Unresolved

Rule = Callable[[Type], Passing]


def lower_each(signature: Signature, argument: Rule, result: Rule) -> Lowered:
    """Lowers each value alone, for conventions in which none has a bearing on the next."""
    arguments = tuple([lower_one(parameter, argument) for parameter in signature.parameters])
    return Lowered(arguments, signature.result and lower_one(signature.result, result))


def lower_one(parameter: Parameter, rule: Rule) -> Passing:
    type_ = parameter.type
    return Unknown(type_.cause) if isinstance(type_, Unresolved) else rule(type_)
