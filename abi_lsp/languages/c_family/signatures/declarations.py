"""Lists what is declared in the file, looking into namespaces and classes."""

from typing import NamedTuple

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit


class Declarations(NamedTuple):
    functions: list[cx.Cursor]  # Host functions, templates and their instantiations too.
    others: list[cx.Cursor]  # Records, their fields, typedefs and variables.


def declarations_in(unit: Unit, path: str) -> Declarations:
    found = Declarations([], [])
    seen: set[int] = set()
    pending = unit.top_level()[::-1]
    while pending:
        cursor = pending.pop()
        kind = cursor.kind
        if kind not in _WANTED or cursor.node in seen:
            continue
        seen.add(cursor.node)
        # A header may be included from within another file's namespace.
        if unit.position(cursor)[0] != path and not (kind in kinds.SCOPES and unit.path != path):
            continue
        if kind in kinds.FUNCTIONS:
            found.functions.append(cursor)
        elif kind not in _CONTAINERS:
            found.others.append(cursor)
        if kind in _CONTAINERS or kind in kinds.RECORDS or kind in kinds.CLASS_TEMPLATES:
            pending += cx.children(cursor)[::-1]
    return found


def identity(function: cx.Cursor) -> int:
    """Returns the same number for every declaration of one function."""
    return cx.first_declaration(function).node


_CONTAINERS = kinds.SCOPES | {CursorKind.FRIEND}
_WANTED = (
    kinds.FUNCTIONS
    | kinds.RECORDS
    | kinds.CLASS_TEMPLATES
    | kinds.ALIASES
    | _CONTAINERS
    | {CursorKind.VARIABLE, CursorKind.FIELD}
)
