"""Finds the top of a project, and lists its source files."""

import os
from collections.abc import Sequence
from pathlib import Path

from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot

_ROOT_MARKERS = ("abi-lsp.toml", ".git", ".hg")
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "CMakeFiles"}


def project_root(
    snapshot: Snapshot, path: str, opened: Sequence[str], build_root: Path | None
) -> str:
    """Returns the nearest folder with settings, a repository or a build of its own.

    Failing that, the widest one that the user opened, and then the file's own.
    """
    too_wide = too_wide_folders()
    folders = [folder for folder in Path(path).parents if str(folder) not in too_wide]
    for folder in folders:
        markers = (snapshot.kind(f"{folder}{os.sep}{name}") for name in _ROOT_MARKERS)
        if folder == build_root or any(kind is not Kind.ABSENT for kind in markers):
            return str(folder)
    real = set(map(snapshot.real_path, opened))
    inside = (name for name in map(str, reversed(folders)) if snapshot.real_path(name) in real)
    return next(inside, str(Path(path).parent))


@derived(capacity=16)
def source_files(snapshot: Snapshot, root: str, suffixes: tuple[str, ...]) -> list[str]:
    """Returns the files with those suffixes, sorted. Hidden and linked folders are left out."""
    too_wide = too_wide_folders()
    files: list[str] = []
    folders = [root]
    for folder in folders:
        for name, kind in snapshot.entries(folder, suffixes) or ():
            path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
            if kind is Kind.FOLDER:
                if name[0] != "." and name not in _SKIPPED_FOLDERS and folder not in too_wide:
                    folders.append(path)
            elif kind is Kind.FILE or (name.lower().endswith(suffixes) and snapshot.is_file(path)):
                files.append(path)
        if len(files) + len(folders) > limits.WORKSPACE_FILES:
            break
    return sorted(files)


def too_wide_folders() -> set[str]:
    """Returns the home folder and those above it, which hold many projects."""
    return set(map(str, (Path.home(), *Path.home().parents)))
