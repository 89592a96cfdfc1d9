"""The source files of a project, for when no build system says where its headers are."""

import os
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from abi_lsp.languages.c_family.build.dialects import C_FAMILY_SUFFIXES, OPENCL_SUFFIXES
from abi_lsp.project.files import stamp
from abi_lsp.resources import limits

_ROOT_MARKERS = ("abi-lsp.toml", ".git", ".hg", "compile_commands.json", "compile_flags.txt")
_SKIPPED_FOLDERS = {"node_modules", "__pycache__", "CMakeFiles"}
_MIN_LIFETIME = 2.0


class Workspace:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._expiry = float("inf")

    @cached_property
    def files(self) -> list[str]:
        started = time.monotonic()
        found = sorted(p for p in self.every_file() if p.lower().endswith(C_FAMILY_SUFFIXES))
        # A large tree is listed again less often, so that it never takes much of the time.
        self._expiry = started + _MIN_LIFETIME + 50 * (time.monotonic() - started)
        return found

    @cached_property
    def has_gpu_sources(self) -> bool:
        return any(path.endswith((".hip", ".cu", *OPENCL_SUFFIXES)) for path in self.files)

    def every_file(self) -> Iterator[str]:
        def walk() -> Iterator[str]:
            for folder, subfolders, names in os.walk(self.root):
                wanted = (n for n in subfolders if n[0] != "." and n not in _SKIPPED_FOLDERS)
                subfolders[:] = [] if folder in too_wide else wanted
                yield from (f"{folder}{os.sep}{name}" for name in names)

        too_wide = set(map(str, (Path.home(), *Path.home().parents)))
        return islice(walk(), limits.WORKSPACE_FILES)

    def named(self, name: str) -> Sequence[str]:
        return self._by_name.get(name, ())

    @property
    def is_outdated(self) -> bool:
        return time.monotonic() > self._expiry

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for path in self.files:
            index[path.rpartition(os.sep)[2]].append(path)
        return index


def workspace_of(path: Path, roots: Sequence[str]) -> Workspace:
    root = project_root(path, roots)
    if root not in _workspaces or _workspaces[root].is_outdated:
        _workspaces[root] = Workspace(root)
    return _workspaces[root]


def project_root(path: Path, roots: Sequence[str]) -> Path:
    """The nearest marked folder, else the widest that the user opened, else the file's own."""
    too_wide = {Path.home(), *Path.home().parents}
    folders = [folder for folder in path.parents if folder not in too_wide]
    marked = (f for f in folders if any(stamp(f"{f}{os.sep}{name}") for name in _ROOT_MARKERS))
    opened = (folder for folder in reversed(folders) if str(folder) in roots)
    return next(marked, None) or next(opened, path.parent)


_workspaces: dict[Path, Workspace] = {}
