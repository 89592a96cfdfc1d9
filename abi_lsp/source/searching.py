"""Searches many files for a name, and records of most of them only that they lack it."""

import re
from collections.abc import Iterable, Iterator

from abi_lsp.source.snapshot import Snapshot


class TextSearch:
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot, self._searched = snapshot, snapshot.branch()
        self._texts: dict[str, bytes] = {}

    def matching(
        self, paths: Iterable[str], pattern: re.Pattern[bytes]
    ) -> Iterator[tuple[str, bytes]]:
        """Yields each file that has the pattern, with its text."""
        self._searched.record.sought |= {pattern}
        self._snapshot.adopt(self._searched.record)
        for path in paths:
            if path not in self._texts:
                self._texts[path] = self._searched.read(path) or b""
            if pattern.search(text := self._texts[path]):
                self._snapshot.note_read(path, lambda: text)
                yield path, text
