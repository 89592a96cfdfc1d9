"""Reads a project's files, and again only once they have changed."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

Content = TypeVar("Content")
Stamp = tuple[int, int, int] | None


def stamp(path: str | Path) -> Stamp:
    """Differs whenever the file has been written, created or removed."""
    try:
        status = os.stat(path)  # noqa: PTH116 - called for each header on every edit
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig", errors="surrogateescape")


class FileCache(Generic[Content]):
    def __init__(self, load: Callable[[Path], Content]) -> None:
        self._load = load
        self._known: dict[str, tuple[Stamp, Content]] = {}

    def __call__(self, path: str | Path) -> Content:
        key, current = str(path), stamp(path)
        if key not in self._known or self._known[key][0] != current:
            self._known[key] = current, self._load(Path(path))
        return self._known[key][1]
