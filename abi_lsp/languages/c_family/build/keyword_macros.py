"""Finds the macros behind which a project hides `__global__` and `__device__`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.languages.c_family.build.dialects import mentions_hip
from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.project.files import FileCache


class HeaderFacts(NamedTuple):
    macros: frozenset[bytes]  # Those that expand to a keyword.
    hip_header: str | None  # One that shows the keywords to be HIP's.


def header_facts(headers: Sequence[str]) -> HeaderFacts:
    scans = {header: _scans(header) for header in headers}
    users: dict[bytes, list[bytes]] = defaultdict(list)
    for scan in scans.values():
        for macro, used in scan.uses:
            users[used].append(macro)
    macros: set[bytes] = set()
    pending = [b"__global__", b"__device__"]
    while pending:
        fresh = set(users[pending.pop()]) - macros
        macros |= fresh
        pending += fresh
    is_cuda = any(scan.includes_cuda for scan in scans.values())
    hip = (header for header, scan in scans.items() if scan.includes_hip and not is_cuda)
    return HeaderFacts(frozenset(macros), next(hip, None))


def uses_any(text: bytes, macros: frozenset[bytes]) -> bool:
    return bool(macros) and not macros.isdisjoint(_WORD.findall(text))


class _Scan(NamedTuple):
    uses: list[tuple[bytes, bytes]]  # A macro, and a word in its definition.
    includes_hip: bool
    includes_cuda: bool


_WORD = re.compile(rb"[A-Za-z_]\w*")
_DEFINITION = re.compile(rb"#[ \t]*define[ \t]+(\w+)[ \t]((?:\\\r?\n|[^\n])*)")


def _scan(path: Path) -> _Scan:
    text = read_source(path)
    uses = [
        (name, word) for name, body in _DEFINITION.findall(text) for word in _WORD.findall(body)
    ]
    return _Scan(uses, b"hip/hip_runtime" in text and mentions_hip(text), b"<cuda_runtime" in text)


_scans = FileCache(_scan)
