"""A declaration's attributes. libclang has cursor kinds for a few; the rest are read as text."""

from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import FUNCTIONS, CursorKind
from abi_lsp.languages.c_family.libclang.unit import spelled_at


class Attributes(NamedTuple):
    kinds: frozenset[int] = frozenset()
    written_kinds: frozenset[int] = frozenset()
    implicit_kinds: frozenset[int] = frozenset()  # Of those that clang added.
    names: frozenset[str] = frozenset()  # Of the others, without scope or underscores.
    annotations: tuple[str, ...] = ()

    def has(self, *names: str) -> bool:
        return not self.names.isdisjoint(names)

    @property
    def has_pack_pragma(self) -> bool:
        """`#pragma pack` shows only as an attribute that nobody wrote."""
        return CursorKind.UNEXPOSED_ATTRIBUTE in self.implicit_kinds


NONE = Attributes()


def attributes_of(declaration: cx.Cursor) -> Attributes:
    if declaration.kind == CursorKind.FUNCTION_TEMPLATE:  # Its parameters come first.
        found = [child for child in cx.children(declaration) if child.kind in cx.ATTRIBUTE_KINDS]
    elif cx.has_attributes(declaration):
        found = cx.leading_attributes(declaration)
    else:
        return NONE
    written, implicit, annotations = set(), set(), []
    names: list[bytes] = []
    for attribute in found:
        if not cx.location(attribute).encoded:
            implicit.add(attribute.kind)
            continue
        written.add(attribute.kind)
        if attribute.kind == CursorKind.ANNOTATION:
            annotations.append(cx.spelling(attribute))
        elif attribute.kind == CursorKind.UNEXPOSED_ATTRIBUTE:
            # A name from the command line, or pasted together, is in no file.
            written_name = spelled_at(attribute, 3)
            is_scoped = written_name[1:2] == [b"::"]
            names += written_name[2 * is_scoped :][:1] or _printed_names(declaration)
    return Attributes(
        frozenset(written | implicit),
        frozenset(written),
        frozenset(implicit),
        frozenset(name.decode(errors="replace").strip("_") for name in names),
        tuple(annotations),
    )


def is_device_only(declaration: cx.Cursor) -> bool:
    marks = attributes_of(declaration).written_kinds if declaration.kind in FUNCTIONS else ()
    is_device = CursorKind.DEVICE_ATTRIBUTE in marks and CursorKind.HOST_ATTRIBUTE not in marks
    return is_device or CursorKind.GLOBAL_ATTRIBUTE in marks


def _printed_names(declaration: cx.Cursor) -> list[bytes]:
    """Returns each word of the printed declaration that may name an attribute."""
    tokens = lexer.spellings(cx.printed(declaration).encode(errors="surrogateescape"))
    return [
        word
        for at, word in enumerate(tokens)
        if word.startswith(b"__")
        or tokens[max(0, at - 3) : at] == [b"__attribute__", b"(", b"("]
        or tokens[max(0, at - 2) : at] in ([b"__declspec", b"("], [b"[", b"["])
        or (tokens[at - 1] == b"::" and tokens[max(0, at - 4) : at - 2] == [b"[", b"["])
    ]
