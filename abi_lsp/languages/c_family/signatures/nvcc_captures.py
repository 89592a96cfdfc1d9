"""What nvcc captures. These rules were found by compiling.

An extended lambda is one marked `__device__` in code that the host runs. After `[=]` it captures
each local that an evaluated expression names, constants included, in the order of the text. Any
other lambda differs from clang's only in which constants it needs.
"""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.expressions import (
    body_of,
    canonical_type,
    operands,
    type_kind,
    unwrapped,
)
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import is_closure
from abi_lsp.languages.c_family.libclang.unit import spelled_at
from abi_lsp.languages.c_family.signatures.captures import THIS, call_operator, capture_name

_LOCALS = (CursorKind.VARIABLE, CursorKind.PARAMETER)
_ONLY_LAST_IS_EVALUATED = kinds.EXPLICIT_CASTS | {
    CursorKind.CASE,
    CursorKind.COMPOUND_LITERAL,
    CursorKind.BIT_CAST,
}
_NAMING = (CursorKind.DECL_REF, CursorKind.VARIABLE_REF, CursorKind.MEMBER_REF, CursorKind.THIS)
_ON_DEVICE = (CursorKind.DEVICE_ATTRIBUTE, CursorKind.CONSTANT_ATTRIBUTE)
_AGGREGATES = (TypeKind.ARRAY, TypeKind.RECORD)
_UNEVALUATED = (CursorKind.SIZE_OF, CursorKind.CONCEPT_USE, CursorKind.REQUIRES)


class Captures(NamedTuple):
    members: list[cx.Cursor]  # Fields of clang's closure, and the variables that it has none for.
    has_host_pointer: bool  # The last member, through which the host calls the lambda.
    is_by_reference: bool  # Of those variables.


class Undecided(Exception):
    """Says why the captures cannot be told."""


class _Mention(NamedTuple):
    at: int  # Its location. The field of an implicit capture has that of one of its mentions.
    variable: cx.Cursor | None  # None for `this`.
    is_certain: bool = True  # Otherwise it may be part of a type, where nothing is captured.
    is_read: bool = False  # Only its value is used.
    is_part: bool = False  # A member or an element of it is named.
    is_constructing: bool = False  # It is within the arguments of a constructor.
    expression: int = 0  # The same for all the mentions in one full expression.

    @property
    def entity(self) -> int:
        return self.variable.node if self.variable else 0


def nvcc_captures(closure: cx.Cursor) -> Captures:
    members = cx.fields(cx.type_of(closure))
    if not (call := call_operator(closure)):
        raise Undecided("libclang does not show its body")
    marks = attributes_of(call).written_kinds
    is_extended = CursorKind.DEVICE_ATTRIBUTE in marks and _is_in_host_code(closure)
    if default := _capture_default(closure):
        mentions = list(_mentions(body_of(call)))
        # Neither walk sees all: libclang skips the `b` of `[&a = b]`, and ours unevaluated code.
        every = [*map(_mention, cx.descendants(call, _NAMING)), *mentions]
        if is_extended:
            members = _in_order_of_mention(closure, mentions, every)
        elif any(_is_outer_constant(each.variable, closure) for each in every):
            members = _in_order_of_mention(closure, _needing_objects(mentions, call), every)
    is_for_host = is_extended and CursorKind.HOST_ATTRIBUTE in marks
    return Captures(members, is_for_host and bool(default or members), default == b"&")


def _is_outer_constant(variable: cx.Cursor | None, closure: cx.Cursor) -> bool:
    return bool(variable and _has_constant_value(variable) and _is_outer_local(variable, closure))


def _needing_objects(mentions: list[_Mention], call: cx.Cursor) -> list[_Mention]:
    """Leaves out the numbers that fold. A whole constant counts when its expression ends."""
    ranked = []
    for each in mentions:
        constant = each.variable if each.variable and _has_constant_value(each.variable) else None
        if constant and each.is_read and type_kind(constant) not in _AGGREGATES:
            if each.is_constructing and call.kind == CursorKind.FUNCTION_TEMPLATE:
                raise _in_doubt(each)  # In a generic lambda nvcc folds only some of these.
        else:
            ranked.append((each, bool(constant) and not each.is_part))
    expressions = groupby(ranked, key=lambda pair: pair[0].expression)
    return [each for _, group in expressions for each, _ in sorted(group, key=itemgetter(1))]


def _is_in_host_code(closure: cx.Cursor) -> bool:
    scope = cx.parent(closure)
    while scope.kind in kinds.FUNCTIONS:
        marks = attributes_of(scope).written_kinds
        is_device = not marks.isdisjoint((CursorKind.DEVICE_ATTRIBUTE, CursorKind.GLOBAL_ATTRIBUTE))
        if not is_closure(cx.parent(scope)):
            return not is_device or CursorKind.HOST_ATTRIBUTE in marks
        if is_device:
            return False
        scope = cx.parent(cx.parent(scope))
    return False


def _capture_default(closure: cx.Cursor) -> bytes:
    """Returns `=`, `&` or nothing."""
    _, first, second = (*spelled_at(closure, 3), b"", b"", b"")[:3]
    if first == b"=" or (first == b"&" and second in (b"]", b",")):
        return first
    # The field of an explicit capture stands in the brackets.
    named = [spelled_at(field, 1) for field in cx.fields(cx.type_of(closure))[:1]]
    if first in (b"]", b"*", b"&") or (first and [first] in named):
        return b""
    raise Undecided("a macro hides its capture list")


def _in_order_of_mention(
    closure: cx.Cursor, mentions: list[_Mention], every: list[_Mention]
) -> list[cx.Cursor]:
    """Returns the explicit captures, then a member for each thing that is mentioned."""
    named = {mention.at: mention for mention in every}
    members, implicit = [], {}
    for field in cx.fields(cx.type_of(closure)):
        if use := named.get(cx.location(field).encoded):
            implicit[use.entity] = use, field
        elif implicit:
            raise Undecided(f"libclang does not show where it uses `{capture_name(field)}`")
        else:
            members.append(field)
    seen = set()
    for mention in mentions:
        variable = mention.variable
        if mention.entity in seen:
            continue
        seen.add(mention.entity)
        use, member = implicit.pop(mention.entity, (None, None))
        if variable and _is_bound_to_global(variable):
            continue
        is_sure = mention.is_certain or (use and use.at == mention.at)
        if not member and variable and _is_outer_local(variable, closure):
            if cx.spelling(variable) in map(capture_name, members):
                continue
            member, is_sure = variable, is_sure and _has_constant_value(variable)
        if member and not is_sure:
            raise _in_doubt(mention)
        members += [member] if member else []
    # clang also captures some constants that are not evaluated.
    for use, _ in implicit.values():
        if not (use.variable and _has_constant_value(use.variable)):
            raise _in_doubt(use)
    return members


def _in_doubt(mention: _Mention) -> Undecided:
    name = cx.spelling(mention.variable) if mention.variable else THIS
    return Undecided(f"whether it captures `{name}` is not modelled")


def _is_outer_local(variable: cx.Cursor, closure: cx.Cursor) -> bool:
    if variable.kind not in _LOCALS or cx.has_global_storage(variable) == 1:
        return False
    scope = cx.parent(variable)
    while scope.node and scope.node != closure.node and scope.kind != CursorKind.UNIT:
        scope = cx.parent(scope)
    return scope.node != closure.node


def _is_bound_to_global(variable: cx.Cursor) -> bool:
    """Returns whether it is a reference whose address is a constant, which needs no capture."""
    if type_kind(variable) not in kinds.REFERENCE_TYPES:
        return False
    if variable.kind != CursorKind.VARIABLE or not (value := cx.initializer(variable)).node:
        return False
    while (value := unwrapped(value)).kind in (CursorKind.MEMBER_REF, CursorKind.SUBSCRIPT):
        parts = operands(value)
        if not parts or not all(map(cx.is_constant, parts[1:])):
            return False
        if type_kind(value := unwrapped(parts[0])) == TypeKind.POINTER:
            return False
    root = cx.referenced(value)
    if value.kind != CursorKind.DECL_REF or root.node == variable.node:
        return False
    is_reference = type_kind(root) in kinds.REFERENCE_TYPES
    if is_reference:
        return _is_bound_to_global(root)
    # nvcc refuses the host's own variables, so one that clang leaves unmarked is `__managed__`.
    marks = attributes_of(root)
    is_on_device = not marks.kinds.isdisjoint(_ON_DEVICE) and "managed" not in marks.annotations
    return cx.has_global_storage(root) == 1 and (is_on_device or _is_const(root))


def _mention(cursor: cx.Cursor) -> _Mention:
    is_variable = cursor.kind in (CursorKind.DECL_REF, CursorKind.VARIABLE_REF)
    return _Mention(cx.location(cursor).encoded, cx.referenced(cursor) if is_variable else None)


def _mentions(statements: list[cx.Cursor]) -> Iterator[_Mention]:
    """Yields each use of a variable or of `this` that may be evaluated, in the text's order."""
    pending = [(each, _Mention(0, None)) for each in reversed(statements)]
    while pending:
        cursor, around = pending.pop()
        kind = cursor.kind
        parts, are_certain = _evaluated_parts(cursor)
        if not parts and (kind in _NAMING or kind == CursorKind.FIELD):
            at, variable, *_ = _mention(cursor)
            if variable and cx.location(variable).encoded == at:  # As in `[a = b]`.
                parts = [cx.initializer(variable)]
            elif not variable or variable.node:
                yield around._replace(at=at, variable=variable)
        if not parts:
            continue
        inside = _within(cursor, around._replace(is_certain=around.is_certain and are_certain))
        if kind in kinds.EXPRESSIONS or kind == CursorKind.VARIABLE_REF:
            pending += [(part, inside) for part in reversed(parts)]
        else:
            pending += [(part, inside._replace(expression=_start(part))) for part in parts[::-1]]


def _within(cursor: cx.Cursor, around: _Mention) -> _Mention:
    """Returns what holds for a mention that is an operand of the cursor."""
    kind = cursor.kind
    if kind == CursorKind.PARENTHESES:
        return around
    if kind == CursorKind.IMPLICIT:  # A conversion to a value drops the `const`.
        return around._replace(is_read=not _is_const(cursor))
    is_construction = (
        kind == CursorKind.CALL and cx.referenced(cursor).kind == CursorKind.CONSTRUCTOR
    )
    return around._replace(
        is_read=kind == CursorKind.INITIALIZER_LIST,  # libclang shows no conversions in braces.
        is_part=kind in (CursorKind.MEMBER_REF, CursorKind.SUBSCRIPT),
        is_constructing=around.is_constructing or is_construction,
    )


def _evaluated_parts(cursor: cx.Cursor) -> tuple[list[cx.Cursor], bool]:
    """Returns the children that are no part of a type or a constant, and whether that is certain.

    libclang lists array bounds and template arguments among the operands.
    """
    kind = cursor.kind
    if kind in (CursorKind.VARIABLE, CursorKind.UNEXPOSED_DECL):
        value = cx.initializer(cursor)
        parts = [value] if value.kind in kinds.EXPRESSIONS else []
        if parts and _is_constexpr(cursor):
            parts = [each for each in map(unwrapped, parts) if each.kind == CursorKind.LAMBDA]
        return parts, True
    if (
        kind == CursorKind.DECL_REF
        or kind in _UNEVALUATED
        or not CursorKind.IMPLICIT <= kind < CursorKind.UNIT
    ):
        return [], True
    children = cx.children(cursor)
    if kind == CursorKind.LAMBDA:
        named = [each for each in children if each.kind == CursorKind.VARIABLE_REF]
        if _capture_default(cx.declaration_of(cx.type_of(cursor))):
            return named + body_of(cursor), True
        named += [each for each in cx.fields(cx.type_of(cursor)) if capture_name(each) == THIS]
        return sorted(named, key=lambda each: cx.location(each).encoded), True
    if kind in _ONLY_LAST_IS_EVALUATED:
        return children[-1:], True
    if kind not in (CursorKind.MEMBER_REF, CursorKind.CALL, CursorKind.IMPLICIT, CursorKind.NEW):
        return children, True
    start = _start(cursor)
    leading = [each for each in children[:1] if each.kind in kinds.EXPRESSIONS]
    leading = [each for each in leading if _start(each) == start]
    if kind == CursorKind.MEMBER_REF:
        return leading, True
    if kind == CursorKind.CALL and (count := cx.declared_parameter_count(cursor)) >= 0:
        arguments = [cx.parameter(cursor, index) for index in range(count)]
        is_first_too = arguments and _start(arguments[0]) == start  # As for an operator.
        return arguments if is_first_too else leading + arguments, True
    if children and children[0].kind == CursorKind.FIELD_REF:  # As in `{.a = b}`.
        return children[-1:], True
    is_list = kind == CursorKind.IMPLICIT and spelled_at(cursor, 1) == [b"("]
    return children, bool(leading) or is_list


def _start(cursor: cx.Cursor) -> int:
    return cx.range_start(cx.extent(cursor)).encoded


def _is_const(cursor: cx.Cursor) -> bool:
    return bool(cx.is_const(canonical_type(cursor)))


def _has_constant_value(variable: cx.Cursor) -> bool:
    if variable.kind != CursorKind.VARIABLE or not _is_const(variable):
        return False
    is_number = type_kind(variable) not in _AGGREGATES and cx.initializer(variable).node
    return _is_constexpr(variable) or bool(is_number and cx.is_constant(cx.initializer(variable)))


def _is_constexpr(variable: cx.Cursor) -> bool:
    head = cx.printed(variable) if _is_const(variable) else ""
    return b"constexpr" in lexer.spellings(head.encode(errors="surrogateescape"))
