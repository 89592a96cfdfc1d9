"""A card, before it is rendered. In its prose, backticks mark code."""

from collections.abc import Sequence
from typing import NamedTuple

WIDTH = 72


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    numeric: int = 0  # How many leading columns are aligned to the right.
    padding_rows: tuple[int, ...] = ()  # By index. A terminal dims them.


class Code(NamedTuple):
    text: str


class Card(NamedTuple):
    title: Sequence[str]  # The subject, then facts about it; the verdict is last.
    blocks: Sequence[Table | Code | str] = ()


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def and_more(first: str, others: int) -> str:
    return f"{first} and {others} more" if others else first


def number_or_unknown(number: int | None) -> str:
    return "?" if number is None else str(number)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"
