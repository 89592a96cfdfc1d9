"""Finds the headers of an installed CUDA or ROCm."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.targets import Family, Target

_INCLUDE_FOLDERS = ("include", "targets/x86_64-linux/include", "targets/sbsa-linux/include", "")
_VERSIONED_FOLDER = re.compile(r"cuda[-/\\]v?(1\d)\.(\d)[\d.]*$", re.I)
_VERSIONED_ROCM = re.compile(r"rocm[-/\\]([4-9])\.(\d+)(?![^./\\])", re.I)
_HIP_VERSION = re.compile(rb"HIP_VERSION_MAJOR (\d+)\s+#define HIP_VERSION_MINOR (\d+)")


class CudaVersion(NamedTuple):
    major: int
    minor: int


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


@derived(capacity=64)
def cuda_version(snapshot: Snapshot, root: str | None) -> CudaVersion | None:
    """Returns the release of the CUDA in that folder. The name tells of one that is not here."""
    for folder in _folders_in(snapshot, root, True)[:1] if root else ():
        header = snapshot.read(f"{folder}{os.sep}cuda_runtime_api.h") or b""
        number = b"".join(header.partition(b"#define CUDART_VERSION")[2].split(None, 1)[:1])
        if number.isdigit():
            return CudaVersion(int(number) // 1000, int(number) % 1000 // 10)
    found = _VERSIONED_FOLDER.search(root or "")
    return CudaVersion(int(found[1]), int(found[2])) if found else None


@derived(capacity=64)
def hip_version(snapshot: Snapshot, path: str) -> tuple[int, int] | None:
    """Returns the release of the ROCm around the path. The name tells of one that is not here."""
    for root in (path, str(Path(path).parent), str(Path(path).parent.parent)):
        header = snapshot.read(str(Path(root, "include", "hip", "hip_version.h"))) or b""
        if found := _HIP_VERSION.search(header):
            return int(found[1]), int(found[2])
    named = _VERSIONED_ROCM.search(path)
    return (int(named[1]), int(named[2])) if named else None


def programs_on_path(snapshot: Snapshot, name: str) -> Iterator[str]:
    name += ".exe" * (os.name == "nt" and not name.lower().endswith(".exe"))
    folders = filter(os.path.isabs, (snapshot.variable("PATH") or "").split(os.pathsep))
    return filter(snapshot.is_file, (f"{folder}{os.sep}{name}" for folder in folders))


def _folders_in(snapshot: Snapshot, root: str, is_cuda: bool) -> tuple[str, ...]:
    for folder in (Path(root, name) for name in _INCLUDE_FOLDERS):
        if snapshot.is_file(str(folder / ("cuda_runtime.h" if is_cuda else "hip/hip_runtime.h"))):
            # CUDA 13 moved Thrust, CUB and libcu++ into a folder of their own.
            return tuple(filter(snapshot.is_folder, map(str, (folder, folder / "cccl"))))
    return ()


def _usual_roots(snapshot: Snapshot, is_cuda: bool) -> Iterator[str | None]:
    variables = ("CUDA_PATH", "CUDA_HOME") if is_cuda else ("ROCM_PATH", "HIP_PATH")
    yield from map(snapshot.variable, variables)
    if driver := next(programs_on_path(snapshot, "nvcc" if is_cuda else "hipcc"), None):
        yield str(Path(snapshot.real_path(driver)).parent.parent)
    yield from ("/usr/local/cuda", "/opt/cuda") if is_cuda else ("/opt/rocm",)
    yield "/usr"
