"""Decides how a file is to be read: its language, toolchains and flags, each with its origin."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.builds import Builds, Discovery, Inquiry, Interest, Pass, RunTimeBuild
from abi_lsp.languages.commands.translation import translate_flags
from abi_lsp.languages.flags import Build, Scope
from abi_lsp.languages.passes import Stack, passes_of
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.project.sdks import is_sdk
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.project.wrappers import Wrapper
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.rules import RULES
from gpu_abi.rules.finding import Severity


class Setup(NamedTuple):
    language: Language | None  # None if the file is not GPU code.
    passes: tuple[Pass, ...]
    hosts: tuple[str, ...]
    discovery: Discovery
    severities: Mapping[str, Severity | None]
    is_excluded: bool
    has_inlay_hints: bool
    origins: Mapping[str, str]
    problems: tuple[str, ...]
    wrappers: tuple[Wrapper, ...] = ()

    @property
    def severities_across_files(self) -> Mapping[str, Severity | None]:
        return dict.fromkeys(RULES) if self.is_excluded else self.severities


def find_setup(
    snapshot: Snapshot,
    rules: Builds,
    path: str,
    text: bytes,
    around: Surroundings,
    interest: Interest,
    run_time: RunTimeBuild | None = None,
) -> Setup:
    inquiry = inquiry_about(snapshot, path, text, around, interest)
    if run_time:
        inquiry = inquiry._replace(run_time=_run_time_build(snapshot, run_time, Path(path)))
    return setup_from(rules, inquiry, around, rules.discover(inquiry), run_time)


def inquiry_about(
    snapshot: Snapshot, path: str, text: bytes, around: Surroundings, interest: Interest
) -> Inquiry:
    given = [_build_of(snapshot, layer, Path(path)) for layer in around.layers_for(snapshot, path)]
    return Inquiry(snapshot, path, text, interest, given, around.roots)


def setup_from(
    rules: Builds,
    inquiry: Inquiry,
    around: Surroundings,
    discovery: Discovery,
    run_time: RunTimeBuild | None = None,
) -> Setup:
    """Puts the settings over what the project's own files say."""
    snapshot, file = inquiry.snapshot, Path(inquiry.path)
    layers = around.layers_for(snapshot, inquiry.path)
    given = [(layer.origin, build) for layer, build in zip(layers, inquiry.given, strict=True)]
    problems = [problem for layer in layers for problem in layer.problems] + [*discovery.problems]
    origins = {"language": discovery.language_origin}
    sdk = _sdk_choice(snapshot, layers, problems, origins)
    sdk = "none" if run_time and not run_time.needs_sdk else sdk
    is_demanded = bool(around.command_line and around.command_line.settings.targets)
    stacks = [
        Stack(rules, language, layers, [*given, (discovery.origin, build)], is_demanded)
        for language, build in [(discovery.language, discovery.build), *discovery.other_builds]
    ]
    passes = passes_of(snapshot, stacks, sdk, discovery.extra_flags, problems)
    return Setup(
        discovery.language,
        passes,
        stacks[0].hosts,
        discovery,
        {
            name: level
            for layer in layers[::-1]
            for name, level in (layer.settings.rules or {}).items()
        },
        any(layer.excludes(file) for layer in layers),
        stacks[0].choose("inlay_hints", "", True),
        origins | stacks[0].origins,
        tuple(dict.fromkeys(problems)),
        tuple(each for layer in layers for each in layer.settings.wrappers or ()),
    )


def _build_of(snapshot: Snapshot, layer: Layer, file: Path) -> Build:
    words = list(layer.settings.flags or ())
    for pattern, flags in (layer.settings.path_flags or {}).items():
        if layer.matches([pattern], file):
            words += flags
    try:
        return translate_flags(snapshot, words, layer.folder, layer.settings.target_flags or {})
    except (OSError, ValueError) as error:
        raise FrontEndError(f"{layer.origin}: cannot read the flags: {error}") from error


def _run_time_build(snapshot: Snapshot, given: RunTimeBuild, file: Path) -> Build:
    try:
        build = translate_flags(snapshot, given.words, file.parent)
    except (OSError, ValueError) as error:
        raise FrontEndError(f"cannot read the host's options: {error}") from error
    build.language = given.language or build.language
    build.doubts += ((doubt, Scope()) for doubt in given.doubts)
    return build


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
