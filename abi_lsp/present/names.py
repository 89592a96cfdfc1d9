"""Fits the user's names into a card, keeping the parts that tell them apart."""

import re
from collections.abc import Iterator
from itertools import accumulate

TITLE_WIDTH = 56

_MAX_DEPTH = 8
_SCOPES = re.compile(r"(?<![\w:])(?:(?:\w+|\(anonymous namespace\))::)+")
_FOLDERS = re.compile(r"(?<= at )(?:[A-Za-z]:)?[^():]*[/\\]")  # Of `(lambda at PATH:1:2)`.
_LAST_ARGUMENT = re.compile(r", (?:[^<>(),…]|<…>|\([^()]*\))+(?:, …)?>")
_ANGLES = re.compile(r"(<|(?<!-)>)")


def short_name(name: str, width: int = TITLE_WIDTH) -> str:
    for form in _forms(name):
        if len(form) <= width:
            break
    return without_middle(form, width)


def without_middle(name: str, width: int) -> str:
    """Cuts out the middle, since names such as `stride_in_bytes_a` and `_b` differ at the end."""
    if len(name) <= width:
        return name
    tail = width // 3
    return f"{name[: width - tail - 1]}…{name[-tail:]}"


def _forms(name: str) -> Iterator[str]:
    """Yields ever shorter forms: without folders, scopes, inner arguments, then outer ones."""
    yield name
    yield (name := _FOLDERS.sub("", name))
    yield (name := _SCOPES.sub("", name))
    pieces = _ANGLES.split(name)
    depths = list(accumulate((piece == "<") - (piece == ">") for piece in pieces))
    if depths[-1] or min(depths):  # As in `operator<`.
        return

    def down_to(kept: int) -> str:
        return "".join(
            piece if depth <= kept else "<…" * (piece == "<" and depth == kept + 1)
            for piece, depth in zip(pieces, depths, strict=True)
        )

    for kept in range(min(max(depths) - 1, _MAX_DEPTH), 0, -1):
        yield (name := down_to(kept))
    while (shorter := _LAST_ARGUMENT.sub(", …>", name)) != name:
        yield (name := shorter)
    yield down_to(0)
