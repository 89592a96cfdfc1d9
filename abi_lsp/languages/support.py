"""All that the rest of abi-lsp knows of a language."""

import re
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from abi_lsp.languages.builds import Builds, RunTimeBuild
from abi_lsp.languages.host_code import HostCode, HostRequest, Module
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import ParseRequest, Reading
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.texts import Text

if TYPE_CHECKING:  # The server starts sooner without the classifier.
    from abi_lsp.languages.rewriting import Rewrites


class ModuleSource(NamedTuple):
    path: str  # Of its file, or of one that is not there, beside the host's.
    text: Text
    build: RunTimeBuild | None  # None if the project's own build compiles it.


class RunTimeSources(NamedTuple):
    """How to read the modules that hosts compile or load."""

    sources: Callable[[HostRequest, Module], list[ModuleSource]]
    for_newest_gpu: Callable[[Module, Sequence[ModuleSource]], Module | None]
    # Whether a path's text may define the name, in any build and on any target.
    may_define: Callable[[HostRequest, str, bytes, bytes], bool]
    # Whether a path's text is worth reading for a kernel whose name fits the pattern.
    may_hold: Callable[[str, bytes, re.Pattern[bytes]], bool]


class HostLibrary(NamedTuple):
    """A library that the host's package depends on."""

    package: str
    crate: str  # What the code calls it.
    features: tuple[str, ...] = ()  # If there are any, it is there only with one of them.


class Support(NamedTuple):
    """`reader` and `rewrites` load their modules when called, so that only workers load parsers."""

    suffixes: tuple[str, ...]
    builds: Builds
    reader: Callable[[], Callable[[ParseRequest], Reading]]
    rewrites: Callable[[], "Rewrites"]
    # Those of a file that is not GPU code, for a language whose hosts may share structs with it.
    host_links: Callable[[ParseRequest], Links] | None = None
    # The host's side of a file that is not GPU code. It is quick where there is none.
    host_code: Callable[[HostRequest], HostCode] = lambda _: HostCode()
    # False only where that has nothing. It loads no parser.
    may_be_host: Callable[[HostRequest], bool] = lambda _: True
    reads_in_part: bool = False  # A request with `around` takes much less time.
    line_comment: bytes = b"//"
    device_suffixes: tuple[str, ...] = ()  # Of the files that hosts load kernels from.
    is_included_only: Callable[[str], bool] = lambda _: False
    # The real paths of the source files that may include a header, given the opened folders.
    includers: Callable[[Snapshot, str, Sequence[str]], list[str]] = lambda *_: []
    # What a path and its text are written in, if that is a model that we cannot read.
    other_model: Callable[[str, bytes], str] = lambda *_: ""
    host_libraries: Callable[[Snapshot, str], list[HostLibrary]] = lambda *_: []  # Around a path.
