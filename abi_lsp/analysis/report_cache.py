"""Keeps the report for a file on disk, for as long as nothing that it rests on changes."""

import hashlib
import pickle
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress

from abi_lsp.analysis.jobs import Report
from abi_lsp.project.files import stamp
from abi_lsp.resources.cache import (
    cache_folder,
    installation_stamp,
    prune_now_and_then,
    write_atomically,
)


class ReportCache:
    def __init__(self, *inputs: object) -> None:
        """`inputs` hold everything but the contents of other files, and have a stable `repr`."""
        key = hashlib.sha256(repr((installation_stamp(), inputs)).encode()).hexdigest()
        self._file = cache_folder() / f"{key[:32]}.report"
        self._started = time.time_ns()

    def load(self) -> Report | None:
        try:
            stored = self._file.read_bytes()
        except OSError:
            return None
        if stored[:4] != _checksum(stored[4:]):
            return None
        stamps, report = pickle.loads(stored[4:])
        return report if all(stamp(path) == seen for path, seen in stamps.items()) else None

    def store(self, report: Report, files: Iterable[str]) -> None:
        stamps = {path: stamp(path) for path in files}
        if any(seen and seen[1] >= self._started - _CLOCK_SLACK for seen in stamps.values()):
            return  # It may have changed after it was read.
        contents = pickle.dumps((stamps, report), pickle.HIGHEST_PROTOCOL)
        with suppress(OSError):
            self._file.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(self._file, _checksum(contents) + contents)
            prune_now_and_then(len(contents))


_CLOCK_SLACK = 20_000_000  # File times come from a coarser clock.


def _checksum(contents: bytes) -> bytes:
    return zlib.crc32(contents).to_bytes(4)
