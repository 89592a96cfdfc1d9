"""The interpreter's record of the calls of the launch APIs, from which the results are made."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from abi_lsp.languages.c_family.hosts.nodes import Node
from abi_lsp.languages.c_family.hosts.values import (
    UNSET,
    Address,
    Kernel,
    Program,
    Setting,
    Site,
    Value,
)
from abi_lsp.source.texts import Text
from gpu_abi.model.launches import Api, Extent


class Given(NamedTuple):
    """One argument of a launch."""

    site: Site
    pointer: Value  # To its bytes. For a typed launch there is none.
    held: Value  # What they are at the launch.


class Launch(NamedTuple):
    call: Site
    api: Api
    kernel: Value
    arguments: dict[int, tuple[Given, ...]] = {}  # noqa: RUF012 - never changed
    is_complete: bool = False
    list_address: Address | None = None
    buffer: Value = UNSET  # What is packed at that address.
    settings: Value = UNSET  # Those that this path has made on the kernel.
    block: tuple[Site, Extent] | None = None
    grid: tuple[Site, Extent] | None = None
    reason: str = ""
    is_conditional: bool = False  # As for a setting.


class SymbolCopy(NamedTuple):
    call: Node
    symbol: Node
    size: Node | None
    end: int | None  # Of the bytes that are copied.


@dataclass
class Events:
    """What one run of a function has done."""

    launches: list[Launch] = field(default_factory=list)
    settings: list[Setting] = field(default_factory=list)
    kernels: list[Kernel] = field(default_factory=list)
    programs: list[Program] = field(default_factory=list)
    builds: list[tuple[Program, tuple[Text, ...] | None]] = field(default_factory=list)
    expressions: list[tuple[Program, Text]] = field(default_factory=list)
    copies: list[SymbolCopy] = field(default_factory=list)
