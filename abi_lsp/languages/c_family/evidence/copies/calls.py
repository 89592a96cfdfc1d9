"""Follows an argument into the functions that it is given to."""

from collections.abc import Sequence
from itertools import pairwise

from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    THIS,
    Closure,
    Holder,
    Place,
    Value,
    Values,
    Variable,
    derived,
    merged,
)
from abi_lsp.languages.c_family.evidence.copies.argument_memory import MUCH_WORK, joined
from abi_lsp.languages.c_family.evidence.copies.tensor_maps import is_tensor_map
from abi_lsp.languages.c_family.evidence.copies.walk import Handlers, Walk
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
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from gpu_abi.model.evidence import CopyCause

_MAX_DEPTH = 10
_MAX_PROMOTED = 3  # LLVM passes up to so many fields by value in place of their address.
_RUN_TIME_FUNCTIONS = ("get_", "__builtin_amdgcn", "__nvvm", "__ockl_get", "atomic")


def arguments_of_unseen(walk: Walk, call: cx.Cursor, arguments: Sequence[cx.Cursor]) -> list[Value]:
    values = list(map(walk.read, arguments))
    _note_tensor_maps(walk, call, arguments, values)
    return values


def _call(walk: Walk, call: cx.Cursor) -> Value:
    callee = cx.referenced(call)
    arguments = [cx.parameter(call, i) for i in range(cx.declared_parameter_count(call))]
    if callee.kind not in kinds.FUNCTIONS:
        values = arguments_of_unseen(walk, call, arguments or operands(call))
        # A copy that is elided refers to no constructor.
        return values[0] if len(values) == 1 and type_kind(call) == TypeKind.RECORD else None
    is_copy = cx.is_copy_constructor(callee) or cx.is_move_constructor(callee)
    if is_copy and cx.is_defaulted(callee) and arguments:
        return walk.evaluate(arguments[0])
    if (definition := cx.definition(callee)).node:
        callee = definition
    parameters, this = parameter_cursors(callee), None
    if callee.kind in kinds.METHODS - {CursorKind.CONSTRUCTOR}:
        is_operator = len(arguments) > len(parameters)  # Its object is the first argument.
        members = [] if is_operator else operands(call)[:1]
        objects = [arguments.pop(0)] if is_operator else [o for m in members for o in operands(m)]
        if not cx.is_static_method(callee):
            this = walk.read(objects[0]) if objects else walk.values.get(THIS)
    given = {p.node: walk.bound(p, a) for p, a in zip(parameters, arguments, strict=False)}
    arguments_of_unseen(walk, call, arguments[len(parameters) :])
    given[THIS] = this
    if not any(isinstance(value, (Place, Holder)) for value in given.values()):
        return _call_without_argument(walk, call, callee, given)
    if attributes_of(callee).has("noinline"):
        return _kept_call(walk, call, callee, given)
    if not body_of(callee):
        _note_tensor_maps(walk, call, arguments, list(given.values()))
    return _inlined(walk, call, callee, given)


def _call_without_argument(walk: Walk, call: cx.Cursor, callee: cx.Cursor, given: Values) -> Value:
    """Returns the value of a call that gets no part of a struct argument."""
    is_input = cx.spelling(callee).startswith(_RUN_TIME_FUNCTIONS)
    walk.memory.other_work += MUCH_WORK * any(given.values())
    if type_kind(call) in (TypeKind.VOID, *kinds.AGGREGATE_TYPES) or cx.is_constant(call):
        return None
    if value := derived(callee.node, *given.values()):
        return value._replace(is_ranged=True)
    if body_of(callee):
        return _inlined(walk, call, callee, given)
    return Variable(hash((callee.node, *given.values())), is_ranged=True) if is_input else None


def _kept_call(walk: Walk, call: cx.Cursor, callee: cx.Cursor, given: Values) -> Value:
    """The callee needs an address, unless it only reads a few fixed fields."""
    memory = walk.memory
    found, earlier, writes = len(memory.needs), len(memory.reads), memory.writes
    _inlined(walk, call, callee, given)
    escaped = {need.object for need in memory.needs[found:] if need.copy.cause.is_escape}
    made = [write for key, write in memory.writes.items() if key not in writes]
    written = {w.place.object for w in made if w.place.indexes or not w.decided}
    by_value = {
        each.node for each in parameter_cursors(callee) if type_kind(each) in kinds.AGGREGATE_TYPES
    }
    passed = [v for node, v in given.items() if isinstance(v, Place) and node not in by_value]
    objects = {value.object for value in passed}  # Any other is in the callee's own frame.
    memory.needs[found:] = [need for need in memory.needs[found:] if need.object in objects]
    for value in passed:
        read = {r.place for r in memory.reads[earlier:] if r.place.object is value.object}
        is_indexed = any(len(place.indexes) > len(value.indexes) for place in read)
        is_read = value.object in escaped or is_indexed or len(read) > _MAX_PROMOTED
        is_read |= not body_of(callee)
        if is_read or value.object in written:
            memory.need_for_call(walk.access(value, call), callee, is_read=is_read)
    return None if type_kind(call) in kinds.AGGREGATE_TYPES else Variable(next(walk.steps))


def _inlined(walk: Walk, call: cx.Cursor, callee: cx.Cursor, given: Values) -> Value:
    if len(walk.calls) == _MAX_DEPTH:
        return None
    if isinstance(closure := given[THIS], Closure):
        given = given | closure
    outer = {node: walk.values.get(node) for node in given}
    outer_returns, walk.returns = walk.returns, []
    walk.values |= given
    walk.calls.append((call, callee))
    if is_constructor := callee.kind == CursorKind.CONSTRUCTOR:
        walk.values[THIS] = made = Holder()
        for name, initial in pairwise(cx.children(callee)):
            if name.kind == CursorKind.FIELD_REF and initial.kind in kinds.EXPRESSIONS:
                made[cx.referenced(name).node] = walk.bound(cx.referenced(name), initial)
    walk.run(body_of(callee))
    walk.calls.pop()
    returns, walk.returns = walk.returns, outer_returns
    ends = [writes for _, writes in returns] + [walk.memory.writes] * (not walk.has_returned)
    walk.memory.writes = joined(ends or [walk.memory.writes])
    walk.values |= outer
    walk.has_returned = False
    return made if is_constructor else merged([value for value, _ in returns])


def _note_tensor_maps(
    walk: Walk, call: cx.Cursor, arguments: Sequence[cx.Cursor], values: Sequence[Value]
) -> None:
    """A tensor map is of use only to assembly, so a call that is not seen leads there."""
    for argument, value in zip(arguments, values, strict=False):
        if isinstance(value, Place) and value.is_address:
            if is_tensor_map(cx.pointee(canonical_type(unwrapped(argument, casts=True)))):
                walk.memory.need(CopyCause.TENSOR_MAP, walk.access(value, call))


HANDLERS: Handlers = {CursorKind.CALL: _call}
