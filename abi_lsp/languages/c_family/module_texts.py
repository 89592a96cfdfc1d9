"""What the tokens of a module's source and headers rule out, on every target and in every build."""

import re
from functools import lru_cache

from abi_lsp.languages.c_family import lexer, standin_names
from abi_lsp.languages.c_family.build.dialects import GPU_SUFFIXES, includes_in
from abi_lsp.languages.c_family.build.include_graph import closure
from abi_lsp.languages.c_family.recovery.known_headers import is_well_known, may_define
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.project.workspace import project_root

_KERNEL_MARKS = (b"__global", b"__kernel", b"kernel void", b"kernel]", b"kernel(", b'-kernel"')


def tests_own_macros(request: HostRequest, path: str, text: bytes) -> bool:
    """Returns whether a condition names a macro that a build's `-D` may define."""
    return any(map(_tests_own_macros, _texts(request, path, text).values()))


def may_define_kernel(request: HostRequest, path: str, text: bytes, name: bytes) -> bool:
    """Returns whether the name is written there, can be pasted together, or a header is missing."""
    texts = _texts(request, path, text)
    for directive in (each for text in texts.values() for each in lexer.directives(text)):
        if directive.name in (b"include", b"include_next"):
            if not (header := lexer.header_name(directive.operands)):
                return True
            base = "/" + header.name.rpartition("/")[2]
            is_read = any(each.replace("\\", "/").endswith(base) for each in texts)
            if not (is_read or header.name in standin_names() or is_well_known(*header)):
                return True
    tokens = frozenset[bytes]().union(*map(_tokens, texts.values()))
    return name in tokens or (b"##" in tokens and _is_made_of(name, tokens))


def may_hold_kernel(path: str, text: bytes, name: re.Pattern[bytes]) -> bool:
    """In a file that is not named as GPU code, the name has to stand as in a definition."""
    is_for_gpu = path.lower().endswith((*GPU_SUFFIXES, ".cuh", ".clh"))
    if is_for_gpu and name.pattern.startswith(_pasted_starts(text)):
        return True
    if not name.search(text) or not (is_for_gpu or any(mark in text for mark in _KERNEL_MARKS)):
        return False
    head = rb"\b" if is_for_gpu else rb"(?:\bvoid|\bfn|\))\s+"
    return bool(re.search(rb"%b(?:%b)\b" % (head, name.pattern), text))


@lru_cache(maxsize=256)
def _pasted_starts(text: bytes) -> tuple[bytes, ...]:
    """Returns the words, such as `cast_`, to which a macro pastes the rest of a name."""
    before = (part[-80:].rstrip() for part in text.split(b"##")[:-1])
    return tuple({found[0] for each in before if (found := re.search(rb"\b\w{3,}$", each))})


def _texts(request: HostRequest, path: str, text: bytes) -> dict[str, bytes]:
    snapshot = request.snapshot
    root = project_root(snapshot, path, request.surroundings.roots, None)
    headers = closure(snapshot, root, (), path, includes_in(text)).headers
    return {header: snapshot.read(header) or b"" for header in headers} | {path: text}


@lru_cache(maxsize=256)
def _tests_own_macros(text: bytes) -> bool:
    lines = lexer.directives(text)
    is_guarded = len(lines) > 3 and lexer.opens_guard(*lines[:2]) and lines[2].name != b"endif"
    return any(
        word != b"defined" and may_define("", word.decode(errors="replace"), is_quoted=True)
        for line in lines[is_guarded:]
        if line.name.startswith((b"if", b"elif"))
        for word in line.words
    )


@lru_cache(maxsize=64)
def _tokens(text: bytes) -> frozenset[bytes]:
    return frozenset(lexer.spellings(text))


def _is_made_of(name: bytes, tokens: frozenset[bytes]) -> bool:
    ends = {0}
    for end in range(1, len(name) + 1):
        ends |= {end} if any(name[start:end] in tokens for start in ends) else set()
    return len(name) in ends
