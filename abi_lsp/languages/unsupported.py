"""Tells the files that may hold GPU code or launches in a language that abi-lsp cannot read."""

from pathlib import PurePath

_KINDS = {
    "a GLSL shader": ".glsl .comp .vert .frag .geom .tesc .tese .rgen .rchit .rmiss .rahit",
    "an HLSL shader": ".hlsl .hlsli .fx .fxh .usf .ush .compute",
    "a Metal shader": ".metal",
    "a WGSL shader": ".wgsl",
    "a Slang shader": ".slang",
    "SYCL": ".sycl",
    "CUDA Fortran": ".cuf",
}
_KINDS_IF_NAMED = {
    "a shader": ".vs .fs .gs .vsh .fsh .shader",
    "Cython": ".pyx",
    "a notebook": ".ipynb",
    "Fortran": ".f .f90 .f95 .f03",
    "Julia": ".jl",
    "C#": ".cs",
    "a compiler's output": ".ptx .cubin .fatbin .hsaco .co .ll .bc .spv .s .o",
}
UNSUPPORTED_SUFFIXES = tuple(suffix for suffixes in _KINDS.values() for suffix in suffixes.split())


def unsupported_kind(path: str) -> str:
    """Returns what the file is, to complete "it is ...", or nothing."""
    suffix = PurePath(path).suffix.lower()
    kinds = (*_KINDS.items(), *_KINDS_IF_NAMED.items())
    return next((kind for kind, suffixes in kinds if suffix in suffixes.split()), "")
