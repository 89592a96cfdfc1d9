"""Which address space a variable lives in, and what a null pointer into one looks like."""

from typing import NamedTuple

from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family, Target
from gpu_abi.model.types import Pointer, Space


class Variable(NamedTuple):
    name: str
    language: Language
    space: Space
    qualifier: str  # As the language spells it; empty for a local variable.
    is_implicit: bool = False  # The compiler chose the space, as for a `constexpr` variable.


def variable_space(variable: Variable, target: Target) -> int:
    is_spirv = target.family in (Family.SPIRV, Family.AMD_SPIRV)
    if is_spirv and variable.language.is_single_source and variable.space is Space.CONSTANT:
        # SPIR-V cannot cast its constant space to the generic one, as HIP code needs to.
        return target.spaces.global_
    return target.space_number(variable.space, variable.language)


def has_all_ones_null(target: Target, space: Space | int) -> bool:
    """Whether null is -1, as in AMD's on-chip and scratch memory, where address zero is valid."""
    return target.family is Family.AMDGPU and space in (Space.LOCAL, Space.PRIVATE, 2, 3, 5)


def describe_null_pointer(pointer: Pointer, target: Target, language: Language) -> str | None:
    """Returns how null is formed in the pointer's address space, or None if it is zero."""
    if has_all_ones_null(target, pointer.space):
        return "all bits set, since address 0 is valid in this space"
    is_spir = target.family in (Family.SPIRV, Family.AMD_SPIRV, Family.SPIR)
    has_own_null = (Space.DEFAULT, Space.GENERIC, Space.CONSTANT, Space.NULL, Space.CODE, 9)
    if is_spir and pointer.space not in has_own_null:
        number = target.space_number(pointer.space, language)
        if number != target.spaces.generic:
            return "a cast of the generic null, since its bits are unspecified in this space"
    return "this space's own `null`" if is_spir else None
