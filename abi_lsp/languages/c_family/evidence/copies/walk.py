"""The state of a walk through a kernel's body, in the order of execution.

It sees what an optimiser would after inlining. Where it is in doubt whether a value is known when
compiling, or whether code runs, it takes the side that needs no copy.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import count

from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    Constant,
    Place,
    Value,
    Values,
    Variable,
)
from abi_lsp.languages.c_family.evidence.copies.argument_memory import (
    Access,
    Memory,
    Writes,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import (
    canonical_type,
    type_kind,
    unwrapped,
)
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.resources import limits


class GivingUp(Exception):
    """The body is too long, or has a `goto`."""


class Walk:
    def __init__(self, values: Values, memory: Memory, handlers: "Handlers") -> None:
        self.values = values
        self.memory = memory
        self._handlers = handlers
        self.settled: set[Variable] = set()  # Conditions that have led to a `return`.
        self.fixed: list[Value] = []  # What each enclosing branch or loop makes constant.
        self.has_returned = False
        self.returns: list[tuple[Value, Writes]] = []
        self.calls: list[tuple[cx.Cursor, cx.Cursor]] = []  # With the callee; outermost first.
        self.steps = count()

    def run(self, statements: Sequence[cx.Cursor]) -> None:
        for statement in statements:
            if self.has_returned:
                return
            found = len(self.memory.needs)
            self.evaluate(statement)
            if len(self.memory.needs) > found and _may_be_dropped(statement):
                del self.memory.needs[found:]

    def evaluate(self, cursor: cx.Cursor) -> Value:
        """Returns what an expression refers to, without reading it."""
        if next(self.steps) > limits.BODY_STEPS or cursor.kind == CursorKind.GOTO:
            raise GivingUp
        if handler := self._handlers.get(cursor.kind):
            return handler(self, cursor)
        if cursor.kind in kinds.STATEMENTS:
            self.run(cx.children(cursor))
        return None

    def read(self, cursor: cx.Cursor) -> Value:
        value = self.loaded(self.evaluate(cursor), cursor)
        return None if isinstance(value, Variable) and value in self.fixed else value

    def loaded(self, place: Value, cursor: cx.Cursor) -> Value:
        if (
            not isinstance(place, Place)
            or place.is_address
            or type_kind(cursor) in kinds.AGGREGATE_TYPES
        ):
            return place
        return self.memory.read(self.access(place, cursor))

    def access(self, place: Place, cursor: cx.Cursor) -> Access:
        decided = [each for each in self.fixed if isinstance(each, Variable)]
        in_kernel = self.calls[0][0] if self.calls else cursor
        return Access(place, canonical_type(cursor), in_kernel, len(self.fixed), decided)

    def bound(self, variable: cx.Cursor, initial: cx.Cursor) -> Value:
        """Returns what a variable, a parameter or a field with this first value stands for."""
        if type_kind(variable) in kinds.REFERENCE_TYPES:
            return self.evaluate(initial)
        value = self.read(initial)
        if value is None and variable.kind == CursorKind.PARAMETER:
            constant = cx.constant_value(initial)
            return None if constant is None else Constant(constant)
        return self.copied(value, initial, is_held=variable.kind == CursorKind.FIELD)

    def copied(self, value: Value, source: cx.Cursor, *, is_held: bool = False) -> Value:
        if not isinstance(value, Place) or value.is_address:
            return value
        if value.indexes:
            return self.memory.read(self.access(value, source))
        return self.memory.copy(value, cx.size_of(canonical_type(source)), is_held=is_held)


Handlers = Mapping[int, Callable[[Walk, cx.Cursor], Value]]  # By the cursor's kind.


def added(base: Value, index: Value, written: cx.Cursor | None = None) -> Value:
    """Returns `base + index`, where the index is `written` so."""
    if not isinstance(base, Place):
        return next((each for each in (index, base) if isinstance(each, Variable)), None)
    if isinstance(index, (Variable, Constant)):
        return base.followed_by(index)
    constant = cx.constant_value(written) if written else None
    return base.followed_by(None if constant is None else Constant(constant))


def variable_named_by(expression: cx.Cursor) -> int:
    name = unwrapped(expression)
    return cx.referenced(name).node if name.kind == CursorKind.DECL_REF else 0


def _may_be_dropped(statement: cx.Cursor) -> bool:
    """Returns whether it is an unused variable, or a call that may only give an unused result."""
    if statement.kind == CursorKind.VARIABLE:
        names = cx.descendants(cx.parent(statement), {CursorKind.DECL_REF})
        return all(cx.referenced(name).node != statement.node for name in names)
    is_for_result = (
        statement.kind == CursorKind.CALL and type_kind(statement) in kinds.ARITHMETIC_TYPES
    )
    return is_for_result and bool(cx.definition(cx.referenced(statement)).node)
