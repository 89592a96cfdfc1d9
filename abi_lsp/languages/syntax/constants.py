"""Integer operators for constant expressions, bounded so that no input takes long."""

import operator
from collections.abc import Callable

MAX_BITS = 128


def apply_binary(symbol: str, left: int, right: int) -> int | None:
    """Returns the exact result, or None if it is undefined, too large or not modelled."""
    if symbol in ("/", "%") and right == 0:
        return None
    if symbol in ("<<", ">>") and not 0 <= right < MAX_BITS:
        return None
    function = _BINARY.get(symbol)
    return bounded(int(function(left, right))) if function else None


def power(base: int, exponent: int) -> int | None:
    is_usable = exponent >= 0 and (abs(base) <= 1 or exponent <= MAX_BITS)
    return bounded(base**exponent) if is_usable else None


def bounded(value: int) -> int | None:
    return value if value.bit_length() <= MAX_BITS else None


def wrap(value: int, bits: int, *, signed: bool) -> int:
    """Returns the value after a cast to an integer type of that width."""
    value &= (1 << bits) - 1
    return value - (1 << bits) if signed and value >> (bits - 1) else value


def _divide(left: int, right: int) -> int:
    """Rounds towards zero, where Python's `//` rounds down."""
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


_BINARY: dict[str, Callable[[int, int], int]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "&&": lambda left, right: bool(left and right),
    "||": lambda left, right: bool(left or right),
}
