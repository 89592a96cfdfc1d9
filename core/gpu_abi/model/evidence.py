"""Facts from function bodies and from the host pass. They take longer, so they may come later."""

from typing import NamedTuple

from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, Unresolved


class ForcedCopy(NamedTuple):
    """A use that needs the parameter in addressable, writable memory."""

    position: int
    span: Span
    callee: str | None  # The function that gets its address. None for a write.
    is_written: bool = False  # The parameter is, here or anywhere else.


class LaunchArgument(NamedTuple):
    span: Span
    type: Type | None  # What it points to, if that is certain.
    spelling: str
    is_part: bool = False  # An element or a member, so more bytes may follow it.


class UntypedLaunch(NamedTuple):
    """A launch through an array of pointers, which no compiler checks."""

    span: Span
    arguments: tuple[LaunchArgument, ...]
    call: Span | None = None


class HostParameter(NamedTuple):
    type: Type | Unresolved
    pointee: Record | None


class Evidence(NamedTuple):
    copies: tuple[ForcedCopy, ...] = ()
    launches: tuple[UntypedLaunch, ...] = ()
    host_parameters: tuple[HostParameter, ...] | None = None
