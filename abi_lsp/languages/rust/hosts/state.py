"""Where the reading of a function stands, and what it has seen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.rust.hosts.host_crates import HostGraph, Search
from abi_lsp.languages.rust.hosts.host_types import Bindings, HostTypes, is_parameter
from abi_lsp.languages.rust.hosts.members import Members
from abi_lsp.languages.rust.hosts.mutation import changed_names, fields_of_self
from abi_lsp.languages.rust.hosts.values import (
    NEVER,
    Builder,
    Context,
    Entry,
    Kernel,
    Lazy,
    Path,
    Place,
    Program,
    Roots,
    Struct,
    TooIntricateError,
    Unknown,
    Value,
    force,
    narrowed,
    roots_in,
)
from abi_lsp.languages.rust.items import Item, identifier
from abi_lsp.languages.rust.terms import Scope, Term
from abi_lsp.languages.rust.tokens import written_span
from abi_lsp.languages.syntax.trees import SourceTree, spelling, words_in
from abi_lsp.resources import limits
from gpu_abi.model.launches import Api
from gpu_abi.model.source import Span

_MAX_DEPTH = 250  # Each level takes about a dozen of the 6,000 frames that a worker has.


class Machine:
    """What all the runs for one file share."""

    def __init__(self, request: HostRequest, evaluate: Callable[[State, Node], Value]) -> None:
        self.request, self.evaluate = request, evaluate
        self.graph = HostGraph(request)
        self.search = Search(self.graph)
        self.types = HostTypes(self.graph)
        self.members = Members(self.types, self.search)
        self.changed_names, self.fields_of_self = cache(changed_names), cache(fields_of_self)
        self.watched: frozenset[bytes] = frozenset()  # Code without these words can wait.
        self.wrappers: frozenset[str] = frozenset()
        self.loading: frozenset[bytes] = frozenset()  # Those that may load a module or a kernel.
        self.libraries: frozenset[str] = frozenset()  # Those that the file or its package uses.
        self.definitions: dict[object, Item | None] = {}  # Of macros.
        self.module_kernels: dict[str, list[Item]] = {}
        self.contexts: dict[object, Context] = {}
        self.memo: dict[object, Value] = {}
        self.field_source: Callable[[Unknown, str], Value] = lambda *_: Unknown()
        self.is_made_one_way: Callable[[Item], bool] = lambda _: False
        self.stored_under: Callable[[Term | None, Value], Value] = lambda *_: Unknown()
        self.depth = self._allowance = 0
        self._reserve = limits.RUST_HOST_STEPS * 10 + 10 * len(request.text)

    def renew(self) -> None:
        """Gives the next question an allowance of its own, while the file's lasts."""
        self._reserve += max(self._allowance, 0)
        self._allowance = min(limits.RUST_HOST_STEPS, self._reserve)
        self._reserve -= self._allowance
        self.depth = 0

    def spend(self, steps: int = 1) -> None:
        self._allowance -= steps
        if self._allowance < 0 or self.depth > _MAX_DEPTH:
            raise TooIntricateError


class Launch(NamedTuple):
    span: Span
    api: Api
    builder: Value
    path: Path
    is_in_callee: bool = False
    configuration: Entry | None = None  # A `LaunchConfig`.
    grid: Entry | None = None
    block: Entry | None = None
    position: Entry | None = None  # Set if it only sets the builder's last argument, there.
    guards: tuple[Callable[[], Roots], ...] = ()  # Those of its run that come before it.


class Use(NamedTuple):
    """A call, a struct, an assignment or an insertion that a run looks out for."""

    target: Item | str  # The function or the struct, or else the name of the field or the method.
    values: tuple[Value, ...]
    path: Path
    user: Item | None
    bindings: Bindings = {}  # noqa: RUF012 - it is never changed


@dataclass(eq=False)
class Run:
    """One reading of a function from its start, with nothing known of its caller."""

    function: Item | None
    sought: frozenset[bytes] = frozenset()
    launches: list[Launch] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    programs: list[Program] = field(default_factory=list)
    loads: list[tuple[Value, Value, Path]] = field(default_factory=list)  # Each name and module.
    uses: list[Use] = field(default_factory=list)
    seen: set[Span] = field(default_factory=set)  # The names of the calls that were understood.
    # The variables that each macro sees, if it is defined among them.
    captured: dict[Span, dict[str, Slot]] = field(default_factory=dict)
    # Where a statement that may fail starts, and what finds the inputs that it may so rule out.
    guards: list[tuple[int, Callable[[], Roots]]] = field(default_factory=list)


@dataclass(eq=False)
class Frame:
    run: Run
    function: Item | None
    caller: Frame | None = None
    site: Span | None = None  # The call in the run's own function that leads here.
    must_succeed: bool = False  # The caller takes an error of this call for a failure.
    exits: list[tuple[State, Value]] = field(default_factory=list)

    def lineage(self) -> Iterator[Frame]:
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.caller


@dataclass(eq=False)
class Slot:
    """A variable."""

    initial: Value
    roots: Roots
    is_mutable: bool = False
    is_borrowed: bool = False  # It may hold a `&mut`, so passing it on may change what it leads to.
    is_indirect: bool = False  # It is a `&mut` to a value that no other variable has.
    aliases: frozenset[Slot] = frozenset()  # Those that it may lead to.
    place: Place | None = None  # What it stands for, if the user has not named it.
    macro: Span | None = None  # The definition that declares it, whose own tokens alone see it.
    shadowed: Slot | None = None


@dataclass(eq=False)
class Reference(Value):
    """A variable, or a field in one, that may be changed through it."""

    slot: Slot
    fields: tuple[str, ...] = ()


@dataclass(eq=False)
class Closure(Value):
    node: Node
    state: State


@dataclass(eq=False)
class State:
    """Its tables are never changed in place, so a copy costs little."""

    machine: Machine
    frame: Frame
    scope: Scope
    tree: SourceTree
    variables: dict[str, Slot] = field(default_factory=dict)
    store: dict[Slot, Value] = field(default_factory=dict)
    path: Path = ()
    is_alive: bool = True
    watched: frozenset[bytes] = frozenset()  # What the run seeks, and the closures that launch.
    macros: tuple[Span, ...] = ()  # The definitions of those that are being expanded.
    macro_call: Span | None = None  # The outermost one.
    leaving: list[State] | None = None  # Those that leave this round of the innermost loop.

    def fork(self) -> State:
        return copy(self)

    def evaluate(self, node: Node | None) -> Value:
        """Returns the value, which may be a `Reference`."""
        if node is None or not self.is_alive:
            return Unknown() if self.is_alive else NEVER
        self.machine.depth += 1
        self.machine.spend()
        value = self.machine.evaluate(self, node)
        self.machine.depth -= 1
        return value

    def defer(self, node: Node) -> Value:
        """Evaluates the node when its value is needed, unless it may have an effect."""
        if self.is_watched(node) or self.changed_slots(node):
            return self.evaluate(node)
        before = self.fork()
        return Lazy(lambda: before.evaluate(node))

    def is_watched(self, node: Node) -> bool:
        words = words_in(node.text or b"")
        return not all(map(words.isdisjoint, (self.machine.watched, self.watched)))

    def slots_in(self, node: Node) -> list[Slot]:
        """Returns the variables that the node may name."""
        found = []
        for word in sorted(words_in(node.text or b"")) if self.variables else ():
            slot = self.variables.get(word.decode(errors="replace"))
            while slot:
                found.append(slot)
                slot = slot.shadowed
        return found

    def changed_slots(self, node: Node) -> list[Slot]:
        named = [each for each in self.slots_in(node) if each.is_mutable or each.is_borrowed]
        found: dict[Slot, None] = {}
        for name, is_passed in self.machine.changed_names(node) if named else ():
            slot = self.variables.get(name)
            while slot:
                if slot.is_borrowed or (slot.is_mutable and not is_passed):
                    found |= dict.fromkeys((slot, *slot.aliases))
                slot = slot.shadowed
        return list(found)

    def variable(self, name: Node) -> Slot | None:
        slot = self.variables.get(identifier(name))
        while slot and slot.macro and slot.macro != self._macro_of(name):
            slot = slot.shadowed
        if (macro := self._macro_of(name)) in self.frame.run.captured and not (slot and slot.macro):
            return self.frame.run.captured[macro].get(identifier(name))
        return slot

    def declare(self, name: Node, slot: Slot) -> None:
        slot.macro = self._macro_of(name)
        slot.shadowed = self.variables.get(identifier(name)) if slot.macro else None
        self.variables = {**self.variables, identifier(name): slot}

    def load(self, slot: Slot) -> Value:
        self.machine.depth += 1
        self.machine.spend(0)
        value = force(self.store.get(slot, slot.initial))
        self.machine.depth -= 1
        return value

    def save(self, values: Iterable[tuple[Slot, Value]]) -> None:
        self.store = {**self.store, **dict(values)}

    def note(self, target: Item | str, *values: Value, bindings: Bindings | None = None) -> None:
        if not self.frame.site:
            self.frame.run.uses.append(
                Use(target, values, self.path, self.frame.function, bindings or {})
            )

    def roots_of(self, node: Node) -> Roots:
        words = words_in(node.text or b"")
        generic = (
            t for k, t in self.scope.bound.items() if is_parameter(t) and k.encode() in words
        )
        own = self.variables.get("self")
        found = [each.roots for each in self.slots_in(node) if each is not own]
        if own and b"self" in words:
            found += (narrowed(own.roots, name) for name in self.machine.fields_of_self(node))
        return roots_in(*generic).union(*found)

    def unknown(
        self, node: Node, type_: Term | None = None, source: Value | None = None
    ) -> Unknown:
        return Unknown(type_, spelling(node)[:80], self.roots_of(node), source)

    def type(self, node: Node | None) -> Term | None:
        return self.machine.types.of(node, self.scope)

    def place(self, node: Node) -> Place:
        """Returns where the run's own function shows the expression."""
        inner = node
        while inner.type in ("reference_expression", "parenthesized_expression"):
            inner = inner.named_children[-1]
        if inner.type == "identifier" and (slot := self.variable(inner)) and slot.place:
            return slot.place
        if self.frame.site:
            return Place(self.frame.site, is_in_place=False)
        if not self.tree.origin:
            return Place(self.tree.span(node))
        span, call = written_span(self.tree, inner), self.macro_call
        if call and contains(call, span):
            return Place(span)
        is_here = span.path == self.tree.path and span.end - span.start < 2 * len(node.text or b"")
        return Place(span if is_here else call or self.tree.span(node), is_in_place=False)

    def site(self, node: Node) -> Span:
        """Returns the call in the run's own function that leads to the node."""
        span = written_span(self.tree, node)
        shown = span if span.path == self.tree.path else self.tree.span(node)
        return self.frame.site or self.macro_call or shown

    def _macro_of(self, name: Node) -> Span | None:
        token = written_span(self.tree, name) if self.macros else None
        return next((each for each in self.macros if token and contains(each, token)), None)


def contains(outer: Span, inner: Span) -> bool:
    return outer.path == inner.path and outer.start <= inner.start and inner.end <= outer.end


def changed(value: Value, roots: Roots) -> Value:
    """Returns what is left of a value after code that is not followed may have changed it."""
    if isinstance(value, Builder):
        return replace(value, is_open=True, block=None)
    if isinstance(value, Kernel):
        return value
    unknown = Unknown(value.type, getattr(value, "label", "..."), roots)
    fields = value.fields.items() if isinstance(value, Struct) else ()
    kept = {name: changed(each, roots) for name, each in fields if isinstance(each, Builder)}
    return Struct(value.type, "", kept, unknown) if kept else unknown
