"""Finds the kernels that a parse defines, in whichever file. A compiler emits each of them."""

from collections.abc import Iterable, Iterator

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind

KERNEL_ATTRIBUTES = ("kernel", "device_kernel", "amdgpu_kernel", "nvptx_kernel")


def defined_kernels(declarations: Iterable[cx.Cursor]) -> Iterator[cx.Cursor]:
    """Yields those among the declarations, and in their namespaces."""
    for cursor in declarations:
        kind = cursor.kind
        if kind in (CursorKind.FUNCTION, CursorKind.METHOD):
            if cx.is_definition(cursor) and _is_kernel(cursor):
                yield cursor
        elif kind in kinds.SCOPES and cx.spelling(cursor) != "std":
            yield from defined_kernels(cx.children(cursor))


def _is_kernel(function: cx.Cursor) -> bool:
    """Asks the cheapest questions first, since headers define thousands of functions."""
    if not cx.has_attributes(function):
        return False
    if cx.canonical(cx.declared_result_type(function)).kind != TypeKind.VOID:
        return False
    found = {attribute.kind for attribute in cx.leading_attributes(function)}
    if CursorKind.GLOBAL_ATTRIBUTE in found:
        return True
    if CursorKind.DEVICE_ATTRIBUTE in found:
        return False
    return attributes_of(function).has(*KERNEL_ATTRIBUTES)
