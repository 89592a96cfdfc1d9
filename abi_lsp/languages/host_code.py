"""What each language is asked about the host's side of a file, and what it answers."""

from collections.abc import Sequence
from typing import NamedTuple

from abi_lsp.project.surroundings import Surroundings
from abi_lsp.project.wrappers import Wrapper
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import Text
from gpu_abi.model.launches import Api, Call
from gpu_abi.model.signatures import Language, Signature
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding


class HostRequest(NamedTuple):
    path: str
    text: bytes
    snapshot: Snapshot
    surroundings: Surroundings
    host: str  # Its triple.
    wrappers: Sequence[Wrapper] = ()


class Module(NamedTuple):
    """Kernels that a host compiles or loads together. It has either `text` or `files`."""

    text: Text | None = None  # Compiled at run time. It may be, or hold, the text of files.
    language: Language | None = None  # Of the text, if the API tells.
    options: tuple[bytes, ...] = ()  # The compiler's words, which may have holes.
    has_unknown_options: bool = False  # There may be more, which may define any macro.
    name_expressions: tuple[Text, ...] = ()  # Such as `scale<float>`, to instantiate.
    is_extern_c: bool = False  # The library wraps the text so.
    files: tuple[str, ...] = ()  # The sources from which a build has made it.
    is_guess: bool = False  # Only a likeness of names leads to its files.


class Lookup(NamedTuple):
    """A place where a host asks for a kernel by its name."""

    span: Span  # Of the name's expression.
    api: Api
    names: tuple[Text, ...]  # The candidates. One with holes is a pattern.
    modules: tuple[Module, ...] = ()  # The candidates. With none, the project is searched.
    must_succeed: bool = False  # Each name is asked for on some path, and not just to probe.
    may_be_absent: bool = False  # A format can give the name, but no run need ever do so.


class HostLaunch(NamedTuple):
    """Callers that give a launch other kernels or types each get one, with the same span."""

    call: Call
    lookups: tuple[Lookup, ...] = ()  # The kernel comes from one of these, in any file,
    kernels: tuple[Signature, ...] = ()  # or else it is one of these, which the code names.
    reason: str = ""  # Why the kernel or the arguments are not known, if they are not.


class HostCode:
    """One file's. As it is, it has nothing. Each answer is asked for at most once."""

    def modules(self) -> Sequence[Module]:
        """Returns each with text that is written in the file, whether it is launched or not."""
        return ()

    def lookups(self) -> Sequence[Lookup]:
        """Returns those in the file, whether a launch follows or not."""
        return ()

    def launches(self) -> Sequence[HostLaunch]:
        """Returns every launch in the file, also those that cannot be linked."""
        return ()

    def findings(self) -> Sequence[Finding]:
        """Returns what the rules have found that need no kernel."""
        return ()
