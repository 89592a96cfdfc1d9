"""A function as a front end hands it over, free of any parser."""

from enum import Enum
from typing import NamedTuple

from gpu_abi.model.evidence import Evidence
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record, Type, Unresolved


class Language(Enum):
    HIP = "HIP"
    CUDA = "CUDA"
    OPENCL = "OpenCL"
    C = "C"
    CXX = "C++"
    RUST = "Rust"
    D = "D"

    @property
    def is_single_source(self) -> bool:
        """Whether host and device code share a file, and with it the host's types."""
        return self in (Language.HIP, Language.CUDA)


class Parameter(NamedTuple):
    """A parameter, `this`, or the return value."""

    name: str
    type: Type | Unresolved
    spelling: str = ""
    span: Span | None = None
    details: object = None  # Frozen facts that only one language's lowering and rules read.
    pointee: Record | None = None  # For a kernel's pointer to a record.
    builtin: str = ""  # `long`, `size_t` and the like, if that is what it is written as.
    rejection: str = ""  # Why the language forbids it in a kernel.
    is_grid_constant: bool = False


class Signature(NamedTuple):
    name: str
    language: Language
    is_kernel: bool
    parameters: tuple[Parameter, ...]
    result: Parameter | None = None  # None for `void`.
    symbol: str | None = None
    is_variadic: bool = False
    is_internal: bool = False  # Invisible to the linker.
    is_address_taken: bool = False
    is_force_inlined: bool = False
    kept_call_cause: str = ""  # Why inlining cannot remove every call, if it cannot.
    span: Span | None = None
    scope: str = ""  # The enclosing namespaces and classes, each followed by `::`.
    is_template: bool = False  # Not instantiated: dependent types are unresolved.
    max_threads: int | None = None  # Per block, for `max_work_group_size` on AMD's SPIR-V.
    launch_bound: int | None = None
    evidence: Evidence = Evidence()
    details: object = None  # Frozen facts that only one language's lowering and rules read.

    @property
    def qualified_name(self) -> str:
        return self.scope + self.name

    def describe_parameter(self, index: int) -> str:
        name = self.parameters[index].name
        return f"`{name}`" if name else f"parameter {index + 1}"
