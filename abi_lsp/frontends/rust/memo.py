"""Keeps resolution linear and finite, whatever the source declares."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from gpu_abi.types import Unresolved

Result = TypeVar("Result")

MAX_DEPTH = 80  # Each level takes up to eight of Python's 1,000 frames.
TOO_DEEP = Unresolved("its declarations are nested too deeply")

_MIN_STEPS = 100_000
_TOO_MANY = Unresolved("its declarations expand to too many types")


class Memo:
    def __init__(self, source_size: int) -> None:
        self._results: dict[Hashable, Any] = {}
        self._depth = 0
        self._steps = 0
        self._allowance = _MIN_STEPS
        self._reserve = 4 * _MIN_STEPS + 2 * source_size

    def once(self, key: Hashable, name: str, compute: Callable[[], Result]) -> Result | Unresolved:
        """Computes a result once. One that needs itself is unresolved."""
        if key not in self._results:
            self._results[key] = None
            result = self.guarded(compute)
            self._results[key] = result
            return result
        known: Result | None = self._results[key]
        return Unresolved(f"`{name}` is defined in terms of itself") if known is None else known

    def guarded(self, compute: Callable[[], Result]) -> Result | Unresolved:
        if self._depth >= MAX_DEPTH:
            return TOO_DEEP
        if not self._depth:
            # Each question gets its own allowance, so that one runaway type spoils no other.
            self._reserve -= self._steps
            self._steps, self._allowance = 0, _MIN_STEPS if self._reserve > 0 else MAX_DEPTH
        self._steps += 1
        if self._steps > self._allowance:
            return _TOO_MANY
        self._depth += 1
        try:
            return compute()
        finally:
            self._depth -= 1
