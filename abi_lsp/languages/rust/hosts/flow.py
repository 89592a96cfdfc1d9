"""Blocks, branches and loops. A statement without a watched word waits until it is needed."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rust.hosts.fallback import settled
from abi_lsp.languages.rust.hosts.guards import may_fail, may_not_return, may_skip_rounds
from abi_lsp.languages.rust.hosts.host_types import item_type
from abi_lsp.languages.rust.hosts.inner_items import declare_items
from abi_lsp.languages.rust.hosts.parts import element_at, forget, has_tag, read, type_of, with_type
from abi_lsp.languages.rust.hosts.patterns import bind
from abi_lsp.languages.rust.hosts.state import Reference, Slot, State, changed
from abi_lsp.languages.rust.hosts.values import (
    FALSE,
    NEVER,
    TRUE,
    Condition,
    Items,
    Lazy,
    Pool,
    Unknown,
    Value,
    all_of,
    any_of,
    choose,
    force,
    leaves,
    lift,
    negated,
    roots_in,
)
from abi_lsp.languages.rust.items import attributed
from abi_lsp.languages.rust.parsing import matching
from abi_lsp.languages.rust.tokens import written_span
from abi_lsp.languages.syntax.trees import children, words_in

UNIT = Items((), "tuple")
_MAX_ROUNDS = 64
_ASSIGNED = "(assignment_expression left: (identifier) @name)"
_STATEMENTS = ("let_declaration", "expression_statement", "macro_invocation")


class Arm(NamedTuple):
    condition: Value
    variables: dict[str, Slot]
    body: Callable[[State], Value]
    written: Node | None = None


def block(state: State, node: Node) -> Value:
    outer = state.variables, state.leaving, state.scope
    if is_labelled := any(each.type == "label" for each in node.named_children[:1]):
        before, state.leaving = state.fork(), []
    value = statements(state, node)
    if is_labelled and state.leaving:
        merge(state, before, [(each, NEVER) for each in (*state.leaving, state.fork())])
        value = state.unknown(node)
    state.variables, state.leaving, state.scope = outer
    return value


def statements(state: State, node: Node) -> Value:
    """Runs those of a block, and leaves their variables in scope."""
    listed = list(attributed(node, state.scope.module.crate.configuration))
    if node.parent and node.parent.type != "function_item":
        declare_items(state, listed)
    value: Value = UNIT
    for index, (each, attributes) in enumerate(listed, 1):
        if not state.is_alive:
            break
        is_last = index == len(listed) and not (each.text or b"").endswith(b";")
        if each.type == "macro_definition":
            state.frame.run.captured[written_span(state.tree, each)] = state.variables
        if each.type.endswith(("_item", "_definition")) or each.type in _INERT:
            continue
        if attributes.doubt:
            value = _conditional_statement(state, each, attributes.doubt)
        elif is_last:
            value = state.evaluate(each)
        else:
            _statement(state, each)
    return value if state.is_alive else NEVER


_INERT = ("use_declaration", "empty_statement", "label", "extern_crate_declaration")


def _conditional_statement(state: State, node: Node, doubt: str) -> Value:
    """Runs a statement under a `cfg` that only the build decides."""
    is_on = state.machine.memo.setdefault(doubt, Unknown(roots=roots_in("cfg")))
    if node.type == "let_declaration":
        like = Slot(NEVER, roots_in("cfg"), is_mutable=True)
        bind(state, node.child_by_field_name("pattern"), Unknown(), like)
        return UNIT
    arms = [Arm(is_on, state.variables, lambda own: own.evaluate(node))]
    return branch(state, [*arms, Arm(TRUE, state.variables, lambda _: Unknown())])


def _statement(state: State, node: Node) -> None:
    if not state.frame.site and may_fail(node):
        state.frame.run.guards.append(
            (state.site(node).start, partial(state.fork().roots_of, node))
        )
    if node.type == "let_declaration":
        _let(state, node)
    elif state.is_watched(node) or (node.type in _STATEMENTS and _is_macro(node)):
        state.evaluate(node)
    elif state.changed_slots(node):
        _postponed(state, node)


def _is_macro(node: Node) -> bool:
    return "macro_invocation" in (node.type, node.children[0].type)


def _postponed(state: State, node: Node) -> Value:
    """Returns the node's value. It is evaluated when that is needed, or a variable it changes."""
    after = state.fork()
    value = Lazy(lambda: after.evaluate(node))

    def final(slot: Slot) -> Value:
        return Lazy(lambda: after.load(slot) if force(value) else NEVER)

    state.save((slot, final(slot)) for slot in state.changed_slots(node))
    return value


def _let(state: State, node: Node) -> None:
    field, before = node.child_by_field_name, state.fork()
    written, pattern = field("value"), field("pattern")
    is_mutable = any(each.type == "mutable_specifier" for each in node.children)
    like = Slot(NEVER, frozenset(), is_mutable or not written)
    found: Value = Unknown()
    if written:
        like.aliases = frozenset(state.changed_slots(written))
        like.is_indirect = (written.text or b"").startswith(b"&mut")
        like.is_borrowed = bool(like.aliases) or like.is_indirect
        if written.type == "closure_expression" and pattern and state.is_watched(written):
            state.watched |= words_in(pattern.text or b"")
        like.roots = state.roots_of(written)
        like.place = state.place(written) if state.macros else None
        found = state.evaluate(written) if state.is_watched(written) else _postponed(state, written)
        if not field("type"):
            found = settled(before, node, found)
    value = Lazy(lambda: with_type(state.machine, found, before.type(field("type"))))
    is_plain = pattern is not None and pattern.type == "identifier"
    if like.aliases and not is_plain:
        value = _opened(state, value)
    condition = bind(state, pattern, value, like)
    if is_plain and pattern and (slot := state.variable(pattern)) and not slot.macro:
        slot.place = None
    if otherwise := field("alternative"):
        variables = state.variables
        arms = [Arm(condition(), variables, lambda _: UNIT)]
        branch(state, [*arms, Arm(TRUE, before.variables, lambda own: own.evaluate(otherwise))])
        state.variables = variables


def _opened(state: State, value: Value) -> Lazy:
    """Returns a value to take apart. Its parts may be changed unseen, if it is borrowed."""
    if any(isinstance(each, Reference) for each in leaves(value)):
        forget(state, value)
    now = state.fork()
    return Lazy(lambda: read(now, value))


def condition(state: State, node: Node | None) -> Value:
    """Returns whether the node holds, and declares the variables of its patterns."""
    kind, field = (node.type, node.child_by_field_name) if node else ("", lambda _: None)
    operator = field("operator")
    if kind == "let_condition" and (written := field("value")):
        like = Slot(NEVER, state.roots_of(written))
        return bind(state, field("pattern"), _opened(state, state.evaluate(written)), like)()
    if kind == "let_chain" or (operator and operator.type in ("&&", "||")):
        parts = [condition(state, each) for each in children(node)]
        return any_of(parts) if operator and operator.type == "||" else all_of(parts)
    if node and kind == "unary_expression" and node.children[0].type == "!":
        return negated(condition(state, node.named_children[-1]))
    return has_tag(read(state, state.evaluate(node)), True)


def if_expression(state: State, node: Node) -> Value:
    field, outer = node.child_by_field_name, state.variables
    holds = condition(state, field("condition"))
    arms = [_arm(holds, state.variables, field("consequence"))]
    otherwise = next(iter(children(field("alternative"))), None)
    arms.append(_arm(TRUE, outer, otherwise))
    state.variables = outer
    return branch(state, arms)


def match_expression(state: State, node: Node) -> Value:
    written, outer = node.child_by_field_name("value") or node, state.variables
    value, like = _opened(state, state.evaluate(written)), Slot(NEVER, state.roots_of(written))
    arms = []
    for arm in children(node.child_by_field_name("body")):
        if (pattern := arm.child_by_field_name("pattern")) and pattern.children:
            holds = bind(state, pattern.children[0], value, like)()
            if guard := pattern.child_by_field_name("condition"):
                holds = all_of([holds, condition(state, guard)])
            if any(b"cfg" in (e.text or b"") for e in arm.children if e.type == _ATTRIBUTE):
                holds = all_of([holds, Unknown(roots=roots_in("cfg"))])
            arms.append(_arm(holds, state.variables, arm.child_by_field_name("value")))
            state.variables = outer
    return branch(state, arms)


_ATTRIBUTE = "attribute_item"


def _arm(holds: Value, variables: dict[str, Slot], node: Node | None) -> Arm:
    return Arm(holds, variables, lambda state: state.evaluate(node) if node else UNIT, node)


def branch(state: State, arms: Iterable[Arm]) -> Value:
    """Runs each arm on a copy of the state, and joins what they leave."""
    taken: list[tuple[Value, State, Value]] = []
    launches, has_lost_launch = state.frame.run.launches, False
    may_stop = False
    for holds, variables, body, written in arms:
        if holds is FALSE:
            continue
        own, count = state.fork(), len(launches)
        is_first = choose([*((each, FALSE) for each, _, _ in taken), (holds, TRUE), (TRUE, FALSE)])
        own.variables, own.path = variables, (*state.path, Condition(is_first, True))
        value = body(own)
        taken.append((holds, own, value if own.is_alive else NEVER))
        has_lost_launch |= not own.is_alive and len(launches) > count
        may_stop |= own.is_alive and own.store == state.store and may_not_return(written)
        if holds is TRUE:
            break
    depth = len(state.path) + 1
    goes_on = [(c, _beyond(own, depth) if own.is_alive else FALSE) for c, own, _ in taken]
    _join(state, taken, may_stop=may_stop)
    if (holds := choose(goes_on)) is not TRUE:
        selects = any(each.selects_launch for _, own, _ in taken for each in own.path[depth:])
        state.path = (*state.path, Condition(holds, has_lost_launch or selects))
    return _chosen(state, taken)


def merge(state: State, start: State, ends: Sequence[tuple[State, Value]]) -> Value:
    """Joins the ways by which a function or a loop was left, into `state`."""
    depth = len(start.path)
    taken = [(_beyond(own, depth), own, value) for own, value in ends if own.is_alive]
    state.store, state.path = start.store, start.path
    _join(state, taken)
    return _chosen(start, taken)


def _chosen(state: State, taken: Sequence[tuple[Value, State, Value]]) -> Value:
    return choose([(holds, value) for holds, _, value in taken], is_shared=bool(state.frame.site))


def _beyond(state: State, depth: int) -> Value:
    return all_of([each.holds for each in state.path[depth:]])


def _join(
    state: State, taken: Sequence[tuple[Value, State, Value]], *, may_stop: bool = False
) -> None:
    """With `may_stop`, an arm that changes nothing may be one that never comes back."""

    def joined(slot: Slot) -> Value:
        def held() -> Value:
            arms = [(c, own.load(slot) if own.is_alive else NEVER) for c, own, _ in taken]
            return choose(arms, is_shared=may_stop or bool(taken[0][1].frame.site))

        return Lazy(held)

    stores = [own.store for _, own, _ in taken if own.is_alive]
    state.is_alive, old = bool(stores), state.store
    slots = {
        s: 0 for new in stores if new is not old for s, v in new.items() if old.get(s) is not v
    }
    state.machine.spend(len(slots) // 8)
    state.save((slot, joined(slot)) for slot in slots)


def loop(state: State, node: Node) -> Value:
    field, outer = node.child_by_field_name, state.variables
    body, written = field("body") or node, field("value")
    given = force(state.evaluate(written)) if written else None
    listed = given and force(read(state, given))
    like = Slot(NEVER, state.roots_of(written or node))
    is_plain = not isinstance(given, Reference) and not may_skip_rounds(node)
    if isinstance(listed, Items) and len(listed.entries) <= _MAX_ROUNDS and is_plain:
        for entry in listed.entries:
            place = entry.place._replace(is_in_place=False)
            bind(state, field("pattern"), entry.value, replace(like, place=place))
            state.evaluate(body)
            state.variables = outer
        return UNIT
    forgotten = _forget_changes(state, node)
    own = state.fork()
    own.leaving = []
    if listed and written:
        element = own.unknown(written, item_type(type_of(own.machine, listed)))
        is_pool = isinstance(listed, Pool)
        bind(
            own,
            field("pattern"),
            element_at(own.machine, listed, element) if is_pool else element,
            like,
        )
    elif written := field("condition"):
        own.path = (*own.path, Condition(condition(own, written), False))
    own.evaluate(body)

    def filled(slot: Slot, start: Value) -> Value:
        is_whole = own.is_alive and not own.leaving
        found = own.load(slot) if is_whole else NEVER
        are_pools = is_whole and all(isinstance(each, Pool) for each in leaves(found))
        return found if are_pools else Unknown(start.type, roots=slot.roots)

    def after(slot: Slot, start: Value) -> Value:
        return Lazy(lambda: lift(lambda e: filled(slot, e) if isinstance(e, Pool) else e, start))

    state.save((slot, after(slot, state.store[slot])) for slot in forgotten)
    return state.unknown(node)


def _forget_changes(state: State, node: Node) -> list[Slot]:
    """Leaves of each variable only what holds after any number of rounds."""
    before, roots = state.fork(), state.roots_of(node)
    assigned = {each.text for each in matching(node, _ASSIGNED)}
    names = {slot: name.encode() for name, slot in state.variables.items()}

    def left_of(slot: Slot) -> Value:
        def of_leaf(leaf: Value) -> Value:
            if isinstance(leaf, Reference) and names.get(slot) not in assigned:
                return leaf
            is_new = names.get(slot) in assigned
            if isinstance(leaf, Items) and leaf.kind == "vector" and not is_new:
                return Pool(tuple(each.value for each in leaf.entries), leaf.type)
            if isinstance(leaf, Pool) and not is_new:
                return leaf
            return Unknown(leaf.type, roots=roots) if is_new else changed(leaf, roots)

        return Lazy(lambda: lift(of_leaf, before.load(slot)))

    slots = [each for each in state.changed_slots(node) if each.is_mutable or each.is_indirect]
    state.save((slot, left_of(slot)) for slot in slots)
    return slots


def leave(state: State, node: Node) -> Value:
    """Runs a `return`, a `break` or a `continue`."""
    written = [each for each in children(node) if each.type != "label"]
    value = state.evaluate(written[0]) if written else UNIT
    if node.type == "return_expression":
        state.frame.exits.append((state.fork(), value))
    elif state.leaving is not None:
        state.leaving.append(state.fork())
    state.is_alive = False
    return NEVER
