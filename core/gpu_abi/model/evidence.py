"""Facts from function bodies and from the host pass. They take longer, so they may come later."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, Unresolved


class CopyCause(Enum):
    """Why an argument may have to be in a thread's own memory. Each completes "because"."""

    TENSOR_MAP = "its address is used as a tensor map, which is not valid in local memory"
    ASSEMBLY = "its address reaches inline assembly"
    CALL = "its address reaches the `noinline`"
    MIXED_POINTER = "one pointer leads either to it or to other memory"
    INDEXED_WRITE = "it is written at a run-time index"
    CHANGED = "it is changed, and then read at a run-time index"
    HELD_COPY = "it is copied into another object, which is read at a run-time index"
    PLAIN_COPY = "a copy of it is read at a run-time index"
    INDEXED_READ = "it is read at a run-time index"

    @property
    def is_escape(self) -> bool:
        return self in (CopyCause.TENSOR_MAP, CopyCause.ASSEMBLY, CopyCause.CALL)


class ForcedCopy(NamedTuple):
    """A use that needs the parameter in addressable memory, unless the compiler finds a way."""

    position: int
    span: Span
    cause: CopyCause
    object_bytes: int  # Of the parameter, or of the part of it that the kernel copied.
    is_of_copy: bool = False  # The object is a copy that the kernel makes.
    is_written: bool = False  # The object is, here or anywhere else.
    callee: str = ""  # The function that gets its address.
    is_callee_inline: bool = False  # Or an instantiation, so the linker may take another file's.
    array_bytes: int = 0  # Of the array that is indexed.
    value_bytes: int = 0  # Of what is read or written there.
    is_read_indexed: bool = False  # After a write: the read is at a run-time index too.
    is_read_alike: bool = False  # After a write: the read is of the same array.
    is_repeated: bool = False  # In a loop whose length is known only at run time.
    # An optimiser has less to keep: the write is unread, conditional or at a masked index; the
    # callee only writes; or the pointer leads to what has not been changed.
    is_simplified: bool = False
    is_always_both: bool = False  # An indexed write, then an indexed read, on every path.
    is_in_short_kernel: bool = False  # It does little besides indexing the object.


class HostParameter(NamedTuple):
    type: Type | Unresolved
    pointee: Record | None


class Evidence(NamedTuple):
    copies: tuple[ForcedCopy, ...] = ()
    host_parameters: tuple[HostParameter, ...] | None = None
