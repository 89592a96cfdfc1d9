"""Converts a launch's argument to its parameter's type, in a way that still compiles."""

from collections.abc import Iterator

from tree_sitter import Node

from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.languages.rust.hosts.sent import WRITTEN_NUMBER
from abi_lsp.languages.rust.items import identifier
from abi_lsp.languages.rust.parsing import RUST, parse_with_recovery
from abi_lsp.languages.syntax.trees import (
    ancestors,
    children,
    descendants,
    node_text,
    parse,
    words_in,
)
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.hosts.apis import CUDARC, OCL
from gpu_abi.layout.rust.values import FLOATS, INTEGERS, PRIMITIVES
from gpu_abi.model.launches import Mismatch
from gpu_abi.model.source import Span
from gpu_abi.model.types import Float, Integer, IntegerKind, Type
from gpu_abi.rules.finding import Finding

_FRAME = b"const _: () = "
_TAKING_VALUES = ("launch", "cuda_launch", "cuda_launch_async")
_AROUND_VALUES = ("arguments", "parenthesized_expression", "tuple_expression")
_OPERATIONS = ("binary_expression", "type_cast_expression")


def cast_argument(finding: Finding, context: Context) -> Iterator[Offer]:
    cause = finding.cause
    if not isinstance(cause, Mismatch) or cause.sent.details != WRITTEN_NUMBER:
        return
    if cause.argument.is_in_place and (name := _primitive(cause.wanted)):
        yield Offer(f"Convert it to `{name}`", lambda: _edits(cause, name, context))


def _primitive(type_: Type) -> str:
    if isinstance(type_, Float):
        return next((name for name in ("f32", "f64") if FLOATS[name] == type_.format), "")
    is_plain = isinstance(type_, Integer) and type_.kind is IntegerKind.PLAIN and type_.size <= 8
    return f"{'i' if getattr(type_, 'signed', False) else 'u'}{type_.size * 8}" * is_plain


def _edits(cause: Mismatch, name: str, context: Context) -> Iterator[Edit]:
    span, text = cause.argument.span, context.text
    written = parse_with_recovery(context.path, text).root.descendant_for_byte_range(*span[1:])
    # Among a macro's tokens it is no node, so it is parsed by itself.
    alone = parse(RUST, "", _FRAME + text[span.start : span.end] + b";").root
    whole = alone.children[0].child_by_field_name("value")
    around = [written, *ancestors(written)] if written else []
    macro = next(
        (e for e in around if e.type == "macro_invocation" and e.start_byte < span.start), None
    )

    def refusal(reason: str) -> Exception:
        return context.reach.refusal_at(context.path, span.start, reason)

    def replaced(node: Node, new: str) -> Edit:
        start = span.start + node.start_byte - len(_FRAME)
        return Edit(Span(span.path, start, start + node.end_byte - node.start_byte), new.encode())

    if not whole or not written or alone.has_error or any(e.type == "macro_rule" for e in around):
        raise refusal("it is written in a macro")
    if _has_written_type(written):
        raise refusal("its type is written out a second time")
    is_borrowed = whole.type == "reference_expression"
    value = _unbracketed(whole.named_children[-1] if is_borrowed else whole)
    if _is_literal(value):
        if not (literal := _literal(cause.sent.number, name)):
            raise refusal(f"the number is no `{name}`")
        yield replaced(value, literal)
    elif value.type == "type_cast_expression" and _can_skip(value, name):
        yield replaced(value.named_children[-1], name)
    elif macro and identifier(macro.children[0]).rpartition("::")[2] not in _TAKING_VALUES:
        raise refusal("the macro may keep a reference to a temporary")
    elif not macro and not _is_passed_directly(written):
        raise refusal("its address would be that of a temporary")
    else:
        is_pushed = cause.api is CUDARC and written.parent and written.parent.type == "arguments"
        is_value = value.type in _OPERATIONS or _is_declared_number(written, value)
        if cause.api.is_opencl and not is_value and not (is_borrowed and cause.api is OCL):
            raise refusal("it may be a reference")
        operand = f"({node_text(value)})" if value.type == "binary_expression" else node_text(value)
        cast = f"{'*' * bool(is_pushed and not is_borrowed)}{operand} as {name}"
        if is_pushed and not _is_launched_at_once(written):
            statement = _statement_beside_builder(written)
            variable = f"{identifier(value.child_by_field_name('field') or value)}_{name}".lower()
            if not statement or not variable.isidentifier() or variable.encode() in words_in(text):
                raise refusal("the builder would keep a reference to a temporary")
            gap = line_end(text) + indentation(text, statement.start_byte)
            before = Span(span.path, statement.start_byte, statement.start_byte)
            yield Edit(before, f"let {variable} = {cast};".encode() + gap)
            yield replaced(whole, f"&{variable}")
        else:
            is_by_value = cause.api is OCL or not (is_borrowed or is_pushed)
            yield replaced(whole, cast if is_by_value else f"&({cast})")


def _has_written_type(argument: Node) -> bool:
    """Returns whether a turbofish, a pointer's cast or a tuple's `let` demands the old type."""
    user = next((e for e in ancestors(argument) if e.type not in _AROUND_VALUES), argument)
    callee = user.child_by_field_name("function")
    type_ = user.child_by_field_name("type")
    if user.type == "type_cast_expression":
        return not node_text(type_).endswith("_")
    return bool(type_ or (callee and callee.type == "generic_function"))


def _is_passed_directly(argument: Node) -> bool:
    """Returns whether it is in a tuple, or is given to one of the libraries' own methods."""
    listed = argument.parent or argument
    callee = listed.parent and listed.parent.child_by_field_name("function")
    method = identifier(callee and callee.child_by_field_name("field"))
    is_given = listed.type == "arguments" and method in ("arg", "arg_named", "set_arg")
    return is_given or listed.type == "tuple_expression"


def _unbracketed(node: Node) -> Node:
    while node.type == "parenthesized_expression":
        node = children(node)[0]
    return node


def _is_literal(node: Node) -> bool:
    inner = node.named_children[-1] if node_text(node).startswith("-") else node
    return node.type != "binary_expression" and inner.type in ("integer_literal", "float_literal")


def _literal(number: float | None, name: str) -> str:
    if number is None or abs(number) > 1e38:
        return ""
    if name in FLOATS:
        return f"{float(number)!r}{name}"
    size, is_signed = INTEGERS[name]
    limit = 1 << size * 8 - is_signed
    return f"{int(number)}{name}" * (int(number) == number and -limit * is_signed <= number < limit)


def _can_skip(cast: Node, name: str) -> bool:
    """Returns whether the cast's operand gives the same when it goes straight to that type."""
    old = node_text(cast.named_children[-1])
    return old in PRIMITIVES and (old in FLOATS) == (name in FLOATS)


def _is_declared_number(written: Node, value: Node) -> bool:
    """Returns whether every declaration of the variable in its function shows that it is one."""
    function = next((each for each in ancestors(written) if each.type == "function_item"), None)
    uses = [e for e in descendants(function) if e.text == value.text] if function else []
    owners = [e.parent for e in uses if e.parent and e.type == "identifier" and _declares(e)]

    def is_number(declaration: Node) -> bool:
        type_, given = map(declaration.child_by_field_name, ("type", "value"))
        if type_:
            return type_.type == "primitive_type" or node_text(type_).startswith("cl_")
        return bool(given and (_is_literal(given) or given.type in _OPERATIONS))

    return bool(owners) and all(map(is_number, owners))


def _declares(name: Node) -> bool:
    parent = name.parent or name
    return parent.child_by_field_name("pattern") == name or parent.type.endswith(
        ("_pattern", "closure_parameters")
    )


def _chain(argument: Node) -> tuple[Node, Node]:
    """Returns the first receiver and the last call of the methods around an argument."""
    first = last = next(each for each in ancestors(argument) if each.type == "call_expression")
    while (field := last.parent) and field.type == "field_expression" and field.parent:
        last = field.parent
        if identifier(field.child_by_field_name("field")).startswith("launch"):
            break
    while (callee := first.child_by_field_name("function")) and callee.type == "field_expression":
        if identifier(callee.child_by_field_name("field")) != "arg":
            break
        first = callee.named_children[0]
    return first, last


def _is_launched_at_once(argument: Node) -> bool:
    first, last = _chain(argument)
    callee = last.child_by_field_name("function")
    name = identifier(callee and callee.child_by_field_name("field"))
    return first.type == "call_expression" and name.startswith("launch")


def _statement_beside_builder(argument: Node) -> Node | None:
    """Returns the argument's statement, if its block declares the builder."""
    first, _ = _chain(argument)
    for statement in ancestors(argument):
        block = statement.parent
        if statement.type in ("closure_expression", "match_arm"):
            return None
        if block and block.type == "block" and (block.parent or block).type != "unsafe_block":
            earlier = (each for each in block.children if each.end_byte <= statement.start_byte)
            lets = [
                e
                for e in earlier
                if node_text(e.child_by_field_name("pattern")) == node_text(first)
            ]
            is_owned = lets and any(each.type == "mutable_specifier" for each in lets[-1].children)
            is_plain = not any(
                each.type == "let_declaration" and each != statement
                for each in descendants(statement)
            )
            before = [each for each in children(block) if each.end_byte <= statement.start_byte]
            # The new statement would take an attribute from this one.
            is_bare = not before or before[-1].type != "attribute_item"
            return statement if is_owned and is_plain and is_bare else None
    return None
