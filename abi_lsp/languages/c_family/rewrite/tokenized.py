"""A file's tokens, for finding the brackets, list items and comments that the tree leaves out."""

from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property, lru_cache

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Token, TokenKind

_NESTING = {b"(": 1, b"[": 1, b"{": 1, b")": -1, b"]": -1, b"}": -1}
_ANGLES = {b"<": 1, b">": -1}


class Tokenized:
    """Indices count the tokens but the comments. Outside the file there are empty tokens."""

    def __init__(self, text: bytes) -> None:
        self.text = text
        found = list(lexer.tokens(text, with_comments=True))
        self.tokens = [token for token in found if token.kind is not TokenKind.COMMENT]
        self._starts = [token.start for token in self.tokens]
        comments = [token for token in found if token.kind is TokenKind.COMMENT]
        self._comment_from = {token.start: token for token in comments}
        self._comment_to = {token.end: token for token in comments}

    def __getitem__(self, index: int) -> Token:
        if 0 <= index < len(self.tokens):
            return self.tokens[index]
        end = 0 if index < 0 else len(self.text)
        return Token(TokenKind.PUNCTUATION, b"", end, end)

    def index(self, offset: int) -> int:
        """Returns the index of the first token that starts at the offset or later."""
        return bisect_left(self._starts, offset)

    def indices_of(self, spellings: Iterable[bytes], *, with_literals: bool = False) -> list[int]:
        """Returns those of the tokens, other than literals, that are spelt so, in order."""
        keys = (*spellings, None) if with_literals else spellings
        return sorted(index for key in keys for index in self._indices.get(key, ()))

    @cached_property
    def _indices(self) -> dict[bytes | None, list[int]]:
        found: dict[bytes | None, list[int]] = {}
        for index, token in enumerate(self.tokens):
            found.setdefault(None if token.kind is TokenKind.LITERAL else token.text, []).append(
                index
            )
        return found

    def between(self, start: int, end: int) -> list[Token]:
        return self.tokens[self.index(start) : self.index(end)]

    def spellings(self, start: int, end: int) -> list[bytes]:
        return [token.text for token in self.between(start, end)]

    def find(self, index: int, *marks: bytes, with_angles: bool = False) -> int:
        """Returns the index of the next mark outside inner brackets, or of the closing bracket."""
        depth = angles = 0
        while (text := self[index].text) and (depth or angles > 0 or text not in marks):
            depth += _NESTING.get(text, 0)
            angles += _ANGLES.get(text, 0) if with_angles and not depth else 0
            if depth < 0:
                break
            index += 1
        return index

    def outermost(self, start: int, end: int) -> list[Token]:
        """Returns the tokens of a type or declarator that are inside no bracket of any kind."""
        found, depth = [], 0
        for token in self.between(start, end):
            found += [token] * (depth == 0)
            depth += _NESTING.get(token.text, 0) + _ANGLES.get(token.text, 0)
        return found

    def past_blanks(self, offset: int) -> int:
        while self.text[offset : offset + 1] in (b" ", b"\t"):
            offset += 1
        return offset

    def comment_after(self, offset: int) -> Token | None:
        """Returns the comment that comes next on the line."""
        return self._comment_from.get(self.past_blanks(offset))

    def comment_before(self, offset: int) -> Token | None:
        while offset and self.text[offset - 1] in b" \t":
            offset -= 1
        return self._comment_to.get(offset)

    def next_line(self, offset: int) -> int | None:
        """Returns where the next line starts, if only blanks are left of this one."""
        offset = self.past_blanks(offset)
        ends = (end for end in (b"\n", b"\r\n") if self.text.startswith(end, offset))
        return next((offset + len(end) for end in ends), None)


@lru_cache(maxsize=32)
def tokenized(text: bytes) -> Tokenized:
    return Tokenized(text)
