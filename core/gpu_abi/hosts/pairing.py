"""Pairs a launch's arguments with the values that each of its candidate kernels takes."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple, TypeVar

from gpu_abi.classify import FunctionAbi
from gpu_abi.model.launches import Call, Carrier, HostArgument, Sent
from gpu_abi.model.passing import ByPointer, Ignore, Unknown
from gpu_abi.model.signatures import Language, Parameter
from gpu_abi.model.types import Array, Pointer, Record, Type, Unresolved, Vector

Harm = TypeVar("Harm")


class Wanted(NamedTuple):
    """One value that a kernel takes: a parameter, or a part of one that is split."""

    kernel: FunctionAbi
    number: int  # Of the parameter.
    type: Type | None
    offset: int | None
    element: Type | None = None  # What it points to.
    part: str = ""  # Names the part.

    @property
    def parameter(self) -> Parameter:
        return self.kernel.signature.parameters[self.number]

    @property
    def title(self) -> str:
        """How a message names it."""
        signature = self.kernel.signature
        part = f"the {self.part} of " * bool(self.part)
        return f"{part}{signature.describe_parameter(self.number)} of `{signature.name}`"


class Takes(NamedTuple):
    values: list[Wanted]
    is_whole: bool  # Otherwise any number may follow.


class Pairing:
    def __init__(self, call: Call, kernels: tuple[FunctionAbi, ...]) -> None:
        self.kernels = kernels
        self.takes = list(map(_takes, kernels))
        is_placed = self.takes and any(each.offset is not None for each in call.arguments)
        self.call = _regrouped(call, self.takes) if is_placed else call

    def wanted_for(self, argument: HostArgument) -> list[Wanted]:
        """Returns each kernel's value at its position, or nothing unless all have one."""
        position = argument.position
        is_shifted = self.is_short and not self.call.api.demands_exact_size
        if is_shifted or any(position >= len(values) for values, _ in self.takes):
            return []
        return [values[position] for values, _ in self.takes]

    @cached_property
    def first_missing(self) -> int:
        """The lowest position that is given no argument."""
        given = {argument.position for argument in self.call.arguments}
        return next(position for position in range(len(given) + 1) if position not in given)

    @cached_property
    def is_short(self) -> bool:
        """Whether every kernel lacks an argument."""
        lacking = (self.first_missing < len(values) for values, _ in self.takes)
        return self.call.is_complete and bool(self.takes) and all(lacking)

    @cached_property
    def spare(self) -> HostArgument | None:
        """The first argument that no kernel takes."""
        if self.call.may_have_spares or not self.takes or not all(t.is_whole for t in self.takes):
            return None
        most = max(len(values) for values, _ in self.takes)
        return next((each for each in self.call.arguments if each.position >= most), None)

    def is_checked(self, argument: HostArgument) -> bool:
        wanted = self.wanted_for(argument)
        is_known = all(map(_is_known, argument.values))
        return bool(wanted and is_known and all(each.type for each in wanted))

    def harms(
        self, judge: Callable[[Sent, Wanted], Harm | None]
    ) -> Iterator[tuple[HostArgument, Sent, Wanted, Harm]]:
        """Yields each argument's first value that surely arrives, and harms every kernel."""
        for argument in self.call.arguments:
            harmful = []
            wanted = self.wanted_for(argument)
            for sent in argument.values if wanted else ():
                if (harm := judge(sent, wanted[0])) and all(judge(sent, w) for w in wanted[1:]):
                    harmful.append((sent, harm))
            for sent, harm in harmful:
                if sent.is_certain or len(harmful) == len(argument.values):
                    yield argument, sent, wanted[0], harm
                    break


def _regrouped(call: Call, takes: list[Takes]) -> Call:
    """Matches by offset what a host has placed itself, since it may pad and group in other ways."""
    offsets = {tuple(value.offset for value in each.values) for each in takes}
    if len(offsets) > 1 or None in offsets.pop():
        return call._replace(arguments=(), is_complete=False)
    left, found = list(call.arguments), list[HostArgument]()
    for position, wanted in enumerate(takes[0].values):
        start = wanted.offset or 0
        end = start + (wanted.type.size if wanted.type else 0)
        del left[: next((at for at, each in enumerate(left) if each.offset == start), 0)]
        if not left:
            break
        argument, given = left[0], left[0].values[0].type
        given_end = (argument.offset or 0) + (given.size if given else 0)
        if isinstance(given, (Record, Array)) and (argument.offset != start or given_end > end):
            found.append(HostArgument(argument.span, position))  # It holds several.
            del left[: given_end <= end]
        elif (
            isinstance(wanted.type, (Record, Vector))
            and argument.offset == start
            and given_end < end
        ):
            found.append(HostArgument(argument.span, position))
            left = [each for each in left if (each.offset or 0) >= end]
        else:
            found.append(left.pop(0)._replace(position=position))
    return call._replace(arguments=tuple(found))


def _is_known(sent: Sent) -> bool:
    is_bare = sent.carrier is Carrier.BYTES and not sent.type and sent.size is None
    return sent.carrier is not Carrier.UNKNOWN and not is_bare


def _takes(kernel: FunctionAbi) -> Takes:
    values: list[Wanted] = []
    signature = kernel.signature
    for number, (parameter, passing, location, _) in enumerate(kernel.arguments):
        type_ = parameter.type
        # Drivers differ on whether a C++ parameter without bytes has a place in the list.
        is_dropped = isinstance(passing, Ignore)
        if parameter.may_be_several or (is_dropped and signature.language is not Language.RUST):
            return Takes(values, False)
        if isinstance(passing, (Unknown, ByPointer)) or isinstance(type_, Unresolved):
            if signature.language in (Language.RUST, Language.D):  # It may be split.
                return Takes(values, False)
            values.append(Wanted(kernel, number, None, None))
            continue
        scalar = type_.scalar if isinstance(type_, Pointer) else None
        element = parameter.pointee or parameter.scalar_pointee or scalar
        if not location.parts:
            values += [Wanted(kernel, number, type_, location.offset, element)] * (not is_dropped)
            continue
        fields = [each for each in getattr(type_, "fields", ()) if each.type.size]
        fields.sort(key=lambda each: each.bit_offset)
        for at, part in enumerate(location.parts):
            field = fields[at] if len(fields) == len(location.parts) else None
            own = field.type if field and not isinstance(field.type, Record) else None
            name = field.name.strip("()") if field else f"part {at + 1}"
            behind = element if isinstance(own, Pointer) else None
            values.append(Wanted(kernel, number, own, part.offset, behind, name))
    return Takes(values, not signature.is_variadic)
