"""Tells from the syntax which variables a piece of code may change."""

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.signs import word_set
from abi_lsp.languages.rust.items import identifier
from abi_lsp.languages.rust.parsing import matching

READING_METHODS = word_set(
    """len is_empty clone to_owned to_string to_vec iter as_ref as_str as_slice as_ptr get first
    last contains contains_key is_some is_none launch launch_cooperative launch_builder build
    enq slice try_slice as_view join min max abs div_ceil pow replace trim as_bytes
    starts_with ends_with device_ptr as_device_ptr cmd kernel_builder load_function
    get_function get_func set_default_queue"""
)
_READING_MACROS = frozenset(
    b"print println eprint eprintln format assert assert_eq assert_ne panic bail launch".split()
)


def changed_names(node: Node) -> set[tuple[str, bool]]:
    """Returns each name with whether it is only passed on, which changes it if it is a `&mut`."""
    found = set()
    pending: list[tuple[Node | None, bool | None]] = [(node, True)]  # None: it is only read.
    while pending:
        part, is_passed = pending.pop()
        if part is None:
            continue
        kind, field = part.type, part.child_by_field_name
        if kind in ("identifier", "self"):
            if is_passed is not None:
                found.add((identifier(part), is_passed))
        elif kind in ("assignment_expression", "compound_assignment_expr"):
            pending += (field("left"), False), (field("right"), True)
        elif kind == "reference_expression":
            is_mutable = any(each.type == "mutable_specifier" for each in part.children)
            pending.append((field("value"), False if is_mutable else None))
        elif kind == "call_expression" and (method := _method(field("function"))):
            is_read = identifier(method.child_by_field_name("field")) in READING_METHODS
            pending.append((method.child_by_field_name("value"), None if is_read else False))
            pending.append((field("arguments"), True))
        elif kind in ("field_expression", "index_expression"):
            whole, *others = part.named_children
            pending.append((whole, False if is_passed is False else None))
            pending += ((each, True) for each in others)
        elif kind == "macro_invocation":
            name = (field("macro") or part).text or b""
            is_read = name.rpartition(b"::")[2] in _READING_MACROS
            pending.append((part.children[-1], None if is_read else False))
        elif kind in ("match_expression", "let_condition", "let_declaration"):
            is_borrowed = b"ref mut" in (part.text or b"")
            pending += ((each, not is_borrowed or each != field("value")) for each in part.children)
        else:
            is_kept = kind in _PLACES or (kind == "tuple_expression" and is_passed is False)
            pending += ((each, is_passed if is_kept else True) for each in part.named_children)
    return found


def fields_of_self(node: Node) -> set[str]:
    """Returns the fields of `self` that the node names, and "" if it uses the whole."""
    found = set()
    for each in matching(node, "(self) @self"):
        field = each.parent if each.parent and each.parent.type == "field_expression" else None
        is_called = field and field.parent and field.parent.child_by_field_name("function") == field
        found.add(identifier(field.child_by_field_name("field")) if field and not is_called else "")
    return found


_PLACES = ("token_tree", "unary_expression", "parenthesized_expression")


def _method(callee: Node | None) -> Node | None:
    if callee and callee.type == "generic_function":
        callee = callee.child_by_field_name("function")
    return callee if callee and callee.type == "field_expression" else None
