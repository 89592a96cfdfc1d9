"""Rust, as the registry lists it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from abi_lsp.languages.builds import Discovery, Inquiry, Screen
from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.packages import PackageBuilds
from abi_lsp.languages.reading import ParseRequest, Reading
from abi_lsp.languages.support import HostLibrary, Support
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import AMDGPU

if TYPE_CHECKING:
    from abi_lsp.languages.rewriting import Rewrites


def _discover(inquiry: Inquiry) -> Discovery:
    from abi_lsp.languages.rust.cargo import discover_build

    return discover_build(inquiry)


def _screen(inquiry: Inquiry) -> Screen:
    from abi_lsp.languages.rust.cargo import screen

    return screen(inquiry)


def _reader() -> Callable[[ParseRequest], Reading]:
    from abi_lsp.languages.rust.reading import RustReading

    return RustReading


def _rewrites() -> "Rewrites":
    from abi_lsp.languages.rust.rewrite.offers import REWRITES

    return REWRITES


def _host_libraries(snapshot: Snapshot, path: str) -> list[HostLibrary]:
    from abi_lsp.languages.rust.host_libraries import libraries_around

    return libraries_around(snapshot, path)


def _may_be_host(request: HostRequest) -> bool:
    from abi_lsp.languages.rust.hosts.signs import may_be_host

    return may_be_host(request)


def _host_code(request: HostRequest) -> HostCode:
    if not _may_be_host(request):
        return HostCode()
    from abi_lsp.languages.rust.hosts.reader import read_host_code

    return read_host_code(request)


_BUILDS = PackageBuilds(Language.RUST, AMDGPU, _discover, _screen)
RUST = Support(
    (".rs",),
    _BUILDS,
    _reader,
    _rewrites,
    host_code=_host_code,
    may_be_host=_may_be_host,
    host_libraries=_host_libraries,
    reads_in_part=True,
)
