"""Takes back what clang guessed in the head of a function that has errors."""

import re
from typing import NamedTuple

from abi_lsp.languages.c_family.lexer import code_only
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Error, Unit
from abi_lsp.languages.c_family.recovery.damage import Damage
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Pointer, Space


class Head(NamedTuple):
    parameters: tuple[Parameter, ...]
    result: Parameter | None
    is_variadic: bool
    is_certain: bool = True  # False if a type is a guess, even behind a pointer.


def parameter_cursors(function: cx.Cursor) -> list[cx.Cursor]:
    count = cx.declared_parameter_count(function)
    if count >= 0:
        return [cx.parameter(function, index) for index in range(count)]
    # libclang does not number a template's parameters.
    return [child for child in cx.children(function) if child.kind == CursorKind.PARAMETER]


def checked_head(
    head: Head, function: cx.Cursor, language: Language, unit: Unit, damage: Damage
) -> Head:
    path, name = unit.position(function)
    cursors = parameter_cursors(function)
    list_end = _end_of_parameters(unit.text(path), name)
    syntax = next((e for e in damage.errors_in(path, name, list_end) if e.is_syntax), None)
    is_certain = not cx.is_invalid(function)
    parameters = []
    for parameter, cursor in zip(head.parameters, cursors, strict=True):
        span = unit.extent(cursor)
        is_garbled = syntax is not None and syntax.offset <= span.end + 1
        cause = syntax.message if syntax and is_garbled else damage.cause(cursor)
        is_certain = is_certain and not (
            cause or damage.inherited_cause(cursor) or damage.text_cause(span)
        )
        if cause:
            text = _written(cursor, unit)
            parameter = parameter._replace(
                spelling=text.removesuffix(parameter.name).strip(),
                pointee=None,
                builtin="",
                builtin_arguments=(),
                rejection=None,
            )
            errors = damage.errors_in(*span)
            if is_garbled or not _is_surely_pointer(parameter, text, language, errors):
                parameter = parameter._replace(type=damage.unresolved(cause))
        parameters.append(parameter)

    # A parameter may be missing altogether: dropped at a syntax error, or switched off.
    cause = (
        syntax.message
        if syntax
        else damage.head_cause(unit.name_span(function), list_end)
        or _gap_cause(cursors, Span(path, name, list_end), unit, damage)
    )
    if cause and not syntax:
        parameters = [p._replace(type=damage.unresolved(cause)) for p in parameters]
    if cause and (not parameters or parameters[-1].type != damage.unresolved(cause)):
        parameters.append(Parameter("...", damage.unresolved(cause), "", Span(path, name, name)))

    result = head.result
    if result and (cause := _result_cause(function, list_end, unit, damage)):
        if not isinstance(result.type, Pointer) or not language.is_single_source:
            result = result._replace(type=damage.unresolved(cause), spelling="?")
        is_certain = False
    return Head(tuple(parameters), result, head.is_variadic, is_certain and not syntax)


def may_be_hidden_kernel(
    function: cx.Cursor, language: Language, unit: Unit, damage: Damage
) -> bool:
    """Whether an unknown word before `void` could be a macro for `kernel`."""
    if language is not Language.OPENCL:
        return False
    path, name = unit.position(function)
    errors = damage.errors_in(path, unit.extent(function).start, name)
    return bool(errors) and b"void" in unit.text(path)[errors[0].offset : name].split()


_BRACKET = re.compile(rb"//[^\n]*|/\*.*?\*/|[(){};]", re.DOTALL)
_LAST_PARAMETER = re.compile(rb"(?:[^,()<>]|<(?:[^<>]|<[^<>]*>)*>)*\Z")
_POINTER_TAIL = r"(?:::\w+|<.*>)*(?: const| volatile)* ?[*&][\w\s*&]*$"
_NAMED_SPACES = (Space.GLOBAL, Space.LOCAL, Space.CONSTANT)


def _gap_cause(parameters: list[cx.Cursor], head: Span, unit: Unit, damage: Damage) -> str | None:
    """A macro that expands to nothing here lies between the parameters, and might add one."""
    spans = [span for span in map(unit.extent, parameters) if span.path == head.path]
    starts = (head.start, *(span.end for span in spans))
    gaps = zip(starts, (*(span.start for span in spans), head.end), strict=True)
    return next(filter(None, (damage.text_cause(Span(head.path, *gap)) for gap in gaps)), None)


def _written(parameter: cx.Cursor, unit: Unit) -> str:
    """The parameter's text, from the macro's definition if that is where it stands."""
    path, start, end = unit.extent(parameter)
    text = unit.text(path)[start:end]
    defined_in, name = unit.locate(cx.location(parameter), cx.spelling_location)
    if (defined_in, name) != unit.position(parameter):
        before = unit.text(defined_in)[max(0, name - 200) : name].rpartition(b"#")[2]
        found = _LAST_PARAMETER.search(before.replace(b"\\", b" "))
        text = (found[0] if found else b"") + cx.spelling(parameter).encode(errors="replace")
    return " ".join(code_only(text).decode(errors="replace").split())


def _is_surely_pointer(
    parameter: Parameter, text: str, language: Language, errors: list[Error]
) -> bool:
    """Whether only the pointee is unknown. Any other unknown word may be a macro for anything."""
    type_ = parameter.type
    if not isinstance(type_, Pointer) or type_.space is Space.CODE or not errors:
        return False
    if language is Language.OPENCL and type_.space not in _NAMED_SPACES:
        return False
    unknown = {word for error in errors for word in re.findall(r"`(\w+)`", error.message)}
    first = next((word for word in re.finditer(r"\w+", text) if word[0] in unknown), None)
    if first is None:
        return "*" in text or "&" in text  # The pointee is the argument of a macro.
    return bool(re.compile(_POINTER_TAIL).match(text, first.end()))


def _end_of_parameters(text: bytes, name: int) -> int:
    depth = 0
    for bracket in _BRACKET.finditer(text, name):
        depth += (bracket[0] == b"(") - (bracket[0] == b")")
        if (depth <= 0 and bracket[0] == b")") or bracket[0] in (b"{", b";"):
            return bracket.start()
    return len(text)


def _result_start(function: cx.Cursor, unit: Unit) -> int:
    """Returns the offset after the attributes and the keywords that lead the declaration."""
    name = unit.position(function)[1]
    ends = (unit.extent(each).end for each in cx.leading_attributes(function))
    return max((end for end in ends if end <= name), default=unit.extent(function).start)


def _result_cause(function: cx.Cursor, list_end: int, unit: Unit, damage: Damage) -> str | None:
    path, name = unit.position(function)
    span = unit.extent(function)
    members = cx.children(function)
    body = next((m for m in members if m.kind == CursorKind.COMPOUND_STATEMENT), None)
    body_start = unit.extent(body).start if body else span.end
    is_deduced = re.search(rb"\bauto\b", unit.text(path)[span.start : name])
    has_arrow = b"->" in unit.text(path)[list_end:body_start]
    errors = damage.errors_in(path, span.start, name)
    if is_deduced:
        errors += damage.errors_in(path, list_end, body_start if has_arrow else span.end)
    if errors:
        return errors[0].message
    if cause := damage.text_cause(Span(path, _result_start(function, unit), name)):
        return cause
    if is_deduced and not has_arrow:
        return damage.inherited_cause(function)
    references = (m for m in members if m.kind in (CursorKind.TYPE_REF, CursorKind.DECL_REF))
    # For a method defined outside its class, the class is among these, but is no part of the type.
    owner = cx.parent(function).node if function.kind in kinds.METHODS else None
    causes = (damage.referenced_cause(m) for m in references if cx.referenced(m).node != owner)
    return next(filter(None, causes), None)
