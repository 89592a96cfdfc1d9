"""Which dialect, compiler and flags take a C-family file to each target."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from abi_lsp.languages.builds import Builds, Discovery, Inquiry, Pass, Screen
from abi_lsp.languages.c_family.build.compiler_macros import with_compiler_macros
from abi_lsp.languages.c_family.build.dialects import (
    language_by_suffix,
    language_by_text,
    names_hip_header,
)
from abi_lsp.languages.c_family.build.discovery import discover, screen
from abi_lsp.languages.flags import Build, Doubt, Options, Side
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import AMDGPU, NVPTX, NVPTX_32_TRIPLE, Compiler, Family, Target

_MIXED_POINTERS = Doubt(
    "",
    "Choose a 64-bit host",
    layout_cause="with a 32-bit host, clang gives HIP's pointers two sizes within one struct",
)


@dataclass(frozen=True)
class CFamilyBuilds(Builds):
    command: Build | None = None  # Takes the place of the file's own in the database.

    def discover(self, inquiry: Inquiry) -> Discovery:
        return discover(inquiry, self.command)

    def screen(self, inquiry: Inquiry) -> Screen | None:
        return screen(inquiry)

    def likely_language(self, path: str, text: bytes) -> Language:
        language = language_by_suffix(path, text) or language_by_text(text) or Language.C
        return Language.HIP if language is Language.CUDA and names_hip_header(text) else language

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

    def completed(self, snapshot: Snapshot, each: Pass, builds: Sequence[Build]) -> Pass:
        toolchain = each.toolchain
        if each.language is Language.CUDA and toolchain.has_32_bit_host:
            if toolchain.compiler is Compiler.NVCC:
                raise FrontEndError("nvcc has no 32-bit host; choose a clang as the compiler")
            narrow = toolchain.target._replace(triple=NVPTX_32_TRIPLE, pointer_size=4)
            each = each._replace(toolchain=toolchain._replace(target=narrow))
        elif each.toolchain.has_32_bit_host and each.language is Language.HIP:
            if toolchain.target.pointer_size == 8:
                each = each._replace(
                    device=each.device._replace(doubts=(*each.device.doubts, _MIXED_POINTERS))
                )
        device, host = (
            with_compiler_macros(snapshot, each, side, _fitting(options, each.language), builds)
            for side, options in ((Side.DEVICE, each.device), (Side.HOST, each.host))
        )
        return each._replace(device=device, host=host)

    def is_offered(self, target: Target) -> bool:
        return True


def _fitting(options: Options, language: Language) -> Options:
    """Returns the options without the flags that are meant for a project's other dialects."""

    def fits(previous: str, flag: str) -> bool:
        if flag.startswith("-std=") and previous != "-include":
            return language is not Language.OPENCL and ("++" in flag) != (language is Language.C)
        return language is Language.OPENCL or not flag.startswith("-cl-")

    pairs = pairwise(["", *options.flags])
    return options._replace(flags=tuple(flag for previous, flag in pairs if fits(previous, flag)))
