"""Decides whether the host could see a kernel's types differently, which takes a second parse."""

import re
from collections.abc import Sequence
from pathlib import Path

from abi_lsp.frontends.facts import ParseRequest
from abi_lsp.project.files import FileCache
from abi_lsp.project.include_graph import read_source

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


def _scan(path: Path) -> bool:
    return bool(_DIFFERS.search(read_source(path)))


_on_disk = FileCache(_scan)
