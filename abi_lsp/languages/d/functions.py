"""Makes the signature of a D function."""

import re
from functools import cache, cached_property

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d import expressions
from abi_lsp.languages.d.entities import (
    CONST,
    DType,
    Entity,
    KernelMark,
    Scope,
    Symbol,
    UnknownSequence,
)
from abi_lsp.languages.d.mangling import FunctionType, mangle
from abi_lsp.languages.d.overlooked_copies import overlooked_causes
from abi_lsp.languages.d.resolver import Resolver
from abi_lsp.languages.d.terms import Term
from gpu_abi.layout.d.types import FunctionFacts, Pair, SpacedPointer, non_pod_cause
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Compiler, Toolchain
from gpu_abi.model.types import Array, Float, Integer, Pointer, Record, Type, Unresolved

_INTERNAL_NAMES = {"constructor": "__ctor", "destructor": "__dtor", "postblit": "__postblit"}
_MAY_RETURN_A_VALUE = re.compile(rb"\breturn\b(?!\s*;)|\bmixin\b|\bassert\b|\bthrow\b|\A=>|\A;")
_VARIADIC = Unresolved("LDC cannot compile a variadic function for a GPU")
_AUTO_REF = Unresolved("`auto ref` depends on the argument of each call", is_dependent=True)
_PREVIEW_IN = Unresolved("with `-preview=in` the host's ABI decides whether `in` means `ref`")
_INFERRED = Unresolved(
    "the return type is inferred from the body", "Write the type out", is_reported=False
)
_INFERRED_PER_INSTANCE = Unresolved(_INFERRED.cause, is_dependent=True)


class FunctionReader:
    def __init__(self, resolver: Resolver, toolchain: Toolchain) -> None:
        self._resolver = resolver
        self._layouts = resolver.layouts
        self._is_old = toolchain.compiler is Compiler.LDC_1_30
        self.signature = cache(self._read)
        self._mark = cache(self._read_mark)

    def _read(self, symbol: Symbol) -> Signature:
        declared, scope = symbol.declaration, symbol.scope
        assert isinstance(declared, d.Function)
        scopes = list(scope.enclosing())
        is_instance = any(each.arguments is not None for each in scopes)
        owner = _owner_of_this(symbol, scopes)
        types = [self._formal_type(formal, scope) for formal in declared.formals]
        parameters = [
            Parameter(f.name.text, self._passed(f, type_), f.spelling, symbol.span(f.name))
            for f, type_ in zip(declared.formals, types, strict=True)
        ]
        if owner:
            this = Parameter("this", self._layouts.reference, f"ref {owner.title}", symbol.span())
            parameters.insert(0, this._replace(is_this=True))
        if declared.variadic == "open":
            parameters.append(Parameter("...", _VARIADIC, "...", symbol.span()))
        result = self._result_type(symbol, declared, owner)
        mark, bare = self._kernel_mark(symbol)
        if mark and not owner:
            parameters[: len(types)] = map(self._with_pointee, parameters, types)
        if obstacle := self._resolver.obstacle:
            parameters = [each._replace(type=obstacle) for each in parameters]
        facts = FunctionFacts(
            bare,
            mark.work_group if mark else None,
            not is_instance and "hostAndDevice" in scope.source.attribute_text,
            self._resolver.build.configuration,
        )
        return Signature(
            symbol.title,
            Language.D,
            mark is not None,
            tuple(parameters),
            self._result(symbol, declared, result),
            self._symbol(symbol, declared, types, result, owner, is_instance=is_instance),
            span=symbol.span(),
            scope=symbol.prefix,
            is_template=is_instance and any(each.is_generic for each in scopes),
            details=facts,
            template_arguments=symbol.title.removeprefix(symbol.name),
            is_in_template=any(s.arguments is not None for s in scopes[symbol.is_eponymous :]),
        )

    def _formal_type(self, formal: d.Formal, scope: Scope) -> DType | Unresolved:
        type_ = self._resolver.type_of(formal.type, formal.spelling, scope)
        if "in" in formal.words and isinstance(type_, DType):
            return self._resolver.types.qualified(type_, CONST)
        return type_

    def _passed(self, formal: d.Formal, type_: DType | Unresolved) -> Type | Unresolved:
        words = formal.words
        if not words or isinstance(type_, UnknownSequence):
            return self._by_value(type_)
        if "lazy" in words:
            return self._layouts.delegate
        if "ref" in words or "out" in words:
            return _AUTO_REF if "auto" in words else self._layouts.reference
        layout = self._by_value(type_)
        if "in" in words and any(way.previews_in for way in self._resolver.build.ways):
            is_small = isinstance(layout, (Integer, Float, Pointer, Pair))
            return layout if is_small or isinstance(layout, Unresolved) else _PREVIEW_IN
        return layout

    def _with_pointee(self, parameter: Parameter, type_: DType | Unresolved) -> Parameter:
        if not isinstance(type_, DType) or not isinstance(parameter.type, Pointer):
            return parameter
        target: Entity | None = type_.inner
        if isinstance(parameter.type, SpacedPointer) and type_.symbol:
            *_, target = type_.symbol.scope.arguments or (None,)
        if isinstance(target, DType) and target.kind == "struct":
            if isinstance(record := self._layouts.of(target), Record):
                return parameter._replace(pointee=record)
        return parameter

    def _by_value(self, type_: DType | Unresolved) -> Type | Unresolved:
        if isinstance(type_, DType) and type_.kind == "void":
            return Unresolved("a parameter cannot be `void`")
        layout = self._layouts.of(type_)
        if isinstance(layout, (Record, Array)) and layout.size and not self._is_old:
            cause = non_pod_cause(layout)
            if cause in self._layouts.copy_constructor_causes and cause in self._overlooked_causes:
                return Unresolved(f"{cause}, which LDC may overlook as another struct holds it")
        return layout

    @cached_property
    def _overlooked_causes(self) -> set[str]:
        return overlooked_causes(self._resolver)

    def _result_type(
        self, symbol: Symbol, declared: d.Function, owner: Symbol | None
    ) -> DType | Unresolved:
        resolver = self._resolver
        if declared.result:
            return resolver.type_of(declared.result, declared.result_spelling, symbol.scope)
        if declared.role == "constructor" and owner:
            built = resolver.types.make("struct", symbol=owner)
            return resolver.types.qualified(built, symbol.qualifiers)
        if declared.role == "function" and _MAY_RETURN_A_VALUE.search(declared.body):
            return _inferred(symbol)
        return resolver.types.make("void")

    def _result(
        self, symbol: Symbol, declared: d.Function, type_: DType | Unresolved
    ) -> Parameter | None:
        if isinstance(type_, DType) and type_.kind in ("void", "noreturn"):
            return None
        words, spelling = symbol.attributes.words, declared.result_spelling
        if declared.role == "constructor":
            return Parameter("", self._layouts.reference, "ref typeof(this)", symbol.span())
        if "ref" not in words:
            return Parameter("", self._layouts.of(type_), spelling, symbol.span())
        # An inferred type may turn out to be `void`, and `auto ref` to be a value.
        is_certain = declared.result and "auto" not in words
        layout = self._layouts.reference if is_certain else _inferred(symbol)
        return Parameter("", layout, f"ref {spelling}", symbol.span())

    def _symbol(
        self,
        symbol: Symbol,
        declared: d.Function,
        types: list[DType | Unresolved],
        result: DType | Unresolved,
        owner: Symbol | None,
        *,
        is_instance: bool,
    ) -> str | None:
        attributes = symbol.attributes
        if attributes.mangle:
            given = self._resolver.evaluate(attributes.mangle, symbol.scope)
            return given if isinstance(given, str) and given else None
        if attributes.linkage == "C" and not symbol.scope.parent:
            return symbol.name
        # The compiler infers such a function's attributes from its body, and mangles them.
        is_inferred = is_instance or (declared.role == "function" and not declared.result)
        if is_inferred or declared.variadic == "open" or symbol.name == "main":
            return None
        if declared.role == "constructor":
            attributes = attributes._replace(words=attributes.words | {"ref"})
        elif declared.role != "function" and attributes.linkage not in ("", "D"):
            return None
        this = symbol.qualifiers if owner else None
        parameters = [(f.words, type_) for f, type_ in zip(declared.formals, types, strict=True)]
        type_ = FunctionType(attributes, this, parameters, bool(declared.variadic), result)
        return mangle(symbol, _INTERNAL_NAMES.get(declared.role, symbol.name), type_)

    def _kernel_mark(self, symbol: Symbol) -> tuple[KernelMark | None, Span | None]:
        """Returns the function's `@kernel()` mark, or else the place of a bare `@kernel`."""
        bare = None
        for term, start, end in symbol.attributes.marks:
            mark, is_bare = self._mark(term, symbol.scope)
            if mark or (is_bare and self._is_old):
                return mark or KernelMark(None), None
            bare = Span(symbol.scope.source.path, start, end) if is_bare else bare
        return None, bare

    def _read_mark(self, term: Term, scope: Scope) -> tuple[KernelMark | None, bool]:
        entity = self._resolver.evaluate(term, scope)
        if isinstance(entity, KernelMark):
            return entity, False
        head = term.parts[0] if term.form == "call" else term
        # `ldc.dcompute` may be imported through a module that was not found.
        if head.word == "kernel" and isinstance(self._resolver.evaluate(head, scope), Unresolved):
            if head is term:
                return None, True
            return expressions.kernel_mark(self._resolver, term.parts[1:], scope), False
        return None, expressions.is_kernel_function(entity)


def _owner_of_this(symbol: Symbol, scopes: list[Scope]) -> Symbol | None:
    nearest = next(each for each in scopes if each.arguments is None)
    return nearest.owner if nearest.is_aggregate and not symbol.is_static else None


def _inferred(symbol: Symbol) -> Unresolved:
    is_generic = any(scope.is_generic for scope in symbol.scope.enclosing())
    return _INFERRED_PER_INSTANCE if is_generic else _INFERRED
