"""Sources that are compiled at run time often name headers in a way that the host completes."""

import os
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot


def switched_off_headers(
    snapshot: Snapshot, path: str, text: bytes, flags: Sequence[str]
) -> list[str]:
    """Returns the headers that the file includes only under, or through, an undefined macro.

    They count only if the file's declarations start with macros that they define.
    """
    macro, includes = _first_block(lexer.directives(text))
    if not includes or any(flag.startswith(f"-D{os.fsdecode(macro)}") for flag in flags):
        return []
    named = (Path(path).parent / name for name in map(_file_name, includes) if name)
    headers = list(filter(snapshot.is_file, map(str, named)))
    if not headers:
        return []
    starts = (line.split()[:2] for line in text.splitlines() if line[:1].isupper())
    needed = {words[0] for words in starts if len(words) > 1 and words[0].isupper()}
    needed -= _macros_in(text)
    return headers if any(needed & _macros_of(snapshot, header) for header in headers) else []


def _first_block(directives: Sequence[Directive]) -> tuple[bytes, list[Directive]]:
    """Returns the macro that the first such block needs, and the block's includes."""
    for index, directive in enumerate(directives):
        if directive.name == b"ifdef" and directive.words:
            includes = list(
                takewhile(lambda each: each.name == b"include", directives[index + 1 :])
            )
            after = directives[index + 1 + len(includes) :][:1]
            if includes and after and after[0].name == b"endif":
                return directive.words[0], includes
        elif _is_computed(directive):
            return directive.words[0], list(takewhile(_is_computed, directives[index:]))
    return b"", []


def _is_computed(directive: Directive) -> bool:
    """Returns whether it is like `#include NAME(...)`."""
    tokens = lexer.spellings(directive.operands) if directive.name == b"include" else []
    return tokens[1:2] == [b"("] and lexer.is_word(tokens[0])


def _file_name(include: Directive) -> str:
    """Returns `a.h` for `"x/a.h"` and for `STRING(FOLDER/a.h)`."""
    header = lexer.header_name(include.operands)
    name = header.name if header else os.fsdecode(b"".join(lexer.spellings(include.operands)))
    return name.rstrip(")").replace("(", "/").replace(",", "/").rpartition("/")[2]


@derived(capacity=1024)
def _macros_of(snapshot: Snapshot, path: str) -> set[bytes]:
    return _macros_in(snapshot.read(path) or b"")


def _macros_in(text: bytes) -> set[bytes]:
    return {each.macro for each in lexer.directives(text) if each.name == b"define"}
