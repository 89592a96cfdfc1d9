"""The one lexer for C-family text, where libclang has no parse of it or shows no tokens."""

import os
import re
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

OPENING_DIRECTIVES = (b"if", b"ifdef", b"ifndef")


class TokenKind(Enum):
    COMMENT = "comment"
    LITERAL = "literal"  # A string or a character.
    NUMBER = "number"
    WORD = "word"  # An identifier or a keyword.
    PUNCTUATION = "punctuation"


class Token(NamedTuple):
    kind: TokenKind
    text: bytes
    start: int
    end: int


class HeaderName(NamedTuple):
    name: str
    is_quoted: bool


class Directive(NamedTuple):
    name: bytes  # Such as `ifdef`.
    operands: bytes  # The rest of its lines.
    start: int  # Of the `#`.
    end: int  # Before the end of its last line.

    @property
    def tokens(self) -> list[Token]:
        """Those of the operands, with offsets into them."""
        return list(tokens(self.operands))

    @property
    def words(self) -> list[bytes]:
        return list(filter(is_word, spellings(self.operands)))

    @property
    def macro(self) -> bytes:
        """The first operand, which `#define`, `#undef` and `#ifdef` name a macro by."""
        return first_token(self.operands).text


def tokens(
    text: bytes, start: int = 0, end: int | None = None, *, with_comments: bool = False
) -> Iterator[Token]:
    """Yields the tokens in a range that starts between two of them, those of directives too."""
    for found in _TOKEN.finditer(text, start, len(text) if end is None else end):
        kind = _KINDS.get(found.lastgroup)
        if kind and (with_comments or kind is not TokenKind.COMMENT):
            yield Token(kind, found[0], *found.span())


def first_token(text: bytes, start: int = 0) -> Token:
    """Returns the next token, or an empty one at the end of the text."""
    return next(tokens(text, start), Token(TokenKind.PUNCTUATION, b"", len(text), len(text)))


def leading_spellings(text: bytes, start: int, count: int) -> list[bytes]:
    return [token.text for token in islice(tokens(text, start), count)]


def has_empty_body(text: bytes, name_end: int) -> bool:
    """Returns whether the name is of a function that takes nothing and does nothing."""
    following = [each for each in leading_spellings(text, name_end, 5) if each != b"noexcept"]
    return following[:4] == [b"(", b")", b"{", b"}"]


def words(text: bytes, start: int = 0, end: int | None = None) -> set[bytes]:
    """Returns the identifiers and keywords in a range."""
    return set(filter(is_word, set(spellings(text[start:end]))))


def spellings(text: bytes) -> list[bytes]:
    """Returns the text of each token but the comments. It is several times as fast as `tokens`."""
    return [found[0] for found in _SPELLING.findall(text) if found[0]]


def is_word(spelling: bytes) -> bool:
    return spelling[:1].isalpha() or spelling[:1] in (b"_", b"$") or spelling[:1] >= b"\x80"


def header_name(text: bytes, start: int = 0) -> HeaderName | None:
    """Returns the `<name>` or `"name"` that comes next."""
    if not (found := _HEADER_NAME.match(text, start)):
        return None
    name = os.fsdecode(found["angled"] or found["quoted"])
    return HeaderName(name.replace("\\", "/"), bool(found["quoted"]))


@lru_cache(maxsize=256)
def directives(text: bytes) -> tuple[Directive, ...]:
    """Returns every directive, switched off or not."""
    return tuple(
        Directive(found["name"], found["operands"], found.start("directive"), found.end())
        for found in _DIRECTIVE.finditer(text)
        if found["directive"]
    )


def opens_guard(first: Directive, second: Directive) -> bool:
    """Returns whether they are the `#ifndef` and the `#define` of what may be an include guard."""
    test = [word for word in spellings(first.operands) if word not in (b"(", b")")]
    is_negative = first.name == b"ifndef" or (first.name, test[:2]) == (b"if", [b"!", b"defined"])
    defined = spellings(second.operands) if second.name == b"define" else []
    is_single = len(test) == (1 if first.name == b"ifndef" else 3)
    return is_negative and is_single and defined in (test[-1:], [test[-1], b"1"])


def macro_parts(definition: Directive) -> tuple[list[bytes] | None, list[bytes]]:
    """Returns a macro's parameters, if it has a list of them, and the tokens of its body."""
    found = definition.tokens
    rest = [token.text for token in found[1:]]
    if rest[:1] != [b"("] or found[1].start != found[0].end or b")" not in rest:
        return None, rest
    end = rest.index(b")")
    return [word for word in rest[1:end] if word != b","], rest[end + 1 :]


def code_only(text: bytes) -> bytes:
    """Returns the text with its comments, literals and directives blanked out."""
    return _NOT_CODE.sub(lambda found: blanked(found[0]), text)


def blanked(text: bytes) -> bytes:
    """Returns spaces of the same length, with the line ends kept."""
    return text.translate(_BLANKS)


_BLANKS = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))
_SPLICE = rb"\\[ \t]*(?:\r\n?|\n)"
_BLOCK_COMMENT = rb"/\*(?s:.*?)(?:\*/|\Z)"
_COMMENT = rb"//(?:[^\\\r\n]++|%b|\\)*+|%b" % (_SPLICE, _BLOCK_COMMENT)
_LITERAL = (
    rb'(?<=R)"(?P<delimiter>[^\s()\\]{0,16})\((?s:.*?)\)(?P=delimiter)"'
    rb'|"(?:[^"\\\r\n]++|%b|\\.)*+"?'
    # Between two digits an apostrophe only separates them.
    rb"|(?:(?<![0-9a-fA-F])|(?='(?:[^0-9a-fA-F]|.')))'(?:[^'\\\r\n]++|\\.)*+'?"
) % _SPLICE
_GAP = rb"(?:[ \t\f\v]++|%b|%b)*+" % (_SPLICE, _BLOCK_COMMENT)
_LINE_START = rb"(?:\A(?:\xef\xbb\xbf)?|(?<=[\r\n]))"
_DIRECTIVE_LINE = (
    rb"%b%b(?P<directive>\#)%b(?P<name>\w*)"
    rb"""(?P<operands>(?:[ \t]*<[^>\r\n]*>)?(?:[^\\/"'\r\n]++|%b|%b|%b|[^\r\n])*+)"""
) % (_LINE_START, _GAP, _GAP, _SPLICE, _COMMENT, _LITERAL.replace(b"delimiter", b"inner"))
_DIRECTIVE = re.compile(
    # The second choice takes all that precedes the next directive, in one match.
    rb"""%b|(?:[^\\/"'\r\n]++|%b|%b|%b|[\r\n](?!%b\#)|[^\r\n])*+[\r\n]?"""
    % (_DIRECTIVE_LINE, _SPLICE, _COMMENT, _LITERAL, _GAP)
)
_NOT_CODE = re.compile(rb"%b|%b|%b" % (_DIRECTIVE_LINE, _COMMENT, _LITERAL))
_HEADER_NAME = re.compile(rb'%b(?:<(?P<angled>[^>\r\n\0]+)>|"(?P<quoted>[^"\r\n\0]+)")' % _GAP)
_NUMBER = rb"\.?\d(?:[eEpP][+-]|'?\w|\.)*"
_WORD = rb"[\w$\x80-\xff]+"
_PUNCTUATION = rb"<<<|<=>|\.\.\.|::|->|\#\#|&&|\|\||\+\+|--|[-+*/%&|^=!<]=|\S"
_TRIVIA = rb"\A\xef\xbb\xbf|\s+|%b" % _SPLICE
_TOKEN = re.compile(
    rb"%b|(?P<comment>%b)|(?P<literal>%b)|(?P<number>%b)|(?P<word>%b)|(?P<punctuation>%b)"
    % (_TRIVIA, _COMMENT, _LITERAL, _NUMBER, _WORD, _PUNCTUATION)
)
_SPELLING = re.compile(
    rb"(?:%b|%b)*+(%b|%b|%b|%b|)" % (_TRIVIA, _COMMENT, _NUMBER, _WORD, _LITERAL, _PUNCTUATION)
)
_KINDS: dict[str | None, TokenKind] = {kind.value: kind for kind in TokenKind}
