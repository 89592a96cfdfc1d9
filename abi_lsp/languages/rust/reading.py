"""One Rust file, read for one target."""

from collections.abc import Sequence

from abi_lsp.languages.reading import Mention, ParseRequest
from abi_lsp.languages.rust import cargo
from abi_lsp.languages.rust.crates import CrateGraph, Files
from abi_lsp.languages.rust.function_reader import FunctionReader
from abi_lsp.languages.rust.gpu_functions import gpu_functions, items_in_file
from abi_lsp.languages.rust.items import FUNCTIONS, RECORDS, Item
from abi_lsp.languages.rust.memo import Memo
from abi_lsp.languages.rust.mentions import record_mentions, use_mentions
from abi_lsp.languages.rust.parsing import parse_with_recovery, syntax_errors
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.reading import SignaturesOnly, function_mentions
from gpu_abi.lowering.rustc.details import Backend
from gpu_abi.model.signatures import Signature
from gpu_abi.model.targets import Family


class RustReading(SignaturesOnly):
    def __init__(self, request: ParseRequest) -> None:
        self._target = target = request.toolchain.target
        self._request = request
        tree = parse_with_recovery(request.path, request.text)
        self._project = cargo.read_project(request.snapshot, request.path, request.text)
        graph = CrateGraph(Files(request.snapshot, tree), self._project, request.toolchain)
        memo = Memo(len(request.text))
        self._types = TypeReader(graph, memo, min(target.max_integer_align, 16))
        self._reader = FunctionReader(self._types)
        self._items = list(items_in_file(graph.main_module()))
        self._roles = gpu_functions(self._items, self._project, self._types.names)
        self._known: dict[Item, Signature | None] = {
            item: self._reader.read(item, role) for item, role in self._roles.items()
        }
        self._signatures = [
            signature
            for item, signature in self._known.items()
            if signature and (item.kind == "function_item" or signature.is_kernel)
        ]

    @property
    def errors(self) -> Sequence[str]:
        return syntax_errors(self._request.path, self._request.text)

    def mentions(self) -> Sequence[Mention]:
        declared = (self._known[item] for item in self._roles)
        found = [mention for each in declared if each for mention in function_mentions(each)]
        if self._target.family is not Family.VULKAN:
            launched: dict[str, Signature | None] = {}
            for item, role in self._roles.items():
                if role.is_kernel and role.function.backend is Backend.CUDA_OXIDE:
                    launched[item.name] = None if item.name in launched else self._known[item]
            for item in self._items:
                found += record_mentions(item, self._types)
                if item.kind in (*FUNCTIONS, *RECORDS, "type_item"):
                    found += use_mentions(item, self._types, self._callee, launched)
        # A field of a tuple struct has no name, and is hovered on its type.
        unique = {each.start: each for each in reversed(found)}
        return sorted(unique.values(), key=lambda mention: mention.start)

    def _callee(self, item: Item) -> Signature | None:
        """Returns a called function's signature; in another file, only for device-only code."""
        if item not in self._known:
            is_wanted = self._project.is_device_only and not item.module.crate.is_library
            roles = gpu_functions([item] if is_wanted else [], self._project, self._types.names)
            self._known[item] = self._reader.read(item, roles[item]) if roles else None
        return self._known[item]
