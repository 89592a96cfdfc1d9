"""D's declarations as plain data.

Offsets count from the start of the piece that a declaration was parsed from, so the data stays
valid wherever an edit moves that piece.
"""

from typing import NamedTuple, TypeAlias

from abi_lsp.languages.d.terms import Term

DEFAULT_ALIGN = Term("opaque", "the default alignment")


class Name(NamedTuple):
    text: str
    start: int
    end: int


class Reference(NamedTuple):
    name: Name
    term: Term  # The name, or the instance that it starts.


class Mark(NamedTuple):
    """A user-defined attribute, such as `@kernel()`."""

    term: Term
    start: int
    end: int


class Attributes(NamedTuple):
    words: frozenset[str] = frozenset()  # `static`, `const`, `@nogc` and the like.
    linkage: str = ""
    visibility: str = ""
    trust: str = ""
    align: Term | None = None
    mangle: Term | None = None
    marks: tuple[Mark, ...] = ()

    def within(self, outer: "Attributes", base: int) -> "Attributes":
        """Returns these attributes merged into the outer ones, over which they win.

        `base` makes the offsets of the marks absolute.
        """
        marks = [Mark(term, base + start, base + end) for term, start, end in self.marks]
        return Attributes(
            self.words | outer.words,
            self.linkage or outer.linkage,
            self.visibility or outer.visibility,
            self.trust or outer.trust,
            self.align or outer.align,
            self.mangle or outer.mangle,
            (*outer.marks, *marks),
        )


NO_ATTRIBUTES = Attributes()


class Group(NamedTuple):
    attributes: Attributes
    members: "Members"
    is_open: bool = False  # It ends in a colon, and so takes in the rest of the scope.


class Conditional(NamedTuple):
    keyword: str  # `version`, `debug` or `static if`.
    test: Term
    then: Group
    otherwise: Group
    spelling: str


class VersionSpecification(NamedTuple):
    identifier: str


class ModuleHeader(NamedTuple):
    path: tuple[str, ...]
    attribute_text: str


class Import(NamedTuple):
    path: tuple[str, ...]
    rename: str
    bindings: tuple[tuple[str, str], ...]  # The name here, and the name there.


class Variable(NamedTuple):
    """A field, a global or a manifest constant."""

    name: Name
    type: Term | None
    spelling: str
    value: Term | None
    is_manifest: bool = False
    is_bit_field: bool = False
    uses: tuple[Reference, ...] = ()  # In its type.
    end: int = 0  # After its `;` or `,`.


class Alias(NamedTuple):
    name: Name
    target: Term


class Enumeration(NamedTuple):
    name: Name  # Empty if the members belong to the enclosing scope.
    base: Term | None
    members: tuple[Variable, ...]


class Aggregate(NamedTuple):
    name: Name  # Empty if anonymous.
    keyword: str
    members: "Members | None"  # None if it is only declared.


class Formal(NamedTuple):
    """A function's parameter."""

    name: Name
    type: Term
    spelling: str
    words: tuple[str, ...]
    has_default: bool


class Function(NamedTuple):
    name: Name
    role: str  # `function`, `constructor`, `destructor` or `postblit`.
    result: Term | None  # None if it is inferred.
    result_spelling: str
    formals: tuple[Formal, ...]
    variadic: str  # `typesafe` for `T[] a...`, `open` for a bare `...`, or empty.
    body: bytes
    body_start: int
    uses: tuple[Reference, ...]  # In the types of its parameters and result.


class TemplateFormal(NamedTuple):
    name: str
    kind: str  # `type`, `value`, `alias` or `sequence`.
    type: Term | None
    specialization: Term | None
    default: Term | None


class Template(NamedTuple):
    """Also the short forms, such as `struct S(T)`, which have one member of the same name."""

    name: Name
    formals: tuple[TemplateFormal, ...]
    members: "Members"


class Unreadable(NamedTuple):
    """A mixin or a syntax error, which may declare anything."""

    name: Name  # What it seems to declare.
    cause: str
    is_error: bool = False


Named: TypeAlias = Variable | Alias | Enumeration | Aggregate | Function | Template | Unreadable
Declaration: TypeAlias = Named | Group | Conditional | VersionSpecification | ModuleHeader | Import
# Each with the offset of its piece from that of the enclosing declaration.
Members: TypeAlias = tuple[tuple[int, Declaration], ...]
