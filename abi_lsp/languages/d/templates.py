"""Binds a template's parameters to its arguments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d import expressions
from abi_lsp.languages.d.entities import (
    MAX_TYPE_DEPTH,
    DType,
    Entity,
    Scope,
    Symbol,
    UnknownSequence,
    describe,
)
from abi_lsp.languages.d.scope_filling import collect
from abi_lsp.languages.d.terms import Term, subterms
from abi_lsp.resources import limits
from gpu_abi.model.types import Unresolved

if TYPE_CHECKING:
    from abi_lsp.languages.d.resolver import Resolver

BOUND = Term("opaque", "a template argument")  # The target of an alias that is resolved already.
_MAX_TITLE = 200  # Names of nested instances can double with each level.
_MAX_INSTANCES = 10 * limits.INSTANTIATIONS


class Instances:
    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        self._known: dict[tuple[Symbol, tuple[Entity, ...]], Scope] = {}
        self._by_template: dict[Symbol, list[Scope]] = {}

    def instantiate(self, template: Symbol, given: Sequence[Entity]) -> Scope | Unresolved:
        if known := self._known.get((template, tuple(given))):
            return known
        declared = template.declaration
        assert isinstance(declared, d.Template)
        depths = [each.depth for each in given if isinstance(each, DType)]
        depth = 1 + max([template.scope.depth, *depths])
        if depth > MAX_TYPE_DEPTH or len(self._known) > _MAX_INSTANCES:
            return Unresolved(f"`{template.name}` is instantiated too deeply or too often")
        scope = Scope(template.scope.source, template.scope, template, depth=depth)
        arguments = self._bind(declared, given, scope)
        if isinstance(arguments, Unresolved):
            return arguments
        # Defaults and conversions can make different spellings the same instance.
        if (template, arguments) not in self._known:
            scope.arguments = arguments
            listed = ", ".join(map(describe, arguments))
            scope.title = f"{template.name}!({listed if len(listed) <= _MAX_TITLE else '…'})"
            self._known[template, arguments] = scope
            self._by_template.setdefault(template, []).append(scope)
            self._fill(scope, template, declared)
        known = self._known[template, tuple(given)] = self._known[template, arguments]
        return known

    def complete(self, template: Symbol) -> list[Scope]:
        """Returns the instances made so far whose arguments are all known."""
        return [
            scope
            for scope in self._by_template.get(template, ())
            if not any(map(_is_open, scope.arguments or ()))
        ]

    def generic(self, template: Symbol) -> Scope:
        """Returns the template as it is written, with every parameter still open."""
        declared = template.declaration
        assert isinstance(declared, d.Template)
        if template.inside is None:
            scope = Scope(template.scope.source, template.scope, template, (), template.name)
            scope.depth, scope.is_generic = template.scope.depth + 1, True
            for formal in declared.formals:
                kind = UnknownSequence if formal.kind == "sequence" else Unresolved
                cause = f"it depends on the template parameter `{formal.name}`"
                _declare(scope, formal.name, kind(cause, is_dependent=True))
            template.inside = scope
            self._fill(scope, template, declared)
        return template.inside

    def _fill(self, scope: Scope, template: Symbol, declared: d.Template) -> None:
        collect(scope, declared.members, template.base, template.attributes, self._resolver.decide)

    def _bind(
        self, declared: d.Template, given: Sequence[Entity], scope: Scope
    ) -> tuple[Entity, ...] | Unresolved:
        if _is_deduced(declared):
            return Unresolved(f"the arguments of `{declared.name.text}` are deduced from a pattern")
        arguments: list[Entity] = []
        for index, formal in enumerate(declared.formals):
            if formal.kind == "sequence":
                cause = f"the sequence `{formal.name}` needs compile-time evaluation"
                _declare(scope, formal.name, UnknownSequence(cause))
                return (*arguments, *given[index:])
            if index < len(given):
                argument = given[index]
            elif formal.default:
                argument = self._resolver.evaluate(formal.default, scope)
            else:
                break
            if formal.type:
                wanted = self._resolver.evaluate(formal.type, scope)
                argument = expressions.cast(self._resolver, argument, wanted)
            _declare(scope, formal.name, argument)
            arguments.append(argument)
        if len(arguments) != len(declared.formals) or len(given) > len(arguments):
            return Unresolved(f"`{declared.name.text}` is not given the arguments that it takes")
        return tuple(arguments)


def accepts(declared: d.Template, count: int) -> bool:
    required = sum(not each.default and each.kind != "sequence" for each in declared.formals)
    is_open = any(each.kind == "sequence" for each in declared.formals)
    return required <= count and (is_open or count <= len(declared.formals))


def _is_open(argument: Entity) -> bool:
    if isinstance(argument, DType):
        return not argument.is_exact
    return isinstance(argument, Unresolved) and argument.is_dependent


def _is_deduced(declared: d.Template) -> bool:
    """Returns whether a parameter is deduced from a pattern, as in `S(T : T*)`."""
    names = {formal.name for formal in declared.formals}
    patterns = (formal.specialization for formal in declared.formals if formal.specialization)
    return any(term.word in names for pattern in patterns for term in subterms(pattern))


def _declare(scope: Scope, name: str, entity: Entity) -> None:
    declared = d.Alias(d.Name(name, 0, 0), BOUND)
    scope.names[name] = [Symbol(declared, 0, d.NO_ATTRIBUTES, scope, entity=entity)]
