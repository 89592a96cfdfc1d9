"""Tells the headers of the system, and our own, from those of a project."""

import os

from abi_lsp.languages.c_family import STANDINS
from abi_lsp.languages.c_family.libclang import bindings as cx

_FOLDERS = ("/usr/include/", "/usr/lib/", f"{cx.NATIVE}{os.sep}", f"{STANDINS}{os.sep}")


def is_installed_header(path: str) -> bool:
    return path.startswith(_FOLDERS)
