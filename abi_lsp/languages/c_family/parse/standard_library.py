"""One precompiled header of the C++ library, for every file of a project to build on.

The library takes most of the time of a typical CUDA or HIP file. C++ lets any of its headers
include any other, so valid code means the same with more of them. Code that clashes with the extra
names gets an error that points into the library, and is then parsed without this header.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.libclang.unit import Error
from abi_lsp.languages.c_family.parse.arguments import Invocation
from abi_lsp.languages.c_family.parse.precompiled import (
    Part,
    Precompiled,
    Recipe,
    cached,
    precompile,
)
from abi_lsp.languages.interface import ParseRequest

_HEADERS = b"""
    algorithm array cassert chrono cmath cstddef cstdint cstdio cstdlib cstring fstream functional
    iomanip iostream iterator limits map memory numeric random sstream stdexcept string tuple
    type_traits utility vector math.h stdlib.h
"""
_INCLUDES = b"".join(b"#include <%b>\n" % name for name in _HEADERS.split())
_PARSES_WITHOUT = 2  # It costs about as much as that many, so a single file never waits for it.
_wanted: Counter[Recipe] = Counter()


def standard_library(request: ParseRequest, command: Invocation) -> Precompiled | None:
    """None while it is not worth building, or if the flags break it."""
    recipe = Recipe(
        (Part(str(STANDINS), command.prelude + _INCLUDES),), _shared_arguments(request, command)
    )
    _wanted[recipe] += 1
    find = precompile if _wanted[recipe] > _PARSES_WITHOUT else cached
    library = find(recipe, request.unsaved)
    return library if library and not library.errors else None


def has_clash(errors: Iterable[Error], library: Precompiled) -> bool:
    return any(
        path in library.stamps and not path.startswith(str(STANDINS))
        for error in errors
        for path in (error.path, *error.noted_paths)
    )


def _shared_arguments(request: ParseRequest, command: Invocation) -> tuple[str, ...]:
    """Without the folders that are searched after the library's, which differ from file to file."""
    if "-include" in request.flags:
        return command.arguments
    late = {folder for flag, folder in pairwise(request.flags) if flag == "-idirafter"}
    words = command.arguments
    starts = {
        at for at, pair in enumerate(pairwise(words)) if pair[0] == "-idirafter" and pair[1] in late
    }
    return tuple(word for at, word in enumerate(words) if starts.isdisjoint((at, at - 1)))
