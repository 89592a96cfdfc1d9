"""Writes a mirror in a host's language. Each checks its own size and offsets."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from abi_lsp.languages.registry import host_libraries
from abi_lsp.languages.support import HostLibrary
from abi_lsp.mirrors import c, python, rust
from abi_lsp.mirrors.model import ArgumentList, Mirror, claim_name
from abi_lsp.source.snapshot import Snapshot

ARGUMENT_LIST = "numpy-args"
SUFFIXES = {
    "c": ".h",
    "rust": ".rs",
    "numpy": "_numpy.py",
    "ctypes": "_ctypes.py",
    ARGUMENT_LIST: ".py",
}
FILE_ENDINGS = tuple(f"_mirror{suffix}" for suffix in SUFFIXES.values())  # As the editor writes.
_NOTE = "Written by abi-lsp. Pointers are device addresses, held as integers."
# Besides the words that the model avoids for every language.
_RESERVED = {
    "c": """alignas alignof asm bitand bitor catch compl concept constexpr decltype delete errno
    explicit export friend linux mutable namespace noexcept NULL nullptr operator protected public
    requires throw typeid typename typeof unix using xor""",
    "rust": "abstract become final typeof unsized",
}


def mirror_source(
    model: Mirror | ArgumentList, language: str, libraries: Sequence[HostLibrary] = ()
) -> str:
    writers: dict[str, tuple[str, Callable[[Mirror], Iterator[str]]]] = {
        "c": (f"// {_NOTE}{c.HEADERS}", c.c_type),
        "rust": (f"// {_NOTE}", partial(rust.rust_type, libraries=libraries)),
        "ctypes": (f"# {_NOTE}\nimport ctypes", python.ctypes_type),
    }
    header, write = writers.get(language, (f"# {_NOTE}\nimport numpy as np", python.numpy_type))
    parts = [write(_with_usable_names(each, language)) for each in model.with_dependencies()]
    parts += [python.numpy_arguments(model)] if isinstance(model, ArgumentList) else []
    gap = "\n\n" if language in ("c", "rust") else "\n\n\n"
    return gap.join([header, *map("\n".join, parts)]) + "\n"


def libraries_for(snapshot: Snapshot, paths: Sequence[str]) -> list[HostLibrary]:
    """Returns the crates of the first package that has any, or else all, each behind a feature."""
    for path in paths:
        if found := [
            each for each in host_libraries(snapshot, path) if each.package in rust.TRAITS
        ]:
            return found
    return [HostLibrary(name, name, (name,)) for name in rust.TRAITS]


def _with_usable_names(model: Mirror, language: str) -> Mirror:
    reserved = set(_RESERVED.get(language, "").split())
    if language == "c":  # In C++ a member would hide the type.
        reserved |= {m.element.name for m in model.members if isinstance(m.element, Mirror)}
    taken = reserved | {member.name for member in model.members}
    members = (
        member._replace(name=claim_name(member.name, taken)) if member.name in reserved else member
        for member in model.members
    )
    return replace(model, members=tuple(members))
