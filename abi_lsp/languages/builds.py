"""What each language is asked about how a file is built, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

from abi_lsp.languages.flags import Build, Doubt, Options
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Target, Toolchain

Screen = Callable[[str, bytes], bool]  # Of a path and its text.


class Interest(Enum):
    """How hard to look for a reason to read the file as GPU code."""

    IN_FOLDER = "it has to hold GPU functions"
    NAMED = "a header that GPU code includes counts too, for its structs"
    FORCED = "the user named a target as well, so even plain C counts"


class RunTimeBuild(NamedTuple):
    """What a host program tells the compiler, in the place of a command."""

    language: Language | None
    words: tuple[str, ...]
    doubts: tuple[Doubt, ...]
    needs_sdk: bool

    @property
    def is_open(self) -> bool:
        """Whether a part of the text or of the options is known only at run time."""
        return any(doubt.explains_errors for doubt in self.doubts)


class Inquiry(NamedTuple):
    snapshot: Snapshot
    path: str
    text: bytes
    interest: Interest
    given: Sequence[Build]  # What the flags in the settings say, the strongest first.
    roots: Sequence[str]
    run_time: Build | None = None


class Discovery(NamedTuple):
    """What a project's own files say about one of them."""

    language: Language | None  # None if it is not GPU code.
    language_origin: str  # Completes "from ...", or "not GPU code: ...".
    build: Build
    origin: str = ""  # Of the build.
    problems: Sequence[str] = ()
    includers: tuple[str, ...] = ()  # Lead from a source file to this header.
    extra_flags: Sequence[str] = ()  # Found by searching.
    other_builds: Sequence[tuple[Language, Build]] = ()  # If the file is built in several ways.


class Pass(NamedTuple):
    """One build of a file, for one target."""

    toolchain: Toolchain
    language: Language
    sdk_folders: tuple[str, ...] | None  # Empty for the stand-ins, and None if none is needed.
    device: Options
    host: Options

    def request(
        self, snapshot: Snapshot, path: str, text: bytes, includers: tuple[str, ...]
    ) -> ParseRequest:
        flags, doubts, macros = self.device
        request = ParseRequest(
            path, text, self.language, self.toolchain, snapshot, flags, includers
        )
        return request._replace(
            sdk_folders=self.sdk_folders or (), doubts=doubts, macros=macros, host_options=self.host
        )


class Builds(ABC):
    """How the files of a language are built."""

    @abstractmethod
    def discover(self, inquiry: Inquiry) -> Discovery: ...

    def screen(self, inquiry: Inquiry) -> Screen | None:
        """Returns a quick test for the files that share this one's folder and settings.

        It passes a file only if `discover` would find neither a language nor a problem.
        """
        return None

    @abstractmethod
    def likely_language(self, path: str, text: bytes) -> Language:
        """Returns what the file would be if it were GPU code, without looking at any other."""

    @abstractmethod
    def default_target(self, language: Language) -> Target: ...

    @property
    @abstractmethod
    def compilers(self) -> Sequence[Compiler]:
        """Those of the settings' compilers that apply."""

    def for_target(
        self, language: Language, target: Target, chosen: Compiler | None
    ) -> tuple[Language, Compiler]:
        """Returns the dialect and the compiler by which the language reaches the target."""
        return language, chosen or self.compilers[0]

    def completed(self, snapshot: Snapshot, each: Pass, builds: Sequence[Build]) -> Pass:
        """Returns the pass with what its compiler adds. `builds` come strongest first."""
        return each

    def is_offered(self, target: Target) -> bool:
        """Returns whether editors list the target."""
        return not target.is_legacy_ptx
