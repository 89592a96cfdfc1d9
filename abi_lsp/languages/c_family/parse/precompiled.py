"""Precompiled headers on disk, shared by every file and process that starts the same way.

One holds all function bodies, so a parse that starts from it sees what a whole parse sees.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import STANDINS, lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.errors import Error
from abi_lsp.languages.c_family.libclang.kernels import defined_kernels
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Option, Unit
from abi_lsp.languages.c_family.parse.arguments import PRELUDE, Invocation
from abi_lsp.languages.c_family.parse.hoisting import Part
from abi_lsp.languages.c_family.parse.lookups import Lookups
from abi_lsp.languages.c_family.parse.preprocessed import Preprocessed
from abi_lsp.languages.graphs import reachable
from abi_lsp.resources import cache
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.stored import Stored

_MAIN = str(STANDINS / "abi-lsp-preamble")
_TYPICAL_BYTES = 10 << 20
_LAST_DECLARATION = b"typedef char __abi_lsp_end_of_preamble[1 + __COUNTER__];\n"


class Precompiled(NamedTuple):
    file: str  # Empty if these headers cannot be precompiled faithfully.
    checksum: int = 0
    facts: Preprocessed = Preprocessed()
    counter: int = 0  # The next value of `__COUNTER__`, which only a validated header restores.
    kernels: tuple[tuple[str, int], ...] = ()  # Where each is, since libclang will not list them.

    @property
    def arguments(self) -> tuple[str, ...]:
        front_end = ("-fno-validate-pch", f"-finitial-counter-value={self.counter}")
        return (
            "-include-pch",
            self.file,
            *(word for each in front_end for word in ("-Xclang", each)),
        )


def precompiled(
    snapshot: Snapshot, command: Invocation, parts: Sequence[Part]
) -> Precompiled | None:
    """Returns the prelude and the parts, precompiled. The first request for them gets None.

    Saving takes half as long as parsing, which is worth it only for what is parsed again.
    """
    texts = part_texts(parts)
    stored: Stored[Precompiled] = Stored("preamble", str(cx.NATIVE), command, texts)
    found = stored.load(snapshot)
    if not found or (found.file and not _is_intact(found)):
        if not cache.was_wanted_before(stored.file):
            return None
        branch = snapshot.branch()
        found = _build(branch, command, texts)
        snapshot.adopt(branch.record)
        if not found:
            return None
        if (outdated := stored.last_saved()) and outdated[1].file:
            with suppress(OSError):
                Path(outdated[1].file).unlink()
        stored.save(branch, found)
    return found if found.file else None


def part_texts(parts: Sequence[Part]) -> dict[str, bytes]:
    """Names each part as a file beside its origin, which is where quoted includes are found."""
    return {
        str(Path(part.path).with_name(f"abi-lsp-preamble-{index}.h")): part.text
        for index, part in enumerate(parts)
    }


def _is_intact(found: Precompiled) -> bool:
    cache.mark_used(found.file)
    return cache.checksum(found.file) == found.checksum


def _build(snapshot: Snapshot, command: Invocation, texts: dict[str, bytes]) -> Precompiled | None:
    """Returns None if the cache cannot be written."""
    files = {PRELUDE: command.prelude, **texts}
    includes = b"".join(b'#include "%b"\n' % os.fsencode(name) for name in files)
    files |= {_MAIN: includes + _LAST_DECLARATION, **dict(command.mended)}
    unit = Unit(
        snapshot, _MAIN, command.arguments, files, Option.INCOMPLETE | Option.FOR_SERIALIZATION
    )
    probes = Lookups(snapshot, unit, command.arguments).record(frozenset())
    inclusions = tuple(each for each in unit.inclusions if each.path != _MAIN)
    facts = Preprocessed(tuple(unit.errors), inclusions, unit.definitions, probes)
    last = _last_declaration(unit, len(includes))
    for header in facts.headers:
        snapshot.note_stamp(header)  # clang knows a `#pragma once` header by its size and time.
    sources = [unit.text(path) for path in (*files, *facts.headers)]
    if not last or any(
        b"__INCLUDE_LEVEL__" in each or b"__BASE_FILE__" in each for each in sources
    ):
        return Precompiled("")
    kernels = {each.node: unit.position(each) for each in defined_kernels(unit.top_level())}
    # One that a macro or an explicit instantiation makes could not be found again.
    if any(unit.cursor_at(*place).node != node for node, place in kernels.items()):
        return Precompiled("")
    popping = reachable([b"pop_macro"], partial(_macros_naming, sources))
    facts = facts._replace(popping_macros=frozenset(popping[1:]))
    # A name of its own, so that no other process ever reads a half-replaced file.
    file = cache.cache_folder() / f"{os.urandom(12).hex()}.pch"
    if (
        cx.save(unit.handle, os.fsencode(file), 0)
        or (checksum := cache.checksum(str(file))) is None
    ):
        return None
    cache.prune_now_and_then(_TYPICAL_BYTES)
    counter = cx.size_of(cx.type_of(last)) - 1
    return Precompiled(str(file), checksum, facts, counter, tuple(kernels.values()))


def _last_declaration(unit: Unit, start: int) -> cx.Cursor | None:
    """Returns None if the headers leave a declaration, a scope or a pragma open."""
    if any(error.path == _MAIN or _is_in_pragma(error, unit) for error in unit.errors):
        return None
    last = next((each for each in unit.top_level()[::-1] if each.kind == CursorKind.TYPEDEF), None)
    return last if last and unit.extent(last)[:2] == (_MAIN, start) else None


def _macros_naming(sources: list[bytes], name: bytes) -> list[bytes]:
    lines = (line for text in sources if name in text for line in lexer.directives(text))
    return [line.macro for line in lines if line.name == b"define" and name in line.operands]


def _is_in_pragma(error: Error, unit: Unit) -> bool:
    directives = lexer.directives(unit.text(error.path))
    return any(
        each.name == b"pragma" and each.start <= error.offset <= each.end for each in directives
    )
