"""Finds and reads `abi-lsp.toml`."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.project.files import FileCache, read_text
from abi_lsp.project.settings import Settings, parse_settings

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

SETTINGS_NAME = "abi-lsp.toml"


class Layer(NamedTuple):
    """Settings with their origin."""

    settings: Settings
    origin: str
    folder: Path  # Relative paths and patterns start here.
    problems: tuple[str, ...] = ()

    def matches(self, patterns: Sequence[str], path: Path) -> bool:
        if not path.is_relative_to(self.folder):
            return False
        return _patterns(tuple(patterns)).match_file(path.relative_to(self.folder))

    def excludes(self, path: Path) -> bool:
        return bool(self.settings.exclude and self.matches(self.settings.exclude, path))


def nearest_settings(path: Path) -> Layer | None:
    candidates = (folder / SETTINGS_NAME for folder in path.parents)
    found = next((candidate for candidate in candidates if candidate.is_file()), None)
    return _layers(found) if found else None


def _load(path: Path) -> Layer:
    try:
        settings, problems = parse_settings(tomllib.loads(read_text(path)), str(path))
    except (OSError, tomllib.TOMLDecodeError) as error:
        settings, problems = Settings(), [f"{path}: {error}"]
    return Layer(settings, str(path), path.parent, tuple(problems))


_layers = FileCache(_load)


@cache
def _patterns(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most projects have no patterns.

    return GitIgnoreSpec.from_lines(patterns)
