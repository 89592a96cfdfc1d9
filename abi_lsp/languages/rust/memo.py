"""Keeps resolution linear and finite, whatever the source declares."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from gpu_abi.model.types import Unresolved

Result = TypeVar("Result")

MAX_DEPTH = 80  # Each level takes up to eight of Python's 1,000 frames.
TOO_DEEP = Unresolved("its declarations are nested too deeply")
TOO_MANY = Unresolved("its declarations expand to too many types")

_STEPS = 20_000  # For one question, such as the layout of one parameter.


class Memo:
    """Remembers results, and bounds the depth and the number of steps of each question."""

    def __init__(self, source_size: int) -> None:
        self.refusals = 0  # An answer reached while this grew may be better another time.
        self._results: dict[Hashable, Any] = {}
        self._depth = 0
        self._steps = 0
        self._allowance = _STEPS
        self._reserve = 3 * _STEPS + source_size

    def once(self, key: Hashable, name: str, compute: Callable[[], Result]) -> Result | Unresolved:
        """Computes a result once. One that needs itself is unresolved."""
        if key not in self._results:
            self._results[key] = None
            result = self._results[key] = self.guarded(compute)
            return result
        known: Result | None = self._results[key]
        return Unresolved(f"`{name}` is defined in terms of itself") if known is None else known

    def guarded(self, compute: Callable[[], Result]) -> Result | Unresolved:
        if not self._depth:
            # Each question gets its own allowance, so that one runaway type spoils no other.
            self._reserve -= self._steps
            self._steps, self._allowance = 0, _STEPS if self._reserve > 0 else MAX_DEPTH
        self._steps += 1
        if self._depth >= MAX_DEPTH or self._steps > self._allowance:
            self.refusals += 1
            return TOO_DEEP if self._depth >= MAX_DEPTH else TOO_MANY
        self._depth += 1
        try:
            return compute()
        finally:
            self._depth -= 1
