"""All that a program stores in each field and global variable, anywhere and at any time."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import NamedTuple

from abi_lsp.languages.c_family.hosts.values import (
    OUTSIDE,
    UNKNOWN,
    UNSET,
    Address,
    Allocation,
    Object,
    Place,
    Status,
    Step,
    Unknown,
    Value,
    join,
    joined,
    options,
)

Key = str | Allocation


class _Write(NamedTuple):
    before: tuple[Step, ...]  # The steps to the last field.
    after: tuple[Step, ...]  # The indexes after that.
    is_local: bool


_Writes = dict[Key, dict[_Write, Value]]


class Summary:
    """What one run of a function stores replaces what its last run did, when it is committed."""

    def __init__(self) -> None:
        self._committed: dict[Key, dict[object, dict[_Write, Value]]] = defaultdict(dict)
        self._keys_of: dict[object, list[Key]] = {}
        self._fresh: _Writes = {}
        self.asked: dict[Key, int] = {}  # By this run, and their versions.
        self.versions: dict[Key, int] = defaultdict(int)
        self.doubted_names: set[str] = set()  # Code that is not understood may write to these.

    def add(self, place: Place, value: Value) -> None:
        if isinstance(value, Object):
            for step, each in value.members.items():
                self.add((*place, step), each)
            self.add((*place, None), value.rest)
        elif value is not UNSET and value != 0 and (parts := _parts(place)):
            new = joined(_normal(each) for each in options(value) if each is not OUTSIDE)
            if new is not UNSET:
                writes = self._fresh.setdefault(parts[0], {})
                both = join(writes.get(parts[1], UNSET), new)
                writes[parts[1]] = joined(map(_normal, options(both)))

    def add_initial(self, place: Place, value: Value) -> None:
        fresh, self._fresh = self._fresh, {}
        self.add(place, value)
        self.commit((place, value is OUTSIDE))
        self._fresh = fresh

    def commit(self, writer: object) -> None:
        fresh, self._fresh = self._fresh, {}
        for key in dict.fromkeys((*self._keys_of.get(writer, ()), *fresh)):
            if self._committed[key].get(writer, {}) != fresh.get(key, {}):
                self._committed[key][writer] = fresh.get(key, {})
                self.versions[key] += 1
        self._keys_of[writer] = list(fresh)

    def doubt(self, key: Key) -> None:
        self._committed[key][None] = {_Write((), (), False): UNKNOWN}
        self.versions[key] += 1

    def read(self, place: Place) -> Value:
        return joined(
            value if len(write.after) == depth else UNKNOWN
            for write, value, depth in self._matching(place)
        )

    def elements(self, place: Place) -> Object:
        """Returns an array. Its `rest` is unset if no other element is ever written."""
        members: dict[Step, Value] = {}
        rest: Value = UNSET
        for write, value, depth in self._matching((*place, None)):
            if len(write.after) == depth and write.after[-1] is not None:
                members[write.after[-1]] = join(members.get(write.after[-1], UNSET), value)
            else:
                rest = join(rest, value if len(write.after) == depth else UNKNOWN)
        members = {step: join(value, rest) for step, value in members.items()}
        return Object(members, rest if members or rest is not UNSET else UNKNOWN)

    def holders(self) -> Iterator[tuple[Key, Value]]:
        for key, writers in self._committed.items():
            for writes in writers.values():
                yield from ((key, each) for value in writes.values() for each in options(value))

    def _matching(self, place: Place) -> Iterator[tuple[_Write, Value, int]]:
        if not (parts := _parts(place)):
            return
        key, wanted = parts
        self.asked.setdefault(key, self.versions[key])
        if isinstance(key, str) and key.rpartition(".")[2] in self.doubted_names:
            yield wanted, UNKNOWN, len(wanted.after)
        found = [
            (write, value)
            for writes in self._committed[key].values()
            for write, value in writes.items()
            if _agree(write.after, wanted.after) and _agree(write.before[::-1], wanted.before[::-1])
        ]
        # A temporary says less of a member of a known object than what is stored there.
        is_placed = bool(wanted.before) and any(write.before for write, _ in found)
        for write, value in found:
            if write.before or not (is_placed and write.is_local):
                yield write, value, len(wanted.after)


def _normal(value: Value) -> Value:
    """Returns it without what differs from run to run."""
    if isinstance(value, Address) and isinstance(value.place[0], Unknown):
        return value._replace(place=(UNKNOWN, *value.place[1:]))
    return UNKNOWN if isinstance(value, (int, Unknown, Status)) else value


def _parts(place: Place) -> tuple[Key, _Write] | None:
    root, steps = place[0], place[1:]
    count = len(list(takewhile(lambda step: not isinstance(step, str), reversed(steps))))
    after, named = steps[len(steps) - count :], steps[: len(steps) - count]
    if not named:
        return (root, _Write((), after, False)) if isinstance(root, (str, Allocation)) else None
    key = named[-1]
    assert isinstance(key, str)
    before = (root, *named[:-1]) if isinstance(root, str) else named[:-1]
    return key, _Write(before, after, not isinstance(root, (str, Unknown)))


def _agree(ours: Sequence[Step], theirs: Sequence[Step]) -> bool:
    return all(a == b or a is None or b is None for a, b in zip(ours, theirs, strict=False))
