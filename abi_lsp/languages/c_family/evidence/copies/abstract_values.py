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
    inputs: frozenset[int] = frozenset()  # The identities of what it is computed from.
    is_ranged: bool = False  # An optimiser may know its sign or its bounds.
    is_narrow: bool = False  # It may have so few values that an optimiser tries each.

    def is_related_to(self, other: Variable) -> bool:
        return not (self.inputs | {self.identity}).isdisjoint(other.inputs | {other.identity})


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
Values: TypeAlias = dict[int, Value]  # By the identity of a variable's declaration.
THIS = -1  # In place of such an identity.


def derived(operation: Hashable, *inputs: object) -> Variable | None:
    """Returns the result of an operation, if any of its inputs is known only at run time."""
    variables = [each for each in inputs if isinstance(each, Variable)]
    if not variables:
        return None
    return Variable(
        hash((operation, *variables)),
        any(each.is_counter for each in variables),
        inputs=frozenset().union(*(each.inputs or {each.identity} for each in variables)),
        is_ranged=any(each.is_ranged for each in variables),
        is_narrow=all(each.is_narrow for each in variables),
    )


def merged(values: Sequence[Value]) -> Value:
    """Returns what a variable stands for after branches that gave it these values."""
    if values and all(value == values[0] for value in values):
        return values[0]
    is_number = not any(isinstance(value, (Place, Holder)) for value in values)
    return derived("merge", *values) if is_number else None


def as_address(value: Value, is_address: bool = True) -> Value:
    return value._replace(is_address=is_address) if isinstance(value, Place) else value
