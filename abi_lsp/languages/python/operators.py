"""Arithmetic, and the operators of strings, sequences and paths."""

import operator
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from abi_lsp.languages.python import strings
from abi_lsp.languages.python.containers import ANY_ITEMS, items_of
from abi_lsp.languages.python.dtype_names import array_of
from abi_lsp.languages.python.options import UNKNOWN, Options, Unknown, only
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Dtype, Frame, Items, Str, Table, any_of, integer_of
from abi_lsp.resources import limits
from abi_lsp.source.texts import Text
from gpu_abi.hosts.python_values import BOOL, Holder, Memory, Number, Scalar
from gpu_abi.model.types import Complex, Float, Integer

_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
_WIDENING = (bool, int, float, complex)
_DEVICE_ARRAYS = (Holder.CUPY_ARRAY, Holder.PYCUDA_ARRAY, Holder.OPENCL_ARRAY)
_MAX_NUMBER = 1 << 70


def binary(node: Node, frame: Frame, left: Any, right: Any) -> Options:
    """`node` is the operation, or an augmented assignment."""
    sign, is_in_place = node.token("operator").rstrip("="), node.kind != "binary_operator"
    if left is None or (right is None and sign != "%"):
        return ()
    match left, sign, right:
        case Number(), _, Number():
            return _arithmetic(sign, left, right)
        case Str(), "%", _:
            return strings.percent(left, right, frame)
        case (Str(), "+" | "/", Str() | Unknown()) | (Unknown(), "+" | "/", Str()):
            texts = map(strings.text_of, (left, right), node.children, (frame, frame))
            if sign == "/":
                return only(Str(joined_path(*texts), is_path=True))
            whole = Text.joined(texts)
            return only(Str(whole)) if len(whole.data) <= limits.FILE_BYTES else UNKNOWN
        case (Str(), "*", Number()) | (Number(), "*", Str()):
            return strings.repeated(*((left, right) if isinstance(left, Str) else (right, left)))
        case (Items(), "+", Items() | Unknown()) | (Unknown(), "+", Items()):
            items = items_of(left) + items_of(right)
            return only(items if len(items.items) <= limits.PYTHON_ITEMS else ANY_ITEMS)
        case (Items(), "*", _) | (_, "*", Items()) if not isinstance(left, Memory):
            return _repeated(*((left, right) if isinstance(left, Items) else (right, left)))
        case Table(), "|", Table():
            return only(Table(left.entries + right.entries))
        case Dtype(is_ctypes=True), "*", _:
            count = integer_of(right)
            return only(
                replace(left, type=array_of(left.type, [count]) if left.type and count else None)
            )
        case Memory(), _, _ if is_in_place and left.holder is not Holder.SOME_ARRAY:
            return only(left)
        case (Scalar(dtype=dtype, is_ctypes=False), _, Scalar()) if dtype == right.dtype != BOOL:
            is_kept = isinstance(dtype, Float | Complex) or (
                isinstance(dtype, Integer) and sign != "/"
            )
            return only(Scalar(dtype)) if is_kept else UNKNOWN
    # What NumPy makes of its scalar and Python's depends on its version.
    arrays = [each for each in (left, right) if isinstance(each, Memory)]
    if arrays and arrays[0].holder in _DEVICE_ARRAYS:
        return only(Memory(arrays[0].holder))
    return UNKNOWN


def unary(sign: str, value: object) -> Options:
    if isinstance(value, Number):
        number = value.value
        if number is not None and sign != "+":
            number = -number - (sign == "~")
        return only(replace(value, kind=int if value.kind is bool else value.kind, value=number))
    if isinstance(value, Scalar):
        return only(replace(value, value=None))
    return only(value) if isinstance(value, Memory) else UNKNOWN


def joined_path(*parts: Text) -> Text:
    path = Text()
    for part in parts:
        is_whole = part.data.startswith(b"/") or not path.data
        path = part if is_whole else Text.joined((path, Text.of(b"/"), part))
    return path


def _arithmetic(sign: str, left: Number, right: Number) -> Options:
    is_presumed = left.is_presumed or right.is_presumed
    if sign not in _ARITHMETIC:
        return UNKNOWN
    if left.value is not None and right.value is not None:
        if sign not in ("**", "<<") or abs(right.value) < _MAX_NUMBER.bit_length():
            try:
                number = _ARITHMETIC[sign](left.value, right.value)
            except (ArithmeticError, TypeError, ValueError):
                return UNKNOWN
            is_kept = not isinstance(number, complex) and abs(number) < _MAX_NUMBER
            return only(Number(type(number), number if is_kept else None))
    least = float if sign == "/" else bool if sign in "&|^" else int
    kind = max(left.kind, right.kind, least, key=_WIDENING.index)
    if sign == "**" and kind is int and (right.value or 0) < 0:
        kind = float
    elif sign == "**" and kind is int and right.value is None:
        return UNKNOWN  # A negative power is a float.
    return only(Number(kind, None, is_presumed))


def _repeated(items: Items, times: object) -> Options:
    count = integer_of(times)
    if not isinstance(times, Number | Unknown):
        return UNKNOWN
    if count is None or items.rest or count * len(items.items) > limits.PYTHON_ITEMS:
        return only(Items((), any_of([*items.items, items.rest]), items.is_list))
    return only(replace(items, items=items.items * count))
