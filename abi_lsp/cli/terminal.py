"""Colour, messages and progress."""

import re
import sys
from collections.abc import Iterable
from typing import TypeVar

from termcolor import colored

from abi_lsp.present.render import printable

Item = TypeVar("Item")

SEVERITY_COLOURS = {"error": "red", "warning": "yellow", "info": "blue", "hint": "cyan"}


def complain(message: str, severity: str = "error") -> None:
    print(f"abi-lsp: {severity}: {printable(message)}", file=sys.stderr)


def strong(text: str, colour: str | None = None) -> str:
    return colored(text, colour, attrs=["bold"])


def faint(text: str) -> str:
    return colored(text, attrs=["dark"])


def with_code_marked(text: str) -> str:
    return re.sub(r"`[^`]+`", lambda code: colored(code[0], "green"), text)


def with_progress(items: Iterable[Item], total: int) -> Iterable[Item]:
    if total < 2 or not sys.stderr.isatty():
        return items
    from tqdm import tqdm  # Slow to import.

    return tqdm(items, total=total, unit="file", leave=False, delay=0.5)
