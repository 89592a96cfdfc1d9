"""Which compilers compile each language, and for which targets."""

from functools import cache

from gpu_abi.model.errors import UnsupportedToolchainError
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Family, Toolchain

_CLANGS = (Compiler.CLANG_23, Compiler.CLANG_22)
_COMPILERS = {
    Language.CUDA: (Compiler.NVCC, *_CLANGS),
    Language.HIP: (*_CLANGS, Compiler.NVCC),
    Language.RUST: (Compiler.RUSTC, Compiler.RUSTC_1_95, Compiler.RUSTC_LATEST),
    Language.D: (Compiler.LDC_1_42, Compiler.LDC_1_30),
}
_FAMILIES = {
    Language.RUST: {Family.AMDGPU, Family.NVPTX, Family.VULKAN},
    Language.D: {Family.NVPTX, Family.SPIRV, Family.SPIR, Family.VULKAN},
    Language.HIP: set(Family) - {Family.SPIR, Family.VULKAN},
    Language.CUDA: set(Family) - {Family.SPIR, Family.VULKAN},
}


def families_of(language: Language) -> set[Family]:
    """Returns what the language can be compiled for."""
    return _FAMILIES.get(language, set(Family) - {Family.VULKAN})


def compilers_of(language: Language, family: Family) -> list[Compiler]:
    """Returns the language's compilers for the family, the usual one first."""
    compilers = _COMPILERS.get(language, _CLANGS)
    return [each for each in compilers if each is not Compiler.NVCC or family is Family.NVPTX]


@cache
def check_toolchain(language: Language, toolchain: Toolchain) -> None:
    target, compiler = toolchain.target, toolchain.compiler
    if target.family not in families_of(language):
        raise UnsupportedToolchainError(f"{language.value} cannot be compiled for {target.name}")
    if compiler not in (usable := compilers_of(language, target.family)):
        raise UnsupportedToolchainError(
            f"{compiler.value} does not compile {language.value} for {target.name}; "
            f"use one of {', '.join(each.value for each in usable)}"
        )
