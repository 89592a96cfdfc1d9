"""Decides how a file is to be read: its language, toolchains and flags, each with its origin."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.languages.c_family.build.discovery import Discovery, Interest, discover
from abi_lsp.languages.c_family.build.flags import Build, translate_flags
from abi_lsp.languages.c_family.build.sdks import is_sdk, sdk_folders
from abi_lsp.languages.interface import FrontEndError
from abi_lsp.project.settings import default_host
from abi_lsp.project.settings_file import Layer, nearest_settings
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.support import families_of
from gpu_abi.model.targets import AMDGPU, NVPTX, Compiler, Family, Target, Toolchain
from gpu_abi.rules.finding import Severity


class Surroundings(NamedTuple):
    """What the server or the command line adds to the project's own files."""

    roots: tuple[str, ...] = ()
    command_line: Layer | None = None
    editor: Layer | None = None
    named: tuple[str, ...] = ()  # The files that the user named, or has open.


class Pass(NamedTuple):
    toolchain: Toolchain
    language: Language
    sdk_folders: tuple[str, ...]


class Setup(NamedTuple):
    language: Language | None  # None if the file is not GPU code.
    passes: tuple[Pass, ...]
    hosts: tuple[str, ...]
    flags: tuple[str, ...]
    discovery: Discovery
    severities: Mapping[str, Severity | None]
    is_excluded: bool
    has_inlay_hints: bool
    origins: Mapping[str, str]
    problems: tuple[str, ...]


def find_setup(
    snapshot: Snapshot,
    path: str,
    text: bytes,
    around: Surroundings,
    interest: Interest,
    command: Build | None = None,
) -> Setup:
    file = Path(path)
    layers = [
        layer
        for layer in (around.command_line, nearest_settings(snapshot, file), around.editor)
        if layer
    ]
    builds = [(layer.origin, _build_of(snapshot, layer, file)) for layer in layers]
    discovery = discover(
        snapshot, path, text, [build for _, build in builds], around.roots, interest, command
    )
    problems = [problem for layer in layers for problem in layer.problems] + discovery.problems
    builds.append((discovery.origin, discovery.build))
    origins = {"language": discovery.language_origin}

    def choose(
        name: str, from_build: str, default: Any, suits: Callable[[Any], bool] = lambda _: True
    ) -> Any:
        for value, origin in _candidates(layers, builds, name, from_build):
            if value is not None and value != () and suits(value):
                origins[name] = origin
                return value
        origins[name] = "the default"
        return default

    language = discovery.language

    def suits_language(targets: Sequence[Target]) -> bool:
        """Settings cover a whole project, in which another language may need another target."""
        is_demanded = bool(around.command_line and around.command_line.settings.targets)
        families = families_of(language) if language else set(Family)
        return is_demanded or any(target.family in families for target in targets)

    usual = NVPTX if language in (Language.CUDA, Language.D) else AMDGPU
    targets = choose("targets", "targets", (usual,), suits_language)
    compilers = _COMPILERS.get(language, (Compiler.CLANG_23, Compiler.CLANG_22, Compiler.NVCC))
    compiler = choose("compiler", "compiler", None, compilers.__contains__)
    if discovery.compiler_origin and origins["compiler"] == discovery.origin:
        origins["compiler"] = discovery.compiler_origin
    hosts = choose("hosts", "host", default_host())
    hosts = (hosts,) if isinstance(hosts, str) else hosts
    sdk = _sdk_choice(snapshot, layers, problems, origins)
    passes = []
    if language:
        if unmodelled := [flag for _, build in builds for flag in build.unmodelled]:
            raise FrontEndError(f"`{unmodelled[0]}` changes the ABI in a way that is not modelled")
        named_sdk = next((build.sdk for _, build in builds if build.sdk), None)
        for target in _usable(targets, language):
            dialect = _dialect(language, target)
            toolchain = Toolchain(
                target, _compiler(compiler, language, target), hosts[0], hosts[1:]
            )
            folders = (
                sdk_folders(snapshot, sdk, named_sdk, target) if language.is_single_source else ()
            )
            passes.append(Pass(toolchain, dialect, folders))

    # Of two `-I`s the first wins, and of two `-D`s the last.
    flags = [flag for _, build in builds for flag in build.search_flags]
    flags += [flag for _, build in reversed(builds) for flag in build.other_flags]
    origins["flags"] = ", ".join(o for o, b in builds if b.search_flags or b.other_flags)
    return Setup(
        language,
        tuple(passes),
        hosts,
        (*_fitting(flags, language), *discovery.extra_flags),
        discovery,
        {
            name: level
            for layer in layers[::-1]
            for name, level in (layer.settings.rules or {}).items()
        },
        any(layer.excludes(file) for layer in layers),
        choose("inlay_hints", "", True),
        origins,
        tuple(problems),
    )


def _candidates(
    layers: Sequence[Layer], builds: Sequence[tuple[str, Build]], name: str, from_build: str
) -> Iterator[tuple[Any, str]]:
    """A layer's setting, then what its flags imply, from the strongest layer down."""
    for index, (origin, build) in enumerate(builds):
        if index < len(layers):
            yield getattr(layers[index].settings, name), origin
        yield getattr(build, from_build, None), origin


def _build_of(snapshot: Snapshot, layer: Layer, file: Path) -> Build:
    words = list(layer.settings.flags or ())
    for pattern, flags in (layer.settings.path_flags or {}).items():
        if layer.matches([pattern], file):
            words += flags
    try:
        return translate_flags(snapshot, words, layer.folder)
    except (OSError, ValueError) as error:
        raise FrontEndError(f"{layer.origin}: cannot read a response file: {error}") from error


def _sdk_choice(
    snapshot: Snapshot, layers: Sequence[Layer], problems: list[str], origins: dict[str, str]
) -> str:
    for layer in layers:
        if not (choice := layer.settings.sdk):
            continue
        if choice not in ("auto", "none"):
            choice = os.path.normpath(layer.folder / Path(choice).expanduser())
            if not is_sdk(snapshot, choice):
                problems.append(f"{layer.origin}: `sdk`: no CUDA or HIP headers in {choice}")
                continue
        origins["sdk"] = layer.origin
        return choice
    origins["sdk"] = "the default"
    return "auto"


_COMPILERS: dict[Language | None, tuple[Compiler, ...]] = {
    Language.RUST: (Compiler.RUSTC, Compiler.RUSTC_LATEST, Compiler.RUSTC_1_95),
    Language.D: (Compiler.LDC_1_42, Compiler.LDC_1_30),
}


def _usable(targets: Sequence[Target], language: Language) -> list[Target]:
    usable = [target for target in targets if target.family in families_of(language)]
    if not usable:
        raise FrontEndError(f"{language.value} cannot be compiled for {targets[0].name}")
    return list(dict.fromkeys(usable))


def _dialect(language: Language, target: Target) -> Language:
    """HIP reaches NVIDIA's GPUs as CUDA, and CUDA the others as HIP."""
    if not language.is_single_source:
        return language
    return Language.CUDA if target.family is Family.NVPTX else Language.HIP


def _compiler(chosen: Compiler | None, language: Language, target: Target) -> Compiler:
    if language in _COMPILERS:
        return chosen or _COMPILERS[language][0]
    if target.family is not Family.NVPTX or not language.is_single_source:
        return Compiler.CLANG_22 if chosen is Compiler.CLANG_22 else Compiler.CLANG_23
    return chosen or (Compiler.NVCC if language is Language.CUDA else Compiler.CLANG_23)


def _fitting(flags: Sequence[str], language: Language | None) -> Iterator[str]:
    """Drops the flags that were meant for a project's other languages."""
    for previous, flag in pairwise(["", *flags]):
        if flag.startswith("-std=") and previous != "-include":
            is_for_cxx = "++" in flag
            if language is Language.OPENCL or is_for_cxx == (language is Language.C):
                continue
        if flag.startswith("-cl-std=") and language is not Language.OPENCL:
            continue
        yield flag
