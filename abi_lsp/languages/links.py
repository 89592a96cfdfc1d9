"""What ties a file to the others of its project, as plain data for the index."""

from collections.abc import Mapping
from typing import NamedTuple

from gpu_abi.model.layouts import TypeLayout
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Type, Unresolved


class DeviceSymbol(NamedTuple):
    """A variable in device memory, which a host may copy to or from."""

    name: str  # With its scopes.
    qualifier: str
    type: Type | Unresolved
    spelling: str
    span: Span
    used_at: Span | None  # In the file, if another one declares it.


class Launch(NamedTuple):
    span: Span
    arguments: int = 0  # As far as they are known.
    checked_arguments: int = 0
    is_checked: bool = False
    reason: str = ""  # Why it is not, or why some of its arguments are not.


class Crossing(NamedTuple):
    """A function or a variable that the linker joins, and that hands structs across."""

    name: str
    span: Span  # Of its definition here, or else of its first use.
    is_defined: bool
    records: frozenset[str]  # The names of the user's, at any depth.


class TypeUse(NamedTuple):
    layout: TypeLayout
    span: Span


class Links(NamedTuple):
    """Those of one file, as one toolchain sees it."""

    toolchain: Toolchain | None = None  # None for host code.
    symbols: tuple[DeviceSymbol, ...] = ()
    crossings: Mapping[str, Crossing] = {}  # By a key that is the same in every file.
    types: Mapping[str, TypeUse] = {}  # The user's structs that the file's own code uses, by name.
    defines_main: bool = False
    is_whole_program: bool = False  # It is never linked with a host's code, as in OpenCL.
    pointees: Mapping[
        str, TypeLayout
    ] = {}  # What the device's structs lead to, by `Pointer.record`.
    # The device functions that it instantiates, by their header. None if they are not known.
    header_functions: Mapping[str, tuple[Signature, ...] | None] = {}
