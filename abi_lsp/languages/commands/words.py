"""Splits a command into words, and finds the compiler behind its launchers."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import takewhile
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

import mslex

_WINDOWS_PATH = re.compile(r"(?<![\w=])[A-Za-z]:\\|\w\\\w+\\\w|\A\S*\.(?:exe|bat)\"?\s", re.I)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SEPARATORS = ("&&", "||", ";", "|")
# Each launcher, and those of its options that a value follows.
_LAUNCHERS = {
    **dict.fromkeys(("ccache", "sccache", "distcc", "pump", "icecc", "icerun", "buildcache"), ()),
    **dict.fromkeys(("gomacc", "cachepot", "f90cache", "exec", "command", "nohup"), ()),
    "env": ("-u", "--unset", "-C", "--chdir"),
    "nice": ("-n",),
    "time": ("-f", "-o"),
}


class Command(NamedTuple):
    program: str
    arguments: Sequence[str]
    folder: Path
    variables: Mapping[str, str] = {}  # Those that the command itself sets.

    @property
    def is_for_windows(self) -> bool:
        name = self.program.lower()
        return os.name == "nt" or name.endswith((".exe", ".bat")) or "\\" in name


def split_words(text: str, *, is_windows: bool = False) -> list[str]:
    """Raises ValueError for a quote that is left open."""
    if is_windows:
        return mslex.split(text, like_cmd=False, check=False)
    return shlex.split(text)


def split_command(command: str) -> list[str]:
    return split_words(command, is_windows=os.name == "nt" or bool(_WINDOWS_PATH.search(command)))


def program_name(path: str) -> str:
    return PureWindowsPath(path).name.lower().removesuffix(".exe").removesuffix(".bat")


def without_launchers(words: Sequence[str], folder: Path) -> Command:
    variables: dict[str, str] = {}
    pending = list(words)[::-1]
    while pending:
        word = pending.pop()
        name = program_name(word)
        if _ASSIGNMENT.match(word):
            key, _, value = word.partition("=")
            variables[key] = value
        elif name == "cd" and pending:
            folder /= pending.pop()
        elif name == "cmake" and pending[-1:] == ["-E"]:
            pending.pop()
        elif name == "kokkos_launch_compiler" and len(pending) > 2:
            wrapper, _, compiler = pending.pop(), pending.pop(), pending.pop()
            is_kokkos = "-DKOKKOS_DEPENDENCE" in pending
            pending += [compiler, "-ccbin", wrapper] if is_kokkos else [compiler]
        elif name in _LAUNCHERS:
            while pending and pending[-1].startswith("-"):
                if (option := pending.pop()) in _LAUNCHERS[name] and pending:
                    value = pending.pop()
                    folder = folder / value if option in ("-C", "--chdir") else folder
        elif word not in (*_SEPARATORS, "export"):
            arguments = takewhile(lambda each: each not in _SEPARATORS, pending[::-1])
            return Command(word, list(arguments), folder, variables)
    return Command("", (), folder)
