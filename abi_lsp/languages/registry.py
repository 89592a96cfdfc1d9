"""The languages. Another one takes a folder here and an entry in `SUPPORTED`."""

from abi_lsp.languages.c_family.support import C_FAMILY, RUN_TIME_SOURCES
from abi_lsp.languages.d.support import D
from abi_lsp.languages.python.support import PYTHON
from abi_lsp.languages.rust.support import RUST
from abi_lsp.languages.support import HostLibrary, Support
from abi_lsp.source.snapshot import Snapshot

SUPPORTED = (C_FAMILY, RUST, D, PYTHON)
DEFAULT = C_FAMILY  # Its compilers take a file of any name.
RUN_TIME = RUN_TIME_SOURCES  # Whatever a host compiles at run time is of the C family.
SUFFIXES = tuple(suffix for support in SUPPORTED for suffix in support.suffixes)
DEVICE_SUFFIXES = tuple(suffix for support in SUPPORTED for suffix in support.device_suffixes)


def support_for(path: str) -> Support:
    return next((each for each in SUPPORTED if path.endswith(each.suffixes)), DEFAULT)


def host_libraries(snapshot: Snapshot, path: str) -> list[HostLibrary]:
    """Returns those of the packages around the path, whichever language the file is in."""
    return [library for each in SUPPORTED for library in each.host_libraries(snapshot, path)]
