"""clang for AMDGPU and AMDGCN-flavoured SPIR-V, which differ only in their address spaces."""

from functools import partial

from gpu_abi.layout.c_family.emptiness import is_empty_for_calls, is_field_empty_for_calls
from gpu_abi.layout.memo import per_record
from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each, lower_one
from gpu_abi.model import ir
from gpu_abi.model.passing import BudgetUse, ByRef, ByVal, Direct, Ignore, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Array, Copying, Record, Space, Type, Unresolved, Vector

REGISTER_BUDGET = 16
_LARGEST_PACKED = 8


def lower(signature: Signature, context: Context) -> Lowered:
    result = partial(_result, context=context)
    if signature.is_kernel:
        return lower_each(signature, partial(_kernel_argument, context=context), result)

    arguments: list[Passing] = []
    budget: list[BudgetUse] = []
    left, is_exact = REGISTER_BUDGET, True  # After an unknown argument, `left` is an upper bound.
    for parameter in signature.parameters:
        passing: Passing
        if isinstance(parameter.type, Unresolved):
            passing, needed = Unknown(parameter.type.cause), 0
        elif parameter.is_extra:
            passing, needed = _extra_argument(parameter.type, context), 0
        else:
            passing, needed = _argument(parameter.type, left, is_exact, context)
        is_exceeded = isinstance(passing, ByRef)
        is_exact = is_exact and not isinstance(passing, Unknown)
        left -= 0 if is_exceeded else min(needed, left)
        arguments.append(passing)
        budget.append(BudgetUse(needed, REGISTER_BUDGET - left if is_exact else None, is_exceeded))
    returned = signature.result and lower_one(signature.result, result)
    return Lowered(tuple(arguments), returned, tuple(budget))


def estimate_registers(type_: Type) -> int:
    """Returns clang's estimate. It skips bases and padding, and adds up the members of a union."""
    if isinstance(type_, Record):
        return _estimate_fields(type_)
    if not isinstance(type_, Vector):
        return _words(type_.size)
    if type_.element.size == 2:
        return (type_.count + 1) // 2
    return _words(type_.element.size) * type_.count


@per_record
def single_element(record: Record) -> Type | None:
    """Returns the one scalar or vector that fills the record, however deeply it is wrapped."""
    members: list[Type] = [b.record for b in record.bases if not is_empty_for_calls(b.record)]
    members += [field.type for field in record.fields if not is_field_empty_for_calls(field)]
    if len(members) != 1 or record.has_flexible_array:
        return None
    member = members[0]
    while isinstance(member, Array) and member.count == 1:
        member = member.element
    if isinstance(member, Record):
        element = single_element(member)
    else:
        element = None if default.is_aggregate(member) else member
    return element if element and element.size == record.size else None


def _kernel_argument(type_: Type, context: Context) -> Passing:
    written = type_
    if isinstance(type_, Record) and type_.is_transparent:
        type_ = type_.fields[0].type
    if isinstance(type_, Record):
        type_ = single_element(type_) or type_
    if default.is_aggregate(type_):
        reason = "a kernel reads an aggregate in place, from the argument buffer"
        constant = context.pointer_into(Space.CONSTANT)
        return ByRef(context.types.in_memory(written), type_.align, constant, reason)
    is_hip = context.types.language.is_single_source
    reason = f"{default.describe_scalar(type_)} is stored in the argument buffer as it is"
    as_global = default.kernel_pointer(type_, context) if is_hip else None
    passing = as_global or Direct((context.types.value(type_),), reason)
    if type_ is written:
        return passing
    return Direct(passing.parts, f"it is passed as its one element; {passing.reason}")


def _argument(type_: Type, left: int, is_exact: bool, context: Context) -> tuple[Passing, int]:
    """Returns how the argument is passed, and how many registers of the budget it asks for."""
    if isinstance(type_, Record) and type_.is_transparent:
        first, needed = _opaque_argument(type_.fields[0].type, left, is_exact, context)
        return default.as_whole_union(first, type_, context), needed
    return _opaque_argument(type_, left, is_exact, context)


def _extra_argument(type_: Type, context: Context) -> Passing:
    if isinstance(type_, Record) and type_.copying is not Copying.TRIVIAL:
        return Unknown(f"`{type_.name}` may not be passed for `...`, unless it copies trivially")
    value = context.types.value(type_)
    reason = "an argument for `...` is passed whole, outside the budget"
    return Direct((value,), reason) if ir.is_modelled(value) else Unknown(_NOT_MODELLED)


def _opaque_argument(
    type_: Type, left: int, is_exact: bool, context: Context
) -> tuple[Passing, int]:
    if not default.is_aggregate(type_):
        passing = default.scalar_argument(type_, context)
        return passing, 0 if isinstance(passing, ByVal) else estimate_registers(type_)
    if free := default.uncopyable_argument(type_, context) or _unwrapped(type_, context):
        return free, 0
    if isinstance(type_, Record) and type_.has_flexible_array:
        return default.by_value(type_, context, _FLEXIBLE), 0
    if type_.size <= _LARGEST_PACKED:
        return _packed(type_, context), _words(type_.size)
    needed = estimate_registers(type_)
    value = context.types.value(type_)
    estimate = f"the {REGISTER_BUDGET}-register budget: estimated at {needed}, with"
    if needed > left or left == 0:
        reason = f"it exceeds {estimate} {'' if is_exact else 'at most '}{left} left"
        return ByRef(value, type_.align, context.pointer_into(Space.PRIVATE), reason), needed
    if not is_exact:
        return Unknown("whether it fits the register budget depends on an earlier parameter"), 0
    if not isinstance(value, ir.Struct) or value.elements is None:
        return Unknown(_NOT_MODELLED), 0
    return Direct(value.elements, f"it fits {estimate} {left} left", is_flattened=True), needed


def _result(type_: Type, context: Context) -> Passing:
    if not default.is_aggregate(type_):
        return default.result(type_, context)
    if simple := default.uncopyable_result(type_, context) or _unwrapped(type_, context):
        return simple
    if isinstance(type_, Record) and type_.has_flexible_array:
        return default.hidden_result(type_, context, _FLEXIBLE)
    if type_.size <= _LARGEST_PACKED:
        return _packed(type_, context)
    needed = estimate_registers(type_)
    estimate = f"it is estimated at {needed} registers, and a return value may have 16"
    if needed > REGISTER_BUDGET:
        return default.hidden_result(type_, context, estimate)
    value = context.types.value(type_)
    return Direct((value,), estimate) if ir.is_modelled(value) else Unknown(_NOT_MODELLED)


def _unwrapped(type_: Type, context: Context) -> Ignore | Direct | None:
    if not isinstance(type_, Record):
        return None
    if is_empty_for_calls(type_):
        return Ignore("an empty record is not passed at all")
    if element := single_element(type_):
        reason = "a record of one element is passed as that element, outside the budget"
        return Direct((context.types.value(element),), reason)
    return None


def _packed(type_: Type, context: Context) -> Direct:
    word = context.types.integer(16 if type_.size <= 2 else 32)
    packed = word if type_.size <= 4 else ir.array(word, 2)
    registers = "one register" if type_.size <= 4 else "two registers"
    return Direct((packed,), f"an aggregate of {type_.size} bytes is packed into {registers}")


@per_record
def _estimate_fields(record: Record) -> int:
    return sum(estimate_registers(field.type) for field in record.fields)


def _words(size: int) -> int:
    return (size + 3) // 4


_FLEXIBLE = "a record with a flexible array member always goes through memory"
_NOT_MODELLED = "the LLVM type that clang gives this record is not modelled"
