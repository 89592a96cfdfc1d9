"""Where something is written."""

from typing import NamedTuple


class Span(NamedTuple):
    """A range of bytes in a file. The end is exclusive."""

    path: str
    start: int
    end: int
