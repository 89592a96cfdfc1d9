"""The files that a fix has to search, and those among them that it may change."""

import os
from collections import deque
from collections.abc import Hashable, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.resources import limits
from abi_lsp.resources.interruption import stop_if_requested
from abi_lsp.source.disk import Kind
from abi_lsp.source.edits import Refusal
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.writing import count_of_names

_HISTORIES = (".git", ".hg", ".svn", ".jj")
_DATABASES = ("compile_commands.json", "build/compile_commands.json", "compile_flags.txt")
_MARKERS = (*_HISTORIES, *_DATABASES, "abi-lsp.toml")
# A folder with one of these is searched too, but is not for that reason written to.
_BUILD_FILES = ("CMakeLists.txt", "Makefile", "meson.build", "Cargo.toml", "dub.json", "dub.sdl")


class Reach:
    """Everything that the user opened or named, and the outermost projects around it."""

    def __init__(self, snapshot: Snapshot, path: str, surroundings: Surroundings) -> None:
        self.snapshot = snapshot
        self.surroundings = surroundings
        self.path = path
        self._too_wide = {Path.home(), *Path.home().parents}

    @cached_property
    def files(self) -> list[str]:
        """One path for each file, of any suffix, hidden, ignored and excluded ones too.

        It is the path as given for the analysed file, and the real path for the others.
        """
        return [self.name_of(paths[0]) for paths in self._paths.values()]

    def name_of(self, path: str) -> str:
        """Returns the one path under which the file is listed and edited, hard links too."""
        identity = self.snapshot.identity(path)
        if identity == self.snapshot.identity(self.path):
            return self.path
        return self.snapshot.real_path(self._paths.get(identity, [path])[0])

    def paths_to(self, path: str) -> list[str]:
        """Returns every path by which the search came upon the file."""
        return self._paths.get(self.snapshot.identity(path), [])

    def text(self, path: str) -> bytes:
        """Returns the text of a file that may hold a use, and refuses if there is none."""
        if (text := self.snapshot.read(path)) is None:
            raise Refusal(f"{self.shown(path)} is too large or cannot be read")
        return text

    def refusal_at(self, path: str, offset: int, problem: str) -> Refusal:
        line = (self.snapshot.read(path) or b"").count(b"\n", 0, offset)
        return self.refusal_on_line(path, line, problem)

    def refusal_on_line(self, path: str, line: int, problem: str) -> Refusal:
        """Returns a refusal that names the place. `line` counts from 0."""
        return Refusal(f"{problem} ({self.shown(path)}:{line + 1})")

    def buffers_with(self, texts: Mapping[str, bytes]) -> dict[str, bytes]:
        """Returns the snapshot's buffers, with those texts in place of any for the same files."""
        identity = self.snapshot.identity
        replaced = set(map(identity, texts))
        kept = {p: text for p, text in self.snapshot.buffers.items() if identity(p) not in replaced}
        return kept | dict(texts)

    def shown(self, path: str) -> str:
        """Returns the path as a message gives it."""
        real = Path(self.snapshot.real_path(str(Path(path).parent)), Path(path).name)
        folder = next((each for each in self._own_folders if real.is_relative_to(each)), None)
        return str(real.relative_to(folder)) if folder else path

    def refuse_writing(self, path: str) -> None:
        """Refuses a file that is outside the project or excluded, under any of its names."""
        real, links = self.snapshot.real_path(path), count_of_names(path)
        is_alone = path == self.path and links < 2
        paths = {path, real, *([] if is_alone else self.paths_to(path))}
        names = set(map(self.snapshot.real_path, paths))
        if not all(any(map(Path(name).is_relative_to, self._own_folders)) for name in names):
            raise Refusal(f"{real} is outside the project")
        if len(names) < links:
            raise Refusal(f"{self.shown(path)} has a hard link outside the project")
        if any(map(self._is_excluded, map(Path, paths | names))):
            raise Refusal(f"{self.shown(path)} is excluded by the settings")

    def _is_excluded(self, path: Path) -> bool:
        """Settings in an excluded folder do not undo the exclusion."""
        layers = [self.surroundings.command_line, self.surroundings.editor]
        layers += (nearest_settings(self.snapshot, folder / path.name) for folder in path.parents)
        return any(
            layer._replace(folder=Path(folder)).excludes(path)
            for layer in filter(None, layers)
            for folder in (layer.folder, self.snapshot.real_path(str(layer.folder)))
        )

    @cached_property
    def _own_folders(self) -> list[Path]:
        """Real paths, the widest first."""
        file = Path(self.path)
        project = self._outermost_project(file.parent)
        # A home folder that merely is the current one counts only if nothing marks a project.
        opened = [
            folder
            for folder in map(Path, self.surroundings.roots)
            if folder not in self._too_wide
            or (not project and folder == Path.home() and folder in file.parents)
        ]
        is_held = project or any(map(file.is_relative_to, opened))
        folders = [*opened, *([] if is_held else [file.parent]), *filter(None, [project])]
        return sorted({Path(self.snapshot.real_path(str(folder))) for folder in folders})

    def _outermost_project(self, folder: Path, markers: Sequence[str] = _MARKERS) -> Path | None:
        for each in (*reversed(folder.parents), folder):
            marks = (self.snapshot.kind(str(each / marker)) for marker in markers)
            if each not in self._too_wide and any(mark is not Kind.ABSENT for mark in marks):
                return each
        return None

    @cached_property
    def _paths(self) -> dict[Hashable, list[str]]:
        found: dict[Hashable, list[str]] = {}
        for path in self._walk():
            paths = found.setdefault(self.snapshot.identity(path), [])
            paths += [path] * (path not in paths)
            if len(found) > limits.WORKSPACE_FILES:
                raise Refusal(f"more than {limits.WORKSPACE_FILES:,} files would need a search")
        return found

    def _walk(self) -> Iterator[str]:
        snapshot = self.snapshot
        around = [
            self._outermost_project(each, _MARKERS + _BUILD_FILES) for each in self._own_folders
        ]
        pending = deque(map(str, (*filter(None, around), *self._own_folders)))
        too_wide = {Path(snapshot.real_path(str(folder))) for folder in self._too_wide}
        home = Path(snapshot.real_path(str(Path.home())))
        seen: set[Hashable] = set()
        while pending:
            stop_if_requested()
            if (identity := snapshot.identity(folder := pending.popleft())) in seen:
                continue
            seen.add(identity)
            if (entries := snapshot.entries(folder)) is None and snapshot.is_folder(folder):
                raise Refusal(f"the folder {self.shown(folder)} cannot be read")
            is_flat = Path(folder) in too_wide and Path(folder) != home
            for name, listed in entries or ():
                path = f"{folder.rstrip(os.sep)}{os.sep}{name}"
                kind = snapshot.kind(path) if listed is Kind.LINK else listed
                if kind is Kind.FILE:
                    yield path
                elif kind is not Kind.FOLDER or name in _HISTORIES or is_flat:
                    continue
                elif listed is Kind.FOLDER:
                    pending.appendleft(path)  # Before any link to it.
                elif Path(snapshot.real_path(path)) not in too_wide:
                    pending.append(path)
        yield from filter(
            snapshot.is_file, (self.path, *self.surroundings.named, *snapshot.buffers)
        )
