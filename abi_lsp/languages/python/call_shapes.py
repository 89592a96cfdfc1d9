"""Tells from the syntax which calls may be launches, so that the others cost next to nothing."""

import re

from abi_lsp.languages.python.footprints import TRAIL
from abi_lsp.languages.python.scopes import (
    bindings,
    body_of,
    mentions,
    parameters_of,
    scope_of,
)
from abi_lsp.languages.python.syntax import File, Node

_NO_SEQUENCES = frozenset(("integer", "float", "string", "unary_operator", "true", "false", "none"))
_LAUNCHING_WORDS = ("launch", "run", "call", "exec", "kernel", "enqueue", "invoke", "dispatch")
_VARIADIC = re.compile(rb"def (\w+)\((?:self, *)?\*\w")
_LIST_WORDS = ("arg", "param", "input", "operand")


def calls_in(part: Node) -> list[Node]:
    """Returns those with enough arguments to be a launch, or the call of a wrapper."""
    text, found = part.file.text, []
    for listed in part.all("argument_list"):
        count, start = listed.named_child_count, listed.start_byte
        if count:
            before = text[text.rfind(b"\n", 0, start) + 1 : start].rpartition(b" ")[2]
            if count == 1 and text[start + 1 : start + 2] not in b"*([\r\n":
                if not before.endswith(_variadic_names(part.file)):
                    continue
            if not before.rpartition(b"(")[2].startswith(_ARRAY_LIBRARIES) or before.endswith(b")"):
                if (call := part.leaf_at(start).parent).kind == "call":
                    found.append(call)
    return found


_ARRAY_LIBRARIES = (b"np.", b"numpy.", b"cp.", b"cupy.", b"math.")


def _variadic_names(file: File) -> tuple[bytes, ...]:
    if "variadic" not in file.memo:
        file.memo["variadic"] = tuple(_VARIADIC.findall(file.text))
    names: tuple[bytes, ...] = file.memo["variadic"]
    return names


def called_name(call: Node) -> str:
    function = call.children[0]
    return (function.children[-1] if function.kind == "attribute" else function).text


def has_launch_shape(call: Node) -> bool:
    given = call.children[-1].children
    keywords = {each.children[0].data for each in given if each.kind == "keyword_argument"}
    plain = [each.kind for each in given if each.kind != "keyword_argument"]
    if b"block" in keywords or b"args" in keywords or "dictionary_splat" in plain:
        return True
    if len(plain) < 3:
        return "list_splat" in plain
    if len(plain) == 3 and _NO_SEQUENCES.isdisjoint(plain):
        return True
    is_opencl = (
        plain[0] in ("identifier", "attribute", "subscript") and plain[1] not in _NO_SEQUENCES
    )
    return is_opencl and (b"queue" in given[0].data.lower() or call.file.spells(b"opencl"))


def is_worth_following(call: Node) -> bool:
    """A local object's method is seldom a wrapper, and following the object may cost much."""
    function = call.children[0]
    if function.kind != "attribute" or has_launch_shape(call):
        return True
    if any(word in called_name(call).lower() for word in _LAUNCHING_WORDS):
        return True
    owner, scope = function.children[0], scope_of(call)
    if owner.kind != "identifier":
        return owner.data == b"super()"
    name = owner.text
    is_local = scope.kind != "module" and (name in parameters_of(scope) or bindings(scope, name))
    return not is_local or name in ("self", "cls")


def calls_with_lists(function: Node) -> list[Node]:
    """Returns the function's own calls that may be given a list which comes from its caller."""
    memo, body = function.file.memo, body_of(function)
    TRAIL.bits |= function.bit
    if ("with lists", function) not in memo:
        found: dict[Node, None] = {}
        names = [(p.name, p.stars == 1) for p in parameters_of(function).values() if p.stars < 2]
        for name, is_starred in names:
            is_list = is_starred or any(word in name for word in _LIST_WORDS)
            for node in mentions(body, name) if is_list or _may_be_splatted(body, name) else ():
                for each in node.ancestors():
                    if each.kind == "argument_list" and scope_of(each) is function:
                        found[each.parent] = None
                    elif each.kind in ("assignment", "augmented_assignment", "for_statement"):
                        made = _assigned_in(each) if is_list else []
                        names += [(n, True) for n in made if (n, True) not in names]
                    if each.kind == "block" or each is body:
                        break
        memo["with lists", function] = sorted(found, key=lambda call: call.start)
    calls: list[Node] = memo["with lists", function]
    return calls


def _assigned_in(statement: Node) -> list[str]:
    """Returns what it assigns, or for a loop the lists that it appends to."""
    if statement.kind != "for_statement":
        return [statement.children[0].text] * (statement.children[0].kind == "identifier")
    appended = (each.parent.children[0] for each in statement.identifiers("append"))
    return [each.text for each in appended if each.kind == "identifier"]


def _may_be_splatted(body: Node, name: str) -> bool:
    return f"*{name})".encode() in body.data or f"*{name},".encode() in body.data
