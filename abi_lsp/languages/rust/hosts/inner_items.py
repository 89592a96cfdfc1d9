"""What inner blocks and macros declare, which hides the names that the function itself sees."""

from collections.abc import Iterable
from functools import partial

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import Attributes
from abi_lsp.languages.rust.hosts.host_types import UNKNOWN_TYPE
from abi_lsp.languages.rust.hosts.parts import read, with_type
from abi_lsp.languages.rust.hosts.state import Slot, State
from abi_lsp.languages.rust.hosts.values import Lazy, Unknown, Value
from abi_lsp.languages.rust.items import RECORDS, generics_of, identifier
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.syntax.trees import words_in


def declare_items(state: State, listed: Iterable[tuple[Node, Attributes]]) -> None:
    for node, attributes in listed:
        if not node.type.endswith("_item") or not (name := node.child_by_field_name("name")):
            continue
        if node.type in (*RECORDS, "type_item"):
            is_plain = node.type == "type_item" and not attributes.doubt and not generics_of(node)
            aliased = state.type(node.child_by_field_name("type")) if is_plain else None
            bound = {**state.scope.bound, identifier(name): aliased or UNKNOWN_TYPE}
            state.scope = state.scope._replace(bound=bound)
        elif node.type in ("const_item", "static_item", "function_item"):
            is_changing = any(each.type == "mutable_specifier" for each in node.children)
            is_known = node.type != "function_item" and not attributes.doubt and not is_changing
            value = Lazy(partial(_constant, state.fork(), node)) if is_known else Unknown()
            state.declare(name, Slot(value, frozenset()))


def hide_variables(state: State, macro: Node) -> None:
    """Makes unknown those that a macro which is not expanded may declare, as `cfg_if!` does."""
    names = matching(macro, "(identifier) @name") if b"let" in words_in(macro.text or b"") else ()
    for name in names:
        before = name.prev_sibling
        before = before.prev_sibling if before and before.text == b"mut" else before
        if before and before.text == b"let":
            state.declare(name, Slot(Unknown(), state.roots_of(macro), is_mutable=True))


def _constant(state: State, item: Node) -> Value:
    value = read(state, state.evaluate(item.child_by_field_name("value")))
    return with_type(state.machine, value, state.type(item.child_by_field_name("type")))
