"""Rewrites the declarations of a C or C++ function, and its calls, or refuses."""

from collections.abc import Callable, Iterator, Sequence

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.expressions import operands
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from abi_lsp.languages.c_family.rewrite.lists import permuted_items
from abi_lsp.languages.c_family.rewrite.sites import (
    code_to_search,
    refusal_at,
    refuse_side_effects,
    refuse_unseen_uses,
    separate_texts,
)
from abi_lsp.languages.c_family.rewrite.survey import mentions
from abi_lsp.source.edits import Edit, Refusal
from gpu_abi.model.source import Span

_USES = frozenset(
    {CursorKind.CALL, CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.OVERLOADED_REF}
)


def identify(unit: Unit, name: Span) -> tuple[str, list[str]]:
    """The function's name across units, and the files that declare it in this one."""
    function = unit.cursor_at(name.path, name.start)
    if not function or function.kind not in kinds.FUNCTIONS:
        raise Refusal("the function comes from a macro")
    if cx.is_virtual_method(function):
        raise Refusal("the function is virtual")
    return cx.usr(function), [name.path, unit.position(cx.first_declaration(function))[0]]


def retyped_parameter(
    parsed: Parsed, usr: str, position: int, change: Callable[[bytes, bytes], bytes]
) -> Iterator[Edit]:
    """`change` gets the parameter's text before its name, and from its name on."""
    unit = parsed.unit
    for declaration in _declarations(parsed, usr):
        cursors = parameter_cursors(declaration)
        span = separate_texts(unit, cursors, declaration)[position]
        text, cursor = unit.text(span.path), cursors[position]
        name = unit.position(cursor)[1] if cx.spelling(cursor) else span.end
        yield Edit(span, change(text[span.start : name], text[name : span.end]))


def reordered_parameters(
    parsed: Parsed, usr: str, name: str, order: Sequence[int]
) -> Iterator[Edit]:
    unit = parsed.unit
    for declaration in _declarations(parsed, usr):
        cursors = parameter_cursors(declaration)
        if declaration.kind == CursorKind.FUNCTION_TEMPLATE or name.startswith("operator"):
            raise Refusal("the function is a template or an operator")
        if any(map(operands, cursors)):
            raise Refusal("the function has default arguments or array parameters")
        spans = separate_texts(unit, cursors, declaration)
        yield from permuted_items(unit.text(spans[0].path), spans, order)
    for top in code_to_search(unit):
        calls: list[cx.Cursor] = []
        named: list[cx.Cursor] = []
        for use in cx.descendants(top, _USES):
            if use.kind == CursorKind.OVERLOADED_REF and cx.spelling(use) == name:
                raise refusal_at(unit, use, "a template calls it with types that are not known yet")
            target = cx.referenced(use)
            if (
                target.kind in kinds.FUNCTIONS
                and cx.spelling(target) == name
                and cx.usr(target) == usr
            ):
                (calls if use.kind == CursorKind.CALL else named).append(use)
        if len(named) > len(calls):
            raise refusal_at(unit, named[-1], "its address is taken")
        path, start, end = unit.extent(top)
        has_error = any(e.path == path and start <= e.offset <= end for e in parsed.errors)
        if has_error and not calls and top.kind in kinds.FUNCTIONS and cx.usr(top) != usr:
            if mentions(unit.text(path)[start:end], name):
                raise refusal_at(unit, top, "an error may hide a call")
        for call in calls:
            arguments = [cx.parameter(call, index) for index in range(len(order))]
            refuse_side_effects(unit, arguments, call)
            spans = separate_texts(unit, arguments, top)
            yield from permuted_items(unit.text(spans[0].path), spans, order)


def _declarations(parsed: Parsed, usr: str) -> Iterator[cx.Cursor]:
    for top in code_to_search(parsed.unit):
        for cursor in [top] * (top.kind in kinds.FUNCTIONS) + cx.descendants(top, kinds.FUNCTIONS):
            if cx.usr(cursor) == usr:
                refuse_unseen_uses(parsed, {cx.spelling(cursor).encode()})
                yield cursor
