"""Converts libclang's types to the classifier's."""

import re
from collections.abc import Iterable
from dataclasses import replace

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import without_folders
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.nvcc_facts import has_realigned_argument
from abi_lsp.languages.c_family.signatures.record_reader import RecordReader
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.resources import limits
from gpu_abi.layout.c_family.conversion import type_converter
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type, unmodelled_record
from gpu_abi.layout.members import type_layout
from gpu_abi.layout.nesting import nested_fields
from gpu_abi.model.layouts import TypeLayout
from gpu_abi.model.targets import Compiler, Family
from gpu_abi.model.types import (
    Array,
    Atomic,
    Complex,
    Float,
    Handle,
    Integer,
    IntegerKind,
    MemberPointer,
    Pointer,
    Record,
    Space,
    Type,
    Unresolved,
    Vector,
    encoding_of,
    innermost_element,
    is_rebuilt,
)

DEPENDENT = Unresolved("it depends on the template arguments", is_dependent=True)

_FLOAT_FORMATS = {
    TypeKind.FLOAT: "float",
    TypeKind.DOUBLE: "double",
    TypeKind.HALF: "half",
    TypeKind.FLOAT16: "half",
}
_OPENCL_SPACES = {
    0: Space.DEFAULT,
    1: Space.GLOBAL,
    2: Space.LOCAL,
    3: Space.CONSTANT,
    4: Space.PRIVATE,
    5: Space.GENERIC,
}
_BIT_INT = re.compile(r"(unsigned )?_BitInt\((\d+)\)")
_HANDLE = re.compile(
    r"(?:(?:__)?(read_only|write_only|read_write) )?"
    r"(?:(image\w+|sampler|event|clk_event|queue|reserve_id)_t$|(pipe) )"
)


class TypeReader:
    def __init__(self, parsed: Parsed, request: ParseRequest, damage: Damage) -> None:
        self._request = request
        self._converter = type_converter(request.toolchain.target, request.language)
        self._records = RecordReader(parsed, request, damage, self.read)
        self._may_guess = damage.may_guess_types  # What clang cannot resolve, it takes for `int`.
        self._known: dict[int, Type | Unresolved] = {}
        self._record_types: list[cx.Type] = []
        self._pointees: dict[str, cx.Type] = {}  # By `Pointer.record`.
        self._spellings: dict[int, str] = {}

    def read(self, type_: cx.Type) -> Type | Unresolved:
        known = self._known.get(type_.node)
        if known is None:
            bare = cx.unqualified(cx.canonical(type_))
            known = self._known.get(bare.node) or self._convert(bare)
            self._known[bare.node] = known
            is_nvcc = self._request.toolchain.compiler is Compiler.NVCC
            if is_nvcc and isinstance(known, Record) and has_realigned_argument(type_):
                facts = known.nvcc._replace(has_realigned_argument=True)
                known = unmodelled_record(replace(known, nvcc=facts)) or known
            self._known[type_.node] = known
        return known

    def spell(self, type_: cx.Type) -> str:
        """Returns the type as the user wrote it, without the `__private` that OpenCL adds."""
        if type_.node not in self._spellings:
            spelling = without_folders(cx.type_spelling(type_))
            if cx.address_space(type_) == 4:
                spelling = re.sub(r"(?<=\*)__private$|^__private | __private\b", "", spelling)
            self._spellings[type_.node] = spelling
        return self._spellings[type_.node]

    def pointee(self, pointer: cx.Type) -> Record | None:
        inner = cx.pointee(cx.canonical(pointer))
        record = self.read(inner) if inner.kind == TypeKind.RECORD else None
        return record if isinstance(record, Record) else None

    def with_written_int(self, pointer: Pointer, written: cx.Type) -> Pointer:
        """In a damaged file any `int` may be a guess, but a parameter's own text is examined."""
        pointee = cx.unqualified(cx.pointee(written))
        if pointee.kind == TypeKind.INT or cx.type_spelling(pointee) == "int32_t":
            scalar = self.read(pointee)
            return pointer if isinstance(scalar, Unresolved) else replace(pointer, scalar=scalar)
        return pointer

    def pointees_of(self, types: Iterable[Type | Unresolved]) -> dict[str, TypeLayout]:
        """Returns the user's structs that the fields of the types lead to, by `Pointer.record`."""
        found: dict[str, Type | Unresolved] = {}
        pending = list(dict.fromkeys(types))
        while pending and len(found) < limits.POINTEES:
            for _, field in nested_fields(pending.pop()):
                held = innermost_element(field.type)
                if isinstance(held, Pointer) and held.record and held.record not in found:
                    record = self.read(self._pointees[held.record])
                    found[held.record] = trusted_type(record, self._request.toolchain.compiler)
                    pending.append(found[held.record])
        return {name: type_layout(each) for name, each in found.items() if isinstance(each, Record)}

    def instances(self, template: cx.Cursor) -> list[cx.Type]:
        """Returns the instantiations of a class template that have been read so far."""
        wanted = cx.first_declaration(template).node
        return [
            type_
            for type_ in self._record_types
            if cx.first_declaration(cx.template_of(cx.declaration_of(type_))).node == wanted
        ]

    def pointer(self, space: Space | int, *, is_reference: bool = False) -> Pointer:
        target = self._request.toolchain.target
        number = (
            0 if self._request.is_host_pass else target.space_number(space, self._request.language)
        )
        size = self._converter.pointer(number).size
        return Pointer(size, size, space, is_reference)

    def space_of(self, type_: cx.Type) -> Space | int | None:
        number = cx.address_space(type_)
        # libclang gives OpenCL's spaces and the target's own the same small numbers.
        spelling = cx.type_spelling(type_)
        if "address_space(" in spelling:
            inner = cx.type_spelling(cx.unqualified(type_))
            if spelling.count("address_space(") > inner.count("address_space("):
                return number
        return _OPENCL_SPACES.get(number)

    def _convert(self, type_: cx.Type) -> Type | Unresolved:
        kind = type_.kind
        if kind in kinds.POINTER_TYPES:
            return self._pointer(type_)
        if kind == TypeKind.INCOMPLETE_ARRAY:
            element = self.read(cx.element(type_))
            if isinstance(element, Unresolved):
                return replace(element, lookalike=None)
            return Array(0, element.align, element, None)
        size, align = cx.size_of(type_), cx.align_of(type_)
        if size in (kinds.DEPENDENT_SIZE, kinds.UNDEDUCED_SIZE):
            return DEPENDENT
        if kind == TypeKind.RECORD:
            self._record_types.append(type_)
            return self._records.read(type_, size, align)
        if kind == TypeKind.ENUM and size > 0:
            return self._records.damage_of(type_) or self._enumeration(cx.declaration_of(type_))
        converted = self._sized(type_, size, align) if size >= 0 else None
        if converted:
            return converted
        problem = "is not modelled" if size >= 0 else "is incomplete"
        return Unresolved(f"`{self.spell(type_)}` {problem}")

    def _enumeration(self, declaration: cx.Cursor) -> Type | Unresolved:
        integer = self.read(cx.enum_integer(declaration))
        if not isinstance(integer, Integer) or self._records.is_from_library(declaration):
            return integer
        members = (c for c in cx.children(declaration) if c.kind == CursorKind.ENUM_CONSTANT)
        mask = -1 if integer.signed else (1 << integer.bits) - 1
        named = tuple((cx.spelling(each), cx.enum_value(each) & mask) for each in members)
        return replace(integer, enumerators=named)

    def _pointer(self, type_: cx.Type) -> Pointer | Unresolved:
        pointee = cx.pointee(type_)
        space = Space.CODE if pointee.kind in kinds.FUNCTION_TYPES else self.space_of(pointee)
        if space is None:
            return Unresolved(f"the address space of `{self.spell(type_)}` is not modelled")
        pointer = self.pointer(space, is_reference=type_.kind != TypeKind.POINTER)
        pointee, name = cx.unqualified(pointee), ""
        if pointee.kind == TypeKind.RECORD:
            if not self._records.is_from_library(cx.declaration_of(pointee)):
                self._pointees[name := self.spell(pointee)] = pointee
        while pointee.kind in (TypeKind.ARRAY, TypeKind.INCOMPLETE_ARRAY):
            pointee = cx.unqualified(cx.element(pointee))
        scalar = self._scalar(pointee)
        element = encoding_of(scalar) if scalar else self._record_encoding(pointee)
        named = scalar.enumerators if scalar else ()
        return replace(pointer, element=element, record=name, scalar=scalar, enumerators=named)

    def _record_encoding(self, pointee: cx.Type) -> str:
        """The record is not read, since it may hold this very pointer."""
        if pointee.kind != TypeKind.RECORD:
            return ""
        declaration = cx.declaration_of(pointee)
        is_library = self._records.is_from_library(declaration) and self._request.is_cxx
        is_named = is_library and not cx.template_of(declaration).node
        return self.spell(pointee) if is_named else "struct"

    def _scalar(self, pointee: cx.Type) -> Type | None:
        if pointee.kind in (TypeKind.RECORD, TypeKind.VOID) or pointee.kind in kinds.FUNCTION_TYPES:
            return None
        element = self.read(pointee)
        is_guess = self._may_guess and pointee.kind == TypeKind.INT
        return None if is_guess or isinstance(element, Unresolved) else element

    def _sized(self, type_: cx.Type, size: int, align: int) -> Type | Unresolved | None:
        kind = type_.kind
        if TypeKind.BOOL <= kind <= TypeKind.INT128:
            return self._integer(kind, size, align)
        if kind in _FLOAT_FORMATS:
            return Float(size, align, _FLOAT_FORMATS[kind])
        is_host_s = self._request.is_host_pass or self._request.toolchain.compiler is Compiler.NVCC
        if kind == TypeKind.LONG_DOUBLE and (size == 8 or is_host_s):
            return Float(size, align, "double", is_long_double=True)
        if kind == TypeKind.NULLPTR:
            return Pointer(size, align, Space.NULL)
        if kind == TypeKind.MEMBER_POINTER:
            return MemberPointer(size, align, cx.pointee(type_).kind in kinds.FUNCTION_TYPES)
        if kind == TypeKind.ATOMIC:
            value = self.read(cx.atomic_value(type_))
            if isinstance(value, (Integer, Float, Pointer)) and value.size == size:
                return Atomic(size, align, value)
        if kind in (TypeKind.ARRAY, TypeKind.VECTOR, TypeKind.EXT_VECTOR, TypeKind.COMPLEX):
            return self._sequence(type_, size, align)
        named = _by_spelling(cx.type_spelling(type_), size, align)
        if isinstance(named, Handle) and named.name == "event" and self._has_private_events():
            return Handle(size, align, "event", is_private=True)
        return named

    def _has_private_events(self) -> bool:
        """Returns whether it is clang 22 for AMDGPU, in an OpenCL with no generic space."""
        toolchain = self._request.toolchain
        standards = [flag for flag in self._request.flags if flag.startswith("-cl-std=")]
        is_first = not standards or standards[-1].lower().startswith("-cl-std=cl1")
        is_amd = toolchain.target.family is Family.AMDGPU
        return is_first and is_amd and toolchain.compiler is Compiler.CLANG_22

    def _sequence(self, type_: cx.Type, size: int, align: int) -> Type | Unresolved | None:
        element, count = self.read(cx.element(type_)), cx.element_count(type_)
        if isinstance(element, Unresolved):
            alike = element.lookalike
            return replace(element, lookalike=alike and Array(size, align, alike, count))
        if type_.kind == TypeKind.ARRAY:
            if is_rebuilt(element):
                size, align = element.size * count, element.align
            return Array(size, align, element, count)
        if not isinstance(element, (Integer, Float)):
            return None
        if isinstance(element, Integer) and element.bits != element.size * 8:
            return None  # Lanes narrower than their storage are packed as bits.
        if type_.kind == TypeKind.COMPLEX:
            return Complex(size, align, element)
        return Vector(size, align, element, count)

    def _integer(self, kind: int, size: int, align: int) -> Integer:
        if kind == TypeKind.BOOL:
            return Integer(size, align, 1, False, IntegerKind.BOOL)
        if kind == TypeKind.WCHAR:
            request = self._request
            is_arm = request.language.is_single_source and request.toolchain.has_arm_host
            return Integer(
                size, align, size * 8, size > 2 and not is_arm, IntegerKind.WIDE_CHARACTER
            )
        flavour = IntegerKind.WIDE_CHARACTER if kind == TypeKind.CHAR32 else IntegerKind.PLAIN
        return Integer(size, align, size * 8, kind > TypeKind.UINT128, flavour)


def _by_spelling(spelling: str, size: int, align: int) -> Type | None:
    """Types that libclang has no kind for, or too many."""
    if found := _BIT_INT.fullmatch(spelling):
        return Integer(size, align, int(found[2]), not found[1], IntegerKind.BIT_PRECISE)
    if found := _HANDLE.match(spelling):
        return Handle(size, align, found[2] or found[3], found[1] or "read_only")
    if spelling == "__bf16":
        return Float(size, align, "bfloat")
    return Integer(size, align, 8, False) if spelling == "char8_t" else None
