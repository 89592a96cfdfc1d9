"""Finds the compilers that a command names, and tells their versions from their files."""

import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.commands.context import Context
from abi_lsp.languages.commands.words import program_name
from abi_lsp.project.sdks import CudaVersion, cuda_version, programs_on_path, sdk_folders
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import NVPTX

_NAME = re.compile(
    r"(?:(?P<triple>.+)-)?(?:gcc|g\+\+|(?P<plain>cc|c\+\+)|(?P<clang>(?:amd|arm)?clang(?:\+\+|-cl)?))"
    r"(?:-(?P<major>\d+)[\d.]*)?"
)
_TRIPLE = re.compile(r"(?:x86_64|i\d86|aarch64|arm|powerpc|ppc|riscv|s390|loongarch|mips)\w*-.+")
_GCC_VERSION = re.compile(rb"\0([4-9]|\d\d)\.(\d)\.(\d)(?=\0)")
_MSVC_FOLDER = re.compile(r"[\\/]14\.(\d\d)\.\d+[\\/]")
_CACHES = ("ccache", "sccache", "distcc", "icecc")


class Vendor(Enum):
    GCC = auto()
    CLANG = auto()
    MICROSOFT = auto()
    OTHER = auto()


class Release(NamedTuple):
    vendor: Vendor
    version: tuple[int, ...] = ()  # As many of its numbers as are known.


def find_program(context: Context, word: str) -> str:
    """Returns the path that the word leads to, or else the word."""
    if "/" in word or "\\" in word:
        return context.absolute(word)
    return on_path(context.snapshot, word)


def on_path(snapshot: Snapshot, name: str) -> str:
    """Passes over the links by which a compiler cache stands in for the compiler."""
    found = programs_on_path(snapshot, name)
    return next((p for p in found if program_name(snapshot.real_path(p)) not in _CACHES), name)


def note_cross_host(context: Context, program: str) -> None:
    """Takes the host from a name such as `aarch64-linux-gnu-g++`."""
    found = _NAME.fullmatch(program_name(program))
    if found and _TRIPLE.fullmatch(found["triple"] or ""):
        context.set_host(found["triple"])


@derived(capacity=64)
def release_of(snapshot: Snapshot, program: str) -> Release:
    is_found = Path(program).is_absolute() and snapshot.is_file(program)
    real = snapshot.real_path(program) if is_found else program
    if program_name(program) == "cl":
        folder = _MSVC_FOLDER.search(program)
        return Release(Vendor.MICROSOFT, (1900 + int(folder[1]),) if folder else ())
    names = [found for each in (real, program) if (found := _NAME.fullmatch(program_name(each)))]
    if not names:
        return Release(Vendor.OTHER)
    names.sort(key=lambda found: bool(found["plain"]))
    major = tuple(int(found["major"]) for found in names if found["major"])[:1]
    if names[0]["clang"]:
        return Release(Vendor.CLANG, major or (_clang_major(snapshot, real) if is_found else ()))
    # GCC's driver holds its version as a string of its own.
    versions = set(_GCC_VERSION.findall(snapshot.read(real) or b"")) if is_found else set()
    return Release(Vendor.GCC, tuple(map(int, versions.pop())) if len(versions) == 1 else major)


def nvcc_version(snapshot: Snapshot, program: str) -> CudaVersion | None:
    """Returns that of the CUDA around it. A script that is in none runs the machine's usual one."""
    if not Path(program).is_absolute():
        return None
    version = cuda_version(snapshot, str(Path(snapshot.real_path(program)).parent.parent))
    usual = sdk_folders(snapshot, "auto", None, NVPTX) if snapshot.is_file(program) else ()
    return version or cuda_version(snapshot, next(iter(usual), None))


def _clang_major(snapshot: Snapshot, program: str) -> tuple[int, ...]:
    """Returns the version for which the installation has headers."""
    folders = snapshot.subfolders(str(Path(program).parent.parent / "lib" / "clang"))
    majors = {name.partition(".")[0] for name in folders}
    return tuple(int(each) for each in majors if each.isdecimal() and len(majors) == 1)
