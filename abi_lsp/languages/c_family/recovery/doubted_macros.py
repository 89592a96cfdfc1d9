"""Finds which of the macros that the build leaves in doubt a project's files mention."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from abi_lsp.languages.c_family.build.host_compiler import FEATURE_TESTS
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.flags import Doubt
from abi_lsp.languages.reading import ParseRequest

_RESERVED_WORD = re.compile(
    rb"\b(?:_|FP_|CUDA_API|CUDA(?:RT)?_VERSION|HIP_API|TARGET_|UNICODE|ext_vector_type|trivial_abi|matrix_types"
    rb"|c(?:xx)?_atomic)\w*"
)


def doubted_macros(parsed: Parsed, request: ParseRequest) -> dict[bytes, Doubt]:
    """Returns each with its doubt. Comments count too, which only makes the search wider."""
    if not parsed.doubts:
        return {}
    definitions = [
        flag[2:].partition("=") for flag in request.flags if flag.startswith(("-D", "-U"))
    ]
    paths = (path for path in (parsed.unit.path, *parsed.headers) if not parsed.is_library(path))
    texts = [*map(parsed.unit.text, paths), *(os.fsencode(value) for _, _, value in definitions)]
    settled = [name for name, _, _ in definitions]
    if not parsed.has_bundled_library:
        settled += [name for name, _ in request.macros if name in FEATURE_TESTS]
    words = frozenset().union(*map(_reserved_words, texts)) - set(map(os.fsencode, settled))
    return {
        word: doubt
        for doubt in reversed(parsed.doubts)
        for word in sorted(filter(_pattern(doubt.macros).fullmatch, words))
    }


@lru_cache(maxsize=4096)
def _reserved_words(text: bytes) -> frozenset[bytes]:
    return frozenset(_RESERVED_WORD.findall(text))


@lru_cache(maxsize=256)
def _pattern(macros: Iterable[str]) -> re.Pattern[bytes]:
    return re.compile("|".join(macros).replace("*", ".*").replace("?", ".").encode())
