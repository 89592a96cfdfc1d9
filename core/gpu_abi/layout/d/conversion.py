"""The LLVM types that LDC gives D's types."""

from bisect import bisect_right
from functools import cache
from typing import NamedTuple

from gpu_abi.layout.d.structs import max_scalar_align, named_fields
from gpu_abi.layout.d.types import Pair, SpacedPointer, Struct
from gpu_abi.layout.memo import per_record
from gpu_abi.model import ir
from gpu_abi.model.errors import InvalidTypeError
from gpu_abi.model.targets import Compiler, Family, Toolchain
from gpu_abi.model.types import Array, Float, Integer, Pointer, Record, Space, Type, Vector

_CUDA_SPACES = {Space.PRIVATE: 5, Space.GLOBAL: 1, Space.LOCAL: 3, Space.CONSTANT: 4}
# LDC keeps its own numbers here, although SPIR has local at 3 and constant at 2.
_OPENCL_SPACES = {Space.GLOBAL: 1, Space.LOCAL: 2, Space.CONSTANT: 3, Space.GENERIC: 4}


class Converted(NamedTuple):
    type: ir.Type
    host_align: int  # Of the LLVM type. It decides whether an enclosing struct is packed.
    is_displaced: bool = False  # The device lays the LLVM type out differently from the host.


class Converter:
    def __init__(self, toolchain: Toolchain) -> None:
        target = toolchain.target
        self._spaces = _CUDA_SPACES if target.family is Family.NVPTX else _OPENCL_SPACES
        self._is_old = toolchain.compiler is Compiler.LDC_1_30
        self._max_scalar_align = max_scalar_align(toolchain)
        self._record = per_record(self._convert_record)
        self.plain_pointer = ir.pointer(0, target.pointer_size)

    def pointer(self, type_: Pointer) -> ir.Scalar:
        space = type_.space
        return ir.pointer(self._spaces.get(space, 0) if isinstance(space, Space) else 0, type_.size)

    def in_memory(self, type_: Type) -> Converted:
        match type_:
            case Integer() | Float():
                return Converted(scalar(type_), min(type_.size, self._max_scalar_align))
            case Record():
                return self._record(type_)
            case Array():
                element = self.in_memory(type_.element)
                return Converted(ir.array(element.type, type_.count or 0), *element[1:])
            case SpacedPointer():
                wrapper = ir.struct((self.pointer(type_),), type_.qualified_name)
                return Converted(wrapper, type_.size)
            case Pointer():
                return Converted(self.plain_pointer, type_.size)
            case Vector():
                vector = ir.vector(scalar(type_.element), type_.count)
                return Converted(vector, vector.align)
            case _:
                raise InvalidTypeError(f"D has no {type(type_).__name__}")

    def _convert_record(self, record: Record) -> Converted:
        """Returns a struct with every hole written out as bytes, which loses `align` attributes."""
        if isinstance(record, Pair):
            words = tuple(self.in_memory(field.type).type for field in record.fields)
            return Converted(ir.struct(words), record.align)
        elements: list[ir.Type] = []
        placed, end = [], 0
        for offset, type_ in _stored_fields(record):
            elements += _bytes(offset - end)
            placed.append((offset, self.in_memory(type_)))
            elements.append(placed[-1][1].type)
            end = offset + type_.size
        elements += _bytes(record.size - end)
        align = max((each.host_align for _, each in placed), default=1)
        is_packed = bool(record.size % align) or any(at % each.host_align for at, each in placed)
        if self._is_old:
            # LDC 1.30 goes by D's alignments, and by every field, stored or not.
            fields = named_fields(record)
            is_packed = any((record.align | at) % field.type.align for at, field in fields)
        name = record.qualified_name if isinstance(record, Struct) else record.name
        struct = ir.struct(tuple(elements), name, is_packed=is_packed)
        is_displaced = struct.size != record.size or any(each.is_displaced for _, each in placed)
        return Converted(struct, 1 if is_packed else align, is_displaced)


converter = cache(Converter)


def scalar(type_: Integer | Float) -> ir.Scalar:
    if isinstance(type_, Integer):
        return ir.integer(type_.size * 8)
    return ir.floating(type_.format, type_.size)


def _stored_fields(record: Record) -> list[tuple[int, Type]]:
    """Returns offsets and types in memory order. Of overlapping fields only the first is kept."""
    kept: list[tuple[int, Type]] = []
    for offset, field in named_fields(record):
        if not field.type.size:
            continue
        after = bisect_right(kept, offset, key=lambda stored: stored[0])
        is_free_before = not after or kept[after - 1][0] + kept[after - 1][1].size <= offset
        if is_free_before and (after == len(kept) or offset + field.type.size <= kept[after][0]):
            kept.insert(after, (offset, field.type))
    return kept


def _bytes(count: int) -> list[ir.Type]:
    return [ir.array(ir.integer(8), count)] if count else []
