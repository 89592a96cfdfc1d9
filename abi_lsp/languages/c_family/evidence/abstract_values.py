"""What an expression in a kernel stands for, as far as an optimiser can tell.

None stands for anything that the other classes do not, and may be known when compiling.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from gpu_abi.model.evidence import CopyCause


class Constant(NamedTuple):
    value: float


class Variable(NamedTuple):
    """A number or a pointer that is known only at run time."""

    identity: int  # The same for the same value.
    is_counter: bool = False  # It changes in a loop whose length is known only at run time.
    is_masked: bool = False  # By `%` or `&`, so its range is known.
    offset: float = 0  # A constant that was added to the value with this identity.


@dataclass(frozen=True, eq=False)
class Object:
    """A kernel's parameter, or a copy that the kernel makes of it or of a part."""

    position: int
    size: int
    copied_by: CopyCause | None = None


class Place(NamedTuple):
    """Some of the bytes of an object, or their address."""

    object: Object
    path: tuple[Hashable, ...] = ()  # The fields and indexes that lead there.
    is_address: bool = False
    array_bytes: int = 0  # Of the array that is indexed, or else of the last on the path.

    @property
    def key(self) -> Hashable:
        return self.object, self.path

    @property
    def indexes(self) -> list[Variable]:
        """Those that are known only at run time."""
        return [step for step in self.path if isinstance(step, Variable)]

    def followed_by(self, step: Hashable) -> Place:
        return self._replace(path=(*self.path, step))


class Holder(dict[int, "Value"]):
    """A local struct, with what each of its fields stands for."""


class Closure(Holder):
    """A local lambda, with the structs that it captures."""


Value: TypeAlias = Constant | Variable | Place | Holder | None


def derived(operation: Hashable, *inputs: object) -> Variable | None:
    """Returns the result of an operation, if any of its inputs is known only at run time."""
    variables = [each for each in inputs if isinstance(each, Variable)]
    is_counter = any(each.is_counter for each in variables)
    return Variable(hash((operation, *variables)), is_counter) if variables else None


def merged(values: Sequence[Value]) -> Value:
    """Returns what a variable stands for after branches that gave it these values."""
    if values and all(value == values[0] for value in values):
        return values[0]
    is_number = not any(isinstance(value, (Place, Holder)) for value in values)
    return derived("merge", *values) if is_number else None


def as_address(value: Value, is_address: bool = True) -> Value:
    return value._replace(is_address=is_address) if isinstance(value, Place) else value
