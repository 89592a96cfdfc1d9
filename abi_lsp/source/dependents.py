"""Remembers which of many results rest on each answer of the snapshot, in little memory."""

import re
from collections.abc import Hashable, Iterator
from typing import Generic, TypeVar
from weakref import WeakKeyDictionary

from abi_lsp.source.snapshot import Question, Record, Snapshot, file_name

Result = TypeVar("Result", bound=Hashable)
# A record: its answers' numbers, its parts, and what was sought in its files.
_Basis = tuple[tuple[int, ...], tuple["_Basis", ...], frozenset[re.Pattern[bytes]]]
_UNRECORDED = -1  # Stands for what an incomplete record lacks.


class Dependents(Generic[Result]):
    """Thousands of files include the same headers, so each answer is kept and checked once."""

    def __init__(self) -> None:
        self._numbers: dict[str, dict[tuple[Question, object], int]] = {}  # By the file's name.
        self._count = 0
        self._bases: dict[Result, _Basis] = {}
        self._has_incomplete = False
        self._contradicted: dict[int, str] = {}  # With the path of each.
        self._parts: WeakKeyDictionary[Record, _Basis] = WeakKeyDictionary()

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_parts": None}

    def __setstate__(self, state: dict[str, object]) -> None:
        vars(self).update(state, _parts=WeakKeyDictionary())

    def __contains__(self, result: Result) -> bool:
        return result in self._bases

    def add(self, result: Result, record: Record) -> None:
        """The record and its parts must not grow later."""
        self._bases[result] = self._basis_of(record)

    def update(self, other: "Dependents[Result]") -> None:
        """Adds the results of another, which has never been checked."""
        numbers = {number: self._number_of(answer) for answer, number in other._answers()}
        numbers[_UNRECORDED] = _UNRECORDED
        bases: dict[int, _Basis] = {}

        def renumbered(basis: _Basis) -> _Basis:
            if id(basis) not in bases:
                own, parts = map(numbers.__getitem__, basis[0]), map(renumbered, basis[1])
                bases[id(basis)] = tuple(own), tuple(parts), basis[2]
            return bases[id(basis)]

        self._has_incomplete |= other._has_incomplete
        self._bases |= {result: renumbered(basis) for result, basis in other._bases.items()}

    def names(self) -> list[str]:
        """Returns the last part of each path that any result rests on."""
        return list(self._numbers)

    def check(self, snapshot: Snapshot, name: str) -> None:
        """Asks again all that was asked about the files of that name."""
        numbers = self._numbers.get(name, {})
        for answer in [each for each in numbers if not snapshot.gives(*each)]:
            self._contradicted[numbers.pop(answer)] = answer[0][1]

    def distrust_incomplete(self) -> None:
        """Takes each result for stale that rests on something that could not be recorded."""
        if self._has_incomplete:
            self._contradicted[_UNRECORDED] = ""
        self._has_incomplete = False

    def take_stale(self, searched_again: Snapshot | None = None) -> list[Result]:
        """Returns and forgets the results that rest on an answer that a check found changed.

        With a snapshot, a change is harmless to a search that still finds nothing in the file.
        Each later call then has to search that file again.
        """
        paths, verdicts = self._contradicted, dict[int, bool]()
        if not paths:
            return []
        contradicted, excused = set(paths), dict[int, str]()

        def is_hit(basis: _Basis) -> bool:
            numbers, _, sought = basis
            if not (sought and searched_again):
                return not contradicted.isdisjoint(numbers)
            changed = {number: paths[number] for number in contradicted.intersection(numbers)}
            texts = (searched_again.branch().read(path) or b"" for path in changed.values())
            if any(pattern.search(text) for text in texts for pattern in sought):
                return True
            excused.update(changed)
            return False

        def is_stale(basis: _Basis) -> bool:
            if id(basis) not in verdicts:
                verdicts[id(basis)] = is_hit(basis) or any(map(is_stale, basis[1]))
            return verdicts[id(basis)]

        stale = [result for result, basis in self._bases.items() if is_stale(basis)]
        for result in stale:
            del self._bases[result]
        self._contradicted = excused
        self._parts.clear()  # Some have numbers that are no longer checked.
        return stale

    def _basis_of(self, record: Record) -> _Basis:
        numbers = tuple(map(self._number_of, record.answers.items()))
        if not record.is_complete:
            numbers, self._has_incomplete = (*numbers, _UNRECORDED), True
        return numbers, tuple(map(self._basis_of_part, record.parts)), record.sought

    def _basis_of_part(self, part: Record) -> _Basis:
        if (basis := self._parts.get(part)) is None:
            basis = self._parts[part] = self._basis_of(part)
        return basis

    def _number_of(self, answer: tuple[Question, object]) -> int:
        numbers = self._numbers.setdefault(file_name(answer[0][1]), {})
        if answer not in numbers:
            numbers[answer], self._count = self._count, self._count + 1
        return numbers[answer]

    def _answers(self) -> Iterator[tuple[tuple[Question, object], int]]:
        return (pair for numbers in self._numbers.values() for pair in numbers.items())
