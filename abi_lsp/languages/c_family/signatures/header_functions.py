"""Finds the device functions that a source file instantiates from its project's headers."""

from collections import defaultdict

from abi_lsp.languages.c_family.build.databases import shared_folders
from abi_lsp.languages.c_family.build.dialects import is_included_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.function_reader import FunctionReader
from abi_lsp.resources import limits
from gpu_abi.model.signatures import Signature


def header_functions(
    parsed: Parsed, path: str, reader: FunctionReader, damage: Damage
) -> dict[str, tuple[Signature, ...] | None]:
    """Returns them by header. One has None past the limit, or if clang may have guessed a type."""
    instances = defaultdict(list)
    for cursor in () if is_included_only(path) else parsed.unit.top_level():
        if cursor.kind in kinds.FUNCTIONS and cx.template_of(cursor).node:
            header = parsed.unit.position(cursor)[0]
            if header not in ("", path) and not parsed.is_library(header):
                instances[header].append(cursor)
    found: dict[str, tuple[Signature, ...] | None] = {}
    room = 0 if damage.may_guess_types else limits.HEADER_FUNCTIONS
    for header in sorted(instances, key=lambda h: (-shared_folders(h, path), len(instances[h]), h)):
        marked = filter(_is_device_function, instances[header])
        if room <= 0:
            found |= {header: None} if any(marked) else {}
        elif cursors := list(marked):
            room -= len(cursors)
            found[header] = tuple(filter(None, map(reader.read, cursors))) if room >= 0 else None
    return found


def _is_device_function(function: cx.Cursor) -> bool:
    return CursorKind.DEVICE_ATTRIBUTE in attributes_of(function).written_kinds
