"""Finds `compile_commands.json` or `compile_flags.txt`, and a file's command in it."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.commands.translation import translate_command, translate_flags
from abi_lsp.languages.commands.words import split_command
from abi_lsp.languages.flags import Build
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

COMMANDS_NAME = "compile_commands.json"
FLAGS_NAME = "compile_flags.txt"
_MAX_CONFIGURATIONS = 50


class Entry(NamedTuple):
    file: str
    folder: Path
    command: str | list[str]

    @property
    def words(self) -> list[str]:
        return split_command(self.command) if isinstance(self.command, str) else self.command

    def build(self, snapshot: Snapshot) -> Build:
        """Raises ValueError or OSError for a command that cannot be read."""
        return translate_command(snapshot, self.words, self.folder)


class Database(NamedTuple):
    path: Path
    entries: Mapping[str, list[Entry]] = {}  # By the file's name, without its folder.
    common_flags: list[str] | None = None  # Of `compile_flags.txt`, which has no entries.
    problem: str | None = None

    def entries_for(self, snapshot: Snapshot, path: str) -> list[Entry]:
        real = snapshot.real_path(path)
        names = dict.fromkeys(Path(each).name for each in (path, real))
        named = (entry for name in names for entry in self.entries.get(name, ()))
        found = [entry for entry in named if snapshot.real_path(entry.file) == real]
        if found or is_included_only(path):
            return found
        return _by_real_path(snapshot, self.path).get(real, [])  # A link may have another name.

    def builds_of(self, snapshot: Snapshot, path: str) -> list[Build]:
        """Returns the file's different builds. Raises ValueError or OSError for a bad command."""
        if self.common_flags is not None:
            return [translate_flags(snapshot, self.common_flags, self.path.parent)]
        entries = self.entries_for(snapshot, path)
        if len(entries) > 1:  # Tools that watch a build also record the driver's own calls.
            entries = [entry for entry in entries if "-cc1" not in entry.words[:2]] or entries
        builds = (entry.build(snapshot) for entry in entries)
        return list({repr(build): build for build in builds}.values())

    def nearest(self, snapshot: Snapshot, path: str, suffixes: tuple[str, ...]) -> str | None:
        """Returns the listed file with such a suffix that shares most folders with this one."""
        real = snapshot.real_path(path)
        alike = (each for each in _by_real_path(snapshot, self.path) if each.endswith(suffixes))
        return max(alike, key=lambda listed: shared_folders(listed, real), default=None)


def find_databases(snapshot: Snapshot, path: Path) -> tuple[Path | None, list[Database]]:
    """Returns the nearest folder that has any, itself or in a build folder, and its databases."""
    for folder in path.parents:
        if found := _databases_of(snapshot, folder):
            return folder, found
    return None, []


def shared_folders(one: str, other: str) -> int:
    return os.path.commonprefix([one, other]).count(os.sep)  # noqa: RUF071 - counts whole folders


@derived(capacity=1024)
def _databases_of(snapshot: Snapshot, folder: Path) -> list[Database]:
    places = _places(snapshot, folder)
    return [load(snapshot, place) for place in places if snapshot.is_file(str(place))]


def _places(snapshot: Snapshot, folder: Path) -> Iterator[Path]:
    def subfolders(parent: Path, containing: str = "") -> list[Path]:
        return [parent / name for name in snapshot.subfolders(str(parent), containing)]

    yield folder / COMMANDS_NAME
    yield folder / FLAGS_NAME
    for build in sorted([*subfolders(folder, "build"), folder / "out"]):
        yield build / COMMANDS_NAME
        for configuration in subfolders(build)[:_MAX_CONFIGURATIONS]:
            yield configuration / COMMANDS_NAME
            if configuration.name == "build":
                yield from (inner / COMMANDS_NAME for inner in subfolders(configuration))


@derived(capacity=64)
def load(snapshot: Snapshot, path: Path) -> Database:
    entries = defaultdict(list)
    try:
        text = snapshot.read_text(str(path))
        if path.name == FLAGS_NAME:
            return Database(path, {}, list(filter(None, map(str.strip, text.splitlines()))))
        for entry in json.loads(text):
            folder = path.parent / entry["directory"]
            command = list(map(str, entry.get("arguments") or ())) or str(entry["command"])
            file = folder / entry["file"]
            entries[file.name].append(Entry(str(file), folder, command))
    except KeyError as error:
        return Database(path, problem=f"{path}: an entry has no {error}")
    except (OSError, ValueError, TypeError, AttributeError) as error:
        return Database(path, problem=f"{path}: not a compilation database: {error}")
    return Database(path, dict(entries))


@derived(capacity=64)
def _by_real_path(snapshot: Snapshot, database: Path) -> dict[str, list[Entry]]:
    found = defaultdict(list)
    for entries in load(snapshot, database).entries.values():
        for entry in entries:
            found[snapshot.real_path(entry.file)].append(entry)
    return dict(found)
