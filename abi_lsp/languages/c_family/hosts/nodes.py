"""A parsed file as the interpreter sees it: nodes and types that remember what they were asked."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.hosts import literals
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import (
    EXPLICIT_CASTS,
    CursorKind,
    TypeKind,
    UnaryOperator,
)
from abi_lsp.languages.c_family.libclang.templates import template_arguments
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.declarations import Declarations, identity
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.source.texts import Text
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span

WRAPPERS = frozenset({CursorKind.IMPLICIT, CursorKind.PARENTHESES})
_SIZED = frozenset(
    {*range(TypeKind.BOOL, TypeKind.NULLPTR + 1), TypeKind.HALF, TypeKind.FLOAT16, TypeKind.COMPLEX}
    | {TypeKind.POINTER, TypeKind.RECORD, TypeKind.ENUM, TypeKind.VECTOR, TypeKind.EXT_VECTOR}
)
_PASS_MARKS = (b"__CUDA_ARCH__", b"__HIP_DEVICE_COMPILE__", b"__AMDGCN", b"__gfx", b"long double")
CASTS = WRAPPERS | EXPLICIT_CASTS
_USES = frozenset(
    {CursorKind.CALL, CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.FIELD_REF}
)


class Source:
    """One file's parse."""

    def __init__(
        self,
        path: str,
        parsed: Parsed,
        damage: Damage,
        types: TypeReader,
        declarations: Declarations,
        kernel_of: Callable[[cx.Cursor], Signature | None] | None = None,
    ) -> None:
        """`kernel_of` gives the signatures of GPU code."""
        self.is_gpu_code = kernel_of is not None
        self.path, self.parsed, self.unit = path, parsed, parsed.unit
        self.damage, self.types, self.kernel_of = damage, types, kernel_of or (lambda _: None)
        self._declarations = declarations
        self._entities: dict[int, Entity] = {}
        self._types: dict[int, CType] = {}
        self._macros: dict[bytes, tuple[str, bytes, list[lexer.Token]]] = {}
        self._skipped: dict[str, list[Span]] = {}

    @cached_property
    def functions(self) -> list[Entity]:
        """Those that the file defines, with its templates' instantiations."""
        defined = filter(cx.is_definition, self._declarations.functions)
        return list(dict.fromkeys(map(self.entity, defined)))

    @cached_property
    def variables(self) -> list[Entity]:
        """Its global variables, and its fields."""
        wanted = (CursorKind.VARIABLE, CursorKind.FIELD)
        return [self.entity(each) for each in self._declarations.others if each.kind in wanted]

    @cached_property
    def is_pass_dependent(self) -> bool:
        """Whether this is a device's pass, and the project's own code may differ in the host's."""
        paths = (self.path, *(p for p in self.parsed.headers if not self.parsed.is_library(p)))
        return self.parsed.is_device_pass and any(
            mark in self.unit.text(path) for path in paths for mark in _PASS_MARKS
        )

    def only_function(self, name: str, count: int) -> Entity | None:
        """Returns the one of that name whose declaration has an error, if it takes that many."""
        found = self._invalid_functions.get(name, ())
        return found[0] if len(found) == 1 and len(found[0].parameters) == count else None

    @cached_property
    def _invalid_functions(self) -> dict[str, list[Entity]]:
        found: dict[str, list[Entity]] = {}
        for each in self.functions:
            if each.kind == CursorKind.FUNCTION and cx.is_invalid(each.cursor):
                found.setdefault(each.name, []).append(each)
        return found

    def entity(self, declaration: cx.Cursor) -> Entity:
        if (known := self._entities.get(declaration.node)) is None:
            key = identity(declaration) or declaration.node
            known = self._entities.get(key) or Entity(declaration, self)
            self._entities[key] = self._entities[declaration.node] = known
        return known

    def type(self, written: cx.Type) -> CType:
        if (known := self._types.get(written.node)) is None:
            known = self._types[written.node] = CType(written, self)
        return known

    def doubtful_gaps(self, path: str) -> list[Span]:
        """Returns the switched-off ranges that the real build may have."""
        if path not in self._skipped:
            skipped = self.parsed.skipped_in(path) if self.damage.exists else []
            inner = (each._replace(start=(each.start + each.end) // 2) for each in skipped)
            pairs = zip(skipped, inner, strict=True)
            self._skipped[path] = [s for s, at in pairs if self.damage.conditional_cause(at)]
        return self._skipped[path]

    def macro_body(self, name: bytes) -> tuple[str, bytes, list[lexer.Token]] | None:
        if name in self.parsed.macros and name not in self._macros:
            span = self.parsed.macros.span(name)
            text = self.unit.text(span.path)
            self._macros[name] = span.path, text, list(lexer.tokens(text, span.start, span.end))[1:]
        return self._macros.get(name)


class CType:
    def __init__(self, written: cx.Type, source: Source) -> None:
        self.written, self.source = written, source
        self.canonical = cx.canonical(written)
        self.kind = kind = self.canonical.kind
        self.is_array = kind in kinds.ANY_ARRAY_TYPES
        self.is_reference = kind in kinds.REFERENCE_TYPES
        self.is_integer = TypeKind.BOOL <= kind <= TypeKind.INT128 or kind == TypeKind.ENUM

    @cached_property
    def size(self) -> int:
        """Negative if it has none. libclang crashes if it is asked for an overload set's."""
        has_one = self.kind in _SIZED or (self.kind == TypeKind.ARRAY and self.inner.size >= 0)
        return cx.size_of(self.canonical) if has_one else -1

    @cached_property
    def bare(self) -> int:
        """The same for all the ways to write and to qualify the type."""
        return cx.unqualified(self.canonical).node

    @cached_property
    def inner(self) -> CType:
        """Its element, or what it points or refers to."""
        step = cx.element if self.is_array else cx.pointee
        written = step(self.written)
        return self.source.type(written if written.node else step(self.canonical))

    @cached_property
    def is_const(self) -> bool:
        return bool(self.canonical.node and cx.is_const(self.canonical))

    @cached_property
    def record(self) -> Entity | None:
        is_record = self.kind == TypeKind.RECORD
        return self.source.entity(cx.declaration_of(self.canonical)) if is_record else None

    @cached_property
    def name(self) -> str:
        """Of a record, after its outermost namespace and without its arguments."""
        return self.record.full_name if self.record else ""

    @cached_property
    def fields(self) -> list[Entity]:
        return list(map(self.source.entity, cx.fields(self.canonical))) if self.record else []

    @cached_property
    def is_deduced(self) -> bool:
        """Whether it is written as a template's parameter, or as a reference to one."""
        written = cx.pointee(self.written) if self.is_reference else self.written
        return written.kind == TypeKind.UNEXPOSED

    @cached_property
    def is_doubtful(self) -> bool:
        """Whether one of the typedefs that it is written with may hold a guess."""
        damage, written = self.source.damage, self.written
        named = cx.declaration_of(written) if damage.exists else None
        is_guessed_int = self.kind == TypeKind.INT and self.is_deduced and damage.may_guess_types
        return bool(named and ((named.node and damage.cause(named)) or is_guessed_int))

    def derives_from(self, prefix: str) -> bool:
        found = cx.bases(self.canonical) if self.record else ()
        bases = (self.source.type(cx.type_of(each)) for each in found)
        return any(each.name.startswith(prefix) or each.derives_from(prefix) for each in bases)

    def argument(self, index: int) -> CType:
        """Returns one of an instantiation's type arguments."""
        is_there = self.record and index < cx.template_argument_count(self.canonical)
        found = cx.template_argument_type(self.canonical, index) if is_there else cx.Type()
        return self.source.type(found)


class Entity:
    """A variable, a field, a function or a record."""

    def __init__(self, cursor: cx.Cursor, source: Source) -> None:
        self.cursor, self.source, self.kind = cursor, source, cursor.kind

    @cached_property
    def name(self) -> str:
        return cx.spelling(self.cursor)

    @cached_property
    def type(self) -> CType:
        return self.source.type(cx.type_of(self.cursor))

    @cached_property
    def owner(self) -> Entity | None:
        parent = cx.parent(self.cursor)
        return (
            self.source.entity(parent) if parent.node and parent.kind != CursorKind.UNIT else None
        )

    @cached_property
    def namespace(self) -> str:
        """The outermost one around it."""
        owner = self.owner
        return owner.namespace or owner.name * (owner.kind == CursorKind.NAMESPACE) if owner else ""

    @cached_property
    def full_name(self) -> str:
        return f"{self.namespace}::{self.name}" if self.namespace else self.name

    @cached_property
    def path(self) -> str:
        return self.source.unit.position(self.cursor)[0]

    @cached_property
    def is_library(self) -> bool:
        is_opencl_binding = self.namespace == "cl"  # Projects often hold a copy of it.
        is_built_in = not self.path or self.name.startswith("__builtin_")
        return is_built_in or is_opencl_binding or self.source.parsed.is_library(self.path)

    @cached_property
    def is_shared(self) -> bool:
        """Whether it is a variable that outlives a call."""
        return self.kind == CursorKind.VARIABLE and cx.has_global_storage(self.cursor) == 1

    @cached_property
    def is_external(self) -> bool:
        return cx.linkage(self.cursor) == kinds.EXTERNAL_LINKAGE

    @cached_property
    def template(self) -> Entity | None:
        """The one that it is an instantiation of."""
        found = cx.template_of(self.cursor)
        return self.source.entity(found) if found.node else None

    @cached_property
    def has_number_arguments(self) -> bool:
        """Whether it, or what is around it, is instantiated for a number."""
        is_record = self.kind in kinds.RECORDS
        own = (
            cx.display_name(self.cursor)
            if is_record
            else template_arguments(self.cursor, self.name)
        )
        tokens = lexer.spellings(own.encode(errors="replace")) if self.template else ()
        return any(each[:1].isdigit() for each in tokens) or bool(
            self.owner and self.owner.has_number_arguments
        )

    @cached_property
    def key(self) -> str:
        """Names a field or a global variable, alike in every file. It ends in `.` and the name."""
        if self.kind != CursorKind.FIELD:
            return f"{cx.usr(self.cursor)}.{self.name}"
        owner = self.owner
        while owner and owner.owner and cx.is_anonymous(owner.cursor):
            owner = owner.owner
        return f"{owner.name if owner else ''}.{self.name}"

    @cached_property
    def definition(self) -> Node | None:
        cursor = self.cursor if cx.is_definition(self.cursor) else cx.definition(self.cursor)
        return Node(cursor, self.source) if cursor.node else None

    @cached_property
    def body(self) -> Node | None:
        last = self.definition.children[-1:] if self.definition else []
        return last[0] if last and last[0].kind in kinds.STATEMENTS else None

    @cached_property
    def parameters(self) -> list[Entity]:
        declared = self.definition or Node(self.cursor, self.source)
        own = (each for each in declared.children if each.kind == CursorKind.PARAMETER)
        return [self.source.entity(each.cursor) for each in own]

    @cached_property
    def initializer(self) -> Node | None:
        declared = self.definition.cursor if self.definition else self.cursor
        if self.kind == CursorKind.FIELD:
            node = Node(declared, self.source)
            has_one = b"=" in node.spellings or b"{" in node.spellings
            return node.operands[-1] if has_one and node.operands else None
        cursor = cx.initializer(declared)
        return Node(cursor, self.source) if cursor.kind in kinds.EXPRESSIONS else None

    @cached_property
    def last_jumps(self) -> dict[str, int]:
        """The offset of the last `goto` to each of its labels."""
        jumps = cx.descendants(self.body.cursor, {CursorKind.LABEL_REF}) if self.body else []
        return {cx.spelling(each): self.source.unit.position(each)[1] for each in jumps}

    @cached_property
    def uses(self) -> dict[Entity, int]:
        """What its definition names, and how often."""
        found: dict[Entity, int] = {}
        for use in cx.descendants(self.definition.cursor, _USES) if self.definition else ():
            target = cx.referenced(use)
            is_named_too = use.kind == CursorKind.CALL and target.kind != CursorKind.CONSTRUCTOR
            if target.node and target.kind in kinds.DECLARATIONS and not is_named_too:
                entity = self.source.entity(target)
                found[entity] = found.get(entity, 0) + 1
        return found


class Node:
    """A statement or an expression. There is one object for each, within a function."""

    def __init__(self, cursor: cx.Cursor, source: Source, depth: int = 0) -> None:
        self.cursor, self.source, self.kind, self.depth = cursor, source, cursor.kind, depth

    @cached_property
    def children(self) -> list[Node]:
        source, depth = self.source, self.depth + 1
        return [Node(each, source, depth) for each in cx.children(self.cursor)]

    @cached_property
    def operands(self) -> list[Node]:
        return [each for each in self.children if each.kind in kinds.EXPRESSIONS]

    @cached_property
    def type(self) -> CType:
        return self.source.type(cx.type_of(self.cursor))

    @cached_property
    def target(self) -> Entity | None:
        """What a name or a call refers to."""
        found = cx.referenced(self.cursor)
        is_declaration = found.node and found.kind in kinds.DECLARATIONS
        return self.source.entity(found) if is_declaration else None

    @cached_property
    def operator(self) -> int:
        is_unary = self.kind == CursorKind.UNARY
        return (cx.unary_operator if is_unary else cx.binary_operator)(self.cursor)

    @cached_property
    def span(self) -> Span:
        span = self.source.unit.extent(self.cursor)
        if span.start < span.end:
            return span
        # It starts in a macro's argument, and ends before that in the macro's body.
        token = lexer.first_token(self.source.unit.text(span.path), span.start)
        return span._replace(end=token.end)

    @cached_property
    def shown(self) -> Span:
        """Its span, or that of `x` if a macro has made `&x` of it."""
        bare = self.bare
        is_address = bare.kind == CursorKind.UNARY and bare.operator == UnaryOperator.ADDRESS
        return bare.operands[0].bare.span if is_address and b"&" not in self.written else self.span

    @property
    def written(self) -> bytes:
        return self.source.unit.text(self.span.path)[self.span.start : self.span.end]

    @cached_property
    def spellings(self) -> list[bytes]:
        return lexer.spellings(self.written)

    @cached_property
    def bare(self) -> Node:
        """Without casts and parentheses."""
        is_cast = self.kind in EXPLICIT_CASTS or (self.kind in WRAPPERS and len(self.operands) == 1)
        return self.operands[-1].bare if is_cast and self.operands else self

    @cached_property
    def constant(self) -> int | float | None:
        return None if self.is_doubtful else cx.constant_value(self.cursor)

    @cached_property
    def is_doubtful(self) -> bool:
        """Whether its type or its value may rest on one of clang's guesses."""
        damage = self.source.damage
        if not damage.exists:
            return False
        is_name = self.kind in (CursorKind.DECL_REF, CursorKind.MEMBER_REF)
        return bool(
            (is_name and damage.referenced_cause(self.cursor))
            or damage.inherited_cause(self.cursor)
            or damage.text_cause(self.span)
            or damage.hidden_cause(self.type.written)
        )

    @cached_property
    def text(self) -> Text:
        """Of a string literal."""
        source, unit = self.source, self.source.unit
        printed = cx.spelling(self.cursor).encode(errors="surrogateescape")
        value = literals.printed_value(printed)
        path, start = unit.locate(cx.location(self.cursor), cx.spelling_location)
        first = lexer.first_token(unit.text(path), start)
        if literals.is_string(first):
            text = literals.literal_text(path, unit.text(path), first)
            if text.data == value:
                return text
        elif not path and b"{" not in value and b";" not in value:  # Such as `#x` or `__FILE__`.
            return Text.of(value)
        span = unit.extent(self.cursor)
        file = unit.text(span.path)
        span = span if span.start < span.end else span._replace(end=len(file))
        return literals.mapped(value, span, file, source.macro_body)

    def descendants(self) -> list[Node]:
        """Returns it and all below it."""
        found = [self]
        for node in found:
            found += node.children
        return found
