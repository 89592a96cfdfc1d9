"""Tells HIP from CUDA by the includes that the preprocessor would carry out."""

import os
from collections.abc import Sequence

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build import dialects
from abi_lsp.languages.c_family.build.include_graph import IncludeGraph
from abi_lsp.languages.c_family.conditions import Macro, outcome
from abi_lsp.languages.c_family.lexer import Directive
from abi_lsp.source.snapshot import Snapshot

_AS_CUDA = ("-D__cplusplus=201703L", "-D__CUDACC__", "-D__NVCC__")
_AS_HIP = ("-D__cplusplus=201703L", "-D__HIPCC__", "-D__HIP__", "-D__HIP_PLATFORM_AMD__")
_MAX_DEPTH = 200


def shows_hip(
    snapshot: Snapshot, graph: IncludeGraph, path: str, text: bytes, definitions: Sequence[str]
) -> str | None:
    """Returns the file that shows this one to be HIP, if there is one."""
    as_cuda = _Preprocessor(snapshot, graph, (*_AS_CUDA, *definitions))
    switched_on = as_cuda.run(path, text)
    if as_cuda.includes_cuda:
        return None
    if as_cuda.hip_includer or dialects.is_named_as_cuda(path):
        return as_cuda.hip_includer
    if dialects.has_hip_names(switched_on):
        return path
    if dialects.language_by_text(switched_on):
        return None
    # All its GPU code may be for a HIP compiler alone.
    as_hip = _Preprocessor(snapshot, graph, (*_AS_HIP, *definitions))
    return as_hip.hip_includer if dialects.language_by_text(as_hip.run(path, text)) else None


class _Preprocessor:
    def __init__(self, snapshot: Snapshot, graph: IncludeGraph, flags: Sequence[str]) -> None:
        self._snapshot, self._graph = snapshot, graph
        self._macros: dict[bytes, Directive | Macro] = {}
        self._entered: set[str] = set()
        self.includes_cuda = False
        self.hip_includer: str | None = None
        for flag in flags:
            name, equals, value = os.fsencode(flag[2:]).partition(b"=")
            definition = Directive(b"define", b"%b %b" % (name, value if equals else b"1"), 0, 0)
            self._macros[definition.macro] = definition if flag[1] == "D" else Macro.UNDEFINED

    def run(self, path: str, text: bytes, depth: int = 0) -> bytes:
        """Returns the text that is switched on."""
        self._entered.add(path)
        opened: list[tuple[bool, bool]] = []  # Whether it is on, and whether a branch was taken.
        pieces, position = [], 0
        for line in lexer.directives(text):
            is_on = not opened or opened[-1][0]
            pieces += [text[position : line.start]] * is_on
            position = line.end
            if line.name in lexer.OPENING_DIRECTIVES:
                holds = is_on and self._holds(line)
                opened.append((holds, holds or not is_on))
            elif opened and line.name.startswith(b"el"):
                holds = not opened[-1][1] and (line.name == b"else" or self._holds(line))
                opened[-1] = holds, holds or opened[-1][1]
            elif opened and line.name == b"endif":
                opened.pop()
            elif is_on and line.name in (b"define", b"undef"):
                self._macros[line.macro] = line if line.name == b"define" else Macro.UNDEFINED
                pieces.append(line.operands)
            elif is_on and line.name == b"include" and depth < _MAX_DEPTH:
                self._include(line, path, depth)
        return b"\n".join([*pieces, text[position:]])

    def _holds(self, condition: Directive) -> bool:
        return outcome(condition, lambda name: self._macros.get(name, Macro.UNDEFINED)) is True

    def _include(self, line: Directive, path: str, depth: int) -> None:
        if not (header := lexer.header_name(line.operands)):
            return
        if header.name.startswith(dialects.CUDA_RUNTIME_HEADERS):
            self.includes_cuda = True
        elif header.name.startswith("hip/hip_runtime" if depth else "hip/"):
            self.hip_includer = self.hip_includer or path
        elif (found := self._graph.find(header, path)[0]) and found not in self._entered:
            self.run(found, self._snapshot.read(found) or b"", depth + 1)
