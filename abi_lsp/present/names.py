"""Fits the user's names into a card, keeping the parts that tell them apart."""

import re
from itertools import accumulate

TITLE_WIDTH = 56

_SCOPES = re.compile(r"(?<![\w:])(?:(?:\w+|\(anonymous namespace\))::)+")
_FOLDERS = re.compile(r"(?<= at )(?:[A-Za-z]:)?[^():]*[/\\]")  # Of `(lambda at PATH:1:2)`.
_ANGLES = re.compile(r"(<|(?<!-)>)")


def short_name(name: str, width: int = TITLE_WIDTH) -> str:
    """Gives up folders, scopes, inner template arguments and then the middle, until it fits."""
    for detail in (_FOLDERS, _SCOPES):
        if len(name) > width:
            name = detail.sub("", name)
    pieces = _ANGLES.split(name)
    depths = list(accumulate((piece == "<") - (piece == ">") for piece in pieces))
    if len(name) > width and depths[-1] == 0 and min(depths) == 0:  # Unlike `operator<`.
        for kept in range(max(depths) - 1, 0, -1):
            name = "".join(
                piece if depth <= kept else "<…" * (piece == "<" and depth == kept + 1)
                for piece, depth in zip(pieces, depths, strict=True)
            )
            if len(name) <= width:
                break
    return without_middle(name, width)


def without_middle(name: str, width: int) -> str:
    """Names that start alike, such as `stride_in_bytes_a` and `_b`, differ at the end."""
    if len(name) <= width:
        return name
    tail = width // 3
    return f"{name[: width - tail - 1]}…{name[-tail:]}"
