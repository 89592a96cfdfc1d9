"""The D front end's entry point."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d.attributes import INTRINSIC
from abi_lsp.languages.d.entities import DType, Entity, Entry, Scope, Symbol, symbols_in
from abi_lsp.languages.d.functions import FunctionReader
from abi_lsp.languages.d.hidden_kernels import switched_off_kernels
from abi_lsp.languages.d.parsing import parse_module
from abi_lsp.languages.d.references import references
from abi_lsp.languages.d.resolver import Resolver
from abi_lsp.languages.reading import (
    Gap,
    Mention,
    NamedType,
    ParseRequest,
    Subject,
    SwitchedOffKernel,
)
from abi_lsp.languages.syntax.reading import SignaturesOnly, function_mentions
from abi_lsp.languages.syntax.trees import words_in
from abi_lsp.resources import limits
from abi_lsp.source.lines import Lines
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Unresolved

_NO_CODE = frozenset(("@disable", INTRINSIC))


class DReading(SignaturesOnly):
    def __init__(self, request: ParseRequest) -> None:
        self._request = request
        self._resolver = Resolver(request)
        self._functions = FunctionReader(self._resolver, request.toolchain)
        self._symbols = list(self._walk(self._resolver.modules.main, as_written=True))
        if any(isinstance(each.declaration, d.Template) for each in self._symbols):
            self._instantiate()
            self._symbols = list(self._walk(self._resolver.modules.main, as_written=False))
        self._wanted = list(filter(self._is_wanted, self._symbols))
        self._signatures = [
            self._functions.signature(each) for each in self._wanted if _is_compiled(each)
        ]

    @cached_property
    def errors(self) -> Sequence[str]:
        lines = Lines(self._request.text)
        found = [
            f"{self._request.path}:{lines.position(each.base)[0] + 1}: {each.declaration.cause}"
            for each in self._symbols
            if isinstance(each.declaration, d.Unreadable) and each.declaration.is_error
        ]
        return list(dict.fromkeys(found))

    def switched_off(self) -> Sequence[SwitchedOffKernel]:
        return list(switched_off_kernels(self._resolver, parse_module(self._request.text)))

    def gaps(self) -> Sequence[Gap]:
        return [
            Gap(each.span(), f"{each.declaration.cause} may declare kernels")
            for each in self._symbols
            if isinstance(each.declaration, d.Unreadable) and not each.scope.is_aggregate
        ]

    def mentions(self) -> Sequence[Mention]:
        found = [mention for symbol in self._wanted for mention in self._mentions_by(symbol)]
        return sorted(found, key=lambda mention: mention.start)

    def _is_wanted(self, symbol: Symbol) -> bool:
        """Returns False only if the request can do without the symbol's mentions."""
        if self._request.around is None:
            return True
        at, declared = self._request.around - symbol.base, symbol.declaration
        if at < 0:
            return False
        if isinstance(declared, d.Function):
            return not declared.body or at <= declared.body_start + len(declared.body)
        names = [declared.name]
        if isinstance(declared, d.Variable):
            names = [use.name for use in declared.uses]
        elif isinstance(declared, d.Aggregate) and declared.name.text:
            fields = _fields_in(self._resolver.inside(symbol).entries)
            if any(span.start <= self._request.around <= span.end for span, _ in fields):
                return True
        return any(name.start <= at <= name.end for name in names)

    def _walk(self, scope: Scope, *, as_written: bool) -> Iterator[Symbol]:
        """Yields every symbol. Unless `as_written`, a template's instances take its place."""
        instances = self._resolver.instances
        for symbol in symbols_in(scope.entries):
            yield symbol
            declared = symbol.declaration
            if isinstance(declared, d.Aggregate) and declared.name.text:
                yield from self._walk(self._resolver.inside(symbol), as_written=as_written)
            elif isinstance(declared, d.Template):
                made = [] if as_written else instances.complete(symbol)[: limits.INSTANTIATIONS]
                for each in made or [instances.generic(symbol)]:
                    yield from self._walk(each, as_written=as_written)

    def _instantiate(self) -> None:
        """Finds the instances that the file spells out, in declarations and in bodies."""
        templates = {
            each.name.encode() for each in self._symbols if isinstance(each.declaration, d.Template)
        }
        for symbol in self._symbols:
            declared = symbol.declaration
            if isinstance(declared, d.Alias):
                self._resolver.resolve([symbol])
            elif _is_compiled(symbol) and isinstance(declared, d.Function):
                self._functions.signature(symbol)
                if b"!" in declared.body and not templates.isdisjoint(words_in(declared.body)):
                    for reference in _references(declared):
                        self._resolver.evaluate(reference.term, symbol.scope)

    def _mentions_by(self, symbol: Symbol) -> Iterator[Mention]:
        declared = symbol.declaration
        if isinstance(declared, d.Function) and _is_compiled(symbol):
            yield from function_mentions(self._functions.signature(symbol))
            yield from self._uses(symbol, declared.uses, 0)
            yield from self._uses(symbol, _references(declared), declared.body_start)
        elif isinstance(declared, (d.Aggregate, d.Alias)) and declared.name.text:
            named = self._subject(self._resolver.resolve([symbol]))
            if named:
                yield Mention(*symbol.span()[1:], named, is_declaration=True)
            if isinstance(declared, d.Aggregate) and isinstance(named, NamedType):
                if isinstance(named.type, Record):
                    for span, end in _fields_in(self._resolver.inside(symbol).entries):
                        yield Mention(*span[1:], named, True, end)
        elif isinstance(declared, d.Variable):
            yield from self._uses(symbol, declared.uses, 0)

    def _uses(self, user: Symbol, uses: Sequence[d.Reference], start: int) -> Iterator[Mention]:
        for name, term in uses:
            if subject := self._subject(self._resolver.evaluate(term, user.scope)):
                yield Mention(user.base + start + name.start, user.base + start + name.end, subject)

    def _subject(self, entity: Entity) -> Subject | None:
        if isinstance(entity, DType) and entity.kind == "struct" and entity.symbol:
            layout = self._resolver.layouts.of(entity)
            if isinstance(layout, (Record, Unresolved)):
                return NamedType(entity.symbol.title, layout)
        # Which overload a call means would take the types of its arguments.
        if isinstance(entity, Symbol) and _is_compiled(entity):
            is_single = len(entity.scope.names[entity.name]) == 1
            if is_single and not entity.scope.source.is_standin:
                return self._functions.signature(entity)
        return None


def _fields_in(entries: list[Entry]) -> Iterator[tuple[Span, int]]:
    """Yields the name and the end of each field, those of anonymous members too."""
    for symbol in symbols_in(entries):
        declared = symbol.declaration
        if isinstance(declared, d.Variable) and not (declared.is_manifest or symbol.is_static):
            yield symbol.span(), symbol.base + declared.end
        yield from _fields_in(symbol.entries or [])


def _references(declared: d.Function) -> tuple[d.Reference, ...]:
    return references(declared.body, frozenset(formal.name.text for formal in declared.formals))


def _is_compiled(symbol: Symbol) -> bool:
    """Returns whether the symbol is a function with device code.

    Module constructors run on the host, and disabled functions and intrinsics have no code.
    """
    declared = symbol.declaration
    if not isinstance(declared, d.Function) or not symbol.attributes.words.isdisjoint(_NO_CODE):
        return False
    return declared.role == "function" or not symbol.is_static
