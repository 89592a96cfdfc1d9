"""What a mention of a list or a dict does to it, and what it holds afterwards."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from enum import Enum
from functools import partial
from typing import NamedTuple

from abi_lsp.languages.python.conditions import are_equal
from abi_lsp.languages.python.containers import (
    ANY_ENTRY,
    ANY_ITEMS,
    either,
    items_of,
    keyword_entries,
    table_from,
)
from abi_lsp.languages.python.options import Lazy, Options, only, sole, then
from abi_lsp.languages.python.scopes import (
    binder_of,
    bindings,
    body_of,
    call_of,
    mentions,
    name_of,
    parameters_of,
    scope_of,
)
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    ANYTHING,
    Arguments,
    Class,
    Entry,
    External,
    Frame,
    Function,
    Instance,
    Items,
    Kernel,
    Method,
    Table,
    any_of,
    integer_of,
)

_MAX_ALIASES = 4
_READING_METHODS = frozenset(("copy", "keys", "index", "count"))
_CARRIERS = frozenset(("parenthesized_expression", "conditional_expression", "boolean_operator"))
_HOLDERS = frozenset(("tuple", "list", "pair", "expression_list", "named_expression", "yield"))
_CHANGING_FUNCTIONS = ("shuffle", "heappush", "heappop", "heapify", "insort", "setitem", "setattr")
CHANGING_METHODS = {"append", "extend", "insert", "remove", "reverse", "sort"}
CHANGING_METHODS |= {"pop", "clear", "update", "setdefault", "popitem"}


class Operation(Enum):
    STORE = "store"
    SET_DEFAULT = "setdefault"
    APPEND = "append"
    EXTEND = "extend"
    INSERT = "insert"
    UPDATE = "update"
    REMOVE = "pop"
    CLEAR = "clear"
    ANY = "any"


class Change(NamedTuple):
    operation: Operation
    path: tuple[Lazy, ...] = ()  # The keys that lead to the container within.
    given: tuple[Lazy, ...] = ()
    is_sure: bool = True  # If not, it may happen at any time, any number of times.


def may_change(value: object) -> bool:
    """A tuple may hold a list, but looking would cost more than that is worth."""
    return isinstance(value, Table) or (isinstance(value, Items) and value.is_list)


def changes_at(node: Node, frame: Frame, depth: int = 0) -> Iterator[Change]:
    """Yields what the code around the expression does to its value."""
    path: tuple[Lazy, ...] = ()
    while depth < _MAX_ALIASES:
        parent = node.parent
        is_first = parent.children[0] is node
        if parent.kind == "subscript" and is_first:
            keys = tuple(map(frame.lazy, parent.children[1:]))
            key = keys[0] if len(keys) == 1 else Lazy.of(Items(keys))
            if binder := binder_of(parent):
                yield _store(binder, parent, key, frame)._replace(path=path)
                return
            if parent.children[1].kind == "slice":
                return
            node, path = parent, (*path, key)
        elif parent.kind == "attribute" and parent.parent.children[0] is parent:
            name, call = parent.children[-1].text, parent.parent
            if call.kind != "call" or name in _READING_METHODS:
                yield from [Change(Operation.ANY, path)] * (name in CHANGING_METHODS)
                return
            if name in ("values", "items"):
                node = call
                continue
            given = sole(frame.reader.arguments(call, frame))
            if name != "get":
                yield _by_method(name, given)._replace(path=path)
            if name not in ("get", "setdefault") or not isinstance(given, Arguments):
                return
            node, path = call, (*path, given.get(0) or ANYTHING)
        elif parent.kind in _CARRIERS:
            node = parent
        else:
            for change in _through_other_names(node, frame, depth + 1):
                yield change._replace(path=path + change.path, is_sure=False)
            return
    yield Change(Operation.ANY)


def changes_within(within: Node, name: str, frame: Frame, depth: int = 0) -> list[Change]:
    """Returns what all the mentions there may do, in no order."""
    found: list[Change] = []
    for node in mentions(within, name):
        scope = scope_of(node)
        if scope is not frame.scope and (name in parameters_of(scope) or bindings(scope, name)):
            continue
        if not binder_of(node):
            inner = frame if scope is frame.scope else frame.reader.frame_of(scope, frame.level)
            found += changes_at(node, inner, depth)
        elif node.parent.kind == "augmented_assignment":
            found.append(Change(Operation.ANY))
    return [change._replace(is_sure=False) for change in found]


def changed(options: Options, changes: Iterable[Change]) -> Options:
    """A value that is no container stays as it is, with its origin."""
    for change in changes:
        options = [
            each._replace(origin=each.origin or old.origin)
            for old in options
            for each in then([old], partial(_applied, change))
        ]
    return options


def _store(binder: Node, target: Node, key: Lazy, frame: Frame) -> Change:
    if target.children[1].kind == "slice":
        return Change(Operation.ANY)
    if binder.kind == "delete_statement":
        return Change(Operation.REMOVE, given=(key,))
    if binder.kind != "assignment" or binder.children[0] is not target:
        return Change(Operation.STORE, given=(key, ANYTHING))
    return Change(Operation.STORE, given=(key, frame.lazy(binder.children[-1])))


def _by_method(name: str, arguments: object) -> Change:
    operation = next((each for each in Operation if each.value == name), Operation.ANY)
    if not isinstance(arguments, Arguments) or arguments.positional.rest:
        return Change(Operation.ANY)
    given = arguments.positional.items
    if operation is Operation.UPDATE:
        given = (*given, Lazy.of(Table(keyword_entries(arguments))))
    return Change(operation, given=given)


def _through_other_names(node: Node, frame: Frame, depth: int) -> Iterator[Change]:
    parent = node.parent
    if parent.kind == "assignment" and parent.children[-1] is node:
        target = parent.children[0]
        if target.kind in ("identifier", "attribute"):
            yield from changes_within(body_of(frame.scope), target.text, frame, depth)
        elif target.kind == "subscript":
            yield Change(Operation.ANY)
        elif any(
            changes_within(body_of(frame.scope), n.text, frame, depth) for n in target.children
        ):
            yield Change(Operation.ANY, (ANYTHING,))
    elif parent.kind == "attribute" and parent.children[-1].text in CHANGING_METHODS:
        yield Change(Operation.ANY)  # The method is kept for later.
    elif parent.kind == "return_statement" and node.kind == "attribute":
        for call in filter(None, map(call_of, node.file.root.identifiers(name_of(frame.scope)))):
            if not frame.scope.contains(call):
                yield from changes_at(
                    call, frame.reader.frame_of(scope_of(call), frame.level), depth
                )
    elif parent.kind == "for_statement" and parent.children[1] is node:
        target = parent.children[0]
        for name in target.children or [target]:
            if changes_within(parent.children[2], name.text, frame, depth):
                yield Change(Operation.ANY, (ANYTHING,))
    elif parent.kind in _HOLDERS and parent.parent.kind != "return_statement":
        holder = parent.parent if parent.kind == "pair" else parent
        if any(change.path or change.operation is Operation.ANY
               for change in changes_at(holder, frame, depth)):  # fmt: skip
            yield Change(Operation.ANY)
    elif parent.kind in ("argument_list", "keyword_argument"):
        listed = parent if parent.kind == "argument_list" else parent.parent
        if listed.parent.kind == "call":
            for callee, _, _ in frame.evaluate(listed.parent.children[0]):
                yield from _by_callee(callee, node, frame, depth)
                if _is_kept_and_changed(callee, listed.parent, frame, depth):
                    yield Change(Operation.ANY)


def _is_kept_and_changed(callee: object, call: Node, frame: Frame, depth: int) -> bool:
    """Returns whether an argument may be changed through the call's result or receiver."""
    if isinstance(callee, Method) and callee.name in ("append", "insert", "setdefault"):
        holder = call.children[0].children[:1]
        found = (changes_within(body_of(frame.scope), n.text, frame, depth) for n in holder)
        return any(change.path for changes in found for change in changes)
    if isinstance(callee, Function):
        names = parameters_of(callee.node)
        uses = (each for name in names for each in mentions(body_of(callee.node), name))
        is_returned = any(each.parent.kind == "return_statement" for each in uses)
        return is_returned and any(changes_at(call, frame, depth))
    return callee == External("dict") and any(c.path for c in changes_at(call, frame, depth))


def _by_callee(callee: object, node: Node, frame: Frame, depth: int) -> Iterator[Change]:
    if isinstance(callee, Class):
        callee = sole(
            frame.reader.attribute(Instance(callee, frame.level), "__init__", node, frame)
        )
    if isinstance(callee, Function):
        named = node.parent.children[0].text if node.parent.kind == "keyword_argument" else None
        position = -1 if named else node.parent.children.index(node) + bool(callee.receiver)
        listed = parameters_of(callee.node).values()
        if name := next((p.name for p in listed if named == p.name or position == p.position), ""):
            inner = frame.reader.frame_of(callee.node, frame.level + 1)
            yield from changes_within(body_of(callee.node), name, inner, depth)
            return
    elif isinstance(callee, External):
        owner, _, method = callee.name.partition(".")
        is_unbound = owner in ("list", "dict") and method in CHANGING_METHODS
        if not (is_unbound or callee.name.endswith(_CHANGING_FUNCTIONS)):
            return
    elif callee is None or isinstance(callee, Kernel | Method):
        return
    yield Change(Operation.ANY)


def _applied(change: Change, value: object) -> Options:
    if not may_change(value):
        return only(value)
    assert isinstance(value, Table | Items)
    if change.path:
        return only(_changed_within(value, change))
    given, operation = change.given, change.operation
    if operation is Operation.CLEAR:
        return only(value if not change.is_sure else type(value)() if isinstance(value, Table)
                    else Items(is_list=True))  # fmt: skip
    if isinstance(value, Table):
        return only(_changed_table(value, change))
    spoilt = replace(ANY_ITEMS, is_list=True)
    if operation in (Operation.APPEND, Operation.EXTEND) and given:

        def extended(more: object) -> Options:
            added = items_of(more)
            unordered = Items((), any_of([*added.items, added.rest]))
            return only(value + (added if change.is_sure else unordered))

        return (
            then(given[0].get(), extended)
            if operation is Operation.EXTEND
            else extended(Items(given[:1]))
        )
    index = integer_of(sole(given[0].get())) if given else -1
    items = list(value.items)
    if index is None or (index < 0 and value.rest):
        if operation is not Operation.STORE:
            return only(spoilt)
        rest = value.rest and either(value.rest, given[1])
        return only(Items(tuple(either(each, given[1]) for each in items), rest, True))
    is_inside = -len(items) <= index < len(items)
    if operation is Operation.STORE and is_inside:
        items[index] = given[1] if change.is_sure else either(items[index], given[1])
    elif operation is Operation.INSERT and change.is_sure and (is_inside or not value.rest):
        items.insert(index, given[-1])
    elif operation is Operation.REMOVE and change.is_sure and is_inside:
        del items[index]
    else:
        return only(spoilt)
    return only(replace(value, items=tuple(items)))


def _changed_table(table: Table, change: Change) -> Table:
    given, operation = change.given, change.operation
    added: list[Entry] = []
    if operation in (Operation.STORE, Operation.SET_DEFAULT) and len(given) == 2:
        added = [Entry(given[0], given[1], operation is Operation.STORE)]
    elif operation is Operation.UPDATE:
        added = [entry for each in given for entry in table_from(sole(each.get())).entries]
    elif operation is Operation.REMOVE and given:
        key, kept = sole(given[0].get()), []
        for entry in table.entries:
            is_gone = are_equal(sole(entry.key.get()), key)
            if not (is_gone and change.is_sure):
                kept.append(entry._replace(is_sure=entry.is_sure and is_gone is False))
        return Table(tuple(kept))
    else:
        return Table((*(entry._replace(is_sure=False) for entry in table.entries), ANY_ENTRY))
    return Table(
        table.entries + tuple(e._replace(is_sure=e.is_sure and change.is_sure) for e in added)
    )


def _changed_within(value: Table | Items, change: Change) -> Table | Items:
    wanted, deeper = change.path[0], change._replace(path=change.path[1:])

    def inner(old: Lazy, is_meant: "partial[bool | None]") -> Lazy:
        def options() -> Options:
            if not any(may_change(each.value) for each in old.get()):
                return old.get()
            if (outcome := is_meant()) is False:
                return old.get()
            return changed(old.get(), [deeper._replace(is_sure=bool(outcome and deeper.is_sure))])

        return Lazy(options, old.node, old.is_own)

    def matches(key: Lazy) -> bool | None:
        outcomes = {are_equal(a.value, b.value) for a in key.get() for b in wanted.get()}
        return outcomes.pop() if len(outcomes) == 1 else None

    if isinstance(value, Table):
        return Table(
            tuple(e._replace(value=inner(e.value, partial(matches, e.key))) for e in value.entries)
        )
    items = tuple(inner(each, partial(matches, ANYTHING)) for each in value.items)
    return Items(items, value.rest and inner(value.rest, partial(matches, ANYTHING)), True)
