"""Recognises declarations that mean the same to the host and the device, sparing the host pass."""

import re

from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.precompiled import is_installed_header
from abi_lsp.languages.c_family.recovery.conditionals import is_conditional
from abi_lsp.languages.c_family.recovery.unfinished_code import code_only

_WORDS = b"""
    const volatile __restrict __restrict__ __grid_constant__ signed unsigned void bool char short
    int long float double struct union typedef
"""
_KEYWORDS = frozenset(_WORDS.split())
_FIXED = re.compile(
    r"size_t|u?int\d+_t|(?:u?(?:char|short|int)|float|double)[1-4]|dim3|(?:__)?half"
)
_LONG_DOUBLE = re.compile(rb"long\s+double|double\s+long")
_NAME = re.compile(rb"\b[A-Za-z_]\w*")
_NAMING = kinds.RECORDS | {CursorKind.FIELD, CursorKind.TYPE_REF}


class PlainTypes:
    def __init__(self, unit: Unit, path: str, text: bytes) -> None:
        self._unit, self._path, self._text = unit, path, text
        self._may_pack = bool(re.search(rb"(?i)pragma\W*(?:pack|ms_struct)", text))
        self._known: dict[int, bool] = {}

    def is_plain(self, declaration: cx.Cursor) -> bool:
        """Whether it is written out in this file, with no macro or conditional to vary it."""
        if declaration.node not in self._known:
            self._known[declaration.node] = False  # One that points to itself is not worth more.
            self._known[declaration.node] = self._check(declaration)
        return self._known[declaration.node]

    def _check(self, declaration: cx.Cursor) -> bool:
        span = path, start, end = self._unit.extent(declaration)
        if is_installed_header(path):
            return bool(_FIXED.fullmatch(cx.spelling(declaration)))
        is_parameter = declaration.kind == CursorKind.PARAMETER
        is_type = declaration.kind in kinds.RECORDS or declaration.kind in kinds.ALIASES
        if path != self._path or self._may_pack or not (is_parameter or is_type):
            return False
        # A macro that expands to nothing here lies outside the extent.
        opening, closing = (b"(,", b"),") if is_parameter else (b";{}", b";")
        start = max(self._text.rfind(mark, 0, start) for mark in opening) + 1
        end = min(self._text.find(mark, end) % (len(self._text) + 1) for mark in closing)
        code = code_only(self._text[start:end])
        if _LONG_DOUBLE.search(code) or is_conditional(self._text, *span[1:]):
            return False
        names = {cx.spelling(declaration)}
        for cursor in cx.descendants(declaration, _NAMING):
            named = cx.referenced(cursor)
            if cursor.kind == CursorKind.TYPE_REF and not self.is_plain(named):
                return False
            names.add(cx.spelling(named))
        written = set(_NAME.findall(code)) - _KEYWORDS
        return all(name.decode() in names for name in written)
