"""Evaluates constant expressions, and the properties of types."""

from __future__ import annotations

from typing import TYPE_CHECKING

from abi_lsp.languages.d import integers
from abi_lsp.languages.d.entities import (
    Constant,
    DType,
    Entity,
    KernelMark,
    Scope,
    Symbol,
    describe,
)
from abi_lsp.languages.d.integers import WIDTHS, Number
from abi_lsp.languages.d.modules import DCOMPUTE
from abi_lsp.languages.d.terms import Term
from gpu_abi.model.types import Unresolved

if TYPE_CHECKING:
    from abi_lsp.languages.d.resolver import Resolver


def evaluate(resolver: Resolver, term: Term, scope: Scope) -> Entity:
    form, word, parts = term
    if form == "integer":
        return _constant(resolver, integers.literal(word), word[:40])
    if form == "string":
        return word
    if form == "call":
        return _call(resolver, term, scope)
    if form not in ("unary", "binary", "ternary", "cast", "is"):
        return Unresolved(word or "an array literal needs compile-time evaluation")
    first = resolver.evaluate(parts[0], scope)
    if isinstance(first, Unresolved):
        return first
    if form == "binary" and word in ("&&", "||"):
        return _logical(resolver, first, term, scope)
    rest = [resolver.evaluate(part, scope) for part in parts[1:]]
    if form == "cast":
        return cast(resolver, rest[0], first)
    if unknown := next((each for each in rest if isinstance(each, Unresolved)), None):
        return unknown
    if form == "is":
        return _same_type(resolver, first, rest[0])
    if word in ("==", "!=") and isinstance(first, str) and isinstance(rest[0], str):
        return _truth(resolver, (first == rest[0]) == (word == "=="))
    numbers = []
    for operand in (first, *rest):
        if isinstance(value := number(resolver, operand), Unresolved):
            return value
        numbers.append(value)
    return _operate(resolver, term, numbers, rest)


def number(resolver: Resolver, entity: Entity) -> Number | Unresolved:
    if isinstance(entity, Unresolved):
        return entity
    if isinstance(entity, Constant) and (kind := integer_kind(resolver, entity.type)):
        return Number(entity.value, kind)
    return Unresolved(f"`{describe(entity)}` is not a constant that can be evaluated")


def cast(resolver: Resolver, entity: Entity, target: Entity) -> Entity:
    if isinstance(target, Unresolved):
        return target
    if isinstance(entity, (str, KernelMark)):
        return entity
    value = number(resolver, entity)
    if isinstance(value, Unresolved):
        return value
    if isinstance(target, DType) and (kind := integer_kind(resolver, target)):
        return Constant(integers.converted(value.value, kind).value, target)
    return Unresolved(f"constants of type `{describe(target)}` are not evaluated")


def integer_kind(resolver: Resolver, type_: DType) -> str | None:
    base = resolver.underlying(type_)
    return base.kind if isinstance(base, DType) and base.kind in WIDTHS else None


def property_of(resolver: Resolver, type_: DType, name: str) -> Entity | None:
    if name in ("sizeof", "alignof"):
        layout = resolver.layouts.of(type_)
        if isinstance(layout, Unresolved):
            return layout
        return Constant(layout.size if name == "sizeof" else layout.align, resolver.size_type)
    if name == "length" and type_.kind == "array":
        return Constant(type_.count, resolver.size_type)
    if name not in ("min", "max"):
        return None
    if type_.kind in WIDTHS:
        return Constant(integers.limit(type_.kind, name), type_)
    if type_.kind != "enum" or not type_.symbol:
        return None
    members = resolver.inside(type_.symbol).names.values()
    values = [number(resolver, resolver.resolve(each)) for each in members]
    known = [each.value for each in values if isinstance(each, Number)]
    if not known or len(known) < len(values):
        return None
    return Constant(min(known) if name == "min" else max(known), type_)


def is_kernel_function(entity: Entity) -> bool:
    is_from_ldc = isinstance(entity, Symbol) and entity.scope.source.name == DCOMPUTE
    return is_from_ldc and describe(entity) == "kernel"


def kernel_mark(resolver: Resolver, arguments: tuple[Term, ...], scope: Scope) -> KernelMark:
    if not arguments:
        return KernelMark((1, 1, 1))
    listed = arguments[0].parts if arguments[0].form == "list" else ()
    sizes = [number(resolver, resolver.evaluate(each, scope)) for each in listed]
    known = tuple(each.value for each in sizes if isinstance(each, Number))
    return KernelMark(known if len(known) == len(sizes) == 3 else None)


def _call(resolver: Resolver, term: Term, scope: Scope) -> Entity:
    callee, arguments = resolver.evaluate(term.parts[0], scope), term.parts[1:]
    if is_kernel_function(callee):
        return kernel_mark(resolver, arguments, scope)
    if isinstance(callee, DType) and callee.kind in WIDTHS and len(arguments) == 1:
        return cast(resolver, resolver.evaluate(arguments[0], scope), callee)
    return Unresolved(f"`{term.word[:60]}` needs compile-time evaluation")


def _logical(resolver: Resolver, first: Entity, term: Term, scope: Scope) -> Entity:
    value = number(resolver, first)
    if isinstance(value, Number) and bool(value.value) == (term.word == "&&"):
        value = number(resolver, resolver.evaluate(term.parts[1], scope))
    return value if isinstance(value, Unresolved) else _truth(resolver, bool(value.value))


def _operate(resolver: Resolver, term: Term, known: list[Number], rest: list[Entity]) -> Entity:
    if term.form == "unary":
        return _constant(resolver, integers.unary(term.word, known[0]), term.word)
    if term.form == "binary":
        return _constant(resolver, integers.binary(term.word, *known), term.word)
    chosen = 0 if known[0].value else 1
    if len({each.type for each in rest if isinstance(each, Constant)}) == 1:
        return rest[chosen]
    kind = integers.common_kind(known[1].kind, known[2].kind)
    return _constant(resolver, integers.converted(known[1 + chosen].value, kind), "?:")


def _same_type(resolver: Resolver, first: Entity, second: Entity) -> Entity:
    if isinstance(first, DType) and isinstance(second, DType):
        if first.is_exact and second.is_exact:
            return _truth(resolver, first is second)
    return Unresolved("an `is` expression needs compile-time evaluation")


def _truth(resolver: Resolver, holds: bool) -> Constant:
    return Constant(int(holds), resolver.types.make("bool"))


def _constant(resolver: Resolver, found: Number | None, text: str) -> Entity:
    if found is None:
        return Unresolved(f"`{text}` gives no integer that can be evaluated")
    return Constant(found.value, resolver.types.make(found.kind))
