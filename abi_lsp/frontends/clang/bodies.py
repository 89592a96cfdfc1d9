"""Finds the function bodies in which an ordinary statement cannot change any answer."""

import re
from collections.abc import Sequence

from abi_lsp.frontends.clang import kinds
from abi_lsp.frontends.clang import libclang as cx
from abi_lsp.frontends.clang.declarations import Declarations
from abi_lsp.frontends.clang.kinds import CursorKind
from abi_lsp.frontends.clang.unit import Unit
from abi_lsp.frontends.facts import InertBodies
from gpu_abi.signatures import Signature
from gpu_abi.types import Record

_MACRO = re.compile(rb"#[ \t]*define[ \t]+(\w+)")
_DEDUCING = re.compile(rb"\b(?:auto|constexpr|consteval|decltype)\b")
_RISKY = re.compile(
    rb"<<<|Launch|\b(?:struct|class|union)\b[^;(]*\{|\]\s*(?:\(|\{|__\w+__|mutable)"
)
_WORD = re.compile(rb"\w+")


def inert_bodies(
    unit: Unit, text: bytes, declarations: Declarations, signatures: Sequence[Signature]
) -> InertBodies:
    functions = declarations.functions
    templates = {
        cx.spelling(f).encode() for f in functions if f.kind == CursorKind.FUNCTION_TEMPLATE
    }
    # These are instantiated without being named.
    if any(other.kind in kinds.CLASS_TEMPLATES for other in declarations.others) or any(
        name.startswith(b"operator") for name in templates
    ):
        return InertBodies()
    macros = set(_MACRO.findall(text))
    ranges = set()
    for function in (function for function in functions if not cx.template_of(function).node):
        members = cx.children(function)
        if members and members[-1].kind == CursorKind.COMPOUND_STATEMENT:
            _, start, end = unit.extent(members[-1])
            head, body = text[unit.extent(function).start : start], text[start:end]
            may_instantiate = templates and not (templates | macros).isdisjoint(_WORD.findall(body))
            is_written = body.startswith(b"{") and body.endswith(b"}")
            if is_written and not (
                may_instantiate or _DEDUCING.search(head) or _RISKY.search(body)
            ):
                ranges.add((start, end))
    names = {cx.spelling(function).encode() for function in functions} | macros
    names |= {
        parameter.name.encode()
        for signature in signatures
        for parameter in signature.parameters
        if signature.is_kernel and isinstance(parameter.type, Record)
    }
    return InertBodies(tuple(sorted(ranges)), frozenset(names))
