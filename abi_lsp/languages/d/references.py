"""The names that a function's body uses. Bodies are parsed only when these are wanted."""

from functools import lru_cache

from tree_sitter import Node

from abi_lsp.languages.d.declarations import Name, Reference
from abi_lsp.languages.d.parsing import parse_tree
from abi_lsp.languages.d.terms import Term, read_term, subterms
from abi_lsp.languages.syntax.trees import node_text

_HEAD = b"void f()"
_MAX_BYTES = 1 << 15
_USERS = ("call_expression", "type", "property_expression", "unary_expression")
_DECLARERS = ("declarator", "declaration", "parameter", "foreach_type", "initializer", "condition")
_RESCOPERS = ("with_statement", "import_declaration", "template_mixin", "mixin_declaration")


@lru_cache(maxsize=1024)
def references(body: bytes, parameters: frozenset[str]) -> tuple[Reference, ...]:
    """Returns the names that the body uses and that no local declaration can hide."""
    if len(body) > _MAX_BYTES:
        return ()
    found, local = [], set(parameters)
    pending = [parse_tree(_HEAD + body)]
    while pending:
        node = pending.pop()
        kind, children = node.type, node.children
        if kind in _RESCOPERS:
            return ()
        pending += (child for child in children if child.child_count)
        if kind == "template_instance":
            before = node.prev_sibling
            if not before or before.type != ".":
                found.append(_reference(children[0], read_term(node)))
        elif kind in _USERS and children:
            first = children[kind == "unary_expression"]
            if first.type == "identifier":
                found.append(_reference(first, Term("name", node_text(first))))
        elif kind.endswith(_DECLARERS) or kind == "function_literal":
            names = (child for child in children if child.type == "identifier")
            local.update(node_text(name) for name in names if name.start_byte >= len(_HEAD))
    return tuple(
        each
        for each in found
        if not any(term.form == "name" and term.word in local for term in subterms(each.term))
    )


def _reference(node: Node, term: Term) -> Reference:
    start, end = node.start_byte - len(_HEAD), node.end_byte - len(_HEAD)
    return Reference(Name(node_text(node), start, end), term)
