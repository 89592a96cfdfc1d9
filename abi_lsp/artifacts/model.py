"""What an artifact says, as plain values. What its format does not record is None."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model import ir
from gpu_abi.model.targets import Compiler


class ArtifactError(Exception):
    """The artifact is damaged, or of a kind that is not read. The message is for the user."""


class Form(Enum):
    PTX = "PTX"
    CUBIN = "cubin"
    AMD_CODE_OBJECT = "AMD code object"
    AMD_LISTING = "AMD listing"
    LLVM_IR = "LLVM IR"


class LlvmValue(NamedTuple):
    """A value in an LLVM signature, without the hints for the optimiser."""

    type: ir.Type
    attribute: str = ""  # `signext`, `zeroext`, `byval`, `byref` or `sret`.
    pointee: ir.Type | None = None  # Of the last three.
    align: int | None = None  # Of the pointee.

    @property
    def text(self) -> str:
        pointee = f"({self.pointee.text})" if self.pointee else ""
        align = f" align {self.align}" if self.align else ""
        return f"{self.type.text} {self.attribute}{pointee}{align}".rstrip()


class Value(NamedTuple):
    """One parameter as the compiler declares it, or the result."""

    offset: int | None = None
    size: int | None = None
    align: int | None = None
    ptx: str | None = None  # The declaration, without its name.
    llvm: LlvmValue | None = None


class Function(NamedTuple):
    symbol: str
    is_kernel: bool
    parameters: tuple[Value, ...]
    result: Value | None = None
    is_private: bool = False  # Invisible to the linker, so an optimiser may have changed it.
    convention: str = ""  # LLVM's name for it.
    is_variadic: bool = False  # In LLVM IR. PTX declares one more parameter.


class Module(NamedTuple):
    """The code for one target, with the functions that it defines."""

    form: Form
    target: str  # A processor, or else a triple.
    functions: tuple[Function, ...]
    compiler: Compiler | None = None  # The nearest to the one that it names, in the C family.
    virtual: str | None = None  # The older processor whose PTX a cubin was assembled from.
