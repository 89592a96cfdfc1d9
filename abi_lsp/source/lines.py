"""Converts between byte offsets and lines with columns."""

import re
from bisect import bisect_right
from codecs import BOM_UTF8

_LINE_END = re.compile(rb"\r\n?|\n")
_UNIT_CODECS = {"utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Lines:
    """Counts from 0. Lines end as LSP says, so not at a form feed or U+2028."""

    def __init__(self, text: bytes, encoding: str = "utf-32") -> None:
        """Columns are in code units of `encoding`; with UTF-32, in characters."""
        self._text = text
        self._encoding = encoding
        self._starts = [0, *(found.end() for found in _LINE_END.finditer(text))]

    @classmethod
    def of_saved_file(cls, text: bytes, encoding: str = "utf-32") -> "Lines":
        """Skips a byte order mark, which a file on disk may have and an editor's text has not."""
        lines = cls(text, encoding)
        lines._starts[0] = len(BOM_UTF8) if text.startswith(BOM_UTF8) else 0
        return lines

    @property
    def count(self) -> int:
        return len(self._starts)

    def position(self, offset: int) -> tuple[int, int]:
        line = max(0, bisect_right(self._starts, offset) - 1)
        before = self._text[self._starts[line] : offset]
        if self._encoding == "utf-8" or before.isascii():
            return line, len(before)
        codec, width = _UNIT_CODECS[self._encoding]
        return line, len(before.decode(errors="replace").encode(codec)) // width

    def offset(self, line: int, column: int) -> int:
        if line >= len(self._starts):
            return len(self._text)
        content = self.line(line)
        if self._encoding != "utf-8" and not content.isascii():
            codec, width = _UNIT_CODECS[self._encoding]
            units = content.decode(errors="replace").encode(codec)[: column * width]
            column = len(units.decode(codec, errors="ignore").encode())
        return self._starts[line] + min(column, len(content))

    def line(self, number: int) -> bytes:
        end = self._starts[number + 1] if number + 1 < len(self._starts) else len(self._text)
        return self._text[self._starts[number] : end].rstrip(b"\r\n")
