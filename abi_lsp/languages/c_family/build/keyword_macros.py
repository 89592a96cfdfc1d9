"""Finds the macros behind which a project hides `__global__` and `__device__`."""

from collections import defaultdict
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build.dialects import names_hip_header
from abi_lsp.languages.graphs import reachable
from abi_lsp.resources import limits
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot


class HeaderFacts(NamedTuple):
    macros: frozenset[bytes]  # Those that expand to a keyword.
    names_hip_header: bool  # Switched off or not.


@derived(capacity=256)
def header_facts(snapshot: Snapshot, headers: tuple[str, ...]) -> HeaderFacts:
    scans = {header: _scan(snapshot, header) for header in headers}
    users: dict[bytes, list[bytes]] = defaultdict(list)
    for scan in scans.values():
        for macro, *used in scan.definitions:
            for word in used:
                users[word].append(macro)
    macros = reachable(users[b"__global__"] + users[b"__device__"], users.__getitem__)
    return HeaderFacts(frozenset(macros), any(scan.names_hip_header for scan in scans.values()))


class _Scan(NamedTuple):
    definitions: list[list[bytes]]  # The name of each macro, then the words in its body.
    names_hip_header: bool


@derived(capacity=limits.WORKSPACE_FILES)
def _scan(snapshot: Snapshot, path: str) -> _Scan:
    text = snapshot.read(path) or b""
    definitions = (each.words for each in lexer.directives(text) if each.name == b"define")
    return _Scan(list(filter(None, definitions)), names_hip_header(text))
