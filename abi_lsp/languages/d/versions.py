"""Which `version` identifiers are set. LDC compiles device code with those of the host."""

import re
from collections.abc import Sequence

from abi_lsp.languages.d.dub import Package
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Unresolved

_ALWAYS = ("all", "LDC", "LDC_DCompute", "D_Version2", "D_HardFloat", "LittleEndian")
_LINUX = ("linux", "Posix")
_WINDOWS = ("Windows", "CRuntime_Microsoft", "CppRuntime_Microsoft")
# These follow from compiler switches or from the C library, which we do not see.
_BY_THE_BUILD = re.compile(
    r"assert|D_(?!LP64$|Version2$|HardFloat$|SoftFloat$|X32$|Ddoc$)\w+|LDC_(?!DCompute$)\w+"
    r"|C(?:pp)?Runtime_\w+|ARM_\w+|Have_\w+"
)


class Versions:
    def __init__(self, toolchain: Toolchain, flags: Sequence[str], package: Package) -> None:
        """`-DName` sets an identifier and `-UName` clears it, as for a C macro."""
        is_64_bit = toolchain.target.pointer_size == 8
        is_x86 = toolchain.host.startswith("x86")
        names = [*_ALWAYS, *(_WINDOWS if toolchain.has_windows_host else _LINUX)]
        names.append(("ARM", "AArch64", "X86", "X86_64")[2 * is_x86 + is_64_bit])
        names += ["D_LP64"] * is_64_bit
        names += ["Win64" if is_64_bit else "Win32"] * toolchain.has_windows_host
        self._decided = dict.fromkeys((*names, *package.versions), True)
        self._optional = package.optional_versions
        for flag in flags:
            if flag.startswith(("-D", "-U")):
                self._decided[flag[2:].partition("=")[0]] = flag[1] == "D"

    def is_set(self, name: str) -> bool | Unresolved:
        if name in self._decided:
            return self._decided[name]
        if name in self._optional or name == "debug" or _BY_THE_BUILD.fullmatch(name):
            shown = name if name == "debug" else f"version ({name})"
            return Unresolved(
                f"it depends on `{shown}`, which differs between builds",
                f"Give the flag `-D{name}` or `-U{name}` in `abi-lsp.toml`",
            )
        return False
