"""Which dialect, compiler and flags take a C-family file to each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from abi_lsp.languages.builds import Builds, Discovery, Inquiry
from abi_lsp.languages.c_family.build.dialects import language_by_suffix, language_by_text
from abi_lsp.languages.c_family.build.discovery import discover
from abi_lsp.languages.flags import Build
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import AMDGPU, NVPTX, Compiler, Family, Target


@dataclass(frozen=True)
class CFamilyBuilds(Builds):
    command: Build | None = None  # Takes the place of the file's first one in the database.

    def discover(self, inquiry: Inquiry) -> Discovery:
        return discover(inquiry, self.command)

    def likely_language(self, path: str, text: bytes) -> Language:
        return language_by_suffix(path, text) or language_by_text(text) or Language.C

    def default_target(self, language: Language) -> Target:
        return NVPTX if language is Language.CUDA else AMDGPU

    @property
    def compilers(self) -> Sequence[Compiler]:
        return Compiler.CLANG_23, Compiler.CLANG_22, Compiler.NVCC

    def for_target(
        self, language: Language, target: Target, chosen: Compiler | None
    ) -> tuple[Language, Compiler]:
        """Returns CUDA for NVIDIA's GPUs and HIP for the others, whichever the file is in."""
        if language.is_single_source and target.family is Family.NVPTX:
            usual = Compiler.NVCC if language is Language.CUDA else Compiler.CLANG_23
            return Language.CUDA, chosen or usual
        clang = Compiler.CLANG_22 if chosen is Compiler.CLANG_22 else Compiler.CLANG_23
        return Language.HIP if language.is_single_source else language, clang

    def fitting_flags(self, flags: Sequence[str], language: Language) -> Sequence[str]:
        def fits(previous: str, flag: str) -> bool:
            if flag.startswith("-std=") and previous != "-include":
                return language is not Language.OPENCL and ("++" in flag) != (
                    language is Language.C
                )
            return language is Language.OPENCL or not flag.startswith("-cl-std=")

        return [flag for previous, flag in pairwise(["", *flags]) if fits(previous, flag)]

    def is_offered(self, target: Target) -> bool:
        return True
