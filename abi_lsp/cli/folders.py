"""Lists the source files in a folder, leaving out what is ignored or excluded."""

import os
from collections.abc import Iterator
from pathlib import Path

from abi_lsp.languages.c_family.build.dialects import ALL_SUFFIXES
from abi_lsp.project.files import read_text
from abi_lsp.project.settings_file import nearest_settings

_IGNORE_FILES = (".gitignore", ".ignore")


def files_in(top: Path) -> Iterator[Path]:
    from pathspec import GitIgnoreSpec  # Slow to import, and not needed for single files.

    Rules = list[tuple[Path, GitIgnoreSpec]]

    def rules_of(folder: Path) -> Rules:
        files = [folder / name for name in _IGNORE_FILES if (folder / name).is_file()]
        return [(folder, GitIgnoreSpec.from_lines(read_text(f).splitlines())) for f in files]

    def is_ignored(path: Path, rules: Rules, suffix: str) -> bool:
        verdicts = (
            spec.check_file(path.relative_to(folder).as_posix() + suffix).include
            for folder, spec in reversed(rules)
        )
        return bool(next((verdict for verdict in verdicts if verdict is not None), False))

    def walk(folder: Path, shown: Path, rules: Rules) -> Iterator[Path]:
        rules = rules + rules_of(folder)
        settings = nearest_settings(folder / "any")
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path = folder / entry.name
            if entry.is_dir(follow_symlinks=False):
                if not entry.name.startswith(".") and not is_ignored(path, rules, "/"):
                    yield from walk(path, shown / entry.name, rules)
            elif entry.name.lower().endswith(ALL_SUFFIXES) and entry.is_file():
                if not is_ignored(path, rules, "") and not (settings and settings.excludes(path)):
                    yield shown / entry.name

    absolute = top.resolve()
    repository = next((f for f in (absolute, *absolute.parents) if (f / ".git").exists()), absolute)
    above = [folder for folder in absolute.parents[::-1] if folder.is_relative_to(repository)]
    inherited = [rule for folder in above for rule in rules_of(folder)]
    # The user asked for this folder, even if it is an ignored one.
    is_overridden = any(is_ignored(absolute, [rule], "/") for rule in inherited)
    return walk(absolute, top, [] if is_overridden else inherited)
