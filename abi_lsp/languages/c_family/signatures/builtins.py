"""Names the built-in types whose size depends on the platform."""

import re

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import TypeKind

_BY_KIND = {TypeKind.BOOL: "bool", 10: "unsigned long", TypeKind.WCHAR: "wchar_t", 18: "long"}
_TYPEDEFS = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")
_AS_ARGUMENT = re.compile(rf"[<,] *({'|'.join(_BY_KIND.values())}) *(?=[,>])")


def builtin_name(written: cx.Type) -> str:
    """Returns `long`, `size_t` or the like.

    Nothing behind another typedef, which may follow the platform.
    """
    while written.kind in kinds.ARRAY_TYPES:
        written = cx.element(written)
    if written.kind in _BY_KIND:
        return _BY_KIND[written.kind]
    while written.kind == TypeKind.TYPEDEF:
        alias = cx.declaration_of(written)
        if (name := cx.spelling(alias)) in _TYPEDEFS:
            return name
        written = cx.aliased_type(alias)
    return "bool" if written.kind == TypeKind.BOOL else ""


def builtin_arguments(spelling: str) -> tuple[str, ...]:
    """Returns those among a type's template arguments. libclang's spelling keeps typedefs."""
    return tuple(_AS_ARGUMENT.findall(spelling))


def substituted_builtin(written: cx.Type) -> str:
    """Returns the one that replaced a template parameter, also as the element of an array."""
    while written.kind in kinds.ARRAY_TYPES:
        written = cx.element(written)
    is_substituted = written.kind == TypeKind.UNEXPOSED and not cx.is_const(written)
    name = _BY_KIND.get(cx.canonical(written).kind, "") if is_substituted else ""
    return name if name and cx.type_spelling(written) == name else ""
