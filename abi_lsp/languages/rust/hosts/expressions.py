"""Evaluates one expression."""

from collections.abc import Callable
from dataclasses import replace

from tree_sitter import Node

from abi_lsp.languages.rust.hosts import flow
from abi_lsp.languages.rust.hosts.calls import call_expression, forget_indexed, place_of
from abi_lsp.languages.rust.hosts.host_types import (
    MEMORY,
    argument_of,
    declaration_of,
    element_of,
    is_integer,
    is_number,
    library_name,
)
from abi_lsp.languages.rust.hosts.invocations import dereferenced
from abi_lsp.languages.rust.hosts.literals import number_of, string_of
from abi_lsp.languages.rust.hosts.macro_calls import macro_invocation
from abi_lsp.languages.rust.hosts.macro_tokens import listed_call
from abi_lsp.languages.rust.hosts.parts import (
    element_at,
    field_of,
    field_type,
    forget,
    has_tag,
    read,
    tag_of,
    type_of,
    unwrapped,
    with_type,
    write,
)
from abi_lsp.languages.rust.hosts.paths import meaning_of, owner_of, path_value
from abi_lsp.languages.rust.hosts.standard_library import is_map
from abi_lsp.languages.rust.hosts.state import Closure, Reference, State
from abi_lsp.languages.rust.hosts.values import (
    FALSE,
    NEVER,
    TRUE,
    Address,
    Builder,
    Entry,
    Items,
    Joined,
    Lazy,
    Number,
    Program,
    String,
    Struct,
    Unknown,
    Value,
    appended,
    force,
    leaves,
    lift,
    negated,
)
from abi_lsp.languages.rust.items import identifier, name_of
from abi_lsp.languages.rust.terms import Kind, Term
from abi_lsp.languages.syntax.constants import apply_binary, wrap
from abi_lsp.languages.syntax.trees import children
from gpu_abi.layout.rust.values import INTEGERS

_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_GROWING = (Builder, Items, Joined, Program, String)


def evaluate(state: State, node: Node) -> Value:
    if handler := _HANDLERS.get(node.type):
        return handler(state, node)
    for slot in state.changed_slots(node):
        forget(state, Reference(slot))
    return state.unknown(node)


def _value(state: State, node: Node | None) -> Value:
    return read(state, state.evaluate(node))


def _inner(state: State, node: Node) -> Value:
    return state.evaluate(next(iter(children(node)), None))


def _literal(state: State, node: Node) -> Value:
    number, suffix = number_of(node)
    type_ = state.machine.types.primitive(suffix) if suffix in (*INTEGERS, "f32", "f64") else None
    return Number(type_, number, isinstance(number, float))


def _call(state: State, node: Node) -> Value:
    if (node.text or b"").startswith(b"__listed"):
        return Items(listed_call(state, node), "tuple")
    return call_expression(state, node)


def _try(state: State, node: Node) -> Value:
    value = unwrapped(_inner(state, node))
    state.is_alive &= value is not NEVER
    return value


def _reference(state: State, node: Node) -> Value:
    inner = node.child_by_field_name("value")
    if all(each.type != "mutable_specifier" for each in node.children):
        return _value(state, inner)
    if not inner or inner.type != "index_expression":
        return place_of(state, inner)
    value = _value(state, inner)
    whole = place_of(state, inner.named_children[0])
    if inner.named_children[-1].text == b"..":
        return whole
    forget(state, whole)
    return value


def _unary(state: State, node: Node) -> Value:
    operator, operand = node.children[0].type, node.named_children[-1]
    if operator == "*":

        def target(leaf: Value) -> Value:
            if leaf.type and leaf.type.kind is Kind.POINTER:
                return state.unknown(node, argument_of(leaf.type))
            inner = dereferenced(state, node, leaf) if declaration_of(leaf.type) else None
            return state.unknown(node) if inner else leaf

        return lift(target, _value(state, operand))
    value = _value(state, operand)
    type_ = type_of(state.machine, value)
    if operator == "!" and (library_name(type_) == "bool" or value in (TRUE, FALSE)):
        return negated(has_tag(value, True))
    if operator == "-" and isinstance(value, Number) and value.number is not None:
        return replace(value, number=-value.number)
    return state.unknown(node, type_ if is_number(type_) else None)


def _binary(state: State, node: Node) -> Value:
    field = node.child_by_field_name
    operator = (field("operator") or node).type
    if operator in ("&&", "||"):
        return flow.condition(state, node)
    left, right = _value(state, field("left")), _value(state, field("right"))
    if operator in ("==", "!="):
        equal = _equality(state, node, left, right)
        return equal if operator == "==" else negated(equal)
    return _arithmetic(state, node, operator, left, right)


def _equality(state: State, node: Node, left: Value, right: Value) -> Value:
    for subject, constant in ((left, right), (right, left)):
        has_fields = isinstance(constant, Struct) and constant.fields
        tag = constant.tag or None if isinstance(constant, Unknown) else tag_of(constant)
        if tag is not None and not has_fields:
            return has_tag(subject, tag)
    return state.unknown(node, state.machine.types.primitive("bool"))


def _arithmetic(state: State, node: Node, operator: str, left: Value, right: Value) -> Value:
    machine = state.machine
    first, second = type_of(machine, left), type_of(machine, right)
    if operator == "+" and (library_name(first) in ("String", "str") or _is_text(left)):
        return appended(left, right)
    type_: Term | None = None
    are_numbers = all(is_number(t) or _is_literal(v) for t, v in ((first, left), (second, right)))
    if operator in ("<<", ">>"):
        type_ = first if is_integer(first) else None
    elif are_numbers or (is_integer(first or second) and (is_integer(second) or not second)):
        type_ = first or second
    if isinstance(left, Number) and isinstance(right, Number):
        a, b = left.number, right.number
        is_known = isinstance(a, int) and isinstance(b, int)
        number = apply_binary(operator, int(a or 0), int(b or 0)) if is_known else None
        if operator not in _COMPARISONS:
            return Number(type_, number, left.is_float)
        if number is not None:
            return TRUE if number else FALSE
    return state.unknown(
        node, machine.types.primitive("bool") if operator in _COMPARISONS else type_
    )


def _is_text(value: Value) -> bool:
    return any(isinstance(each, (String, Joined)) for each in leaves(value))


def _is_literal(value: Value) -> bool:
    return all(isinstance(each, Number) for each in leaves(value))


def _cast(state: State, node: Node) -> Value:
    operand = node.child_by_field_name("value") or node
    type_, value = state.type(node.child_by_field_name("type")), state.defer(operand)
    now = state.fork()
    if type_ and type_.kind is Kind.POINTER:
        while operand.type == "parenthesized_expression":
            operand = operand.named_children[-1]
        if operand.type == "reference_expression":
            held = Lazy(lambda: read(now, value))
            entry = Entry(held, state.place(operand), not state.frame.site)
            return Address(entry, type_, is_hosts=operand.named_children[-1].type == "identifier")
        found = read(state, value)
        return (
            replace(found, type=type_)
            if isinstance(found, (Address, Number))
            else state.unknown(node, type_)
        )
    if not is_number(type_) or not type_:
        return state.unknown(node, type_)

    def converted(leaf: Value) -> Value:
        number = leaf.number if isinstance(leaf, Number) else _discriminant(state, leaf)
        if isinstance(number, int) and type_.name in INTEGERS:
            size, is_signed = INTEGERS[type_.name]
            return Number(type_, wrap(number, size * 8, signed=is_signed))
        return now.unknown(node, type_)

    is_constant = operand.type in ("identifier", "scoped_identifier", "integer_literal")
    return lift(converted, read(now, value)) if is_constant else state.unknown(node, type_)


def _discriminant(state: State, value: Value) -> int | None:
    item = declaration_of(value.type)
    if not item or item.kind != "enum_item" or not isinstance(value, Struct):
        return None
    variants = state.machine.types.constants.variants(item)
    numbered = variants if isinstance(variants, list) else []
    return next((each.number for node, each in numbered if name_of(node) == value.name), None)


def _field(state: State, node: Node) -> Value:
    machine, name = state.machine, identifier(node.child_by_field_name("field"))
    whole = _value(state, node.child_by_field_name("value"))
    type_ = type_of(machine, whole)
    if declaration_of(type_) and not field_type(machine, type_, name):
        item = declaration_of(type_)
        if item and name.encode() not in (item.node.text or b"") and not name.isdigit():
            whole = dereferenced(state, node, whole) or whole
    return field_of(machine, whole, name)


def _index(state: State, node: Node) -> Value:
    written, position = children(node)[0], children(node)[-1]
    whole, machine = _value(state, written), state.machine
    type_ = type_of(machine, whole)
    if position.type == "range_expression":
        if position.text == b"..":
            return whole
        element = element_of(type_)
        if library_name(type_) in MEMORY:
            return state.unknown(node, type_)
        return state.unknown(node, element and machine.types.term(Kind.SLICE, "", element))
    index = _value(state, position)
    if is_map(type_):
        held = type_.arguments[1:] if type_ else ()
        source = Lazy(lambda: machine.stored_under(type_, index))
        return state.unknown(node, next((t for t in held if isinstance(t, Term)), None), source)
    own = type_of(machine, index)
    is_position = is_integer(own) or _is_literal(index) or (not own and element_of(type_))
    return element_at(machine, whole, index) if is_position else state.unknown(node)


def _range(state: State, node: Node) -> Value:
    ends = (type_of(state.machine, _value(state, each)) for each in children(node))
    return state.unknown(node, state.machine.types.library("Range", next(filter(None, ends), None)))


def _entry(state: State, node: Node) -> Entry:
    value, now = state.defer(node), state.fork()
    return Entry(Lazy(lambda: read(now, value)), state.place(node), not state.frame.site)


def _list(state: State, node: Node) -> Value:
    listed = [each for each in children(node) if each.type != "attribute_item"]
    if b"cfg" in b"".join(e.text or b"" for e in children(node) if e not in listed):
        return state.unknown(node)
    if length := node.child_by_field_name("length"):
        types, count = state.machine.types, force(_value(state, length))
        element = type_of(state.machine, _value(state, listed[0])) or types.library("_")
        number = count.number if isinstance(count, Number) else None
        if not isinstance(number, int):
            return state.unknown(node, types.term(Kind.SLICE, "", element))
        return state.unknown(node, types.term(Kind.ARRAY, "", element, number))
    for each in listed:  # What it borrows may be changed by whoever takes it apart.
        if each.type in ("reference_expression", "identifier") and state.changed_slots(each):
            if any(isinstance(e, _GROWING) for e in leaves(_value(state, each))):
                forget(state, state.evaluate(each))
    kind = "array" if node.type == "array_expression" else "tuple"
    return Items(tuple(_entry(state, each) for each in listed), kind)


def _struct(state: State, node: Node) -> Value:
    written = node.child_by_field_name("name") or node
    path = written.child_by_field_name("type") or written
    meaning = meaning_of(state, path, owner_of(state, path))
    made = Struct(None, name_of(path) or identifier(path), fields := dict[str, Value]())
    if isinstance(meaning, Struct):
        made.type = state.type(written) if path != written else meaning.type
        made.name = meaning.name
    elif declaration_of(type_ := state.type(written)):
        made.type = type_
    for each in children(node.child_by_field_name("body")):
        if each.type == "base_field_initializer":
            made.rest = _entry(state, each.named_children[-1]).value
        elif each.type != "attribute_item":
            value = each.child_by_field_name("value") or each.named_children[-1]
            name = identifier(each.child_by_field_name("field") or value)
            fields[name] = Unknown() if name in fields else state.defer(value)  # `cfg` chooses.
    if item := declaration_of(made.type):
        state.note(item, made)
    return made


def _assignment(state: State, node: Node) -> Value:
    field, machine = node.child_by_field_name, state.machine
    left, value = field("left") or node, _value(state, field("right"))
    target = place_of(state, left) if left.type != "tuple_expression" else None
    if operator := field("operator"):
        symbol = operator.type.removesuffix("=")
        old = read(state, target) if target else Unknown()
        value = _arithmetic(state, node, symbol, old, value)
    if left.type == "field_expression":
        state.note(identifier(left.child_by_field_name("field")), value)
    if not isinstance(target, Reference):
        forget_indexed(state, left)
        for slot in state.changed_slots(left if target else node):
            forget(state, Reference(slot))
    elif left.type == "identifier" and not target.slot.is_indirect:
        old = state.load(target.slot)
        state.save([(target.slot, with_type(machine, value, type_of(machine, old)))])
    else:
        write(state, target, lambda old: with_type(machine, value, type_of(machine, old)))
    return flow.UNIT


_HANDLERS: dict[str, Callable[[State, Node], Value]] = {
    **dict.fromkeys(("identifier", "self", "scoped_identifier"), path_value),
    **dict.fromkeys(("integer_literal", "float_literal"), _literal),
    **dict.fromkeys(
        ("string_literal", "raw_string_literal"), lambda s, n: String(string_of(n, s.tree))
    ),
    **dict.fromkeys(
        ("expression_statement", "parenthesized_expression", "unsafe_block", "const_block"), _inner
    ),
    **dict.fromkeys(("tuple_expression", "array_expression", "unit_expression"), _list),
    **dict.fromkeys(("for_expression", "while_expression", "loop_expression"), flow.loop),
    **dict.fromkeys(("return_expression", "break_expression", "continue_expression"), flow.leave),
    **dict.fromkeys(("assignment_expression", "compound_assignment_expr"), _assignment),
    **dict.fromkeys(("unary_expression", "negative_literal"), _unary),
    **dict.fromkeys(("await_expression", "async_block"), _inner),
    "char_literal": lambda s, n: String(string_of(n, s.tree)),
    "boolean_literal": lambda _, n: TRUE if n.text == b"true" else FALSE,
    "closure_expression": lambda s, n: Closure(n, s.fork()),
    "generic_function": _inner,
    "block": flow.block,
    "if_expression": flow.if_expression,
    "match_expression": flow.match_expression,
    "call_expression": _call,
    "macro_invocation": macro_invocation,
    "try_expression": _try,
    "reference_expression": _reference,
    "binary_expression": _binary,
    "type_cast_expression": _cast,
    "field_expression": _field,
    "index_expression": _index,
    "range_expression": _range,
    "struct_expression": _struct,
}
