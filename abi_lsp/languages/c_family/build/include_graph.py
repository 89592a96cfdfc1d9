"""Follows `#include` lines without a preprocessor, to find headers and the files that use them."""

import os
import re
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import standin_names
from abi_lsp.languages.c_family.build.databases import find_databases, shared_folders
from abi_lsp.languages.c_family.build.dialects import (
    C_FAMILY_SUFFIXES,
    includes_in,
    is_included_only,
)
from abi_lsp.languages.c_family.lexer import HeaderName
from abi_lsp.languages.graphs import reachable
from abi_lsp.project.workspace import project_root, source_files
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot, file_name

_SIMPLE_NAME = re.compile(r"\w[\w.+-]*(?<!\.)", re.ASCII)  # No file system spells it otherwise.


class Closure(NamedTuple):
    headers: tuple[str, ...]
    folders: list[str]  # Those that had to be added to the search path.


@derived(capacity=256)
def closure(
    snapshot: Snapshot,
    root: str,
    search_path: tuple[str, ...],
    path: str,
    includes: tuple[HeaderName, ...],
) -> Closure:
    """Returns every header of the project that a file with those includes may reach."""
    graph = IncludeGraph(snapshot, root, search_path)
    headers: dict[str, None] = {}
    folders: list[str] = []
    settled: set[tuple[str, str]] = set()
    pending = deque([(path, includes)])
    while pending:
        includer, lines = pending.popleft()
        here = includer.rpartition(os.sep)[0]
        for include in lines:
            key = (here if include.is_quoted else "", include.name)
            if key in settled:
                continue
            settled.add(key)
            header, folder = graph.find(include, includer, folders)
            folders += [folder] if folder else []
            if header and header not in headers:
                headers[header] = None
                pending.append((header, _includes(snapshot, header)))
    return Closure(tuple(headers), folders)


def headers_in_folders(
    snapshot: Snapshot, path: str, text: bytes, folders: Sequence[str]
) -> list[str]:
    """Returns those that the file may reach, beside their includers or in those folders alone."""
    graph = IncludeGraph(snapshot, "", folders)

    def included_by(file: str) -> Iterator[str]:
        includes = includes_in(text) if file == path else _includes(snapshot, file)
        return filter(None, (graph.on_search_path(include, file) for include in includes))

    return reachable([path], included_by)[1:]


def possible_headers(
    snapshot: Snapshot, root: str, files: Sequence[str], search_folders: Set[str]
) -> set[str]:
    """Returns at least every header in the `closure` of any of the files, on any such search path.

    Each name is looked for in every folder that a closure may search, in whatever order.
    """
    graph = IncludeGraph(snapshot, root, ())
    headers, read, folders = set[str](), set[str](), set(search_folders)
    settled: set[tuple[str, HeaderName]] = set()
    names: set[str] = set()
    tried: tuple[set[str], set[str]] = set(), set()
    while files:
        read.update(files)
        for path in files:
            here = path.rpartition(os.sep)[0]
            for include in snapshot.extract(path, includes_in):
                if (here, include) not in settled:
                    settled.add((here, include))
                    header, folder = graph.find(include, path)
                    headers.add(header)
                    folders.add(folder)
                    names.update([include.name] if folder or not header else ())
        folders.discard("")
        names = set(filterfalse(_is_installed, names))
        headers.update(graph.files_in(folders - tried[0], tried[1]))
        headers.update(graph.files_in(folders, names - tried[1]))
        headers.discard("")
        tried, files = (set(folders), set(names)), list(headers - read)
    return headers


def all_includers(snapshot: Snapshot, header: str, opened: Sequence[str]) -> list[str]:
    """Returns the real path of each source file that may include the header, on any search path."""
    root = project_root(snapshot, header, opened, find_databases(snapshot, Path(header))[0])
    users, real = _users_by_name(snapshot, root), snapshot.real_path
    reached, seen = [header], {real(header)}
    for included in reached:
        for name in {file_name(included), file_name(real(included))}:
            for user, include in users.get(name, ()):
                beside = str(Path(user).parent / include.name)
                is_other = (
                    include.is_quoted
                    and snapshot.is_file(beside)
                    and real(beside) != real(included)
                )
                if real(user) not in seen and not is_other:
                    seen.add(real(user))
                    reached.append(user)
    return sorted(real(path) for path in reached[1:] if not is_included_only(path))


class IncludeGraph:
    def __init__(self, snapshot: Snapshot, root: str, search_path: Sequence[str]) -> None:
        self._snapshot = snapshot
        self._root = root
        self._search_path = search_path

    def includers(self, header: str, is_wanted: Callable[[str], bool]) -> tuple[str, ...]:
        """Returns the nearest wanted file that includes the header, then the headers between."""
        real = self._snapshot.real_path
        users = _users_by_name(self._snapshot, self._root)
        reached, level = {header}, [header]
        while level:
            found = {
                user
                for included in level
                for name in {Path(included).name, Path(real(included)).name}
                for user, include in users.get(name, ())
                if user not in reached and self._is(self.find(include, user)[0], included)
            }
            nearest = sorted(found, key=lambda user: (-shared_folders(user, header), user))
            if best := next(filter(is_wanted, nearest), None):
                return self._first_route(best, header)
            level = list(filter(is_included_only, nearest))
            reached.update(level)
        return ()

    def find(
        self, include: HeaderName, includer: str, added: Sequence[str] = ()
    ) -> tuple[str, str]:
        """Returns the header, and the folder to add to the search path. Either may be empty."""
        header = self.on_search_path(include, includer, added)
        if header or _is_installed(include.name):
            return header, ""
        for folder in self._candidates(include, includer):
            if header := self._file_in(folder, include.name):
                return header, folder
        return "", ""

    def on_search_path(self, include: HeaderName, includer: str, added: Sequence[str] = ()) -> str:
        """Returns the header if it is found without a guess, and otherwise nothing."""
        beside = [includer.rpartition(os.sep)[0]] * include.is_quoted
        further = () if _is_installed(include.name) else (*self._search_path, *added)
        return next(filter(None, (self._file_in(f, include.name) for f in (*beside, *further))), "")

    def files_in(self, folders: Iterable[str], names: Iterable[str]) -> Iterator[str]:
        """Yields each file that a name leads to in a folder. Listings spare most look-ups."""
        by_start = defaultdict(list)
        for name in names:
            start = name.partition("/")[0].lower()
            is_simple = _SIMPLE_NAME.fullmatch(start) and ".." not in name
            by_start[start if is_simple else None].append(name)
        for folder in folders if by_start else ():
            entries = self._snapshot.entries(self._snapshot.normal_path(folder))
            starts = by_start if entries is None else {None, *(e.name.lower() for e in entries)}
            found = (self._file_in(folder, n) for start in starts for n in by_start.get(start, ()))
            yield from filter(None, found)

    def _is(self, found: str, header: str) -> bool:
        real = self._snapshot.real_path
        return bool(found) and (found == header or real(found) == real(header))

    def _first_route(self, source: str, header: str) -> tuple[str, ...]:
        seen = {""}
        pending: list[tuple[str, ...]] = [(source,)]
        while pending:
            route = pending.pop()
            if self._is(last := route[-1], header):
                return route[:-1]
            if last not in seen:
                seen.add(last)
                includes = _includes(self._snapshot, last)[::-1]
                pending += [(*route, self.find(include, last)[0]) for include in includes]
        return (source,)

    def _candidates(self, include: HeaderName, includer: str) -> Iterator[str]:
        snapshot, here = self._snapshot, includer.rpartition(os.sep)[0]
        yield from _folders_above(here, self._root, include.name.split("/")[0])
        if not include.is_quoted and snapshot.is_file(f"/usr/include/{include.name}"):
            return
        tail = os.path.normcase(os.sep + os.path.normpath(include.name))
        same_name = _files_by_name(snapshot, self._root).get(file_name(tail), ())
        named = [path for path in same_name if os.path.normcase(path).endswith(tail)]
        nearness = max((shared_folders(path, includer) for path in named), default=0)
        nearest = [path for path in named if shared_folders(path, includer) == nearness]
        # Between different headers that are equally near, a choice would be a guess.
        if len(nearest) == 1 or len(set(map(snapshot.read, nearest))) == 1:
            yield nearest[0][: -len(tail)]

    def _file_in(self, folder: str, name: str) -> str:
        path = self._snapshot.normal_path(f"{folder}{os.sep}{name}")
        return path if self._snapshot.is_file(path) else ""


def _is_installed(name: str) -> bool:
    return name in standin_names() or ("." not in name and "/" not in name)


@derived(capacity=limits.WORKSPACE_FILES)
def _includes(snapshot: Snapshot, path: str) -> tuple[HeaderName, ...]:
    return snapshot.extract(path, includes_in)


@derived(capacity=16)
def _files_by_name(snapshot: Snapshot, root: str) -> dict[str, list[str]]:
    files = defaultdict(list)
    for path in source_files(snapshot, root, C_FAMILY_SUFFIXES):
        files[file_name(path)].append(path)
    return files


@derived(capacity=16)
def _users_by_name(snapshot: Snapshot, root: str) -> dict[str, list[tuple[str, HeaderName]]]:
    users = defaultdict(list)
    for path in source_files(snapshot, root, C_FAMILY_SUFFIXES):
        for include in _includes(snapshot, path):
            users[file_name(include.name)].append((path, include))
    return users


@lru_cache(maxsize=4096)
def _folders_above(here: str, root: str, first_word: str) -> tuple[str, ...]:
    """Returns the folders above, and their `include`s.

    `<lib/x.h>` also leads above a root named `lib`.
    """
    inside = f"{root}{os.sep}"
    return tuple(
        candidate
        for folder in map(str, (Path(here), *Path(here).parents))
        if f"{folder}{os.sep}".startswith(inside)
        or inside.startswith(f"{folder.rstrip(os.sep)}{os.sep}{first_word}{os.sep}")
        for candidate in (folder, f"{folder}{os.sep}include")
    )
