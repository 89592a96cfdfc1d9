"""Lists the kernels that are written in Python itself, so that the coverage names them."""

from collections.abc import Iterator

from abi_lsp.languages.host_code import HostLaunch
from abi_lsp.languages.python.launch_words import OTHER_MODELS
from abi_lsp.languages.python.syntax import File
from gpu_abi.hosts.apis import CUPY
from gpu_abi.model.launches import Call


def foreign_launches(file: File) -> Iterator[HostLaunch]:
    """Yields one at each such kernel's decorator."""
    for model, (library, decorator) in OTHER_MODELS.items():
        for offset in file.root.offsets_of(decorator) if library.encode() in file.text else ():
            ancestors = file.root.leaf_at(offset).ancestors()
            if found := next((each for each in ancestors if each.kind == "decorator"), None):
                reason = f"it is a kernel for {model}, which abi-lsp cannot read"
                yield HostLaunch(Call(found.span, CUPY), reason=reason)
