"""Lists the source files in a folder, leaving out what is ignored or excluded."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_IGNORE_FILES = (".gitignore", ".ignore")
_Rules = list[tuple[str, "GitIgnoreSpec"]]  # Each with its folder, which ends in a separator.


class Listed(NamedTuple):
    path: str  # It starts as the folder's did.
    real_path: str


def files_in(snapshot: Snapshot, top: Path, suffixes: tuple[str, ...]) -> Iterator[Listed]:
    def walk(folder: Path, shown: Path, rules: _Rules) -> Iterator[Listed]:
        rules = rules + _rules_of(snapshot, folder)
        settings = nearest_settings(snapshot, folder / "any")
        excluding = settings if settings and settings.settings.exclude else None
        if (entries := snapshot.entries(str(folder), suffixes)) is None:
            raise OSError(f"{shown}: the folder cannot be read")
        start, shown_start = _start_of_paths(folder), _start_of_paths(shown)
        for name, kind in entries:
            path = start + name
            if kind is Kind.FOLDER:
                if not name.startswith(".") and not _is_ignored(path + os.sep, rules):
                    yield from walk(folder / name, shown / name, rules)
            elif kind is Kind.FILE or (name.lower().endswith(suffixes) and snapshot.is_file(path)):
                if not (rules and _is_ignored(path, rules)):
                    if not (excluding and excluding.excludes(Path(path))):
                        real = path if kind is Kind.FILE else snapshot.real_path(path)
                        yield Listed(shown_start + name, real)

    absolute = Path(snapshot.real_path(str(top.absolute())))
    marked = (
        f
        for f in (absolute, *absolute.parents)
        if snapshot.kind(str(f / ".git")) is not Kind.ABSENT
    )
    repository = next(marked, absolute)
    above = [folder for folder in absolute.parents[::-1] if folder.is_relative_to(repository)]
    inherited = [rule for folder in above for rule in _rules_of(snapshot, folder)]
    # The user asked for this folder, even if it is an ignored one.
    is_overridden = any(_is_ignored(_start_of_paths(absolute), [rule]) for rule in inherited)
    return walk(absolute, top, [] if is_overridden else inherited)


def _start_of_paths(folder: Path) -> str:
    """Returns what precedes the name of a file in the folder. Strings join faster than paths."""
    return str(folder / "x")[:-1]


def _rules_of(snapshot: Snapshot, folder: Path) -> _Rules:
    rules: _Rules = []
    for text in filter(None, (snapshot.read(str(folder / name)) for name in _IGNORE_FILES)):
        from pathspec import GitIgnoreSpec  # Slow to import.

        lines = text.decode("utf-8-sig", errors="surrogateescape").splitlines()
        rules.append((_start_of_paths(folder), GitIgnoreSpec.from_lines(lines)))
    return rules


def _is_ignored(path: str, rules: _Rules) -> bool:
    verdicts = (
        spec.check_file(path[len(folder) :].replace(os.sep, "/")).include
        for folder, spec in reversed(rules)
    )
    return bool(next((verdict for verdict in verdicts if verdict is not None), False))
