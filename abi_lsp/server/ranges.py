"""Turns byte offsets into LSP's ranges."""

from lsprotocol import types as lsp

from abi_lsp.source.lines import Lines


def range_of(lines: Lines, start: int, end: int) -> lsp.Range:
    return lsp.Range(lsp.Position(*lines.position(start)), lsp.Position(*lines.position(end)))
