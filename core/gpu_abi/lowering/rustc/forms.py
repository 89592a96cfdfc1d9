"""The LLVM values that rustc's back ends make of a Rust value."""

from functools import cache

from gpu_abi.layout.rust.values import POINTER_SIZE, Lanes, Layout, Pair, Scalar
from gpu_abi.model import ir
from gpu_abi.model.passing import ByPointer, Direct, Extend, Passing, SRet

GENERIC_POINTER = ir.pointer(0, POINTER_SIZE)
MAX_UNIT = 16  # The widest integer that an aggregate can be recast as.

_BOOL = ir.integer(1)
# `Direct` has no attributes for its parts, and this is the only one that a pair can carry.
_BOOL_IN_PAIR = ir.Scalar("i1 zeroext", 1, 1, 1)


@cache
def scalar_type(scalar: Scalar) -> ir.Scalar:
    if scalar.llvm == "ptr":
        return GENERIC_POINTER
    bits = scalar.size * 8
    return _BOOL if scalar.is_bool else ir.Scalar(scalar.llvm, scalar.size, scalar.align, bits)


def vector_type(lanes: Lanes) -> ir.Vector:
    return ir.vector(scalar_type(lanes.element), lanes.length)


def bytes_type(layout: Layout) -> ir.Array:
    return ir.array(ir.integer(8), layout.size)


def units_type(size: int, unit: int) -> ir.Type:
    """Returns an aggregate of integers of `unit` bytes, even if there is only one."""
    element = ir.integer(unit * 8, MAX_UNIT)
    return ir.struct((element,)) if size == unit else ir.array(element, size // unit)


@cache
def as_scalar(scalar: Scalar, *, extends: bool) -> Passing:
    if scalar.is_bool:
        return Extend(_BOOL, False, "a value that is 0 or 1 is passed as a zero-extended `i1`")
    if extends and scalar.is_integer and scalar.size < 4:
        reason = "an integer narrower than 32 bits is extended"
        return Extend(scalar_type(scalar), scalar.signed, reason)
    return Direct((scalar_type(scalar),), "a single scalar is passed directly")


@cache
def as_pair(pair: Pair, *, is_result: bool) -> Passing:
    if is_result:
        both = ir.struct(tuple(map(scalar_type, pair)))
        return Direct((both,), "a pair of scalars is returned as one LLVM struct")
    parts = tuple(_BOOL_IN_PAIR if each.is_bool else scalar_type(each) for each in pair)
    return Direct(parts, "a pair of scalars is split into two arguments", is_flattened=True)


def through_memory(layout: Layout, reason: str, *, is_result: bool) -> Passing:
    if is_result:
        return SRet(bytes_type(layout), layout.align, GENERIC_POINTER, reason)
    return ByPointer(GENERIC_POINTER, reason)
