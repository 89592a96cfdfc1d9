"""Diagnostics: one module per rule, whose docstring is its documentation."""

from collections.abc import Iterator
from types import ModuleType

from gpu_abi.classify import FunctionAbi
from gpu_abi.rules import kernel_byref, register_budget, unresolved_type
from gpu_abi.rules.finding import Finding

RULES: dict[str, ModuleType] = {
    rule.NAME: rule for rule in (kernel_byref, register_budget, unresolved_type)
}


def check_function(function: FunctionAbi) -> Iterator[Finding]:
    for rule in RULES.values():
        yield from rule.check(function)
