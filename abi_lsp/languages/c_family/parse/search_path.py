"""Asks clang in which folders it looks for headers. The driver adds many to those in the flags."""

import os
import tempfile

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot

# All that clang's driver reads to find headers.
_VARIABLES = """
    CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH INCLUDE EXTERNAL_INCLUDE VCToolsInstallDir VCINSTALLDIR
"""
_STANDARD_ERROR = 2


@derived(capacity=256)
def search_folders(snapshot: Snapshot, arguments: tuple[str, ...]) -> list[str]:
    """Returns the folders that are searched, and those that are missing or lead to another."""
    for name in _VARIABLES.split():
        snapshot.variable(name)
    folders = []
    for line in _verbose_output(snapshot, arguments).splitlines():
        if line.startswith(" "):
            folders.append(line[1:].removesuffix(" (framework directory)"))
        elif line.startswith(("ignoring nonexistent directory", "ignoring duplicate directory")):
            folders.append(line.partition('"')[2][:-1])
        elif line.startswith("Selected GCC installation"):
            # A newer one would take its place.
            snapshot.subfolders(os.path.dirname(line.partition(": ")[2]))  # noqa: PTH120
    return list(dict.fromkeys(map(snapshot.real_path, folders)))


def _verbose_output(snapshot: Snapshot, arguments: tuple[str, ...]) -> str:
    """Returns what `-v` prints. libclang has no call for the search path."""
    empty = str(STANDINS / "empty")
    original = os.dup(_STANDARD_ERROR)
    with tempfile.TemporaryFile() as output:
        try:
            os.dup2(output.fileno(), _STANDARD_ERROR)
            Unit(snapshot, empty, [*arguments, "-v"], {empty: b""})
        finally:
            os.dup2(original, _STANDARD_ERROR)
            os.close(original)
        output.seek(0)
        return os.fsdecode(output.read())
