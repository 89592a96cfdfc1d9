"""Finds `compile_commands.json` or `compile_flags.txt`, and a file's command in it."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.build.flags import (
    Build,
    split_words,
    translate_command,
    translate_flags,
)
from abi_lsp.project.files import FileCache, read_text

COMMANDS_NAME = "compile_commands.json"
FLAGS_NAME = "compile_flags.txt"


class _Entry(NamedTuple):
    folder: Path
    command: str | list[str]


class Database(NamedTuple):
    path: Path
    entries: dict[str, _Entry]  # By real path.
    common_flags: list[str] | None = None  # Of `compile_flags.txt`, which has no entries.
    problem: str | None = None

    def lists(self, path: str) -> bool:
        return self.common_flags is not None or os.path.realpath(path) in self.entries

    def build_of(self, path: str) -> Build:
        """Raises ValueError or OSError for a command that cannot be read."""
        if self.common_flags is not None:
            return translate_flags(self.common_flags, self.path.parent)
        folder, command = self.entries[os.path.realpath(path)]
        words = split_words(command) if isinstance(command, str) else command
        return translate_command(words, folder)

    def nearest(self, path: str, suffixes: tuple[str, ...]) -> str | None:
        """The listed file of a like kind that shares most of its path with this one."""
        real = os.path.realpath(path)
        alike = (listed for listed in self.entries if listed.endswith(suffixes))
        return max(alike, key=lambda listed: shared_folders(listed, real), default=None)


def find_databases(path: Path) -> list[Database]:
    """Those of the nearest folder that has any, itself or in a build folder."""
    for folder in path.parents:
        if found := [_databases(place) for place in _places(folder) if place.is_file()]:
            return found
    return []


def shared_folders(one: str, other: str) -> int:
    return os.path.commonprefix([one, other]).count(os.sep)  # noqa: RUF071 - counts whole folders


def _places(folder: Path) -> Iterator[Path]:
    yield folder / COMMANDS_NAME
    yield folder / FLAGS_NAME
    for build in _subfolders(folder):
        if "build" in build.name.lower() or build.name == "out":
            yield build / COMMANDS_NAME
            for configuration in _subfolders(build)[:_MAX_CONFIGURATIONS]:
                yield configuration / COMMANDS_NAME
                if configuration.name == "build":
                    yield from (inner / COMMANDS_NAME for inner in _subfolders(configuration))


_MAX_CONFIGURATIONS = 50


def _list_subfolders(folder: Path) -> list[Path]:
    try:
        return sorted(Path(entry.path) for entry in os.scandir(folder) if entry.is_dir())
    except OSError:
        return []


def _load(path: Path) -> Database:
    try:
        if path.name == FLAGS_NAME:
            lines = map(str.strip, read_text(path).splitlines())
            return Database(path, {}, [line for line in lines if line])
        entries: dict[str, _Entry] = {}
        for entry in json.loads(read_text(path)):
            folder = path.parent / entry["directory"]
            command = list(map(str, entry.get("arguments") or ())) or str(entry["command"])
            entries.setdefault(os.path.realpath(folder / entry["file"]), _Entry(folder, command))
    except KeyError as error:
        return Database(path, {}, problem=f"{path}: an entry has no {error}")
    except (OSError, ValueError, TypeError, AttributeError) as error:
        return Database(path, {}, problem=f"{path}: not a compilation database: {error}")
    return Database(path, entries)


_subfolders = FileCache(_list_subfolders)
_databases = FileCache(_load)
