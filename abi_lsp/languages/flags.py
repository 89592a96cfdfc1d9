"""What a build says about a file: its flags, where each applies, and what they leave in doubt."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from fnmatch import fnmatchcase
from typing import NamedTuple

from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import Compiler, Target


class Side(Enum):
    DEVICE = "device"
    HOST = "host"


class Doubt(NamedTuple):
    """A fact of the build that is not known, and what it may change."""

    cause: str  # Completes "it depends on `MACRO`, which ...".
    remedy: str
    macros: tuple[str, ...] = ()  # Patterns of their names.
    values: tuple[int, ...] = ()  # If there are any, each of the macros has one of them.
    layout_cause: str = (
        ""  # Why every type but a plain scalar or pointer may be laid out otherwise.
    )
    missing_file: str = ""  # It may define any macro.
    explains_errors: bool = False  # Errors come of it, and are not the user's to mend.
    flag: str = ""  # Its origin. If the parser is given this flag and takes it, the doubt is void.


class Scope(NamedTuple):
    """The passes that a flag applies to."""

    side: Side | None = None
    targets: str = "*"  # A pattern of their names.

    def covers(self, side: Side, target: Target) -> bool:
        return self.side in (side, None) and fnmatchcase(target.name, self.targets)


class Flag(NamedTuple):
    words: tuple[str, ...]
    scope: Scope = Scope()


class Options(NamedTuple):
    """All that one pass of the parser is given."""

    flags: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()
    # Where the real compiler's differ from the parser's. None takes a macro away.
    macros: tuple[tuple[str, str | None], ...] = ()


@dataclass
class Build:
    """What a command line says."""

    search_flags: list[Flag] = field(default_factory=list)  # Each with its absolute path.
    other_flags: list[Flag] = field(default_factory=list)
    of_other_compilers: list[tuple[Language, Flag]] = field(default_factory=list)  # In settings.
    doubts: list[tuple[Doubt, Scope]] = field(default_factory=list)
    language: Language | None = None
    driver_language: Language | None = None  # What the driver makes of a `.cpp` file.
    processors: list[Target] = field(default_factory=list)
    triple: Target | None = None  # Set if the whole compilation is for a GPU.
    compiler: Compiler | None = None
    program: str | None = None  # The driver's path, or its name if it was not found.
    host_program: str | None = None  # The same for the compiler that nvcc is told to use.
    host: str | None = None
    sdk: str | None = None
    origins: dict[str, str] = field(default_factory=dict)  # Of the fields that came from elsewhere.
    problems: list[str] = field(default_factory=list)
    unknown_processors: list[str] = field(default_factory=list)
    unknown_host: str | None = None

    @property
    def targets(self) -> tuple[Target, ...]:
        return tuple(dict.fromkeys(self.processors)) or ((self.triple,) if self.triple else ())

    @property
    def is_for_gpu(self) -> bool:
        is_gpu_language = self.language not in (None, Language.C, Language.CXX)
        return bool(is_gpu_language or self.driver_language or self.targets)

    @property
    def definitions(self) -> list[str]:
        """The `-D` and `-U` flags that all its targets get."""
        flags = (flag.words[0] for flag in self.other_flags if flag.scope.targets == "*")
        return [flag for flag in flags if flag.startswith(("-D", "-U"))]


def flags_of_compiler(
    language: Language, builds: Sequence[Build], target: Target | None
) -> list[str]:
    """Returns what settings give rustc or LDC, the strongest last: for one target, or for all."""
    return [
        word
        for build in reversed(builds)
        for owner, (words, scope) in build.of_other_compilers
        if owner is language
        if (scope.covers(Side.DEVICE, target) if target else scope.targets == "*")
        for word in words
    ]


def is_switched_on(flags: Sequence[str], name: str) -> bool:
    """Returns whether `-fNAME` is given, and no `-fno-NAME` after it."""
    named = (flag.partition("=")[0] for flag in reversed(flags))
    return (
        next((each for each in named if each in (f"-f{name}", f"-fno-{name}")), "") == f"-f{name}"
    )
