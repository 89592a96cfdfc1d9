"""Builds what a comprehension makes, round by round where its iterables are known."""

from collections.abc import Sequence
from functools import partial

from abi_lsp.languages.python.conditions import ways_of
from abi_lsp.languages.python.containers import any_item, items_of, pair, table_from
from abi_lsp.languages.python.options import Lazy, Options, only, sole, then
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import Frame, Items, any_of
from abi_lsp.resources import limits


def comprehension(node: Node, frame: Frame) -> Options:
    body, *clauses = node.children

    def made(iterable: object) -> Options:
        items = _rounds(body, clauses, iterable, frame)
        if node.kind == "dictionary_comprehension":
            return only(table_from(items))
        return only(Items(is_list=node.kind == "list_comprehension") + items)

    return then(frame.evaluate(clauses[0].children[1]), made)


def _rounds(body: Node, clauses: Sequence[Node], iterable: object, frame: Frame) -> Items:
    """Returns the items of a `for` clause and of those after it."""
    source, found = items_of(iterable), Items()
    if len(source.items) > limits.PYTHON_ROUNDS:
        source = Items((), Lazy(partial(any_item, source)))
    for index, item in enumerate(source.items):
        found += _round(body, clauses[1:], frame.round(clauses[0], index, item=item))
    if source.rest:
        inner = _round(body, clauses[1:], frame.round(clauses[0], "rest", item=source.rest))
        found += Items((), any_of([*inner.items, inner.rest]), False, source.is_forwarded)
    return found


def _round(body: Node, clauses: Sequence[Node], frame: Frame) -> Items:
    frame.reader.spend()
    if not clauses:
        if body.kind == "pair":
            return Items((pair(*map(frame.lazy, body.children)),))
        place = frame.item.node if frame.item else None
        return Items((Lazy(partial(frame.evaluate, body), place or body),))
    if clauses[0].kind == "for_in_clause":
        return _rounds(body, clauses, sole(frame.evaluate(clauses[0].children[1])), frame)
    if not ways_of(clauses[0].children[0], frame, True):
        return Items()
    inner = _round(body, clauses[1:], frame)
    is_sure = not ways_of(clauses[0].children[0], frame, False)
    return inner if is_sure else Items((), any_of([*inner.items, inner.rest]))
