"""Where an argument ends up."""

from typing import NamedTuple


class Registers(NamedTuple):
    """Consecutive VGPRs, then whatever is left over on the stack."""

    first: int
    length: int
    stack_offset: int = 0
    stack_bytes: int = 0


class Location(NamedTuple):
    """Where one value is. Each target fills in the parts that it has; the others stay None."""

    offset: int | None = None  # In a kernel's argument buffer.
    size: int | None = None
    align: int | None = None
    registers: Registers | None = None
    ptx: str | None = None  # The PTX declaration, without its name.
    parts: tuple["Location", ...] = ()  # The slots, if a kernel's argument takes more than one.
    binding: str | None = None  # Vulkan: where a shader finds the value.
    is_ptx_array: bool = False  # PTX declares it as bytes, with an alignment of their own.
    is_alone: bool = False  # It shares no buffer with the other arguments.


class Placed(NamedTuple):
    arguments: tuple[Location, ...]
    result: Location | None = None
    hidden_result: Location | None = None  # The argument that says where the result goes.
    buffer_size: int | None = None  # The end of a kernel's last argument.
    vgprs: int | None = None
    stack_bytes: int | None = None


NOWHERE = Location()
