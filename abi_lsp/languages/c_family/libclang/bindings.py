"""The part of libclang's C API that we use, on the library that `libclang-ng` ships.

`clang.cindex` lacks several of these functions, rejects text that is not UTF-8, and makes extra
foreign calls around each real one, which is most of the cost of an edit.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable, Container
from ctypes import c_char_p, c_int, c_longlong, c_uint, c_ulong, c_void_p
from pathlib import Path
from typing import Any, TypeVar

import clang

NATIVE = Path(clang.__file__).resolve().parent / "native"
_library = ctypes.CDLL(str(next(NATIVE.glob("libclang.*"))))


class Cursor(ctypes.Structure):
    _fields_ = (
        ("kind", c_int),
        ("_", c_int),
        ("node", c_void_p),
        ("__", c_void_p),
        ("unit", c_void_p),
    )
    kind: int
    unit: int
    node: int  # For a declaration, its identity within one translation unit.


class Type(ctypes.Structure):
    _fields_ = (("kind", c_int), ("node", c_void_p), ("_", c_void_p))
    kind: int
    node: int


class Location(ctypes.Structure):
    _fields_ = (("_", c_void_p * 2), ("encoded", c_uint))
    encoded: int  # Zero for what the compiler made up.


class Range(ctypes.Structure):
    _fields_ = (("_", c_void_p * 2), ("__", c_uint * 2))


class UnsavedFile(ctypes.Structure):
    _fields_ = (("path", c_char_p), ("contents", c_char_p), ("length", c_ulong))


class Handle(c_void_p):
    """Any opaque pointer. As a subclass, ctypes does not turn it into an `int`."""


class _String(ctypes.Structure):
    _fields_ = (("_", c_void_p), ("__", c_uint))


Result = TypeVar("Result")


def _bind(name: str, result: Any) -> Any:
    function = _library[f"clang_{name}"]
    function.restype = result
    return function


def _returning(name: str, result: type[Result]) -> Callable[..., Result]:
    function: Callable[..., Result] = _bind(name, result)
    return function


def _number(name: str, result: Any = c_int) -> Callable[..., int]:
    function: Callable[..., int] = _bind(name, result)
    return function


def _action(name: str) -> Callable[..., None]:
    function: Callable[..., None] = _bind(name, None)
    return function


def _callback(*types: Any) -> Callable[[Callable[..., object]], object]:
    return ctypes.CFUNCTYPE(*types)


_string_bytes = _bind("getCString", c_char_p)
_dispose_string = _action("disposeString")


def _text(name: str) -> Callable[..., str]:
    function = _returning(name, _String)

    def call(*arguments: object) -> str:
        string = function(*arguments)
        raw: bytes = _string_bytes(string) or b""
        _dispose_string(string)
        return raw.decode(errors="surrogateescape")

    return call


create_index = _returning("createIndex", Handle)
parse = _number("parseTranslationUnit2")
save = _number("saveTranslationUnit")
dispose_unit = _action("disposeTranslationUnit")
unit_cursor = _returning("getTranslationUnitCursor", Cursor)

diagnostic_count = _number("getNumDiagnostics")
diagnostic = _returning("getDiagnostic", Handle)
diagnostic_severity = _number("getDiagnosticSeverity")
diagnostic_location = _returning("getDiagnosticLocation", Location)
diagnostic_category = _text("getDiagnosticCategoryText")
diagnostic_message = _text("getDiagnosticSpelling")
dispose_diagnostic = _action("disposeDiagnostic")

find_file = _returning("getFile", Handle)
file_name = _text("getFileName")
included_file = _returning("getIncludedFile", Handle)
_file_contents = _bind("getFileContents", c_void_p)
location_in = _returning("getLocationForOffset", Location)
file_location = _action("getFileLocation")
spelling_location = _action("getSpellingLocation")
range_start = _returning("getRangeStart", Location)
range_end = _returning("getRangeEnd", Location)

cursor_at = _returning("getCursor", Cursor)
location = _returning("getCursorLocation", Location)
extent = _returning("getCursorExtent", Range)
spelling = _text("getCursorSpelling")
display_name = _text("getCursorDisplayName")
mangled_name = _text("Cursor_getMangling")
referenced = _returning("getCursorReferenced", Cursor)
definition = _returning("getCursorDefinition", Cursor)
first_declaration = _returning("getCanonicalCursor", Cursor)
parent = _returning("getCursorSemanticParent", Cursor)
template_of = _returning("getSpecializedCursorTemplate", Cursor)
templated_kind = _number("getTemplateCursorKind")
template_argument_count = _number("Type_getNumTemplateArguments")
template_argument_type = _returning("Type_getTemplateArgumentAsType", Type)
function_argument_count = _number("Cursor_getNumTemplateArguments")
function_argument_type = _returning("Cursor_getTemplateArgumentType", Type)
overload_count = _number("getNumOverloadedDecls")
overload = _returning("getOverloadedDecl", Cursor)
parameter = _returning("Cursor_getArgument", Cursor)
initializer = _returning("Cursor_getVarDeclInitializer", Cursor)
declared_parameter_count = _number("Cursor_getNumArguments")
linkage = _number("getCursorLinkage")
access = _number("getCXXAccessSpecifier")
has_attributes = _number("Cursor_hasAttrs")
has_global_storage = _number("Cursor_hasVarDeclGlobalStorage")
is_definition = _number("isCursorDefinition")
is_invalid = _number("isInvalidDeclaration")
is_anonymous = _number("Cursor_isAnonymous")
is_inline = _number("Cursor_isFunctionInlined")
is_static_method = _number("CXXMethod_isStatic")
is_const_method = _number("CXXMethod_isConst")
is_virtual_method = _number("CXXMethod_isVirtual")
is_defaulted = _number("CXXMethod_isDefaulted")
is_deleted = _number("CXXMethod_isDeleted")
is_copy_constructor = _number("CXXConstructor_isCopyConstructor")
is_move_constructor = _number("CXXConstructor_isMoveConstructor")
is_copy_assignment = _number("CXXMethod_isCopyAssignmentOperator")
is_move_assignment = _number("CXXMethod_isMoveAssignmentOperator")
is_mutable_field = _number("CXXField_isMutable")
is_virtual_base = _number("isVirtualBase")
unary_operator = _number("getCursorUnaryOperatorKind")
binary_operator = _number("getCursorBinaryOperatorKind")
assembly_template = _text("Cursor_getGCCAssemblyTemplate")
usr = _text("getCursorUSR")
bit_width = _number("getFieldDeclBitWidth")
field_bit_offset = _number("Cursor_getOffsetOfField", c_longlong)
base_bit_offset = _number("getOffsetOfBase", c_longlong)

type_of = _returning("getCursorType", Type)
canonical = _returning("getCanonicalType", Type)
_unqualified = _returning("getUnqualifiedType", Type)
declaration_of = _returning("getTypeDeclaration", Cursor)
pointee = _returning("getPointeeType", Type)
element = _returning("getElementType", Type)
atomic_value = _returning("Type_getValueType", Type)
enum_integer = _returning("getEnumDeclIntegerType", Type)
aliased_type = _returning("getTypedefDeclUnderlyingType", Type)
result_type = _returning("getResultType", Type)
declared_result_type = _returning("getCursorResultType", Type)
parameter_type = _returning("getArgType", Type)
parameter_count = _number("getNumArgTypes")
is_variadic = _number("isFunctionTypeVariadic")
is_const = _number("isConstQualifiedType")
address_space = _number("getAddressSpace")
element_count = _number("getNumElements", c_longlong)
size_of = _number("Type_getSizeOf", c_longlong)
align_of = _number("Type_getAlignOf", c_longlong)
enum_value = _number("getEnumConstantDeclValue", c_longlong)
type_spelling = _text("getTypeSpelling")

_printing_policy = _returning("getCursorPrintingPolicy", Handle)
_set_printing = _action("PrintingPolicy_setProperty")
_dispose_policy = _action("PrintingPolicy_dispose")
_pretty_printed = _text("getCursorPrettyPrinted")
_SUPPRESS_INITIALIZERS, _TERSE = 6, 17


def moved(location: Location, distance: int) -> Location:
    """Returns another place in the same reading of a file, which may be included several times."""
    other = Location.from_buffer_copy(location)
    other.encoded += distance
    return other


def unqualified(type_: Type) -> Type:
    """Returns the type without qualifiers.

    libclang crashes if there is none, as for an alias template.
    """
    return _unqualified(type_) if type_.node else type_


def printed(cursor: Cursor, *, initializers: bool = False) -> str:
    """Returns a declaration without its body, after macro expansion and with its attributes."""
    policy = _printing_policy(cursor)
    _set_printing(policy, _TERSE, 1)
    _set_printing(policy, _SUPPRESS_INITIALIZERS, int(not initializers))
    text = _pretty_printed(cursor, policy)
    _dispose_policy(policy)
    return text


_evaluate = _returning("Cursor_Evaluate", Handle)
_dispose_value = _action("EvalResult_dispose")


def is_constant(expression: Cursor) -> bool:
    value = _evaluate(expression)
    _dispose_value(value)
    return bool(value)


_value_kind = _number("EvalResult_getKind")
_NUMBER_OF_KIND = {
    1: _bind("EvalResult_getAsLongLong", c_longlong),
    2: _bind("EvalResult_getAsDouble", ctypes.c_double),
}


def constant_value(expression: Cursor) -> float | None:
    """Returns the number that the expression folds to, if any."""
    value = _evaluate(expression)
    read = _NUMBER_OF_KIND.get(_value_kind(value)) if value else None
    number: float | None = read(value) if read else None
    _dispose_value(value)
    return number


_BREAK, _CONTINUE, _RECURSE = 0, 1, 2
ATTRIBUTE_KINDS = range(400, 500)
_child_visitor = _callback(c_int, Cursor, Cursor, ctypes.py_object)
_member_visitor = _callback(c_int, Cursor, ctypes.py_object)
_file_visitor = _callback(None, Handle, c_void_p, c_uint, ctypes.py_object)
_visit_children = _action("visitChildren")


@_child_visitor
def _collect_child(cursor: Cursor, _: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return _CONTINUE


@_child_visitor
def _collect_attribute(cursor: Cursor, _: Cursor, found: list[Cursor]) -> int:
    if cursor.kind not in ATTRIBUTE_KINDS:
        return _BREAK
    found.append(cursor)
    return _CONTINUE


@_child_visitor
def _collect_wanted(cursor: Cursor, _: Cursor, state: tuple[list[Cursor], Container[int]]) -> int:
    if cursor.kind in state[1]:
        state[0].append(cursor)
    return _RECURSE


@_member_visitor
def _collect_member(cursor: Cursor, found: list[Cursor]) -> int:
    found.append(cursor)
    return _CONTINUE


@_file_visitor
def _collect_file(file: Handle, _stack: object, _depth: int, found: list[Handle]) -> None:
    found.append(file)


def descendants(cursor: Cursor, kinds: Container[int]) -> list[Cursor]:
    found: list[Cursor] = []
    _visit_children(cursor, _collect_wanted, ctypes.py_object((found, kinds)))
    return found


class _RangeList(ctypes.Structure):
    _fields_ = (("count", c_uint), ("ranges", ctypes.POINTER(Range)))


_all_skipped_ranges = _bind("getAllSkippedRanges", ctypes.POINTER(_RangeList))
_skipped_ranges_in = _bind("getSkippedRanges", ctypes.POINTER(_RangeList))
_dispose_ranges = _action("disposeSourceRangeList")


def skipped_ranges(unit: Handle, file: Handle | None = None) -> list[Range]:
    """With a file, only those of its first inclusion."""
    found = _skipped_ranges_in(unit, file) if file else _all_skipped_ranges(unit)
    copies = [Range.from_buffer_copy(found[0].ranges[index]) for index in range(found[0].count)]
    _dispose_ranges(found)
    return copies


def file_contents(unit: Handle, file: Handle) -> bytes | None:
    size = ctypes.c_size_t()
    start = _file_contents(unit, file, ctypes.byref(size)) if file else None
    return ctypes.string_at(start, size.value) if start else None


def _collecting(name: str, visitor: object) -> Callable[[object], list[Any]]:
    """Returns a function that lists what one of libclang's visits hands to the visitor."""
    visit = _action(name)

    def collect(visited: object) -> list[Any]:
        found: list[Any] = []
        visit(visited, visitor, ctypes.py_object(found))
        return found

    return collect


_OfCursor = Callable[[Cursor], list[Cursor]]
_OfType = Callable[[Type], list[Cursor]]
children: _OfCursor = _collecting("visitChildren", _collect_child)
leading_attributes: _OfCursor = _collecting("visitChildren", _collect_attribute)
included_files: Callable[[Handle], list[Handle]] = _collecting("getInclusions", _collect_file)
# Unlike `children`, these see into template instantiations and closures.
fields: _OfType = _collecting("Type_visitFields", _collect_member)
bases: _OfType = _collecting("visitCXXBaseClasses", _collect_member)
methods: _OfType = _collecting("visitCXXMethods", _collect_member)
