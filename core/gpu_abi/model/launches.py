"""The host's side of a launch, free of any parser: what arrives for each parameter."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span
from gpu_abi.model.types import Type


class Transport(Enum):
    """How the bytes of the arguments get to the kernel."""

    TYPED = "a compiler converts each argument"
    POINTERS = "the driver reads as many bytes from each pointer as the parameter takes"
    SIZED = "each argument is set with its size, which has to be the parameter's"
    PACKED = "the host lays out one buffer, so a wrong width moves the later arguments"


class Api(NamedTuple):
    name: str  # As settings spell it.
    title: str
    transport: Transport
    demands_exact_size: bool = False  # Even a wider integer, which is read rightly, is reported.

    @property
    def is_opencl(self) -> bool:
        return self.transport is Transport.SIZED

    def may_launch(self, language: Language) -> bool:
        return language is Language.D or self.is_opencl == (language is Language.OPENCL)


class Carrier(Enum):
    """What kind of thing a host hands over."""

    BYTES = "a value"  # A C pointer is one too.
    MEMORY = "device memory"  # An array, a buffer or a slice that a library knows as such.
    LOCAL = "local memory"  # OpenCL's size without a value.
    NULL = "a null buffer"
    HANDLE = "an image or a sampler"  # Or another of OpenCL's objects.
    REFUSED = "what the library refuses"
    UNKNOWN = "not known"


class Sent(NamedTuple):
    """One value that an argument may have, after the library has converted it."""

    carrier: Carrier
    spelling: str = ""  # Completes "this is ...", as in "a Python float" or "a `size_t`".
    type: Type | None = None  # Of the bytes, or of the elements if it is or may be memory.
    size: int | None = None  # If the host states it apart from the type.
    align: int | None = None  # In a packed buffer, if it is not the type's.
    number: int | float | None = None  # If it is a constant.
    is_part: bool = False  # An element or a member, so more bytes may follow it.
    may_be_several: bool = False  # It may be a run of such values, which would fill a vector.
    is_certain: bool = True  # It does reach the launch on some path. If not, it only may.
    origin: Span | None = None  # Where it comes from, if that is not the argument. In any file.
    refusal: str = ""  # Completes "..., which", as in "PyOpenCL refuses with a TypeError".
    lacks_c_layout: bool = False  # Its compiler may order the fields as it likes.
    host_memory: str = ""  # Names the stack or heap memory that it is or holds the address of.
    # Frozen facts for a fix, such as where a dtype is defined. Only its language reads them.
    details: object = None


UNKNOWN = Sent(Carrier.UNKNOWN)


class HostArgument(NamedTuple):
    span: Span
    position: int  # Among the values that the kernel takes. A Rust slice is two.
    values: tuple[Sent, ...] = (UNKNOWN,)  # All that it may be, with `UNKNOWN` for any others.
    offset: int | None = None  # In a packed buffer, if the host itself chooses it.
    is_in_place: bool = True  # The span is this value's own expression, so a cast may wrap it.


Extent = tuple[int | None, ...]  # Of up to three dimensions. None is not a constant.


class Shape(NamedTuple):
    span: Span
    extent: Extent


class Call(NamedTuple):
    """One way in which a launch is reached. Its spans are in the file that is analysed."""

    span: Span  # The same for every way.
    api: Api
    arguments: tuple[HostArgument, ...] = ()  # By position. Some may be left out.
    is_complete: bool = False  # No other argument is given, here or anywhere else.
    may_have_spares: bool = False  # The list serves other kernels too, so it may be longer.
    list_span: Span | None = None  # Where a wrong count is reported, if not at the launch.
    block: Shape | None = None  # OpenCL's local size.
    grid: Shape | None = None  # In blocks. Not for OpenCL.
    pointer_size: int = 8  # The host's.


class Mismatch(NamedTuple):
    """The cause of a finding about an argument, if every candidate kernel wants the same type."""

    api: Api
    argument: HostArgument
    sent: Sent
    wanted: Type  # The parameter's. For device memory, what it points to.
