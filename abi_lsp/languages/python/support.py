"""Python, as the registry lists it. It is only ever a host."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, NoReturn

from abi_lsp.languages.builds import Builds, Discovery, Inquiry
from abi_lsp.languages.flags import Build
from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.languages.support import Support
from gpu_abi.model.signatures import Language
from gpu_abi.model.targets import NVPTX, Compiler, Target

if TYPE_CHECKING:
    from abi_lsp.languages.rewriting import Rewrites

# These only spare a file the parser, so they err towards reading it.
_LAUNCH_WORDS = (
    *(b"RawKernel", b"RawModule", b"get_function", b"pycuda", b"pyopencl", b"cuda.core"),
    *(b"__global__", b"__kernel", b"kernel void", b"prepared_", b"enqueue_nd_range"),
)
_TELLING_IMPORT = re.compile(rb"import\b[^\n]*(?:cupy|cuda|opencl|ocl|kernel|gpu)", re.IGNORECASE)
_TELLING_SOURCE = re.compile(rb"from [\w.]*(?:cupy|cuda|opencl|ocl|kernel|gpu)", re.IGNORECASE)
_OTHER_MODELS = {
    "Numba": (b"numba", b"cuda.jit"),
    "Triton": (b"triton", b"triton.jit"),
    "Warp": (b"warp", b"wp.kernel"),
    "Taichi": (b"taichi", b"ti.kernel"),
    "CuPy's JIT": (b"cupyx", b"jit.rawkernel"),
}


class _HostOnly(Builds):
    def discover(self, inquiry: Inquiry) -> Discovery:
        return Discovery(None, "Python only launches kernels", Build())

    def likely_language(self, path: str, text: bytes) -> Language:
        return Language.CUDA

    def default_target(self, language: Language) -> Target:
        return NVPTX

    @property
    def compilers(self) -> Sequence[Compiler]:
        return ()


def _host_code(request: HostRequest) -> HostCode:
    text = request.text
    words = (*_LAUNCH_WORDS, *(wrapper.function.encode() for wrapper in request.wrappers))
    if not any(word in text for word in words):
        if not (_TELLING_IMPORT.search(text) or _TELLING_SOURCE.search(text)):
            return HostCode()
    from abi_lsp.languages.python.host_code import PythonHostCode

    return PythonHostCode(request)


def _other_model(path: str, text: bytes) -> str:
    """A file that also uses a library that we know is read, and its other launches are listed."""
    models = (name for name, words in _OTHER_MODELS.items() if all(w in text for w in words))
    model = next(models, "")
    return "" if model and any(word in text for word in _LAUNCH_WORDS) else model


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
    other_model=_other_model,
    line_comment=b"#",
)
