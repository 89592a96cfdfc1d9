"""What D adds to the neutral types and signatures."""

from dataclasses import dataclass
from typing import NamedTuple

from gpu_abi.source import Span
from gpu_abi.types import Field, Integer, Pointer, Record, Type, innermost_element


@dataclass(frozen=True, eq=False)
class Struct(Record):
    """A struct or union. A field without a name is an anonymous one, nested in it."""

    non_pod_cause: str = ""
    qualified_name: str = ""


@dataclass(frozen=True, eq=False)
class Pair(Record):
    """A slice or a delegate: two words, which LDC treats as a scalar."""


@dataclass(frozen=True)
class SpacedPointer(Pointer):
    """`ldc.dcompute.Pointer`: a struct to D, which LDC unwraps where it can."""

    qualified_name: str = ""


class FunctionFacts(NamedTuple):
    """A D signature's `details`."""

    bare_kernel: Span | None = None  # A `@kernel` that this compiler takes for no mark at all.
    work_group: tuple[int, ...] | None = None  # Of a kernel, where it is known.
    is_host_and_device: bool = False


def slice_of(word: int) -> Pair:
    length = Field("length", Integer(word, word, word * 8, signed=False), 0, "size_t")
    return Pair(2 * word, word, "slice", (length, Field("ptr", Pointer(word, word), word * 8)))


def delegate(word: int) -> Pair:
    pointer = Pointer(word, word)
    fields = (Field("ptr", pointer, 0), Field("funcptr", pointer, word * 8))
    return Pair(2 * word, word, "delegate", fields)


def non_pod_cause(type_: Type) -> str:
    element = innermost_element(type_)
    return element.non_pod_cause if isinstance(element, Struct) else ""
