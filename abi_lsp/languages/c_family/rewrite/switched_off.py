"""The parts of a file that every parse has skipped, and how they bear on the code around them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.lexer import Directive, HeaderName

Ranges = Sequence[tuple[int, int]]

_BEFORE_VALUE = (b"{", b"(", b",", b"=")
_IN_LISTS = frozenset({b"{", b"(", b"[", b","})


class Block(NamedTuple):
    start: int
    end: int
    code: list[bytes]  # Its tokens, without those of directives.
    directives: list[Directive]
    previous: bytes  # The token of code before it.

    @property
    def headers(self) -> list[HeaderName]:
        named = (lexer.header_name(e.operands) for e in self.directives if e.name == b"include")
        return list(filter(None, named))

    @property
    def continues_statement(self) -> bool:
        """Whether it may add values to the statement around it, and is none of its own."""
        is_after_body = self.previous == b"}" and all(map(lexer.is_word, self.code[:1]))
        if self.previous in (b"", b";") or is_after_body:
            return False
        if b";" in self.code and self.previous not in (b"(", b",", b"="):
            return False
        # An opening brace at its end, as that of `extern "C" {`, holds nothing of the block.
        has_list = not _IN_LISTS.isdisjoint(self.code[:-1]) or self.code[-1:] == [b","]
        return has_list or (self.previous in _BEFORE_VALUE and bool(self.code or self.headers))

    @property
    def list_macros(self) -> Iterator[bytes]:
        """The macros that it defines as an initialiser, or as several values."""
        for directive in (each for each in self.directives if each.name == b"define"):
            body = lexer.spellings(macro_parts(directive)[1])
            outermost = body[: body.index(b"(")] if b"(" in body else body
            if b";" not in body and (b"{" in body or b"," in outermost):
                yield directive.macro


def blocks_of(text: bytes, readings: Sequence[Ranges]) -> Iterator[Block]:
    """`readings` has the ranges that each parse skipped. Those overlap at their directives."""
    ranges = sorted({each for skipped in readings for each in skipped})
    code, directives = (lexer.code_only(text), lexer.directives(text)) if ranges else (b"", ())
    for start, end in ranges:
        inner = [each for each in directives if start <= each.start < end]
        inside = inner[0].end + 1 if inner else start
        if all(any(a <= inside < b for a, b in skipped) for skipped in readings):
            before = code[:start].rstrip()[-1:]
            yield Block(start, end, lexer.spellings(code[start:end]), inner, before)


def macro_parts(definition: Directive) -> tuple[bytes, bytes]:
    """Returns the text of a macro's parameters, and that of its body."""
    rest = definition.operands.partition(definition.macro or b" ")[2]
    parameters, _, body = rest.partition(b")") if rest.startswith(b"(") else (b"", b"", rest)
    return parameters, body
