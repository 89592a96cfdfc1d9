"""The operating system's answers about files. Only `Snapshot` asks."""

import os
import stat
import time
from enum import Enum
from typing import NamedTuple

from abi_lsp.resources import limits

# Some file systems keep times in steps of two seconds, so a second write may leave them the same.
_SETTLING_NANOSECONDS = 2_500_000_000
_FOR_READING = os.O_RDONLY | getattr(os, "O_BINARY", 0)


class Kind(Enum):
    ABSENT = "absent"
    FILE = "file"
    FOLDER = "folder"
    LINK = "link"  # Only in listings. Every other question follows links.
    SPECIAL = "special"  # A pipe, a socket or a device.


class Entry(NamedTuple):
    name: str
    kind: Kind


Stamp = tuple[int, int, int, int, int]


def status_of(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)
    except (OSError, ValueError):
        return None


def kind_of(status: os.stat_result | None) -> Kind:
    if status is None:
        return Kind.ABSENT
    if stat.S_ISREG(status.st_mode):
        return Kind.FILE
    return Kind.FOLDER if stat.S_ISDIR(status.st_mode) else Kind.SPECIAL


def stamp_of(status: os.stat_result) -> Stamp:
    """Returns a value that changes when the file is written or replaced, once it is settled."""
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino, status.st_dev


def changed_at(status: os.stat_result) -> int:
    return max(status.st_mtime_ns, status.st_ctime_ns)


def is_settled(status: os.stat_result, moment: int) -> bool:
    """Returns whether any write after `moment` is sure to change the stamp."""
    return changed_at(status) < moment - _SETTLING_NANOSECONDS


def contents_of(path: str, status: os.stat_result | None, limit: int) -> bytes | None:
    """Returns None for what is missing, unreadable, above the limit or not a regular file."""
    if status is None or kind_of(status) is not Kind.FILE or status.st_size > limit:
        return None
    try:
        descriptor = os.open(path, _FOR_READING)  # A file object takes longer than a small file.
        try:
            contents = os.read(descriptor, status.st_size + 1)
            if len(contents) == status.st_size:
                return contents
            with open(descriptor, "rb", closefd=False) as file:
                return contents + file.read()
        finally:
            os.close(descriptor)
    except OSError:
        return None


def entries_of(
    folder: str, status: os.stat_result | None, *, is_plain: bool
) -> tuple[Entry, ...] | None:
    """Returns the entries by name, or None if the folder cannot be listed."""
    if status is None:
        return None
    known = None if is_plain else _listings.get(folder)
    if known and known[0] == stamp_of(status):
        return known[1]
    moment = time.time_ns()
    try:
        with os.scandir(folder) as found:
            entries = tuple(sorted(Entry(entry.name, _kind_of_entry(entry)) for entry in found))
    except OSError:
        return None
    if is_settled(status, moment) and len(_listings) < limits.WORKSPACE_FILES:
        _listings[folder] = stamp_of(status), entries
    return entries


_listings: dict[str, tuple[Stamp, tuple[Entry, ...]]] = {}


def _kind_of_entry(entry: os.DirEntry[str]) -> Kind:
    if entry.is_symlink():
        return Kind.LINK
    return Kind.FOLDER if entry.is_dir() else Kind.FILE if entry.is_file() else Kind.SPECIAL
