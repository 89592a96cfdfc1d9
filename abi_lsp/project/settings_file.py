"""Finds and reads `abi-lsp.toml`."""

import tomllib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.project.settings import Settings, parse_settings
from abi_lsp.source.derived import derived
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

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

    @property
    def has_patterns(self) -> bool:
        return bool(self.settings.exclude or self.settings.path_flags)

    def patterns_matching(self, path: Path) -> tuple[bool, ...]:
        """Returns a value that is equal for two files only if they get the same settings."""
        flagged = (self.matches([pattern], path) for pattern in self.settings.path_flags or ())
        return self.excludes(path), *flagged

    def excludes(self, path: Path) -> bool:
        return bool(self.settings.exclude and self.matches(self.settings.exclude, path))


def nearest_settings(snapshot: Snapshot, path: Path) -> Layer | None:
    return _settings_around(snapshot, path.parent) if path != path.parent else None


@derived(capacity=1024)
def _settings_around(snapshot: Snapshot, folder: Path) -> Layer | None:
    return _settings_in(snapshot, folder) or nearest_settings(snapshot, folder)


def _settings_in(snapshot: Snapshot, folder: Path) -> Layer | None:
    path = str(folder / SETTINGS_NAME)
    is_link = Path(snapshot.real_path(path)) != Path(snapshot.real_path(str(folder)), SETTINGS_NAME)
    if snapshot.kind(path) is Kind.ABSENT and not is_link:
        return None
    try:
        settings, problems = parse_settings(tomllib.loads(snapshot.read_text(path)), path)
        for patterns in filter(None, (settings.exclude, settings.path_flags)):
            _patterns(tuple(patterns))
    except (OSError, ValueError, RecursionError) as error:
        reason = error.strerror if isinstance(error, OSError) else error
        settings, problems = Settings(), [f"{path}: {reason}"]
    return Layer(settings, path, folder, tuple(problems))


@cache
def _patterns(patterns: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Slow to import, and most projects have no patterns.

    return GitIgnoreSpec.from_lines(patterns)
