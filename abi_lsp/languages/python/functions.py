"""Calls the project's own functions."""

from collections.abc import Iterator

from abi_lsp.languages.python.conditions import arms_with_ways, both
from abi_lsp.languages.python.containers import ANY_ENTRY
from abi_lsp.languages.python.linkage import with_linkage
from abi_lsp.languages.python.options import (
    ALWAYS,
    DOUBTFUL,
    UNKNOWN,
    Lazy,
    Option,
    Options,
    Unknown,
    one_of,
    only,
    under,
)
from abi_lsp.languages.python.scopes import (
    body_of,
    decorator_names,
    exit_of,
    exit_of_every_arm,
    name_of,
    parameters_of,
    scope_of,
)
from abi_lsp.languages.python.syntax import Node
from abi_lsp.languages.python.values import (
    ANYTHING,
    Arguments,
    Entry,
    Frame,
    Function,
    Items,
    Str,
    Table,
)
from abi_lsp.resources import limits

PROPERTIES = frozenset(("property", "cached_property", "lazy_property"))
# These hand on the arguments and the result as they are.
_TRANSPARENT = PROPERTIES | {
    *("staticmethod", "classmethod", "abstractmethod", "override", "final", "setter", "wraps"),
    *("cache", "lru_cache", "memoize", "memoize_method", "memoize_on_first_arg", "memoize_in"),
    *(
        "context_dependent_memoize",
        "first_arg_dependent_memoize",
        "first_arg_dependent_memoize_nested",
    ),
    *("annotate", "time_range", "no_grad", "inference_mode", "once_differentiable", "deprecated"),
    *("parametrize", "skip", "skipif", "skipIf", "skipUnless", "mark_cuda_test"),
}


def opaque_decorator(function: Node) -> Unknown | None:
    names = (name for name in decorator_names(function) if name not in _TRANSPARENT)
    return next((Unknown(f"passes through the decorator `{name}`") for name in names), None)


def bound_parameters(function: Function, arguments: Arguments) -> dict[str, Lazy] | None:
    """Returns None if the call does not fit."""
    given = arguments.positional
    if function.receiver:
        given = Items((Lazy.of(function.receiver),)) + given
    found, keywords, used = {}, dict(arguments.keywords), 0
    for name, _, stars, position, default, _ in parameters_of(function.node).values():
        if stars == 1:
            found[name] = Lazy.of(Items(given.items[used:], given.rest, False, given.is_forwarded))
            used = len(given.items)
        elif stars == 2:
            entries = [Entry(Lazy.of(Str.of(key)), value) for key, value in keywords.items()]
            found[name] = Lazy.of(Table((*entries, *[ANY_ENTRY] * arguments.has_more_keywords)))
            keywords = {}
        elif position is not None and position < len(given.items):
            found[name], used = given.items[position], position + 1
        elif name in keywords:
            found[name] = keywords.pop(name)
        elif arguments.has_more_keywords or (given.rest and position is not None):
            found[name] = ANYTHING
        elif default:
            found[name] = function.outer.lazy(default)
        else:
            return None
    return None if keywords or used < len(given.items) else found


def entered(function: Function, arguments: Arguments) -> Frame | Unknown:
    """Returns the frame of the call."""
    caller = arguments.frame
    if caller.depth >= limits.PYTHON_CALL_DEPTH:
        return Unknown("comes through too many calls")
    if sum(each.scope is function.node for each in caller.callers()) > 1:
        return Unknown("comes from a function that calls itself")
    if unknown := opaque_decorator(function.node):
        return unknown
    if (parameters := bound_parameters(function, arguments)) is None:
        return Unknown(f"comes from a call that does not fit `{name_of(function.node)}`")
    label = f"{caller.label}/{arguments.node.text[:200]}"
    frame = Frame(caller.reader, function.node, function.outer, caller.level, parameters)
    frame.call, frame.depth, frame.label = arguments, caller.depth + 1, label
    return frame


def result(function: Function, arguments: Arguments) -> Options:
    frame, body = entered(function, arguments), body_of(function.node)
    if isinstance(frame, Unknown):
        return only(frame)
    if function.node.kind == "lambda":
        return frame.evaluate(body)
    if body.offsets_of("yield") or function.node.data.startswith(b"async"):
        return UNKNOWN
    wrapped = with_linkage(frame)
    return list(_returned(body, frame, is_last=True)) if wrapped is None else wrapped


def _returned(block: Node, frame: Frame, is_last: bool = False) -> Iterator[Option]:
    """With `is_last`, a function that falls off the block's end returns None."""
    left = [ALWAYS]
    for statement in filter(None, dict.fromkeys(map(block.child_at, block.offsets_of("return")))):
        found: Options
        further = [ALWAYS]
        if statement.kind == "return_statement":
            found = frame.evaluate(statement.children[0]) if statement.children else only(None)
            further = []
        elif statement.kind == "if_statement":
            arms = list(arms_with_ways(statement, frame))
            returned = ((ways, list(_returned(arm, frame))) for arm, ways in arms if arm)
            found = [o for ways, options in returned for way in ways for o in under(way, options)]
            further = [way for arm, ways in arms if not (arm and exit_of(arm)) for way in ways]
        elif statement.kind == "with_statement":
            found = list(_returned(statement.children[-1], frame))
            further = [] if exit_of(statement.children[-1]) else further
        else:
            leaves = map(statement.leaf_at, statement.offsets_of("return"))
            own = [n for n in leaves if n.kind == "return_statement" and scope_of(n) is frame.scope]
            values = (frame.evaluate(n.children[0]) if n.children else only(None) for n in own)
            found, further = under(DOUBTFUL, one_of(values)), [DOUBTFUL] if own else further
            further = [] if exit_of_every_arm(statement) else further
        yield from (each for way in left for each in under(way, found))
        if not (left := both(left, further)):
            return
    if is_last and not exit_of(block):
        yield from (Option(None, way) for way in left)
