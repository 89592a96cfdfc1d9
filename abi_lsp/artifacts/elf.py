"""The sections of an ELF file, each checked to lie within it."""

import io
from typing import NamedTuple

from elftools.elf.elffile import ELFFile

from abi_lsp.artifacts.model import ArtifactError


class Section(NamedTuple):
    name: str
    contents: memoryview


class Elf(NamedTuple):
    machine: str | int
    abi_version: int
    flags: int
    is_64_bit: bool
    sections: tuple[Section, ...]

    def contents_of(self, name: str) -> bytes:
        return b"".join(section.contents for section in self.sections if section.name == name)


def read_elf(data: bytes) -> Elf:
    try:
        file = ELFFile(io.BytesIO(data))
        headers = [(section.name, section.header) for section in file.iter_sections()]
    except Exception as error:  # pyelftools lets through whatever a wrong number causes.
        raise ArtifactError("the ELF file is damaged or cut short") from error
    view = memoryview(data)
    # Sections of shared memory and the like have a size, but no bytes in the file.
    sections = (Section(name, view[h.sh_offset :][: h.sh_size]) for name, h in headers)
    version = file["e_ident"]["EI_ABIVERSION"]
    return Elf(file["e_machine"], version, file["e_flags"], file.elfclass == 64, tuple(sections))
