"""Finds the headers of an installed CUDA or ROCm."""

import os
from collections.abc import Iterator
from pathlib import Path

from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Family, Target

_INCLUDE_FOLDERS = ("include", "targets/x86_64-linux/include", "targets/sbsa-linux/include", "")


@derived(capacity=64)
def sdk_folders(
    snapshot: Snapshot, choice: str, named_by_build: str | None, target: Target
) -> tuple[str, ...]:
    """Returns the folders to search, or none if the stand-ins are to be used."""
    if choice == "none":
        return ()
    is_cuda = target.family is Family.NVPTX
    roots = [named_by_build, *_usual_roots(snapshot, is_cuda)] if choice == "auto" else [choice]
    return next(filter(None, (_folders_in(snapshot, root, is_cuda) for root in roots if root)), ())


def is_sdk(snapshot: Snapshot, root: str) -> bool:
    return bool(_folders_in(snapshot, root, True) or _folders_in(snapshot, root, False))


def _folders_in(snapshot: Snapshot, root: str, is_cuda: bool) -> tuple[str, ...]:
    for folder in (Path(root, name) for name in _INCLUDE_FOLDERS):
        if snapshot.is_file(str(folder / ("cuda_runtime.h" if is_cuda else "hip/hip_runtime.h"))):
            # CUDA 13 moved Thrust, CUB and libcu++ into a folder of their own.
            return tuple(filter(snapshot.is_folder, map(str, (folder, folder / "cccl"))))
    return ()


def _usual_roots(snapshot: Snapshot, is_cuda: bool) -> Iterator[str | None]:
    variables = ("CUDA_PATH", "CUDA_HOME") if is_cuda else ("ROCM_PATH", "HIP_PATH")
    yield from map(snapshot.variable, variables)
    name = ("nvcc" if is_cuda else "hipcc") + ".exe" * (os.name == "nt")
    folders = filter(os.path.isabs, (snapshot.variable("PATH") or "").split(os.pathsep))
    if driver := next(filter(snapshot.is_file, (f"{f}{os.sep}{name}" for f in folders)), None):
        yield str(Path(snapshot.real_path(driver)).parent.parent)
    yield from ("/usr/local/cuda", "/opt/cuda") if is_cuda else ("/opt/rocm",)
    yield "/usr"
