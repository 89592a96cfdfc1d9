"""Follows an argument through names, operators, initialiser lists and closures."""

from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    THIS,
    Closure,
    Holder,
    Place,
    Value,
    Variable,
    as_address,
    derived,
)
from abi_lsp.languages.c_family.evidence.copies.calls import arguments_of_unseen
from abi_lsp.languages.c_family.evidence.copies.walk import Handlers, Walk, added, variable_named_by
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import (
    addressed,
    assigned,
    canonical_type,
    dereferenced,
    operands,
    type_kind,
)
from abi_lsp.languages.c_family.libclang.kinds import BinaryOperator, CursorKind, TypeKind

_DIVISIONS = (BinaryOperator.DIVIDE, BinaryOperator.REMAINDER)
_SUMS = (BinaryOperator.ADD, BinaryOperator.SUBTRACT)


def _name(walk: Walk, name: cx.Cursor) -> Value:
    variable = cx.referenced(name)
    if variable.node in walk.values:
        return walk.values[variable.node]
    if variable.kind not in (CursorKind.VARIABLE, CursorKind.PARAMETER):
        return None
    if cx.has_global_storage(variable) == 1:
        # `threadIdx` is a constant record with no initialiser.
        is_builtin = type_kind(variable) == TypeKind.RECORD and not operands(variable)
        is_constant = cx.is_const(canonical_type(variable)) and not is_builtin
        return None if is_constant else Variable(variable.node, is_ranged=is_builtin)
    # What is left is the host's, and was captured by the lambda that the kernel was given.
    closure = walk.values.get(THIS)
    is_captured = isinstance(closure, Place) and not cx.is_constant(name)
    return _field(closure, variable) if is_captured else None


def _member(walk: Walk, member: cx.Cursor) -> Value:
    objects, field = operands(member), cx.referenced(member)
    owner = walk.read(objects[0]) if objects else walk.values.get(THIS)
    is_property = isinstance(owner, Variable) and field.kind != CursorKind.VARIABLE
    return _field(owner, field) if field.kind == CursorKind.FIELD or is_property else None


def _subscript(walk: Walk, subscript: cx.Cursor) -> Value:
    parts = operands(subscript)
    if len(parts) != 2:
        return None
    base, index = map(walk.read, parts)
    if isinstance(base, Place) and base.is_address:
        return as_address(added(base, index, parts[1]), False)
    walk.memory.other_work += 1
    return derived("[]", base, index) if isinstance(base, Variable) else None


def _conversion(walk: Walk, conversion: cx.Cursor) -> Value:
    parts = operands(conversion)
    if len(parts) != 1:  # A call that has an error, or `threadIdx.x` as a property.
        values = arguments_of_unseen(walk, conversion, parts)
        return next((value for value in values if isinstance(value, Variable)), None)
    value = walk.evaluate(parts[0])
    if not isinstance(value, Place) or value.is_address:
        return value
    inner, outer = canonical_type(parts[0]), type_kind(conversion)
    if inner.kind in kinds.ARRAY_TYPES and outer == TypeKind.POINTER:
        size = value.array_bytes if value.indexes else cx.size_of(inner)
        return value._replace(is_address=True, array_bytes=size)
    return value if inner.kind == outer else walk.loaded(value, parts[0])


def _unary(walk: Walk, operator: cx.Cursor) -> Value:
    if not operands(operator):
        return None
    if target := assigned(operator):
        return _assign(walk, operator, target, None)
    if target := addressed(operator):
        value = walk.evaluate(target)
        return None if isinstance(value, Place) and value.is_address else as_address(value)
    value = walk.read(operands(operator)[0])
    if dereferenced(operator):
        return as_address(value, False)
    return derived(cx.unary_operator(operator), value)


def _binary(walk: Walk, operator: cx.Cursor) -> Value:
    parts, code = operands(operator), cx.binary_operator(operator)
    if len(parts) != 2:
        return None
    if assigned(operator):
        return _assign(walk, operator, parts[0], parts[1])
    left = walk.read(parts[0])
    is_logical = code in (BinaryOperator.AND, BinaryOperator.OR)
    if is_logical and not isinstance(left, Variable):
        is_neutral = cx.constant_value(parts[0]) == (code == BinaryOperator.AND)
        return walk.read(parts[1]) if is_neutral else None
    right = walk.read(parts[1])
    if code == BinaryOperator.COMMA:
        return right
    if is_logical and not isinstance(right, Variable):
        return None
    walk.memory.other_work += 4 if code in _DIVISIONS else 1
    if type_kind(operator) == TypeKind.BOOL:
        test = derived((code, *map(cx.constant_value, parts)), left, right)
        return test and test._replace(is_ranged=True, is_narrow=True)
    if isinstance(left, Variable) and isinstance(right, Variable):
        return None if left == right and code in _SUMS[1:] else derived(code, left, right)
    if code in _SUMS and type_kind(operator) == TypeKind.POINTER:
        return added(left, right, parts[1])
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
        is_narrow = constant is None or 0 <= constant <= 2
        # It is no counter any more, since unrolling may make it repeat.
        return result._replace(
            is_counter=False, is_masked=True, is_ranged=True, is_narrow=is_narrow
        )
    return result and result._replace(is_ranged=True)


def _assign(walk: Walk, operator: cx.Cursor, target: cx.Cursor, source: cx.Cursor | None) -> Value:
    found = len(walk.memory.needs)
    value = walk.read(source) if source else None
    is_plain = operator.kind == CursorKind.BINARY
    old = walk.evaluate(target)
    walk.memory.other_work += 1 if is_plain else 2
    if isinstance(old, Place) and not old.is_address:
        del walk.memory.needs[found:]  # What is only stored in the argument may go unused.
        stored = value if isinstance(value, Variable) else None
        stored = stored if is_plain else Variable(next(walk.steps))
        walk.memory.write(walk.access(old, target)._replace(value=stored, is_update=not is_plain))
        return None
    if not is_plain:
        is_same = isinstance(old, Place) or not isinstance(value, Variable)
        value = added(old, value) if is_same else derived("+=", old, value)
    if (node := variable_named_by(target)) in walk.values:
        is_object = isinstance(value, Place) and not value.is_address
        walk.values[node] = None if is_object else value
    return value


def _list(walk: Walk, list_: cx.Cursor) -> Value:
    type_, parts = canonical_type(list_), operands(list_)
    if type_.kind != TypeKind.RECORD or cx.bases(type_):
        values = list(map(walk.read, parts))
        return values[0] if len(values) == 1 and type_.kind not in kinds.AGGREGATE_TYPES else None
    if (
        len(parts) == 1
        and cx.unqualified(canonical_type(parts[0])).node == cx.unqualified(type_).node
    ):
        return walk.evaluate(parts[0])
    pairs = zip(cx.fields(type_), parts, strict=False)
    return Holder({field.node: walk.bound(field, part) for field, part in pairs})


def _closure(walk: Walk, lambda_: cx.Cursor) -> Value:
    closure = Closure({THIS: walk.values.get(THIS)})
    for capture in operands(lambda_):
        names = cx.descendants(capture, {CursorKind.DECL_REF}) or [capture]
        if len(names) == 1 and type_kind(capture) == TypeKind.RECORD:
            value = walk.evaluate(capture)
            if capture.kind != CursorKind.DECL_REF:
                value = walk.copied(value, capture, is_held=True)
            closure[cx.referenced(names[0]).node] = value
    return closure


def _field(owner: Value, field: cx.Cursor) -> Value:
    if isinstance(owner, Holder):
        return owner.get(field.node)
    if not isinstance(owner, Place):
        return derived(field.node, owner)
    if field.kind == CursorKind.FIELD and type_kind(field) in kinds.REFERENCE_TYPES:
        return Variable(hash((owner.key, field.node)))  # Behind it lies other memory.
    return as_address(owner.followed_by(field.node), False)


HANDLERS: Handlers = {
    **dict.fromkeys((CursorKind.BINARY, CursorKind.COMPOUND_ASSIGNMENT), _binary),
    **dict.fromkeys((CursorKind.IMPLICIT, CursorKind.PARENTHESES), _conversion),
    **dict.fromkeys(kinds.EXPLICIT_CASTS, _conversion),
    CursorKind.DECL_REF: _name,
    CursorKind.THIS: lambda walk, _: as_address(walk.values.get(THIS)),
    CursorKind.MEMBER_REF: _member,
    CursorKind.SUBSCRIPT: _subscript,
    CursorKind.UNARY: _unary,
    CursorKind.INITIALIZER_LIST: _list,
    CursorKind.LAMBDA: _closure,
}
