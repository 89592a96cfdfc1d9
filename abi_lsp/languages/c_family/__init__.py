"""C, C++, HIP, CUDA and OpenCL, read with libclang."""

from functools import cache
from pathlib import Path

STANDINS = Path(__file__).resolve().parent / "standins"
OWN_INTEGERS = "-D__ABI_LSP_OWN_INTEGERS"  # The source defines `int64_t`, so no header may.


@cache
def standin_names() -> frozenset[str]:
    """Returns the names by which our own CUDA, HIP and C headers are included."""
    folders = (STANDINS / name for name in ("cuda", "hip", "libc"))
    return frozenset(h.relative_to(each).as_posix() for each in folders for h in each.rglob("*.h"))
