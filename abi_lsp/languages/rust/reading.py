"""One Rust file, read for one target."""

from collections.abc import Sequence

from abi_lsp.languages.host_code import HostCode, HostRequest
from abi_lsp.languages.reading import Gap, Mention, ParseRequest, SwitchedOffKernel
from abi_lsp.languages.rust import cargo
from abi_lsp.languages.rust.crates import CrateGraph, Files
from abi_lsp.languages.rust.function_reader import FunctionReader
from abi_lsp.languages.rust.gpu_functions import Role, gpu_functions, items_in_file
from abi_lsp.languages.rust.hidden_kernels import switched_off_kernels, unexpanded_kernels
from abi_lsp.languages.rust.hosts.signs import may_be_host
from abi_lsp.languages.rust.instances import InstanceFinder
from abi_lsp.languages.rust.items import FUNCTIONS, RECORDS, Item
from abi_lsp.languages.rust.macro_scopes import Macros
from abi_lsp.languages.rust.memo import Memo
from abi_lsp.languages.rust.mentions import record_mentions, use_mentions
from abi_lsp.languages.rust.names import Names
from abi_lsp.languages.rust.parsing import parse_with_recovery, syntax_errors
from abi_lsp.languages.rust.type_reader import TypeReader
from abi_lsp.languages.syntax.reading import SignaturesOnly, function_mentions
from gpu_abi.lowering.rustc.details import Backend
from gpu_abi.model.signatures import Signature


class RustReading(SignaturesOnly):
    def __init__(self, request: ParseRequest) -> None:
        target = request.toolchain.target
        self._request = request
        tree = parse_with_recovery(request.path, request.text)
        self._project = cargo.read_project(request.snapshot, request.path, request.text)
        files = Files(request.snapshot, tree)
        graph = CrateGraph(files, self._project, request, self._macros_of)
        memo = Memo(len(request.text))
        self._types = TypeReader(graph, memo, min(target.max_integer_align, 16))
        self._reader = FunctionReader(self._types)
        self._module = graph.main_module()
        self._items = list(items_in_file(self._module))
        self._roles = gpu_functions(self._items, self._project, self._types.names)
        self._known: dict[Item, Signature | None] = {
            item: self._reader.read(item, role)
            for item, role in self._roles.items()
            if self._is_wanted(item)
            or (role.function.backend is Backend.CUDA_OXIDE and role.is_kernel)
        }
        self._instances: dict[Item, list[Signature]] = {}
        finder = InstanceFinder(
            self._types, self._roles, lambda item: bool(self._kernel_role(item))
        )
        for instance in finder.find(self._items):
            item, role = instance.function, self._kernel_role(instance.function)
            assert role
            signature = self._reader.read(item, role, instance)
            if item not in self._roles:
                signature = signature._replace(emitted_at=instance.cause)
            self._instances.setdefault(item, []).append(signature)
        self._signatures = [
            signature
            for item in dict.fromkeys((*self._roles, *self._instances))
            for signature in self._instances.get(item) or filter(None, [self._known.get(item)])
            if item.kind == "function_item" or signature.is_kernel
        ]

    @property
    def errors(self) -> Sequence[str]:
        return syntax_errors(self._request.path, self._request.text)

    def switched_off(self) -> Sequence[SwitchedOffKernel]:
        return sorted(switched_off_kernels(self._module), key=lambda each: each.span)

    def gaps(self) -> Sequence[Gap]:
        unnamed = "is generic, and only the instances that this file spells out are listed"
        generic = (self._callee(item) for item in self._instances if item in self._roles)
        return [
            *unexpanded_kernels(self._items, self._macros),
            *(Gap(each.span, f"`{each.name}` {unnamed}") for each in generic if each and each.span),
        ]

    def mentions(self) -> Sequence[Mention]:
        launched: dict[str, Signature | None] = {}
        declared: list[Mention] = []
        for item, role in self._roles.items():
            for signature in self._instances.get(item) or filter(None, [self._known.get(item)]):
                declared += function_mentions(signature)
            if role.is_kernel and role.function.backend is Backend.CUDA_OXIDE:
                launched[item.name] = None if item.name in launched else self._known[item]
        declared += (Mention(*s.emitted_at[1:], s) for s in self._signatures if s.emitted_at)
        found: list[Mention] = []
        # The nodes of a macro's result are not in the file.
        for item in (
            each for each in filter(self._is_wanted, self._items) if not each.module.tree.origin
        ):
            found += record_mentions(item, self._types)
            if item.kind in (*FUNCTIONS, *RECORDS, "type_item"):
                found += use_mentions(item, self._types, self._callee, launched)
        # A field of a tuple struct has no name, and is hovered on its type.
        unique = {each.start: each for each in reversed(found)}
        for each in declared:
            unique.pop(each.start, None)
        return sorted((*declared, *unique.values()), key=lambda mention: mention.start)

    def _is_wanted(self, item: Item) -> bool:
        """Returns False only if the request can do without the item's mentions."""
        around, node = self._request.around, item.node
        is_elsewhere = around is not None and not node.start_byte <= around <= node.end_byte
        return not is_elsewhere or bool(item.module.tree.origin)

    def host_code(self, request: HostRequest) -> HostCode:
        if not may_be_host(request):
            return HostCode()
        from abi_lsp.languages.rust.hosts.reader import read_host_code

        return read_host_code(request, [each for each in self._signatures if each.is_kernel])

    def _macros_of(self, graph: CrateGraph) -> Macros:
        self._macros = Macros(Names(graph, Memo(len(self._request.text))))
        return self._macros

    def _kernel_role(self, item: Item) -> Role | None:
        role = self._roles.get(item) or gpu_functions([item], self._project, self._types.names).get(
            item
        )
        return role if role and role.is_kernel else None

    def _callee(self, item: Item) -> Signature | None:
        """Returns a called function's signature; in another file, only for device-only code."""
        if item not in self._known and item in self._roles:
            self._known[item] = self._reader.read(item, self._roles[item])
        elif item not in self._known:
            is_wanted = self._project.is_device_only and not item.module.crate.is_library
            roles = gpu_functions([item] if is_wanted else [], self._project, self._types.names)
            self._known[item] = self._reader.read(item, roles[item]) if roles else None
        return self._known[item]
