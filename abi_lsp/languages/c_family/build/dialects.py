"""Tells from a file's name and text whether it is GPU code, and in which dialect."""

import re
from pathlib import Path

from gpu_abi.model.signatures import Language

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".clh")
FRAGMENT_SUFFIXES = (".inl", ".inc", ".ipp", ".tpp", ".icc", ".tcc")
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
OPENCL_SUFFIXES = (".cl", ".clcpp", ".ocl")
SOURCE_SUFFIXES = (".hip", ".cu", *OPENCL_SUFFIXES, ".c", *CXX_SUFFIXES)
C_FAMILY_SUFFIXES = SOURCE_SUFFIXES + HEADER_SUFFIXES + FRAGMENT_SUFFIXES
OTHER_LANGUAGES = {".rs": Language.RUST, ".d": Language.D, ".di": Language.D}
ALL_SUFFIXES = (*C_FAMILY_SUFFIXES, *OTHER_LANGUAGES)


def is_included_only(path: str) -> bool:
    return path.lower().endswith(HEADER_SUFFIXES + FRAGMENT_SUFFIXES)


def language_by_suffix(path: str, text: bytes) -> Language | None:
    suffix = Path(path).suffix.lower()
    if suffix == ".hip":
        return Language.HIP
    if suffix in (".cu", ".cuh"):
        # hipify leaves the suffix alone.
        is_hipified = _HIP_INCLUDE.search(text) and not _CUDA_INCLUDE.search(text)
        return Language.HIP if is_hipified else Language.CUDA
    if suffix in (*OPENCL_SUFFIXES, ".clh"):
        return None if _LISP.match(text) else Language.OPENCL
    return None


def language_by_text(text: bytes) -> Language | None:
    """For a file that uses the keywords itself. CUDA stands for HIP too, if nothing tells."""
    if not _ANY_KEYWORD.search(text):
        return None
    code = _COMMENT_OR_STRING.sub(b" ", text)
    if _SINGLE_SOURCE.search(code):
        return Language.HIP if mentions_hip(text) else Language.CUDA
    if _OPENCL.search(code):
        return Language.OPENCL
    return Language.C if _PLAIN_KERNEL.search(code) else None


def may_hide_keywords(text: bytes) -> bool:
    """Whether a macro such as `MY_KERNEL` may stand for one."""
    return bool(_KEYWORD_MACRO.search(text))


def mentions_hip(text: bytes) -> bool:
    return bool(_HIP_NAME.search(text)) and not _CUDA_INCLUDE.search(text)


_LISP = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:[;(]|#\||#[+-])")
_HIP_INCLUDE = re.compile(rb'#\s*include\s*[<"]hip/')
_CUDA_INCLUDE = re.compile(rb'#\s*include\s*[<"]cuda(?:_runtime\w*)?\.h')
_HIP_NAME = re.compile(rb'[<"]hip/|\bhip[A-Z]\w+')
_ANY_KEYWORD = re.compile(rb"__global|__device__|kernel|<<<|gpuintrin")
_COMMENT_OR_STRING = re.compile(
    rb'//[^\n]*|/\*.*?\*/|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"', re.DOTALL
)
_SINGLE_SOURCE = re.compile(rb"\b__(?:global|device)__\b|\w\s*<<<[^<]")
_OPENCL = re.compile(rb"\b(?:__)?kernel\s+void\b|\b__global\s+\w")
_PLAIN_KERNEL = re.compile(rb"\b(?:amdgpu|nvptx|device|__gpu)_kernel\s*(?:\)\)|\]\]|void\b)")
_KEYWORD_MACRO = re.compile(
    rb"(?:KERNEL|DEVICE|GLOBAL|HOSTDEV|_HD\b|INLINE|FUNCTION|_FUNC|GPU|CUDA|_API\b)"
)
