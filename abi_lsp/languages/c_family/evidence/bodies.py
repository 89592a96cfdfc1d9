"""Finds the function bodies in which an ordinary statement cannot change any answer."""

import re
from collections.abc import Sequence

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.signatures.declarations import Declarations
from abi_lsp.languages.interface import InertBodies
from gpu_abi.model.signatures import Signature
from gpu_abi.model.types import Record

_MACRO = re.compile(rb"#[ \t]*define[ \t]+(\w+)")
_DEDUCING = re.compile(rb"\b(?:auto|constexpr|consteval|decltype)\b")
_LOCAL_TYPE = re.compile(rb"\b(?:struct|class|union|enum)\b[^;(]*\{")
_RISKY = re.compile(rb"<<<|Launch|\]\s*(?:\(|\{|__\w+__|mutable)")
_IMPLICITLY_CALLED = re.compile(r"(?:operator|begin|end|get)\b")
_TEMPLATES = kinds.CLASS_TEMPLATES | {CursorKind.FUNCTION_TEMPLATE}
_WORD = re.compile(rb"\w+")


def inert_bodies(
    unit: Unit, text: bytes, declarations: Declarations, signatures: Sequence[Signature]
) -> InertBodies:
    functions = declarations.functions
    class_templates = [
        other for other in declarations.others if other.kind in kinds.CLASS_TEMPLATES
    ]
    templated = [function for function in functions if _is_templated(function)]
    templates = {cx.spelling(each).encode() for each in (*templated, *class_templates)}
    has_unnamed_uses = any(map(_is_called_unnamed, templated))
    macros = set(_MACRO.findall(text))
    plain: set[tuple[int, int]] = set()
    guarded: set[tuple[int, int]] = set()
    for function in (function for function in functions if not cx.template_of(function).node):
        members = cx.children(function)
        if members and members[-1].kind == CursorKind.COMPOUND_STATEMENT:
            _, start, end = unit.extent(members[-1])
            head, body = text[unit.extent(function).start : start], text[start:end]
            may_instantiate = templates and not (templates | macros).isdisjoint(_WORD.findall(body))
            is_written = body.startswith(b"{") and body.endswith(b"}")
            if is_written and not _DEDUCING.search(head) and not _LOCAL_TYPE.search(body):
                is_risky = has_unnamed_uses or may_instantiate or _RISKY.search(body)
                (guarded if is_risky else plain).add((start, end))
    names = {cx.spelling(function).encode() for function in functions} | macros | templates
    names |= {
        parameter.name.encode()
        for signature in signatures
        for parameter in signature.parameters
        if signature.is_kernel and isinstance(parameter.type, Record)
    }
    return InertBodies(
        tuple(sorted(plain)), frozenset(names), tuple(sorted(guarded)), ignores_trivia=True
    )


def _is_templated(function: cx.Cursor) -> bool:
    scope = function
    while scope.node and scope.kind not in _TEMPLATES and scope.kind not in kinds.SCOPES:
        scope = cx.parent(scope)
    return scope.kind in _TEMPLATES


def _is_called_unnamed(function: cx.Cursor) -> bool:
    is_template = function.kind == CursorKind.FUNCTION_TEMPLATE
    kind = cx.templated_kind(function) if is_template else function.kind
    return kind in (CursorKind.CONSTRUCTOR, CursorKind.DESTRUCTOR) or bool(
        _IMPLICITLY_CALLED.match(cx.spelling(function))
    )
