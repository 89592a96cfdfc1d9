"""The closed set of ways to pass a value. Each holds the reason it was chosen."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple, TypeAlias

from gpu_abi.model import ir
from gpu_abi.model.locations import Placed


@dataclass(frozen=True)
class Direct:
    """As one LLVM value, or as several where a struct is flattened into its elements."""

    name: ClassVar[str] = "direct"
    parts: tuple[ir.Type, ...]
    reason: str
    is_flattened: bool = False


@dataclass(frozen=True)
class Extend:
    """As an integer that is widened to 32 bits."""

    name: ClassVar[str] = "extend"
    type: ir.Type
    signed: bool
    reason: str


@dataclass(frozen=True)
class InMemory:
    """Through a pointer that tells LLVM the type and alignment behind it."""

    name: ClassVar[str]
    type: ir.Type
    align: int
    pointer: ir.Scalar
    reason: str


class ByVal(InMemory):
    """As a copy that the call itself makes."""

    name = "byval"


class ByRef(InMemory):
    """As a pointer to bytes that the callee must not change."""

    name = "byref"


class SRet(InMemory):
    """For a return value: written through a hidden first argument."""

    name = "sret"


@dataclass(frozen=True)
class ByPointer:
    """As the plain address of an object that the caller constructs."""

    name: ClassVar[str] = "pointer"
    pointer: ir.Scalar
    reason: str


@dataclass(frozen=True)
class Ignore:
    name: ClassVar[str] = "ignore"
    reason: str


@dataclass(frozen=True)
class Unknown:
    name: ClassVar[str] = "unknown"
    reason: str
    max_align: int | None = None  # Set if the compiler fails on the value's greater alignment.


Passing: TypeAlias = Direct | Extend | ByVal | ByRef | SRet | ByPointer | Ignore | Unknown


class BudgetUse(NamedTuple):
    """One argument's share of clang's register estimate on AMD targets."""

    needed: int
    used_after: int | None  # None once an earlier argument is unknown.
    is_exceeded: bool = False


class Lowered(NamedTuple):
    """What a compiler's front end decides for one function."""

    arguments: tuple[Passing, ...]
    result: Passing | None
    budget: tuple[BudgetUse, ...] | None = None
    convention: str | None = None  # LLVM's name for it, if not the target's usual one.
    has_llvm_ir: bool = True  # False where no compiler shows a signature to compare with.
    notes: tuple[str, ...] = ()  # Sentences for the card.
    placed: Placed | None = None  # Where the compiler, not the target, decides on the places.


def llvm_values(passing: Passing) -> tuple[ir.Type, ...]:
    """Returns the values that stand for the argument in LLVM's signature."""
    match passing:
        case Direct():
            return passing.parts
        case Extend():
            return (passing.type,)
        case InMemory() | ByPointer():
            return (passing.pointer,)
    return ()
