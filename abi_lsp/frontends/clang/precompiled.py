"""Precompiled preambles on disk, shared by every file and process that needs the same one."""

import hashlib
import json
import os
import re
import time
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.cache import cache_folder, prune_cache, write_atomically
from abi_lsp.frontends.clang import libclang as cx
from abi_lsp.frontends.clang.includes import MissingInclude, missing_includes
from abi_lsp.frontends.clang.unit import Error, Option, Unit

PREAMBLE_NAME = "abi-lsp-preamble.h"


class Precompiled(NamedTuple):
    file: str
    checksum: int
    stamps: dict[str, str]  # Of every header read, and of each place where one was looked for.
    errors: list[Error]
    missing: list[MissingInclude]


def precompile(
    preamble: bytes, folder: str, arguments: Sequence[str], unsaved: Mapping[str, bytes]
) -> Precompiled | None:
    """None if the cache cannot be written. Quoted includes are looked up in `folder`."""
    identity = (_FORMAT, str(cx.NATIVE), _stamp(str(cx.NATIVE), {}), folder, arguments, preamble)
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
    found = _loaded.get(key)
    if not (found and _is_current(found, unsaved)):
        found = _load(key, unsaved) or _build(key, preamble, folder, arguments, unsaved)
    if found:
        _loaded[key] = found
    return found


def is_installed_header(path: str) -> bool:
    """Whether the header belongs to the system or to us, and so does not change as one types."""
    return bool(_INSTALLED.match(path))


_FORMAT = 1
_OURS = "|".join(re.escape(str(folder)) for folder in (cx.NATIVE, Path(__file__).parent))
_INSTALLED = re.compile(rf"/usr/(?:include|lib)/|{_OURS}")
_loaded: dict[str, Precompiled] = {}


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


def _load(key: str, unsaved: Mapping[str, bytes]) -> Precompiled | None:
    try:
        file, checksum, stamps, errors, missing = json.loads(_index_file(key).read_bytes())
        found = Precompiled(
            file,
            checksum,
            stamps,
            [Error(*error) for error in errors],
            [MissingInclude(*include) for include in missing],
        )
        if not _is_current(found, unsaved) or zlib.crc32(Path(file).read_bytes()) != checksum:
            return None
    except (OSError, ValueError, TypeError, AttributeError):
        return None
    return found


def _build(
    key: str, preamble: bytes, folder: str, arguments: Sequence[str], unsaved: Mapping[str, bytes]
) -> Precompiled | None:
    path = str(Path(folder, PREAMBLE_NAME))
    started = time.time_ns()
    options = Option.INCOMPLETE | Option.FOR_SERIALIZATION | Option.SKIP_BODIES
    unit = Unit(path, arguments, {**unsaved, path: preamble}, options)
    missing = missing_includes(unit, arguments)
    watched = [header for header in unit.included_paths() if header != path]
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
        built = Precompiled(str(file), zlib.crc32(file.read_bytes()), stamps, unit.errors, missing)
        write_atomically(_index_file(key), json.dumps(built).encode())
        if outdated := _loaded.get(key):
            Path(outdated.file).unlink(missing_ok=True)
        prune_cache()
    except OSError:
        return None
    return built


def _index_file(key: str) -> Path:
    return cache_folder() / f"{key}.json"
