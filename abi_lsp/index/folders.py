"""Lists the source files in a folder, leaving out what is ignored or excluded."""

from collections.abc import Iterator
from pathlib import Path

from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

_IGNORE_FILES = (".gitignore", ".ignore")


def files_in(snapshot: Snapshot, top: Path, suffixes: tuple[str, ...]) -> Iterator[Path]:
    from pathspec import GitIgnoreSpec  # Slow to import, and not needed for single files.

    Rules = list[tuple[Path, GitIgnoreSpec]]

    def rules_of(folder: Path) -> Rules:
        texts = filter(None, (snapshot.read(str(folder / name)) for name in _IGNORE_FILES))
        lines = (text.decode("utf-8-sig", errors="surrogateescape").splitlines() for text in texts)
        return [(folder, GitIgnoreSpec.from_lines(each)) for each in lines]

    def is_ignored(path: Path, rules: Rules, suffix: str) -> bool:
        verdicts = (
            spec.check_file(path.relative_to(folder).as_posix() + suffix).include
            for folder, spec in reversed(rules)
        )
        return bool(next((verdict for verdict in verdicts if verdict is not None), False))

    def walk(folder: Path, shown: Path, rules: Rules) -> Iterator[Path]:
        rules = rules + rules_of(folder)
        settings = nearest_settings(snapshot, folder / "any")
        if (entries := snapshot.entries(str(folder), suffixes)) is None:
            raise OSError(f"{shown}: the folder cannot be read")
        for entry in entries:
            path = folder / entry.name
            if entry.kind is Kind.FOLDER:
                if not entry.name.startswith(".") and not is_ignored(path, rules, "/"):
                    yield from walk(path, shown / entry.name, rules)
            elif entry.name.lower().endswith(suffixes) and snapshot.is_file(str(path)):
                if not is_ignored(path, rules, "") and not (settings and settings.excludes(path)):
                    yield shown / entry.name

    absolute = Path(snapshot.real_path(str(top.absolute())))
    marked = (
        f
        for f in (absolute, *absolute.parents)
        if snapshot.kind(str(f / ".git")) is not Kind.ABSENT
    )
    repository = next(marked, absolute)
    above = [folder for folder in absolute.parents[::-1] if folder.is_relative_to(repository)]
    inherited = [rule for folder in above for rule in rules_of(folder)]
    # The user asked for this folder, even if it is an ignored one.
    is_overridden = any(is_ignored(absolute, [rule], "/") for rule in inherited)
    return walk(absolute, top, [] if is_overridden else inherited)
