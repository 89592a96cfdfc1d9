"""D's integer constants: their types, promotions and wrap-around."""

import re
from typing import NamedTuple

from abi_lsp.languages.syntax.constants import apply_binary, power, wrap


class Width(NamedTuple):
    bits: int
    signed: bool


class Number(NamedTuple):
    value: int
    kind: str


WIDTHS = {
    "bool": Width(1, False),
    "byte": Width(8, True),
    "ubyte": Width(8, False),
    "char": Width(8, False),
    "short": Width(16, True),
    "ushort": Width(16, False),
    "wchar": Width(16, False),
    "int": Width(32, True),
    "uint": Width(32, False),
    "dchar": Width(32, False),
    "long": Width(64, True),
    "ulong": Width(64, False),
}
_RANKS = ("int", "uint", "long", "ulong")
_LITERAL = re.compile(r"(0x[0-9a-f]{1,32}|0b[01]{1,128}|0|[1-9][0-9]{0,20})(u?l?|lu)")
_TESTS = ("==", "!=", "<", "<=", ">", ">=")


def literal(text: str) -> Number | None:
    if text in ("true", "false"):
        return Number(int(text == "true"), "bool")
    if len(text) == 3 and text.startswith("'"):
        return Number(ord(text[1]), "char")
    found = _LITERAL.fullmatch(text.replace("_", "").lower())
    if not found:
        return None
    value, suffix = int(found[1], 0), found[2]
    is_decimal = found[1].isdigit()
    for kind in _RANKS:
        bits, signed = WIDTHS[kind]
        is_excluded = ("u" in suffix and signed) or ("l" in suffix and bits < 64)
        is_skipped = kind == "uint" and is_decimal and "u" not in suffix
        if not is_excluded and not is_skipped and value < 1 << (bits - signed):
            return Number(value, kind)
    return None


def converted(value: int, kind: str) -> Number:
    bits, signed = WIDTHS[kind]
    return Number(int(value != 0) if kind == "bool" else wrap(value, bits, signed=signed), kind)


def limit(kind: str, name: str) -> int:
    """Returns the type's `min` or `max`, as `name` says."""
    bits, signed = WIDTHS[kind]
    largest = 0x10FFFF if kind == "dchar" else (1 << (bits - signed)) - 1
    return largest if name == "max" else -signed << (bits - 1)


def common_kind(*kinds: str) -> str:
    promoted = ("uint" if k == "dchar" else k if k in _RANKS else "int" for k in kinds)
    return max(promoted, key=_RANKS.index)


def unary(symbol: str, operand: Number) -> Number | None:
    if symbol == "!":
        return Number(int(not operand.value), "bool")
    value = {"-": -operand.value, "+": operand.value, "~": ~operand.value}.get(symbol)
    return None if value is None else converted(value, common_kind(operand.kind))


def binary(symbol: str, left: Number, right: Number) -> Number | None:
    if symbol in ("<<", ">>", ">>>"):
        kind = common_kind(left.kind)
        bits = WIDTHS[kind].bits
        # How `>>>` widens a narrow negative value differs between folding and run time.
        if not 0 <= right.value < bits or (
            symbol == ">>>" and left.value < 0 and left.kind != kind
        ):
            return None
        start = wrap(left.value, bits, signed=False) if symbol == ">>>" else left.value
        value = apply_binary(symbol[:2], start, right.value)
    else:
        kind = common_kind(left.kind, right.kind)
        first, second = converted(left.value, kind).value, converted(right.value, kind).value
        value = power(first, second) if symbol == "^^" else apply_binary(symbol, first, second)
        if symbol in _TESTS or (symbol in ("&", "|", "^") and left.kind == right.kind == "bool"):
            kind = "bool"
    return None if value is None else converted(value, kind)
