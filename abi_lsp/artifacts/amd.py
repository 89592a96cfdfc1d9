"""Reads the kernels in AMD's metadata: MessagePack in a code object, YAML in a listing."""

import re
import struct
from collections.abc import Iterator
from typing import Any

import msgpack
import yaml

from abi_lsp.artifacts.elf import Elf
from abi_lsp.artifacts.model import ArtifactError, Form, Function, Module, Value
from abi_lsp.artifacts.producers import clang_named_in
from gpu_abi.model.types import align_up

_DAMAGED = "the kernel metadata is damaged"
_METADATA_NOTE = (b"AMDGPU\0", 32)
_YAML_NESTING = 10  # The metadata has five levels.
# Version 3 names its GPU only by a number in the flags, which counts through these from 0x20.
_NUMBERED_PROCESSORS = """
    600 601 700 701 702 703 704 - 801 802 803 810 900 902 904 906
    908 909 90c 1010 1011 1012 1030 1031 1032 1033 602 705 805 1035 1034 90a
    940 1100 1013 1150 1103 1036 1101 1102 - - 1151 941 942
"""


def read_code_object(elf: Elf) -> Module:
    try:
        documents = list(map(msgpack.unpackb, _metadata_notes(elf.contents_of(".note"))))
    except (ValueError, TypeError, msgpack.UnpackException) as error:
        raise ArtifactError(_DAMAGED) from error
    if not documents:
        raise ArtifactError("the code object has no kernel metadata of version 3 or later")
    kernels = tuple(kernel for document in documents for kernel in _kernels(document))
    numbered = dict(enumerate(_NUMBERED_PROCESSORS.split(), 0x20)).get(elf.flags & 0xFF, "?")
    target = _processor(documents[0].get("amdhsa.target", f"gfx{numbered}"))
    compiler = clang_named_in(elf.contents_of(".comment").decode(errors="replace"))
    return Module(Form.AMD_CODE_OBJECT, target, kernels, compiler)


def read_listing(text: str) -> Module:
    code, _, rest = text.partition(".amdgpu_metadata")
    metadata, end, _ = rest.partition(".end_amdgpu_metadata")
    target = re.search(r'\.amdgcn_target\s+"([^"\n]*)"', text)
    if not end or not target:
        raise ArtifactError("the listing is cut short, or has no metadata of version 3 or later")
    kernels = tuple(_kernels(_plain_yaml(metadata.rstrip())))
    return Module(Form.AMD_LISTING, _processor(target[1]), kernels, clang_named_in(code))


def _metadata_notes(notes: bytes) -> Iterator[bytes]:
    position = 0
    while position < len(notes):
        name_size, size, kind = struct.unpack_from("<III", notes, position)
        start = position + 12 + align_up(name_size, 4)
        if (notes[position + 12 : position + 12 + name_size], kind) == _METADATA_NOTE:
            yield notes[start : start + size]
        position = start + align_up(size, 4)


def _plain_yaml(text: str) -> Any:
    """Returns every scalar as a string. Aliases and deep nesting would cost without bound."""
    loader, depth = getattr(yaml, "CBaseLoader", yaml.BaseLoader), 0
    try:
        for event in yaml.parse(text, loader):
            depth += isinstance(event, yaml.CollectionStartEvent)
            depth -= isinstance(event, yaml.CollectionEndEvent)
            if depth > _YAML_NESTING or isinstance(event, yaml.AliasEvent):
                raise ArtifactError(_DAMAGED)
        return yaml.load(text, loader)
    except yaml.YAMLError as error:
        raise ArtifactError(_DAMAGED) from error


def _kernels(metadata: Any) -> Iterator[Function]:
    try:
        for kernel in metadata["amdhsa.kernels"]:
            parameters = tuple(
                Value(int(argument[".offset"]), int(argument[".size"]))
                for argument in kernel.get(".args", ())
                if not argument[".value_kind"].startswith("hidden_")
            )
            # The compiler adds the others, to run constructors and destructors.
            if kernel.get(".kind", "normal") == "normal":
                yield Function(kernel[".symbol"].removesuffix(".kd"), True, parameters)
    except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise ArtifactError(_DAMAGED) from error


def _processor(target_id: object) -> str:
    """Returns `gfx90a` for `amdgcn-amd-amdhsa--gfx90a:xnack+`."""
    found = re.search(r"gfx[^:+]*", str(target_id))
    return found[0] if found else "amdgcn"
