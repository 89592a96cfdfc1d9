"""From D's types to the classifier's, laid out as the host's compiler does."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from abi_lsp.languages.d import declarations as d
from abi_lsp.languages.d import expressions
from abi_lsp.languages.d.entities import (
    MAX_DEPTH,
    MAX_TYPE_DEPTH,
    TOO_DEEP,
    Constant,
    DType,
    Symbol,
    describe,
    symbols_in,
)
from abi_lsp.languages.d.integers import WIDTHS
from abi_lsp.languages.d.modules import DCOMPUTE
from gpu_abi.layout.d import structs as d_structs
from gpu_abi.layout.d import types as d_types
from gpu_abi.layout.d.structs import Body
from gpu_abi.model import types
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Space, Type, Unresolved

if TYPE_CHECKING:
    from abi_lsp.languages.d.resolver import Resolver

_SPACES = (Space.PRIVATE, Space.GLOBAL, Space.LOCAL, Space.CONSTANT, Space.GENERIC)
_MAX_BYTES = (1 << 32) - 1
_MAX_ALIGN = 1 << 15
_ODD_VECTOR = Unresolved("it holds a vector whose size D and LLVM disagree on")
_REFUSED = {
    "class": "DCompute code cannot use classes",
    "associative": "DCompute code cannot use associative arrays",
    "real": "`real` is the host's extended type, which GPUs do not have",
}


class _UnknownLayout(Exception):
    def __init__(self, why: Unresolved | str) -> None:
        self.why = Unresolved(why) if isinstance(why, str) else why


class Layouts:
    def __init__(self, resolver: Resolver, toolchain: Toolchain) -> None:
        self._resolver = resolver
        self._word = toolchain.target.pointer_size
        self._max_scalar_align = d_structs.max_scalar_align(toolchain)
        self._is_windows = toolchain.has_windows_host
        self._known: dict[DType | Symbol, Type | Unresolved] = {}
        self._nesting: dict[int, int] = {}  # By the identity of a record or an array.
        self._field_aligns: dict[int, int] = {}  # By the identity of a struct.
        self.copy_constructor_causes: set[str] = set()  # Among the values of `non_pod_cause`.
        self.reference = types.Pointer(self._word, self._word, is_reference=True)
        self.delegate = d_types.delegate(self._word)

    def of(self, type_: DType | Unresolved) -> Type | Unresolved:
        if isinstance(type_, Unresolved):
            return type_
        if self._resolver.obstacle:
            return self._resolver.obstacle
        key = type_.symbol or type_
        if (known := self._known.get(key)) is not None:
            return known
        if self._resolver.depth > MAX_DEPTH:
            return TOO_DEEP
        self._known[key] = Unresolved(f"`{describe(type_)}` contains itself")
        self._resolver.depth += 1
        try:
            known = self._lay_out(type_)
        except _UnknownLayout as unknown:
            known = unknown.why
        self._resolver.depth -= 1
        self._known[key] = known
        return known

    def structs(self) -> list[d_types.Struct]:
        """Returns the structs that have been laid out so far."""
        return [each for each in self._known.values() if isinstance(each, d_types.Struct)]

    def _required(self, type_: DType | Unresolved | None) -> Type:
        assert type_ is not None
        layout = self.of(type_)
        if isinstance(layout, Unresolved):
            raise _UnknownLayout(layout)
        if layout.align.bit_count() != 1:
            raise _UnknownLayout(_ODD_VECTOR)
        return layout

    def _lay_out(self, type_: DType) -> Type | Unresolved:
        match kind := type_.kind:
            case "struct" if type_.symbol:
                return self._struct(type_.symbol)
            case "enum" if type_.symbol:
                base = self._enumeration(self._required(self._resolver.underlying(type_)))
                is_integer = isinstance(base, types.Integer)
                return replace(base, enumerators=self._values(type_.symbol)) if is_integer else base
            case "array":
                element = self._required(type_.inner)
                size = _checked_size(element.size * type_.count)
                array = types.Array(size, d_types.call_align(element), element, type_.count)
                self._note_nesting(array, [element])
                return array
            case "vector":
                return _vector(self._required(type_.inner))
            case "pointer" | "function" | "typeof(null)":
                return types.Pointer(self._word, self._word)
            case "slice":
                return d_types.slice_of(self._word)
            case "delegate":
                return self.delegate
            case "float":
                return types.Float(4, 4, "float")
            case "double" | "real" if kind == "double" or self._is_windows:
                return types.Float(8, self._max_scalar_align, "double")
            case "bool":
                return types.Integer(1, 1, 1, False, types.IntegerKind.BOOL)
            case "void":  # As an array's element it is a byte.
                return types.Integer(1, 1, 8, False)
            case _ if kind in WIDTHS:
                bits, signed = WIDTHS[kind]
                return types.Integer(
                    bits // 8, min(bits // 8, self._max_scalar_align), bits, signed
                )
        return Unresolved(_REFUSED.get(kind, f"`{kind}` is not modelled"))

    def _struct(self, symbol: Symbol) -> Type | Unresolved:
        declared, source = symbol.declaration, symbol.scope.source
        assert isinstance(declared, d.Aggregate)
        qualified_name = f"{'.'.join(source.name)}.{symbol.prefix}{symbol.title}"
        if source.name == DCOMPUTE and symbol.name == "Pointer":
            return self._spaced_pointer(symbol, qualified_name)
        if declared.members is None:
            return Unresolved(f"`{symbol.name}` is declared without a body")
        symbols = symbols_in(self._resolver.inside(symbol).entries)
        body = self._body(symbols, symbol, declared)
        # C leaves the size of an empty struct to the compiler, and D follows the host's.
        empty_size = 4 * self._is_windows if symbol.attributes.linkage == "C" else 1
        size, align = d_structs.size_and_align(body, self._given_align(symbol), empty_size)
        struct = d_types.Struct(
            _checked_size(size),
            align,
            symbol.title,
            body.fields,
            keyword=declared.keyword,
            span=None if source.is_standin else symbol.span(),
            bare_name=symbol.name,
            is_instance=any(each.arguments is not None for each in symbol.scope.enclosing()),
            non_pod_cause=self._non_pod_cause(symbol, symbols, body),
            qualified_name=qualified_name,
        )
        self._note_nesting(struct, [field.type for field in body.fields])
        self._field_aligns[id(struct)] = body.align if body.end else 1
        return struct

    def _values(self, enumeration: Symbol) -> types.Enumerators:
        """Returns those of its members, or none unless all are known."""
        members = self._resolver.inside(enumeration).names
        found = {name: self._resolver.resolve(symbols) for name, symbols in members.items()}
        known = tuple((n, each.value) for n, each in found.items() if isinstance(each, Constant))
        return known if len(known) == len(found) else ()

    def _enumeration(self, base: Type) -> Type:
        """Returns the base type, except that calls and arrays ignore a struct's `align` in it."""
        copy: Type
        if isinstance(base, types.Array):
            copy = replace(base, element=self._enumeration(base.element))
        elif isinstance(base, d_types.Struct) and id(base) in self._field_aligns:
            copy = replace(base, call_align=self._field_aligns[id(base)])
        else:
            return base
        self._nesting[id(copy)] = self._nesting.get(id(base), 0)
        return copy

    def _spaced_pointer(self, symbol: Symbol, name: str) -> Type | Unresolved:
        space = next(iter(symbol.scope.arguments or ()), None)
        if isinstance(space, Constant) and space.value < len(_SPACES):
            return d_types.SpacedPointer(
                self._word, self._word, _SPACES[space.value], qualified_name=name
            )
        return space if isinstance(space, Unresolved) else Unresolved("no such address space")

    def _body(self, symbols: list[Symbol], owner: Symbol, declared: d.Aggregate) -> Body:
        members = self._members(symbols, owner)
        return d_structs.place_members(members, is_union=declared.keyword == "union")

    def _members(self, symbols: list[Symbol], owner: Symbol) -> Iterator[types.Field]:
        for symbol in symbols:
            declared = symbol.declaration
            if isinstance(declared, d.Unreadable):
                raise _UnknownLayout(f"`{owner.name}` has {declared.cause} in it")
            if isinstance(declared, d.Variable) and not (declared.is_manifest or symbol.is_static):
                yield self._field(symbol, declared)
            elif isinstance(declared, d.Aggregate) and symbol.entries is not None:
                body = self._body(symbols_in(symbol.entries), owner, declared)
                if not body.fields:
                    # The compiler then continues after all that came before, even in a union.
                    raise _UnknownLayout(f"`{owner.name}` has an empty anonymous member")
                record = d_structs.anonymous_record(body, declared.keyword)
                self._note_nesting(record, [each.type for each in body.fields])
                yield types.Field("", record, 0, align=self._given_align(symbol) or 0)

    def _field(self, symbol: Symbol, declared: d.Variable) -> types.Field:
        if symbol.doubt:
            raise _UnknownLayout(symbol.doubt)
        if declared.is_bit_field:
            raise _UnknownLayout("D's bit-fields are not modelled")
        type_ = self._required(self._resolver.variable_type(symbol))
        span = None if symbol.scope.source.is_standin else symbol.span(declared.name)
        align = self._given_align(symbol) or 0
        return types.Field(declared.name.text, type_, 0, declared.spelling, span=span, align=align)

    def _given_align(self, symbol: Symbol) -> int | None:
        term = symbol.attributes.align
        if term is None or term is d.DEFAULT_ALIGN:
            return None
        align = expressions.number(self._resolver, self._resolver.evaluate(term, symbol.scope))
        if isinstance(align, Unresolved):
            raise _UnknownLayout(align)
        if align.value.bit_count() != 1 or not 0 < align.value <= _MAX_ALIGN:
            raise _UnknownLayout(f"`align({align.value})` is not a valid alignment")
        return align.value

    def _non_pod_cause(self, struct: Symbol, symbols: list[Symbol], body: Body) -> str:
        for symbol in symbols:
            declared = symbol.declaration
            if not isinstance(declared, d.Function) or declared.role == "function":
                continue
            if declared.role != "constructor":
                role = "" if symbol.is_static and declared.role == "destructor" else declared.role
            else:
                role = "copy constructor" if self._copies(struct, symbol, declared) else ""
            if role and symbol.doubt:
                raise _UnknownLayout(symbol.doubt)
            if role:
                cause = f"`{struct.name}` has a {role}"
                if declared.role == "constructor":
                    self.copy_constructor_causes.add(cause)
                return cause
        return d_types.non_pod_cause_among(body.fields)

    def _copies(self, struct: Symbol, constructor: Symbol, declared: d.Function) -> bool:
        first, *others = declared.formals or (None,)
        if not first or "ref" not in first.words or not all(each.has_default for each in others):
            return False
        type_ = self._resolver.type_of(first.type, first.spelling, constructor.scope)
        if isinstance(type_, Unresolved):
            raise _UnknownLayout(type_)
        return type_.symbol is struct

    def _note_nesting(self, outer: Type, parts: list[Type]) -> None:
        """Records the type's depth, and refuses one too deep for later stages to recurse into."""
        nesting = 1 + max([0, *[self._nesting.get(id(part), 0) for part in parts]])
        if nesting > MAX_TYPE_DEPTH:
            raise _UnknownLayout(TOO_DEEP)
        self._nesting[id(outer)] = nesting


def _vector(array: Type) -> Type | Unresolved:
    if isinstance(array, types.Array) and isinstance(array.element, (types.Integer, types.Float)):
        if array.count:
            return types.Vector(array.size, array.size, array.element, array.count)
    return Unresolved("a vector needs a static array of numbers")


def _checked_size(size: int) -> int:
    if size > _MAX_BYTES:
        raise _UnknownLayout("it is larger than D allows")
    return size
