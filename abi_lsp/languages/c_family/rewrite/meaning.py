"""What the compiler decided about a piece of code, as facts that an edit must leave the same."""

import re
from collections.abc import Iterable, Iterator

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import expressions, kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.rewrite.effects import (
    Access,
    access_by,
    has_own_copying,
    is_copying,
)
from abi_lsp.languages.c_family.rewrite.tree import INSIDE_EDIT, Node, Place, Shifts

Fact = tuple[Place, str, object]  # Where, what would differ, and its present value.

_TYPED = frozenset(
    {CursorKind.VARIABLE, CursorKind.PARAMETER, CursorKind.FIELD, CursorKind.UNEXPOSED_DECL}
    | {CursorKind.TYPEDEF, CursorKind.TYPE_ALIAS}
)
_REFERRING = frozenset({CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.CALL})
_PARTS = frozenset({CursorKind.PARENTHESES, CursorKind.SUBSCRIPT})
_SIDES = (CursorKind.GLOBAL_ATTRIBUTE, CursorKind.DEVICE_ATTRIBUTE, CursorKind.HOST_ATTRIBUTE)
_OFFSETS = re.compile(r"@\d+|:\d+:\d+")  # In clang's names for local and unnamed things.
_FIELD_TYPE = "a field would get another type"


def facts_of(declarations: Iterable[Node], changed: set[Place], *, keeps_layout: bool) -> set[Fact]:
    """`changed` has the places of the declarations that are meant to differ."""
    return {
        (node.place, what, value)
        for top in declarations
        if not _is_dead_on_host(top)
        for node in top.walk()
        for what, value in _facts(node, changed, keeps_layout=keeps_layout)
    }


def first_difference(
    before: set[Fact], after: set[Fact], edits: Shifts
) -> tuple[Place, str] | None:
    """Text that was rewritten has no places, and only its fields are compared."""
    old = {(edits.original(*place), what, value) for place, what, value in before}
    lost = [(place, what) for place, what, _ in old - after if what == _FIELD_TYPE]
    moved = [(place, what) for place, what, _ in old ^ after if place[1] != INSIDE_EDIT]
    return min(moved or lost, default=None)


def _facts(node: Node, changed: set[Place], *, keeps_layout: bool) -> Iterator[tuple[str, object]]:
    kind = node.kind
    if kind in _TYPED and node.name and node.place not in changed:
        # Arrays and templates may be sized by the layout.
        name = _named(node.type) if keeps_layout else _named(node.type).translate(_NO_DIGITS)
        what = _FIELD_TYPE if kind == CursorKind.FIELD else "a declaration would get another type"
        yield what, (node.name, name)
    elif kind in kinds.FUNCTIONS and keeps_layout:
        yield "a function would return another type", _named(cx.result_type(node.type))
    if kind not in kinds.EXPRESSIONS:
        return
    if kind in _REFERRING:
        yield from _referred(node, changed)
        if node.type.kind in kinds.ARITHMETIC_TYPES and _is_changed(node, changed):
            yield "a reference would be bound to a copy", access_by(node) is Access.READ
    if kind in (CursorKind.TYPE_ID, CursorKind.GENERIC_SELECTION):
        yield from (("another type would be selected", _named(e.type)) for e in node.operands[:1])
    is_test = node.type.kind == TypeKind.BOOL or expressions.is_comparison(node.cursor)
    may_ask_types = kind in (CursorKind.SIZE_OF, CursorKind.DECL_REF) and keeps_layout
    if (is_test or may_ask_types) and (value := cx.constant_value(node.cursor)) is not None:
        if not _is_exact_conversion(node) and not _is_changed(node, changed):
            yield "a constant would get another value", value
    if kind == CursorKind.SIZE_OF and any(_is_changed(each, changed) for each in node.operands):
        yield "a constant would get another value", cx.constant_value(node.cursor)
    is_assignment = kind == CursorKind.BINARY and expressions.assigned(node.cursor)
    subject = node.operands[0] if is_assignment else node
    if node.type.kind in kinds.ARITHMETIC_TYPES and not _is_changed(subject, changed):
        if not _is_exact_conversion(node):
            yield "a value would be computed in another type", _arithmetic(node.type)


def _referred(node: Node, changed: set[Place]) -> Iterator[tuple[str, object]]:
    target = node.target
    if target.kind in kinds.FUNCTIONS:
        if target.place in changed:
            yield "another overload would be chosen", target.place
        elif not is_copying(target.cursor) or has_own_copying(node.type, node.tree):
            yield "another overload would be chosen", _OFFSETS.sub("", cx.usr(target.cursor))
        if node.kind == CursorKind.CALL and cx.is_variadic(target.type):
            passed = [_named(each.type).replace("const ", "") for each in node.arguments]
            yield "a variadic function would get another type", tuple(passed)
    elif target.kind == CursorKind.ENUM_CONSTANT or (
        target.kind == CursorKind.VARIABLE and cx.has_global_storage(target.cursor)
    ):
        if cx.parent(target.cursor).kind not in kinds.FUNCTIONS:
            yield "a name would mean something else", _OFFSETS.sub("", cx.usr(target.cursor))


def _is_changed(node: Node, changed: set[Place]) -> bool:
    """Whether it is a changed variable or field, an element of one, or its value."""
    while node.is_conversion or (node.kind in _PARTS and node.operands):
        node = node.operands[0]
    return node.kind in _REFERRING and node.kind != CursorKind.CALL and node.target.place in changed


def _is_exact_conversion(node: Node) -> bool:
    """Such a conversion comes and goes with the type that it leads to, and alters nothing."""
    if not node.is_conversion:
        return False
    source, target = node.operands[0].type, node.type
    is_floating = {source.kind, target.kind} <= kinds.FLOATING_TYPES
    is_widening = is_floating and cx.size_of(source) <= cx.size_of(target)
    if source.kind in (target.kind, TypeKind.BOOL) or is_widening:
        return True
    if source.kind == TypeKind.LONG_DOUBLE and cx.size_of(source) > cx.size_of(target):
        return False  # libclang gives a constant as a `double`, which hides what is lost.
    value = cx.constant_value(node.cursor)
    return value is not None and value == cx.constant_value(node.operands[0].cursor)


def _arithmetic(type_: cx.Type) -> object:
    """On a GPU, `long double` is `double`."""
    return ("floating", cx.size_of(type_)) if type_.kind in kinds.FLOATING_TYPES else type_.kind


def _named(type_: cx.Type) -> str:
    return _OFFSETS.sub("", cx.type_spelling(cx.canonical(type_)))


def _is_dead_on_host(top: Node) -> bool:
    """The host pass reads device functions with the host's types, and compiles none."""
    if not (top.tree.request.is_host_pass and top.kind in kinds.FUNCTIONS):
        return False
    sides = {child.kind for child in top.children if child.kind in _SIDES}
    return bool(sides) and CursorKind.HOST_ATTRIBUTE not in sides


_NO_DIGITS = str.maketrans("", "", "0123456789")
