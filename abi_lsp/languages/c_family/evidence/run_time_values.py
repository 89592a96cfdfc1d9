"""Tells which values an optimiser cannot know. Where that is in doubt, it is taken to know them."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.expressions import OPERATORS, assigned, operands, unwrapped
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit

_NAMES = frozenset({CursorKind.DECL_REF, CursorKind.CALL})
_LOOPS = frozenset({CursorKind.FOR, CursorKind.WHILE, CursorKind.DO})


class RunTimeValues:
    def __init__(self, function: cx.Cursor, parameters: Mapping[int, Callable[[], bool]]) -> None:
        """`parameters` says of each, when asked, whether it varies."""
        self._function = function
        self._parameters = parameters

    def in_callee(
        self, callee: cx.Cursor, arguments: Sequence[tuple[cx.Cursor, cx.Cursor]]
    ) -> RunTimeValues:
        return RunTimeValues(callee, {p.node: partial(self.varies, v) for p, v in arguments})

    def varies(self, expression: cx.Cursor) -> bool:
        pending, seen = [expression], set()
        while pending:
            if cx.is_constant(value := pending.pop()):
                continue
            for name in [value] * (value.kind in _NAMES) + cx.descendants(value, _NAMES):
                source = cx.referenced(name)
                if source.node in seen or cx.is_constant(name):
                    continue
                seen.add(source.node)
                if self._is_input(source):
                    return True
                pending += self._sources[source.node]
        return False

    def _is_input(self, source: cx.Cursor) -> bool:
        if source.kind == CursorKind.FUNCTION:  # Such as `get_global_id`.
            return cx.spelling(source).startswith(("get_", "__builtin_amdgcn", "__nvvm", "atomic"))
        if source.kind == CursorKind.VARIABLE and cx.has_global_storage(source):
            type_ = cx.canonical(cx.type_of(source))
            # `threadIdx` is a constant record with no initialiser.
            return not cx.is_const(type_) or (
                type_.kind == TypeKind.RECORD and not operands(source)
            )
        return source.node in self._parameters and self._parameters[source.node]()

    @cached_property
    def _sources(self) -> defaultdict[int, list[cx.Cursor]]:
        """For each local variable, the expressions that its value depends on."""
        sources: defaultdict[int, list[cx.Cursor]] = defaultdict(list)
        for cursor in cx.descendants(self._function, OPERATORS | _LOOPS | {CursorKind.VARIABLE}):
            if cursor.kind == CursorKind.VARIABLE:
                sources[cursor.node] += operands(cursor)
            elif cursor.kind in _LOOPS:
                # A loop with fixed bounds is unrolled. Any other gives its counters any value.
                parts = cx.children(cursor)
                control = parts[1:] if cursor.kind == CursorKind.DO else parts[:-1]
                named = {cx.referenced(n).node for c in control for n in cx.descendants(c, _NAMES)}
                for counter in named & set(
                    map(_assigned_variable, cx.descendants(cursor, OPERATORS))
                ):
                    sources[counter] += [c for c in control if c.kind in OPERATORS]
            elif variable := _assigned_variable(cursor):
                sources[variable] += operands(cursor)[1:]
        return sources


def may_never_run(cursor: cx.Cursor, function: cx.Cursor, unit: Unit) -> bool:
    """Returns whether it is under `sizeof`, or under an `if` that is decided when compiling."""
    path, start, end = unit.extent(cursor)
    for around in cx.descendants(function, {CursorKind.IF, CursorKind.SIZE_OF}):
        outer = unit.extent(around)
        if outer.path == path and outer.start <= start and end <= outer.end:
            if around.kind == CursorKind.SIZE_OF or any(map(cx.is_constant, operands(around)[:1])):
                return True
    return False


def _assigned_variable(operator: cx.Cursor) -> int:
    target = assigned(operator)
    is_variable = target and unwrapped(target).kind == CursorKind.DECL_REF
    return cx.referenced(unwrapped(target)).node if target and is_variable else 0
