"""A call as the models of the libraries see it, and the running of closures and functions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.fallback import by_default
from abi_lsp.languages.rust.hosts.flow import merge
from abi_lsp.languages.rust.hosts.host_types import declaration_of, derives, type_arguments
from abi_lsp.languages.rust.hosts.parts import forget, read, type_of, with_type
from abi_lsp.languages.rust.hosts.patterns import bind
from abi_lsp.languages.rust.hosts.state import (
    Closure,
    Frame,
    Launch,
    Reference,
    Slot,
    State,
    changed,
)
from abi_lsp.languages.rust.hosts.values import (
    NEVER,
    Builder,
    Entry,
    Kernel,
    Lazy,
    Place,
    Program,
    Roots,
    Unknown,
    Value,
    force,
    lift,
    revealed,
)
from abi_lsp.languages.rust.items import Item, attributed, identifier
from abi_lsp.languages.rust.parsing import declares_items
from abi_lsp.languages.rust.terms import Scope, Term
from abi_lsp.languages.rust.tokens import written_span
from abi_lsp.languages.syntax.trees import ancestors, children, words_in
from gpu_abi.model.launches import Api

_MAX_CALLS = 8
_PASSING_ERRORS_ON = frozenset(
    ("map_err", "context", "with_context", "ok_or", "ok_or_else", "w", "map", "into")
)


class Given(NamedTuple):
    """What is passed for a parameter."""

    value: Value  # It may be a `Reference`.
    roots: Roots = frozenset()
    place: Place | None = None


@dataclass(eq=False)
class Call:
    state: State
    node: Node
    name: str
    callee: Node  # The path or the `value.name`, with any type arguments.
    nodes: Sequence[Node]  # Of the arguments.
    given: Sequence[Value]
    target: Value = NEVER  # A method's receiver, which may be a `Reference`.
    receiver: Value = NEVER  # What that leads to.
    owner: str = ""  # What comes before the name in a path.
    type: Term | None = None  # The receiver's, or the owner.

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, index: int) -> Value:
        if not -len(self) <= index < len(self):
            return Unknown()
        now = self.state.fork()
        return Lazy(lambda: read(now, self.given[index]))

    def entry(self, index: int) -> Entry:
        """Returns an argument that may be of any type."""
        state, node, value = self.state, self.nodes[index], self[index]
        typed = Lazy(lambda: by_default(state.machine, node, value))
        return Entry(typed, state.place(node), not state.frame.site)

    def type_argument(self, index: int = 0) -> Term | None:
        return next(map(self.state.type, type_arguments(self.callee)[index:]), None)

    def type_at(self, index: int) -> Term | None:
        return type_of(self.state.machine, self[index])

    def unknown(self, type_: Term | None = None, source: Value | None = None) -> Unknown:
        return self.state.unknown(self.node, type_, source)

    def of_library(self, name: str, *arguments: Term | None) -> Unknown:
        return self.unknown(self.state.machine.types.library(name, *arguments))

    def of_primitive(self, name: str) -> Unknown:
        return self.unknown(self.state.machine.types.primitive(name))

    def program(self, program: Program) -> Program:
        self.state.frame.run.programs.append(program)
        return program

    def kernel(self, api: Api, index: int, program: Value) -> Kernel:
        """Returns the kernel that the argument names."""
        return look_up(self.state, self.node, api, self.entry(index), program)

    def launch(self, api: Api, builder: Value, **more: Entry | None) -> None:
        state = self.state
        launch = Launch(state.site(self.node), api, builder, state.path, bool(state.frame.site))
        state.frame.run.launches.append(launch._replace(**more))  # type: ignore[arg-type]
        self.mark_understood()

    def mark_understood(self) -> None:
        method = self.callee.child_by_field_name("function") or self.callee
        name = method.child_by_field_name("field") or method
        self.state.frame.run.seen.add(written_span(self.state.tree, name))

    def builder(self, api: Api, kernel: Value) -> Builder:
        now = self.state.fork()

        def coerced() -> Value:
            is_wrapped = declaration_of(type_of(now.machine, kernel))
            return (dereferenced(now, self.node, kernel) if is_wrapped else None) or kernel

        return Builder(api, Lazy(coerced), is_own=not now.frame.site, site=now.frame.site)


def look_up(state: State, node: Node, api: Api, name: Entry, program: Value) -> Kernel:
    frame = state.frame
    kernel = Kernel(api, name.value, program, name.place.span, state.path)
    kernel.must_succeed = fails_on_error(state, node)
    if frame.site and frame.function:
        kernel.asker = written_span(frame.function.module.tree, frame.function.node)
    frame.run.kernels.append(kernel)
    return kernel


def pushed(builder: Value, entry: Entry) -> Value:
    """Returns the builder with one more argument."""

    def push(leaf: Value) -> Value:
        if not isinstance(leaf, Builder):
            return leaf if getattr(leaf, "is_input", False) else changed(leaf, leaf.roots)
        return leaf if leaf.is_open else replace(leaf, arguments=(*leaf.arguments, entry))

    return lift(push, revealed(builder))


def fails_on_error(state: State, node: Node) -> bool:
    """Returns whether an error of the call is a failure, and not the answer to a question."""
    inner = node
    for outer in ancestors(node):
        kind, method = outer.type, identifier(outer.child_by_field_name("field"))
        if kind == "return_expression" or kind == "function_item":
            return state.frame.must_succeed
        if kind == "try_expression":
            return state.frame.must_succeed or (not state.frame.caller and _returns_result(state))
        if method in ("unwrap", "expect"):
            return True
        if method == "unwrap_or_else":
            return b"panic!" in ((outer.parent or outer).children[-1].text or b"")
        is_callee = kind == "call_expression" and inner.type == "field_expression"
        is_last = kind in ("block", "unsafe_block") and children(outer)[-1] == inner
        if not (is_callee or is_last or method in _PASSING_ERRORS_ON):
            return False
        inner = outer
    return False


def _returns_result(state: State) -> bool:
    function = state.frame.function
    written = function.node.child_by_field_name("return_type") if function else None
    return written is not None and not (written.text or b"").startswith(b"Option")


def call_closure(state: State, callee: Value, given: Sequence[Given]) -> Value | None:
    """Returns None if it is no closure, or not just one."""
    closure = force(callee)
    if not isinstance(closure, Closure) or len(list(state.frame.lineage())) > _MAX_CALLS:
        return None
    own, field = closure.state.fork(), closure.node.child_by_field_name
    home = own.frame
    own.frame = Frame(state.frame.run, home.function, state.frame, home.site)
    own.store, own.path, own.leaving = state.store, state.path, None
    listed = (field("parameters") or closure.node).children[1:-1]
    _bind_parameters(own, [each for each in listed if each.type != ","], given)
    result = _run(state, own, field("body"))
    return with_type(state.machine, result, own.type(field("return_type")))


def call_function(
    state: State, node: Node, scope: Scope, item: Item, given: Sequence[Given]
) -> Value:
    callers = [each.function for each in state.frame.lineage()]
    body = item.node.child_by_field_name("body")
    if not body or item in callers or len(callers) > _MAX_CALLS:
        for each in given:
            forget(state, each.value)
        return state.unknown(node)
    frame = Frame(state.frame.run, item, state.frame, state.site(node), fails_on_error(state, node))
    own = State(state.machine, frame, scope, item.module.tree, {}, state.store, state.path)
    enter(own, item, given)
    return _run(state, own, body)


def enter(state: State, function: Item, given: Sequence[Given]) -> None:
    """Declares the function's parameters, and the items in its body."""
    _bind_parameters(state, parameters_of(function), given)
    body = function.node.child_by_field_name("body")
    has_items = body and (
        declares_items(body) or {b"macro_rules", b"static"} & words_in(body.text or b"")
    )
    if has_items and function.contents:
        state.scope = state.scope._replace(module=function.contents)


def parameters_of(function: Item) -> list[Node]:
    listed = function.node.child_by_field_name("parameters")
    return [node for node, _ in attributed(listed, function.module.crate.configuration)]


def parameter_type(state: State, parameter: Node, scope: Scope) -> Term | None:
    if parameter.type == "self_parameter":
        own = scope.bound.get("Self")
        return own if isinstance(own, Term) else None
    return state.machine.types.of(parameter.child_by_field_name("type"), scope)


def is_borrowed_mutably(parameter: Node) -> bool:
    written = parameter.child_by_field_name("type") or parameter
    return [each.type for each in written.children if each.type != "lifetime"][:2] == _MUTABLE


_MUTABLE = ["&", "mutable_specifier"]


def _bind_parameters(state: State, parameters: Sequence[Node], given: Sequence[Given]) -> None:
    before = state.fork()

    def typed(parameter: Node, value: Value) -> Value:
        type_ = parameter_type(before, parameter, before.scope)
        return with_type(state.machine, value, type_)

    for index, parameter in enumerate(parameters):
        value, roots, place = given[index] if index < len(given) else Given(Unknown())
        is_borrowed = is_borrowed_mutably(parameter)
        is_mutable = not is_borrowed and any(e.type == _MUTABLE[1] for e in parameter.children)
        like = Slot(NEVER, roots, is_mutable, is_borrowed, is_borrowed)
        like.place = place and place._replace(is_in_place=False)
        pattern = parameter.child_by_field_name("pattern") or parameter
        if parameter.type == "self_parameter":
            pattern = parameter.children[-1]
        like.is_borrowed |= isinstance(value, (Closure, Reference))
        if isinstance(value, Reference):
            like.aliases = value.slot.aliases | {value.slot}
        elif isinstance(value, Closure):
            like.aliases = frozenset(value.state.changed_slots(value.node))
            if value.state.is_watched(value.node):
                state.watched |= {pattern.text or b""}
        bind(state, pattern, Lazy(partial(typed, parameter, value)), like)


def _run(state: State, own: State, body: Node | None) -> Value:
    start = own.fork()
    value = own.evaluate(body)
    return merge(state, start, [*own.frame.exits, (own, value)])


def dereferenced(state: State, node: Node, value: Value) -> Value | None:
    """Returns what the `Deref` of a struct of the project leads to."""
    type_ = type_of(state.machine, value)
    member = type_ and state.machine.members.find(type_, "deref", None)
    if not member or not member.definitions().instances:
        return state.unknown(node) if derives(type_, "Deref") else None
    own, (instance, *_) = state.fork(), member.definitions().instances
    scope = state.machine.members.scope_of(instance)
    result = state.machine.types.of(instance.item.node.child_by_field_name("return_type"), scope)
    source = Lazy(lambda: read(own, call_function(own, node, scope, instance.item, [Given(value)])))
    return state.unknown(node, result, source)
