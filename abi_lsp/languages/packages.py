"""Builds for a language whose package manager has manifests, as Cargo and dub do."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from abi_lsp.languages.builds import Builds, Discovery, Inquiry, Pass, Screen
from abi_lsp.languages.flags import Build, flags_of_compiler
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.support import compilers_of
from gpu_abi.model.targets import Compiler, Target

Table = dict[str, Any]


class Manifest(NamedTuple):
    """A package manager's file. A broken one has an empty table."""

    path: Path
    table: Table
    problem: str = ""


@dataclass(frozen=True)
class PackageBuilds(Builds):
    language: Language
    usual_target: Target
    discover_build: Callable[[Inquiry], Discovery]
    screen_for: Callable[[Inquiry], Screen | None] = lambda _: None

    def discover(self, inquiry: Inquiry) -> Discovery:
        return self.discover_build(inquiry)

    def screen(self, inquiry: Inquiry) -> Screen | None:
        return self.screen_for(inquiry)

    def likely_language(self, path: str, text: bytes) -> Language:
        return self.language

    def default_target(self, language: Language) -> Target:
        return self.usual_target

    def completed(self, snapshot: Snapshot, each: Pass, builds: Sequence[Build]) -> Pass:
        own = flags_of_compiler(self.language, builds, each.toolchain.target)
        return each._replace(device=each.device._replace(flags=(*each.device.flags, *own)))

    @property
    def compilers(self) -> Sequence[Compiler]:
        return compilers_of(self.language, self.usual_target.family)


def table_at(value: object, *keys: str) -> Table:
    """Returns the table that the keys lead to, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def joined(folder: Path, relative: object) -> str:
    """Returns the joined path. Cargo and dub resolve `..` without following links."""
    return os.path.normpath(folder / str(relative).replace("\0", ""))
