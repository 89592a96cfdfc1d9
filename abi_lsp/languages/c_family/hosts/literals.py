"""String literals with a map back to their files, and the tokens that show a kernel in one."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import pairwise

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build.dialects import stringified_kernels
from abi_lsp.languages.c_family.lexer import Token, TokenKind
from abi_lsp.source.texts import Text
from gpu_abi.model.signatures import Language
from gpu_abi.model.source import Span

_ESCAPE = re.compile(
    rb"\\(?:[ \t]*(?:\r\n?|\n)|x[0-9a-fA-F]+|[0-7]{1,3}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|.)"
)
_NAMED = dict(zip(b"abefnrtv", b"\a\b\x1b\f\n\r\t\v", strict=True))
_CARRIAGE_RETURN = re.compile(rb"\r(?=\n)")
_MARKS = (b"kernel", b"__global__")
# It only saves lexing.
_HEAD = re.compile(rb'__global__|__kernel\b|kernel(?:[\s"]|\\\w?)+(?:void|__attribute__)')
_SPARE_TOKENS = 40
_MAX_HEAD = 60  # Tokens from a kernel's keyword to its parameters.

# Gives where a macro's body is written: the path, the text and its tokens.
MacroBody = Callable[[bytes], tuple[str, bytes, list[Token]] | None]


def literal_text(path: str, source: bytes, token: Token) -> Text:
    """Returns the value of one literal."""
    start, end = token.start + 1, token.end - 1
    if source[token.start - 1 : token.start] == b"R" and b"(" in token.text:
        fence = token.text.index(b"(")
        start, end = start + fence, end - fence
        raw = Text.of(source[start:end], Span(path, start, end))
        return raw.substituted(_CARRIAGE_RETURN, lambda _: Text())

    def escape(found: re.Match[bytes]) -> Text:
        return Text.of(_escaped(found[0]), Span(path, start + found.start(), start + found.end()))

    return Text.of(source[start:end], Span(path, start, end)).substituted(_ESCAPE, escape)


def printed_value(printed: bytes) -> bytes:
    """Returns the value of a literal as clang prints it."""
    pieces = (token.text[1:-1] for token in lexer.tokens(printed) if is_string(token))
    return b"".join(_ESCAPE.sub(lambda found: _escaped(found[0]), piece) for piece in pieces)


def mapped(value: bytes, span: Span, source: bytes, macro_body: MacroBody) -> Text:
    """Returns the value that clang has computed, mapped to the tokens in the span that spell it."""
    parts, at = list[Text](), 0
    turns = iter(range(2 * len(value) + _SPARE_TOKENS))  # No token may spell it, as for `__FILE__`.

    def add(text: Text, found: int) -> None:
        nonlocal at
        parts.extend((Text.of(value[at:found]), text))
        at = found + len(text.data)

    def follow(path: str, source: bytes, tokens: Iterable[Token], open_: tuple[bytes, ...]) -> None:
        for token, _ in zip(tokens, turns, strict=False):
            if at == len(value):
                return
            after = at + value.startswith(b" ", at)
            place = Span(path, token.start, token.end)
            if is_string(token) and not value.startswith(token.text, after):
                text = literal_text(path, source, token)
                if text.data and (found := value.find(text.data, at)) >= 0:
                    add(text, found)
            elif value.startswith(token.text, after):  # It was stringified.
                add(Text.of(token.text, place), after)
            elif token.text == b"\\" or source[token.start - 1 : token.start] == b"\\":
                # Stringified, `\n` is a line end, and the lexer joins its `n` to the next word.
                rest = token.text[1:]
                if rest and value.startswith(b"\n" + rest, after):
                    add(Text.of(rest, place._replace(start=token.start + 1)), after + 1)
                elif token.text == b"n" and value.startswith(b"\n", after):
                    add(Text.of(b"\n"), after)
            elif token.text not in open_ and (body := macro_body(token.text)):
                follow(*body, (*open_, token.text))

    follow(span.path, source, lexer.tokens(source, span.start, span.end), ())
    return Text.joined([*parts, Text.of(value[at:])])


def is_string(token: Token) -> bool:
    return token.kind is TokenKind.LITERAL and token.text.startswith(b'"')


@lru_cache(maxsize=64)
def language_of_kernel(code: bytes) -> Language | None:
    """Returns the dialect of the first kernel that the text defines. CUDA stands for HIP too."""
    tokens = lexer.spellings(code) if any(mark in code for mark in _MARKS) else []
    for at, token in enumerate(tokens):
        if token in (b"__global__", b"__kernel", b"kernel"):
            head = tokens[at + 1 : at + _MAX_HEAD]
            is_plain = token != b"kernel" or head[:1] in ([b"void"], [b"__attribute__"])
            if is_plain and b"void" in tokens[max(0, at - 1) : at + _MAX_HEAD] and b"(" in head:
                if b"{" in tokens[at:]:
                    return Language.CUDA if token == b"__global__" else Language.OPENCL
                return None
    return None


def shows_kernel_in_string(text: bytes) -> bool:
    """Returns whether the file's literals, taken together, or a macro's arguments hold a kernel."""
    if not _HEAD.search(text):
        return False
    tokens = lexer.spellings(text)
    quoted = b" ".join(token for token in tokens if token.startswith(b'"'))
    values = _ESCAPE.sub(lambda found: _escaped(found[0]), quoted).replace(b'"', b" ")
    return bool(language_of_kernel(values)) or any(stringified_kernels([b"=", *tokens]))


def only_string(path: str, text: bytes) -> Text:
    """Returns the value of a file that is nothing but literals, or a stringifying macro's call."""
    tokens = list(lexer.tokens(text))
    if tokens[0].text == b"R" or is_string(tokens[0]):
        return Text.joined(literal_text(path, text, each) for each in tokens if is_string(each))
    start, end = tokens[1].end, tokens[-1].start
    code = bytearray(b" " * len(text))
    for before, token in pairwise(tokens):
        code[token.start : token.end] = token.text
        if before.text == b"\\" and token.text.startswith(b"n"):
            code[before.start : token.start + 1] = b" \n"
    return Text.of(bytes(code[start:end]), Span(path, start, end))


def _escaped(escape: bytes) -> bytes:
    kind, digits = escape[1:2], escape[2:]
    if escape.endswith((b"\n", b"\r")):
        return b""
    if kind == b"x" and digits:
        return bytes([int(digits, 16) & 0xFF])
    if kind in b"uU" and digits:
        return chr(min(int(digits, 16), 0x10FFFF)).encode(errors="replace")
    if kind in b"01234567":
        return bytes([int(escape[1:], 8) & 0xFF])
    return bytes([_NAMED.get(kind[0], kind[0])])
