"""Reads structs, classes, unions and closures."""

import os
from collections.abc import Callable
from dataclasses import replace
from itertools import accumulate, pairwise
from typing import Literal

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import Attributes, attributes_of
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import (
    is_closure,
    is_in_template,
    without_folders,
    written_record,
)
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.builtins import builtin_name, substituted_builtin
from abi_lsp.languages.c_family.signatures.captures import THIS, capture_name
from abi_lsp.languages.c_family.signatures.classes import Classes
from abi_lsp.languages.c_family.signatures.nvcc_closures import with_nvcc_closures
from abi_lsp.languages.c_family.signatures.nvcc_facts import with_nvcc_facts
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.resources import limits
from gpu_abi.layout.c_family.nvcc_doubts import unmodelled_record
from gpu_abi.layout.c_family.subobjects import field_end
from gpu_abi.layout.memo import per_record
from gpu_abi.model.targets import Compiler
from gpu_abi.model.types import (
    Base,
    ClassTraits,
    Copying,
    Field,
    MicrosoftTraits,
    Pointer,
    Record,
    Type,
    Unresolved,
    is_rebuilt,
)

_KEYWORDS = {CursorKind.STRUCT: "struct", CursorKind.CLASS: "class", CursorKind.UNION: "union"}
_NOT_MODELLED = "abi-lsp: layout not modelled"
_PLACING_ATTRIBUTES = (CursorKind.ALIGNED_ATTRIBUTE, CursorKind.PACKED_ATTRIBUTE)
_LEGACY_TEXTURES = ("device_builtin_texture_type", "device_builtin_surface_type")
_SAME_IN_EVERY_LIBRARY = ("array", "integral_constant", "less", "greater", "plus")


class RecordReader:
    def __init__(
        self,
        parsed: Parsed,
        request: ParseRequest,
        damage: Damage,
        read_type: Callable[[cx.Type], Type | Unresolved],
    ) -> None:
        self._unit = parsed.unit
        self._has_bundled_library = parsed.has_bundled_library
        self._damage = damage
        self._read_type = read_type
        self._classes = Classes(parsed.unit)
        self._depth = 0
        language = request.language
        self._is_cxx = request.is_cxx
        self._is_microsoft = language.is_single_source and request.toolchain.has_windows_host
        self._is_newer = request.toolchain.compiler is Compiler.CLANG_23
        self._is_nvcc = request.toolchain.compiler is Compiler.NVCC
        system = (folder for flag, folder in pairwise(request.flags) if flag == "-isystem")
        self._libraries = tuple(
            request.snapshot.real_path(folder) + os.sep
            for folder in (*system, *request.sdk_folders)
        )
        self._aligned_members: dict[int, bool] = {}

    def read(self, type_: cx.Type, size: int, align: int) -> Record | Unresolved:
        name = without_folders(cx.type_spelling(type_))
        if damaged := self.damage_of(type_):
            return damaged
        if size < 0:
            return Unresolved(f"`{name}` is incomplete here", "Include its definition")
        if self._has_bundled_library and name.startswith("std::"):
            if cx.spelling(cx.declaration_of(type_)) not in _SAME_IN_EVERY_LIBRARY:
                cause = f"the layout of `{name}` depends on the host's C++ library"
                return Unresolved(cause, "Install that library's headers")
        if self._depth >= limits.RECORD_NESTING:
            return Unresolved(f"records are nested more than {limits.RECORD_NESTING} deep")
        self._depth += 1
        try:
            return self._read_members(type_, name, size, align)
        finally:
            self._depth -= 1

    def is_from_library(self, declaration: cx.Cursor) -> bool:
        path = self._unit.position(declaration)[0]
        return path.startswith(self._libraries) or is_installed_header(path)

    def damage_of(self, type_: cx.Type) -> Unresolved | None:
        cause = self._damage.exists and self._damage.cause(cx.declaration_of(type_))
        return self._damage.unresolved(cause) if cause else None

    def _read_members(
        self, type_: cx.Type, name: str, size: int, align: int
    ) -> Record | Unresolved:
        declaration = cx.declaration_of(type_)
        attributes = attributes_of(declaration)
        if _NOT_MODELLED in attributes.annotations or attributes.has(*_LEGACY_TEXTURES):
            return Unresolved(f"the layout of `{name}` is not modelled", "Name the SDK with `sdk`")
        base_cursors = cx.bases(type_) if self._is_cxx else []
        members = [*base_cursors, *cx.fields(type_)]
        types: list[Type] = []
        doubt = None
        for member in members:
            member_type = self._read_type(cx.type_of(member))
            if isinstance(member_type, Unresolved):
                if member_type.lookalike is None:
                    return member_type
                doubt, member_type = doubt or member_type, member_type.lookalike
            types.append(member_type)
        # libclang walks every nested field, shared or not, each time it is asked for an offset.
        if len(members) * sum(map(_nested_fields, types)) > limits.OFFSET_STEPS:
            return Unresolved(f"`{name}` has too many nested fields to read")

        bases = tuple(
            Base(base, cx.base_bit_offset(declaration, at) // 8, bool(cx.is_virtual_base(at)))
            for at, base in zip(base_cursors, types, strict=False)
            if isinstance(base, Record)
        )
        bare_name = cx.spelling(declaration)
        is_lambda = is_closure(declaration)
        fields = tuple(
            self._field(cursor, field_type, is_capture=is_lambda)
            for cursor, field_type in zip(members[len(bases) :], types[len(bases) :], strict=True)
        )
        if any(field.bit_offset < 0 for field in fields):
            return self._damage.unresolved(f"`{name}` has no layout")
        if (
            self._is_newer
            and attributes.has("ms_struct")
            and _has_packed_bits(declaration, members)
        ):
            return Unresolved(f"clang 23 packs the `ms_struct` `{name}` unlike our libclang 22")
        span = self._unit.name_span(declaration)
        if attributes.has_pack_pragma and any(field.bit_width for field in fields):
            if _has_ms_struct_pragma(self._unit.text(span.path)):
                cause = f"libclang does not say whether `#pragma ms_struct` applies to `{name}`"
                return Unresolved(cause, "Use the `ms_struct` attribute")
        record = Record(
            size,
            align,
            name,
            fields,
            bases,
            _KEYWORDS.get(declaration.kind, "class"),
            self._traits(type_, size, fields, attributes) if self._is_cxx else None,
            is_transparent=attributes.has("transparent_union"),
            has_microsoft_bit_fields=self._is_microsoft or attributes.has("ms_struct"),
            span=None if self.is_from_library(declaration) else span,
            closure=_side_of(declaration) if is_lambda else "",
            bare_name=bare_name if bare_name.isidentifier() else "",
            scope=_llvm_scope(declaration) if self._is_cxx else "",
            is_instance=is_in_template(declaration),
            is_unnamed=name.endswith(")"),
        )
        if doubt:
            return replace(doubt, lookalike=record)
        if self._is_nvcc:
            record = with_nvcc_facts(record, attributes, members, self._classes)
            if "(lambda at " in name or any(map(is_rebuilt, types)):
                return with_nvcc_closures(record, type_, self._read_type, self._unit)
            return unmodelled_record(record) or record
        return record

    def _field(self, cursor: cx.Cursor, type_: Type, *, is_capture: bool) -> Field:
        name = capture_name(cursor) if is_capture else cx.spelling(cursor)
        width = cx.bit_width(cursor)
        written, attributes = cx.type_of(cursor), attributes_of(cursor)
        may_overlap = isinstance(type_, Record) and attributes.has("no_unique_address")
        is_moved = may_overlap or not attributes.kinds.isdisjoint(_PLACING_ATTRIBUTES)
        return Field(
            "" if "(" in name else name,  # An anonymous struct or union.
            type_,
            cx.field_bit_offset(cursor),
            without_folders(cx.type_spelling(written)),
            width if width >= 0 else None,
            may_overlap,
            self._unit.name_span(cursor),
            None if is_moved else 0 if isinstance(type_, Pointer) else max(0, cx.align_of(written)),
            builtin_name(written),
            substituted_builtin(written),
            is_this=is_capture and name == THIS,
        )

    def _traits(
        self, type_: cx.Type, size: int, fields: tuple[Field, ...], attributes: Attributes
    ) -> ClassTraits:
        # Whether a class is POD is slow to find out, and only matters if it ends in padding.
        is_full = any(field_end(field) == size and not field.may_overlap for field in fields)
        copying, cause = self._classes.copying(type_)
        return ClassTraits(
            copying,
            cause,
            has_deleted_copy=self._classes.has_deleted_copy(type_),
            may_flatten_bases=len(cx.bases(type_)) > 1 and self._has_macro_in_head(type_),
            keeps_tail_padding=is_full or self._classes.is_pod(type_),
            has_virtual_functions=any(map(cx.is_virtual_method, cx.methods(type_))),
            provided=() if copying is Copying.TRIVIAL else tuple(self._classes.provided(type_)),
            microsoft=self._microsoft_traits(type_, attributes) if self._is_microsoft else None,
        )

    def _has_macro_in_head(self, type_: cx.Type) -> bool:
        """Returns whether what stands before its name may be `__declspec(empty_bases)` for MSVC."""
        written = written_record(cx.declaration_of(type_), self._unit)
        path, start, _ = self._unit.extent(written)
        head = lexer.spellings(self._unit.text(path)[start : self._unit.position(written)[1]])
        keywords = [at for at, word in enumerate(head) if word in (b"struct", b"class")]
        marks = head[keywords[-1] + 1 :] if keywords else [b"empty_bases"]
        depths = accumulate((word in b"([") - (word in b")]") for word in marks)
        return b"empty_bases" in marks or any(
            word.replace(b"_", b"").isalnum() and not depth and following not in (b"(", b"::", b"<")
            for word, depth, following in zip(marks, depths, [*marks[1:], b""], strict=False)
        )

    def _microsoft_traits(self, type_: cx.Type, attributes: Attributes) -> MicrosoftTraits:
        return MicrosoftTraits(
            has_own_alignment=CursorKind.ALIGNED_ATTRIBUTE in attributes.kinds,
            has_aligned_members=self._has_aligned_members(type_),
            is_packed=CursorKind.PACKED_ATTRIBUTE in attributes.kinds,
            has_pack_pragma=attributes.has_pack_pragma,
        )

    def _has_aligned_members(self, record: cx.Type) -> bool:
        if record.node not in self._aligned_members:
            self._aligned_members[record.node] = any(
                _is_aligned(member) or self._is_aligned_type(cx.type_of(member))
                for member in (*cx.bases(record), *cx.fields(record))
            )
        return self._aligned_members[record.node]

    def _is_aligned_type(self, type_: cx.Type) -> bool:
        bare, declaration = cx.canonical(type_), cx.declaration_of(type_)
        if declaration.node and _is_aligned(declaration):
            return True
        if declaration.kind in kinds.ALIASES:
            return self._is_aligned_type(cx.aliased_type(declaration))
        if bare.kind in kinds.ARRAY_TYPES:
            return self._is_aligned_type(cx.element(type_ if type_.kind == bare.kind else bare))
        return bare.kind == TypeKind.RECORD and self._has_aligned_members(bare)


def _llvm_scope(record: cx.Cursor) -> str:
    """Returns the qualifier that clang prints, which a function's own types lack."""
    scope, names = cx.parent(record), []
    while scope.node and scope.kind != CursorKind.UNIT:
        name = cx.spelling(scope)
        if scope.kind == CursorKind.NAMESPACE:
            names.append(name or "(anonymous namespace)")
        elif scope.kind in kinds.RECORDS and name.isidentifier():
            names.append(cx.display_name(scope))
        elif scope.kind in kinds.RECORDS:
            names.append(f"(unnamed {_KEYWORDS[scope.kind]})")
        elif scope.kind in kinds.FUNCTIONS:
            if not names:
                return ""
            names.append(cx.display_name(scope))
        scope = cx.parent(scope)
    return "".join(f"{name}::" for name in reversed(names))


def _side_of(closure: cx.Cursor) -> Literal["host", "device"]:
    """Returns `device` if any function around the lambda runs there."""
    scope = cx.parent(closure)
    while scope.node and scope.kind != CursorKind.UNIT:
        written = attributes_of(scope).written_kinds
        if not written.isdisjoint((CursorKind.DEVICE_ATTRIBUTE, CursorKind.GLOBAL_ATTRIBUTE)):
            return "device"
        scope = cx.parent(scope)
    return "host"


def _has_ms_struct_pragma(text: bytes) -> bool:
    tokens = lexer.spellings(text) if b"ms_struct" in text else []
    return (b"pragma", b"ms_struct") in pairwise(tokens) or any(
        token.startswith(b'"ms_struct') for token in tokens
    )


def _has_packed_bits(record: cx.Cursor, members: list[cx.Cursor]) -> bool:
    bit_fields = [member for member in members if cx.bit_width(member) >= 0]
    attributes = map(attributes_of, [record, *bit_fields] if bit_fields else [])
    return any(CursorKind.PACKED_ATTRIBUTE in each.kinds for each in attributes)


def _is_aligned(declaration: cx.Cursor) -> bool:
    return CursorKind.ALIGNED_ATTRIBUTE in attributes_of(declaration).kinds


def _nested_fields(type_: Type) -> int:
    return 1 + _fields_within(type_) if isinstance(type_, Record) else 1


@per_record
def _fields_within(record: Record) -> int:
    return sum(_nested_fields(field.type) for field in record.fields)
