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

    @property
    def has_host_buffer(self) -> bool:
        """Whether its hosts may pack a kernel's arguments. OpenCL's set them one by one."""
        return self is not Language.OPENCL


class Rejection(NamedTuple):
    """Why the language forbids a parameter in a kernel."""

    message: str
    is_for_pointers: bool = False  # It is a struct that holds one.


class Parameter(NamedTuple):
    """A parameter, `this`, or the return value."""

    name: str
    type: Type | Unresolved
    spelling: str = ""
    span: Span | None = None
    details: object = None  # Frozen facts that only one language's lowering and rules read.
    pointee: Record | None = None  # For a kernel's pointer to a record.
    scalar_pointee: Type | None = None  # For a Rust kernel's pointer or slice.
    builtin: str = ""  # `long`, `size_t` and the like, if that is what it is written as.
    builtin_arguments: tuple[str, ...] = ()  # Those that are written as its template arguments.
    rejection: Rejection | None = None
    is_grid_constant: bool = False
    is_this: bool = False  # The implicit pointer to a method's object.
    may_be_several: bool = False  # A pack, or text in doubt: it may be any number of parameters.
    is_extra: bool = False  # What one call passes for the `...`.


class Signature(NamedTuple):
    name: str  # With its template arguments.
    language: Language
    is_kernel: bool
    parameters: tuple[Parameter, ...]
    result: Parameter | None = None  # None for `void`.
    symbol: str | None = None
    is_variadic: bool = False
    is_internal: bool = False  # Invisible to the linker.
    is_inline: bool = False  # Each file that uses it has its own copy.
    is_only_declared: bool = False  # Neither the file nor a header defines it.
    is_address_taken: bool = False
    is_force_inlined: bool = False
    kept_call_cause: str = ""  # Why inlining cannot remove every call, if it cannot.
    span: Span | None = None
    scope: str = ""  # The enclosing namespaces and classes, each followed by `::`.
    is_template: bool = False  # Not instantiated: dependent types are unresolved.
    max_threads: int | None = None  # Per block, for `max_work_group_size` on AMD's SPIR-V.
    launch_bound: int | None = None
    required_block: tuple[int, ...] | None = None  # As by `reqd_work_group_size`.
    evidence: Evidence = Evidence()
    details: object = None  # Frozen facts that only one language's lowering and rules read.
    template_arguments: str = ""  # How the name ends, as in `<float, 4>` or `!(int)`.
    is_in_template: bool = False  # A member of a generic type, or of an instantiation of one.
    is_operator: bool = False
    emitted_at: Span | None = None  # For another file's kernel: what in this file has it emitted.

    @property
    def place(self) -> Span | None:
        """Where the file that was read shows it."""
        return self.emitted_at or self.span

    symbol_stem: str = ""  # libclang's mangling, which `pair_symbols` finds even without `symbol`.

    @property
    def bare_name(self) -> str:
        return self.name.removesuffix(self.template_arguments)

    @property
    def is_instance(self) -> bool:
        return not self.is_template and bool(self.template_arguments or self.is_in_template)

    @property
    def qualified_name(self) -> str:
        return self.scope + self.name

    def is_called(self, wanted: str) -> bool:
        """Returns whether a user may mean it by that name or symbol."""
        bare = self.bare_name
        return wanted in (self.name, self.qualified_name, bare, self.scope + bare, self.symbol)

    def describe_parameter(self, index: int) -> str:
        """Returns how a message names the parameter."""
        name = self.parameters[index].name
        return f"`{name}`" if name else f"parameter {index + 1}"
