"""The includes that clang could not find."""

import os
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.libclang.unit import Unit


class MissingInclude(NamedTuple):
    name: str
    is_quoted: bool
    places: list[str]  # Where it would be found if it appeared.

    @property
    def may_configure(self) -> bool:
        """Whether it may define the macros that the project's own `#if`s test."""
        return self.is_quoted or "config" in self.name.lower()


def missing_includes(unit: Unit, arguments: Sequence[str]) -> list[MissingInclude]:
    folders = [value for flag, value in pairwise(arguments) if flag in _SEARCH_FLAGS]
    missing: dict[str, MissingInclude] = {}
    for error in unit.errors:
        if found := NOT_FOUND.fullmatch(error.message):
            name = found[1]
            is_quoted = unit.text(error.path)[error.offset : error.offset + 1] != b"<"
            searched = [str(Path(error.path).parent), *folders]
            places = [os.path.normpath(Path(folder, name)) for folder in searched]
            missing.setdefault(name, MissingInclude(name, is_quoted, places))
    return list(missing.values())


NOT_FOUND = re.compile(r"'(.+)' file not found")
_SEARCH_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter")
