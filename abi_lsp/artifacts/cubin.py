"""Reads a cubin's kernels, from the attributes that the driver itself reads."""

import re
import struct

from abi_lsp.artifacts.elf import Elf
from abi_lsp.artifacts.model import ArtifactError, Form, Function, Module, Value

_SYMBOL = struct.Struct("<IBBHQQ")
_IS_ENTRY = 0x10  # In a symbol's `st_other`.
_HAS_PAYLOAD = 4  # The form of an attribute whose last field is a length, not a value.
_PARAMETER, _LARGE_PARAMETER = 0x17, 0x45
_NEWER_ABI = 8  # From CUDA 12.8, with the GPU's number in the second byte of the flags.
_OLDER_ABI_SUFFIX_A = 0x800
_VIRTUAL_NUMBER = slice(26, 28)  # After the note's header, its owner's name and a version.


def read_cubin(elf: Elf) -> Module:
    if not elf.is_64_bit:
        raise ArtifactError("32-bit cubins are not modelled")
    names, symbols = elf.contents_of(".strtab"), elf.contents_of(".symtab")
    if not names or not symbols:
        raise ArtifactError("the cubin is damaged: it has no symbols")
    attributes = dict(elf.sections)
    kernels = []
    for start, _, other, section, _, _ in _SYMBOL.iter_unpack(symbols):
        if other & _IS_ENTRY and section:
            symbol = names[start : names.find(b"\0", start)].decode(errors="replace")
            if (own := attributes.pop(f".nv.info.{symbol}", None)) is None:
                raise ArtifactError(f"the cubin is damaged: `{symbol}` has no attributes")
            kernels.append(Function(symbol, True, _parameters(own)))
    processor, virtual = _processor(elf), f"sm_{_virtual_number(elf)}"
    is_own = virtual in ("sm_0", processor.rstrip("af"))
    return Module(Form.CUBIN, processor, tuple(kernels), virtual=None if is_own else virtual)


def _virtual_number(elf: Elf) -> int:
    if elf.abi_version < _NEWER_ABI:
        return elf.flags >> 16 & 0xFF
    return int.from_bytes(elf.contents_of(".note.nv.cuinfo")[_VIRTUAL_NUMBER], "little")


def _processor(elf: Elf) -> str:
    if elf.abi_version < _NEWER_ABI:
        return f"sm_{elf.flags & 0xFF}{'a' if elf.flags & _OLDER_ABI_SUFFIX_A else ''}"
    name = f"sm_{elf.flags >> 8 & 0xFF}"
    # The suffix is in the options that the assembler recorded.
    suffix = re.search(rf"-arch {name}([af])\b".encode(), elf.contents_of(".note.nv.tkinfo"))
    return name + (suffix[1].decode() if suffix else "")


def _parameters(attributes: memoryview) -> tuple[Value, ...]:
    position, found = 0, {}
    while position < len(attributes):
        form, attribute, length = struct.unpack_from("<BBH", attributes, position)
        if attribute in (_PARAMETER, _LARGE_PARAMETER):
            _, ordinal, offset, flags = struct.unpack_from("<IHHI", attributes, position + 4)
            size = flags >> 18 if attribute == _PARAMETER else flags & 0xFFFF
            found[ordinal] = Value(offset, size)
        position += 4 + (length if form == _HAS_PAYLOAD else 0)
    if position != len(attributes) or max(found, default=-1) + 1 != len(found):
        raise ArtifactError("the cubin is damaged: a kernel's attributes are incomplete")
    return tuple(found[ordinal] for ordinal in sorted(found))
