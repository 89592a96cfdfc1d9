"""Sees through a function that only puts `extern "C"` between a source's lines."""

import re

from abi_lsp.languages.python.changes import Change, Operation, changes_within
from abi_lsp.languages.python.options import UNKNOWN, Options, only, sole, then
from abi_lsp.languages.python.scopes import bindings, body_of, parameters_of
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Frame, Str, string_of
from abi_lsp.source.texts import Text

_ADDED = re.compile(r'\s*(extern\s*"C"\s*\{|\})\s*(//.*\s*)?')
_INCLUDE = re.compile(rb"^[ \t]*#[ \t]*include.*\n", re.MULTILINE)


def with_linkage(frame: Frame) -> Options | None:
    """Returns the result of the frame's call, or None if its function does anything else."""
    body = body_of(frame.scope)
    if b'extern "C"' not in body.data or len(returns := body.all("return_statement")) != 1:
        return None
    last = body.children[-1]
    if last.start != returns[0].start_byte or not last.children:
        return None
    joined = _method_call(_assigned(last.children[0], frame), "join")
    if not joined or len(given := joined.children[-1].children) != 1:
        return None
    split = _method_call(_assigned(given[0], frame), "split", "splitlines")
    changes = changes_within(body, given[0].text, frame)
    if not (split and changes and all(map(_adds_linkage, changes))):
        return None
    name = split.children[0].children[0].text
    if name not in parameters_of(frame.scope) or bindings(frame.scope, name):
        return None
    assert frame.parameters and frame.call
    source = frame.parameters[name]
    # What a member is given back adds nothing to the other things that it may be.
    is_renewed = source.node and _is_stored_back(source.node, frame.call.node, frame.call.frame)
    other = () if is_renewed else UNKNOWN
    return then(source.get(), lambda v: _wrapped(v.text) if isinstance(v, Str) else other)


def _assigned(node: Node, frame: Frame) -> Node:
    """Returns the value of a variable that is assigned once, or else the node."""
    targets = bindings(frame.scope, node.text) if node.kind == "identifier" else []
    is_one = len(targets) == 1 and targets[0].parent.kind == "assignment"
    return targets[0].parent.children[-1] if is_one else node


def _method_call(node: Node, *names: str) -> Node | None:
    is_method = node.kind == "call" and node.children[0].kind == "attribute"
    return node if is_method and node.children[0].children[-1].text in names else None


def _adds_linkage(change: Change) -> bool:
    is_added = change.operation in (Operation.INSERT, Operation.APPEND) and change.given
    return bool(is_added and _ADDED.fullmatch(string_of(sole(change.given[-1].get())) or ""))


def _is_stored_back(source: Node, call: Node, caller: Frame) -> bool:
    targets = bindings(caller.scope, source.text) if source.kind == "attribute" else []
    return len(targets) == 1 and targets[0].parent is call.parent


def _wrapped(text: Text) -> Options:
    """Wherever the block begins, it changes no kernel's parameters."""
    start = max((found.end() for found in _INCLUDE.finditer(text.data)), default=0)
    parts = text.sliced(0, start), Text.of(b'extern "C" {\n'), text.sliced(start), Text.of(b"\n}")
    return only(Str(Text.joined(parts)))
