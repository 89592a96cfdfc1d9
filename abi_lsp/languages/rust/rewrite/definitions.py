"""Cuts a Rust file into definitions, and finds in each what could observe a type's layout.

They are looked for among the tokens, since the arguments of a macro have no other structure.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.syntax.trees import COMMENTS, SourceTree, ancestors, children, descendants


class Risk(Enum):
    """Each value completes "it, or a value that holds it, ..."."""

    REINTERPRETED = "may be read or written as another type"
    FIELD_ADDRESS = "has the address of a field taken"
    FOREIGN = "is passed to foreign code"
    PRINTED = "may be printed by its derived `Debug`, which lists the fields in order"
    UNSAFE_TRAIT = "implements an unsafe trait that may depend on its layout"


class Token(NamedTuple):
    text: bytes  # A string literal is one token, with its quotes.
    node: Node


class Observation(NamedTuple):
    risk: Risk
    offset: int
    field: bytes = b""  # For `FIELD_ADDRESS`.


@dataclass(eq=False)
class Definition:
    """An item, or a member of an `impl` or a trait together with the head of that."""

    tree: SourceTree
    node: Node
    owner: Node | None = None

    @cached_property
    def tokens(self) -> list[Token]:
        nodes = [
            *_head(self.owner),
            *(_head(self.node) if _has_members(self.node) else [self.node]),
        ]
        return [token for node in nodes for token in _tokens(node)]

    @cached_property
    def words(self) -> frozenset[bytes]:
        return frozenset(token.text for token in self.tokens)

    @cached_property
    def name(self) -> bytes:
        return _name(self.node)

    @cached_property
    def owner_name(self) -> bytes:
        """Of the trait that declares it, or of the type that it is implemented for."""
        return _name(self.owner) if self.owner else b""

    @cached_property
    def renamed(self) -> list[tuple[bytes, bytes]]:
        """For a `use`, each name that it imports under another, and that other."""
        texts = [token.text for token in self.tokens if self.node.type == "use_declaration"]
        return [(texts[i - 1], texts[i + 1]) for i, text in enumerate(texts[:-1]) if text == b"as"]

    @cached_property
    def takes_any_type(self) -> bool:
        """Whether a type may reach it without being named in it."""
        nodes = filter(None, (self.node, self.owner))
        return not self.words.isdisjoint((b"dyn", b"macro_rules!")) or any(
            node.type == "trait_item"
            or any(each.type == "type_parameter" for each in _field(node, "type_parameters"))
            or any(each.type == "abstract_type" for each in _field(node, "parameters"))
            for node in nodes
        )

    @cached_property
    def observations(self) -> list[Observation]:
        texts = [*(token.text for token in self.tokens), *[b""] * 8]
        pointers = set(_pointer_names(texts))
        return [
            Observation(risk, token.node.start_byte, field)
            for index, token in enumerate(self.tokens)
            for risk, field in _risks_at(texts, index, token.node, pointers)
        ]


def definitions_in(tree: SourceTree) -> list[Definition]:
    found = []
    pending: list[tuple[Node, Node | None]] = [(node, None) for node in children(tree.root)]
    for node, owner in pending:
        if node.type == "mod_item" or _has_members(node):
            members = children(node.child_by_field_name("body"))
            pending += ((each, node if _has_members(node) else None) for each in members)
        if node.type not in ("mod_item", "attribute_item", "inner_attribute_item"):
            found.append(Definition(tree, node, owner))
    return found


def words_of(node: Node | None) -> list[bytes]:
    return [token.text for token in _tokens(node)] if node else []


_REINTERPRETING_TEXT = """
    transmute transmute_copy transmute_unchecked cast align_to align_to_mut byte_add byte_sub
    byte_offset offset_from byte_offset_from wrapping_byte_add wrapping_byte_sub
    wrapping_byte_offset addr with_addr map_addr expose_provenance with_exposed_provenance
    with_exposed_provenance_mut bytes_of bytes_of_mut from_bytes from_bytes_mut cast_slice
    cast_slice_mut cast_ref offset_of span_of asm global_asm union
"""
_REINTERPRETING = frozenset(_REINTERPRETING_TEXT.encode().split())
_FROM_REFERENCE = (b"from_raw_parts", b"from_raw_parts_mut", b"from_ref", b"from_mut")
_MARKERS = (b"DeviceCopy", b"DeviceRepr", b"Send", b"Sync", b"ValidAsZeroBits", b"Zeroable")
_CAST_PARTS = (
    *("type_cast_expression", "parenthesized_expression"),
    *("field_expression", "generic_function", "call_expression"),
)
_STRINGS = ("string_literal", "raw_string_literal")
_OPENERS, _CLOSERS = (b"(", b"[", b"{"), (b")", b"]", b"}")


def _risks_at(
    texts: list[bytes], index: int, node: Node, pointers: set[bytes]
) -> Iterator[tuple[Risk, bytes]]:
    """Finds what may depend on the layout here.

    `pointers` are the names known to be raw pointers."""
    before, text, after = texts[index - 1], texts[index], texts[index + 1]
    if text in _REINTERPRETING:
        is_used = after[:1].isalpha() if text == b"union" else after in (b"(", b"::", b"!", b"as")
        if (is_used or text.startswith(b"transmute")) and not _is_for_launch(texts, index, node):
            yield Risk.REINTERPRETED, b""
    elif text == b"as" and after in (b"*", b"_"):
        operand = _operand_before(texts, index)
        if operand[:1] == [b"&"] and b"as" not in operand:  # A reference keeps its target's type.
            yield from _field_addresses(operand)
        elif not _is_for_launch(texts, index, node):
            yield Risk.REINTERPRETED, b""
    elif text == b"as":
        is_named = before in pointers and texts[index - 2] != b"*"
        if is_named or _ends_in_pointer(texts[max(0, index - 3) : index]):
            yield Risk.REINTERPRETED, b""
    elif text in (b"addr_of", b"addr_of_mut") or (before, text) == (b"&", b"raw"):
        yield from _field_addresses(_expression_after(texts, index))
    elif text == b"&" and (texts[index - 2] in _FROM_REFERENCE or texts[index - 4] == b"*"):
        yield from _field_addresses(_expression_after(texts, index))  # `p: *const u8 = &s.a`
    elif text == b"extern" and b"{" in (after, texts[index + 2]):
        yield Risk.FOREIGN, b""
    elif (text, after) == (b"unsafe", b"impl"):
        if b"for" not in texts[index:] or texts[texts.index(b"for", index) - 1] not in _MARKERS:
            yield Risk.UNSAFE_TRAIT, b""
    elif (
        (node.type in _STRINGS and b"?}" in text)
        or text in (b"dbg", b"Debug")
        or (before, text) == (b".", b"fmt")
        or (text == b"?" and before in (b"(", b",", b"="))  # As logging macros ask for `Debug`.
    ):
        yield Risk.PRINTED, b""


def _pointer_names(texts: list[bytes]) -> Iterator[bytes]:
    """Yields the names that are declared as raw pointers, or plainly given one."""
    for index, (name, mark) in enumerate(pairwise(texts)):
        if mark == b":" and texts[index + 2] == b"*":
            yield name
        elif mark == b"=" and texts[index - 1] in (b"let", b"mut"):
            value = _expression_after(texts, index)
            if _ends_in_pointer(value) or {b"raw", b"from_ref", b"from_mut"}.intersection(value):
                yield name


def _ends_in_pointer(words: Sequence[bytes]) -> bool:
    first, second, *_ = *words[-3:], b"", b""
    is_cast = first == b"*" and second in (b"const", b"mut")
    return is_cast or first in (b"as_ptr", b"as_mut_ptr")


def _is_for_launch(texts: Sequence[bytes], index: int, node: Node) -> bool:
    """Returns whether a cast makes a `c_void` pointer for a list of arguments or a GPU's API."""
    if b"c_void" not in texts[index : index + 8]:
        return False
    user = next((each for each in ancestors(node) if each.type not in _CAST_PARTS), node)
    if user.type == "arguments" and user.parent:
        callee = words_of(user.parent.child_by_field_name("function"))[-1]
        prefixes = (each for each in (b"cu", b"cuda", b"hip") if callee.startswith(each))
        return any(callee[len(prefix) :][:1].isupper() for prefix in prefixes)
    return user.type in ("array_expression", "token_tree") and user.children[0].type == "["


def _operand_before(texts: Sequence[bytes], index: int) -> list[bytes]:
    depth, start = 0, index
    while start and (depth or texts[start - 1] not in (*_OPENERS, b"=", b"=>", b",", b";")):
        start -= 1
        depth += (texts[start] in _CLOSERS) - (texts[start] in _OPENERS)
    return list(texts[start:index])


def _expression_after(texts: Sequence[bytes], index: int) -> list[bytes]:
    depth, end = 0, index
    while end < len(texts) and (depth or texts[end] not in (*_CLOSERS, b",", b";")):
        depth += (texts[end] in _OPENERS) - (texts[end] in _CLOSERS)
        end += 1
    return list(texts[index:end])


def _field_addresses(expression: Sequence[bytes]) -> Iterator[tuple[Risk, bytes]]:
    return ((Risk.FIELD_ADDRESS, name) for dot, name in pairwise(expression) if dot == b".")


def _tokens(node: Node) -> Iterator[Token]:
    pending = [node]
    while pending:
        if (node := pending.pop()).type in _STRINGS:
            yield Token(node.text or b"", node)
        elif node.type not in COMMENTS:
            pending += reversed(node.children)
            if not node.child_count:
                yield Token((node.text or b"").removeprefix(b"r#"), node)


def _has_members(node: Node) -> bool:
    return node.type in ("impl_item", "trait_item")


def _head(node: Node | None) -> list[Node]:
    return [each for each in node.children if each.type != "declaration_list"] if node else []


def _field(node: Node, name: str) -> Iterator[Node]:
    found = node.child_by_field_name(name)
    return descendants(found) if found else iter(())


def _name(node: Node) -> bytes:
    """Returns the item's name. An `impl` goes by the last name of the type that it is for."""
    if node.type != "impl_item":
        return b"".join(words_of(node.child_by_field_name("name")))
    names = (each for each in _field(node, "type") if each.type == "type_identifier")
    return b"".join(words_of(next(names, None)))
