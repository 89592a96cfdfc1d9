"""What a D name or term can stand for."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from abi_lsp.languages.d import declarations as d
from gpu_abi.model.source import Span
from gpu_abi.model.types import Unresolved

CONST, IMMUTABLE, SHARED, INOUT = 1, 2, 4, 8
QUALIFIERS = {"const": CONST, "immutable": IMMUTABLE, "shared": SHARED, "inout": INOUT}
MAX_TYPE_DEPTH = 64
MAX_DEPTH = 80  # Of one resolution. Each level takes up to ten of Python's frames.
TOO_DEEP = Unresolved("its definition is nested too deeply")
_STATIC = frozenset(("static", "__gshared", "extern"))


@dataclass(eq=False, slots=True)
class DType:
    """Made only by `Types`, so that equal types are the same object."""

    kind: str  # A basic type's keyword, a term's form, `array`, `struct`, `enum` or `class`.
    qualifiers: int
    inner: DType | Unresolved | None
    count: int
    symbol: Symbol | None
    depth: int
    is_exact: bool  # Every part is known, so it can be told from every other type.


class Types:
    def __init__(self) -> None:
        self._known: dict[object, DType] = {}

    def make(
        self,
        kind: str,
        inner: DType | Unresolved | None = None,
        count: int = 0,
        symbol: Symbol | None = None,
        qualifiers: int = 0,
    ) -> DType:
        if kind == "array" and isinstance(inner, DType):
            qualifiers = inner.qualifiers
        key = (kind, qualifiers, inner, count, symbol)
        if (known := self._known.get(key)) is None:
            depth = inner.depth + 1 if isinstance(inner, DType) else 0
            is_exact = inner.is_exact if isinstance(inner, DType) else inner is None
            if symbol:
                depth, is_exact = symbol.scope.depth, _is_exact(symbol)
            is_exact = is_exact and kind not in ("function", "delegate", "associative")
            known = DType(kind, qualifiers, inner, count, symbol, depth, is_exact)
            self._known[key] = known
        return known

    def qualified(self, type_: DType, added: int) -> DType:
        """Returns the type with qualifiers added through its pointers and arrays.

        `immutable` absorbs the others.
        """
        if not added:
            return type_
        combined = type_.qualifiers | added
        inner = type_.inner
        if isinstance(inner, DType) and type_.kind != "vector":
            inner = self.qualified(inner, added)
        combined = IMMUTABLE if combined & IMMUTABLE else combined
        return self.make(type_.kind, inner, type_.count, type_.symbol, combined)


class Constant(NamedTuple):
    value: int
    type: DType


class KernelMark(NamedTuple):
    """The result of calling `ldc.dcompute.kernel`."""

    work_group: tuple[int, ...] | None


class Package(NamedTuple):
    """The start of a dotted module name."""

    path: tuple[str, ...]


@dataclass(frozen=True)
class UnknownSequence(Unresolved):
    """Stands for any number of types, so not even `ref` makes it one pointer."""


@dataclass(eq=False, slots=True)
class Symbol:
    declaration: d.Named
    base: int  # Where the declaration's piece starts in the file.
    attributes: d.Attributes
    scope: Scope
    doubt: Unresolved | None = None  # Set under a condition that could not be decided.
    entity: Entity | None = None
    inside: Scope | None = None  # The members, once they are needed.
    entries: list[Entry] | None = None  # Of an anonymous struct or union.

    @property
    def name(self) -> str:
        return self.declaration.name.text

    @property
    def is_static(self) -> bool:
        return not self.attributes.words.isdisjoint(_STATIC)

    @property
    def qualifiers(self) -> int:
        """Its own qualifiers, and those that an enclosing `const struct` passes on."""
        words, owner = self.attributes.words, self.scope.owner
        if owner and self.scope.is_aggregate and not isinstance(self.declaration, d.Aggregate):
            words |= owner.attributes.words
        bits = sum(QUALIFIERS.get(word, 0) for word in words)
        return IMMUTABLE if bits & IMMUTABLE else bits

    @property
    def title(self) -> str:
        """Its name, with the template's arguments if it is the template's eponymous member."""
        return self.scope.title if self.is_eponymous else self.name

    @property
    def is_eponymous(self) -> bool:
        return bool(self.scope.arguments is not None and self.scope.name == self.name)

    @property
    def prefix(self) -> str:
        """The enclosing structs and templates, each followed by a dot."""
        if not self.scope.parent:
            return ""
        scopes = self.scope.enclosing()
        if self.is_eponymous:
            next(scopes)
        shown = [
            s for s in scopes if s.owner and not (s.arguments is None and s.owner.is_eponymous)
        ]
        return "".join(f"{scope.title}." for scope in reversed(shown))

    def span(self, name: d.Name | None = None) -> Span:
        name = name or self.declaration.name
        return Span(self.scope.source.path, self.base + name.start, self.base + name.end)


# A list holds what a `static if` declares, in its place among the other members.
Entry: TypeAlias = "Symbol | list[Entry]"


@dataclass(eq=False, slots=True)
class Source:
    path: str
    name: tuple[str, ...]
    is_standin: bool = False
    attribute_text: str = ""
    versions: dict[str, Unresolved | None] = field(default_factory=dict)  # Each with its doubt.


class Imported(NamedTuple):
    path: tuple[str, ...]
    is_public: bool
    doubt: Unresolved | None


@dataclass(eq=False, slots=True)
class Scope:
    """A module, an aggregate, an enumeration or a template's instance."""

    source: Source
    parent: Scope | None = None
    owner: Symbol | None = None
    arguments: tuple[Entity, ...] | None = None  # Set for an instance.
    title: str = ""
    depth: int = 0
    is_generic: bool = False  # A template's body, with its parameters unbound.
    unreadable: str = ""  # What may declare further names here.
    names: dict[str, list[Symbol]] = field(default_factory=dict)
    imports: list[Imported] = field(default_factory=list)
    packages: set[str] = field(default_factory=set)  # The first part of each imported name.
    entries: list[Entry] = field(default_factory=list)
    evaluated: dict[str, Entity] = field(default_factory=dict)  # By spelling.

    @property
    def name(self) -> str:
        return self.owner.name if self.owner else ""

    @property
    def is_aggregate(self) -> bool:
        return self.owner is not None and isinstance(self.owner.declaration, d.Aggregate)

    def enclosing(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent


# A `Symbol` is a function, a template or a variable; a `str` is a string's value.
Entity: TypeAlias = DType | Constant | str | Symbol | Scope | Package | KernelMark | Unresolved


def symbols_in(entries: list[Entry]) -> list[Symbol]:
    symbols = []
    for entry in entries:
        if isinstance(entry, Symbol):
            symbols.append(entry)
        else:
            symbols += symbols_in(entry)
    return symbols


def describe(entity: Entity | None) -> str:
    match entity:
        case DType():
            text = _describe_unqualified(entity)
            for word, bit in QUALIFIERS.items():
                text = f"{word}({text})" if entity.qualifiers & bit else text
            return text
        case Constant():
            return _describe_constant(entity)
        case str():
            return f'"{entity}"'
        case Symbol() | Scope():
            return entity.title
        case _:
            return "?"


def _is_exact(symbol: Symbol) -> bool:
    if not symbol.scope.parent:
        return True
    scopes = list(symbol.scope.enclosing())
    arguments = [each for scope in scopes for each in scope.arguments or ()]
    return not any(scope.is_generic for scope in scopes) and all(
        each.is_exact if isinstance(each, DType) else isinstance(each, (Constant, str))
        for each in arguments
    )


def _describe_constant(constant: Constant) -> str:
    enumeration = constant.type.symbol
    members = enumeration.inside.names if enumeration and enumeration.inside else {}
    for name, (member, *_) in members.items():
        if member.entity == constant:
            return f"{member.scope.name}.{name}"
    is_bool = constant.type.kind == "bool"
    return str(bool(constant.value)).lower() if is_bool else str(constant.value)


def _describe_unqualified(type_: DType) -> str:
    if type_.symbol:
        return type_.symbol.title
    if type_.inner is None:
        return type_.kind
    inner = describe(type_.inner)
    suffixes = {"pointer": "*", "slice": "[]", "array": f"[{type_.count}]"}
    return inner + suffixes[type_.kind] if type_.kind in suffixes else f"__vector({inner})"
