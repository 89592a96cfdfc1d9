"""Collects every name in the file that has a card."""

from collections.abc import Callable, Iterator, Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.expressions import operands, unwrapped
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.function_heads import parameter_cursors
from abi_lsp.languages.c_family.signatures.declarations import Declarations
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.reading import Mention, NamedType, ParameterOf, ParseRequest, Subject
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.model.signatures import Language, Parameter, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Family
from gpu_abi.model.types import Record, Space, Unresolved
from gpu_abi.model.variables import Variable

_REFERENCES = frozenset(
    {
        CursorKind.DECL_REF,
        CursorKind.MEMBER_REF,
        CursorKind.TYPE_REF,
        CursorKind.TEMPLATE_REF,
        CursorKind.OVERLOADED_REF,
    }
)
_WALKED = _REFERENCES | kinds.RECORDS | {CursorKind.VARIABLE, CursorKind.LAMBDA}
_VARIABLE_ATTRIBUTES = (
    (CursorKind.CONSTANT_ATTRIBUTE, Space.CONSTANT, "__constant__"),
    (CursorKind.SHARED_ATTRIBUTE, Space.LOCAL, "__shared__"),
    (CursorKind.DEVICE_ATTRIBUTE, Space.GLOBAL, "__device__"),
)


class MentionCollector:
    def __init__(
        self,
        unit: Unit,
        request: ParseRequest,
        types: TypeReader,
        signature_of: Callable[[cx.Cursor], Signature | None],
    ) -> None:
        self._unit = unit
        self._request = request
        self._types = types
        self._signature_of = signature_of
        self._subjects: dict[int, Sequence[Subject]] = {}
        self._named_types: dict[int, NamedType] = {}
        self._calls: dict[int, dict[int, cx.Cursor]] = {}  # By caller and the place of the name.
        self._found: dict[tuple[int, int], Mention] = {}

    def add_uses(self, kernel: Signature, names: Sequence[Span]) -> None:
        """Makes the names of what launches another file's kernel stand for it."""
        for name in names:
            self._add(name, [kernel], is_declaration=False)

    def collect(self, declarations: Declarations) -> list[Mention]:
        for function in declarations.functions:
            signature = self._signature_of(function)
            if signature:
                self._add_function(function, signature)
            self._add_inside(function, is_on_device=signature is not None)
        for cursor in declarations.others:
            name = self._unit.name_span(cursor)
            end = self._field_end(cursor, name) if cursor.kind == CursorKind.FIELD else None
            self._add(name, self._declared(cursor), is_declaration=True, field_end=end)
            if cursor.kind not in kinds.RECORDS and cursor.kind not in kinds.CLASS_TEMPLATES:
                self._add_inside(cursor, is_on_device=False)
        return sorted(self._found.values(), key=lambda mention: mention.start)

    def _add(
        self,
        span: Span,
        subjects: Sequence[Subject],
        *,
        is_declaration: bool,
        field_end: int | None = None,
    ) -> None:
        if span.path == self._request.path and span.end > span.start:
            for subject in subjects:
                mention = Mention(span.start, span.end, subject, is_declaration, field_end)
                self._found.setdefault((span.start, id(subject)), mention)

    def _field_end(self, field: cx.Cursor, name: Span) -> int:
        """Returns the offset after its `;` or `,`. libclang's extent ends before any attribute."""
        text, end, depth = self._request.text, max(name.end, self._unit.extent(field).end), 0
        for token in lexer.tokens(text, end):
            depth += (token.text in b"([{") - (token.text in b")]}")
            # A field that a macro declares may have no separator of its own.
            if depth < 0 or (depth == 0 and b"\n" in text[end : token.start]):
                break
            end = token.end
            if depth == 0 and token.text in b";,":
                break
        return end

    def _add_function(self, function: cx.Cursor, signature: Signature) -> None:
        name = self._unit.name_span(function)
        self._add(name, [signature], is_declaration=True)
        first = int(bool(signature.parameters) and signature.parameters[0].is_this)
        for position, cursor in enumerate(parameter_cursors(function), first):
            subjects = self._subjects[cursor.node] = [ParameterOf(signature, position)]
            is_named = position < len(signature.parameters) and cx.spelling(cursor)
            span = self._unit.name_span(cursor) if is_named else self._unit.extent(cursor)
            if span.start != name.start:  # A macro may have made the whole function.
                self._add(span, subjects, is_declaration=True)

    def _add_inside(self, declaration: cx.Cursor, *, is_on_device: bool) -> None:
        stop_if_requested()
        for cursor in cx.descendants(declaration, _WALKED):
            if cursor.kind == CursorKind.LAMBDA:
                path, start = self._unit.position(cursor)
                closure = self._named_type(cx.type_of(cursor))
                self._add(Span(path, start, start + 1), closure, is_declaration=False)
                continue
            if cursor.kind not in _REFERENCES:
                subjects = self._declared(cursor, is_on_device=is_on_device)
                self._add(self._unit.name_span(cursor), subjects, is_declaration=True)
                continue
            for target in _targets(cursor):
                if subjects := self._declared(target):
                    span = self._unit.name_span(cursor)
                    # Inside a macro, the place of a reference is that of the macro's name.
                    written = self._unit.text(span.path)[span.start : span.end]
                    if (
                        cursor.kind == CursorKind.TYPE_REF
                        or written == cx.spelling(target).encode()
                    ):
                        called = [self._as_called(each, cursor, declaration) for each in subjects]
                        self._add(span, called, is_declaration=False)

    def _as_called(self, subject: Subject, name: cx.Cursor, caller: cx.Cursor) -> Subject:
        """Gives a variadic function on AMDGPU the further arguments of the call that names it."""
        if not isinstance(subject, Signature) or not subject.is_variadic:
            return subject
        # The compiler turns `printf` into calls of its own runtime.
        if self._request.toolchain.target.family is not Family.AMDGPU or subject.name == "printf":
            return subject
        if caller.node not in self._calls:
            calls = cx.descendants(caller, (CursorKind.CALL,))
            self._calls[caller.node] = {
                cx.location(unwrapped(callee)).encoded: call
                for call in calls
                for callee in operands(call)[:1]
                if cx.referenced(call).node == cx.referenced(unwrapped(callee)).node
            }
        if not (call := self._calls[caller.node].get(cx.location(name).encoded)):
            return subject
        first = sum(not parameter.is_this for parameter in subject.parameters)
        given = (cx.parameter(call, at) for at in range(first, cx.declared_parameter_count(call)))
        extras = [
            Parameter(
                f"...{number}", self._types.read(type_), self._types.spell(type_), is_extra=True
            )
            for number, type_ in enumerate(map(cx.type_of, given), 1)
        ]
        return subject._replace(parameters=(*subject.parameters, *extras))

    def _declared(self, cursor: cx.Cursor, *, is_on_device: bool = False) -> Sequence[Subject]:
        subjects = self._subjects.get(cursor.node)
        if subjects is None:
            subjects = self._subjects[cursor.node] = self._find_subjects(cursor, is_on_device)
        return subjects

    def _find_subjects(self, cursor: cx.Cursor, is_on_device: bool) -> Sequence[Subject]:
        kind = cursor.kind
        if kind in kinds.FUNCTIONS:
            signature = self._signature_of(cursor)
            return [signature] if signature else []
        if kind in kinds.RECORDS or kind in kinds.ALIASES:
            return self._named_type(cx.type_of(cursor))
        if kind in kinds.CLASS_TEMPLATES:
            instances = self._types.instances(cursor)
            return [subject for type_ in instances for subject in self._named_type(type_)]
        if kind == CursorKind.FIELD and self._unit.position(cursor)[0] == self._request.path:
            return self._declared(cx.parent(cursor))
        if kind == CursorKind.VARIABLE:
            type_ = cx.canonical(cx.type_of(cursor))
            if type_.kind == TypeKind.RECORD and self._types.spell(type_).endswith(")"):
                return self._named_type(type_)  # A closure has no other name to hover.
            return list(self._variable(cursor, is_on_device))
        return []

    def _named_type(self, type_: cx.Type) -> Sequence[Subject]:
        type_ = cx.unqualified(cx.canonical(type_))
        if type_.kind != TypeKind.RECORD or (name := self._types.spell(type_)).startswith("std::"):
            return []
        record = trusted_type(self._types.read(type_), self._request.toolchain.compiler)
        if not isinstance(record, (Record, Unresolved)):
            return []
        return [self._named_types.setdefault(type_.node, NamedType(name, record))]

    def _variable(self, cursor: cx.Cursor, is_on_device: bool) -> Iterator[Variable]:
        name, language = cx.spelling(cursor), self._request.language
        if self._unit.position(cursor)[0] != self._request.path:
            return
        attributes = attributes_of(cursor)
        if attributes.has("managed"):
            return  # The compiler replaces it by a pointer that the runtime fills in.
        for kind, space, qualifier in _VARIABLE_ATTRIBUTES:
            if kind in attributes.kinds:
                is_written = kind in attributes.written_kinds
                shown = qualifier if is_written else "constant"
                yield Variable(name, language, space, shown, is_implicit=not is_written)
                return
        named = self._types.space_of(cx.canonical(cx.type_of(cursor)))
        if language is Language.OPENCL and named in (Space.GLOBAL, Space.LOCAL, Space.CONSTANT):
            assert isinstance(named, Space)
            yield Variable(name, language, named, f"__{named.value}")
        elif is_on_device and not cx.has_global_storage(cursor):
            # Elsewhere a card on every local would be noise: its space never shows in a pointer.
            if self._request.toolchain.target.family not in (Family.AMDGPU, Family.NVPTX):
                yield Variable(name, language, Space.PRIVATE, "")


def _targets(reference: cx.Cursor) -> list[cx.Cursor]:
    target = cx.referenced(reference)
    if target.kind == CursorKind.OVERLOADED_REF:
        return [cx.overload(target, index) for index in range(cx.overload_count(target))]
    return [target] if target.node else []
