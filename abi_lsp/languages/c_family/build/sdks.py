"""Finds the headers of an installed CUDA or ROCm."""

import os
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from gpu_abi.model.targets import Family, Target

_INCLUDE_FOLDERS = ("include", "targets/x86_64-linux/include", "targets/sbsa-linux/include", "")


def sdk_folders(choice: str, named_by_build: str | None, target: Target) -> tuple[str, ...]:
    """The folders to search, or none if the stand-ins are to be used."""
    if choice == "none":
        return ()
    is_cuda = target.family is Family.NVPTX
    if choice != "auto":
        return _folders_in(choice, is_cuda)
    roots = [named_by_build, *_usual_roots(is_cuda)]
    return next(filter(None, (_folders_in(root, is_cuda) for root in roots if root)), ())


def is_sdk(root: str) -> bool:
    return bool(_folders_in(root, True) or _folders_in(root, False))


@cache
def _folders_in(root: str, is_cuda: bool) -> tuple[str, ...]:
    for folder in (Path(root, name) for name in _INCLUDE_FOLDERS):
        if (folder / ("cuda_runtime.h" if is_cuda else "hip/hip_runtime.h")).is_file():
            # CUDA 13 moved Thrust, CUB and libcu++ into a folder of their own.
            return tuple(str(found) for found in (folder, folder / "cccl") if found.is_dir())
    return ()


def _usual_roots(is_cuda: bool) -> Iterator[str | None]:
    variables = ("CUDA_PATH", "CUDA_HOME") if is_cuda else ("ROCM_PATH", "HIP_PATH")
    yield from map(os.environ.get, variables)
    if driver := _which("nvcc" if is_cuda else "hipcc"):
        yield str(Path(driver).resolve().parent.parent)
    yield from ("/usr/local/cuda", "/opt/cuda") if is_cuda else ("/opt/rocm",)
    yield "/usr"


_which = cache(shutil.which)
