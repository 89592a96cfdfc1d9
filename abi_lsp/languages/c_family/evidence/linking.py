"""Finds the device symbols, external names and structs that a file's own code has or uses."""

from collections.abc import Iterable, Iterator, Sequence

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.attributes import attributes_of
from abi_lsp.languages.c_family.libclang.installed import is_installed_header
from abi_lsp.languages.c_family.libclang.kinds import CursorKind, TypeKind
from abi_lsp.languages.c_family.libclang.templates import is_in_template
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.recovery.damage import Damage
from abi_lsp.languages.c_family.signatures.declarations import Declarations, identity
from abi_lsp.languages.c_family.signatures.type_reader import TypeReader
from abi_lsp.languages.links import Crossing, DeviceSymbol, Links, TypeUse
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.resources.interruption import stop_if_requested
from gpu_abi.layout.c_family.nvcc_doubts import trusted_type
from gpu_abi.layout.members import type_layout
from gpu_abi.layout.nesting import nested_records
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

_WALKED = frozenset(
    {CursorKind.CALL, CursorKind.DECL_REF, CursorKind.MEMBER_REF, CursorKind.TYPE_REF}
)
_QUALIFIERS = {
    CursorKind.CONSTANT_ATTRIBUTE: "__constant__",
    CursorKind.DEVICE_ATTRIBUTE: "__device__",
}
_LINKED = kinds.METHODS | {CursorKind.FUNCTION, CursorKind.VARIABLE}


def uses_in(declarations: Declarations) -> list[cx.Cursor]:
    """Returns the calls and the names in the file's own code, each before those inside it."""
    uses = []
    variables = (each for each in declarations.others if each.kind == CursorKind.VARIABLE)
    for declaration in (*declarations.functions, *variables):
        stop_if_requested()
        uses += cx.descendants(declaration, _WALKED)
    return uses


class LinkReader:
    def __init__(
        self, unit: Unit, request: ParseRequest, types: TypeReader, damage: Damage
    ) -> None:
        self._unit = unit
        self._request = request
        self._types = types
        self._damage = damage
        self._uses: dict[str, TypeUse] = {}

    def read(self, declarations: Declarations, uses: Sequence[cx.Cursor]) -> Links:
        own = [*declarations.functions, *declarations.others]
        # Each declaration, with the cursor where the file first defines or names it.
        named = {identity(each): (each, each) for each in own if _is_definition(each)}
        seen = set()
        for use in uses:
            if use.kind != CursorKind.CALL and (target := cx.referenced(use)).node not in seen:
                seen.add(target.node)
                named.setdefault(identity(target), (target, use))
        crossings, symbols = dict[str, Crossing](), list[DeviceSymbol]()
        for target, use in named.values():
            if target.kind in _LINKED and not is_installed_header(self._unit.position(target)[0]):
                crossings |= dict(self._crossing(target, use))
                symbols += self._symbol(target, use) if target.kind == CursorKind.VARIABLE else ()
        for target, use in named.values():
            if use.kind == CursorKind.TYPE_REF:
                type_ = cx.canonical(cx.type_of(target))
                if not cx.template_of(cx.declaration_of(type_)).node:  # Those may be huge.
                    self._record_names([type_], self._unit.name_span(use))
        has_main = any(cx.spelling(f) == "main" for f in declarations.functions)
        toolchain, is_whole = self._request.toolchain, self._request.language is Language.OPENCL
        return Links(toolchain, tuple(symbols), crossings, self._uses, has_main, is_whole)

    def _crossing(self, target: cx.Cursor, use: cx.Cursor) -> Iterator[tuple[str, Crossing]]:
        if cx.linkage(target) != kinds.EXTERNAL_LINKAGE or cx.is_invalid(target):
            return
        definition = cx.definition(target)
        is_generic = cx.template_of(target).node or is_in_template(cx.parent(target))
        if definition.node and (is_generic or cx.is_inline(definition)):
            return  # Each file makes its own.
        types = [type_ := cx.canonical(cx.type_of(target))]
        if type_.kind == TypeKind.FUNCTION:
            types = [cx.parameter_type(type_, at) for at in range(cx.parameter_count(type_))]
            types.append(cx.result_type(type_))
            types += [cx.type_of(cx.parent(target))] * (target.kind in kinds.METHODS)
        span = self._unit.name_span(use)
        if names := self._record_names(types, span):
            is_defined = bool(definition.node) or _is_definition(target)
            yield cx.usr(target), Crossing(cx.spelling(target), span, is_defined, names)

    def _record_names(self, types: Iterable[cx.Type], span: Span) -> frozenset[str]:
        """Notes a use of each of the user's records that the types hold or point to."""
        names = set()
        for type_ in types:
            while type_.kind in kinds.POINTER_TYPES or type_.kind in kinds.ARRAY_TYPES:
                is_pointer = type_.kind in kinds.POINTER_TYPES
                type_ = cx.pointee(type_) if is_pointer else cx.element(type_)
            path = (
                type_.kind == TypeKind.RECORD and self._unit.position(cx.declaration_of(type_))[0]
            )
            if not path or is_installed_header(path) or span.path != self._request.path:
                continue
            known = trusted_type(self._types.read(type_), self._request.toolchain.compiler)
            for _, record in nested_records(known):
                if record.span and not record.is_unnamed:
                    names.add(record.name)
                    self._uses.setdefault(record.name, TypeUse(type_layout(record), span))
        return frozenset(names)

    def _symbol(self, variable: cx.Cursor, use: cx.Cursor) -> Iterator[DeviceSymbol]:
        owner = cx.parent(variable)
        if owner.kind != CursorKind.UNIT and owner.kind not in kinds.SCOPES:
            return
        attributes = attributes_of(variable)
        written = (word for kind, word in _QUALIFIERS.items() if kind in attributes.written_kinds)
        qualifier = "__managed__" if attributes.has("managed") else next(written, "")
        if not qualifier or CursorKind.SHARED_ATTRIBUTE in attributes.kinds:
            return
        variable = definition if (definition := cx.definition(variable)).node else variable
        declared, name = cx.type_of(variable), cx.spelling(variable)
        cause = self._damage.cause(variable)
        type_ = self._damage.unresolved(cause) if cause else self._types.read(declared)
        while owner.kind in kinds.SCOPES:
            is_named = owner.kind == CursorKind.NAMESPACE and cx.spelling(owner)
            name, owner = f"{cx.spelling(owner)}::{name}" if is_named else name, cx.parent(owner)
        known = trusted_type(type_, self._request.toolchain.compiler)
        span = self._unit.name_span(variable)
        used_at = None if span.path == self._request.path else self._unit.name_span(use)
        yield DeviceSymbol(name, qualifier, known, self._types.spell(declared), span, used_at)


def _is_definition(declaration: cx.Cursor) -> bool:
    return declaration.kind in _LINKED and bool(cx.is_definition(declaration))
