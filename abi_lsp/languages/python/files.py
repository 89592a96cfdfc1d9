"""Finds the project's other files: imported modules, likely callers, and texts read at run time."""

import os
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath
from typing import NamedTuple

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.python.syntax import File, parsed
from abi_lsp.project.named_files import files_named, sources_of
from abi_lsp.project.workspace import project_root, too_wide_folders
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.disk import Kind
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import Text
from gpu_abi.model.source import Span

_INSTALLED = {"site-packages", "dist-packages", "node_modules", "__pycache__"}
_ENVIRONMENT_MARKS = {"pyvenv.cfg", "conda-meta"}


class _Folder(NamedTuple):
    texts: dict[str, bytes]
    subfolders: list[str]
    paths_by_word: dict[bytes, list[str]]  # Filled as words are asked for.


class Files:
    def __init__(self, request: HostRequest) -> None:
        self._snapshot, self._roots = request.snapshot, request.surroundings.roots
        self.analysed = File(request.path, request.text, is_analysed=True)
        self._loaded = {self._snapshot.real_path(request.path): self.analysed}
        self._modules: dict[str, File | None] = {}

    def real_path(self, file: File) -> str:
        return self._snapshot.real_path(file.path) if file is self.analysed else file.path

    def module(self, stem: str) -> File | None:
        """Returns the module or the package's `__init__.py` for a path without a suffix."""
        if stem not in self._modules:
            paths = (f"{stem}{os.sep}__init__.py", f"{stem}.py")
            self._modules[stem] = next(filter(None, map(self._file, paths)), None)
        return self._modules[stem]

    def has_module(self, stem: str) -> bool:
        return self._snapshot.is_file(f"{stem}.py") or self._snapshot.is_folder(stem)

    def top_module(self, name: str, importer: File) -> str | None:
        """Returns the path without a suffix that an absolute import's first name leads to."""
        folders = PurePath(self.real_path(importer)).parents
        for folder in map(str, folders):
            # Only a script finds its siblings so, and a script is seldom in a package.
            if not self._snapshot.is_file(f"{folder}{os.sep}__init__.py"):
                for stem in (f"{folder}{os.sep}{name}", f"{folder}{os.sep}src{os.sep}{name}"):
                    if self.has_module(stem):
                        return stem
                if not f"{folder}{os.sep}".startswith(f"{self._root}{os.sep}") or (
                    folder == self._root
                ):
                    break
        sibling = str(folders[0] / name)
        return sibling if self._snapshot.is_file(f"{sibling}.py") else None

    def mentioning(self, name: str, owners: tuple[str, ...], near: File) -> Iterator[File]:
        """Yields the nearest other files that spell the name and one of its owners' names."""
        word, own = name.encode(), self.real_path(near)
        found = []
        for folder in self._folders:
            if (paths := folder.paths_by_word.get(word)) is None:
                paths = [path for path, text in folder.texts.items() if word in text]
                folder.paths_by_word[word] = paths
            for path in paths:
                if path != own and any(each.encode() in folder.texts[path] for each in owners):
                    found.append(path)
        found.sort(key=lambda path: (-len(os.path.commonpath((path, own))), path))
        if near is not self.analysed and self.analysed.root.offsets_of(name):
            yield self.analysed
        yield from filter(None, map(self._file, found[: limits.PYTHON_CALLING_FILES]))

    def texts_named(self, name: bytes) -> list[Text]:
        """Returns the contents of each file that the name, which may have holes, may stand for."""
        path = os.fsdecode(name)
        if PurePath(path).is_absolute() and self._snapshot.is_file(path):
            paths = [self._snapshot.real_path(path)]
        else:
            paths = files_named(self._snapshot, self.analysed.path, self._roots, name)
        if len(paths) > limits.PYTHON_NAMED_FILES:
            return []
        texts = ((path, self._snapshot.read(path)) for path in paths)
        return [Text.of(text, Span(path, 0, len(text))) for path, text in texts if text is not None]

    def sources_of(self, built: bytes) -> list[str]:
        return sources_of(self._snapshot, self.analysed.path, self._roots, built)

    def _file(self, path: str) -> File | None:
        if not self._snapshot.is_file(path):
            return None
        real = self._snapshot.real_path(path)
        if real not in self._loaded and (text := self._snapshot.read(real)) is not None:
            self._loaded[real] = parsed(real, text)
        return self._loaded.get(real)

    @cached_property
    def _root(self) -> str:
        """It holds the whole package, even if only one file was named."""
        root = PurePath(project_root(self._snapshot, self.analysed.path, self._roots, None))
        while root.name and self._snapshot.is_file(str(root.parent / "__init__.py")):
            root = root.parent
        return self._snapshot.real_path(str(root))

    @cached_property
    def _folders(self) -> list[_Folder]:
        found, paths, size = [], [self._root], 0
        is_too_wide, own = self._root in too_wide_folders(), self.real_path(self.analysed)
        for path in paths:
            left_out = own if os.path.dirname(own) == path else ""  # noqa: PTH120
            found.append(folder := _folder(self._snapshot, path, left_out))
            paths += [] if is_too_wide else folder.subfolders
            if (size := size + len(folder.texts) + 1) > limits.PYTHON_SEARCHED_FILES:
                break
        return found


@derived(capacity=limits.PYTHON_SEARCHED_FILES)
def _folder(snapshot: Snapshot, path: str, left_out: str) -> _Folder:
    """The file that is being edited is left out, so that the result outlasts each edit."""
    entries = snapshot.entries(path, (".py", "pyvenv.cfg")) or []
    folder = _Folder({}, [], {})
    for name, kind in entries if _ENVIRONMENT_MARKS.isdisjoint(e.name for e in entries) else ():
        inside = f"{path.rstrip(os.sep)}{os.sep}{name}"
        if kind is Kind.FOLDER and name[0] != "." and name not in _INSTALLED:
            folder.subfolders.append(inside)
        elif kind is Kind.FILE and inside != left_out:
            folder.texts[inside] = snapshot.read(inside) or b""
    return folder
