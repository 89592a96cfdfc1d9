"""Evaluates the integer constant expressions that lengths and discriminants use."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.attributes import undecided
from abi_lsp.languages.rust.declarations import repr_of
from abi_lsp.languages.rust.items import Item, Namespace, attributed, name_of, path_of
from abi_lsp.languages.rust.terms import Kind, Scope, Term
from abi_lsp.languages.syntax.constants import apply_binary, power, wrap
from abi_lsp.languages.syntax.trees import children, node_text, spelling
from gpu_abi.layout.rust.values import INTEGERS
from gpu_abi.model.types import Unresolved, align_up

if TYPE_CHECKING:
    from abi_lsp.languages.rust.type_reader import TypeReader


class Value(NamedTuple):
    number: int
    type: str | None  # None while nothing has given a literal its type.


_Result = Value | Unresolved

_LITERAL = re.compile(r"(0x[\da-fA-F]{1,40}|0o[0-7]{1,50}|0b[01]{1,130}|\d{1,50})([iu]\w+)?")
_COMPARISONS = ("==", "!=", "<", "<=", ">", ">=")
_METHODS: dict[tuple[str, int], Callable[..., int | None]] = {
    ("pow", 1): power,
    ("min", 1): min,
    ("max", 1): max,
    ("div_ceil", 1): lambda a, b: -(-a // b) if a >= 0 and b > 0 else None,
    ("next_multiple_of", 1): lambda a, b: align_up(a, b) if a >= 0 and b > 0 else None,
    ("next_power_of_two", 0): lambda a: 1 << max(a - 1, 0).bit_length(),
}


class Evaluator:
    def __init__(self, types: TypeReader) -> None:
        self._types = types

    def evaluate(self, node: Node, scope: Scope, expected: str) -> int | Unresolved:
        value = self._value(node, scope, expected)
        return value if isinstance(value, Unresolved) else value.number

    def variants(self, enum: Item) -> list[tuple[Node, Value]] | Unresolved:
        """Returns the enum's variants, each with its discriminant."""
        return self._types.memo.once(("variants", enum), enum.name, lambda: self._number(enum))

    def _number(self, enum: Item) -> list[tuple[Node, Value]] | Unresolved:
        repr_ = repr_of(enum)
        if isinstance(repr_, Unresolved):
            return repr_
        type_, scope = repr_.integer or "isize", self._types.open_scope(enum)
        numbered: list[tuple[Node, Value]] = []
        body = enum.node.child_by_field_name("body")
        for node, attributes in attributed(body, enum.module.crate.configuration):
            if attributes.doubt:
                return Unresolved(f"a variant of `{enum.name}`: {undecided(attributes.doubt)}")
            number: int | Unresolved = numbered[-1][1].number + 1 if numbered else 0
            if written := node.child_by_field_name("value"):
                number = self.evaluate(written, scope, type_)
            if isinstance(number, Unresolved):
                return number
            if _wrapped(number, type_) != number:
                return Unresolved(f"a discriminant of `{enum.name}` overflows `{type_}`")
            numbered.append((node, Value(number, type_)))
        return numbered

    def _value(self, node: Node | None, scope: Scope, expected: str | None) -> _Result:
        if node is None or node.has_error:
            return Unresolved("a constant in it has a syntax error")
        value = self._types.memo.guarded(lambda: self._compute(node, scope, expected))
        if value is None:
            return Unresolved(
                f"`{spelling(node)[:40]}` needs evaluation at compile time", "Write its value out"
            )
        if isinstance(value, Value) and value.type in INTEGERS:
            if _wrapped(value.number, value.type) != value.number:
                return Unresolved(f"`{spelling(node)[:40]}` overflows `{value.type}`")
        return value

    def _compute(self, node: Node, scope: Scope, expected: str | None) -> _Result | None:
        field = node.child_by_field_name
        match node.type:
            case "integer_literal":
                return _literal(node, expected)
            case "boolean_literal":
                return Value(node_text(node) == "true", "bool")
            case "char_literal" if plain := re.fullmatch(r"(b?)'([ -\[\]-~])'", node_text(node)):
                return Value(ord(plain[2]), "u8" if plain[1] else "char")
            case (
                "parenthesized_expression"
                | "block"
                | "const_block"
                | "expression_statement"
                | "else_clause"
            ):
                inner = children(node)
                return self._value(inner[0], scope, expected) if len(inner) == 1 else None
            case "unary_expression" | "negative_literal":
                return self._unary(node, scope, expected)
            case "binary_expression":
                return self._binary(node, scope, expected)
            case "type_cast_expression":
                return self._cast(node, scope)
            case "if_expression":
                test = self._value(field("condition"), scope, "bool")
                if isinstance(test, Unresolved):
                    return test
                taken = field("consequence" if test.number else "alternative")
                return self._value(taken, scope, expected)
            case "call_expression":
                return self._call(node, scope, expected)
            case "identifier" | "type_identifier" | "scoped_identifier" | "scoped_type_identifier":
                return self._named(node, scope, expected)
        return None

    def _unary(self, node: Node, scope: Scope, expected: str | None) -> _Result | None:
        symbol, operand = node.children[0].type, children(node)[0]
        # The smallest integer of a type is the negation of a literal that does not fit it.
        is_literal = symbol == "-" and operand.type == "integer_literal"
        value = _literal(operand, expected) if is_literal else self._value(operand, scope, expected)
        if not isinstance(value, Value):
            return value
        if symbol == "-":
            return Value(-value.number, value.type)
        if symbol == "!" and value.type == "bool":
            return Value(not value.number, "bool")
        is_typed = symbol == "!" and value.type in INTEGERS
        return Value(_wrapped(~value.number, value.type or ""), value.type) if is_typed else None

    def _binary(self, node: Node, scope: Scope, expected: str | None) -> _Result | None:
        field = node.child_by_field_name
        symbol = node_text(field("operator"))
        is_shift, is_test = symbol in ("<<", ">>"), symbol in _COMPARISONS
        left = self._value(field("left"), scope, None if is_test else expected)
        if isinstance(left, Unresolved):
            return left
        right = self._value(field("right"), scope, None if is_shift else left.type)
        if isinstance(right, Unresolved):
            return right
        number = apply_binary(symbol, left.number, right.number)
        if number is None:
            return None
        type_ = "bool" if is_test else left.type if is_shift else left.type or right.type
        if symbol == "<<" and type_ in INTEGERS:
            number = _wrapped(number, type_)
        # An untyped result is an `i32`, unless something later says otherwise.
        return Value(number, type_) if type_ or _wrapped(number, "i32") == number else None

    def _cast(self, node: Node, scope: Scope) -> _Result | None:
        type_ = self._primitive(node.child_by_field_name("type"), scope)
        operand = node.child_by_field_name("value")
        is_literal = operand is not None and operand.type == "integer_literal"
        value = self._value(operand, scope, type_ if is_literal else None)
        if isinstance(value, Unresolved):
            return value
        return Value(_wrapped(value.number, type_), type_) if type_ in INTEGERS else None

    def _call(self, node: Node, scope: Scope, expected: str | None) -> _Result | None:
        callee = node.child_by_field_name("function")
        arguments = children(node.child_by_field_name("arguments"))
        if callee and callee.type == "generic_function" and not arguments:
            return self._measure(callee, scope)
        if not callee or callee.type != "field_expression":
            return None
        method = _METHODS.get((node_text(callee.child_by_field_name("field")), len(arguments)))
        receiver = self._value(callee.child_by_field_name("value"), scope, expected)
        if not method or not isinstance(receiver, Value) or receiver.type not in INTEGERS:
            return receiver if method and isinstance(receiver, Unresolved) else None
        numbers = [receiver.number]
        for argument in arguments:
            value = self._value(argument, scope, None)
            if isinstance(value, Unresolved):
                return value
            numbers.append(value.number)
        number = method(*numbers)
        return None if number is None else Value(number, receiver.type)

    def _measure(self, callee: Node, scope: Scope) -> _Result | None:
        """Evaluates `size_of::<T>()` or `align_of::<T>()`. Returns None for any other call."""
        types = self._types
        path = path_of(callee.child_by_field_name("function"))
        found = types.names.resolve(path, scope.module, Namespace.VALUES) if path else None
        given = children(callee.child_by_field_name("type_arguments"))
        if not isinstance(found, Item) or not found.module.crate.is_stand_in or len(given) != 1:
            return None
        layout = types.layouts.of(types.read(given[0], scope))
        if isinstance(layout, Unresolved):
            return layout
        return Value(layout.size if found.name == "size_of" else layout.align, "usize")

    def _named(self, node: Node, scope: Scope, expected: str | None) -> _Result | None:
        types, path = self._types, path_of(node)
        if path and len(path) == 1 and path[0] in scope.bound:
            bound = scope.bound[path[0]]
            if isinstance(bound, int):
                return Value(bound, expected)
            return bound if isinstance(bound, Unresolved) else None
        owner = types.owner_of(node, scope) if not path or len(path) > 1 else None
        if isinstance(owner, Term):
            if owner.kind is Kind.PRIMITIVE and (limit := _limit(owner.name, name_of(node))):
                return limit
            if owner.item and owner.item.kind == "enum_item":
                variants = self.variants(owner.item)
                for variant, value in variants if isinstance(variants, list) else ():
                    if name_of(variant) == name_of(node):
                        return value
            found: object = types.associated(owner, name_of(node), "const_item", scope)
        else:
            found = owner or (path and types.names.resolve(path, scope.module, Namespace.VALUES))
        if isinstance(found, Item) and found.kind == "const_item":
            item = found
            return types.memo.once(item, item.name, lambda: self._constant(item))
        return found if isinstance(found, Unresolved) else None

    def _constant(self, item: Item) -> _Result:
        if item.owner and item.attributes.doubt:
            return Unresolved(undecided(item.attributes.doubt))
        scope, field = self._types.open_scope(item), item.node.child_by_field_name
        type_ = self._primitive(field("type"), scope)
        if type_ not in (*INTEGERS, "bool", "char") or item.node.has_error:
            return Unresolved(f"the constant `{item.name}` is not a plain integer")
        value = self._value(field("value"), scope, type_)
        return value._replace(type=type_) if isinstance(value, Value) else value

    def _primitive(self, node: Node | None, scope: Scope) -> str:
        term = self._types.read(node, scope)
        return term.name if isinstance(term, Term) and term.kind is Kind.PRIMITIVE else ""


def _literal(node: Node, expected: str | None) -> Value | None:
    found = _LITERAL.fullmatch(node_text(node).replace("_", ""))
    if not found:
        return None
    return Value(int(found[1], 10 if found[1].isdigit() else 0), found[2] or expected)


def _limit(type_: str, name: str) -> Value | None:
    if type_ not in INTEGERS:
        return None
    size, signed = INTEGERS[type_]
    largest = (1 << size * 8 - signed) - 1
    limits = {"MAX": Value(largest, type_), "MIN": Value(-largest - 1 if signed else 0, type_)}
    return Value(size * 8, "u32") if name == "BITS" else limits.get(name)


def _wrapped(number: int, type_: str) -> int:
    size, signed = INTEGERS[type_]
    return wrap(number, size * 8, signed=signed)
