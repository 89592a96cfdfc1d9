"""One C or C++ file's host code. Nothing is parsed or run until an answer needs it."""

from collections.abc import Callable, Sequence
from functools import cached_property

from abi_lsp.languages.c_family.hosts.launches import Launches
from abi_lsp.languages.c_family.hosts.literals import shows_kernel_in_string
from abi_lsp.languages.c_family.hosts.modules import Modules
from abi_lsp.languages.c_family.hosts.nodes import Source
from abi_lsp.languages.c_family.hosts.program import HostProgram
from abi_lsp.languages.c_family.hosts.symbols import PassCheck, symbol_findings
from abi_lsp.languages.c_family.hosts.wrapper_names import Neighbours
from abi_lsp.languages.host_code import HostCode, HostLaunch, HostRequest, Lookup, Module
from gpu_abi.rules.finding import Finding


class CFamilyHostCode(HostCode):
    def __init__(
        self,
        request: HostRequest,
        neighbours: Neighbours,
        read: Callable[[], Source],
        read_other: Callable[[str], Source | None],
        check_passes: PassCheck = lambda *_: iter(()),
    ) -> None:
        self._request, self._neighbours = request, neighbours
        self._read, self._read_other, self._check_passes = read, read_other, check_passes

    def modules(self) -> Sequence[Module]:
        return self._modules.written if self._has_strings else ()

    def lookups(self) -> Sequence[Lookup]:
        return self._launches.lookups()

    def launches(self) -> Sequence[HostLaunch]:
        return self._launches.launches()

    def findings(self) -> Sequence[Finding]:
        return list(symbol_findings(self._program, self._check_passes))

    @cached_property
    def _has_strings(self) -> bool:
        return shows_kernel_in_string(self._request.text)

    @cached_property
    def _program(self) -> HostProgram:
        facts = (self._request, self._read(), self._neighbours, self._read_other)
        return HostProgram(*facts, has_strings=self._has_strings)

    @cached_property
    def _modules(self) -> Modules:
        return Modules(self._program)

    @cached_property
    def _launches(self) -> Launches:
        return Launches(self._program, self._modules)
