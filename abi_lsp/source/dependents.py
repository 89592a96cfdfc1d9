"""Remembers which of many results rest on each answer of the snapshot, in little memory."""

import os
from collections import defaultdict

from abi_lsp.source.snapshot import Record, Snapshot


class Dependents:
    """Thousands of files include the same headers, so each answer is kept and checked once."""

    def __init__(self) -> None:
        self._bits: dict[str, int] = {}
        self._records: dict[str, Record] = {}  # Of one answer each, by its `repr`.
        self._users: defaultdict[str, dict[str, int]] = defaultdict(dict)  # By the file's name.

    def add(self, result: str, record: Record) -> None:
        bit = self._bits.setdefault(result, 1 << len(self._bits))
        for question, answer in record.flattened().answers.items():
            key, users = repr((question, answer)), self._users[question[1].rpartition(os.sep)[2]]
            users[key] = users.get(key, 0) | bit
            if key not in self._records:
                self._records[key] = Record()
                self._records[key].answers[question] = answer

    def names(self) -> list[str]:
        """Returns the last part of each path that any result rests on."""
        return list(self._users)

    def take_stale(self, snapshot: Snapshot, name: str) -> list[str]:
        """Returns the results that a change to a file of that name has made stale, once."""
        stale, users = 0, self._users.get(name, {})
        for key in [key for key in users if snapshot.contradicts(self._records[key])]:
            stale |= users.pop(key)
            del self._records[key]
        return [result for result, bit in self._bits.items() if stale & bit] if stale else []
