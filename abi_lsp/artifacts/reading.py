"""Tells an artifact's kind by its contents, and reads it."""

import re
import struct
from collections.abc import Iterator

from abi_lsp.artifacts.amd import read_code_object, read_listing
from abi_lsp.artifacts.containers import BUNDLE, COMPRESSED_BUNDLE, FAT_BINARY, Unpacker
from abi_lsp.artifacts.cubin import read_cubin
from abi_lsp.artifacts.elf import Elf, read_elf
from abi_lsp.artifacts.llvm_ir import read_llvm_ir
from abi_lsp.artifacts.model import ArtifactError, Module
from abi_lsp.artifacts.ptx import read_ptx

_ELF = b"\x7fELF"
_EMBEDDING_SECTIONS = (".nv_fatbin", "__nv_relfatbin", ".hip_fatbin")
_GPU_READERS = {"EM_CUDA": read_cubin, "EM_AMDGPU": read_code_object}
_ON_WINDOWS = "Windows objects and programs are not read; keep the PTX, cubins or code objects"
_REFUSALS = {
    b"BC\xc0\xde": "LLVM bitcode is not read; compile with `-S -emit-llvm`, or run `llvm-dis`",
    b"\x03\x02\x23\x07": "SPIR-V is not read; compile with `-S -emit-llvm`",
    b"!<arch>\n": "static libraries are not read; name the object files",
    b"MZ": _ON_WINDOWS,
    b"\x64\x86": _ON_WINDOWS,
}
_TEXT_BUNDLE_START = re.compile(r"^[#;] __CLANG_OFFLOAD_BUNDLE____START__ (\w*)", re.MULTILINE)


def read_artifact(data: bytes) -> list[Module]:
    """Returns at least one module, or raises an `ArtifactError`."""
    try:
        modules = list(_modules(data))
    except struct.error as error:
        raise ArtifactError("the file is damaged or cut short") from error
    if not modules:
        raise ArtifactError(
            "it holds no PTX, cubin or AMD code object; "
            "with `-fgpu-rdc` or link-time optimisation, only the linked program does"
        )
    return modules


def _modules(data: bytes) -> Iterator[Module]:
    if data.startswith(_ELF):
        elf = read_elf(data)
        if elf.machine in _GPU_READERS:
            yield _gpu_module(elf)
            return
        containers = list(map(elf.contents_of, _EMBEDDING_SECTIONS))
    elif data.startswith((FAT_BINARY, BUNDLE, COMPRESSED_BUNDLE)):
        containers = [data]
    else:
        yield from _text_modules(data)
        return
    unpacker = Unpacker()
    for container in containers:
        for part in unpacker.parts(container):
            yield from [_gpu_module(read_elf(part))] if part[:4] == _ELF else _text_modules(part)


def _gpu_module(elf: Elf) -> Module:
    if not (read := _GPU_READERS.get(str(elf.machine))):
        raise ArtifactError("a part of it is code for an unknown processor")
    return read(elf)


def _text_modules(data: bytes) -> Iterator[Module]:
    for start, refusal in _REFUSALS.items():
        if data.startswith(start):
            raise ArtifactError(refusal)
    whole = data.decode("utf-8-sig", errors="replace").replace("\r\n", "\n")
    _, *bundled = _TEXT_BUNDLE_START.split(whole)
    parts = [text for kind, text in zip(bundled[::2], bundled[1::2], strict=True) if kind != "host"]
    for text in parts or [whole]:
        if re.search(r"^(?:target (?:triple|datalayout) =|; ModuleID)", text, re.MULTILINE):
            yield read_llvm_ir(text)
        elif re.search(r"^[ \t]*+\.(?:amdgcn_target|hsa_code_object_isa)\s", text, re.MULTILINE):
            yield read_listing(text)
        elif re.search(r"^[ \t]*+\.version[ \t]+\d", text, re.MULTILINE):
            yield from read_ptx(text)
        else:
            raise ArtifactError(
                "it is not PTX, a cubin, an AMD code object or listing, LLVM IR, "
                "or a file that embeds them"
                if data
                else "the file is empty"
            )
