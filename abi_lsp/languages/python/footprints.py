"""Records which functions of the analysed file an answer rests on, and which words it searched for.

A footprint is a set of bits. Two names may share one, which only makes an answer be worked out
again. What is memoised keeps its footprint, and adds it to that of each answer that uses it.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import TypeVar
from zlib import crc32

Value = TypeVar("Value")
CIRCULAR = 1  # It met something that needs itself, so it may depend on what was read before.
_BITS = 4093


class _Trail:
    bits = 0


TRAIL = _Trail()  # Of what is being worked out.


@lru_cache(maxsize=4096)
def bit_of(name: bytes) -> int:
    return 2 << crc32(name) % _BITS


def traced(compute: Callable[[], Value], start: int = 0) -> tuple[Value, int]:
    """Returns the result with its footprint."""
    outer, TRAIL.bits = TRAIL.bits, start
    try:
        return compute(), TRAIL.bits
    finally:
        TRAIL.bits |= outer
