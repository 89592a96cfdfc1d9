"""Diagnostics: one module per rule, whose docstring is its documentation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from types import ModuleType
from typing import TYPE_CHECKING

from gpu_abi.model.signatures import Language
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding

if TYPE_CHECKING:  # Listing the rules should not load the classifier.
    from gpu_abi.classify import FunctionAbi
    from gpu_abi.hosts.pairing import Pairing

_NAMES = """
    kernel-byref register-budget stack-spill indirect-return padding host-device-layout
    platform-layout reference-param this-capture polymorphic-param nontrivial-param
    param-space-limit param-local-copy launch-arg-mismatch misplaced-param over-aligned-param
    nvcc-layout-hazard forbidden-kernel-type vector-layout rust-repr passed-as-pointer split-param
    bare-kernel host-type-layout launch-element-type unknown-kernel launch-shape host-pointer
    symbol-copy stale-mirror unresolved-type
"""
RULES = tuple(_NAMES.split())


def rule(name: str) -> ModuleType:
    from gpu_abi.rules.registry import OF_LAUNCHES, OF_NAMES, rules_for

    of_functions = (each for language in Language for each in rules_for(language))
    return next(each for each in chain(OF_LAUNCHES, OF_NAMES, of_functions) if name == each.NAME)


def stage_of(name: str) -> Stage:
    """Returns the stage whose facts the rule needs."""
    stage: Stage = getattr(rule(name), "STAGE", Stage.SIGNATURES)
    return stage


def check_function(function: FunctionAbi) -> Iterator[Finding]:
    from gpu_abi.rules.registry import rules_for

    for each in rules_for(function.signature.language):
        yield from each.check(function)


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    from gpu_abi.rules.registry import OF_LAUNCHES

    for each in OF_LAUNCHES:
        yield from each.check_launch(pairing)
