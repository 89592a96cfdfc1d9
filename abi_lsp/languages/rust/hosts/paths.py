"""What a path in an expression names: a constant, a function, a struct or a variant."""

from collections.abc import Callable

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.host_crates import is_modelled
from abi_lsp.languages.rust.hosts.host_types import (
    declaration_of,
    is_number,
    is_parameter,
)
from abi_lsp.languages.rust.hosts.members import Instance, Member
from abi_lsp.languages.rust.hosts.parts import read, with_type
from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.hosts.state import Frame, Reference, Run, State
from abi_lsp.languages.rust.hosts.values import (
    Among,
    Context,
    Lazy,
    Number,
    Struct,
    Unknown,
    Value,
    force,
    leaves,
    roots_in,
)
from abi_lsp.languages.rust.items import Item, Module, Namespace, identifier, name_of, path_of
from abi_lsp.languages.rust.terms import Kind, Term
from abi_lsp.languages.syntax.trees import children

_OF_OWN_TYPE = word_set("MAX MIN MIN_POSITIVE EPSILON INFINITY NEG_INFINITY NAN ZERO ONE NEG_ONE")


def path_value(state: State, node: Node) -> Value:
    if node.type != "scoped_identifier" and (slot := state.variable(node)):
        value = state.load(slot)
        is_place = slot.is_indirect and not any(isinstance(e, Reference) for e in leaves(value))
        return Reference(slot) if is_place else value
    name, machine = name_of(node) or identifier(node), state.machine
    if node.type == "identifier" and name in state.scope.bound:
        bound = state.scope.bound[name]
        return Number(_constant_type(state, name), bound if isinstance(bound, int) else None)
    if name == "None":
        return Struct(None, name)
    owner = owner_of(state, node)
    meaning = meaning_of(state, node, owner)
    if isinstance(meaning, Struct):
        return meaning
    if meaning and (item := meaning.declared.item).kind in ("const_item", "static_item"):
        scope = machine.members.scope_of(meaning.declared)
        type_ = machine.types.of(item.node.child_by_field_name("type"), scope)
        if any(each.type == "mutable_specifier" for each in item.node.children):
            return Unknown(type_, name)
        source = among(state, meaning, lambda instance: _constant(state, instance))
        if not meaning.is_generic and not isinstance(found := force(source), Unknown):
            return found
        constant = Unknown(type_, name, source=source, is_constant=True)
        return machine.memo.setdefault((item, owner, *meaning.declared.bindings.values()), constant)
    type_ = owner if is_number(owner) and name in _OF_OWN_TYPE else None
    if is_number(owner) and name == "BITS":
        type_ = machine.types.primitive("u32")
    tag = name if name[:1].isupper() and not type_ else ""
    return Unknown(type_, name, tag=tag, file=state.tree.path)


def owner_of(state: State, path: Node) -> Term | None:
    """Returns the type before the last `::`, if that is no module."""
    node, types = path.child_by_field_name("path"), state.machine.types
    if not node:
        return None
    if node.type == "bracketed_type" and (inner := children(node)):
        return state.type(inner[0].child_by_field_name("type") or inner[0])
    segments = path_of(node)
    if segments and segments[0] not in state.scope.bound:
        if segments[-1][:1].islower():
            found = state.type(node) if len(segments) == 1 or segments[0] == "half" else None
            return found if is_number(found) else None
        item = types.names.resolve(segments, state.scope.module, Namespace.TYPES)
        if isinstance(item, Module):
            return None
        if isinstance(item, Item) and item.kind != "type_item" and _is_ours(item):
            unknown = (types.library("_") for _ in item.generics)
            is_type = item.kind != "trait_item"
            return types.term(Kind.DECLARED, item.name, *unknown, item=item) if is_type else None
    return state.type(node)


def meaning_of(state: State, path: Node, owner: Term | None) -> Member | Struct | None:
    machine, name = state.machine, name_of(path) or identifier(path)
    if owner:
        item = declaration_of(owner)
        variants = children(item.node.child_by_field_name("body") if item else None)
        if item and item.kind == "enum_item" and name in map(name_of, variants):
            return Struct(owner, name)
        for inner in children(path.child_by_field_name("path")):
            if trait := inner.child_by_field_name("alias"):
                return machine.members.qualified(trait, owner, name, state.scope)
        is_ours = (
            item
            or is_parameter(owner)
            or state.tree.origin
            or owner is state.scope.bound.get("Self")
        )
        return machine.members.find(owner, name, state.frame.function) if is_ours else None
    segments = path_of(path)
    if not segments or (segments[0] in state.scope.bound and segments != ("Self",)):
        return None
    for namespace in (Namespace.VALUES, Namespace.TYPES):
        found = machine.types.names.resolve(segments, state.scope.module, namespace)
        if isinstance(found, Item) and _is_ours(found) and namespace is Namespace.VALUES:
            return Member.only(Instance(found, {}))
        if isinstance(found, Item) and found.kind == "struct_item" and _is_ours(found):
            unknown = (machine.types.library("_") for _ in found.generics)
            return Struct(machine.types.term(Kind.DECLARED, found.name, *unknown, item=found), name)
    own = state.scope.bound.get("Self")
    return Struct(own, name) if name == "Self" and isinstance(own, Term) else None


def among(state: State, member: Member, value_of: Callable[[Instance], Value]) -> Value:
    """Returns the value for whichever definition the member has."""

    def find() -> Value:
        instances, blocks = member.definitions()
        options = [value_of(each) for each in instances]
        if not blocks or not options:
            return options[0] if options else Unknown()
        roots = roots_in(*(term for bindings in blocks.bindings for term in bindings))
        new = Context(blocks.bindings, roots, is_of_types=True)
        return Among(state.machine.contexts.setdefault(blocks, new), options)

    return Lazy(find)


def _is_ours(item: Item) -> bool:
    return not item.module.crate.is_stand_in and not is_modelled(item.module.crate)


def _constant(state: State, instance: Instance) -> Value:
    machine, item = state.machine, instance.item

    def compute() -> Value:
        scope, field = machine.members.scope_of(instance), item.node.child_by_field_name
        own = State(machine, Frame(Run(None), item), scope, item.module.tree)
        value = read(own, own.evaluate(field("value")))
        return with_type(machine, value, own.type(field("type")))

    return machine.memo.setdefault((item, *instance.bindings.items()), Lazy(compute))


def _constant_type(state: State, name: str) -> Term | None:
    function = state.frame.function
    generics = (
        [*function.generics, *(function.owner.generics if function.owner else ())]
        if function
        else []
    )
    return next(
        (state.type(e.child_by_field_name("type")) for e in generics if name_of(e) == name), None
    )
