"""Walks declarations, branches, loops and returns."""

from collections.abc import Callable, Sequence

from abi_lsp.languages.c_family.evidence.copies.abstract_values import (
    Constant,
    Place,
    Value,
    Variable,
    merged,
)
from abi_lsp.languages.c_family.evidence.copies.argument_memory import (
    MUCH_WORK,
    joined,
)
from abi_lsp.languages.c_family.evidence.copies.walk import (
    Handlers,
    Walk,
    added,
    variable_named_by,
)
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import (
    OPERATORS,
    assigned,
    operands,
    type_kind,
    unwrapped,
)
from abi_lsp.languages.c_family.libclang.kinds import BinaryOperator, CursorKind
from gpu_abi.model.evidence import CopyCause


def _variable(walk: Walk, variable: cx.Cursor) -> None:
    initial = operands(variable)
    walk.values[variable.node] = walk.bound(variable, initial[-1]) if initial else None


def _choice(walk: Walk, choice: cx.Cursor) -> Value:
    """Walks an `if` or a `?:`."""
    parts = cx.children(choice)
    # A declaration may come before the condition.
    start = next((i for i, part in enumerate(parts) if part.kind in kinds.EXPRESSIONS), 0)
    walk.run(parts[:start])
    condition, *branches = parts[start:]
    test = walk.read(condition)
    if isinstance(test, Variable) and test not in walk.settled and len(branches) <= 2:
        ways = [branches[:1], branches[1:]]
        values = _alternatives(walk, ways, walk.values.get(_variable_fixed_by(condition)))
        if len(branches) == 1 and _has_return(branches[0]):
            walk.settled.add(test)
        for mine, other in (values, values[::-1]) if len(values) == 2 else ():
            if isinstance(mine, Place) and mine.is_address and isinstance(other, Variable):
                is_unchanged = all(
                    w.place.object is not mine.object for w in walk.memory.writes.values()
                )
                walk.memory.need(
                    CopyCause.MIXED_POINTER,
                    walk.access(mine, choice),
                    is_simplified=is_unchanged,
                )
        return merged(values)
    constant = test.value if isinstance(test, Constant) else cx.constant_value(condition)
    if constant is None:
        walk.has_returned |= test is None and any(map(_has_return, branches))
        _reassign(walk, choice, lambda _: None)
        return None
    taken = branches[not constant :][:1]
    return walk.evaluate(taken[0]) if taken else None


def _switch(walk: Walk, switch: cx.Cursor) -> None:
    *head, body = cx.children(switch)
    walk.memory.other_work += 4
    cases: list[list[cx.Cursor]] = [[]]
    for statement in cx.children(body):
        cases += [[]] if statement.kind in (CursorKind.CASE, CursorKind.DEFAULT) else []
        cases[-1].append(statement)
    if head and isinstance(test := walk.read(head[-1]), Variable):
        walk.fixed.append(test)
        _alternatives(walk, cases)
        walk.fixed.pop()
    else:
        _reassign(walk, switch, lambda _: None)


def _alternatives(
    walk: Walk, ways: Sequence[Sequence[cx.Cursor]], fixed: Value = None
) -> list[Value]:
    """Walks each from the same state, and joins the states of those that go on.

    On the first way, `fixed` is a constant.
    """
    values, writes = walk.values, walk.memory.writes
    results: list[Value] = []
    ends = []
    for way in ways:
        walk.values, walk.memory.writes, walk.has_returned = dict(values), writes, False
        walk.fixed.append(fixed if way is ways[0] else None)
        if len(way) == 1 and way[0].kind in kinds.EXPRESSIONS:
            results.append(walk.read(way[0]))
        else:
            walk.run(way)
        walk.fixed.pop()
        ends += [] if walk.has_returned else [(walk.values, walk.memory.writes)]
    walk.has_returned = not ends
    walk.values = {node: merged([end[node] for end, _ in ends]) for node in values}
    walk.memory.writes = joined([each for _, each in ends])
    return results


def _loop(walk: Walk, loop: cx.Cursor) -> None:
    """A loop with fixed bounds is unrolled. Any other gives its counters any value."""
    parts = cx.children(loop)
    body = parts.pop(0 if loop.kind == CursorKind.DO else -1)
    is_open = False
    walk.memory.other_work += MUCH_WORK
    for part in parts:
        value = walk.read(part)
        if part.kind in kinds.EXPRESSIONS and not (part.kind in OPERATORS and assigned(part)):
            is_open |= isinstance(value, Variable)
            if loop.kind != CursorKind.DO and cx.constant_value(part) == 0:
                return
    if is_open:
        _reassign(
            walk, loop, lambda old: added(old, Variable(next(walk.steps), True, is_ranged=True))
        )
    earlier = len(walk.memory.reads)
    walk.fixed.append(None)
    walk.run([body])
    walk.fixed.pop()
    walk.has_returned = False
    for read in walk.memory.reads[earlier:] if is_open and walk.memory.writes else ():
        walk.memory.read(read)  # In the next round, it comes after the writes.
        next(walk.steps)


def _range_loop(walk: Walk, loop: cx.Cursor) -> None:
    *head, body = cx.children(loop)
    walk.memory.other_work += MUCH_WORK
    if len(head) == 2:
        variable, array, element = head[0], walk.evaluate(head[1]), None
        if isinstance(array, Place) and type_kind(head[1]) in kinds.ARRAY_TYPES:
            element = array.followed_by(None)
        if element and type_kind(variable) not in kinds.REFERENCE_TYPES:
            walk.loaded(element, variable)
            element = None
        walk.values[variable.node] = element
    walk.run([body])
    walk.has_returned = False


def _reassign(walk: Walk, statement: cx.Cursor, new_value: Callable[[Value], Value]) -> None:
    """Gives a new value to each number or pointer that the statement assigns to."""
    targets = filter(None, map(assigned, cx.descendants(statement, OPERATORS)))
    for node in dict.fromkeys(map(variable_named_by, targets)):
        old = walk.values.get(node)
        if node in walk.values and (not isinstance(old, Place) or old.is_address):
            walk.values[node] = new_value(old)


def _return(walk: Walk, statement: cx.Cursor) -> None:
    value = None
    for returned in operands(statement) if walk.calls else ():
        kind = cx.canonical(cx.result_type(cx.type_of(walk.calls[-1][1]))).kind
        value = walk.evaluate(returned)
        if kind not in kinds.REFERENCE_TYPES:
            value = walk.copied(walk.loaded(value, returned), returned)
    walk.returns.append((value, walk.memory.writes))
    walk.has_returned = True


def _assembly(walk: Walk, statement: cx.Cursor) -> None:
    is_for_tensors = "tensor" in cx.assembly_template(statement)
    cause = CopyCause.TENSOR_MAP if is_for_tensors else CopyCause.ASSEMBLY
    for operand in operands(statement):
        if isinstance(value := walk.read(operand), Place) and value.is_address:
            walk.memory.need(cause, walk.access(value, operand))


def _variable_fixed_by(condition: cx.Cursor) -> int:
    """Returns the variable in `variable == constant`, or zero."""
    test = unwrapped(condition)
    if test.kind != CursorKind.BINARY or cx.binary_operator(test) != BinaryOperator.EQUAL:
        return 0
    sides = [side for side in operands(test) if not cx.is_constant(side)]
    return variable_named_by(sides[0]) if len(sides) == 1 else 0


def _has_return(statement: cx.Cursor) -> bool:
    returns = {CursorKind.RETURN}
    return statement.kind in returns or bool(cx.descendants(statement, returns))


HANDLERS: Handlers = {
    **dict.fromkeys((CursorKind.FOR, CursorKind.WHILE, CursorKind.DO), _loop),
    **dict.fromkeys((CursorKind.IF, CursorKind.CONDITIONAL), _choice),
    CursorKind.VARIABLE: _variable,
    CursorKind.SWITCH: _switch,
    CursorKind.RANGE_FOR: _range_loop,
    CursorKind.RETURN: _return,
    CursorKind.ASSEMBLY: _assembly,
}
