"""Takes back what clang guessed in the head of a function that has errors."""

import re
from dataclasses import replace
from itertools import dropwhile, pairwise
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.errors import Error, ErrorKind
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.single_parse import DoubtfulHead
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.source.texts import HOLE
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.source import Span
from gpu_abi.model.types import Pointer, Space, Unresolved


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
        cause = syntax.cause if syntax and is_garbled else damage.cause(cursor)
        if cause or damage.inherited_cause(cursor) or damage.text_cause(span):
            is_certain, parameter = False, _without_pointee(parameter)
        if cause:
            text = _written(cursor, unit)
            parameter = parameter._replace(
                spelling=text.removesuffix(parameter.name).strip(),
                builtin="",
                builtin_arguments=(),
                rejection=None,
            )
            errors = damage.errors_in(*span)
            if is_garbled or not _is_surely_pointer(parameter, text, language, errors):
                parameter = parameter._replace(type=damage.unresolved(cause))
            if is_garbled or not _is_one_declaration(text, parameter.name):
                parameter = parameter._replace(may_be_several=True)
        parameters.append(parameter)

    # A parameter may be missing altogether: dropped at a syntax error, or switched off.
    cause = (
        syntax.cause
        if syntax
        else damage.head_cause(unit.name_span(function), list_end)
        or _gap_cause(cursors, Span(path, name, list_end), unit, damage)
    )
    if cause and not syntax:
        unknown = damage.unresolved(cause)
        parameters = [p._replace(type=unknown, may_be_several=True) for p in parameters]
    if cause and (not parameters or parameters[-1].type != damage.unresolved(cause)):
        parameters.append(_rest(damage.unresolved(cause), Span(path, name, name)))
    elif cause:
        parameters[-1] = parameters[-1]._replace(may_be_several=True)

    result = head.result
    if result and (cause := _result_cause(function, list_end, unit, damage)):
        if not isinstance(result.type, Pointer) or not language.is_single_source:
            result = result._replace(type=damage.unresolved(cause), spelling="?")
        is_certain = False
    return Head(tuple(parameters), result, head.is_variadic, is_certain and not syntax)


def doubtful_head(head: Head, doubt: DoubtfulHead, path: str, damage: Damage) -> Head:
    if macro := doubt.parameters_macro:
        unknown = damage.unresolved(f"`{macro.text.decode(errors='replace')}` is an unknown macro")
        head = head._replace(parameters=(_rest(unknown, Span(path, macro.start, macro.end)),))
    return head._replace(is_certain=False)


def may_be_hidden_kernel(
    function: cx.Cursor, language: Language, unit: Unit, damage: Damage
) -> bool:
    """Returns whether an unknown word before `void` could be a macro for `kernel`."""
    if language is not Language.OPENCL:
        return False
    path, name = unit.position(function)
    errors = damage.errors_in(path, unit.extent(function).start, name)
    if any(error.offset == name and error.kind is ErrorKind.NO_TYPE for error in errors):
        return True  # The name itself is the macro, as in `KERNEL(scale)(int n)`.
    return bool(errors) and b"void" in lexer.words(unit.text(path), errors[0].offset, name)


_INDIRECTIONS = (b"*", b"&", b"&&")
_QUALIFIERS = frozenset(
    b"const volatile restrict struct typename global local constant private grid_constant".split()
)
_HOLE_BEFORE_KEYWORD = re.compile(
    HOLE.pattern + rb"(?=const|float|double|unsigned|__global|global)"
)
_NAMED_SPACES = (Space.GLOBAL, Space.LOCAL, Space.CONSTANT)


def _without_pointee(parameter: Parameter) -> Parameter:
    if isinstance(type_ := parameter.type, Pointer):
        type_ = replace(type_, element="", record="", scalar=None)
    return parameter._replace(type=type_, pointee=None)


def _rest(unknown: Unresolved, span: Span) -> Parameter:
    return Parameter("...", unknown, "", span, may_be_several=True)


def _is_one_declaration(text: str, name: str) -> bool:
    """Returns whether it has one type and a name. Any further word may be a macro with a comma."""
    outer, depth = [], 0
    apart = _HOLE_BEFORE_KEYWORD.sub(rb"\g<0> ", text.encode(errors="replace"))
    for before, token in pairwise([b"", *lexer.spellings(apart)]):
        depth += (token == b"<") - (token == b">")
        is_own_word = (
            lexer.is_word(token) and before != b"::" and token.strip(b"_") not in _QUALIFIERS
        )
        outer += [token] * (not depth and (is_own_word or token == b"("))
    return bool(name) and len(outer) == 2


def _gap_cause(parameters: list[cx.Cursor], head: Span, unit: Unit, damage: Damage) -> str | None:
    """Returns why an empty macro between the parameters might add one."""
    spans = [span for span in map(unit.extent, parameters) if span.path == head.path]
    starts = (head.start, *(span.end for span in spans))
    gaps = zip(starts, (*(span.start for span in spans), head.end), strict=True)
    return next(filter(None, (damage.text_cause(Span(head.path, *gap)) for gap in gaps)), None)


def _written(parameter: cx.Cursor, unit: Unit) -> str:
    """Returns the parameter's text, from the macro's definition if that is where it stands."""
    path, start, end = unit.extent(parameter)
    text = unit.text(path)[start:end]
    defined_in, name = unit.locate(cx.location(parameter), cx.spelling_location)
    if (defined_in, name) != unit.position(parameter):
        before = unit.text(defined_in)[max(0, name - 200) : name].rpartition(b"#")[2]
        text = _last_item(before.replace(b"\\", b" ")) + cx.spelling(parameter).encode(
            errors="replace"
        )
    return " ".join(lexer.code_only(text).decode(errors="replace").split())


def _last_item(text: bytes) -> bytes:
    """Returns what follows the last comma or parenthesis outside angle brackets."""
    depth = 0
    for token in reversed(list(lexer.tokens(text))):
        depth += (token.text == b">") - (token.text == b"<")
        if depth < 0 or (depth == 0 and token.text in (b",", b"(", b")")):
            return text[token.end :]
    return text


def _is_surely_pointer(
    parameter: Parameter, text: str, language: Language, errors: list[Error]
) -> bool:
    """Returns whether only the pointee is unknown.

    Any other unknown word may be a macro for anything.
    """
    type_ = parameter.type
    if not isinstance(type_, Pointer) or type_.space is Space.CODE or not errors:
        return False
    if language is Language.OPENCL and type_.space not in _NAMED_SPACES:
        return False
    unknown = {name.encode(errors="replace") for error in errors for name in error.names}
    tokens = lexer.spellings(text.encode(errors="replace"))
    rest = list(dropwhile(lambda token: not (token in unknown and lexer.is_word(token)), tokens))[
        1:
    ]
    if not any(token in unknown and lexer.is_word(token) for token in tokens):
        return "*" in text or "&" in text  # The pointee is the argument of a macro.
    while rest[:1] == [b"::"] or (rest[:1] == [b"<"] and b">" in rest):
        rest = rest[2:] if rest[0] == b"::" else rest[len(rest) - rest[::-1].index(b">") :]
    rest = [token for token in rest if token not in (b"const", b"volatile")]
    is_declarator = all(token in _INDIRECTIONS or lexer.is_word(token) for token in rest)
    return bool(rest) and rest[0] in _INDIRECTIONS and is_declarator


def _end_of_parameters(text: bytes, name: int) -> int:
    depth = 0
    for token in lexer.tokens(text, name):
        depth += (token.text == b"(") - (token.text == b")")
        if (depth <= 0 and token.text == b")") or token.text in (b"{", b";"):
            return token.start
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
    is_deduced = b"auto" in lexer.words(unit.text(path), span.start, name)
    has_arrow = b"->" in lexer.spellings(unit.text(path)[list_end:body_start])
    errors = damage.errors_in(path, span.start, name)
    if is_deduced:
        errors += damage.errors_in(path, list_end, body_start if has_arrow else span.end)
    if errors:
        return errors[0].cause
    if cause := damage.text_cause(Span(path, _result_start(function, unit), name)):
        return cause
    if is_deduced and not has_arrow:
        return damage.inherited_cause(function)
    references = (m for m in members if m.kind in (CursorKind.TYPE_REF, CursorKind.DECL_REF))
    # For a method defined outside its class, the class is among these, but is no part of the type.
    owner = cx.parent(function).node if function.kind in kinds.METHODS else None
    causes = (damage.referenced_cause(m) for m in references if cx.referenced(m).node != owner)
    return next(filter(None, causes), damage.hidden_cause(cx.result_type(cx.type_of(function))))
