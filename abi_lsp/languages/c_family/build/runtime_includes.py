"""Run-time compiled sources often name their headers in a way that only the host completes."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from abi_lsp.languages.c_family.build.include_graph import read_source

# Includes in a block that is switched off, or through a macro that is not defined.
_BLOCK = re.compile(
    rb"^#\s*ifdef\s+(\w+)\s*\n(?:\s*#\s*include[^\n]*\n)+\s*#\s*endif"
    rb"|^#\s*include\s+(\w+)\(.*\n(?:\s*#\s*include\s+\w+\(.*\n)*",
    re.MULTILINE,
)
_FILE_NAME = re.compile(rb"[\w-]+\.\w+")
_LEADING_MACRO = re.compile(rb"^([A-Z][A-Z0-9_]+)[ \t]+\w", re.MULTILINE)
_DEFINITION = re.compile(rb"#\s*define\s+(\w+)")


def switched_off_headers(path: str, text: bytes, flags: Sequence[str]) -> list[str]:
    """The headers of such a block, if the file's declarations start with macros they define."""
    block = _BLOCK.search(text)
    if not block or any(flag.startswith(f"-D{(block[1] or block[2]).decode()}") for flag in flags):
        return []
    named = (Path(path).with_name(os.fsdecode(name)) for name in _FILE_NAME.findall(block[0]))
    headers = [str(header) for header in named if header.is_file()]
    needed = set(_LEADING_MACRO.findall(text)) - set(_DEFINITION.findall(text))
    is_needed = any(needed.intersection(_DEFINITION.findall(read_source(h))) for h in headers)
    return headers if is_needed else []
