"""The user's cache folder. Anything in it may vanish at any time."""

import os
import shutil
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

import platformdirs

import gpu_abi

CACHE_LIMIT = 1 << 30


@cache
def cache_folder() -> Path:
    return platformdirs.user_cache_path("abi-lsp", appauthor=False)


@cache
def installation_stamp() -> int:
    """Changes with our own code and headers, and so retires whatever they cached."""
    packages = (Path(__file__).parents[1], Path(gpu_abi.__file__).parent)
    return sum(
        os.stat(f"{folder}{os.sep}{name}").st_mtime_ns  # noqa: PTH116 - hundreds, at every start
        for package in packages
        for folder, _, names in os.walk(package)
        if not folder.endswith("__pycache__")
        for name in names
    )


def write_atomically(path: Path, contents: bytes) -> None:
    temporary = path.with_name(f".{path.name}.{os.urandom(6).hex()}")
    try:
        temporary.write_bytes(contents)
        if path.exists():
            shutil.copymode(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def mark_used(path: str) -> None:
    """Most file systems do not record every read, and pruning would take a file that is in use."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), Path(path).stat().st_mtime_ns))


def prune_now_and_then(written: int) -> None:
    """On average once for every sixteenth of the limit, as listing the cache takes a while."""
    if int.from_bytes(os.urandom(4)) % (CACHE_LIMIT // 16) < written:
        prune_cache()


def prune_cache(limit: int = CACHE_LIMIT) -> None:
    """Deletes the least recently used files until the rest fit."""
    entries = []
    for entry in os.scandir(cache_folder()):
        with suppress(OSError):  # Another process may be pruning too.
            status = entry.stat()
            entries.append((max(status.st_atime, status.st_mtime), status.st_size, entry.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            with suppress(OSError):
                Path(path).unlink()
