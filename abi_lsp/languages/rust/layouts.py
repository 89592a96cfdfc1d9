"""Finds the layout of a term, by reading its declaration with its arguments bound."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import undecided
from abi_lsp.languages.rust.declarations import derived_traits, repr_of
from abi_lsp.languages.rust.items import Item, attributed, identifier, name_of
from abi_lsp.languages.rust.memo import MAX_DEPTH, TOO_DEEP
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term, dependent
from abi_lsp.languages.syntax.trees import spelling
from gpu_abi.layout.rust import structs, values
from gpu_abi.layout.rust.enums import Variant, enum_layout
from gpu_abi.layout.rust.values import Heading, Layout, Member, Repr, Shape
from gpu_abi.model.source import Span
from gpu_abi.model.types import Unresolved

if TYPE_CHECKING:
    from abi_lsp.languages.rust.type_reader import TypeReader

_MAX_SIZE = 1 << 61
_UNSIZED = (Kind.SLICE, Kind.STRING, Kind.OBJECT)


class Layouts:
    def __init__(self, types: TypeReader, max_integer_align: int) -> None:
        self._types = types
        self._max_integer_align = max_integer_align

    def of(self, term: Argument) -> Layout | Unresolved:
        if not isinstance(term, Term):
            return term if isinstance(term, Unresolved) else Unresolved(f"`{term}` is not a type")
        if obstacle := self._types.graph.obstacle:
            return Unresolved(obstacle)
        if term.kind is Kind.PRIMITIVE:
            return values.primitive_layout(term.name, self._max_integer_align)
        layout = self._types.memo.once(term, term.name, lambda: self._compute(term))
        if isinstance(layout, Layout) and layout.depth > MAX_DEPTH:
            return TOO_DEEP
        if isinstance(layout, Layout) and layout.size >= _MAX_SIZE:
            return Unresolved(f"`{term.name}` is too large for rustc")
        return layout

    def tail(self, term: Argument) -> Argument:
        """Returns the type of the innermost last field, which decides whether a type is `Sized`."""
        if not isinstance(term, Term) or term.kind not in (Kind.TUPLE, Kind.DECLARED):
            return term
        return self._types.memo.once(("tail", term), term.name, lambda: self._find_tail(term))

    def _find_tail(self, term: Term) -> Argument:
        item = term.item
        if not item:
            return self.tail(term.arguments[-1]) if term.arguments else term
        if item.kind != "struct_item":
            return term
        if not term.arguments and not {"Clone", "Default"}.isdisjoint(derived_traits(item)):
            return term  # Both require `Sized`.
        if item.node.has_error:
            return Unresolved(f"`{item.name}` has a syntax error")
        body, scope = item.node.child_by_field_name("body"), self._types.scope_of(term)
        doubt = ""
        for node, attributes in reversed(list(attributed(body, item.module.crate.configuration))):
            tail = self.tail(self._types.read(_type_of(node), scope))
            doubt = attributes.doubt or doubt
            if not isinstance(tail, Term) or tail.kind in (*_UNSIZED, Kind.UNSIZED_PARAMETER):
                return (
                    Unresolved(f"the end of `{item.name}`: {undecided(doubt)}") if doubt else tail
                )
            if not attributes.doubt:
                break
        return term

    def _compute(self, term: Term) -> Layout | Unresolved:
        match term.kind:
            case Kind.REFERENCE | Kind.POINTER | Kind.FUNCTION if self._types.has_32_bit_pointers:
                return Unresolved("pointers of 32 bits are not modelled")
            case Kind.REFERENCE | Kind.POINTER:
                return self._pointer(term)
            case Kind.FUNCTION:
                return values.thin_pointer_layout(is_nullable=False)
            case Kind.NEVER:
                return enum_layout(Heading("!"), (), self._max_integer_align)
            case Kind.ARRAY:
                element, length = self.of(term.arguments[0]), term.arguments[1]
                if isinstance(element, Unresolved):
                    return element
                if not isinstance(length, int):
                    return self.of(length)
                return structs.array_layout(element, length)
            case Kind.TUPLE:
                return self._tuple(term)
            case Kind.DECLARED if term.item:
                return self._declared(term, term.item)
            case Kind.SIZED_UNRESOLVED:
                return self.of(term.arguments[0])
            case Kind.PARAMETER | Kind.UNSIZED_PARAMETER:
                return dependent(term.name)
        return Unresolved(f"`{term.name}` has no fixed size", "Pass it by reference")

    def _pointer(self, term: Term) -> Layout | Unresolved:
        pointee, is_nullable = term.arguments[0], term.kind is Kind.POINTER
        tail = self.tail(pointee)
        if isinstance(tail, Term) and tail.kind is Kind.UNSIZED_PARAMETER:
            return dependent(tail.name)
        if isinstance(tail, Unresolved):
            cause = f"a pointer is twice as wide if its target is unsized, and {tail.cause}"
            return tail if tail.is_dependent else replace(tail, cause=cause, is_reported=False)
        if not isinstance(tail, Term) or tail.kind not in _UNSIZED:
            return values.thin_pointer_layout(is_nullable=is_nullable)
        shape = Shape.OBJECT_POINTER if tail.kind is Kind.OBJECT else Shape.SLICE_POINTER
        if tail is pointee and tail.kind is Kind.SLICE and not is_nullable:
            shape = Shape.SLICE_REFERENCE
        return values.wide_pointer_layout(term.name, shape, is_nullable=is_nullable)

    def _tuple(self, term: Term) -> Layout | Unresolved:
        members = []
        for index, part in enumerate(term.arguments):
            layout = self.of(part)
            if isinstance(layout, Unresolved):
                return layout
            members.append(Member(str(index), layout, part.name if isinstance(part, Term) else ""))
        return structs.struct_layout(Heading(term.name), members, Shape.TUPLE, keeps_last=True)

    def _declared(self, term: Term, item: Item) -> Layout | Unresolved:
        if item.node.has_error:
            return Unresolved(f"`{item.name}` has a syntax error")
        repr_ = repr_of(item)
        if isinstance(repr_, Unresolved):
            return repr_
        repr_ = repr_._replace(integer=repr_.integer and self._types.sized(repr_.integer))
        span = _span(item.node.child_by_field_name("name"), item)
        heading = Heading(term.name, repr_, span, item.name, is_instance=bool(term.arguments))
        scope = self._types.scope_of(term)
        if item.kind == "enum_item":
            return self._enum(heading, item, scope)
        members = self._members(item.node, item, scope, repr_)
        if isinstance(members, Unresolved):
            return members
        if item.kind == "union_item":
            return structs.union_layout(heading, members)
        if repr_.is_simd:
            vector = structs.simd_layout(heading, members[0]) if len(members) == 1 else None
            return vector or Unresolved(f"`repr(simd)` needs one array of scalars in `{item.name}`")
        keeps_last = self._may_end_unsized(item)
        layout = structs.struct_layout(heading, members, Shape.STRUCT, keeps_last=keeps_last)
        special = item.attributes.find("lang")
        match special and special.value:
            case "unsafe_cell":
                return structs.without_niche(layout)
            case "non_zero":
                return structs.without_zero(layout)
            case "disjoint_slice":
                return replace(layout, shape=Shape.DISJOINT_SLICE)
        return layout

    def _may_end_unsized(self, item: Item) -> bool:
        if not item.generics:
            return False
        tail = self.tail(self._types.open_scope(item).bound["Self"])
        return isinstance(tail, Term) and tail.kind is Kind.UNSIZED_PARAMETER

    def _enum(self, heading: Heading, item: Item, scope: Scope) -> Layout | Unresolved:
        numbered = self._types.constants.variants(item)
        if isinstance(numbered, Unresolved):
            return numbered
        variants = []
        for node, discriminant in numbered:
            members = self._members(node, item, scope, heading.repr, f"{name_of(node)}.")
            if isinstance(members, Unresolved):
                return members
            variants.append(Variant(members, discriminant.number))
        named = tuple((name_of(node), discriminant.number) for node, discriminant in numbered)
        return enum_layout(heading._replace(enumerators=named), variants, self._max_integer_align)

    def _members(
        self, owner: Node, item: Item, scope: Scope, repr_: Repr, prefix: str = ""
    ) -> list[Member] | Unresolved:
        fields = list(
            attributed(owner.child_by_field_name("body"), item.module.crate.configuration)
        )
        if doubt := next(filter(None, (attributes.doubt for _, attributes in fields)), ""):
            return Unresolved(f"a field of `{item.name}`: {undecided(doubt)}")
        is_fixed = repr_.is_c or repr_.is_transparent or repr_.integer or item.kind == "union_item"
        if len(fields) > 1 and not is_fixed:
            if any(each.randomizes_layout for each in self._types.graph.platform.possible_flags):
                cause = f"`-Z randomize-layout` shuffles the fields of `{item.name}`"
                return Unresolved(cause, "Add `#[repr(C)]`")
        members = []
        for index, (field, _) in enumerate(fields):
            layout = self.of(self._types.read(type_ := _type_of(field), scope))
            if isinstance(layout, Unresolved):
                return layout
            # A field of a tuple struct goes by its position, and is placed at its type.
            name = field.child_by_field_name("name") if type_ != field else None
            label = prefix + (identifier(name) or str(index))
            members.append(Member(label, layout, spelling(type_), _span(name or field, item)))
        return members


def _type_of(field: Node) -> Node | None:
    return field.child_by_field_name("type") if field.type == "field_declaration" else field


def _span(node: Node | None, item: Item) -> Span | None:
    return item.module.tree.span(node) if node and not item.module.crate.is_library else None
