"""What every front end is asked, and what it answers."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Record, Unresolved
from gpu_abi.model.variables import Variable


class ParseRequest(NamedTuple):
    path: str
    text: bytes
    language: Language
    toolchain: Toolchain
    snapshot: Snapshot
    flags: tuple[str, ...] = ()  # Already through the allow-list.
    unsaved: Mapping[str, bytes] = {}  # Other files, as the editor has them.
    includers: tuple[str, ...] = ()  # Lead from the file to parse to this header, for its context.
    includer_end: int | None = None  # How many bytes of the first matter, if not all.
    sdk_folders: tuple[str, ...] = ()  # A real SDK's headers, to use if they work.
    is_host_pass: bool = False
    has_bodies: bool = True  # Of the file's own functions. They take most of the time.
    expects_instances: bool = True  # If not, those that exist all the same may be listed late.
    has_header_bodies: bool = False  # Slow, but shows every use of a name.
    uses_standard_library: bool = False

    @property
    def includer(self) -> str | None:
        return self.includers[0] if self.includers else None

    @property
    def is_relocatable(self) -> bool:
        return "-fgpu-rdc" in self.flags

    @property
    def is_cxx(self) -> bool:
        if self.language is not Language.OPENCL:
            return self.language is not Language.C
        is_named = any(flag.lower().startswith("-cl-std=clc++") for flag in self.flags)
        return is_named or self.path.endswith(".clcpp")


class NamedType(NamedTuple):
    name: str
    type: Record | Unresolved


class ParameterOf(NamedTuple):
    signature: Signature
    position: int


Subject = Signature | ParameterOf | NamedType | Variable


class Mention(NamedTuple):
    """A name in the file, as a range of bytes, and one thing that it stands for."""

    start: int
    end: int
    subject: Subject
    is_declaration: bool = False


class InertBodies(NamedTuple):
    """Function bodies in which a statement changes no answer, unless it has one of `names`."""

    ranges: tuple[tuple[int, int], ...] = ()
    names: frozenset[bytes] = frozenset()
    guarded: tuple[tuple[int, int], ...] = ()  # The other bodies, where a variable's type counts.
    ignores_trivia: bool = False  # Comments; and in any body, digits and unused scalars.


class Reading(Protocol):
    """One file, parsed for one target."""

    @property
    def signatures(self) -> Sequence[Signature]:
        """The kernels and device functions written in the file."""

    @property
    def dependencies(self) -> Sequence[str]:
        """The other files that the answers rest on, including those that were not found."""

    @property
    def errors(self) -> Sequence[str]:
        """What the parser complained of, for `doctor`."""

    @property
    def uses_sdk(self) -> bool: ...

    def with_usage(self, signature: Signature) -> Signature:
        """Fills in how the function is used, which takes a look at the bodies."""

    def suggests_usage(self, signature: Signature) -> bool:
        """Whether, by the text alone, `with_usage` may find something. Macros can hide it."""

    def mentions(self) -> Sequence[Mention]: ...


@runtime_checkable
class Examinable(Protocol):
    """A reading that can look at bodies and at the host pass."""

    def examined(self) -> Sequence[Signature] | None:
        """The file's functions and the kernels that it instantiates or launches, with evidence.

        None if that adds nothing to `signatures`.
        """

    def inert_bodies(self) -> InertBodies: ...

    def files_read(self) -> Sequence[str]:
        """Unlike `dependencies`, with the system's headers."""


class FrontEndError(Exception):
    """The file could not be read at all. The message is for the user."""
