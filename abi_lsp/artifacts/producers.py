"""Recognises the compiler that an artifact names."""

import re

from gpu_abi.model.targets import Compiler


def clang_named_in(text: str) -> Compiler | None:
    """Returns the nearest modelled clang to that of a version string."""
    if not (found := re.search(r"clang version (\d{1,3})\.", text)):
        return None
    return Compiler.CLANG_22 if int(found[1]) <= 22 else Compiler.CLANG_23
