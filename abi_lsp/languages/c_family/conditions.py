"""Works out the condition of an `#if` as far as the known macros allow.

What is not known stays in the result, so two results are equal only if the conditions are.
"""

import operator
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from enum import Enum, auto

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive


class Macro(Enum):
    UNDEFINED = auto()
    UNKNOWN = auto()


Lookup = Callable[[bytes], Directive | int | Macro]

_MAX_STEPS = 2000
_BINARY: list[dict[bytes, Callable[[int, int], int]]] = [
    {b"||": lambda a, b: bool(a or b)},
    {b"&&": lambda a, b: bool(a and b)},
    {b"|": operator.or_},
    {b"^": operator.xor},
    {b"&": operator.and_},
    {b"==": operator.eq, b"!=": operator.ne},
    {b"<": operator.lt, b">": operator.gt, b"<=": operator.le, b">=": operator.ge},
    {b"+": operator.add, b"-": operator.sub},
    {b"*": operator.mul, b"/": operator.floordiv, b"%": operator.mod},
]
_WORDS = {b"and": b"&&", b"or": b"||", b"not": b"!", b"true": b"1", b"false": b"0"}


def outcome(condition: Directive, lookup: Lookup) -> Hashable:
    """Returns True or False, or else a value that stands for what is left to decide."""
    tokens = lexer.spellings(condition.operands)
    if condition.name.endswith(b"def"):
        tokens = [b"!"] * condition.name.endswith(b"ndef") + [b"defined", *tokens[:1]]
    try:
        expanded = list(_Expander(lookup).expand(tokens, frozenset()))
    except (ValueError, IndexError, RecursionError):
        return object()
    with suppress(ValueError, IndexError, ZeroDivisionError, RecursionError):
        pending = [b"", *expanded[::-1]]
        value = _binary(pending, 0)
        if pending == [b""]:
            return bool(value) if isinstance(value, int) else value
    return tuple(expanded)  # It has an operator that is not worked out here.


class _Expander:
    def __init__(self, lookup: Lookup) -> None:
        self._lookup = lookup
        self._steps = 0

    def expand(self, tokens: list[bytes], open_macros: frozenset[bytes]) -> Iterator[Hashable]:
        pending = tokens[::-1]
        while pending:
            token = pending.pop()
            self._steps += 1
            if self._steps > _MAX_STEPS or token in (b"#", b"##"):
                raise ValueError(token)
            if token == b"defined":
                name = b"".join(_arguments(pending)[0]) if pending[-1] == b"(" else pending.pop()
                macro = self._lookup(name)
                yield (
                    ("defined", name)
                    if macro is Macro.UNKNOWN
                    else int(macro is not Macro.UNDEFINED)
                )
            elif not lexer.is_word(token) or token in _WORDS:
                yield _WORDS.get(token, token)
            else:
                yield from self._expand_name(token, pending, open_macros)

    def _expand_name(
        self, name: bytes, pending: list[bytes], open_macros: frozenset[bytes]
    ) -> Iterator[Hashable]:
        macro = Macro.UNDEFINED if name in open_macros else self._lookup(name)
        is_called = pending[-1:] == [b"("]
        if isinstance(macro, int):
            yield macro
        elif isinstance(macro, Directive):
            parameters, body = lexer.macro_parts(macro)
            if parameters is not None and not is_called:
                yield 0
                return
            if b"..." in (parameters or ()):
                raise ValueError(name)
            given = _arguments(pending) if parameters is not None else []
            values = dict(zip(parameters or (), given, strict=False))
            tokens = [each for token in body for each in values.get(token, [token])]
            is_nested = any(name in argument for argument in given)
            yield from self.expand(tokens, open_macros if is_nested else open_macros | {name})
        elif is_called:  # Such as `__has_include(<a.h>)`.
            yield name, *(tuple(self.expand(each, open_macros)) for each in _arguments(pending))
        else:
            yield 0 if macro is Macro.UNDEFINED else (name,)


def _arguments(pending: list[bytes]) -> list[list[bytes]]:
    """Takes a list in parentheses from the end of the reversed tokens."""
    arguments: list[list[bytes]] = [[]]
    depth = 0
    while pending:
        token = pending.pop()
        depth += (token == b"(") - (token == b")")
        if depth == 0:
            return arguments
        if depth == 1 and token == b",":
            arguments.append([])
        elif depth > 1 or token != b"(":
            arguments[-1].append(token)
    raise ValueError("a parenthesis is left open")


def _binary(pending: list[Hashable], level: int) -> Hashable:
    if level == len(_BINARY):
        return _unary(pending)
    left = _binary(pending, level + 1)
    while isinstance(sign := pending[-1], bytes) and sign in _BINARY[level]:
        pending.pop()
        if sign == b">" and pending[-1] == b"=":  # The lexer parts them, for `vector<int>=`.
            sign = b">="
            pending.pop()
        right = _binary(pending, level + 1)
        known = [each for each in (left, right) if isinstance(each, int)]
        if len(known) == 2:
            left = int(_BINARY[level][sign](*known))
            if not 0 <= left < 1 << 63:
                raise ValueError("the sign of the type would matter")
        elif (sign == b"&&" and 0 in known) or (sign == b"||" and any(known)):
            left = int(sign == b"||")
        else:
            left = sign, left, right
    return left


def _unary(pending: list[Hashable]) -> Hashable:
    token = pending.pop()
    if token == b"!":
        value = _unary(pending)
        return int(not value) if isinstance(value, int) else (token, value)
    if token == b"(":
        value = _binary(pending, 0)
        if pending.pop() != b")":
            raise ValueError(token)
        return value
    if isinstance(token, bytes):
        digits = token.rstrip(b"uUlL")
        return int(digits, 8) if digits.startswith(b"0") and digits.isdigit() else int(digits, 0)
    return token
