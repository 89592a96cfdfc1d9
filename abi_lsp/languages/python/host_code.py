"""Finds the modules, look-ups and launches of a Python file."""

from abi_lsp.languages.host_code import HostCode, HostLaunch, HostRequest, Lookup, Module
from abi_lsp.languages.python.literals import parts_of
from abi_lsp.languages.python.syntax import File, Node
from abi_lsp.source.texts import Text
from gpu_abi.hosts import cupy
from gpu_abi.hosts.apis import CUPY
from gpu_abi.hosts.python_values import Number
from gpu_abi.model.launches import UNKNOWN, Call, HostArgument
from gpu_abi.model.signatures import Language


class PythonHostCode(HostCode):
    """Reads `name = RawKernel(literal, literal)` at the top level, and the calls of that name."""

    def __init__(self, request: HostRequest) -> None:
        self._root = File(request.path, request.text).root
        self._kernels: dict[str, Lookup] = {}
        for name in self._root.identifiers("RawKernel"):
            call = name.parent.parent if name.parent.kind == "attribute" else name.parent
            if call.kind == "call" and call.parent.kind == "assignment":
                given = call["arguments"].children
                if [each.kind for each in given] == ["string"] * 2:
                    module = Module(_text(given[0]), Language.CUDA)
                    lookup = Lookup(given[1].span, CUPY, (_text(given[1]),), (module,), True)
                    self._kernels[call.parent["left"].text] = lookup

    def modules(self) -> list[Module]:
        return [lookup.modules[0] for lookup in self._kernels.values()]

    def lookups(self) -> list[Lookup]:
        return list(self._kernels.values())

    def launches(self) -> list[HostLaunch]:
        found = []
        for name, lookup in self._kernels.items():
            for call in (each.parent for each in self._root.identifiers(name)):
                if call.kind == "call" and call["arguments"].children[-1].kind == "tuple":
                    given = enumerate(call["arguments"].children[-1].children)
                    arguments = tuple(_argument(*each) for each in given)
                    found.append(HostLaunch(Call(call.span, CUPY, arguments, True), (lookup,)))
        return found


def _text(string: Node) -> Text:
    parts = parts_of(string)
    return Text.joined(p if isinstance(p, Text) else Text.hole(p.text, p.span) for p in parts)


def _argument(position: int, node: Node) -> HostArgument:
    kind = {"integer": int, "float": float}.get(node.kind)
    return HostArgument(node.span, position, (cupy.sent(Number(kind)) if kind else UNKNOWN,))
