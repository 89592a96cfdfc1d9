"""What D adds to the neutral types and signatures."""

from dataclasses import dataclass
from typing import NamedTuple

from gpu_abi.model.source import Span
from gpu_abi.model.types import (
    Array,
    Field,
    Integer,
    Pointer,
    Record,
    Type,
    innermost_element,
)


@dataclass(frozen=True, eq=False)
class Struct(Record):
    """A struct or union. A field without a name is an anonymous one, nested in it."""

    non_pod_cause: str = ""
    qualified_name: str = ""
    call_align: int | None = None  # For `byval`, `sret` and arrays, if not `align`.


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
    configuration: str = ""  # dub's, where the package has several.


def slice_of(word: int) -> Pair:
    length = Field("length", Integer(word, word, word * 8, signed=False), 0, "size_t")
    return Pair(2 * word, word, "slice", (length, Field("ptr", Pointer(word, word), word * 8)))


def delegate(word: int) -> Pair:
    pointer = Pointer(word, word)
    fields = (Field("ptr", pointer, 0), Field("funcptr", pointer, word * 8))
    return Pair(2 * word, word, "delegate", fields)


def call_align(type_: Type) -> int:
    element = innermost_element(type_)
    return (isinstance(element, Struct) and element.call_align) or type_.align


def non_pod_cause(type_: Type) -> str:
    element = innermost_element(type_)
    if isinstance(element, Struct):
        return element.non_pod_cause
    return non_pod_cause_among(element.fields) if isinstance(element, Record) else ""


def non_pod_cause_among(fields: tuple[Field, ...]) -> str:
    for field in fields:
        if isinstance(field.type, (Record, Array)) and (cause := non_pod_cause(field.type)):
            return cause
    return ""
