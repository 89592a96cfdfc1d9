"""Tells from bytes alone whether a Python file is worth parsing. It errs towards yes."""

import os
import re
from collections.abc import Iterator
from pathlib import PurePath

from abi_lsp.languages.host_code import HostRequest
from abi_lsp.source.snapshot import Snapshot

OTHER_MODELS = {
    "Numba": ("numba", "cuda.jit"),
    "Triton": ("triton", "triton.jit"),
    "Warp": ("warp", "wp.kernel"),
    "Taichi": ("taichi", "ti.kernel"),
    "CuPy's JIT": ("cupyx", "jit.rawkernel"),
}
_SURE_WORDS = (
    *(b"RawKernel", b"RawModule", b"get_function(", b"pycuda", b"pyopencl", b"cuda.core"),
    *(b"__global__", b"__kernel", b"kernel void", b"prepared_call", b"prepared_async_call"),
    b"cuda_kernel_factory",
)
_HINTS = (b"cupy", b"cuda", b"opencl", b"kernel", b"gpu")
_IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^)]*|[^\n]*)", re.MULTILINE
)
_LIBRARIES = (b"numpy", b"cupy.", b"typing", b"__future__")
_THREE_TUPLES = re.compile(rb"\(\s*\([^()]*,[^()]*\),\s*\([^()]*,\),\s*\(")
_NAME = re.compile(rb"[\w.]+")


def may_be_host(request: HostRequest) -> bool:
    text = request.text
    if any(wrapper.function.encode() in text for wrapper in request.wrappers):
        return True
    lower = text.lower()
    if not any(word in lower for word in (*_HINTS, b"__global__", b"get_function(", b"triton")):
        if not (_THREE_TUPLES.search(text) or (b"grid" in text and b"block" in text)):
            return False
    if any(word in text for word in _SURE_WORDS) or (b"opencl" in lower and b"queue" in text):
        return True
    if any(all(word.encode() in text for word in words) for words in OTHER_MODELS.values()):
        return True
    if b"cupy" in text and b"grid" in lower and (b"block" in lower or b"thread" in lower):
        return True
    return _imports_a_host(request.snapshot, request.snapshot.real_path(request.path), text, 1)


def _imports_a_host(snapshot: Snapshot, path: str, text: bytes, depth: int) -> bool:
    """`depth` is how many modules that only hand names or kernels on may lie between."""
    for stem in dict.fromkeys(_imported_stems(snapshot, path, text)):
        for file in (f"{stem}.py", f"{stem}{os.sep}__init__.py"):
            if other := snapshot.read(file):
                if any(word in other for word in _SURE_WORDS):
                    return True
                is_package = file.endswith("__init__.py") and len(other) < 2048
                if depth and (is_package or (b"kernel(" in text and _hands_out_kernels(other))):
                    if _imports_a_host(snapshot, file, other, depth - 1):
                        return True
    return False


def _hands_out_kernels(text: bytes) -> bool:
    lower = text.lower()
    return b"kernel(" in lower and any(word in lower for word in (b"cupy", b"cuda", b"opencl"))


def _imported_stems(snapshot: Snapshot, path: str, text: bytes) -> Iterator[str]:
    folders = list(map(str, PurePath(path).parents))
    top = next((each for each in folders if not snapshot.is_file(f"{each}/__init__.py")), "")
    for dots, source, listed in _IMPORT.findall(text):
        module, *names = (
            os.fsdecode(n).replace(".", os.sep) for n in (source, *_NAME.findall(listed))
        )
        if not source.startswith(_LIBRARIES):
            for folder in folders[len(dots) - 1 : len(dots)] if dots else {top: 0, folders[0]: 0}:
                base = f"{folder}{os.sep}{module}".rstrip(os.sep)
                yield from [base] * bool(source or dots)
                if snapshot.is_folder(base):
                    yield from (f"{base}{os.sep}{name}" for name in names)
