"""The one way to read, list or stamp a project's files: the disk, under the editor's buffers.

A snapshot records every question that it is asked, failed look-ups included. Whatever was computed
from the answers stays valid for as long as a later snapshot `confirms` that record.
"""

from __future__ import annotations

import errno
import os
import re
import sys
import time
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from functools import partial
from hashlib import blake2b
from itertools import starmap
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from abi_lsp.resources import limits
from abi_lsp.source import disk
from abi_lsp.source.disk import Entry, Kind


class _About:
    """Plain numbers, since an enum's members are slow to reach and to store."""

    CONTENTS = 0
    KIND = 1
    ENTRIES = 2
    REAL_PATH = 3
    VARIABLE = 4
    SUBFOLDERS = 5
    STAMP = 6
    EXTRACT = 7


Question = tuple[int, str, Any]  # About what, of which path, for which suffixes or function.
Extract = TypeVar("Extract")
_NOTHING: frozenset[Any] = frozenset()


class Record:
    """The questions that a computation asked, with their answers."""

    __slots__ = ("__weakref__", "answers", "is_complete", "parts", "sought")

    def __init__(self) -> None:
        self.answers: dict[Question, object] = {}
        self.parts: dict[Record, None] = {}  # Of the computations that it used.
        self.is_complete = True  # False if it also rests on something that cannot be recorded.
        # If there are any, its files were read only to see whether they have one of these.
        self.sought: frozenset[re.Pattern[bytes]] = _NOTHING

    def flattened(self) -> Record:
        """Returns an equal record without parts, which is quicker to store and to send."""
        flat = Record()
        for part in self._walk():
            flat.is_complete &= part.is_complete
            for question, answer in part.answers.items():
                flat.answers.setdefault(question, answer)
        return flat

    def file_names(self) -> set[str]:
        """Returns the last part of each path that was asked about."""
        return {file_name(path) for part in self._walk() for _, path, _ in part.answers}

    def _walk(self) -> Iterator[Record]:
        found, seen = [self], {self}
        for record in found:
            yield record
            found += (part for part in record.parts if part not in seen)
            seen.update(record.parts)


class Snapshot:
    """The files at one moment: each path is stamped once. Paths may be spelt in any way."""

    def __init__(
        self,
        buffers: Mapping[str, bytes] = {},
        *,
        is_plain: bool = False,
        absent: frozenset[str] | None = None,
    ) -> None:
        """With `is_plain`, nothing that an earlier snapshot computed may be used.

        With `absent`, it is another state of the files, such as a revision: those real paths are
        not in it, and the folders of its buffers are.
        """
        self.absent = absent
        self._absent_names = {os.path.basename(path) for path in absent or ()}
        self.buffers = buffers
        self.is_plain = is_plain
        self.record = Record()
        self.memo: dict[Hashable, object] = {}  # For what is computed once for each snapshot.
        self._moment = time.time_ns()
        self._statuses: dict[str, os.stat_result | None] = {}
        self._held: dict[str, bytes] = {}
        self._real_paths: dict[str, str] = {}
        self._given: dict[Question, object] = {}  # Answers that were found to hold.
        self._verdicts: WeakKeyDictionary[Record, bool] = WeakKeyDictionary()
        self._new_names = {os.path.basename(path) for path in buffers if not self._status(path)}
        self._buffers = {self._identity(path): text for path, text in buffers.items()}
        self._new_folders: set[str] = set()
        for path in buffers if absent is not None else ():
            while (path := os.path.dirname(path)) and not self._status(path):
                self._new_folders.add(path)
                self._new_names.add(os.path.basename(path))

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes | None:
        """Returns None for what is missing, unreadable, too large or not a regular file."""
        text = self._contents(path, limit)
        self.note_read(path, lambda: text)
        return text

    def read_bytes(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        """Returns the contents, or raises OSError with the reason."""
        if (contents := self.read(path, limit)) is not None:
            return contents
        if not (status := self._status(path)) or not self.is_file(path):
            raise OSError(errno.EINVAL, "it is not a regular file")
        if status.st_size > limit:
            raise OSError(errno.EFBIG, f"the file is larger than {limit >> 20} MiB")
        raise OSError(errno.EACCES, "it cannot be read")

    def read_text(self, path: str) -> str:
        """Reads a settings or build file of any size. Raises OSError if it cannot be read."""
        return self.read_bytes(path, sys.maxsize).decode("utf-8-sig", errors="surrogateescape")

    def extract(self, path: str, function: Callable[[bytes], Extract]) -> Extract:
        """Returns what a module's function makes of the file, and records only that.

        So an edit that leaves the result's `repr` the same makes nothing stale.
        """
        text = self._contents(path, limits.FILE_BYTES)
        value = function(text or b"")
        answer = self._contents_answer(path, lambda: text), _digest(repr(value).encode())
        self.record.answers[_About.EXTRACT, path, function] = answer
        return value

    def kind(self, path: str) -> Kind:
        kind = self._kind(path)
        self.record.answers[_About.KIND, path, None] = kind.value
        return kind

    def is_file(self, path: str) -> bool:
        return self.kind(path) is Kind.FILE

    def is_folder(self, path: str) -> bool:
        return self.kind(path) is Kind.FOLDER

    def entries(self, folder: str, suffixes: tuple[str, ...] | None = None) -> list[Entry] | None:
        """Returns the entries by name, or None if the folder cannot be listed.

        With lower-case `suffixes`, other files are left out, and may come and go unnoticed.
        """
        entries = self._entries(folder, suffixes)
        self.record.answers[_About.ENTRIES, folder, suffixes] = _digest_of_entries(entries)
        return entries

    def subfolders(self, folder: str, containing: str = "") -> list[str]:
        """Returns the names of folders and links that contain a lower-case word, in any case."""
        names = self._subfolders(folder, containing)
        self.record.answers[_About.SUBFOLDERS, folder, (containing,)] = names
        return list(names)

    def normal_path(self, path: str) -> str:
        """Returns the path without `.` and `..`. After a link, `..` leads above its target."""
        plain = os.path.normpath(path)
        if ".." not in path or self.real_path(plain) == self.real_path(path):
            return plain
        return self.real_path(path)

    def real_path(self, path: str) -> str:
        """Returns the file's one name: absolute, and without links."""
        real = self._real_path(path)
        self.record.answers[_About.REAL_PATH, path, None] = real
        return real

    def identity(self, path: str) -> Hashable:
        """Returns the same value for every path to one file, hard links too. Records nothing."""
        return self._identity(path)

    def variable(self, name: str) -> str | None:
        """Returns a variable of the environment."""
        value = self.record.answers[_About.VARIABLE, name, None] = os.environ.get(name)
        return value

    def note_read(self, path: str, contents: Callable[[], bytes | None]) -> None:
        """Records that a parser has read the file by itself. `contents` gives what it saw."""
        answer = self._contents_answer(path, contents)
        self.record.answers.setdefault((_About.CONTENTS, path, None), answer)

    def note_stamp(self, path: str) -> None:
        """Records that a result rests on the file's time and place too, not only on its text."""
        if not isinstance(self.record.answers.get((_About.CONTENTS, path, None)), tuple):
            self.record.answers[_About.STAMP, path, None] = self._stamp(path)

    def note_lookup(self, path: str) -> Kind:
        """Records that a parser has looked for the file by itself, some time ago."""
        kind, status = self.kind(path), self._status(path)
        if (
            status
            and kind is Kind.FILE
            and self._moment <= disk.changed_at(status) <= time.time_ns()
        ):
            # It may have appeared just after the parser looked, so no later answer is the same.
            self.record.answers[_About.KIND, path, ()] = None
        return kind

    def note_unrecordable(self) -> None:
        """Keeps every later snapshot from confirming the record."""
        self.record.is_complete = False

    def branch(self) -> Snapshot:
        """Returns a snapshot of the same moment with an empty record of its own."""
        branch = object.__new__(Snapshot)  # `copy` takes several times as long.
        vars(branch).update(vars(self), record=Record())
        self._verdicts[branch.record] = True
        return branch

    def holding(self, paths: Iterable[str]) -> Snapshot:
        """Returns a branch that has read those files once and for all, for many questions."""
        branch = self.branch()
        texts = ((path, self._contents(path, limits.FILE_BYTES)) for path in paths)
        branch._held = {path: text for path, text in texts if text is not None}
        return branch

    def adopt(self, record: Record) -> None:
        """Records that a result with that record was used."""
        self.record.parts[record] = None

    def confirms(self, record: Record) -> bool:
        """Returns whether a result with that record may be used in place of a new one."""
        if record not in self._verdicts:
            self._verdicts[record] = (
                record.is_complete
                and not self._has_other_answers(record)
                and all(map(self.confirms, record.parts))
            )
        return self._verdicts[record]

    def repeat(self, record: Record) -> None:
        """Asks the questions of a record again, and records today's answers."""
        for question in record.flattened().answers:
            if question[0] == _About.CONTENTS:
                self.note_read(question[1], partial(self._contents, question[1], limits.FILE_BYTES))
            elif question[0] == _About.EXTRACT:
                self.extract(*question[1:])
            else:
                self.record.answers[question] = self._answer(*question, like=None)

    def contradicts(self, record: Record) -> bool:
        """Returns whether any question has another answer by now."""
        return self._has_other_answers(record) or any(map(self.contradicts, record.parts))

    def gives(self, question: Question, answer: Any) -> bool:
        """Returns whether one question of a record still has that answer."""
        about, path, detail = question
        if about != _About.EXTRACT:
            return bool(self._answer(about, path, detail, answer) == answer)
        if self.gives((_About.CONTENTS, path, None), answer[0]):
            return True
        value = detail(self._contents(path, limits.FILE_BYTES) or b"")
        return bool(_digest(repr(value).encode()) == answer[1])

    def _has_other_answers(self, record: Record) -> bool:
        # The modules of one host have asked mostly the same.
        if record.answers.items() <= self._given.items():
            return False
        if not all(starmap(self.gives, record.answers.items())):
            return True
        self._given.update(record.answers)
        return False

    def _contents_answer(self, path: str, contents: Callable[[], bytes | None]) -> object:
        status = self._status(path)
        if status and self._buffer(path) is None and disk.is_settled(status, self._moment):
            return disk.stamp_of(status)
        return _digest(contents())

    def _answer(
        self, about: int, path: str, suffixes: tuple[str, ...] | None, like: object
    ) -> object:
        if about == _About.KIND:
            return self._kind(path).value
        if about == _About.CONTENTS:
            if not isinstance(like, tuple):
                return _digest(self._contents(path, sys.maxsize if like else limits.FILE_BYTES))
            status = self._status(path)
            return disk.stamp_of(status) if status and self._buffer(path) is None else None
        if about == _About.STAMP:
            return self._stamp(path)
        if about == _About.SUBFOLDERS:
            return self._subfolders(path, *suffixes or ())
        if about == _About.ENTRIES:
            return _digest_of_entries(self._entries(path, suffixes))
        return self._real_path(path) if about == _About.REAL_PATH else os.environ.get(path)

    def _status(self, path: str) -> os.stat_result | None:
        if path not in self._statuses:
            self._statuses[path] = None if self._is_absent(path) else self._status_on_disk(path)
        return self._statuses[path]

    def _status_on_disk(self, path: str) -> os.stat_result | None:
        status = disk.status_of(path)
        if not status and self.absent is not None and ".." in path:  # It may pass a new folder.
            return disk.status_of(self._real_path(path))
        return status

    def _is_absent(self, path: str) -> bool:
        is_suspect = self._absent_names and os.path.basename(path) in self._absent_names
        return bool(is_suspect and self.absent and self._real_path(path) in self.absent)

    def _stamp(self, path: str) -> object:
        status = self._status(path)
        return status and disk.stamp_of(status), self._buffer(path) is None

    def _real_path(self, path: str) -> str:
        """Resolves each folder once, since hundreds of headers share a few."""
        if path not in self._real_paths:
            folder, name = os.path.split(path)
            if "\0" in path:
                self._real_paths[path] = path
            elif folder in ("", path) or name in ("", ".", "..") or _may_be_alias(path):
                self._real_paths[path] = os.path.realpath(path)
            else:
                self._real_paths[path] = os.path.join(self._real_path(folder), name)
        return self._real_paths[path]

    def _identity(self, path: str) -> Hashable:
        status = self._status(path)
        return (status.st_dev, status.st_ino) if status and status.st_ino else self._real_path(path)

    def _buffer(self, path: str) -> bytes | None:
        if self._buffers and (self._status(path) or os.path.basename(path) in self._new_names):
            return self._buffers.get(self._identity(path))
        return None

    def _kind(self, path: str) -> Kind:
        status = self._status(path)
        if status is None and self._new_folders and self._real_path(path) in self._new_folders:
            return Kind.FOLDER
        is_new = status is None and self._new_names and self._buffer(path) is not None
        return Kind.FILE if is_new else disk.kind_of(status)

    def _contents(self, path: str, limit: int) -> bytes | None:
        if (held := self._held.get(path)) is not None and len(held) <= limit:
            return held
        buffer = self._buffer(path)
        return disk.contents_of(path, self._status(path), limit) if buffer is None else buffer

    def _subfolders(self, folder: str, containing: str) -> tuple[str, ...]:
        entries = self._entries(folder, None) or ()
        return tuple(
            name for name, kind in entries if kind is not Kind.FILE and containing in name.lower()
        )

    def _entries(self, folder: str, suffixes: tuple[str, ...] | None) -> list[Entry] | None:
        entries = disk.entries_of(folder, self._status(folder), is_plain=self.is_plain)
        if entries is None and (self._status(folder) or self._kind(folder) is not Kind.FOLDER):
            return None
        entries = entries or ()
        if self._absent_names:
            entries = tuple(e for e in entries if not self._is_absent(os.path.join(folder, e.name)))
        paths = {name: os.path.join(folder, name) for name in self._new_names}
        new = [
            Entry(name, kind)
            for name, path in paths.items()
            if not self._status(path) and (kind := self._kind(path)) is not Kind.ABSENT
        ]
        return [
            entry
            for entry in (sorted((*entries, *new), key=lambda e: e.name) if new else entries)
            if suffixes is None
            or entry.kind is not Kind.FILE
            or entry.name.lower().endswith(suffixes)
        ]


def file_name(path: str) -> str:
    """Returns the path's last part, spelt alike for all names that the system takes for one."""
    return os.path.normcase(path).rpartition(os.sep)[2]


# On Windows any name may be in another case than the file's, a short name or a junction.
_may_be_alias = os.path.lexists if os.name == "nt" else os.path.islink


def _digest(contents: bytes | None) -> bytes | None:
    return None if contents is None else blake2b(contents, digest_size=16).digest()


def _digest_of_entries(entries: list[Entry] | None) -> bytes | None:
    if entries is None:
        return None
    return _digest(os.fsencode("/".join(f"{name}/{kind.value}" for name, kind in entries)))
