"""Finds the uses in a kernel's body that make each thread copy a struct argument.

The argument is followed through local references and pointers, and into the functions that get it.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from abi_lsp.languages.c_family.evidence.run_time_values import RunTimeValues, may_never_run
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.expressions import (
    OPERATORS,
    addressed,
    assigned,
    dereferenced,
    operands,
    unwrapped,
)
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from gpu_abi.model.evidence import ForcedCopy

_THIS = -1  # In place of a declaration's identity.
_MAX_DEPTH = 4
_MAX_PROMOTED = 3  # LLVM passes up to so many fields by value in place of their address.
_USES = OPERATORS | {CursorKind.CALL, CursorKind.VARIABLE}


def forced_copies(kernel: cx.Cursor, unit: Unit) -> Iterator[ForcedCopy]:
    parameters = parameter_cursors(kernel)
    places = {
        cursor.node: _Place(position)
        for position, cursor in enumerate(parameters)
        if _kind(cursor) == TypeKind.RECORD
    }
    if not places:
        return
    values = RunTimeValues(kernel, dict.fromkeys((p.node for p in parameters), lambda: True))
    uses = _Body(kernel, places, values, 0, unit).uses
    written = {use.place.position for use in uses if not use.callee}
    for (position, is_indexed), cursor, callee in uses:
        if callee or is_indexed:
            yield ForcedCopy(position, unit.extent(cursor), callee, position in written)


class _Place(NamedTuple):
    """Some of the bytes of one of the kernel's parameters."""

    position: int
    is_indexed: bool = False  # Which of them is known only at run time.


class _Use(NamedTuple):
    place: _Place
    cursor: cx.Cursor
    callee: str | None = None  # The `noinline` function that gets the address. None for a write.


class _Body:
    """A function, with the place that each of its references and pointers stands for."""

    def __init__(
        self,
        function: cx.Cursor,
        places: dict[int, _Place],
        values: RunTimeValues,
        depth: int,
        unit: Unit,
    ) -> None:
        self._function = function
        self._places = places
        self._values = values
        self._depth = depth
        self._unit = unit

    @cached_property
    def uses(self) -> list[_Use]:
        found: list[_Use] = []
        for cursor in cx.descendants(self._function, _USES):
            if cursor.kind == CursorKind.VARIABLE:
                if (value := operands(cursor)) and (place := self._bound(cursor, value[-1])):
                    self._places[cursor.node] = place
            elif cursor.kind == CursorKind.CALL:
                found += self._uses_in_call(cursor)
            elif target := assigned(cursor):
                if _kind(target) == TypeKind.POINTER and target.kind == CursorKind.DECL_REF:
                    self._places.pop(cx.referenced(target).node, None)  # It now leads elsewhere.
                elif place := self._place(target):
                    found.append(_Use(place, cursor))
        return [use for use in found if not may_never_run(use.cursor, self._function, self._unit)]

    def _uses_in_call(self, call: cx.Cursor) -> Iterator[_Use]:
        if not (callee := self._enter(call)):
            return
        if not attributes_of(callee._function).has("noinline"):
            # Reported at the call, which is in the user's code.
            yield from (use._replace(cursor=call) for use in callee.uses)
            return
        given = list(callee._places.values())
        if not callee._needs_no_address():
            yield from (_Use(place, call, cx.spelling(callee._function)) for place in given)
            yield from (
                _Use(_Place(use.place.position), call) for use in callee.uses if not use.callee
            )

    def _needs_no_address(self) -> bool:
        """Returns whether it only reads a few fixed fields, which LLVM then passes by value."""
        parts = (child.kind for child in cx.children(self._function))
        if CursorKind.COMPOUND_STATEMENT not in parts or self.uses:
            return False
        for cursor in cx.descendants(self._function, {CursorKind.SUBSCRIPT, CursorKind.CALL}):
            if cursor.kind == CursorKind.CALL:
                if self._enter(cursor):
                    return False
            elif self._place(cursor) and not cx.is_constant(operands(cursor)[-1]):
                return False
        named = cx.descendants(self._function, {CursorKind.DECL_REF, CursorKind.MEMBER_REF})
        reads = [n for n in named if not operands(n) and (self._place(n) or self._address(n))]
        return len(reads) <= _MAX_PROMOTED

    def _enter(self, call: cx.Cursor) -> _Body | None:
        """Returns the callee, if it gets the address of a parameter."""
        callee = cx.referenced(call)
        if callee.kind not in kinds.FUNCTIONS or self._depth == _MAX_DEPTH:
            return None
        if (definition := cx.definition(callee)).node:
            callee = definition
        count = cx.declared_parameter_count(call)
        arguments = [cx.parameter(call, index) for index in range(count)]
        parameters = parameter_cursors(callee)
        places: dict[int, _Place | None] = {}
        if callee.kind == CursorKind.METHOD and not cx.is_static_method(callee):
            if count > len(parameters):  # An operator, whose object is the first argument.
                places[_THIS] = self._place(arguments.pop(0))
            elif member := operands(call):
                places[_THIS] = self._owner(member[0])
        pairs = list(zip(parameters, arguments, strict=False))
        places |= {parameter.node: self._bound(parameter, value) for parameter, value in pairs}
        if not (given := {node: place for node, place in places.items() if place}):
            return None
        values = self._values.in_callee(callee, pairs)
        return _Body(callee, given, values, self._depth + 1, self._unit)

    def _bound(self, variable: cx.Cursor, value: cx.Cursor) -> _Place | None:
        """Returns what a reference or a pointer with this first value leads to."""
        kind = _kind(variable)
        if kind == TypeKind.POINTER:
            return self._address(value)
        # After a conversion, a reference is bound to a temporary.
        is_direct = kind in kinds.REFERENCE_TYPES and _kind(value) == _kind(unwrapped(value))
        return self._place(value) if is_direct else None

    def _place(self, value: cx.Cursor) -> _Place | None:
        value = unwrapped(value, casts=True)
        if value.kind == CursorKind.DECL_REF and _kind(value) != TypeKind.POINTER:
            return self._places.get(cx.referenced(value).node)
        if value.kind == CursorKind.MEMBER_REF:
            member = cx.referenced(value)
            # Behind a reference member lies other memory.
            is_held = member.kind == CursorKind.FIELD and _kind(member) not in kinds.REFERENCE_TYPES
            return self._owner(value) if is_held else None
        if value.kind == CursorKind.SUBSCRIPT:
            return self._element(value)
        if value.kind == CursorKind.CALL:
            return self._returned(value)
        pointer = dereferenced(value)
        return self._address(pointer) if pointer else None

    def _address(self, value: cx.Cursor) -> _Place | None:
        value = unwrapped(value, casts=True)
        if value.kind == CursorKind.THIS:
            return self._places.get(_THIS)
        if _kind(value) in kinds.ARRAY_TYPES:
            return self._place(value)
        if _kind(value) != TypeKind.POINTER:
            return None
        if value.kind == CursorKind.DECL_REF:
            variable = cx.referenced(value)
            return self._places.get(variable.node) if _kind(variable) == TypeKind.POINTER else None
        if value.kind == CursorKind.BINARY and not assigned(value):
            return self._element(value)
        target = addressed(value)
        return self._place(target) if target else None

    def _owner(self, member: cx.Cursor) -> _Place | None:
        if not (objects := operands(member)):
            return self._places.get(_THIS)
        is_arrow = _kind(objects[0]) == TypeKind.POINTER
        return self._address(objects[0]) if is_arrow else self._place(objects[0])

    def _element(self, sum_: cx.Cursor) -> _Place | None:
        """Returns the place of `p[i]` or `p + i`."""
        parts = operands(sum_)
        place = self._address(parts[0]) if len(parts) == 2 else None
        return place._replace(is_indexed=True) if place and self._values.varies(parts[1]) else place

    def _returned(self, call: cx.Cursor) -> _Place | None:
        """Returns the place that an accessor such as `operator[]` refers to."""
        if (
            cx.canonical(cx.result_type(cx.type_of(cx.referenced(call)))).kind
            not in kinds.REFERENCE_TYPES
        ):
            return None
        callee = self._enter(call)
        returns = cx.descendants(callee._function, {CursorKind.RETURN}) if callee else []
        values = operands(returns[0]) if len(returns) == 1 else []
        return callee._place(values[0]) if callee and values else None


def _kind(cursor: cx.Cursor) -> int:
    return cx.canonical(cx.type_of(cursor)).kind
