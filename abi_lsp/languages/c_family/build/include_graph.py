"""Follows `#include` lines by their text alone, to find headers and the files that use them."""

import os
import re
import stat
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.build.databases import shared_folders
from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.project.files import FileCache
from abi_lsp.project.workspace import Workspace
from abi_lsp.resources import limits


class Include(NamedTuple):
    name: str
    is_quoted: bool
    end: int  # Of its line.


class Closure(NamedTuple):
    headers: list[str]
    folders: list[str]  # Those that had to be added to the search path.
    is_complete: bool  # False if a header of the project may still appear.


class Includer(NamedTuple):
    path: str
    end: int  # Of the line that leads to the header.
    between: tuple[str, ...] = ()  # The headers through which it first gets there.


def includes_in(text: bytes) -> list[Include]:
    return [
        Include(os.fsdecode(found[2]).replace("\\", "/"), found[1] == b'"', found.end())
        for found in _INCLUDE.finditer(text)
    ]


def read_source(path: str | Path) -> bytes:
    """Nothing for what cannot be source text, such as a pipe."""
    try:
        status = os.stat(path)  # noqa: PTH116 - pathlib doubles the cost, for hundreds of headers
        if not stat.S_ISREG(status.st_mode) or status.st_size > limits.FILE_BYTES:
            return b""
        with open(path, "rb") as file:  # noqa: PTH123
            return file.read()
    except (OSError, ValueError):
        return b""


def users_of(
    paths: Sequence[str], workspace: Workspace, texts: Mapping[str, bytes]
) -> dict[str, set[str]]:
    """The files, and all that may include one of them, each with those of them that it includes.

    It goes by file names alone, so that it finds too many rather than too few.
    """
    by_name: dict[str, list[str]] = {}
    for user in {*workspace.files, *texts}:
        for include in includes_in(texts[user]) if user in texts else _includes(user):
            by_name.setdefault(include.name.rpartition("/")[2], []).append(user)
    users: dict[str, set[str]] = {path: set() for path in paths}
    pending = list(users)
    while pending:
        included = pending.pop()
        for user in by_name.get(Path(included).name, ()):
            pending += [user] * (user not in users)
            users.setdefault(user, set()).add(included)
    return dict(sorted(users.items()))


class IncludeGraph:
    def __init__(self, workspace: Workspace, search_path: Sequence[str]) -> None:
        self._workspace = workspace
        self._search_path = list(search_path)

    def closure(self, path: str, includes: Sequence[Include]) -> Closure:
        """Every header of the project that the file may include."""
        headers: dict[str, None] = {}
        folders: list[str] = []
        is_complete = True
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
                header, folder = self._find(include, includer, folders)
                folders += [folder] if folder else []
                is_complete = is_complete and bool(header or not include.is_quoted)
                if header and header not in headers:
                    headers[header] = None
                    pending.append((header, _includes(header)))
        return Closure(list(headers), folders, is_complete)

    def reaches_standard_library(self, path: str, text: bytes) -> bool:
        """Of C++, which `math.h` leads to as well."""
        pending, seen = [(path, includes_in(text))], {""}
        while pending:
            includer, includes = pending.pop()
            if any(_STANDARD.fullmatch(include.name) for include in includes):
                return True
            for include in includes:
                if (header := self._find(include, includer, [])[0]) not in seen:
                    seen.add(header)
                    pending.append((header, _includes(header)))
        return False

    def includer(self, header: str, is_wanted: Callable[[str], bool]) -> Includer | None:
        """The nearest wanted file that includes the header, through as few others as possible."""
        users = _users_by_name(self._workspace)
        reached, level = {header}, [header]
        while level:
            found = [
                Includer(user, include.end)
                for included in level
                for user, include in users.get(included.rpartition(os.sep)[2], ())
                if user not in reached and self._find(include, user, [])[0] == included
            ]
            found.sort(key=lambda user: (-shared_folders(user.path, header), user))
            if best := next((user for user in found if is_wanted(user.path)), None):
                return best._replace(between=self._first_route(best.path, header))
            level = list({user.path: None for user in found if is_included_only(user.path)})
            reached.update(level)
        return None

    def _first_route(self, source: str, header: str) -> tuple[str, ...]:
        seen: set[str] = set()
        pending: list[tuple[str, ...]] = [(source,)]
        while pending:
            route = pending.pop()
            if (last := route[-1]) == header:
                return route[1:-1]
            if last and last not in seen:
                seen.add(last)
                found = (self._find(include, last, [])[0] for include in _includes(last)[::-1])
                pending += [(*route, included) for included in found]
        return ()

    def _find(self, include: Include, includer: str, added: list[str]) -> tuple[str, str]:
        """The header, and the folder to add to the search path for it. Either may be empty."""
        name, here = include.name, includer.rpartition(os.sep)[0]
        if include.is_quoted and (header := _file_in(here, name)):
            return header, ""
        if name in _standin_names() or ("." not in name and "/" not in name):
            return "", ""
        for folder in (*self._search_path, *added):
            if header := _file_in(folder, name):
                return header, ""
        for folder in self._candidates(include, includer):
            if header := _file_in(folder, name):
                return header, folder
        return "", ""

    def _candidates(self, include: Include, includer: str) -> Iterator[str]:
        here = includer.rpartition(os.sep)[0]
        yield from _folders_above(here, self._workspace.root, include.name.split("/")[0])
        if not include.is_quoted and Path("/usr/include", include.name).is_file():
            return
        tail = os.sep + os.path.normpath(include.name)
        named = [p for p in self._workspace.named(Path(tail).name) if p.endswith(tail)]
        nearness = max((shared_folders(path, includer) for path in named), default=0)
        nearest = [path for path in named if shared_folders(path, includer) == nearness]
        # Between different headers that are equally near, a choice would be a guess.
        if len(set(map(read_source, nearest))) == 1:
            yield nearest[0].removesuffix(tail)


_INCLUDE = re.compile(
    rb'^(?:\xef\xbb\xbf)?[ \t]*#[ \t]*include[ \t]*([<"])([^>"\r\n\0]+)[^\n]*\n?', re.M
)
_STANDARD = re.compile(r"\w+|math\.h")
_includes = FileCache(lambda path: includes_in(read_source(path)))


@lru_cache(maxsize=4096)
def _folders_above(here: str, root: Path, first_word: str) -> tuple[str, ...]:
    """`<lib/x.h>` in `lib/y.h` is a sibling, even if the project's root is `lib`."""
    inside = f"{root}{os.sep}"
    return tuple(
        candidate
        for folder in map(str, (Path(here), *Path(here).parents))
        if f"{folder}{os.sep}".startswith(inside)
        or inside.startswith(f"{folder.rstrip(os.sep)}{os.sep}{first_word}{os.sep}")
        for candidate in (folder, f"{folder}{os.sep}include")
    )


def _file_in(folder: str, name: str) -> str:
    path = os.path.normpath(f"{folder}{os.sep}{name}")
    return path if os.path.isfile(path) else ""  # noqa: PTH113 - pathlib triples the cost


@cache
def _standin_names() -> frozenset[str]:
    return frozenset(
        header.relative_to(folder).as_posix()
        for folder in (STANDINS / "cuda", STANDINS / "hip", STANDINS / "libc")
        for header in folder.rglob("*.h")
    )


def _users_by_name(workspace: Workspace) -> dict[str, list[tuple[str, Include]]]:
    if _users.get(workspace.root, (None,))[0] is not workspace:
        users: dict[str, list[tuple[str, Include]]] = {}
        for path in workspace.files:
            for include in _includes(path):
                users.setdefault(include.name.rpartition("/")[2], []).append((path, include))
        _users[workspace.root] = workspace, users
    return _users[workspace.root][1]


_users: dict[Path, tuple[Workspace, dict[str, list[tuple[str, Include]]]]] = {}
