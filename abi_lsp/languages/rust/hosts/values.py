"""What an expression may be. References, smart pointers and a library's `Result` are left out.

A branch does not split the run. Its results become one `Choice`, whose conditions are values too,
and only those that a launch depends on are ever taken apart.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from abi_lsp.languages.rust.hosts.host_types import Bindings
from abi_lsp.languages.rust.items import Item
from abi_lsp.languages.rust.terms import Term
from abi_lsp.source.texts import Text
from gpu_abi.model.launches import Api, Carrier
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

# The inputs of its function that a value comes from, each with its field if it is just one.
Roots: TypeAlias = frozenset[tuple[object, str]]


class TooIntricateError(Exception):
    """The steps for one function or one launch are spent."""


class Value:
    """Compared by identity."""

    type: Term | None = None
    roots: Roots = frozenset()


class Lazy(Value):
    def __init__(self, compute: Callable[[], Value]) -> None:
        self.compute: Callable[[], Value] | None = compute
        self.value: Value = Unknown()  # What it is to itself, if it needs itself.


@dataclass(eq=False)
class Unknown(Value):
    type: Term | None = None
    label: str = "..."
    roots: Roots = frozenset()
    source: Value | None = None  # What it is found to be, if it is worth finding out.
    is_input: bool = False  # Its source is in the callers, or where its struct is made.
    is_parameter: bool = False  # Of the function that is read, or a part of one.
    is_constant: bool = False  # Its source tells which branches are taken, too.
    tag: str = ""  # The name of a constant or a variant whose declaration was not found.
    file: str = ""  # The source file that names such a constant.
    is_stored: bool = False  # It is in a map, under a key for which no insertion was found.
    parts: dict[Hashable, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Number(Value):
    """Without a type it is a literal, whose type the rest of the function decides."""

    type: Term | None = None
    number: int | float | None = None
    is_float: bool = False


@dataclass(eq=False)
class String(Value):
    text: Text
    file: str = ""  # The source file that includes it, if the text only names a build's output.


@dataclass(eq=False)
class Joined(Value):
    """A string made of the texts of its parts."""

    parts: tuple[Value, ...]


@dataclass(eq=False)
class Replaced(Value):
    whole: Value
    old: Value
    new: Value


@dataclass(eq=False)
class FileText(Value):
    """What a file holds when the program runs."""

    path: Value
    reader: str  # The source file that names it.


class Place(NamedTuple):
    span: Span
    is_in_place: bool = True  # The span is the expression itself, and stands for no other.


@dataclass(eq=False)
class Entry(Value):
    """An expression that is passed, or listed."""

    value: Value
    place: Place
    is_own: bool = True  # The function that is read lists it, and not one that it calls.
    carrier: Carrier | None = None  # If the way of passing it tells.
    name: Value | None = None  # Of a named argument of ocl.


@dataclass(eq=False)
class Items(Value):
    entries: tuple[Entry, ...]
    kind: str  # `tuple`, `array`, `vector` or `iterator`.
    type: Term | None = None  # If it is declared.


@dataclass(eq=False)
class Pool(Value):
    """A vector that a loop has filled. Each of its elements is one of these."""

    elements: tuple[Value, ...]
    type: Term | None = None


@dataclass(eq=False)
class Struct(Value):
    """A struct, or a variant of an enum."""

    type: Term | None = None
    name: str = ""
    fields: Mapping[str, Value] = field(default_factory=dict)
    rest: Value | None = None  # After `..`.


@dataclass(eq=False)
class Address(Value):
    """A raw pointer to a value of the host."""

    entry: Entry
    type: Term | None = None
    is_of_elements: bool = False
    is_hosts: bool = False  # It surely leads to the stack or the ordinary heap.


@dataclass(eq=False)
class Program(Value):
    """Source or a build's output, at any stage on its way to the device."""

    language: Language | None
    sources: tuple[Value, ...] = ()
    options: tuple[Value, ...] = ()  # Each is a string of words, or a list of words.
    key: Value | None = None  # If so, the device knows it by this name alone.


@dataclass(eq=False)
class Kernel(Value):
    api: Api
    name: Value
    program: Value
    span: Span
    path: Path = ()
    must_succeed: bool = False
    arguments: tuple[Value, ...] = ()  # Those that it was built with, which may have names.
    declared: Item | None = None  # If the code names the kernel itself, and not a string.
    asker: Span | None = None  # The function that looks it up, if that is not the one that is read.


@dataclass(eq=False)
class Builder(Value):
    """A kernel with the arguments that it has been given so far."""

    api: Api
    kernel: Value
    arguments: tuple[Value, ...] = ()  # Each is an `Entry`, or a choice of them.
    is_open: bool = False  # More may have been added.
    is_own: bool = False  # The function that is read holds it, so the launch is its own.
    site: Span | None = None  # The call in that function that has made it.
    block: Entry | None = None


@dataclass(eq=False)
class Test(Value):
    """Whether a value that is not known is that variant or constant."""

    subject: Value
    tag: Hashable


@dataclass(eq=False)
class Same(Value):
    """Whether two strings may be equal."""

    first: Value
    second: Value


@dataclass(eq=False)
class Choice(Value):
    """The value of the first arm whose condition holds. With none, it is never reached."""

    arms: tuple[tuple[Value, Value], ...]
    is_shared: bool = False  # Some arms may never be taken, as in a callee that serves others too.


@dataclass(eq=False)
class Context:
    """What decides between the callers of a function, the `impl` blocks of a trait or the like."""

    bindings: Sequence[Bindings]
    roots: Roots = frozenset()
    is_of_types: bool = False
    is_loose: bool = False  # Some of its ways may never be taken.


@dataclass(eq=False)
class Among(Value):
    """One value for each way in which the context may be."""

    context: Context
    options: Sequence[Value]


class Condition(NamedTuple):
    holds: Value
    selects_launch: bool  # It is of a branch, and not just of an early exit.


Path: TypeAlias = tuple[Condition, ...]
TRUE, FALSE = Number(None, True), Number(None, False)
NEVER = Value()
_MAX_CASES = 2_000  # Each branch in a row can double them.


def roots_in(*inputs: object) -> Roots:
    return frozenset((each, "") for each in inputs)


def narrowed(roots: Roots, name: str) -> Roots:
    """Returns the roots of a field, which are more exact if its struct is one whole input."""
    return frozenset((root, own or name) for root, own in roots) if len(roots) == 1 else roots


def overlap(first: Roots, second: Roots) -> bool:
    sides = ((first, second), (second, first))
    return any(root in theirs or (root[0], "") in theirs for ours, theirs in sides for root in ours)


def appended(whole: Value, *parts: Value) -> Joined:
    return Joined((*(whole.parts if isinstance(whole, Joined) else [whole]), *parts))


def force(value: Value) -> Value:
    while isinstance(value, Lazy):
        if compute := value.compute:
            value.compute = None
            try:
                value.value = force(compute())
            except (TooIntricateError, RecursionError):
                value.compute = _given_up  # What it has half done must not pass for its result.
                raise
        value = value.value
    return value


def _given_up() -> Value:
    raise TooIntricateError


def choose(arms: Sequence[tuple[Value, Value]], *, is_shared: bool = False) -> Value:
    """Returns the choice, or what stands for it if the conditions hardly matter."""
    kept = []
    for condition, value in arms:
        if condition is not FALSE:
            kept.append((condition, force(value)))
        if condition is TRUE:
            break
    first, *others = [value for _, value in kept if value is not NEVER] or [NEVER]
    if all(each is first for each in others):
        return first
    if isinstance(first, Builder) and all(_is_alike(first, each) for each in others):
        merged = (
            choose(
                [(c, v.arguments[n] if isinstance(v, Builder) else v) for c, v in kept],
                is_shared=is_shared,
            )
            for n in range(len(first.arguments))
        )
        return replace(first, arguments=tuple(merged))
    if all(isinstance(each, Struct) and not each.name for each in (first, *others)):
        return _merged_fields(kept, is_shared)
    return Choice(tuple(kept), is_shared)


def _merged_fields(arms: Sequence[tuple[Value, Value]], is_shared: bool) -> Struct:
    """Joins the versions of a struct whose fields have been changed, so that they do not double."""
    structs = [value for _, value in arms if isinstance(value, Struct)]

    def merged(name: str) -> Value:
        own = [(c, v.fields.get(name, Unknown()) if isinstance(v, Struct) else v) for c, v in arms]
        return choose(own, is_shared=is_shared)

    names = dict.fromkeys(name for each in structs for name in each.fields)
    rests = [(c, (v.rest or Unknown()) if isinstance(v, Struct) else v) for c, v in arms]
    rest = choose(rests, is_shared=is_shared)
    return Struct(structs[0].type, "", {name: merged(name) for name in names}, rest)


def _is_alike(first: Builder, other: Value) -> bool:
    return (
        isinstance(other, Builder)
        and (other.kernel, other.is_open, other.block) == (first.kernel, first.is_open, first.block)
        and len(other.arguments) == len(first.arguments)
    )


def lift(function: Callable[[Value], Value], value: Value) -> Value:
    """Applies the function to each thing that the value may be."""
    done: dict[Value, Value] = {NEVER: NEVER}

    def apply(part: Value) -> Value:
        if (part := force(part)) not in done:
            if len(done) > _MAX_CASES:
                raise TooIntricateError
            if isinstance(part, Choice):
                arms = [(condition, apply(each)) for condition, each in part.arms]
                done[part] = choose(arms, is_shared=part.is_shared)
            elif isinstance(part, Among):
                done[part] = Among(part.context, [apply(each) for each in part.options])
            else:
                done[part] = function(part)
        return done[part]

    return apply(value)


def leaves(value: Value) -> Iterator[Value]:
    """Yields each thing that the value may be, whatever the conditions."""
    pending, seen = [value], {NEVER}
    while pending:
        if (part := force(pending.pop())) not in seen:
            seen.add(part)
            if isinstance(part, Choice):
                pending += (each for _, each in reversed(part.arms))
            elif isinstance(part, Among):
                pending += reversed(part.options)
            else:
                yield part


def revealed(value: Value) -> Value:
    """Returns the value with each call in it followed."""
    return lift(_followed, value)


def _followed(leaf: Value) -> Value:
    is_call = isinstance(leaf, Unknown) and not leaf.is_input
    return revealed(leaf.source) if is_call and isinstance(leaf, Unknown) and leaf.source else leaf


def negated(condition: Value) -> Value:
    return choose([(condition, FALSE), (TRUE, TRUE)])


def all_of(conditions: Sequence[Value]) -> Value:
    found: Value = TRUE
    for each in reversed(conditions):
        found = each if found is TRUE else choose([(each, found), (TRUE, FALSE)])
    return found


def any_of(conditions: Sequence[Value]) -> Value:
    return choose([*((each, TRUE) for each in conditions), (TRUE, FALSE)])
