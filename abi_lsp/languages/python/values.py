"""The values that the reader follows, besides the classifier's, and the frames they arise in."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar, cast

from abi_lsp.languages.python.files import Files
from abi_lsp.languages.python.footprints import TRAIL
from abi_lsp.languages.python.options import (
    IN_PROGRESS,
    UNKNOWN,
    Lazy,
    Options,
    Unknown,
    new_question,
    one_of,
    only,
    tidied,
)
from abi_lsp.languages.python.scopes import parameters_of
from abi_lsp.languages.python.syntax import File, Node
from abi_lsp.project.wrappers import Wrapper
from abi_lsp.source.texts import Text
from gpu_abi.hosts.python_values import Number
from gpu_abi.model.launches import Api
from gpu_abi.model.types import Type

Value = TypeVar("Value")
ANYTHING = Lazy(lambda: UNKNOWN)
SOME_INT = Number(int)
SOME_BOOL = Number(bool)


@dataclass(frozen=True, slots=True)
class Str:
    text: Text
    is_path: bool = False  # A `pathlib.Path`.

    @staticmethod
    def of(string: str) -> Str:
        return Str(Text.of(string.encode(errors="surrogateescape")))


@dataclass(frozen=True, slots=True)
class Items:
    """A tuple, a list or another iterable."""

    items: tuple[Lazy, ...] = ()
    rest: Lazy | None = None  # If it is set, any number of such items follow.
    is_list: bool = False
    is_forwarded: bool = False  # The rest is what a caller gives.

    def __add__(self, other: Items) -> Items:
        if self.rest:
            rest = any_of([self.rest, *other.items, other.rest])
            return replace(self, rest=rest, is_forwarded=self.is_forwarded or other.is_forwarded)
        return Items(self.items + other.items, other.rest, self.is_list, other.is_forwarded)


class Entry(NamedTuple):
    key: Lazy
    value: Lazy
    is_sure: bool = True  # If not, it may never have been stored.


@dataclass(frozen=True, slots=True)
class Table:
    """A dict, as the stores that made it."""

    entries: tuple[Entry, ...] = ()


@dataclass(frozen=True, slots=True)
class Dtype:
    """A dtype, one of NumPy's scalar classes, or a ctypes class."""

    type: Type | None
    is_ctypes: bool = False
    is_class: bool = False  # Such as `numpy.float32`, and not `numpy.dtype("float32")`.


@dataclass(frozen=True, slots=True)
class External:
    """A built-in, or a name from a library, such as `numpy.zeros`."""

    name: str


@dataclass(frozen=True, slots=True)
class Package:
    """A module of the project."""

    path: str  # Without a suffix.


@dataclass(frozen=True, slots=True)
class Class:
    node: Node
    outer: Frame


@dataclass(frozen=True, slots=True)
class Instance:
    of: Class
    level: int
    arguments: Arguments | None = None  # Of the call that made it. Without them it is any one.


@dataclass(frozen=True, slots=True)
class Function:
    node: Node
    outer: Frame
    receiver: Instance | Class | None = None


@dataclass(frozen=True, slots=True)
class Method:
    """One of a value that is not the project's."""

    receiver: Any
    name: str


@dataclass(frozen=True, slots=True)
class Made:
    """An object of a library, known by the call that made it."""

    maker: str
    arguments: Arguments


@dataclass(frozen=True, slots=True)
class Program:
    """A library's module of kernels."""

    api: Api
    maker: Arguments
    source: Lazy | None = None
    path: Lazy | None = None  # Of a file that is already compiled.
    options: tuple[Lazy, ...] = ()
    folders: Lazy | None = None  # To search for headers.
    name_expressions: Lazy | None = None
    is_bare: Lazy | None = None  # PyCUDA's `no_extern_c`.
    is_built: bool = True  # If not, PyOpenCL's options are given elsewhere.


@dataclass(frozen=True, slots=True)
class Kernel:
    api: Api | None  # None if the module is not known.
    program: Program | None
    name: Text
    site: Node  # The expression that asks for it.
    frame: Frame
    name_node: Node
    is_probe: bool = False  # The code copes if there is none.
    prepared: Lazy | None = None  # The argument of PyCUDA's `prepare`, which returned it.


@dataclass(frozen=True, eq=False, slots=True)
class Arguments:
    node: Node  # The call.
    frame: Frame
    positional: Items = Items()
    keywords: dict[str, Lazy] = field(default_factory=dict)
    has_more_keywords: bool = False

    def get(self, index: int | None, name: str = "") -> Lazy | None:
        """Returns None only if it is surely left out."""
        items = self.positional.items
        if index is not None and index < len(items):
            return items[index]
        if name in self.keywords:
            return self.keywords[name]
        may_follow = index is not None and self.positional.rest
        return ANYTHING if may_follow or (name and self.has_more_keywords) else None

    def options(self, index: int | None, name: str = "", default: Options = UNKNOWN) -> Options:
        return found.get() if (found := self.get(index, name)) else default

    def with_items(self, *items: Lazy) -> Arguments:
        return Arguments(self.node, self.frame, Items(items))


@dataclass(eq=False, slots=True)
class Frame:
    """One run of a module, a class's body or a function, or one round of a loop in it."""

    reader: Reader
    scope: Node
    outer: Frame | None = None
    level: int = 0  # How many callers were followed to get here.
    parameters: dict[str, Lazy] | None = None  # If None, they are what any caller gives.
    receiver: Instance | None = None  # Set if only this object's own methods count as callers.
    call: Arguments | None = None
    depth: int = 0  # Of calls.
    label: str = ""  # Tells it from other runs, and stays the same while the file is edited.
    loop: Node | None = None  # A loop, or a clause of a comprehension.
    base: Frame | None = None  # The frame around that loop.
    item: Lazy | None = None  # Of this round.
    previous: Frame | None = None  # The round before.
    assumed: tuple[str, Options] | None = None  # A variable, at the start of a later round.
    is_copy: bool = False
    memo: dict[Hashable, Any] = field(default_factory=dict)

    def evaluate(self, node: Node) -> Options:
        return self.reader.evaluate(node, self)

    def lazy(self, node: Node) -> Lazy:
        return Lazy(lambda: self.reader.evaluate(node, self), node, is_own=True)

    def once(self, key: Hashable, compute: Callable[[], Options]) -> Options:
        """What needs itself is unknown."""
        memo = self.memo
        if (found := memo.get(key)) is None:
            memo[key], outer, TRAIL.bits = IN_PROGRESS, TRAIL.bits, self.scope.bit
            try:
                found = memo[key] = tidied(compute()), TRAIL.bits
            except BaseException:
                del memo[key]
                raise
            finally:
                TRAIL.bits |= outer
        TRAIL.bits |= found[1]
        options: Options = found[0]
        return options

    def kept(self, key: Hashable, compute: Callable[[], Value], circular: Value) -> Value:
        """The same for one value, with what stands for it while it needs itself."""
        found = self.once(key, lambda: only(compute()))
        return circular if found is UNKNOWN else cast(Value, found[0].value)

    def question(self, about: Hashable, *, is_doubt: bool = True) -> int:
        number: int = self.memo.setdefault(("question", about), new_question(is_doubt=is_doubt))
        return number

    def round(self, loop: Node, label: object, **facts: Any) -> Frame:
        facts = {"item": None, "previous": None, "assumed": None, **facts}
        return replace(self, loop=loop, base=self, label=f"{self.label}/{label}", memo={}, **facts)

    def copy(self) -> Frame:
        """Returns a run with the same parameters, which may be followed while this one is."""
        given = {
            n: Lazy(partial(self.reader.parameter, n, self)) for n in parameters_of(self.scope)
        }
        return replace(self, parameters=given, loop=None, base=None, is_copy=True, memo={})

    def callers(self) -> Iterator[Frame]:
        """Yields it, and then the frames from which it was called."""
        frame: Frame | None = self
        while frame:
            yield frame
            frame = frame.call.frame if frame.call else None

    def hole(self, node: Node | None) -> Text:
        label = " ".join(node.text[:200].split()) if node else "?"
        return Text.hole(label, node.span if node else None, self.label)


class Reader(ABC):
    """The evaluator, as its parts see it."""

    files: Files
    file: File  # The one that is analysed.
    long_size: int
    wrappers: Mapping[str, Wrapper]
    follows_callers: bool
    open_questions: set[int]  # About the parameters of functions that anyone may call.

    @abstractmethod
    def evaluate(self, node: Node, frame: Frame) -> Options: ...

    @abstractmethod
    def arguments(self, call: Node, frame: Frame) -> Options:
        """Returns `Arguments`, of which there are several if a splatted value varies."""

    @abstractmethod
    def call(self, callee: object, arguments: Arguments) -> Options: ...

    @abstractmethod
    def attribute(self, owner: object, name: str, node: Node, frame: Frame) -> Options: ...

    @abstractmethod
    def parameter(self, name: str, frame: Frame) -> Options: ...

    @abstractmethod
    def imported(self, name: Node) -> Options:
        """Returns what an import statement binds to that identifier."""

    @abstractmethod
    def is_modelled(self, name: str) -> bool:
        """Returns whether a library is known to have that dotted name."""

    @abstractmethod
    def frame_of(self, scope: Node, level: int, receiver: Instance | None = None) -> Frame:
        """Returns the frame that stands for every run of the scope."""

    @abstractmethod
    def spend(self) -> None:
        """Counts one step, and raises `OutOfSteps` after the last."""


class OutOfSteps(Exception):
    pass


def any_of(parts: list[Lazy | None]) -> Lazy:
    return Lazy(lambda: one_of(part.get() for part in parts if part))


def boolean(truth: bool | None) -> Options:
    return only(Number(bool, truth))


def string_of(value: object) -> str | None:
    """Returns the value of a string without holes."""
    is_whole = isinstance(value, Str) and not value.text.has_holes
    return value.text.data.decode(errors="replace") if is_whole and isinstance(value, Str) else None


def integer_of(value: object) -> int | None:
    return value.value if isinstance(value, Number) and isinstance(value.value, int) else None


def unknown_from(value: object) -> Options:
    """Keeps the reason, if the value has one."""
    return only(replace(value, key=None)) if isinstance(value, Unknown) else UNKNOWN
