"""Finds the function, constant or type that `T::name` or `value.name()` means."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.crates import Crate
from abi_lsp.languages.rust.hosts.host_crates import Search
from abi_lsp.languages.rust.hosts.host_types import (
    UNKNOWN_TYPE,
    Bindings,
    HostTypes,
    bare,
    declaration_of,
    has_parameters,
    head,
    is_parameter,
    type_arguments,
    unify,
)
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.items import Item, Namespace, generics_of, name_of, path_of
from abi_lsp.languages.rust.terms import Argument, Scope, Term
from abi_lsp.languages.syntax.trees import ancestors, children


class Instance(NamedTuple):
    """An item, with what is known of the generic parameters around it."""

    item: Item
    bindings: Bindings


@dataclass(eq=False)
class Implementations:
    """The `impl` blocks that may meet one bound. Each tells what the bound's parameters are."""

    blocks: list[Instance]
    bindings: list[Bindings]


class Definitions(NamedTuple):
    instances: tuple[Instance, ...]  # One for each of `among`, or else at most one.
    among: Implementations | None = None


class Member(NamedTuple):
    declared: Instance  # It tells the types.
    definitions: Callable[[], Definitions]
    is_generic: bool = False  # Its definition depends on a generic parameter.

    @staticmethod
    def only(instance: Instance) -> "Member":
        return Member(instance, lambda: Definitions((instance,)))


class _Bound(NamedTuple):
    trait: Item
    arguments: tuple[Argument, ...]  # `Self` comes first.


class Members:
    def __init__(self, types: HostTypes, search: Search) -> None:
        self._types, self._search = types, search
        self.find, self._implementations = cache(self._find), cache(self._find_implementations)
        self.overriding = cache(self._find_overriding)
        self.open_scope, self._trait_of = cache(types.open_scope), cache(self._find_trait)
        self._member = cache(self._trait_member)
        types.project = self._associated_type

    def scope_of(self, instance: Instance) -> Scope:
        """Returns the scope inside the item. A parameter that is not bound is not known."""
        module, bound = self.open_scope(instance.item)
        every = {t: UNKNOWN_TYPE for t in bound.values() if isinstance(t, Term) and is_parameter(t)}
        bindings = {**every, **instance.bindings}
        return Scope(module, {k: self._types.substituted(t, bindings) for k, t in bound.items()})

    def qualified(self, trait: Node | None, owner: Term, name: str, scope: Scope) -> Member | None:
        """Finds `<owner as trait>::name`."""
        return self._in_bounds([self._bound(trait, owner, scope)], name)

    def _find_overriding(self, trait_name: str, name: str) -> list[Item]:
        """Returns the project's own definitions of a method of a library's trait."""
        items = (e for c in self._search.crates for e in self._search.spelling(c, trait_name, name))
        word = trait_name.encode()
        return [each for each in items if each.name == name and word in _trait_text(each.owner)]

    def _find(self, owner: Term, name: str, user: Item | None) -> Member | None:
        """`user` is the function that names it, whose bounds are known to hold."""
        declaration = declaration_of(owner)
        crates = self._crates(declaration, user)
        found = []
        for crate in () if is_parameter(owner) else crates:
            for item in self._search.spelling(crate, *filter(None, (head(owner), name))):
                if item.name == name and item.owner and item.owner.kind == "impl_item":
                    bindings: dict[Term, Argument] = {}
                    own = bare(self.open_scope(item.owner).bound["Self"])
                    if own and unify(own, owner, bindings):
                        found.append(Instance(item, bindings))
        if inherent := [each for each in found if not _trait_text(each.item.owner)]:
            return Member.only(inherent[0]) if len(inherent) == 1 else None
        if member := self._in_bounds(self._bounds_on(owner, (user, owner.item)), name):
            return member
        if len(found) == 1:
            return Member.only(found[0])
        bounds = (self._trait_of(each.item.owner) for each in found if each.item.owner)
        traits = {each.trait for each in bounds if each} or {
            item.owner
            for crate in (crates if declaration else ())
            for item in self._search.spelling(crate, "trait", name)
            if item.name == name and item.owner and item.owner.kind == "trait_item"
            if self._implementations(_Bound(item.owner, (owner,))).blocks
        }
        return self._member(_Bound(traits.pop(), (owner,)), name) if len(traits) == 1 else None

    def _in_bounds(self, bounds: Iterable[_Bound | None], name: str) -> Member | None:
        """Finds the member in those traits, or in their supertraits."""
        found = list(filter(None, bounds))
        for bound in found:
            if member := self._member(bound, name):
                return member
            scope = self.scope_of(Instance(bound.trait, self._bindings(bound)))
            for node in children(bound.trait.node.child_by_field_name("bounds")):
                above = self._bound(node, bound.arguments[0], scope)
                if above and all(above.trait is not each.trait for each in found):
                    found.append(above)
        return None

    def _bindings(self, bound: _Bound) -> Bindings:
        *generics, own = self.open_scope(bound.trait).bound.values()
        keys = (each for each in (own, *generics) if isinstance(each, Term))
        return dict(zip(keys, bound.arguments, strict=False))

    def _trait_member(self, bound: _Bound, name: str) -> Member | None:
        declared = next((each for each in bound.trait.members if each.name == name), None)
        if not declared:
            return None
        is_generic = any(map(has_parameters, bound.arguments))

        @cache
        def definitions() -> Definitions:
            among, found = self._implementations(bound), []
            for block, bindings in among.blocks:
                written = next((each for each in block.members if each.name == name), None)
                if written:
                    found.append(Instance(written, bindings))
                elif own := self._trait_of(block):
                    given = tuple(self._types.substituted(e, bindings) for e in own.arguments)
                    found.append(Instance(declared, self._bindings(_Bound(own.trait, given))))
            if is_generic and any(among.bindings):
                return Definitions(tuple(found), among)
            return Definitions(tuple(found) if len(found) == 1 else ())

        return Member(Instance(declared, self._bindings(bound)), definitions, is_generic)

    def _crates(self, *items: Item | None) -> list[Crate]:
        crates = (each.module.crate for each in items if each)
        return list(dict.fromkeys((*crates, self._search.main.crate)))

    def _bounds_on(self, subject: Term, users: Iterable[Item | None]) -> Iterator[_Bound | None]:
        """Yields the traits that those items, and the blocks around them, demand of the type."""
        if promised := self._types.promised.get(subject):
            yield self._bound(promised[0], subject, promised[1])
        for item in dict.fromkeys(each for user in users if user for each in (user, user.owner)):
            if not item or item.kind not in ("function_item", "impl_item", "trait_item"):
                continue
            scope = self.open_scope(item)
            if item.kind == "trait_item" and scope.bound["Self"] is subject:
                yield _Bound(item, (subject, *list(scope.bound.values())[:-1]))
            for left, bounds in _predicates(item.node):
                if self._types.of(left, scope) is subject:
                    yield from (self._bound(each, subject, scope) for each in bounds)

    def _bound(self, node: Node | None, subject: Argument, scope: Scope) -> _Bound | None:
        is_generic = node is not None and node.type == "generic_type"
        path = path_of(node.child_by_field_name("type") if node and is_generic else node)
        if not path or path[-1] in _STANDARD_TRAITS:
            return None
        trait = self._types.names.resolve(path, scope.module, Namespace.TYPES)
        if not isinstance(trait, Item) or trait.kind != "trait_item":
            return None
        given = (self._types.read(each, scope) for each in type_arguments(node))
        return _Bound(trait, (subject, *given))

    def _find_trait(self, block: Item) -> _Bound | None:
        scope = self.open_scope(block)
        trait = block.node.child_by_field_name("trait")
        return self._bound(trait, scope.bound["Self"], scope) if trait else None

    def _find_implementations(self, wanted: _Bound) -> Implementations:
        trait, found = wanted.trait, Implementations([], [])
        first, word = trait.node.named_child(0), trait.name.encode()
        items: Iterable[Item]
        if first and first.type == "visibility_modifier":
            crates = self._crates(trait)
            items = (item for each in crates for item in self._search.spelling(each, trait.name))
        else:
            items = self._search.items_in(trait.module.named_lineage()[0], frozenset([word]))
        for block in (e for e in items if e.kind == "impl_item" and word in _trait_text(e)):
            given = self._trait_of(block)
            theirs: dict[Term, Argument] = {}
            ours: dict[Term, Argument] = {}
            if given and given.trait is trait:
                pairs = zip(given.arguments, wanted.arguments, strict=False)
                if all(unify(a, b, theirs) and unify(b, a, ours) for a, b in pairs):
                    found.blocks.append(Instance(block, theirs))
                    found.bindings.append({k: v for k, v in ours.items() if not has_parameters(v)})
        return found

    def _associated_type(self, path: Node, owner: Term, scope: Scope) -> Term | None:
        """Reads `T::Name`, by a bound that is written around it."""
        if is_parameter(owner):
            return None
        written = path.child_by_field_name("path")
        nodes = [each.child_by_field_name("alias") for each in children(written)]
        for item in ancestors(path):
            if item.type == "impl_item" and written and written.text == b"Self":
                nodes.append(item.child_by_field_name("trait"))
            for left, bounds in _predicates(item) if item.type.endswith("_item") else ():
                nodes += bounds if left and written and left.text == written.text else ()
        name = name_of(path)
        bounds_ = (self._bound(each, owner, scope) for each in nodes if each)
        member = self._in_bounds(bounds_, name) or self.find(owner, name, None)
        instances = member.definitions().instances if member else ()
        if len(instances) != 1 or instances[0].item.kind != "type_item":
            return None
        node = instances[0].item.node.child_by_field_name("type")
        found = self._types.read(node, self.scope_of(instances[0]))
        return found if isinstance(found, Term) else None


_STANDARD_TRAITS = word_set("Clone Copy Send Sync Sized Default Debug PartialEq Eq Into")


def _trait_text(block: Item | None) -> bytes:
    trait = block and block.node.child_by_field_name("trait")
    return (trait and trait.text) or b""


def _predicates(item: Node) -> Iterator[tuple[Node | None, list[Node]]]:
    for each in generics_of(item):
        yield each.child_by_field_name("name"), children(each.child_by_field_name("bounds"))
    for clause in item.named_children:
        for each in children(clause) if clause.type == "where_clause" else ():
            yield each.child_by_field_name("left"), children(each.child_by_field_name("bounds"))
