"""Finds which of the macros that the build leaves in doubt a project's files mention."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.flags import Doubt

_RESERVED_WORD = re.compile(
    rb"\b(?:_|FP_|CUDA_API|HIP_API|TARGET_|UNICODE|ext_vector_type|trivial_abi)\w*"
)


def doubted_macros(parsed: Parsed, flags: Sequence[str]) -> dict[bytes, Doubt]:
    """Returns each with its doubt. Comments count too, which only makes the search wider."""
    if not parsed.doubts:
        return {}
    definitions = [flag[2:].partition("=") for flag in flags if flag.startswith(("-D", "-U"))]
    paths = (path for path in (parsed.unit.path, *parsed.headers) if not parsed.is_library(path))
    texts = [*map(parsed.unit.text, paths), *(os.fsencode(value) for _, _, value in definitions)]
    words = frozenset().union(*map(_reserved_words, texts)) - {
        os.fsencode(n) for n, _, _ in definitions
    }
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
