"""What the operators make of numbers, addresses and the results of look-ups."""

from __future__ import annotations

import operator
from collections.abc import Callable

from abi_lsp.languages.c_family.hosts.nodes import CType, Entity, Node
from abi_lsp.languages.c_family.hosts.values import (
    UNKNOWN,
    Address,
    Allocation,
    Kernel,
    Status,
    Unknown,
    Value,
)
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import BinaryOperator as Binary
from abi_lsp.languages.c_family.libclang.kinds import TypeKind
from abi_lsp.source.texts import Text

_ARITHMETIC: dict[int, Callable[[int, int], int]] = {
    3: operator.mul,
    4: lambda a, b: int(a / b) if a < 0 or b < 0 else a // b,
    5: lambda a, b: a - b * int(a / b) if a < 0 or b < 0 else a % b,
    6: operator.add,
    7: operator.sub,
    8: lambda a, b: a << min(b, 64),
    9: operator.rshift,
    **dict(enumerate((operator.lt, operator.gt, operator.le, operator.ge), 11)),
    **dict(enumerate((operator.eq, operator.ne, operator.and_, operator.xor, operator.or_), 15)),
}


def moved(address: Address, index: Value, type_: CType) -> Address:
    """Returns the address of that element, in an array of the type that starts here."""
    place, held = address.place, address.type
    last = place[-1] if len(place) > 1 else ""
    if index == 0:
        return address
    if isinstance(last, (str, bytes)):
        if isinstance(place[0], (Unknown, Allocation)) and len(place) == 1:
            return address._replace(place=(*place, index if isinstance(index, int) else None))
        return address._replace(place=(*place, None), type=None)
    scale = 1 if not held or held.size == type_.size else type_.size if held.size == 1 else 0
    is_known = isinstance(last, int) and isinstance(index, int) and scale > 0
    step = last + index * scale if is_known else None  # type: ignore[operator]
    return address._replace(place=(place[0], *place[1:-1], step), type=held if scale else None)


def combined(kind: int, one: Value, other: Value, type_: CType) -> Value:
    if isinstance(one, int) and isinstance(other, int):
        is_defined = kind in _ARITHMETIC and (other > 0 or kind not in (4, 5, 8, 9))
        return fitted(int(_ARITHMETIC[kind](one, other)), type_) if is_defined else UNKNOWN
    if isinstance(one, Address) and type_.kind == TypeKind.POINTER:
        is_back = kind == Binary.SUBTRACT and isinstance(other, int)
        return moved(one, -other if is_back else other, type_.inner)  # type: ignore[operator]
    if isinstance(one, Address) and isinstance(other, Address) and kind == Binary.SUBTRACT:
        first, second = one.place[-1], other.place[-1]
        if (
            one.place[:-1] == other.place[:-1]
            and isinstance(first, int)
            and isinstance(second, int)
        ):
            return first - second
    if kind in (Binary.EQUAL, Binary.EQUAL + 1) and other == 0 and truth_of(one):
        return int(kind != Binary.EQUAL)
    kernel = kernel_tested(one) or kernel_tested(other)
    return Status(kernel) if kernel else UNKNOWN if type_.is_integer else Unknown()


def truth_of(value: Value) -> bool | None:
    if isinstance(value, int):
        return bool(value)
    is_object = isinstance(value, Address) and isinstance(value.place[0], (Entity, Node, str))
    return True if is_object or (isinstance(value, Text) and not value.has_holes) else None


def kernel_tested(value: Value) -> Kernel | None:
    return (
        value.kernel if isinstance(value, Status) else value if isinstance(value, Kernel) else None
    )


def integer_of(node: Node) -> Value:
    return node.constant if isinstance(node.constant, int) else UNKNOWN


def fitted(number: int, type_: CType) -> Value:
    """Returns the number as the type holds it."""
    if type_.kind == TypeKind.BOOL:
        return int(bool(number))
    if not type_.is_integer:
        return UNKNOWN if type_.kind in kinds.FLOATING_TYPES else number
    bits = 8 * max(type_.size, 1)
    if type_.kind <= TypeKind.UINT128:
        return number % (1 << bits)
    return number if -(1 << bits - 1) <= number < 1 << bits - 1 else UNKNOWN
