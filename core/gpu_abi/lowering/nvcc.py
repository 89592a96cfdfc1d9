"""nvcc 13.0. Its front end is closed, so these rules were found by compiling."""

from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.layout.memo import per_record
from gpu_abi.layout.nesting import member_records
from gpu_abi.lowering.clang import default
from gpu_abi.lowering.clang.default import Context
from gpu_abi.lowering.per_value import lower_each
from gpu_abi.model import ir
from gpu_abi.model.passing import ByVal, Direct, Lowered, Passing, Unknown
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Copying, Record, Space, Type, Unresolved

_WORD_ALIGNED_ABOVE = 128  # Bytes of a device function's parameter.
_NEWER_BACK_END_SM = 100


def lower(signature: Signature, context: Context) -> Lowered:
    def argument(type_: Type) -> Passing:
        if isinstance(doubt := trusted_type(type_, context.compiler), Unresolved):
            return Unknown(doubt.cause)
        if not default.is_aggregate(type_):
            return default.scalar(type_, context)
        align = type_.align
        if not signature.is_kernel:
            if address := _move_only(type_) or default.uncopyable_argument(type_, context):
                return address
            if type_.size > _WORD_ALIGNED_ABOVE and context.target.virtual_sm < _NEWER_BACK_END_SM:
                align = max(align, 4)
        reason = "an aggregate is copied to parameter space"
        return ByVal(_bytes(type_), align, context.pointer_into(Space.PRIVATE), reason)

    def result(type_: Type) -> Passing:
        if isinstance(doubt := trusted_type(type_, context.compiler), Unresolved):
            return Unknown(doubt.cause)
        if not default.is_aggregate(type_):
            return default.scalar(type_, context)
        in_place = _move_only(type_) or default.uncopyable_result(type_, context)
        return in_place or Direct((_bytes(type_),), "an aggregate is returned in parameter space")

    note = "This holds for calls between files; within one, nvcc is free to choose."
    lowered = lower_each(signature, argument, result)
    return lowered._replace(has_llvm_ir=False, notes=() if signature.is_kernel else (note,))


def _bytes(type_: Type) -> ir.Type:
    return ir.Array(f"[{type_.size} x i8]", type_.size, type_.align, ir.integer(8), type_.size)


def _move_only(type_: Type) -> Unknown | None:
    if isinstance(type_, Record) and _has_lost_member(type_):
        return Unknown(f"how nvcc passes `{type_.name}`, which cannot be copied, is not modelled")
    return None


@per_record
def _has_lost_member(record: Record) -> bool:
    """Whether a copy or a destructor is deleted, with nothing written that settles the matter."""
    if not record.cxx or record.cxx.provided:
        return False
    nested = member_records(record)
    if record.copying is Copying.TRIVIAL and any(m.copying is not Copying.TRIVIAL for m in nested):
        return True
    return record.cxx.has_deleted_copy or any(map(_has_lost_member, nested))
