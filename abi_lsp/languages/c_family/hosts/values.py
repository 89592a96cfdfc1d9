"""What the interpreter knows of a value, and how two ways to one place are joined."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeAlias

from abi_lsp.languages.c_family.hosts.nodes import CType, Entity, Node
from abi_lsp.resources import limits
from abi_lsp.source.texts import HOLE, Text
from gpu_abi.model.launches import Api


class Unknown:
    """Two of them are one value only if they are one object. It may be the root of a place."""

    __slots__ = ("parameter",)

    def __init__(self, parameter: Entity | None = None) -> None:
        self.parameter = parameter  # Of a function whose callers are not known, if it is one.


class Marker(NamedTuple):
    name: str


UNKNOWN = Unknown()  # For a number, whose identity does not matter.
UNSET = Marker("not initialised")
OUTSIDE = Marker("whatever the rest of the program has put there")


@dataclass(eq=False)
class Frame:
    """One call that is being followed."""

    function: Entity | None
    caller: Frame | None = None
    call: Node | None = None
    this: Value = UNKNOWN
    forwards: bool = False  # Its caller gives it the kernel or the arguments.
    sites: dict[Entity, Site] = field(default_factory=dict)  # Where its parameters are written.
    rest: tuple[Value, ...] = ()  # What `...` takes.
    open_branches: int = 0  # Conditions that are not decided, and may keep a path from here.

    @property
    def stack(self) -> list[Frame]:
        """Outermost first."""
        return [*self.caller.stack, self] if self.caller else [self]

    @property
    def calls(self) -> tuple[Node | None, ...]:
        return tuple(frame.call for frame in self.stack)


@dataclass(frozen=True)
class Site:
    """Where the user has written a value."""

    node: Node
    frame: Frame = field(compare=False)


class Allocation(NamedTuple):
    node: Node
    calls: tuple[Node | None, ...]
    maker: str  # Such as `malloc`. Empty if the memory need not be the ordinary heap's.


# A root is a local variable, a global's key, an allocation, a temporary's node or an unknown
# pointer. A step is a field's key, an index, a map's key, or None for any index.
Step: TypeAlias = "str | int | bytes | None"
Place: TypeAlias = tuple[Any, ...]  # A root, and steps.


class Address(NamedTuple):
    place: Place
    type: CType | None  # Of what is there.
    site: Site


class Reference(NamedTuple):
    addresses: tuple[Address, ...]


class Object:
    """A struct, an array or a container. It is never changed."""

    __slots__ = ("members", "rest")

    def __init__(self, members: dict[Step, Value], rest: Value) -> None:
        self.members = members
        self.rest = rest  # Of each other member.


class Packed(NamedTuple):
    """A value in a buffer of bytes."""

    type: CType | None
    site: Site
    size: int


@dataclass(frozen=True)
class Program:
    """A program or a module, or the code that a compiler has made of one."""

    node: Node
    calls: tuple[Node | None, ...]
    api: Api
    sources: tuple[Text, ...] = field(hash=False)  # The candidates.
    is_built: bool  # Its sources name what a compiler has made.


class Kernel(NamedTuple):
    """The result of a look-up."""

    site: Site
    calls: tuple[Node | None, ...]
    api: Api
    names: tuple[Text, ...]
    programs: tuple[Program, ...]  # None if any other may be the one.


class Status(NamedTuple):
    """A number that tells whether a look-up has succeeded."""

    kernel: Kernel


class Setting(NamedTuple):
    """One argument that is set on an OpenCL kernel."""

    kernel: Value
    position: int | None
    site: Site
    call: Site
    size: int | None
    pointer: Value  # To the bytes.
    is_shared_memory: bool  # Then the pointer itself is the argument.
    is_zero: bool
    is_conditional: bool  # A wrapper or a loop may not set it for every one of its kernels.


class Choice(NamedTuple):
    options: tuple[Value, ...]


Value: TypeAlias = (
    "int | Text | Unknown | Marker | Address | Reference | Object | Packed | Program | Kernel"
    " | Status | Setting | Choice | Entity | Node"  # A function, or a lambda.
)
_MAX_PHRASES = 8  # Options and sources double with each condition, unlike names.
LENGTH = ".length"  # The member that holds a container's.


def options(value: Value) -> tuple[Value, ...]:
    return value.options if isinstance(value, Choice) else (value,)


def present(value: Value) -> tuple[Value, ...]:
    """Returns the options that are neither null nor uninitialised."""
    return tuple(each for each in options(value) if each is not UNSET and each != 0)


def member(value: Value, step: Step) -> Value:
    if isinstance(value, Object):
        if step is not None:
            return value.members.get(step, value.rest)
        elements = (each for key, each in value.members.items() if not isinstance(key, str))
        return joined([*elements, value.rest])
    if isinstance(value, Choice):
        return joined(member(each, step) for each in value.options)
    return value if value is UNSET or value == 0 else OUTSIDE


def with_member(value: Value, steps: tuple[Step, ...], new: Value, *, is_sure: bool) -> Value:
    """Returns a copy with that member changed. Unless `is_sure`, it may have kept its value."""
    if not steps:
        return new if is_sure else join(value, new)
    whole, step = _as_object(value), steps[0]
    if step is not None:
        inner = with_member(member(whole, step), steps[1:], new, is_sure=is_sure)
        return Object({**whole.members, step: inner}, whole.rest)
    members = {
        key: each if isinstance(key, str) else with_member(each, steps[1:], new, is_sure=False)
        for key, each in whole.members.items()
    }
    return Object(members, with_member(whole.rest, steps[1:], new, is_sure=False))


def joined(values: Iterable[Value]) -> Value:
    result: Value = UNSET
    for each in values:
        result = join(result, each)
    return result


def join(one: Value, other: Value) -> Value:
    """Returns a value that may be either."""
    if one is other or other is UNSET:
        return one
    if one is UNSET:
        return other
    if isinstance(one, Object) or isinstance(other, Object):
        first, second = _as_object(one), _as_object(other)
        keys = dict.fromkeys((*first.members, *second.members))
        members = {key: join(member(first, key), member(second, key)) for key in keys}
        return Object(members, join(first.rest, second.rest))
    if one == other:
        return one
    if isinstance(one, int) and isinstance(other, int):
        return UNKNOWN
    kept: dict[Value, None] = {}
    unknown = None
    for each in (*options(one), *options(other)):
        if isinstance(each, Unknown) or (isinstance(each, int) and each):
            unknown = each if unknown is None and isinstance(each, Unknown) else Unknown()
        else:
            kept[each] = None
    if unknown:
        kept.pop(0, None)
        kept[unknown] = None
    texts = [each for each in kept if isinstance(each, Text)] if len(kept) > _MAX_PHRASES else []
    if len(kept) > limits.HOST_CANDIDATES or sum(b" " in e.data for e in texts) > _MAX_PHRASES:
        return generalized(texts) if len(texts) == len(kept) else Unknown()
    return Choice(tuple(kept)) if len(kept) > 1 else next(iter(kept))


def generalized(texts: Sequence[Text]) -> Text:
    """Returns their common start, and then a hole."""
    low, high = min(each.data for each in texts), max(each.data for each in texts)
    length = bisect_left(range(len(low)), True, key=lambda at: not high.startswith(low[: at + 1]))
    cut = (hole.start() for hole in HOLE.finditer(low) if hole.start() < length < hole.end())
    return texts[0].sliced(0, next(cut, length)) + Text.hole("...")


def widened(before: Value, after: Value) -> Value:
    """Returns a value that covers any number of turns of a loop, given one turn's."""
    if isinstance(before, Object) and isinstance(after, Object) and before is not after:
        keys = dict.fromkeys((*before.members, *after.members))
        members = {key: widened(member(before, key), member(after, key)) for key in keys}
        rest = join(before.rest, after.rest)
        if before.members.get(LENGTH) != after.members.get(LENGTH):
            rest = join(rest, Unknown())
        return Object(members, rest)
    old = [each for each in options(before) if isinstance(each, Text)]
    new = [each for each in options(after) if isinstance(each, Text) and each not in old]
    if any(each.data.startswith(start.data) for each in new for start in old):
        return generalized(old + new)
    moved = (each for each in options(after) if isinstance(each, Address) and each != before)
    is_element = isinstance(before, Address) and isinstance(before.place[-1], int)
    if (
        is_element
        and isinstance(before, Address)
        and any(each.place[:-1] == before.place[:-1] for each in moved)
    ):
        return before._replace(place=(before.place[0], *before.place[1:-1], None))
    return join(before, after)


def _as_object(value: Value) -> Object:
    return value if isinstance(value, Object) else Object({}, member(value, 0))
