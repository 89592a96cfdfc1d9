"""Gathers the directives that come before a file's own code, through the files that include it."""

import os
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.build.include_graph import includes_in, read_source
from abi_lsp.languages.c_family.parse.preamble import split_preamble
from abi_lsp.languages.c_family.parse.precompiled import Part
from abi_lsp.languages.interface import ParseRequest


class Hoisted(NamedTuple):
    parts: tuple[Part, ...]
    remains: Mapping[str, bytes]  # The files that the parts were taken from.

    @property
    def leaves_includes(self) -> bool:
        """Besides those that lead from one of the files to the next."""
        return sum(len(includes_in(text)) for text in self.remains.values()) >= len(self.remains)


def hoistings(request: ParseRequest, files: Mapping[str, bytes]) -> Iterator[Hoisted]:
    """Each parses as the files themselves do. The one that leaves least to do comes first."""
    chain = () if request.has_header_bodies else (*request.includers, request.path)
    found = [Hoisted((), {})]
    shortened: dict[str, bytes] = {}
    for path, included in zip_longest(chain, chain[1:]):
        until = os.fsencode(Path(included).name) if included else None
        split = split_preamble(files[path] if path in files else read_source(path), until)
        parts = [Part(_folder_for(split.preamble, path), split.preamble)] * bool(split.preamble)
        # Once the way to the header is certain, what follows it on that way may be left out.
        before = shortened if request.includer_end and not included else found[-1].remains
        found.append(Hoisted((*found[-1].parts, *parts), {**before, path: split.rest}))
        if not split.shortened:
            break
        shortened[path] = split.shortened
    return reversed(found)


def _folder_for(directives: bytes, path: str) -> str:
    """Without a quoted include the folder does not matter, and all files can share the result."""
    is_local = b'"' in directives or (b"<" not in directives and b"include" in directives)
    return str(Path(path).parent if is_local else STANDINS)
