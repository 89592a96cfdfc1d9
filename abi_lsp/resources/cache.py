"""The user's cache folder. Anything in it may vanish at any time."""

import os
import time
import zlib
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import platformdirs

import gpu_abi

CACHE_LIMIT = 1 << 30
_ABANDONED_SECONDS = 30 * 24 * 3600  # Without a use. Its text or its installation is likely gone.
_BLOCK_BYTES = 4096  # What even an empty file is taken to cost.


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
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def keep_in_cache(name: str, contents: bytes) -> Path | None:
    """Returns a file of the cache with these contents, or None if there can be none."""
    path = cache_folder() / name
    try:
        if not path.is_file() or path.read_bytes() != contents:
            path.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(path, contents)
    except OSError:
        return None
    return path


def mark_used(path: str) -> None:
    """Keeps pruning from taking the file. Most file systems do not record every read."""
    with suppress(OSError):
        os.utime(path, ns=(time.time_ns(), Path(path).stat().st_mtime_ns))


def was_wanted_before(entry: Path) -> bool:
    """Returns whether an earlier call asked for the entry. Never, if nothing can be written."""
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        entry.touch(exist_ok=False)
    except OSError:
        return entry.is_file()
    prune_now_and_then(_BLOCK_BYTES)
    return False


def checksum(path: str) -> int | None:
    """Returns None if the file cannot be read. It is read again only once it has changed."""
    try:
        status = Path(path).stat()
        return _checksum(path, status.st_mtime_ns, status.st_size)
    except OSError:
        return None


@lru_cache(maxsize=256)
def _checksum(path: str, *_stamp: int) -> int:
    return zlib.crc32(Path(path).read_bytes())


def prune_now_and_then(written: int) -> None:
    """Prunes about once for every sixteenth of the limit written, as listing the cache is slow."""
    if int.from_bytes(os.urandom(4)) % (CACHE_LIMIT // 16) < written:
        with suppress(OSError):
            prune_cache()


def prune_cache(limit: int = CACHE_LIMIT) -> None:
    """Deletes files until the rest fit: abandoned ones first, and reports last, each by age."""
    entries, now = [], time.time()
    for entry in os.scandir(cache_folder()):
        with suppress(OSError):  # Another process may be pruning too.
            status = entry.stat()
            used = max(status.st_atime, status.st_mtime)
            is_report, is_small = entry.name.endswith(".report"), not entry.name.endswith(".pch")
            worth = used > now - _ABANDONED_SECONDS, is_report, is_small, used
            entries.append((worth, status.st_size or _BLOCK_BYTES, entry.path))
    total = 0
    for _, size, path in sorted(entries, reverse=True):
        total += size
        if total > limit:
            with suppress(OSError):
                Path(path).unlink()
