"""Precompiled preambles on disk, shared by every file and process that needs the same one."""

import hashlib
import json
import os
import re
import time
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.unit import Error, Option, Unit
from abi_lsp.languages.c_family.parse.missing_includes import MissingInclude, missing_includes
from abi_lsp.resources.cache import cache_folder, mark_used, prune_now_and_then, write_atomically

PREAMBLE_NAME = "abi-lsp-preamble.h"


class Part(NamedTuple):
    folder: str  # Where its quoted includes are looked up.
    directives: bytes


class Recipe(NamedTuple):
    parts: tuple[Part, ...]
    arguments: tuple[str, ...]


class Precompiled(NamedTuple):
    file: str
    checksum: int
    stamps: dict[str, str]  # Of every header read, and of each place where one was looked for.
    errors: list[Error]
    missing: list[MissingInclude]
    texts: dict[str, bytes]  # Of its parts, which are not on disk.

    @property
    def arguments(self) -> tuple[str, ...]:
        return ("-include-pch", self.file, "-Xclang", "-fno-validate-pch")


def cached(recipe: Recipe, unsaved: Mapping[str, bytes]) -> Precompiled | None:
    key = _key(recipe)
    found = _loaded.get(key)
    if not (found and _is_current(found, unsaved)):
        found = _load(key, recipe, unsaved)
    if found:
        mark_used(found.file)
    return found and _remember(key, found)


def precompile(recipe: Recipe, unsaved: Mapping[str, bytes]) -> Precompiled | None:
    """None if the cache cannot be written."""
    return cached(recipe, unsaved) or _build(recipe, unsaved)


def is_installed_header(path: str) -> bool:
    """Whether the header belongs to the system or to us, and so does not change as one types."""
    return bool(_INSTALLED.match(path))


_FORMAT = 2
_REMEMBERED = 64
_OURS = "|".join(re.escape(str(folder)) for folder in (cx.NATIVE, STANDINS))
_INSTALLED = re.compile(rf"/usr/(?:include|lib)/|{_OURS}")
_loaded: dict[str, Precompiled] = {}


def _key(recipe: Recipe) -> str:
    identity = (_FORMAT, str(cx.NATIVE), _stamp(str(cx.NATIVE), {}), recipe)
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]


def _remember(key: str, found: Precompiled) -> Precompiled:
    _loaded.pop(key, None)
    _loaded[key] = found
    if len(_loaded) > _REMEMBERED:
        del _loaded[next(iter(_loaded))]
    return found


def _stamp(path: str, unsaved: Mapping[str, bytes]) -> str:
    if path in unsaved:
        return f"unsaved {hashlib.sha256(unsaved[path]).hexdigest()}"
    try:
        status = os.stat(path)  # noqa: PTH116 - called for each header on every edit
    except OSError:
        return "absent"
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


def _is_current(found: Precompiled, unsaved: Mapping[str, bytes]) -> bool:
    return _stamp(found.file, {}) != "absent" and all(
        _stamp(path, unsaved) == stamp for path, stamp in found.stamps.items()
    )


def _load(key: str, recipe: Recipe, unsaved: Mapping[str, bytes]) -> Precompiled | None:
    try:
        file, checksum, stamps, errors, missing = json.loads(_index_file(key).read_bytes())
        found = Precompiled(
            file,
            checksum,
            stamps,
            [Error._make((*error[:-1], tuple(error[-1]))) for error in errors],
            [MissingInclude(*include) for include in missing],
            _texts(key, recipe),
        )
        if not _is_current(found, unsaved) or zlib.crc32(Path(file).read_bytes()) != checksum:
            return None
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return found


def _build(recipe: Recipe, unsaved: Mapping[str, bytes]) -> Precompiled | None:
    key, arguments = _key(recipe), recipe.arguments
    parts = _texts(key, recipe)
    path = str(STANDINS / f"{key}-{PREAMBLE_NAME}")
    started = time.time_ns()
    options = Option.INCOMPLETE | Option.FOR_SERIALIZATION | Option.SKIP_BODIES
    includes = b"".join(b'#include "%b"\n' % os.fsencode(part) for part in parts)
    unit = Unit(path, arguments, {**unsaved, **parts, path: includes}, options)
    missing = missing_includes(unit, arguments)
    watched = [header for header in unit.included_paths() if not header.endswith(PREAMBLE_NAME)]
    watched += [place for include in missing for place in include.places]
    stamps = {header: _stamp(header, unsaved) for header in watched}
    for header, stamp in stamps.items():
        if stamp[0].isdigit() and started <= int(stamp.split()[0]) <= time.time_ns():
            stamps[header] = "changed while it was read"
    # A name of its own, so that no other process ever reads a half-replaced file.
    file = cache_folder() / f"{key}-{os.urandom(6).hex()}.pch"
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        if cx.save(unit.handle, os.fsencode(file), 0):
            return None
        contents = file.read_bytes()
        built = Precompiled(str(file), zlib.crc32(contents), stamps, unit.errors, missing, parts)
        write_atomically(_index_file(key), json.dumps(built[:-1]).encode())
        if outdated := _loaded.get(key):
            Path(outdated.file).unlink(missing_ok=True)
        prune_now_and_then(len(contents))
    except OSError:
        return None
    return _remember(key, built)


def _texts(key: str, recipe: Recipe) -> dict[str, bytes]:
    """Named after the key, so that none is confused with a part of the header that it builds on."""
    return {
        str(Path(part.folder, f"{key}-{index}-{PREAMBLE_NAME}")): part.directives
        for index, part in enumerate(recipe.parts)
    }


def _index_file(key: str) -> Path:
    return cache_folder() / f"{key}.json"
