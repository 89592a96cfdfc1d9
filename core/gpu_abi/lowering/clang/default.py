"""Rules that clang applies on every target, unless the target has its own."""

from dataclasses import replace
from typing import NamedTuple

from gpu_abi.layout.c_family.conversion import TypeConverter
from gpu_abi.model import ir, types
from gpu_abi.model.passing import ByPointer, ByVal, Direct, Extend, InMemory, Passing, SRet, Unknown
from gpu_abi.model.targets import Compiler, Target
from gpu_abi.model.types import Copying, Integer, IntegerKind, Pointer, Record, Space, Type


class Context(NamedTuple):
    types: TypeConverter
    target: Target
    compiler: Compiler

    def pointer_into(self, space: Space) -> ir.Scalar:
        return self.types.pointer(self.target.space_number(space, self.types.language))


def argument(type_: Type, context: Context) -> Passing:
    if isinstance(type_, Record) and type_.is_transparent:
        return as_whole_union(_opaque_argument(type_.fields[0].type, context), type_, context)
    return _opaque_argument(type_, context)


def _opaque_argument(type_: Type, context: Context) -> Passing:
    if not is_aggregate(type_):
        return scalar_argument(type_, context)
    reason = "every aggregate is copied to memory on this target"
    return uncopyable_argument(type_, context) or by_value(type_, context, reason)


def result(type_: Type, context: Context) -> Passing:
    if is_aggregate(type_):
        reason = "every aggregate is returned through memory on this target"
        return uncopyable_result(type_, context) or hidden_result(type_, context, reason)
    if too_wide := _too_wide(type_, context):
        return hidden_result(type_, context, too_wide)
    return scalar(type_, context)


def scalar_argument(type_: Type, context: Context) -> Passing:
    if too_wide := _too_wide(type_, context):
        return by_value(type_, context, too_wide)
    return scalar(type_, context)


def scalar(type_: Type, context: Context) -> Direct | Extend:
    value = context.types.value(type_)
    if isinstance(type_, Integer) and (type_.bits < 32 or type_.kind is IntegerKind.WIDE_CHARACTER):
        how = "sign" if type_.signed else "zero"
        return Extend(value, type_.signed, f"a promotable integer is {how}-extended to 32 bits")
    return Direct((value,), f"{describe_scalar(type_)} is passed as it is")


def by_value(type_: Type, context: Context, reason: str) -> ByVal:
    private = context.pointer_into(Space.PRIVATE)
    return ByVal(context.types.in_memory(type_), type_.align, private, reason)


def hidden_result(type_: Type, context: Context, reason: str, space: Space = Space.PRIVATE) -> SRet:
    return SRet(context.types.in_memory(type_), type_.align, context.pointer_into(space), reason)


def uncopyable_argument(type_: Type, context: Context) -> ByPointer | Unknown | None:
    if not isinstance(type_, Record) or not type_.cxx or type_.copying is Copying.TRIVIAL:
        return None
    if type_.copying is Copying.UNDECIDED:
        return Unknown(type_.cxx.copying_cause)
    reason = f"{type_.cxx.copying_cause}, so the caller builds it in memory and passes its address"
    return ByPointer(context.pointer_into(Space.PRIVATE), reason)


def uncopyable_result(type_: Type, context: Context) -> SRet | Unknown | None:
    if not isinstance(type_, Record) or not type_.cxx or type_.copying is Copying.TRIVIAL:
        return None
    if type_.copying is Copying.UNDECIDED:
        return Unknown(type_.cxx.copying_cause)
    # Since clang 23 the object may be built in place anywhere, not only on the stack.
    space = Space.PRIVATE if context.compiler is Compiler.CLANG_22 else Space.DEFAULT
    reason = f"{type_.cxx.copying_cause}, so it is built where a hidden argument points"
    return hidden_result(type_, context, reason, space)


def kernel_pointer(type_: Type, context: Context) -> Direct | None:
    """Passes a kernel's generic pointer as a global one. Returns None for any other type."""
    if not isinstance(type_, Pointer):
        return None
    if context.types.value(type_) != context.pointer_into(Space.DEFAULT):
        return None
    reason = "a kernel's generic pointer comes from the host, so it is marked as global"
    return Direct((context.pointer_into(Space.GLOBAL),), reason)


def is_aggregate(type_: Type) -> bool:
    is_method_pointer = isinstance(type_, types.MemberPointer) and type_.to_function
    return is_method_pointer or isinstance(type_, (Record, types.Complex, types.Array))


def as_whole_union(first: Passing, union: Record, context: Context) -> Passing:
    """Gives a transparent union its first member's mode and, unless coerced, its own type."""
    whole = context.types.record(union)
    reason = f"a transparent union is passed like its first member: {first.reason}"
    if isinstance(first, InMemory):
        return replace(first, type=whole, reason=reason)
    if isinstance(first, Direct) and (first.is_flattened or not is_aggregate(union.fields[0].type)):
        return Direct(whole.elements or (), reason, is_flattened=True)
    return replace(first, reason=reason)


def describe_scalar(type_: Type) -> str:
    if isinstance(type_, Pointer):
        return "a reference, which is an address," if type_.is_reference else "a pointer"
    return "a vector" if isinstance(type_, types.Vector) else "a scalar"


def _too_wide(type_: Type, context: Context) -> str | None:
    limit = 128 if context.target.has_int128 else 64
    if isinstance(type_, Integer) and type_.kind is IntegerKind.BIT_PRECISE and type_.bits > limit:
        return f"a _BitInt wider than {limit} bits goes through memory"
    return None
