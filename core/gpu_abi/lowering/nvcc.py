"""nvcc 13.0. Its front end is closed, so these rules were found by compiling."""

from gpu_abi import ir
from gpu_abi.layout.emptiness import is_empty_class
from gpu_abi.layout.memo import per_record
from gpu_abi.layout.subobjects import base_size
from gpu_abi.lowering import clang_default as default
from gpu_abi.lowering.clang_default import Context
from gpu_abi.lowering.each import lower_each
from gpu_abi.passing import ByVal, Direct, Lowered, Passing, Unknown
from gpu_abi.signatures import Signature
from gpu_abi.types import Float, Record, Space, Type, innermost_element


def lower(signature: Signature, context: Context) -> Lowered:
    def argument(type_: Type) -> Passing:
        if doubt := _doubt(type_):
            return Unknown(doubt)
        if not default.is_aggregate(type_):
            return default.scalar(type_, context)
        if not signature.is_kernel and (address := default.uncopyable_argument(type_, context)):
            return address
        reason = "an aggregate is copied to parameter space"
        return ByVal(_bytes(type_), type_.align, context.pointer_into(Space.PRIVATE), reason)

    def result(type_: Type) -> Passing:
        if doubt := _doubt(type_):
            return Unknown(doubt)
        if not default.is_aggregate(type_):
            return default.scalar(type_, context)
        return default.uncopyable_result(type_, context) or Direct(
            (_bytes(type_),), "an aggregate is returned in parameter space"
        )

    note = "This holds for calls between files; within one, nvcc is free to choose."
    lowered = lower_each(signature, argument, result)
    return lowered._replace(has_llvm_ir=False, notes=() if signature.is_kernel else (note,))


def _bytes(type_: Type) -> ir.Type:
    return ir.Array(f"[{type_.size} x i8]", type_.size, type_.align, ir.integer(8), type_.size)


def _doubt(type_: Type) -> str | None:
    """Why nvcc's layout of the type cannot be taken from clang's, if it cannot."""
    type_ = innermost_element(type_)
    if isinstance(type_, Float) and type_.is_long_double:
        return "nvcc does not support `long double` in device code"
    return _record_doubt(type_) if isinstance(type_, Record) else None


@per_record
def _record_doubt(record: Record) -> str | None:
    for field in record.fields:
        inner = field.type
        if field.may_overlap and isinstance(inner, Record):
            if is_empty_class(inner) or base_size(inner) < inner.size:
                return f"nvcc 13.0 may misplace what follows `[[no_unique_address]] {field.name}`"
    members = [base.record for base in record.bases] + [field.type for field in record.fields]
    return next(filter(None, map(_doubt, members)), None)
