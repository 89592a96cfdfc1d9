"""D, as the registry lists it."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from abi_lsp.languages.builds import Discovery, Inquiry
from abi_lsp.languages.packages import PackageBuilds
from abi_lsp.languages.reading import ParseRequest, Reading
from abi_lsp.languages.support import Support
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import NVPTX

if TYPE_CHECKING:
    from abi_lsp.languages.rewriting import Rewrites


def _discover(inquiry: Inquiry) -> Discovery:
    from abi_lsp.languages.d.discovery import discover_build

    return discover_build(inquiry)


def _reader() -> Callable[[ParseRequest], Reading]:
    from abi_lsp.languages.d.reading import DReading

    return DReading


def _rewrites() -> "Rewrites":
    from abi_lsp.languages.d.rewrite.offers import REWRITES

    return REWRITES


_BUILDS = PackageBuilds(Language.D, NVPTX, _discover)
D = Support((".d", ".di"), _BUILDS, _reader, _rewrites, reads_in_part=True)
