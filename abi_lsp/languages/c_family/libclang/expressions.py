"""The types and parts of expressions, seen through their casts and parentheses."""

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.kinds import EXPLICIT_CASTS, CursorKind

_WRAPPERS = frozenset({CursorKind.IMPLICIT, CursorKind.PARENTHESES})
_CASTS = _WRAPPERS | EXPLICIT_CASTS
_ADDRESS_OF, _DEREFERENCE = 5, 6
_STEPS = range(1, 5)  # `++` and `--`, before and after.
_COMPARISONS = range(11, 17)
_ASSIGNMENTS = range(22, 33)
OPERATORS = frozenset({CursorKind.UNARY, CursorKind.BINARY, CursorKind.COMPOUND_ASSIGNMENT})


def canonical_type(cursor: cx.Cursor) -> cx.Type:
    return cx.canonical(cx.type_of(cursor))


def type_kind(cursor: cx.Cursor) -> int:
    return canonical_type(cursor).kind


def body_of(function: cx.Cursor) -> list[cx.Cursor]:
    """Returns the block of a function or a lambda, or nothing if it is only declared."""
    return [part for part in cx.children(function) if part.kind == CursorKind.COMPOUND_STATEMENT]


def operands(expression: cx.Cursor) -> list[cx.Cursor]:
    return [child for child in cx.children(expression) if CursorKind.IMPLICIT <= child.kind < 200]


def unwrapped(expression: cx.Cursor, *, casts: bool = False) -> cx.Cursor:
    while expression.kind in (_CASTS if casts else _WRAPPERS) and (inner := operands(expression)):
        expression = inner[-1]
    return expression


def addressed(expression: cx.Cursor) -> cx.Cursor | None:
    """Returns `x` for `&x`."""
    return _operand_of(_ADDRESS_OF, expression)


def dereferenced(expression: cx.Cursor) -> cx.Cursor | None:
    """Returns `p` for `*p`."""
    return _operand_of(_DEREFERENCE, expression)


def _operand_of(operator: int, expression: cx.Cursor) -> cx.Cursor | None:
    is_match = expression.kind == CursorKind.UNARY and cx.unary_operator(expression) == operator
    return operands(expression)[0] if is_match else None


def is_comparison(expression: cx.Cursor) -> bool:
    return expression.kind == CursorKind.BINARY and cx.binary_operator(expression) in _COMPARISONS


def assigned(operator: cx.Cursor) -> cx.Cursor | None:
    """Returns what an assignment, `++` or `--` writes to."""
    if operator.kind == CursorKind.UNARY:
        is_write = cx.unary_operator(operator) in _STEPS
    else:
        is_write = cx.binary_operator(operator) in _ASSIGNMENTS
    return operands(operator)[0] if is_write else None
