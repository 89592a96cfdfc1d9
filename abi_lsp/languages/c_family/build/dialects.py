"""Tells from a file's name and tokens whether it is GPU code, and in which dialect."""

import os
from collections.abc import Iterator
from itertools import accumulate

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import HeaderName
from gpu_abi.model.signatures import Language

HEADER_SUFFIXES = (".h", ".hh", ".hpp", ".hxx", ".h++", ".cuh", ".clh")
FRAGMENT_SUFFIXES = (".inl", ".inc", ".ipp", ".tpp", ".icc", ".tcc")
CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
OPENCL_SUFFIXES = (".cl", ".clcpp", ".ocl", ".opencl")
GPU_SUFFIXES = (".hip", ".cu", *OPENCL_SUFFIXES)
SOURCE_SUFFIXES = (*GPU_SUFFIXES, ".c", *CXX_SUFFIXES)
C_FAMILY_SUFFIXES = SOURCE_SUFFIXES + HEADER_SUFFIXES + FRAGMENT_SUFFIXES
CUDA_RUNTIME_HEADERS = ("cuda.h", "cuda_runtime")

_LISP_STARTS = (b";", b"(", b"#|", b"#+", b"#-")
_KEYWORD_PARTS = (b"__global", b"__device__", b"kernel", b"<<<")
_KERNEL_KEYWORDS = frozenset({b"__global__", b"__kernel", b"kernel"})
_BEFORE_VALUES = (b"=", b"+=", b"+", b"<", b"(", b",", b"return")
_KERNEL_ATTRIBUTES = {b"amdgpu_kernel", b"nvptx_kernel", b"device_kernel", b"__gpu_kernel"}


def is_included_only(path: str) -> bool:
    return path.lower().endswith(HEADER_SUFFIXES + FRAGMENT_SUFFIXES)


def is_named_as_cuda(path: str) -> bool:
    """It may be HIP all the same, since hipify leaves the suffix alone."""
    return path.lower().endswith((".cu", ".cuh"))


def language_by_suffix(path: str, text: bytes) -> Language | None:
    suffix = os.path.splitext(path)[1].lower()  # noqa: PTH122 - quicker, for every file of a folder
    if suffix == ".hip":
        return Language.HIP
    if is_named_as_cuda(path):
        return Language.CUDA
    if suffix in (*OPENCL_SUFFIXES, ".clh"):
        is_lisp = text.removeprefix(b"\xef\xbb\xbf").lstrip().startswith(_LISP_STARTS)
        return None if is_lisp or is_one_string(text) else Language.OPENCL
    return None


def is_one_string(text: bytes) -> bool:
    """Returns whether another file includes it as a string: literals, or a macro's argument."""
    first, second = [*lexer.leading_spellings(text, 0, 2), b"", b""][:2]
    if second == b"(" and lexer.is_word(first):
        tokens = [b"=", *lexer.spellings(text)]
        return range(2, len(tokens) - 1) in stringified_kernels(tokens)
    return (second if first == b"R" else first).startswith(b'"')


def stringified_kernels(tokens: list[bytes]) -> Iterator[range]:
    """Yields the arguments of each macro that gets a kernel where an expression is expected."""
    end = 0
    for start in (at for at, token in enumerate(tokens) if token == b"(" and at >= 2):
        before = tokens[start - 2]
        if start >= end and (before in _BEFORE_VALUES or before.endswith(b'"')):
            if lexer.is_word(tokens[start - 1]):
                rest = map(tokens.__getitem__, range(start, len(tokens)))
                depths = accumulate((t == b"(") - (t == b")") for t in rest)
                end = start + next((at for at, depth in enumerate(depths) if not depth), 0)
                inner = tokens[start:end]
                if b"{" in inner and not _KERNEL_KEYWORDS.isdisjoint(inner) and b"void" in inner:
                    yield range(start, end)


def language_by_text(text: bytes) -> Language | None:
    """Returns the dialect whose keywords the file uses. CUDA stands for HIP too."""
    if not any(part in text for part in _KEYWORD_PARTS):
        return None
    tokens = [b"=", *lexer.spellings(text)]  # The whole file may be a value.
    for inner in reversed(list(stringified_kernels(tokens))):
        del tokens[inner.start : inner.stop]
    words = set(tokens)
    launches = (before for before, after in _around(b"<<<", tokens) if after != b"<")
    if not words.isdisjoint((b"__global__", b"__device__")) or any(map(lexer.is_word, launches)):
        return Language.CUDA

    def following(*keywords: bytes) -> set[bytes]:
        return {
            after for word in words.intersection(keywords) for _, after in _around(word, tokens)
        }

    if b"void" in following(b"kernel", b"__kernel") or any(
        map(lexer.is_word, following(b"__global"))
    ):
        return Language.OPENCL
    return Language.C if following(*_KERNEL_ATTRIBUTES) & {b")", b"]", b"void"} else None


def includes_in(text: bytes) -> tuple[HeaderName, ...]:
    """Returns the headers that the text names, in switched-off code too."""
    lines = (each for each in lexer.directives(text) if each.name == b"include")
    return tuple(filter(None, (lexer.header_name(each.operands) for each in lines)))


def names_hip_header(text: bytes) -> bool:
    return b"hip/" in text and any(each.name.startswith("hip/") for each in includes_in(text))


def has_hip_names(text: bytes) -> bool:
    words = lexer.words(text) if b"hip" in text else ()
    return any(word.startswith(b"hip") and word[3:4].isupper() for word in words)


def _around(word: bytes, tokens: list[bytes]) -> Iterator[tuple[bytes, bytes]]:
    """Yields the tokens before and after each occurrence."""
    padded = [b"", *tokens, b""]
    return ((padded[at], padded[at + 2]) for at, token in enumerate(tokens) if token == word)
