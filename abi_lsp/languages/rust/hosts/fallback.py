"""The type of a literal without a suffix: `i32` or `f64`, unless something else can decide it."""

from dataclasses import replace

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.state import Machine, State
from abi_lsp.languages.rust.hosts.values import Items, Lazy, Number, Value, force
from abi_lsp.languages.rust.items import identifier
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.rust.terms import Term
from abi_lsp.languages.syntax.trees import ancestors, children

# They take a value of any type.
_PUSHES, _LAUNCHES = ("arg", "arg_named", "set_arg"), ("launch", "launch_on_stream")
_FORMATTING = frozenset(("print", "println", "eprint", "eprintln", "format"))
_SIZED_BY_USIZE = frozenset(("alloc", "alloc_zeros", "with_capacity"))
_SAME_TYPE = ("reference_expression", "parenthesized_expression", "unary_expression")


def by_default(machine: Machine, node: Node, value: Value, type_: Term | None = None) -> Value:
    """Gives its type to an expression of literals alone, where no use decides it."""
    value = force(value)
    while node.type in _SAME_TYPE:
        node = node.named_children[-1]
    if isinstance(value, Number) and not value.type and _is_literal(node):
        default = machine.types.primitive("f64" if value.is_float else "i32")
        return replace(value, type=type_ or default)
    if isinstance(value, Items) and node.type == "tuple_expression":
        entries = (
            replace(entry, value=by_default(machine, each, entry.value))
            for each, entry in zip(children(node), value.entries, strict=False)
        )
        return replace(value, entries=tuple(entries))
    return value


def settled(state: State, declaration: Node, value: Value) -> Value:
    """Returns the value of a `let` without a type, with the type that its uses leave to it."""
    name, written = map(declaration.child_by_field_name, ("pattern", "value"))
    if not name or not written or name.type != "identifier":
        return value
    if not _is_literal(written) and not any(map(_is_literal, children(written))):
        return value

    def settle() -> Value:
        # A variable that a macro declares for its caller is used beyond the macro's text.
        is_exported = state.macros and not state.variable(name) and state.place(name).is_in_place
        scope = declaration.parent
        if not scope or is_exported:
            return value
        word, end = identifier(name), declaration.end_byte
        names = matching(scope, "(identifier) @name")
        state.machine.spend(len(names) // 20)
        uses = {
            _demand(each, state.machine.wrappers, written.type == "tuple_expression")
            for each in names
            if each.start_byte >= end and identifier(each) == word
        }
        if "usize" in uses and _is_literal(written):
            return by_default(state.machine, written, value, state.machine.types.primitive("usize"))
        return by_default(state.machine, written, value) if uses <= {""} else value

    return Lazy(settle)


def _is_literal(node: Node) -> bool:
    if node.type in (*_SAME_TYPE, "binary_expression"):
        return all(map(_is_literal, children(node)))
    return node.type in ("integer_literal", "float_literal")


def _demand(use: Node, wrappers: frozenset[str], is_in_tuple: bool) -> str | None:
    """Returns the type that the use demands, "" for any, or None if that is not known."""
    for parent in ancestors(use):
        kind = parent.type
        if kind in ("reference_expression", "parenthesized_expression"):
            continue
        if kind == "type_cast_expression":
            return ""
        if kind == "tuple_expression" and parent.parent and parent.parent.type == "arguments":
            is_in_tuple = True
            continue
        if kind == "arguments" and parent.parent:
            callee = parent.parent.child_by_field_name("function")
            is_typed = callee and callee.type == "generic_function"
            callee = callee and (callee.child_by_field_name("function") or callee)
            name = identifier(callee and callee.child_by_field_name("field"))
            is_last = children(parent)[-1].end_byte <= use.end_byte + 1
            is_generic = is_in_tuple if name in _LAUNCHES else name in _PUSHES and is_last
            if is_generic and not is_typed and name not in wrappers:
                return ""
            return "usize" if name in _SIZED_BY_USIZE and children(parent) == [use] else None
        if kind == "token_tree" and parent.parent and parent.parent.type == "macro_invocation":
            before, after = use.prev_sibling, use.next_sibling
            macro = identifier(parent.parent.child_by_field_name("macro"))
            around = (before.type if before else "", after.type if after else "")
            if macro == "vec" and around == (";", "]"):
                return "usize"
            return "" if macro in _FORMATTING and around in ((",", ","), (",", ")")) else None
        return None
    return None
