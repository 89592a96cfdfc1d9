"""Unpacks NVIDIA's fat binaries and clang's offload bundles."""

import re
import struct
from collections.abc import Callable, Iterator
from functools import partial

import cramjam

from abi_lsp.artifacts.model import ArtifactError
from abi_lsp.resources import limits

FAT_BINARY = b"\x50\xed\x55\xba"
BUNDLE = b"__CLANG_OFFLOAD_BUNDLE__"
COMPRESSED_BUNDLE = b"CCOB"

_ZEROS = re.compile(rb"\0*")
_FAT_ENTRY = struct.Struct("<H2xIQI20xQ8xQ")
_PTX, _CUBIN = 1, 2  # The other kinds of entry hold IR for link-time optimisation.
_LZ4, _ZSTD = 0x2000, 0x8000
_COMPRESSED_HEADERS = {1: "<8xI8x", 2: "<8xII8x", 3: "<8xQQ8x"}  # By version.


class Unpacker:
    """Unpacks the containers of one artifact, which share a limit on what they expand to."""

    def __init__(self) -> None:
        self._room = limits.ARTIFACT_BYTES

    def parts(self, data: bytes) -> Iterator[bytes]:
        """Yields what the containers hold. A linker puts several in a row, with zeros between."""
        view, position = memoryview(data), 0
        while position < len(data):
            if data.startswith(FAT_BINARY, position):
                parts, size = self._fat_binary(view[position:])
            elif data.startswith(BUNDLE, position):
                parts, size = _bundle(view[position:])
            elif data.startswith(COMPRESSED_BUNDLE, position):
                parts, size = self._compressed_bundle(view[position:])
            else:
                raise ArtifactError("the container is damaged: something else follows its end")
            yield from parts
            zeros = _ZEROS.match(data, position + size)
            position = zeros.end() if zeros else len(data)

    def _fat_binary(self, data: memoryview) -> tuple[list[bytes], int]:
        start, size = struct.unpack_from("<6xHQ", data)
        entries, parts = _slice(data, start, size), []
        while entries:
            kind, header, stored, compressed, flags, expanded = _FAT_ENTRY.unpack_from(entries)
            part = _slice(entries, max(header, _FAT_ENTRY.size), stored)
            entries = entries[max(header, _FAT_ENTRY.size) + stored :]
            if kind not in (_PTX, _CUBIN):
                continue
            if flags & _ZSTD:
                part = self._expanded(cramjam.zstd.decompress_into, part[:compressed], expanded)
            elif flags & _LZ4:
                expand = partial(cramjam.lz4.decompress_block_into, output_len=expanded)
                part = self._expanded(expand, part[:compressed], expanded)
            parts.append(bytes(part).rstrip(b"\0") if kind == _PTX else bytes(part))
        return parts, max(start, 16) + size

    def _compressed_bundle(self, data: memoryview) -> tuple[list[bytes], int]:
        version, is_zstd = struct.unpack_from("<4xHH", data)
        if not (header := _COMPRESSED_HEADERS.get(version)):
            raise ArtifactError(f"compressed offload bundles of version {version} are not read")
        size, expanded = (len(data), *struct.unpack_from(header, data))[-2:]
        start = struct.calcsize(header)
        expand = (cramjam.zstd if is_zstd else cramjam.zlib).decompress_into
        return _bundle(self._expanded(expand, _slice(data, start, size - start), expanded))[0], size

    def _expanded(self, expand: Callable[..., int], data: memoryview, size: int) -> memoryview:
        self._room -= size
        if self._room < 0:
            raise ArtifactError(f"it expands to more than {limits.ARTIFACT_BYTES >> 20} MiB")
        output = bytearray(size)
        try:
            if expand(bytes(data), output) == size:
                return memoryview(output)
        except (cramjam.DecompressionError, OSError):
            pass
        raise ArtifactError("a compressed part is damaged")


def _bundle(data: memoryview) -> tuple[list[bytes], int]:
    (count,) = struct.unpack_from("<Q", data, len(BUNDLE))
    position, parts, end, total = len(BUNDLE) + 8, [], 0, 0
    for _ in range(count):
        offset, size, name_size = struct.unpack_from("<QQQ", data, position)
        name = bytes(_slice(data, position + 24, name_size))
        position += 24 + name_size
        end, total = max(end, offset + size), total + size
        if total > end:
            raise ArtifactError("the offload bundle is damaged: its parts overlap")
        part = _slice(data, offset, size)
        if size and not name.startswith(b"host-") and b"spirv" not in name:
            parts.append(bytes(part))
    return parts, max(end, position)


def _slice(data: memoryview, start: int, size: int) -> memoryview:
    if not 0 <= size <= len(data) - start:
        raise ArtifactError("the container is damaged or cut short")
    return data[start : start + size]
