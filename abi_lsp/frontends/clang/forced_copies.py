"""Finds the uses in a kernel's body that make each thread copy a struct argument."""

from collections.abc import Iterator

from abi_lsp.frontends.clang import kinds
from abi_lsp.frontends.clang import libclang as cx
from abi_lsp.frontends.clang.attributes import attributes_of
from abi_lsp.frontends.clang.expressions import OPERATORS, addressed, assigned, operands, unwrapped
from abi_lsp.frontends.clang.heads import parameter_cursors
from abi_lsp.frontends.clang.kinds import CursorKind, TypeKind
from abi_lsp.frontends.clang.unit import Unit
from gpu_abi.evidence import ForcedCopy

_VALUES = frozenset({CursorKind.DECL_REF, CursorKind.CALL})


def forced_copies(kernel: cx.Cursor, unit: Unit) -> Iterator[ForcedCopy]:
    positions = {
        cursor.node: position
        for position, cursor in enumerate(parameter_cursors(kernel))
        if _kind(cursor) == TypeKind.RECORD
    }
    if not positions:
        return
    for use in cx.descendants(kernel, OPERATORS | {CursorKind.CALL}):
        if use.kind == CursorKind.CALL:
            callee = cx.referenced(use)
            if callee.kind in kinds.FUNCTIONS and attributes_of(callee).has("noinline"):
                for root in _addresses_given(use, callee):
                    if root in positions:
                        yield ForcedCopy(positions[root], unit.extent(use), cx.spelling(callee))
        elif target := assigned(use):
            root, indices = _root_of(target)
            if root in positions and any(_varies(index, kernel) for index in indices):
                yield ForcedCopy(positions[root], unit.extent(use), None)


def _kind(cursor: cx.Cursor) -> int:
    return cx.canonical(cx.type_of(cursor)).kind


def _root_of(place: cx.Cursor) -> tuple[int | None, list[cx.Cursor]]:
    """The variable whose own bytes the expression names, and the indices on the way."""
    indices = []
    while (place := unwrapped(place)).kind != CursorKind.DECL_REF:
        inner = (
            operands(place) if place.kind in (CursorKind.MEMBER_REF, CursorKind.SUBSCRIPT) else []
        )
        # Behind a pointer or a reference member lies other memory.
        if not inner or _kind(unwrapped(inner[0])) not in (TypeKind.RECORD, TypeKind.ARRAY):
            return None, []
        if (
            place.kind == CursorKind.MEMBER_REF
            and _kind(cx.referenced(place)) in kinds.REFERENCE_TYPES
        ):
            return None, []
        indices += inner[1:]
        place = inner[0]
    return cx.referenced(place).node, indices


def _addresses_given(call: cx.Cursor, callee: cx.Cursor) -> Iterator[int | None]:
    count = cx.declared_parameter_count(call)
    arguments = [cx.parameter(call, index) for index in range(count)]
    wanted = [_kind(parameter) for parameter in parameter_cursors(callee)]
    if callee.kind == CursorKind.METHOD and not cx.is_static_method(callee):
        if count > len(wanted):  # An operator, whose object is the first argument.
            wanted.insert(0, TypeKind.LVALUE_REFERENCE)
        elif (member := operands(call)) and (objects := operands(member[0])):
            if _kind(unwrapped(objects[0])) == TypeKind.RECORD:
                yield _root_of(objects[0])[0]
    for argument, kind in zip(arguments, wanted, strict=False):
        bare = unwrapped(argument, casts=kind == TypeKind.POINTER)
        is_array = kind == TypeKind.POINTER and _kind(bare) == TypeKind.ARRAY
        if place := bare if kind in kinds.REFERENCE_TYPES or is_array else addressed(bare):
            yield _root_of(place)[0]


def _varies(index: cx.Cursor, kernel: cx.Cursor) -> bool:
    """Whether the index is unknown until run time. A loop with fixed bounds is unrolled."""
    counters = set()
    for loop in cx.descendants(kernel, {CursorKind.FOR}):
        control = cx.children(loop)[:-1]
        declared = {v.node for part in control for v in cx.descendants(part, {CursorKind.VARIABLE})}
        if not any(_unknown_values(part) - declared for part in control):
            counters |= declared
    return bool(_unknown_values(index) - counters)


def _unknown_values(expression: cx.Cursor) -> set[int]:
    values = [expression] * (expression.kind in _VALUES) + cx.descendants(expression, _VALUES)
    return {cx.referenced(value).node for value in values if not cx.is_constant(value)}
