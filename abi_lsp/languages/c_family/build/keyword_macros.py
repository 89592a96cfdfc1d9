"""Finds the macros behind which a project hides `__global__` and `__device__`."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build.dialects import names_hip_header
from abi_lsp.languages.graphs import reachable
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

_KEYWORDS = (b"__global__", b"__device__")


class HeaderFacts(NamedTuple):
    macros: frozenset[bytes]  # Those that expand to a keyword.
    names_hip_header: bool  # Switched off or not.


@derived(capacity=256)
def header_facts(snapshot: Snapshot, headers: tuple[str, ...]) -> HeaderFacts:
    scans = [_kept_scan(snapshot, header) for header in headers]
    return HeaderFacts(_keyword_macros(scans), any(scan.names_hip_header for scan in scans))


def possible_keyword_macros(snapshot: Snapshot, headers: Collection[str]) -> frozenset[bytes]:
    """Returns the same macros for very many headers, most often without reading a definition."""
    if not any(snapshot.extract(header, _spells_keyword) for header in headers):
        return frozenset()
    return _keyword_macros(snapshot.extract(header, _scan) for header in headers)


def _keyword_macros(scans: Iterable["_Scan"]) -> frozenset[bytes]:
    users: dict[bytes, list[bytes]] = defaultdict(list)
    for scan in scans:
        for macro, *used in scan.definitions:
            for word in used:
                users[word].append(macro)
    return frozenset(reachable([m for word in _KEYWORDS for m in users[word]], users.__getitem__))


def _spells_keyword(text: bytes) -> bool:
    return any(keyword in text for keyword in _KEYWORDS)


class _Scan(NamedTuple):
    definitions: list[list[bytes]]  # The name of each macro, then the words in its body.
    names_hip_header: bool


@derived(capacity=limits.WORKSPACE_FILES)
def _kept_scan(snapshot: Snapshot, path: str) -> _Scan:
    return snapshot.extract(path, _scan)


def _scan(text: bytes) -> _Scan:
    definitions = (each.words for each in lexer.directives(text) if each.name == b"define")
    return _Scan(list(filter(None, definitions)), names_hip_header(text))
