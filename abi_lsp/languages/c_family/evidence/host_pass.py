"""The second parse, as the host: whether it is needed, and which of its kernels is which."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.languages.interface import ParseRequest
from abi_lsp.project.files import FileCache
from gpu_abi.model.signatures import Parameter, Signature
from gpu_abi.model.types import Pointer, Space, Unresolved

_STUB = re.compile(r"(\d+)__device_stub__")
_DIFFERS = re.compile(
    rb"__(?:CUDA_ARCH|HIP_DEVICE_COMPILE|HIP_ARCH|AMDG|gfx|GFX|NVPTX|PTX|SPIR|x86_64|aarch64)"
    rb"|long\s+double|address_space|NV_I[FS]_"
)


def may_differ_on_host(request: ParseRequest, headers: Sequence[str]) -> bool:
    paths = [*headers, *filter(None, [request.includer])]
    return bool(_DIFFERS.search(request.text)) or any(
        _DIFFERS.search(request.unsaved[path]) if path in request.unsaved else _on_disk(path)
        for path in paths
    )


def has_nothing_to_compare(parameter: Parameter) -> bool:
    type_ = parameter.type
    is_bare_pointer = isinstance(type_, Pointer) and type_.space is Space.DEFAULT
    return isinstance(type_, Unresolved) or (is_bare_pointer and not parameter.pointee)


def host_twins(
    device: Sequence[Signature], host: Sequence[Signature]
) -> Iterator[tuple[Signature, Signature]]:
    """Each kernel with its own self in the host pass, where that is certain.

    Several share a place and a name if one macro overloads them, or if they are instantiated for
    a lambda in a template. Symbols tell those apart, but may differ between the passes.
    """
    groups: defaultdict[object, tuple[list[Signature], list[Signature]]]
    groups = defaultdict(lambda: ([], []))
    for side, kernels in enumerate((device, host)):
        for kernel in kernels:
            groups[kernel.span, kernel.qualified_name][side].append(kernel)
    for ours, theirs in groups.values():
        is_alone = len(ours) == len(theirs) == 1
        for kernel, twin in product(ours, theirs):
            if is_alone or (kernel.symbol and kernel.symbol == _device_symbol(twin)):
                yield kernel, twin


def _device_symbol(host: Signature) -> str:
    """On the host a kernel goes by the name of its launch stub."""
    return _STUB.sub(lambda found: str(int(found[1]) - len("__device_stub__")), host.symbol or "")


def _scan(path: Path) -> bool:
    return bool(_DIFFERS.search(read_source(path)))


_on_disk = FileCache(_scan)
