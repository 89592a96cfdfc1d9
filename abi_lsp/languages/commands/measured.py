"""What the `-f` and `-m` options of clang and GCC were measured to do."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

TABLE = Path(__file__).with_name("measured.txt")
CHANGES_LAYOUT = "!"


class Effect(NamedTuple):
    macros: tuple[str, ...]
    changes_layout: bool


def option_key(option: str) -> str:
    """Returns the option without its value, and `-fx` for `-fno-x`."""
    name, equals, _ = option.partition("=")
    return name[:2] + name[2:].removeprefix("no-") + equals


def effect_of(option: str) -> Effect | None:
    return _table().get(option_key(option))


@cache
def all_macros() -> tuple[str, ...]:
    """Returns every macro that some option changes, but for those that change layouts too."""
    effects = (each for each in _table().values() if not each.changes_layout)
    return tuple(sorted({macro for effect in effects for macro in effect.macros}))


@cache
def _table() -> dict[str, Effect]:
    rows = (line.split() for line in TABLE.read_text(encoding="utf-8").splitlines())
    return {
        key: Effect(tuple(w for w in words if w != CHANGES_LAYOUT), CHANGES_LAYOUT in words)
        for key, *words in rows
        if key != "#"
    }
