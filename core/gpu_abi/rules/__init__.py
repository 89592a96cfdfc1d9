"""Diagnostics: one module per rule, whose docstring is its documentation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

from gpu_abi.model.signatures import Language
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding

if TYPE_CHECKING:  # Listing the rules should not load the classifier.
    from gpu_abi.classify import FunctionAbi

_NAMES = """
    kernel-byref register-budget stack-spill indirect-return padding host-device-layout
    platform-layout reference-param this-capture polymorphic-param nontrivial-param
    param-space-limit param-local-copy launch-arg-mismatch misplaced-param over-aligned-param
    nvcc-layout-hazard forbidden-kernel-type vector-layout rust-repr passed-as-pointer split-param
    bare-kernel unresolved-type
"""
RULES = tuple(_NAMES.split())
# These load their language's types, which the other languages should not wait for.
_ONLY_FOR = {"rust-repr": Language.RUST, "bare-kernel": Language.D}


def rule(name: str) -> ModuleType:
    return import_module(f"{__name__}.{name.replace('-', '_')}")


def stage_of(name: str) -> Stage:
    """Returns the stage whose facts the rule needs."""
    stage: Stage = getattr(rule(name), "STAGE", Stage.SIGNATURES)
    return stage


def check_function(function: FunctionAbi) -> Iterator[Finding]:
    for each in _rules_for(function.signature.language):
        yield from each.check(function)


@cache
def _rules_for(language: Language) -> list[ModuleType]:
    return [rule(name) for name in RULES if _ONLY_FOR.get(name, language) is language]
