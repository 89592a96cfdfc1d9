"""A declaration's attributes, most of which libclang only shows by printing them."""

import re
from typing import NamedTuple

from abi_lsp.frontends.clang import libclang as cx
from abi_lsp.frontends.clang.kinds import CursorKind


class Attributes(NamedTuple):
    kinds: frozenset[int] = frozenset()  # Of all that libclang has a cursor kind for.
    written_kinds: frozenset[int] = frozenset()  # Without those that clang added.
    implicit_kinds: frozenset[int] = frozenset()
    printed: str = ""  # The declaration's text, if it has other attributes.

    def has(self, name: str) -> bool:
        return bool(self.printed) and bool(re.search(_PATTERN.format(name), self.printed))

    def arguments(self, name: str) -> str | None:
        """What stands between the attribute's parentheses."""
        found = re.search(_PATTERN.format(name) + r"\(", self.printed)
        if not found:
            return None
        depth = 1
        for bracket in re.compile(r"[()]").finditer(self.printed, found.end()):
            depth += 1 if bracket[0] == "(" else -1
            if depth == 0:
                return self.printed[found.end() : bracket.start()]
        return None


NONE = Attributes()
_PATTERN = r"(?:__attribute__\(\(|__declspec\(|\[\[(?:\w+::)?)(?:__)?(?:{})(?:__)?\b"


def attributes_of(declaration: cx.Cursor) -> Attributes:
    if declaration.kind == CursorKind.FUNCTION_TEMPLATE:  # Its parameters come first.
        found = [child for child in cx.children(declaration) if child.kind in cx.ATTRIBUTE_KINDS]
    elif cx.has_attributes(declaration):
        found = cx.leading_attributes(declaration)
    else:
        return NONE
    kinds = frozenset(attribute.kind for attribute in found)
    written = frozenset(attribute.kind for attribute in found if cx.location(attribute).encoded)
    implicit = frozenset(
        attribute.kind for attribute in found if not cx.location(attribute).encoded
    )
    if written.isdisjoint((CursorKind.UNEXPOSED_ATTRIBUTE, CursorKind.ANNOTATION)):
        return Attributes(kinds, written, implicit)
    # An attribute is printed only with the declaration that it is written on.
    first = cx.first_declaration(declaration)
    earlier = cx.printed(first) if first.node != declaration.node else ""
    return Attributes(kinds, written, implicit, cx.printed(declaration) + earlier)
