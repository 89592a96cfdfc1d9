"""Converts source-level types to LLVM's, as clang does for one target and language."""

from collections.abc import Callable
from functools import cache, partial

from gpu_abi.layout.c_family import structs
from gpu_abi.layout.c_family.handles import handle_type
from gpu_abi.layout.memo import per_record
from gpu_abi.model import ir, types
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Family, Target
from gpu_abi.model.types import Array, Field, Float, Integer, Pointer, Record, Type
from gpu_abi.model.variables import has_all_ones_null

_ToStruct = Callable[[Record], ir.Struct]
_AMD_32_BIT_SPACES = (2, 3, 5, 6)


class TypeConverter:
    def __init__(self, target: Target, language: Language) -> None:
        self.target = target
        self.language = language
        self.record: _ToStruct = per_record(partial(structs.complete_struct, types=self))
        self.base: _ToStruct = per_record(partial(structs.base_struct, types=self))
        self._is_zeroed_by_zero_bits = per_record(self._check_zero_bits)

    def value(self, type_: Type) -> ir.Type:
        """Returns the type of a value in a register, where `bool` is `i1`."""
        match type_:
            case Integer() | Float():
                return self._number(type_)
            case Pointer():
                return ir.pointer(self.target.space_number(type_.space, self.language), type_.size)
            case Record():
                return self.record(type_)
            case types.Vector():
                return ir.vector(self._number(type_.element), type_.count)
            case Array():
                return ir.array(self.in_memory(type_.element), type_.count or 0)
            case types.Complex():
                return ir.struct((self._number(type_.element),) * 2)
            case types.MemberPointer(to_function=True):
                return ir.struct((self.integer(self.target.pointer_size * 8),) * 2)
            case types.MemberPointer():
                return self.integer(self.target.pointer_size * 8)
            case types.Atomic():
                return self.in_memory(type_.value)
            case types.Handle():
                return handle_type(type_, self.target, self.language)

    def in_memory(self, type_: Type) -> ir.Type:
        if not isinstance(type_, Integer):
            return self.value(type_)
        if self.integer(type_.bits).size != type_.size:
            return ir.array(self.integer(8), type_.size)
        return self.integer(type_.size * 8)

    def integer(self, bits: int) -> ir.Scalar:
        return ir.integer(bits, self.target.max_integer_align)

    def pointer(self, space: int) -> ir.Scalar:
        is_narrow = self.target.family is Family.AMDGPU and space in _AMD_32_BIT_SPACES
        return ir.pointer(space, 4 if is_narrow else self.target.pointer_size)

    def nonzero_first_member(self, union: Record) -> Field | None:
        """Returns the union's first named member, if its zero value has bits set."""
        first = next((field for field in union.fields if _is_named(field)), None)
        return first if first and not self._is_zero_all_zero_bits(first.type) else None

    def _number(self, type_: Integer | Float) -> ir.Scalar:
        if isinstance(type_, Integer):
            return self.integer(type_.bits)
        return ir.floating(type_.format, type_.size)

    def _is_zero_all_zero_bits(self, type_: Type) -> bool:
        match type_:
            case Pointer():
                return not has_all_ones_null(self.target, type_.space)
            case types.MemberPointer():
                return type_.to_function
            case Array():
                element = types.innermost_element(type_)  # clang overlooks pointers in arrays.
                is_exempt = not type_.size or isinstance(element, Pointer)
                return is_exempt or self._is_zero_all_zero_bits(element)
            case Record():
                return self._is_zeroed_by_zero_bits(type_)
        return True

    def _check_zero_bits(self, record: Record) -> bool:
        if record.is_union:
            return self.nonzero_first_member(record) is None
        members = [field.type for field in record.fields] + [base.record for base in record.bases]
        return all(self._is_zero_all_zero_bits(member) for member in members)


type_converter = cache(TypeConverter)


def _is_named(field: Field) -> bool:
    type_ = field.type
    return bool(field.name) or (isinstance(type_, Record) and any(map(_is_named, type_.fields)))
