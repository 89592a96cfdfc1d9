"""Finds the names in a file that have a card."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from tree_sitter import Node, Query, QueryCursor

from abi_lsp.frontends.facts import Mention, NamedType, ParameterOf
from abi_lsp.frontends.rust.items import RECORDS, Item, Namespace, name_of, path_of
from abi_lsp.frontends.rust.parsing import RUST
from abi_lsp.frontends.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.frontends.rust.type_reader import TypeReader
from gpu_abi.signatures import Signature
from gpu_abi.types import Record, Unresolved

SignatureOf = Callable[[Item], Signature | None]


def function_mentions(signature: Signature) -> Iterator[Mention]:
    if signature.span:
        yield Mention(signature.span.start, signature.span.end, signature, True)
    for position, parameter in enumerate(signature.parameters):
        if span := parameter.span:
            yield Mention(span.start, span.end, ParameterOf(signature, position), True)


def record_mentions(item: Item, types: TypeReader) -> Iterator[Mention]:
    """The name of a struct, enum or union, and the names of its fields."""
    name = item.node.child_by_field_name("name")
    if (
        item.kind in RECORDS
        and name
        and (named := _named(types.open_scope(item).bound["Self"], types))
    ):
        yield Mention(name.start_byte, name.end_byte, named, True)
        for field in named.type.fields if isinstance(named.type, Record) else ():
            if field.span:
                yield Mention(field.span.start, field.span.end, named, True)


def use_mentions(
    item: Item, types: TypeReader, signature_of: SignatureOf, kernels: Sequence[Signature]
) -> Iterator[Mention]:
    """The types that an item names, and the functions that it calls."""
    scope = types.open_scope(item)
    is_function = item.kind == "function_item"
    body = item.node.child_by_field_name("body") if is_function else None
    inner = Scope(item.contents or item.module, scope.bound) if body else scope
    captures = QueryCursor(_uses()).captures(item.node)
    # A nested item has its own scope, and is asked for its own mentions.
    nested = [each.byte_range for each in captures.get("item", ()) if each != item.node]
    for role in ("type", "call", "method"):
        for node in captures.get(role, ()):
            start = node.start_byte
            if any(first <= start < last for first, last in nested):
                continue
            where = inner if body and start >= body.start_byte else scope
            subject: NamedType | Signature | None
            if role == "type":
                subject = _used_type(node, where, types)
            elif role == "call":
                subject = _callee(node, item, where, types, signature_of)
                node = node.child_by_field_name("name") or node
            else:
                subject = _launched(node, kernels)
            if subject:
                yield Mention(node.start_byte, node.end_byte, subject)


@cache
def _uses() -> Query:
    callee = "[(identifier) (scoped_identifier)] @call"
    return Query(
        RUST,
        f"""(type_identifier) @type
        (call_expression function: {callee})
        (generic_function function: {callee})
        (field_expression field: (field_identifier) @method)
        [(function_item) (struct_item) (enum_item) (union_item) (impl_item) (mod_item)] @item""",
    )


def _named(term: Argument, types: TypeReader) -> NamedType | None:
    if not isinstance(term, Term) or term.kind not in (Kind.DECLARED, Kind.TUPLE):
        return None
    layout = types.layouts.of(term)
    type_ = layout if isinstance(layout, Unresolved) else layout.type
    return NamedType(term.name, type_) if isinstance(type_, (Record, Unresolved)) else None


def _used_type(node: Node, scope: Scope, types: TypeReader) -> NamedType | None:
    parent = node.parent
    if parent and parent.type in RECORDS:
        return None
    if parent and parent.type == "scoped_type_identifier":
        node, parent = parent, parent.parent
    if parent and parent.type == "generic_type":
        node = parent
    return _named(types.read(node, scope), types)


def _callee(
    node: Node, caller: Item, scope: Scope, types: TypeReader, signature_of: SignatureOf
) -> Signature | None:
    path = path_of(node)
    found: object = None
    if owner := types.owner_of(node, scope) if not path or len(path) > 1 else None:
        if isinstance(owner, Term):
            found = types.associated(owner, name_of(node), "function_item", scope)
    elif path:
        found = types.names.resolve(path, scope.module, Namespace.VALUES)
        if len(path) == 1 and isinstance(found, Item) and _may_be_local(path[0], caller):
            return None
    return signature_of(found) if isinstance(found, Item) else None


def _may_be_local(name: str, caller: Item) -> bool:
    """Whether the name is also used without a call, as a variable that hides it would be."""
    pattern = rb"(?<![\w:.])%b\b(?!\s*(?:\(|::))" % re.escape(name.encode())
    return bool(re.search(pattern, caller.node.text or b""))


def _launched(node: Node, kernels: Sequence[Signature]) -> Signature | None:
    """cuda-oxide launches a kernel as a method of its module: `module.name(&stream, ...)`."""
    if not kernels:
        return None
    name = (node.text or b"").decode(errors="replace")
    found = [kernel for kernel in kernels if kernel.name == name]
    access = node.parent
    receiver = access.child_by_field_name("value") if access else None
    is_on_module = receiver is not None and (receiver.text or b"").endswith(b"module")
    return found[0] if len(found) == 1 and is_on_module else None
