"""Finds the uses in a kernel's body that make each thread copy a struct argument.

It walks the body in the order of execution, as an optimiser would after inlining, and follows the
argument through references, pointers, copies, closures and calls. Where it is in doubt whether a
value is known when compiling, or whether code runs, it takes the side that needs no copy.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import count, pairwise

from abi_lsp.languages.c_family.evidence.abstract_values import (
    Closure,
    Constant,
    Holder,
    Object,
    Place,
    Value,
    Variable,
    as_address,
    derived,
    merged,
)
from abi_lsp.languages.c_family.evidence.argument_memory import Access, Memory, Writes, joined
from abi_lsp.languages.c_family.evidence.tensor_maps import is_tensor_map, unparsed_addresses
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
from abi_lsp.languages.c_family.libclang.kinds import BinaryOperator, CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from abi_lsp.resources import limits
from gpu_abi.model.evidence import CopyCause, ForcedCopy

_THIS = -1  # In place of a declaration's identity.
_MAX_DEPTH = 10
_MAX_PROMOTED = 3  # LLVM passes up to so many fields by value in place of their address.
_RUN_TIME_FUNCTIONS = ("get_", "__builtin_amdgcn", "__nvvm", "__ockl_get", "atomic")
_AGGREGATES = kinds.ARRAY_TYPES | {TypeKind.RECORD}
_SUMS = (BinaryOperator.ADD, BinaryOperator.SUBTRACT)

_Values = dict[int, Value]  # By variable.


def forced_copies(kernel: cx.Cursor, unit: Unit) -> list[ForcedCopy]:
    parameters = parameter_cursors(kernel)
    structs = {
        Object(position, cx.size_of(_type(each))): each
        for position, each in enumerate(parameters)
        if _kind(each) == TypeKind.RECORD
    }
    if not structs or not (body := _body(kernel)):
        return []
    values: _Values = {each.node: Variable(each.node) for each in parameters}
    values |= {parameter.node: Place(each) for each, parameter in structs.items()}
    memory = Memory(unit)
    with suppress(_GivingUp, RecursionError):  # What was found until then still holds.
        _Walk(values, memory).run(body)
    return memory.forced_copies() + [
        ForcedCopy(each.position, span, CopyCause.TENSOR_MAP, each.size)
        for each, parameter in (structs.items() if unit.errors else ())
        for span in unparsed_addresses(parameter, body[0], unit)
    ]


class _GivingUp(Exception):
    pass


class _Walk:
    def __init__(self, values: _Values, memory: Memory) -> None:
        self._values = values
        self._memory = memory
        self._settled: set[Variable] = set()  # Conditions that have led to a `return`.
        self._fixed: list[Value] = []  # What each enclosing branch or loop makes constant.
        self._has_returned = False
        self._returns: list[tuple[Value, Writes]] = []
        self._calls: list[tuple[cx.Cursor, cx.Cursor]] = []  # With the callee; outermost first.
        self._steps = count()

    def run(self, statements: Sequence[cx.Cursor]) -> None:
        for statement in statements:
            if self._has_returned:
                return
            found = len(self._memory.needs)
            self._evaluate(statement)
            if len(self._memory.needs) > found and _may_be_dropped(statement):
                del self._memory.needs[found:]

    def _evaluate(self, cursor: cx.Cursor) -> Value:
        """Returns what an expression refers to, without reading it."""
        if next(self._steps) > limits.BODY_STEPS or cursor.kind == CursorKind.GOTO:
            raise _GivingUp
        if handler := _HANDLERS.get(cursor.kind):
            return handler(self, cursor)
        if cursor.kind in kinds.STATEMENTS:
            self.run(cx.children(cursor))
        return None

    def _read(self, cursor: cx.Cursor) -> Value:
        value = self._loaded(self._evaluate(cursor), cursor)
        return None if isinstance(value, Variable) and value in self._fixed else value

    def _loaded(self, place: Value, cursor: cx.Cursor) -> Value:
        if not isinstance(place, Place) or place.is_address or _kind(cursor) in _AGGREGATES:
            return place
        return self._memory.read(self._access(place, cursor))

    def _access(self, place: Place, cursor: cx.Cursor) -> Access:
        in_kernel = self._calls[0][0] if self._calls else cursor
        return Access(place, _type(cursor), in_kernel, len(self._fixed))

    def _bound(self, variable: cx.Cursor, initial: cx.Cursor) -> Value:
        """Returns what a variable, a parameter or a field with this first value stands for."""
        if _kind(variable) in kinds.REFERENCE_TYPES:
            return self._evaluate(initial)
        value = self._read(initial)
        if value is None and variable.kind == CursorKind.PARAMETER:
            constant = cx.constant_value(initial)
            return None if constant is None else Constant(constant)
        return self._copied(value, initial, is_held=variable.kind == CursorKind.FIELD)

    def _copied(self, value: Value, source: cx.Cursor, *, is_held: bool = False) -> Value:
        if not isinstance(value, Place) or value.is_address:
            return value
        if value.indexes:
            return self._memory.read(self._access(value, source))
        return self._memory.copy(value, cx.size_of(_type(source)), is_held=is_held)

    # Statements

    def _variable(self, variable: cx.Cursor) -> None:
        initial = operands(variable)
        self._values[variable.node] = self._bound(variable, initial[-1]) if initial else None

    def _choice(self, choice: cx.Cursor) -> Value:
        """Walks an `if` or a `?:`."""
        parts = cx.children(choice)
        # A declaration may come before the condition.
        start = next((i for i, part in enumerate(parts) if part.kind in kinds.EXPRESSIONS), 0)
        self.run(parts[:start])
        condition, *branches = parts[start:]
        test = self._read(condition)
        if isinstance(test, Variable) and test not in self._settled and len(branches) <= 2:
            ways = [branches[:1], branches[1:]]
            values = self._alternatives(ways, self._values.get(_variable_fixed_by(condition)))
            if len(branches) == 1 and _has_return(branches[0]):
                self._settled.add(test)
            for mine, other in (values, values[::-1]) if len(values) == 2 else ():
                if isinstance(mine, Place) and mine.is_address and isinstance(other, Variable):
                    is_unchanged = all(
                        w.place.object is not mine.object for w in self._memory.writes.values()
                    )
                    self._memory.need(
                        CopyCause.MIXED_POINTER,
                        self._access(mine, choice),
                        is_simplified=is_unchanged,
                    )
            return merged(values)
        constant = test.value if isinstance(test, Constant) else cx.constant_value(condition)
        if constant is None:
            self._has_returned |= test is None and any(map(_has_return, branches))
            self._reassign(choice, lambda _: None)
            return None
        taken = branches[not constant :][:1]
        return self._evaluate(taken[0]) if taken else None

    def _switch(self, switch: cx.Cursor) -> None:
        *head, body = cx.children(switch)
        cases: list[list[cx.Cursor]] = [[]]
        for statement in cx.children(body):
            cases += [[]] if statement.kind in (CursorKind.CASE, CursorKind.DEFAULT) else []
            cases[-1].append(statement)
        if head and isinstance(test := self._read(head[-1]), Variable):
            self._fixed.append(test)
            self._alternatives(cases)
            self._fixed.pop()
        else:
            self._reassign(switch, lambda _: None)

    def _alternatives(
        self, ways: Sequence[Sequence[cx.Cursor]], fixed: Value = None
    ) -> list[Value]:
        """Walks each from the same state, and joins the states of those that go on.

        On the first way, `fixed` is a constant.
        """
        values, writes = self._values, self._memory.writes
        results: list[Value] = []
        ends = []
        for way in ways:
            self._values, self._memory.writes, self._has_returned = dict(values), writes, False
            self._fixed.append(fixed if way is ways[0] else None)
            if len(way) == 1 and way[0].kind in kinds.EXPRESSIONS:
                results.append(self._read(way[0]))
            else:
                self.run(way)
            self._fixed.pop()
            ends += [] if self._has_returned else [(self._values, self._memory.writes)]
        self._has_returned = not ends
        self._values = {node: merged([end[node] for end, _ in ends]) for node in values}
        self._memory.writes = joined([each for _, each in ends])
        return results

    def _loop(self, loop: cx.Cursor) -> None:
        """A loop with fixed bounds is unrolled. Any other gives its counters any value."""
        parts = cx.children(loop)
        body = parts.pop(0 if loop.kind == CursorKind.DO else -1)
        is_open = False
        for part in parts:
            value = self._read(part)
            if part.kind in kinds.EXPRESSIONS and not (part.kind in OPERATORS and assigned(part)):
                is_open |= isinstance(value, Variable)
                if loop.kind != CursorKind.DO and cx.constant_value(part) == 0:
                    return
        if is_open:
            self._reassign(loop, lambda old: _sum(old, Variable(next(self._steps), True)))
        earlier = len(self._memory.reads)
        self._fixed.append(None)
        self.run([body])
        self._fixed.pop()
        self._has_returned = False
        for read in self._memory.reads[earlier:] if is_open and self._memory.writes else ():
            self._memory.read(read)  # In the next round, it comes after the writes.
            next(self._steps)

    def _range_loop(self, loop: cx.Cursor) -> None:
        *head, body = cx.children(loop)
        if len(head) == 2:
            variable, array, element = head[0], self._evaluate(head[1]), None
            if isinstance(array, Place) and _kind(head[1]) in kinds.ARRAY_TYPES:
                element = array.followed_by(None)
            if element and _kind(variable) not in kinds.REFERENCE_TYPES:
                self._loaded(element, variable)
                element = None
            self._values[variable.node] = element
        self.run([body])
        self._has_returned = False

    def _reassign(self, statement: cx.Cursor, new_value: Callable[[Value], Value]) -> None:
        """Gives a new value to each number or pointer that the statement assigns to."""
        targets = filter(None, map(assigned, cx.descendants(statement, OPERATORS)))
        for node in dict.fromkeys(map(_variable_named_by, targets)):
            old = self._values.get(node)
            if node in self._values and (not isinstance(old, Place) or old.is_address):
                self._values[node] = new_value(old)

    def _return(self, statement: cx.Cursor) -> None:
        value = None
        for returned in operands(statement) if self._calls else ():
            kind = cx.canonical(cx.result_type(cx.type_of(self._calls[-1][1]))).kind
            value = self._evaluate(returned)
            if kind not in kinds.REFERENCE_TYPES:
                value = self._copied(self._loaded(value, returned), returned)
        self._returns.append((value, self._memory.writes))
        self._has_returned = True

    def _assembly(self, statement: cx.Cursor) -> None:
        is_for_tensors = "tensor" in cx.assembly_template(statement)
        cause = CopyCause.TENSOR_MAP if is_for_tensors else CopyCause.ASSEMBLY
        for operand in operands(statement):
            if isinstance(value := self._read(operand), Place) and value.is_address:
                self._memory.need(cause, self._access(value, operand))

    # Expressions

    def _name(self, name: cx.Cursor) -> Value:
        variable = cx.referenced(name)
        if variable.node in self._values:
            return self._values[variable.node]
        if variable.kind not in (CursorKind.VARIABLE, CursorKind.PARAMETER):
            return None
        if cx.has_global_storage(variable) == 1:
            # `threadIdx` is a constant record with no initialiser.
            is_builtin = _kind(variable) == TypeKind.RECORD and not operands(variable)
            is_constant = cx.is_const(_type(variable)) and not is_builtin
            return None if is_constant else Variable(variable.node)
        # What is left is the host's, and was captured by the lambda that the kernel was given.
        closure = self._values.get(_THIS)
        is_captured = isinstance(closure, Place) and not cx.is_constant(name)
        return _field(closure, variable) if is_captured else None

    def _member(self, member: cx.Cursor) -> Value:
        objects, field = operands(member), cx.referenced(member)
        owner = self._read(objects[0]) if objects else self._values.get(_THIS)
        is_property = isinstance(owner, Variable) and field.kind != CursorKind.VARIABLE
        return _field(owner, field) if field.kind == CursorKind.FIELD or is_property else None

    def _subscript(self, subscript: cx.Cursor) -> Value:
        parts = operands(subscript)
        if len(parts) != 2:
            return None
        base, index = map(self._read, parts)
        if isinstance(base, Place) and base.is_address:
            return as_address(_sum(base, index, parts[1]), False)
        return derived("[]", base, index) if isinstance(base, Variable) else None

    def _conversion(self, conversion: cx.Cursor) -> Value:
        parts = operands(conversion)
        if len(parts) != 1:  # A call that has an error, or `threadIdx.x` as a property.
            values = self._arguments_of_unseen(conversion, parts)
            return next((value for value in values if isinstance(value, Variable)), None)
        value = self._evaluate(parts[0])
        if not isinstance(value, Place) or value.is_address:
            return value
        inner, outer = _type(parts[0]), _kind(conversion)
        if inner.kind in kinds.ARRAY_TYPES and outer == TypeKind.POINTER:
            size = value.array_bytes if value.indexes else cx.size_of(inner)
            return value._replace(is_address=True, array_bytes=size)
        return value if inner.kind == outer else self._loaded(value, parts[0])

    def _unary(self, operator: cx.Cursor) -> Value:
        if not operands(operator):
            return None
        if target := assigned(operator):
            return self._assign(operator, target, None)
        if target := addressed(operator):
            value = self._evaluate(target)
            return None if isinstance(value, Place) and value.is_address else as_address(value)
        value = self._read(operands(operator)[0])
        if dereferenced(operator):
            return as_address(value, False)
        return derived(cx.unary_operator(operator), value)

    def _binary(self, operator: cx.Cursor) -> Value:
        parts, code = operands(operator), cx.binary_operator(operator)
        if len(parts) != 2:
            return None
        if assigned(operator):
            return self._assign(operator, parts[0], parts[1])
        left = self._read(parts[0])
        is_logical = code in (BinaryOperator.AND, BinaryOperator.OR)
        if is_logical and not isinstance(left, Variable):
            is_neutral = cx.constant_value(parts[0]) == (code == BinaryOperator.AND)
            return self._read(parts[1]) if is_neutral else None
        right = self._read(parts[1])
        if code == BinaryOperator.COMMA:
            return right
        if is_logical and not isinstance(right, Variable):
            return None
        if isinstance(left, Variable) and isinstance(right, Variable):
            return None if left == right and code in _SUMS[1:] else derived(code, left, right)
        if code in _SUMS and _kind(operator) == TypeKind.POINTER:
            return _sum(left, right, parts[1])
        if not isinstance(left, Variable) and not isinstance(right, Variable):
            return None
        constant = cx.constant_value(parts[isinstance(left, Variable)])
        if code in _SUMS and isinstance(
            known := left if isinstance(left, Variable) else right, Variable
        ):
            sign = 1 if code == BinaryOperator.ADD else -1
            return known._replace(offset=known.offset + sign * (constant or 0))
        is_zero = constant == 0 and code == BinaryOperator.MULTIPLY
        result = None if is_zero else derived((code, constant), left, right)
        if result and code in (BinaryOperator.REMAINDER, BinaryOperator.MASK):
            return Variable(result.identity, is_masked=True)  # Unrolling may make it repeat.
        return result

    def _assign(self, operator: cx.Cursor, target: cx.Cursor, source: cx.Cursor | None) -> Value:
        found = len(self._memory.needs)
        value = self._read(source) if source else None
        is_plain = operator.kind == CursorKind.BINARY
        old = self._evaluate(target)
        if isinstance(old, Place) and not old.is_address:
            del self._memory.needs[found:]  # What is only stored in the argument may go unused.
            stored = value if isinstance(value, Variable) else None
            stored = stored if is_plain else Variable(next(self._steps))
            self._memory.write(
                self._access(old, target)._replace(value=stored, is_update=not is_plain)
            )
            return None
        if not is_plain:
            is_same = isinstance(old, Place) or not isinstance(value, Variable)
            value = _sum(old, value) if is_same else derived("+=", old, value)
        if (node := _variable_named_by(target)) in self._values:
            is_object = isinstance(value, Place) and not value.is_address
            self._values[node] = None if is_object else value
        return value

    def _list(self, list_: cx.Cursor) -> Value:
        type_, parts = _type(list_), operands(list_)
        if type_.kind != TypeKind.RECORD or cx.bases(type_):
            values = list(map(self._read, parts))
            return values[0] if len(values) == 1 and type_.kind not in _AGGREGATES else None
        if len(parts) == 1 and cx.unqualified(_type(parts[0])).node == cx.unqualified(type_).node:
            return self._evaluate(parts[0])
        pairs = zip(cx.fields(type_), parts, strict=False)
        return Holder({field.node: self._bound(field, part) for field, part in pairs})

    def _closure(self, lambda_: cx.Cursor) -> Value:
        closure = Closure({_THIS: self._values.get(_THIS)})
        for capture in operands(lambda_):
            names = cx.descendants(capture, {CursorKind.DECL_REF}) or [capture]
            if len(names) == 1 and _kind(capture) == TypeKind.RECORD:
                value = self._evaluate(capture)
                if capture.kind != CursorKind.DECL_REF:
                    value = self._copied(value, capture, is_held=True)
                closure[cx.referenced(names[0]).node] = value
        return closure

    # Calls

    def _call(self, call: cx.Cursor) -> Value:
        callee = cx.referenced(call)
        arguments = [cx.parameter(call, i) for i in range(cx.declared_parameter_count(call))]
        if callee.kind not in kinds.FUNCTIONS:
            values = self._arguments_of_unseen(call, arguments or operands(call))
            # A copy that is elided refers to no constructor.
            return values[0] if len(values) == 1 and _kind(call) == TypeKind.RECORD else None
        is_copy = cx.is_copy_constructor(callee) or cx.is_move_constructor(callee)
        if is_copy and cx.is_defaulted(callee) and arguments:
            return self._evaluate(arguments[0])
        if (definition := cx.definition(callee)).node:
            callee = definition
        parameters, this = parameter_cursors(callee), None
        if callee.kind in kinds.METHODS - {CursorKind.CONSTRUCTOR}:
            is_operator = len(arguments) > len(parameters)  # Its object is the first argument.
            members = [] if is_operator else operands(call)[:1]
            objects = (
                [arguments.pop(0)] if is_operator else [o for m in members for o in operands(m)]
            )
            if not cx.is_static_method(callee):
                this = self._read(objects[0]) if objects else self._values.get(_THIS)
        given = {p.node: self._bound(p, a) for p, a in zip(parameters, arguments, strict=False)}
        self._arguments_of_unseen(call, arguments[len(parameters) :])
        given[_THIS] = this
        if not any(isinstance(value, (Place, Holder)) for value in given.values()):
            return self._call_without_argument(call, callee, given)
        if attributes_of(callee).has("noinline"):
            return self._kept_call(call, callee, given)
        if not _body(callee):
            self._note_tensor_maps(call, arguments, list(given.values()))
        return self._inlined(call, callee, given)

    def _call_without_argument(self, call: cx.Cursor, callee: cx.Cursor, given: _Values) -> Value:
        """Returns the value of a call that gets no part of a struct argument."""
        if _kind(call) in (TypeKind.VOID, *_AGGREGATES) or cx.is_constant(call):
            return None
        if value := derived(callee.node, *given.values()):
            return value
        if _body(callee):
            return self._inlined(call, callee, given)
        is_input = cx.spelling(callee).startswith(_RUN_TIME_FUNCTIONS)
        return Variable(hash((callee.node, *given.values()))) if is_input else None

    def _kept_call(self, call: cx.Cursor, callee: cx.Cursor, given: _Values) -> Value:
        """The callee needs an address, unless it only reads a few fixed fields."""
        memory = self._memory
        found, earlier, writes = len(memory.needs), len(memory.reads), memory.writes
        self._inlined(call, callee, given)
        escaped = {need.object for need in memory.needs[found:] if need.copy.cause.is_escape}
        written = {w.place.object for key, w in memory.writes.items() if key not in writes}
        by_value = {each.node for each in parameter_cursors(callee) if _kind(each) in _AGGREGATES}
        passed = [v for node, v in given.items() if isinstance(v, Place) and node not in by_value]
        objects = {value.object for value in passed}  # Any other is in the callee's own frame.
        memory.needs[found:] = [need for need in memory.needs[found:] if need.object in objects]
        for value in passed:
            read = {r.place for r in memory.reads[earlier:] if r.place.object is value.object}
            is_indexed = any(len(place.indexes) > len(value.indexes) for place in read)
            is_read = value.object in escaped or is_indexed or len(read) > _MAX_PROMOTED
            is_read |= not _body(callee)
            if is_read or value.object in written:
                access = self._access(value, call)
                memory.need(CopyCause.CALL, access, cx.spelling(callee), is_simplified=not is_read)
        return None if _kind(call) in _AGGREGATES else Variable(next(self._steps))

    def _inlined(self, call: cx.Cursor, callee: cx.Cursor, given: _Values) -> Value:
        if len(self._calls) == _MAX_DEPTH:
            return None
        if isinstance(closure := given[_THIS], Closure):
            given = given | closure
        outer = {node: self._values.get(node) for node in given}
        outer_returns, self._returns = self._returns, []
        self._values |= given
        self._calls.append((call, callee))
        if is_constructor := callee.kind == CursorKind.CONSTRUCTOR:
            self._values[_THIS] = made = Holder()
            for name, initial in pairwise(cx.children(callee)):
                if name.kind == CursorKind.FIELD_REF and initial.kind in kinds.EXPRESSIONS:
                    made[cx.referenced(name).node] = self._bound(cx.referenced(name), initial)
        self.run(_body(callee))
        self._calls.pop()
        returns, self._returns = self._returns, outer_returns
        ends = [writes for _, writes in returns] + [self._memory.writes] * (not self._has_returned)
        self._memory.writes = joined(ends or [self._memory.writes])
        self._values |= outer
        self._has_returned = False
        return made if is_constructor else merged([value for value, _ in returns])

    def _arguments_of_unseen(self, call: cx.Cursor, arguments: Sequence[cx.Cursor]) -> list[Value]:
        values = list(map(self._read, arguments))
        self._note_tensor_maps(call, arguments, values)
        return values

    def _note_tensor_maps(
        self, call: cx.Cursor, arguments: Sequence[cx.Cursor], values: Sequence[Value]
    ) -> None:
        """A tensor map is of use only to assembly, so a call that is not seen leads there."""
        for argument, value in zip(arguments, values, strict=False):
            if isinstance(value, Place) and value.is_address:
                if is_tensor_map(cx.pointee(_type(unwrapped(argument, casts=True)))):
                    self._memory.need(CopyCause.TENSOR_MAP, self._access(value, call))


_HANDLERS: dict[int, Callable[[_Walk, cx.Cursor], Value]] = {
    **dict.fromkeys((CursorKind.FOR, CursorKind.WHILE, CursorKind.DO), _Walk._loop),
    **dict.fromkeys((CursorKind.IF, CursorKind.CONDITIONAL), _Walk._choice),
    **dict.fromkeys((CursorKind.BINARY, CursorKind.COMPOUND_ASSIGNMENT), _Walk._binary),
    **dict.fromkeys((CursorKind.IMPLICIT, CursorKind.PARENTHESES), _Walk._conversion),
    **dict.fromkeys(kinds.EXPLICIT_CASTS, _Walk._conversion),
    CursorKind.VARIABLE: _Walk._variable,
    CursorKind.SWITCH: _Walk._switch,
    CursorKind.RANGE_FOR: _Walk._range_loop,
    CursorKind.RETURN: _Walk._return,
    CursorKind.ASSEMBLY: _Walk._assembly,
    CursorKind.DECL_REF: _Walk._name,
    CursorKind.THIS: lambda walk, _: as_address(walk._values.get(_THIS)),
    CursorKind.MEMBER_REF: _Walk._member,
    CursorKind.SUBSCRIPT: _Walk._subscript,
    CursorKind.UNARY: _Walk._unary,
    CursorKind.INITIALIZER_LIST: _Walk._list,
    CursorKind.LAMBDA: _Walk._closure,
    CursorKind.CALL: _Walk._call,
}


def _field(owner: Value, field: cx.Cursor) -> Value:
    if isinstance(owner, Holder):
        return owner.get(field.node)
    if not isinstance(owner, Place):
        return derived(field.node, owner)
    if field.kind == CursorKind.FIELD and _kind(field) in kinds.REFERENCE_TYPES:
        return Variable(hash((owner.key, field.node)))  # Behind it lies other memory.
    return as_address(owner.followed_by(field.node), False)


def _sum(base: Value, index: Value, written: cx.Cursor | None = None) -> Value:
    """Returns `base + index`, where the index is `written` so."""
    if not isinstance(base, Place):
        return next((each for each in (index, base) if isinstance(each, Variable)), None)
    if isinstance(index, (Variable, Constant)):
        return base.followed_by(index)
    constant = cx.constant_value(written) if written else None
    return base.followed_by(None if constant is None else Constant(constant))


def _variable_named_by(expression: cx.Cursor) -> int:
    name = unwrapped(expression)
    return cx.referenced(name).node if name.kind == CursorKind.DECL_REF else 0


def _variable_fixed_by(condition: cx.Cursor) -> int:
    """Returns the variable in `variable == constant`, or zero."""
    test = unwrapped(condition)
    if test.kind != CursorKind.BINARY or cx.binary_operator(test) != BinaryOperator.EQUAL:
        return 0
    sides = [side for side in operands(test) if not cx.is_constant(side)]
    return _variable_named_by(sides[0]) if len(sides) == 1 else 0


def _body(function: cx.Cursor) -> list[cx.Cursor]:
    return [part for part in cx.children(function) if part.kind == CursorKind.COMPOUND_STATEMENT]


def _has_return(statement: cx.Cursor) -> bool:
    returns = {CursorKind.RETURN}
    return statement.kind in returns or bool(cx.descendants(statement, returns))


def _may_be_dropped(statement: cx.Cursor) -> bool:
    """Returns whether it is an unused variable, or a call that may only give an unused result."""
    if statement.kind == CursorKind.VARIABLE:
        names = cx.descendants(cx.parent(statement), {CursorKind.DECL_REF})
        return all(cx.referenced(name).node != statement.node for name in names)
    is_for_result = statement.kind == CursorKind.CALL and _kind(statement) in kinds.ARITHMETIC_TYPES
    return is_for_result and bool(cx.definition(cx.referenced(statement)).node)


def _type(cursor: cx.Cursor) -> cx.Type:
    return cx.canonical(cx.type_of(cursor))


def _kind(cursor: cx.Cursor) -> int:
    return _type(cursor).kind
