"""Which `version` identifiers are set. LDC compiles device code with those of the host."""

import re
from collections.abc import Sequence

from abi_lsp.languages.d.dub import DubBuild
from abi_lsp.languages.d.ldc_flags import DEBUG_PREFIX
from gpu_abi.model.targets import Toolchain
from gpu_abi.model.types import Unresolved

_ALWAYS = ("all", "LDC", "LDC_DCompute", "D_Version2", "D_HardFloat", "LittleEndian")
_LINUX = ("linux", "Posix")
_WINDOWS = ("Windows", "CRuntime_Microsoft", "CppRuntime_Microsoft")
# These follow from compiler switches or from the C library, which we do not see.
_BY_THE_BUILD = re.compile(
    r"assert|debug(?:=.*)?|D_(?!LP64$|Version2$|HardFloat$|SoftFloat$|X32$|Ddoc$)\w+"
    r"|LDC_(?!DCompute$)\w+|C(?:pp)?Runtime_\w+|ARM_\w+"
)
# No package may set these.
_RESERVED = re.compile(
    r"none|unittest|DigitalMars|GNU|SDC|Win(?:dows|32|64)|linux|OSX|[iT]V?OS|\w*BSD|Solaris|Posix"
    r"|Android|Cygwin|MinGW|WebAssembly|X86(?:_64)?|ARM|AArch64|(?:PPC|MIPS|RISCV|NVPTX)\d*"
    r"|(?:Big|Little)Endian|D_\w+"
)


class Versions:
    def __init__(self, toolchain: Toolchain, flags: Sequence[str], build: DubBuild) -> None:
        """`-DName` sets an identifier and `-UName` clears it, as for a C macro."""
        is_64_bit = toolchain.target.pointer_size == 8
        is_x86 = not toolchain.host.startswith(("aarch64", "arm"))
        names = [*_ALWAYS, *(_WINDOWS if toolchain.has_windows_host else _LINUX)]
        names.append(("ARM", "AArch64", "X86", "X86_64")[2 * is_x86 + is_64_bit])
        names += ["D_LP64"] * is_64_bit
        names += ["Win64" if is_64_bit else "Win32"] * toolchain.has_windows_host
        always = set.intersection(*(way.versions for way in build.ways))
        self._decided = dict.fromkeys((*names, *always), True)
        self._sometimes = set.union(*(way.versions for way in build.ways))
        self._build = build
        for flag in flags:
            if flag.startswith(("-D", "-U")):
                name = flag[2:] if flag[2:].startswith(DEBUG_PREFIX) else flag[2:].partition("=")[0]
                self._decided[name] = flag[1] == "D"

    def is_set(self, name: str) -> bool | Unresolved:
        """Takes `debug` for a `debug` block, and `debug=Name` for `debug (Name)`."""
        if name in self._decided:
            return self._decided[name]
        is_from_dub = name.startswith("Have_") and not self._build.recipe
        if name in self._sometimes or is_from_dub or _BY_THE_BUILD.fullmatch(name):
            cause = "which differs between builds"
        elif self._build.gap and not _RESERVED.fullmatch(name):
            cause = f"and {self._build.gap}"
        else:
            return False
        shown = f"version ({name})"
        if name.partition("=")[0] == "debug":
            shown = name.replace("=", " (") + ")" * ("=" in name)
        return Unresolved(
            f"it depends on `{shown}`, {cause}",
            f"Give the flag `-D{name}` or `-U{name}` in `abi-lsp.toml`",
        )
