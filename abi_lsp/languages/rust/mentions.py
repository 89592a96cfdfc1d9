"""Finds the names in a file that have a card."""

from collections.abc import Callable, Iterator, Mapping

from tree_sitter import Node, QueryCursor

from abi_lsp.languages.reading import Mention, NamedType
from abi_lsp.languages.rust.items import FUNCTIONS, RECORDS, Item, Namespace, name_of, path_of
from abi_lsp.languages.rust.parsing import declares_items, matching, query
from abi_lsp.languages.rust.terms import Argument, Kind, Scope, Term
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.trees import next_sibling, node_text
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Unresolved

SignatureOf = Callable[[Item], Signature | None]
_USES = """(type_identifier) @type
    (call_expression function: [(identifier) (scoped_identifier)] @call)
    (generic_function function: [(identifier) (scoped_identifier)] @call)
    (field_expression field: (field_identifier) @method)
    [(function_item) (struct_item) (enum_item) (union_item) (impl_item) (mod_item)] @item"""


def record_mentions(item: Item, types: TypeReader) -> Iterator[Mention]:
    """Yields the name of a struct, enum or union, and the names of its fields."""
    name = item.node.child_by_field_name("name")
    if (
        item.kind in RECORDS
        and name
        and (named := _named(types.open_scope(item).bound["Self"], types))
    ):
        yield Mention(name.start_byte, name.end_byte, named, True)
        for field in named.type.fields if isinstance(named.type, Record) else ():
            if field.span:
                yield Mention(*field.span[1:], named, True, _field_end(item, field.span))


def _field_end(item: Item, name: Span) -> int:
    """Returns the offset after the field's comma, which the last one need not have."""
    field = item.node.descendant_for_byte_range(name.start, name.end) or item.node
    if field.parent and field.parent.type == "field_declaration":
        field = field.parent
    comma = next_sibling(field)
    return (comma if comma and comma.type == "," else field).end_byte


def use_mentions(
    item: Item,
    types: TypeReader,
    signature_of: SignatureOf,
    launched: Mapping[str, Signature | None],
) -> Iterator[Mention]:
    """Yields the types that an item names, and the functions that it calls or launches."""
    scope = types.open_scope(item)
    body = item.node.child_by_field_name("body") if item.kind == "function_item" else None
    block = item.contents if body and declares_items(body) else None
    inner = Scope(block, scope.bound) if block else scope
    captures = QueryCursor(query(_USES)).captures(item.node)
    variables = _variables(item.node) if "call" in captures else set()
    found = [(node.start_byte, role, node) for role, nodes in captures.items() for node in nodes]
    skipped_until = 0
    for start, role, node in sorted(found, key=lambda each: each[:2]):
        if start < skipped_until:
            continue
        where = inner if body and start >= body.start_byte else scope
        subject: NamedType | Signature | None = None
        if role == "item" and node != item.node:
            skipped_until = node.end_byte  # It has its own scope, and is asked separately.
        elif role == "type":
            subject = _used_type(node, where, types)
        elif role == "call" and node.text not in variables:
            subject = _callee(node, where, types, signature_of)
            node = node.child_by_field_name("name") or node
        elif role == "method" and launched:
            subject = _launched(node, launched)
        if subject:
            yield Mention(node.start_byte, node.end_byte, subject)


def _variables(item: Node) -> set[bytes | None]:
    """Returns the names that are also used without a call, which may hide a function."""
    names = matching(item, "[(identifier) (shorthand_field_identifier)] @name")
    return {name.text for name in names if not _is_path_or_callee(name)}


def _is_path_or_callee(name: Node) -> bool:
    before, after = name.prev_sibling, name.next_sibling
    if before and before.type in (".", "::"):
        return True
    return after is not None and (after.children or [after])[0].type in ("(", "::", "<")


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
    node: Node, scope: Scope, types: TypeReader, signature_of: SignatureOf
) -> Signature | None:
    path = path_of(node)
    owner = types.owner_of(node, scope) if not path or len(path) > 1 else None
    found: object = None
    if isinstance(owner, Term):
        found = types.associated(owner, name_of(node), "function_item", scope)
    elif path and not owner:
        found = types.names.resolve(path, scope.module, Namespace.VALUES)
    return signature_of(found) if isinstance(found, Item) and found.kind in FUNCTIONS else None


def _launched(node: Node, launched: Mapping[str, Signature | None]) -> Signature | None:
    """Returns the kernel that cuda-oxide launches by `module.name(&stream, ...)`."""
    kernel = launched.get(node_text(node))
    access = node.parent if kernel else None
    receiver = access.child_by_field_name("value") if access else None
    return kernel if node_text(receiver).endswith("module") else None
