"""A constant block or grid is more than the device or the kernel allows.

## Why
The launch fails at run time, and a program that does not look at the error goes on with untouched
memory. A CUDA or HIP block has at most 1,024 threads, or as many as `__launch_bounds__` says. On
NVIDIA's GPUs it is at most 64 deep, and a grid at most 65,535 high and deep. An OpenCL kernel with
`reqd_work_group_size` takes only that size; its other limits depend on the device.

## Example
```python
import cupy as cp

fill = cp.RawKernel('extern "C" __global__ void fill(float *x) {}', "fill")
fill((1,), (64, 64), (cp.ones(4096, "f"),))
```

## Fix
Use more blocks with fewer threads, or raise the kernel's bound.
"""

from collections.abc import Iterator
from itertools import zip_longest
from math import prod

from gpu_abi.classify import FunctionAbi
from gpu_abi.hosts.pairing import Pairing
from gpu_abi.model.launches import Extent
from gpu_abi.model.stages import Stage
from gpu_abi.model.targets import Family
from gpu_abi.rules.finding import Finding, Severity
from gpu_abi.rules.subjects import pointing_at

NAME = "launch-shape"
SEVERITY = "error"
STAGE = Stage.BODIES

_THREADS = 1024
_NVIDIA_BLOCK = (1024, 1024, 64)
_NVIDIA_GRID = (2**31 - 1, 65_535, 65_535)


def check_launch(pairing: Pairing) -> Iterator[Finding]:
    call, kernels = pairing.call, pairing.kernels
    related = pointing_at(kernels[0].signature.span, "the kernel") if kernels else ()
    if block := call.block:
        threads = prod(filter(None, block.extent))
        problems = [_block_problem(block.extent, kernel) for kernel in kernels]
        if threads > _THREADS and not call.api.is_opencl:
            problems = [f"this block has {threads:,} threads, and no GPU allows over {_THREADS:,}"]
        if problems and all(problems):
            yield Finding(NAME, Severity.ERROR, problems[0], block.span, related)
    if (grid := call.grid) and kernels and all(map(_is_for_nvidia, kernels)):
        if problem := _excess("grid", grid.extent, _NVIDIA_GRID):
            yield Finding(NAME, Severity.ERROR, problem, grid.span, related)


def _block_problem(extent: Extent, kernel: FunctionAbi) -> str:
    signature, threads = kernel.signature, prod(filter(None, extent))
    if (bound := signature.launch_bound) and threads > bound:
        return f"this block has {threads:,} threads, but `{signature.name}` is bounded to {bound:,}"
    pairs = zip_longest(extent, required := signature.required_block or (), fillvalue=1)
    if required and any(given not in (None, size) for given, size in pairs):
        given, size = (" × ".join(str(n or "?") for n in each) for each in (extent, required))
        return f"this work-group is {given}, but `{signature.name}` requires {size}"
    return _excess("block", extent, _NVIDIA_BLOCK) if _is_for_nvidia(kernel) else ""


def _excess(what: str, extent: Extent, limits: tuple[int, ...]) -> str:
    for axis, size, limit in zip("xyz", extent, limits, strict=False):
        if size and size > limit:
            return f"this {what} is {size:,} in {axis}, and NVIDIA's GPUs allow {limit:,}"
    return ""


def _is_for_nvidia(kernel: FunctionAbi) -> bool:
    return kernel.toolchain.target.family is Family.NVPTX
