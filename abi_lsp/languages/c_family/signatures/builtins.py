"""Names the built-in types whose size depends on the platform."""

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import TypeKind

_BY_KIND = {TypeKind.BOOL: "bool", 10: "unsigned long", TypeKind.WCHAR: "wchar_t", 18: "long"}
_TYPEDEFS = ("size_t", "ptrdiff_t", "intptr_t", "uintptr_t")


def builtin_name(written: cx.Type) -> str:
    """For `long` behind any other typedef, nothing: that typedef may well follow the platform."""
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
