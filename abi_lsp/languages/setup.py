"""Decides how a file is to be read: its language, toolchains and flags, each with its origin."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.languages.builds import Builds, Discovery, Inquiry, Interest
from abi_lsp.languages.flags import Build, translate_flags
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.project.sdks import is_sdk, sdk_folders
from abi_lsp.project.settings import default_host
from abi_lsp.project.settings_file import Layer, nearest_settings
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.support import families_of
from gpu_abi.model.targets import Family, Target, Toolchain
from gpu_abi.rules.finding import Severity


class Pass(NamedTuple):
    toolchain: Toolchain
    language: Language
    sdk_folders: tuple[str, ...] | None  # Empty for the stand-ins, and None if none is needed.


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
    rules: Builds,
    path: str,
    text: bytes,
    around: Surroundings,
    interest: Interest,
) -> Setup:
    file = Path(path)
    layers = list(
        filter(None, (around.command_line, nearest_settings(snapshot, file), around.editor))
    )
    builds = [(layer.origin, _build_of(snapshot, layer, file)) for layer in layers]
    given = [build for _, build in builds]
    discovery = rules.discover(Inquiry(snapshot, path, text, interest, given, around.roots))
    problems = [problem for layer in layers for problem in layer.problems] + [*discovery.problems]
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

    usual = (rules.default_target(language),) if language else ()
    targets = choose("targets", "targets", usual, suits_language)
    compiler = choose("compiler", "compiler", None, rules.compilers.__contains__)
    hosts = choose("hosts", "host", default_host())
    hosts = (hosts,) if isinstance(hosts, str) else hosts
    sdk = _sdk_choice(snapshot, layers, problems, origins)
    passes = []
    if language:
        if unmodelled := [flag for _, build in builds for flag in build.unmodelled]:
            raise FrontEndError(f"`{unmodelled[0]}` changes the ABI in a way that is not modelled")
        named_sdk = next((build.sdk for _, build in builds if build.sdk), None)
        for target in _usable(targets, language):
            dialect, usable = rules.for_target(language, target, compiler)
            toolchain = Toolchain(target, usable, hosts[0], hosts[1:])
            needs_sdk = language.is_single_source
            folders = sdk_folders(snapshot, sdk, named_sdk, target) if needs_sdk else None
            passes.append(Pass(toolchain, dialect, folders))

    # Of two `-I`s the first wins, and of two `-D`s the last.
    flags = [flag for _, build in builds for flag in build.search_flags]
    flags += [flag for _, build in reversed(builds) for flag in build.other_flags]
    origins["flags"] = ", ".join(o for o, b in builds if b.search_flags or b.other_flags)
    return Setup(
        language,
        tuple(passes),
        hosts,
        (*(rules.fitting_flags(flags, language) if language else ()), *discovery.extra_flags),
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
    """Yields a layer's setting, then what its flags imply, from the strongest layer down."""
    for index, (origin, build) in enumerate(builds):
        if index < len(layers):
            yield getattr(layers[index].settings, name), origin
        yield getattr(build, from_build, None), build.origins.get(from_build, origin)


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


def _usable(targets: Sequence[Target], language: Language) -> list[Target]:
    usable = [target for target in targets if target.family in families_of(language)]
    if not usable:
        raise FrontEndError(f"{language.value} cannot be compiled for {targets[0].name}")
    return list(dict.fromkeys(usable))
