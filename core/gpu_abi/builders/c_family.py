"""Builds the types of C, OpenCL, and plain C++, HIP and CUDA, as clang lays them out."""

from gpu_abi.builders.base import (
    Builder,
    BuiltType,
    FieldType,
    Named,
    look_up,
    require,
    require_alignments,
    require_count,
)
from gpu_abi.classify import FunctionAbi
from gpu_abi.layout.c_family.conversion import type_converter
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.model import types
from gpu_abi.model.errors import NotModelledError
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.targets import HOSTS, Compiler
from gpu_abi.model.types import Array, Field, Float, Integer, Record, Space, align_up

_LANGUAGES = {
    each.value.lower(): each for each in Language if each not in (Language.RUST, Language.D)
}
_OPENCL_SPACES = (Space.GLOBAL, Space.LOCAL, Space.CONSTANT, Space.PRIVATE, Space.GENERIC)
_MAX_ALIGN = 8192


class CBuilder(Builder):
    """`language` is `hip`, `cuda`, `opencl`, `c` or `c++`."""

    def __init__(
        self, language: str, target: str, *, compiler: str | None = None, host: str = HOSTS[0]
    ) -> None:
        super().__init__(look_up("language", language.lower(), _LANGUAGES), target, compiler, host)
        # Only HIP and CUDA take their layouts from the host.
        has_host = self.language.is_single_source
        self._is_microsoft = has_host and self.toolchain.has_windows_host
        self._is_arm = has_host and self.toolchain.has_arm_host
        self._is_cxx = has_host or self.language is Language.CXX
        if has_host and (self.toolchain.target.pointer_size == 4 or self.toolchain.has_32_bit_host):
            raise NotModelledError("the layouts of a 32-bit host are not modelled")

    def scalar(self, name: str) -> BuiltType:
        """Returns a built-in type such as `float`, `unsigned long` or `int16_t`."""
        is_opencl, target = self.language is Language.OPENCL, self.toolchain.target
        sizes = {"char": 1, "short": 2, "int": 4, "long": 4 if self._is_microsoft else 8}
        sizes |= {} if is_opencl else {"long long": 8}
        sizes |= {"__int128": 16} if target.has_int128 and not is_opencl else {}
        known: dict[str, Integer | Float] = {}
        for word, size in sizes.items():
            known |= {word: _integer(size, True), f"unsigned {word}": _integer(size, False)}
        for size in (1, 2, 4, 8):
            known[f"int{size * 8}_t"] = _integer(size, True)
            known[f"uint{size * 8}_t"] = _integer(size, False)
        known |= {
            "char": _integer(1, not self._is_arm),
            "signed char": _integer(1, True),
            "size_t": _integer(target.pointer_size, False),
            "bool": Integer(1, 1, 1, False, types.IntegerKind.BOOL),
            "float": Float(4, 4, "float"),
            "double": Float(8, 8, "double"),
        }
        if self.toolchain.compiler is not Compiler.NVCC and not (is_opencl and target.sm):
            known["half" if is_opencl else "_Float16"] = Float(2, 2, "half")
        return self._built(look_up("type", name, known), name)

    def pointer(self, space: str | None = None) -> BuiltType:
        """Returns a pointer to data. In OpenCL, and only there, it needs an address space."""
        is_opencl = self.language is Language.OPENCL
        require(is_opencl == (space is not None), "a pointer has a space in OpenCL, and only there")
        spaces = {each.value: each for each in _OPENCL_SPACES}
        named = Space.DEFAULT if space is None else look_up("address space", space, spaces)
        target = self.toolchain.target
        number = target.space_number(named, self.language)
        size = type_converter(target, self.language).pointer(number).size
        return self._built(types.Pointer(size, size, named), f"{space or ''} void *".lstrip())

    def array(self, element: BuiltType, count: int) -> BuiltType:
        require_count(count, 1, "an array's length")
        array = Array(self._own(element).size * count, element.align, element.type, count)
        return self._built(array, f"{element.spelling}[{count}]", [element])

    def vector(self, element: BuiltType, count: int) -> BuiltType:
        """Returns clang's `ext_vector_type`, such as OpenCL's `float4`. CUDA's is a struct."""
        lane = self._own(element).type
        if self.toolchain.compiler is Compiler.NVCC:
            raise NotModelledError("nvcc has no vectors in device code; its `float4` is a struct")
        if not isinstance(lane, (Integer, Float)) or lane.size > 8 or element.spelling == "bool":
            raise NotModelledError(f"a vector of `{element.spelling}` is not modelled")
        require(count in (2, 3, 4, 8, 16), "a vector has 2, 3, 4, 8 or 16 elements")
        size = lane.size * (4 if count == 3 else count)
        if self._is_arm and size > 16:
            raise NotModelledError("a vector of over 16 bytes is not modelled for an AArch64 host")
        return self._built(types.Vector(size, size, lane, count), f"{element.spelling}{count}")

    def aligned(self, type_: BuiltType, align: int) -> FieldType:
        """Returns a field with `__attribute__((aligned(align)))`."""
        require_alignments(align, most=_MAX_ALIGN)
        return FieldType(self._own(type_), align=align)

    def bit_field(self, type_: BuiltType, width: int) -> FieldType:
        """Returns a bit-field. Under the empty name it is padding, and may have no width."""
        integer = self._own(type_).type
        require(self.language is not Language.OPENCL, "OpenCL has no bit-fields")
        require_count(width, 0, "a bit-field's width")
        is_fitting = isinstance(integer, Integer) and width <= integer.bits
        require(is_fitting, f"`{type_.spelling}` cannot hold a bit-field of {width} bits")
        return FieldType(type_, bit_width=width)

    def struct(
        self,
        name: str,
        fields: Named[BuiltType | FieldType],
        *,
        align: int | None = None,
        packed: bool = False,
        pack: int | None = None,
    ) -> BuiltType:
        """`align` and `packed` are the attributes, and `pack` is the limit of `#pragma pack`."""
        return self._record("struct", name, fields, align, packed, pack)

    def union(
        self,
        name: str,
        fields: Named[BuiltType | FieldType],
        *,
        align: int | None = None,
        packed: bool = False,
        pack: int | None = None,
    ) -> BuiltType:
        return self._record("union", name, fields, align, packed, pack)

    def kernel(self, name: str, parameters: Named[BuiltType]) -> FunctionAbi:
        kernel = self._classify(name, parameters, None, is_kernel=True)
        for each in kernel.signature.parameters if self.language is Language.OPENCL else ():
            space = each.type.space if isinstance(each.type, types.Pointer) else None
            is_allowed = space not in (Space.PRIVATE, Space.GENERIC)
            require(is_allowed, f"an OpenCL kernel cannot take a `{each.spelling}`")
        return kernel

    def function(
        self, name: str, parameters: Named[BuiltType], result: BuiltType | None = None
    ) -> FunctionAbi:
        """Classifies a device function that other files can call."""
        return self._classify(name, parameters, result, is_kernel=False)

    def _parameter(self, name: str, built: BuiltType) -> Parameter:
        is_array = isinstance(self._own(built).type, Array)
        require(not is_array, "an array is not passed by value; use a pointer or a struct")
        return super()._parameter(name, built)

    def _record(
        self,
        keyword: str,
        name: str,
        given: Named[BuiltType | FieldType],
        align: int | None,
        packed: bool,
        pack: int | None,
    ) -> BuiltType:
        members = list(self._fields(given))
        require_alignments(align, most=_MAX_ALIGN)
        require_alignments(pack, most=16)
        self._refuse_unmodelled(members, bool(align), packed, bool(pack))
        fields, end, largest = [], 0, align or 1  # `end` is in bits.
        for label, (built, own_align, width) in members:
            start = 0 if keyword == "union" else end
            field_align = max(1 if packed else built.align, own_align or 1)
            field_align = min(field_align, pack or field_align)
            if width is None:
                offset = align_up(start, field_align * 8)
            else:
                # It moves on rather than straddle a unit of its type, unless packing allows that.
                is_straddling = start % (built.align * 8) + width > built.size * 8
                is_moved = not width or (is_straddling and not packed and not pack)
                offset = align_up(start, built.align * 8) if is_moved else start
            end = max(end, offset + (built.size * 8 if width is None else width))
            largest = max(largest, field_align) if label or width is None else largest
            declared = None if own_align else built.align
            fields.append(Field(label, built.type, offset, built.spelling, width, align=declared))
        size = align_up(max(-(-end // 8), self._is_cxx), largest)
        microsoft = types.MicrosoftTraits() if self._is_microsoft else None
        has_aligned_field = any(field.align for _, field in members)
        record = Record(
            size,
            largest,
            name,
            tuple(fields),
            keyword=keyword,
            cxx=types.ClassTraits(microsoft=microsoft) if self._is_cxx else None,
            bare_name=name,
            nvcc=types.NvccFacts(bool(align), packed or bool(pack), has_aligned_field),
        )
        if isinstance(doubt := trusted_type(record, self.toolchain.compiler), types.Unresolved):
            raise NotModelledError(doubt.cause)
        return self._built(record, name, (field.type for _, field in members))

    def _refuse_unmodelled(
        self, members: list[tuple[str, FieldType]], is_aligned: bool, packed: bool, has_pack: bool
    ) -> None:
        for name, (built, align, width) in members:
            require(not name or width != 0, f"the named bit-field `{name}` has no width")
            is_anonymous = width is not None or isinstance(built.type, Record)
            require(name or is_anonymous, "only a bit-field or a record can be without a name")
            is_aligned = is_aligned or align is not None
        bit_fields = [name for name, field in members if field.bit_width is not None]
        if packed and has_pack:
            raise NotModelledError("`packed` together with `pack` is not modelled")
        if self._is_microsoft and (bit_fields or is_aligned or packed or has_pack):
            raise NotModelledError("MSVC's bit-fields, packing and alignment are not modelled")
        if self._is_arm and "" in bit_fields:
            raise NotModelledError("unnamed bit-fields are not modelled for an AArch64 host")


def _integer(size: int, signed: bool) -> Integer:
    return Integer(size, size, size * 8, signed)
