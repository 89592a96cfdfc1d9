"""Keeps what was found in each part of a file, until an edit touches what it rests on."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from abi_lsp.languages.host_code import HostLaunch, Lookup, Module
from abi_lsp.languages.python.footprints import CIRCULAR, bit_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.syntax.trees import words_in
from abi_lsp.source.texts import Text
from gpu_abi.model.launches import Sent
from gpu_abi.model.source import Span
from gpu_abi.model.types import Array, Record


class Part(NamedTuple):
    """A function or another statement, at the top or in a class there."""

    start: int
    head: bytes  # All but a function's body, or but a long string's text.
    body: bytes = b""
    bit: int = 0
    block: Node | None = None  # A function's body.

    def statements(self) -> set[bytes]:
        return {each.data for each in self.block.children} if self.block else set()


class Found(NamedTuple):
    launches: tuple[HostLaunch, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    launched: tuple[Module, ...] = ()
    made: tuple[Module, ...] = ()
    footprint: int = 0


def parts_of(block: Node) -> Iterator[tuple[Node | None, Part]]:
    """A class's heading has no node, and the end of its body is marked too."""
    text = block.file.text
    for statement in block.children:
        inner = statement.children[-1] if statement.kind == "decorated_definition" else statement
        if statement.kind == "assignment" and (around := statement.around_string()):
            yield (
                statement,
                Part(statement.start, around[0] + b"\0" + around[2], around[1], statement.bit),
            )
            continue
        if inner.kind not in ("function_definition", "class_definition") or inner.raw.has_error:
            yield statement, Part(statement.start, statement.data)
            continue
        body = inner.children[-1]
        head = text[statement.start : body.start]
        if inner.kind == "function_definition":
            yield statement, Part(statement.start, head, body.data, inner.bit, body)
        else:
            yield None, Part(statement.start, head)
            yield from parts_of(body)
            yield None, Part(statement.end, b"")


def still_valid(
    path: str, old: list[Part], found: list[Found], new: list[Part]
) -> list[Found | None]:
    """Returns what was found in each old part, at its new place, or None if it may be stale."""
    if [each.head for each in old] != [each.head for each in new]:
        return [None] * len(new)
    changed = 0
    for before, after in zip(old, new, strict=True):
        if before.body != after.body:
            changed |= after.bit
            # A search that looks beyond the statement with its word notes the whole function.
            for statement in before.statements() ^ after.statements():
                for word in words_in(statement):
                    changed |= bit_of(word)
    # What needs itself comes out by who asks first, so all such parts are read again or none.
    if any(each.footprint & changed and each.footprint & CIRCULAR for each in found):
        changed |= CIRCULAR
    mover = _Mover(path, old, new)
    return [None if each.footprint & changed else mover.moved(each) for each in found]


class _Mover:
    def __init__(self, path: str, old: list[Part], new: list[Part]) -> None:
        self._path = path
        self._starts, self._shifts = [0], [0]
        for before, after in zip(old, new, strict=True):
            if before.head and after.start - before.start != self._shifts[-1]:
                self._starts.append(before.start)
                self._shifts.append(after.start - before.start)
        self._done: dict[int, Any] = {}

    def moved(self, value: Any) -> Any:
        """What does not move stays the same object."""
        kind = type(value)
        if kind is Span:
            shift = self._shifts[bisect_right(self._starts, value.start) - 1]
            is_moved = shift and value.path == self._path
            return Span(value.path, value.start + shift, value.end + shift) if is_moved else value
        if len(self._shifts) == 1 or (kind is Sent and not value.origin and _is_plain(value.type)):
            return value
        if (found := self._done.get(id(value))) is None:
            found = self._done[id(value)] = self._rebuilt(value)
        return found

    def _rebuilt(self, value: Any) -> Any:
        if isinstance(value, tuple):
            parts = [self.moved(each) if isinstance(each, _HOLDERS) else each for each in value]
            return tuple.__new__(type(value), parts)
        if isinstance(value, Text):
            return Text(value.data, value.starts, self.moved(value.spans))
        if isinstance(value, Array):
            return replace(value, element=self.moved(value.element))
        if isinstance(value, Record):
            return replace(value, fields=self.moved(value.fields), span=self.moved(value.span))
        return value


_HOLDERS = (tuple, Text, Array, Record)


def _is_plain(type_: object) -> bool:
    return not isinstance(type_, Array | Record)
