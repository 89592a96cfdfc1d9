"""What each language is asked when a file is read, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from abi_lsp.languages.flags import Doubt, Options, is_switched_on
from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.links import Links
from abi_lsp.resources import limits
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.source import Span
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Record, Unresolved
from gpu_abi.model.variables import Variable


def refuse_unreadable(text: bytes) -> None:
    if len(text) > limits.FILE_BYTES:
        raise FrontEndError(f"the file is larger than {limits.FILE_BYTES >> 20} MiB")
    if text.startswith((b"\xff\xfe", b"\xfe\xff")):
        raise FrontEndError("the file is in UTF-16, which compilers reject; save it as UTF-8")


class ParseRequest(NamedTuple):
    path: str
    text: bytes
    language: Language
    toolchain: Toolchain
    snapshot: Snapshot
    flags: tuple[str, ...] = ()  # Already through the allow-list.
    includers: tuple[str, ...] = ()  # Lead from the file to parse to this header, for its context.
    sdk_folders: tuple[str, ...] = ()  # A real SDK's headers, to use if they work.
    is_host_pass: bool = False
    lists_headers: bool = False  # Their declarations too, which rules out a precompiled header.
    doubts: tuple[Doubt, ...] = ()
    macros: tuple[tuple[str, str | None], ...] = ()  # The real compiler's, where they differ.
    host_options: Options | None = None  # If the host's pass has other flags, doubts or macros.
    around: int | None = None  # Only the mentions at this offset are wanted. See `reads_in_part`.

    def for_host(self) -> "ParseRequest":
        flags, doubts, macros = self.host_options or (self.flags, self.doubts, self.macros)
        return self._replace(is_host_pass=True, flags=flags, doubts=doubts, macros=macros)

    @property
    def includer(self) -> str | None:
        return self.includers[0] if self.includers else None

    @property
    def is_relocatable(self) -> bool:
        return is_switched_on(self.flags, "gpu-rdc")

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


class SwitchedOffKernel(NamedTuple):
    """One that is written in the file, but left out of this build."""

    name: str
    span: Span
    condition: str  # As it is written, such as `#ifdef OUT_T`.


Subject = Signature | ParameterOf | NamedType | Variable | SwitchedOffKernel


class Mention(NamedTuple):
    """A name in the file, as a range of bytes, and one thing that it stands for."""

    start: int
    end: int
    subject: Subject
    is_declaration: bool = False
    field_end: int | None = None  # Where a field is declared: after its `;` or `,`, if it has one.


class Gap(NamedTuple):
    """Why the file may have more kernels or instantiations than are listed."""

    span: Span
    reason: str


class Reading(Protocol):
    """One file, parsed for one target."""

    @property
    def last_stage(self) -> Stage:
        """No later one adds anything."""

    @property
    def errors(self) -> Sequence[str]:
        """What the parser complained of, for `doctor`."""

    @property
    def uses_sdk(self) -> bool: ...

    def signatures_at(self, stage: Stage) -> Sequence[Signature]:
        """Returns the kernels and device functions written in the file, and the kernels it emits.

        Later stages add their evidence, and the kernels that the file only declares and launches.
        """

    def with_usage(self, signature: Signature) -> Signature:
        """Fills in how the function is used, which takes a look at the bodies."""

    def mentions(self) -> Sequence[Mention]: ...

    def switched_off(self) -> Sequence[SwitchedOffKernel]: ...

    def gaps(self) -> Sequence[Gap]: ...

    def links(self) -> Links: ...

    def host_code(self, request: HostRequest) -> HostCode:
        """Returns the host's side of the same file, whose own kernels are this target's."""


class FrontEndError(Exception):
    """The file could not be read at all. The message is for the user."""


class ParserCrash(FrontEndError):
    """After it, the process cannot be trusted with another file."""
