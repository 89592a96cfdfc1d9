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
_POSIX_PROGRAM = re.compile(r"\s*/(?!\S*\.(?:exe|bat)\s)", re.I)
_COMPILER = re.compile(
    r"(?:[\w.-]+-)?(?:nvcc(?:_wrapper)?|hipcc|(?:amd)?clang(?:\+\+|-cl)?|[gc]\+\+|g?cc|cl"
    r"|mpi(?:cc|cxx|c\+\+)|kokkos_launch_compiler)(?:-[\d.]+)?"
)
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SEPARATORS = ("&&", "||", ";", "|")
_SHELLS = ("sh", "bash", "dash", "zsh", "cmd")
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
    has_windows_path = not _POSIX_PROGRAM.match(command) and bool(_WINDOWS_PATH.search(command))
    return split_words(command, is_windows=os.name == "nt" or has_windows_path)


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
            del pending[len(pending) - (pending[-1].lower() == "/d" and len(pending) > 1) :]
            place, _, following = pending.pop().replace("&&", ";", 1).partition(";")
            folder /= place
            pending += [following] * bool(following)
        elif name in _SHELLS and len(pending) > 1 and _runs_text(pending[-1]):
            pending.pop()
            pending += split_command(pending.pop())[::-1] if " " in pending[-1] else []
        elif name == "cmake" and pending[-1:] == ["-E"]:
            pending.pop()
        elif name == "kokkos_launch_compiler" and len(pending) > 2:
            wrapper, usual = pending.pop(), pending.pop()
            if "-DKOKKOS_DEPENDENCE" in pending and program_name(pending[-1]) == program_name(
                usual
            ):
                variables.setdefault("NVCC_WRAPPER_DEFAULT_COMPILER", usual)
                pending[-1] = wrapper
        elif name in _LAUNCHERS:
            while pending and pending[-1].startswith("-"):
                if (option := pending.pop()) in _LAUNCHERS[name] and pending:
                    value = pending.pop()
                    folder = folder / value if option in ("-C", "--chdir") else folder
        elif word not in (*_SEPARATORS, "export"):
            if not _COMPILER.fullmatch(name) and (skipped := _words_before_compiler(pending)):
                del pending[len(pending) - skipped + 1 :]
                continue
            arguments = takewhile(lambda each: each not in _SEPARATORS, pending[::-1])
            return Command(word, list(arguments), folder, variables)
    return Command("", (), folder)


def _runs_text(option: str) -> bool:
    return bool(re.fullmatch(r"-[a-z]*c|/[cC]", option))


def _words_before_compiler(pending: Sequence[str]) -> int:
    """Counts from a program that is not known, if it only leads up to a compiler or a command."""
    previous = ""
    for count, word in enumerate(reversed(pending), 1):
        if word.startswith(("-D", "-I", "-i", "-c", "-o", "-B", "-L", "--compiler-bindir")):
            break  # The program is itself a compiler.
        is_compiler = not word.startswith("-") and _COMPILER.fullmatch(program_name(word))
        if word in _SEPARATORS or (is_compiler and previous != "-x"):
            return count
        previous = word
    return 0
