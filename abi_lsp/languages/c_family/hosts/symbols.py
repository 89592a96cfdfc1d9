"""Checks the copies to and from `__device__` and `__constant__` variables."""

from collections.abc import Callable, Iterator

from abi_lsp.languages.c_family.hosts.events import SymbolCopy
from abi_lsp.languages.c_family.hosts.nodes import WRAPPERS, Entity, Node
from abi_lsp.languages.c_family.hosts.program import HostProgram
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.kinds import (
    EXPLICIT_CASTS,
    CursorKind,
    TypeKind,
    UnaryOperator,
)
from gpu_abi.model.source import Span
from gpu_abi.model.types import Type, Unresolved
from gpu_abi.rules import symbol_copy
from gpu_abi.rules.finding import Finding

_DEVICE_MARKS = {CursorKind.CONSTANT_ATTRIBUTE, CursorKind.DEVICE_ATTRIBUTE}

# Gives a variable's type in the host's pass and in the device's, and its compiler's verdict.
PassCheck = Callable[[Span, str, Span], Iterator[Finding]]


def symbol_findings(program: HostProgram, check_passes: PassCheck) -> Iterator[Finding]:
    copies = dict.fromkeys(each for events in program.events for each in events.copies)
    for copy in copies:
        if copy.call.span.path == program.source.path and not copy.symbol.is_doubtful:
            yield from _check(copy, check_passes)


def _check(copy: SymbolCopy, check_passes: PassCheck) -> Iterator[Finding]:
    function = copy.call.target.name if copy.call.target else "the copy"
    node, bare = _without_conversions(copy.symbol), copy.symbol.bare
    is_address = bare.kind == CursorKind.UNARY and bare.operator == UnaryOperator.ADDRESS
    named = bare.operands[0].bare if is_address else bare
    variable = named.target if named.kind == CursorKind.DECL_REF else None
    if bare.kind == CursorKind.STRING and function.startswith("cuda"):
        yield symbol_copy.given_a_name(function, node.span)
    if not variable or variable.kind != CursorKind.VARIABLE:
        return
    declared = variable.source.unit.name_span(variable.cursor)
    if not _is_on_device(variable):
        if function.startswith("cuda") and named is node and _is_surely_host_variable(variable):
            yield symbol_copy.given_a_host_variable(function, variable.name, node.span, declared)
        return
    # Only a `const void *` picks the overload that takes an address. HIP_SYMBOL may be `&`.
    is_raw = (
        node.type.kind == TypeKind.POINTER
        and node.type.inner.kind == TypeKind.VOID
        and node.type.inner.is_const
    )
    is_changed = is_address or (node.kind in EXPLICIT_CASTS and variable.type.is_array)
    if is_changed and not is_raw and function.startswith("cuda"):
        yield symbol_copy.given_an_address(function, variable.name, node.span, declared)
        return
    type_ = _type_of(variable)
    if type_ and copy.size and copy.end is not None:
        yield from symbol_copy.overrun(
            variable.name, type_.size, copy.end, copy.size.span, declared
        )
    if variable.type.record or (variable.type.is_array and not variable.type.inner.is_integer):
        yield from check_passes(declared, variable.name, node.span)


def _without_conversions(node: Node) -> Node:
    while node.kind in WRAPPERS and len(node.operands) == 1:
        node = node.operands[0]
    return node


def _is_on_device(variable: Entity) -> bool:
    return not _DEVICE_MARKS.isdisjoint(attributes_of(variable.cursor).written_kinds)


def _is_surely_host_variable(variable: Entity) -> bool:
    """A reference or a `void *` may lead to a symbol."""
    type_, source = variable.type, variable.source
    is_raw = type_.kind == TypeKind.POINTER and type_.inner.kind == TypeKind.VOID
    is_marked = attributes_of(variable.cursor).kinds or cx.template_of(variable.cursor).node
    is_plain = source.is_gpu_code and not (type_.is_reference or is_raw or is_marked)
    # A macro that is empty in this build may mark it in the real one.
    words = Node(variable.cursor, source).spellings
    return is_plain and not any(each in source.parsed.macros for each in words[:2])


def _type_of(variable: Entity) -> Type | None:
    cursor = variable.definition.cursor if variable.definition else variable.cursor
    type_ = variable.source.types.read(cx.type_of(cursor))
    is_known = not isinstance(type_, Unresolved) and not variable.source.damage.cause(cursor)
    return type_ if is_known and not isinstance(type_, Unresolved) and type_.size else None
