"""Evaluates each kind of expression, given the evaluator for its parts."""

import ast
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from abi_lsp.languages.python import (
    arrays,
    conditions,
    containers,
    gpu_libraries,
    objects,
    operators,
    strings,
)
from abi_lsp.languages.python.comprehensions import comprehension
from abi_lsp.languages.python.conditions import ways_of
from abi_lsp.languages.python.options import (
    UNKNOWN,
    Lazy,
    Options,
    Unknown,
    only,
    sole,
    then,
    together,
    under,
)
from abi_lsp.languages.python.scopes import COMPREHENSIONS
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    Arguments,
    Entry,
    Frame,
    Function,
    Instance,
    Items,
    Table,
    boolean,
    string_of,
    unknown_from,
)
from abi_lsp.languages.python.variables import variable
from abi_lsp.resources import limits
from gpu_abi.hosts.python_values import DTYPES, Memory, Number


def arguments_of(call: Node, frame: Frame) -> Options:
    listed = call.children[-1]
    nodes = listed.children if listed.kind == "argument_list" else [listed]
    named = {
        n.children[0].text: frame.lazy(n.children[-1])
        for n in nodes
        if n.kind == "keyword_argument"
    }
    splats = [n.children[0] for n in nodes if n.kind == "dictionary_splat"]

    def made(positional: object, *tables: object) -> Options:
        keywords, has_more = dict(named), False
        for table in tables:
            pairs = containers.view(containers.table_from(table), lambda e: containers.pair(*e[:2]))
            has_more |= bool(pairs.rest)
            for key, value in (sole(each.get()).items for each in pairs.items):
                keywords[string_of(sole(key.get())) or ""] = value
        return only(Arguments(call, frame, containers.items_of(positional), keywords, has_more))

    plain = [n for n in nodes if n.kind not in ("keyword_argument", "dictionary_splat")]
    return together((_sequence(plain, frame), *map(frame.evaluate, splats)), made)


def _sequence(nodes: Sequence[Node], frame: Frame, is_list: bool = False) -> Options:
    splats = [n for n in nodes if n.kind in ("list_splat", "parenthesized_list_splat")]
    if not splats:
        return only(Items(tuple(map(frame.lazy, nodes)), None, is_list))
    lazies = {node: frame.lazy(node) for node in nodes}

    def made(*values: object) -> Options:
        found, left = Items(is_list=is_list), iter(values)
        for node in nodes:
            found += containers.items_of(next(left)) if node in splats else Items((lazies[node],))
        return only(found if len(found.items) <= limits.PYTHON_ITEMS else containers.ANY_ITEMS)

    spread = (containers.without_placeholders(frame.evaluate(n.children[0])) for n in splats)
    return together(spread, made)


def _dictionary(node: Node, frame: Frame) -> Options:
    entries: list[Entry] = []
    for each in node.children:
        if each.kind == "pair":
            entries.append(Entry(frame.lazy(each.children[0]), frame.lazy(each.children[-1])))
        else:
            entries += containers.table_from(sole(frame.evaluate(each.children[0]))).entries
    return only(Table(tuple(entries)))


def _number(node: Node, _: Frame) -> Options:
    try:
        number = ast.literal_eval(node.text)
    except (ValueError, SyntaxError):
        return UNKNOWN
    return only(Number(type(number), None if isinstance(number, complex) else number))


def _attribute(node: Node, frame: Frame) -> Options:
    owner, name, reader = node.children[0], node.children[-1].text, frame.reader
    owners = frame.evaluate(owner)

    def stored() -> Options:
        return then(owners, lambda value: reader.attribute(value, name, node, frame))

    if owner.kind == "identifier" and any(isinstance(o.value, Instance | Unknown) for o in owners):
        return objects.member_here(node, frame, Lazy(stored))
    return stored()


def _call(node: Node, frame: Frame) -> Options:
    reader, function = frame.reader, node.children[0]
    if reader.wrappers and (wrapper := reader.wrappers.get(function.text.rpartition(".")[2])):
        return then(reader.arguments(node, frame), partial(gpu_libraries.by_wrapper, wrapper))
    return together((frame.evaluate(function), reader.arguments(node, frame)), reader.call)


def _subscript(node: Node, frame: Frame) -> Options:
    first = node.children[1]
    is_slice = first.kind == "slice"

    def found(owner: object) -> Options:
        if isinstance(owner, Memory):
            is_needed = not is_slice and (
                owner.rank is not None or owner.dtype not in DTYPES.values()
            )
            return arrays.indexed(owner, node, frame.evaluate(first) if is_needed else ())
        if isinstance(owner, Instance) and (method := objects.class_member(owner, "__getitem__")):
            given = Arguments(node, frame, Items((frame.lazy(first),)))
            return then(method, lambda function: frame.reader.call(function, given))
        if not isinstance(owner, Items | Table):
            return () if owner is None else unknown_from(owner)
        if is_slice and isinstance(owner, Items):
            return together(_bounds(first, frame), lambda *b: only(containers.sliced(owner, b)))
        if isinstance(owner, Items) and not owner.items and owner.rest:
            return owner.rest.get()
        keys = (
            frame.evaluate(first)
            if len(node.children) == 2
            else _sequence(node.children[1:], frame)
        )
        return then(keys, partial(containers.item, owner))

    return then(frame.evaluate(node.children[0]), found)


def _bounds(slice_: Node, frame: Frame) -> Iterator[Options]:
    colons = [each.start_byte for each in slice_.raw.children if each.type == ":"]
    by_place = {sum(at < each.start for at in colons): each for each in slice_.children}
    return (frame.evaluate(by_place[n]) if n in by_place else only(None) for n in range(3))


def _conditional(node: Node, frame: Frame) -> Options:
    return [
        each
        for arm, outcome in ((node.children[0], True), (node.children[-1], False))
        for way in ways_of(node.children[1], frame, outcome)
        for each in under(way, frame.evaluate(arm))
    ]


def _boolean(node: Node, frame: Frame) -> Options:
    left, decisive = node.children[0], node.token("operator") == "or"
    kept = [o for o in frame.evaluate(left) if conditions.truth_of(o.value) in (None, decisive)]
    first = [each for way in ways_of(left, frame, decisive) for each in under(way, kept)]
    further = ways_of(left, frame, not decisive)
    return first + [
        each for way in further for each in under(way, frame.evaluate(node.children[-1]))
    ]


def _negation(node: Node, frame: Frame) -> Options:
    def negated(value: object) -> Options:
        truth = conditions.truth_of(value)
        return boolean(None if truth is None else not truth)

    return then(frame.evaluate(node.children[0]), negated)


def _binary(node: Node, frame: Frame) -> Options:
    operands = map(frame.evaluate, (node.children[0], node.children[-1]))
    return together(operands, partial(operators.binary, node, frame))


def _last(node: Node, frame: Frame) -> Options:
    return frame.evaluate(node.children[-1]) if node.children else UNKNOWN


HANDLERS: dict[str, Callable[[Node, Frame], Options]] = {
    "identifier": variable,
    "attribute": _attribute,
    "call": _call,
    "subscript": _subscript,
    **dict.fromkeys(("string", "concatenated_string"), strings.literal),
    **dict.fromkeys(("integer", "float"), _number),
    **dict.fromkeys(("true", "false"), lambda node, _: boolean(node.kind == "true")),
    "none": lambda *_: only(None),
    **dict.fromkeys(("tuple", "expression_list"), lambda n, frame: _sequence(n.children, frame)),
    "list": lambda node, frame: _sequence(node.children, frame, is_list=True),
    "dictionary": _dictionary,
    **dict.fromkeys(COMPREHENSIONS - {"set_comprehension"}, comprehension),
    **dict.fromkeys(("parenthesized_expression", "named_expression", "assignment", "type"), _last),
    **dict.fromkeys(("binary_operator", "augmented_assignment"), _binary),
    "unary_operator": lambda node, frame: then(
        _last(node, frame), partial(operators.unary, node.token("operator"))
    ),
    "not_operator": _negation,
    "boolean_operator": _boolean,
    "comparison_operator": conditions.comparison,
    "conditional_expression": _conditional,
    "lambda": lambda node, frame: only(Function(node, frame)),
}
