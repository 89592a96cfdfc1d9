"""Python, as the registry lists it. It is only ever a host."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from abi_lsp.languages.builds import Builds, Discovery, Inquiry, Screen
from abi_lsp.languages.flags import Build
from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.python.launch_words import may_be_host
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.languages.support import Support
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import NVPTX, Compiler, Target

if TYPE_CHECKING:
    from abi_lsp.languages.rewriting import Rewrites


class _HostOnly(Builds):
    def discover(self, inquiry: Inquiry) -> Discovery:
        return Discovery(None, "Python only launches kernels", Build())

    def screen(self, inquiry: Inquiry) -> Screen:
        return lambda *_: True

    def likely_language(self, path: str, text: bytes) -> Language:
        return Language.CUDA

    def default_target(self, language: Language) -> Target:
        return NVPTX

    @property
    def compilers(self) -> Sequence[Compiler]:
        return ()


def _host_code(request: HostRequest) -> HostCode:
    if not may_be_host(request):
        return HostCode()
    from abi_lsp.languages.python.host_code import PythonHostCode

    return PythonHostCode(request)


def _reader() -> NoReturn:
    raise FrontEndError("Python is not GPU code")


def _rewrites() -> "Rewrites":
    from abi_lsp.languages.python.rewrites import REWRITES

    return REWRITES


PYTHON = Support(
    (".py",),
    _HostOnly(),
    _reader,
    _rewrites,
    host_code=_host_code,
    may_be_host=may_be_host,
    line_comment=b"#",
)
