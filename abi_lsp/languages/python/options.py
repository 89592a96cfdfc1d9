"""What an expression may be: its options, each with the choices that lead to it.

Two options go together only if their choices agree, which keeps a caller's kernel with that
caller's arguments. A choice is a context, such as a caller, which is known to occur, or a doubt,
such as one arm of a condition that cannot be decided.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple

from abi_lsp.languages.python.footprints import CIRCULAR, TRAIL, traced
from abi_lsp.languages.python.syntax import Node
from abi_lsp.resources import limits

Choices = frozenset[tuple[int, int]]  # Each is a question, negative for a doubt, and its answer.
ALWAYS: Choices = frozenset()
DOUBTFUL: Choices = frozenset({(-1, 0)})  # It conflicts with nothing.
_numbers = count(2)


@dataclass(frozen=True, slots=True)
class Unknown:
    reason: str = ""  # Completes "it ...".
    is_parameter: bool = False
    key: Node | None = None  # The string that `getattr` was given for it.


class Option(NamedTuple):
    value: Any
    choices: Choices = ALWAYS
    origin: Node | None = None  # The expression that made it.


Options = Sequence[Option]  # With none, the expression raises or is never reached.
UNKNOWN: Options = (Option(Unknown()),)
IN_PROGRESS = UNKNOWN, CIRCULAR


class Lazy:
    """Options that are worked out when first needed. Those that need themselves are unknown."""

    __slots__ = ("_compute", "_found", "is_own", "node")

    def __init__(
        self, compute: Callable[[], Options], node: Node | None = None, is_own: bool = False
    ) -> None:
        self._compute, self.node = compute, node
        self.is_own = is_own  # `node` is its very expression, and not just where it started.
        self._found: tuple[Options, int] | None = None  # With their footprint.

    @staticmethod
    def of(value: object) -> Lazy:
        return Lazy(lambda: only(value))

    def get(self) -> Options:
        if self._found is None:
            self._found, found = IN_PROGRESS, None
            try:
                options, bits = traced(self._compute)
                found = tidied(options), bits
            finally:
                self._found = found
        TRAIL.bits |= self._found[1]
        return self._found[0]

    def mapped(self, change: Callable[[Any], Options]) -> Lazy:
        return Lazy(lambda: then(self.get(), change), self.node)


def only(value: object) -> Options:
    return (Option(value),)


def sole(options: Options) -> Any:
    """Returns the value that all of them have, or an `Unknown`."""
    is_one = options and all(each.value == options[0].value for each in options[1:])
    return options[0].value if is_one else Unknown()


def new_question(*, is_doubt: bool) -> int:
    return -next(_numbers) if is_doubt else next(_numbers)


def merged(first: Choices, second: Choices) -> Choices | None:
    """Returns None if they conflict."""
    if not first or not second:
        return first or second
    both = first | second
    return both if len(dict(both)) == len(both) else None


def doubts(choices: Choices) -> Choices:
    return frozenset(choice for choice in choices if choice[0] < 0)


def is_hopeless(options: Iterable[Option]) -> bool:
    """Returns whether one is unknown in every context, so that the others prove nothing."""
    return any(isinstance(o.value, Unknown) and all(q < 0 for q, _ in o.choices) for o in options)


def from_another_run(options: Options) -> Options:
    """Returns them with their contexts as doubts, since they say nothing about this run."""
    return [o._replace(choices=frozenset((-abs(q), arm) for q, arm in o.choices)) for o in options]


def under(choices: Choices, options: Iterable[Option]) -> list[Option]:
    """Returns those that agree with the choices, which are added to theirs."""
    return [
        Option(each.value, both, each.origin)
        for each in options
        if (both := merged(choices, each.choices)) is not None
    ]


def then(options: Options, follow: Callable[[Any], Options]) -> Options:
    if len(options) == 1 and not options[0].choices:
        return follow(options[0].value)
    results: dict[int, Options] = {}
    for each in options:
        if id(each.value) not in results:
            results[id(each.value)] = follow(each.value)
    return [found for each in options for found in under(each.choices, results[id(each.value)])]


def together(parts: Iterable[Options], follow: Callable[..., Options]) -> Options:
    """Calls `follow` with each combination of values that can occur."""
    ways: list[tuple[list[object], Choices]] = [([], ALWAYS)]
    for part in parts:
        if len(part) != 1 or part[0].choices:
            longer = [
                ([*values, each.value], both)
                for values, choices in ways
                for each in part
                if (both := merged(choices, each.choices)) is not None
            ]
            if len(longer) <= limits.PYTHON_OPTIONS:
                ways = longer
                continue
        for values, _ in ways:  # With too many, this part is given up so that the rest is kept.
            values.append(sole(part))
    if len(ways) == 1 and not ways[0][1]:
        return follow(*ways[0][0])
    return [found for values, choices in ways for found in under(choices, follow(*values))]


def one_of(parts: Iterable[Options], *, is_doubt: bool = True) -> Options:
    """Returns the options of all the parts, as the answers to a new question."""
    if len(filled := [part for part in parts if part]) == 1:
        return filled[0]
    question = new_question(is_doubt=is_doubt)
    answers = (frozenset({(question, arm)}) for arm in count())
    return [each for part in filled for each in under(next(answers), part)]


def tidied(options: Options) -> Options:
    """Returns as few options as say the same, and never more than the limit."""
    if len(options) < 2:
        return options
    groups: dict[Hashable, dict[Choices, Option]] = {}
    for each in options:
        groups.setdefault(each.value, {}).setdefault(each.choices, each)
    if len(groups) > limits.PYTHON_OPTIONS:
        return only(Unknown("may be too many things"))
    if len(groups) == 1:
        return [_shared(next(iter(groups.values())), ALWAYS)]
    if sum(map(len, groups.values())) > limits.PYTHON_OPTIONS:
        return [_shared(group, DOUBTFUL) for group in groups.values()]
    return [each for group in groups.values() for each in group.values()]


def _shared(group: dict[Choices, Option], added: Choices) -> Option:
    common = frozenset.intersection(*group)
    is_sure = len(group) == 1 or common in group
    return next(iter(group.values()))._replace(choices=common if is_sure else common | added)
