"""Cuts D source into declarations by its brackets alone.

Each declaration is then parsed on its own and without its bodies. That keeps a syntax error from
spreading, which tree-sitter's recovery does not, and lets an edit reparse only what it touched.
"""

import re
from collections.abc import Iterator

MASK = "?"  # Replaces a string whose content is not plain.


def cleaned(text: bytes) -> bytes:
    """Returns the text at the same length, with comments blanked and no bracket in a literal."""
    result = bytearray(text)
    start = _PROLOGUE.match(text)
    position = start.end() if start else 0
    result[:position] = b" " * position
    endless: set[bytes] = set()
    while found := _OPENER.search(text, position):
        at, opener = found.start(), found[0]
        if opener == b'"' and (prefix := _PREFIX.match(text, at)):
            at, opener = at - 1, text[at - 1 : prefix.end()]
        end = None if opener in endless else _end_of(opener, text, at)
        if end is None:
            # Being typed, most likely. The following lines are still worth reading.
            endless.add(opener)
            end = _end_of(b"//", text, at) or at
        position = max(end, found.end())
        result[at:position] = _replacement(text[at:position])
    end_of_file = _END_OF_FILE.search(result)
    return bytes(result[: end_of_file.start()].ljust(len(text)) if end_of_file else result)


def pieces(text: bytes) -> Iterator[tuple[int, bytes]]:
    """Yields each declaration of cleaned text, with its offset."""
    start = position = parentheses = 0
    while found := _STRUCTURE.match(text, position):
        mark, position = found[1], found.end()
        if mark == b"(":
            parentheses += 1
        elif mark == b")":
            parentheses = max(0, parentheses - 1)
        else:
            if mark == b"{":
                position = _closing_brace(text, position) + 1
                if _TOKEN_STRING.match(text, found.start(1)):
                    continue
            follows = _AFTER_SEMICOLON if mark == b";" else _AFTER_BRACE
            if not parentheses and not follows.match(text, position):
                piece = text[start:position].lstrip()
                yield min(position, len(text)) - len(piece), piece
                start = position
    if rest := text[start:].lstrip():
        yield len(text) - len(rest), rest


def outer_braces(piece: bytes) -> Iterator[tuple[int, int]]:
    """Yields the offsets of each pair. One that is never closed ends with the text."""
    position = 0
    while (start := piece.find(b"{", position)) >= 0:
        position = _closing_brace(piece, start + 1)
        yield start, position


def parts_by_indentation(piece: bytes, column: int) -> list[tuple[int, bytes]]:
    """Splits a piece with unpaired brackets at each line that is indented no further."""
    starts = [0]
    for line in _LINE_START.finditer(piece):
        if len(line[1]) <= column and not is_only_attributes(piece[starts[-1] : line.start()]):
            starts.append(line.end())
    ends = [*starts[1:], len(piece)]
    return [(start, piece[start:end].rstrip()) for start, end in zip(starts, ends, strict=True)]


def is_only_attributes(text: bytes) -> bool:
    return len(text) < 1000 and bool(_ATTRIBUTES.fullmatch(text))


def _closing_brace(text: bytes, position: int) -> int:
    depth = 1
    while (close := text.find(b"}", position)) >= 0:
        depth += text.count(b"{", position, close) - 1
        if not depth:
            return close
        position = close + 1
    return len(text)


def _end_of(opener: bytes, text: bytes, at: int) -> int | None:
    if opener == b"/+":
        depth = 0
        for mark in _NESTING.finditer(text, at):
            depth += 1 if mark[0] == b"/+" else -1
            if not depth:
                return mark.end()
        return None
    found = _TOKENS[opener].match(text, at)
    return found.end() if found else None


def _replacement(token: bytes) -> bytes:
    if token.startswith(b"/"):
        return b" " * len(token)
    if _PLAIN_LITERAL.fullmatch(token):
        return token
    if token.startswith(b"'") or len(token) < 3:
        return b"_" * len(token)  # A name that resolves to nothing.
    return f'"{MASK}"'.encode().rjust(len(token))


_PROLOGUE = re.compile(rb"(?:\xef\xbb\xbf)?(?:#![^\n]*)?")
_OPENER = re.compile(rb"""[/"'`](?:(?<!/)|[/*+])""")
_END_OF_FILE = re.compile(rb"__EOF__(?<!\w__EOF__)\b(?!\")")
_PREFIX = re.compile(rb'(?<=\b[rqx])"')
_NESTING = re.compile(rb"/\+|\+/")
_TOKENS = {
    opener: re.compile(pattern, re.DOTALL)
    for opener, pattern in {
        b"//": rb"[^\r\n]*",
        b"/*": rb"/\*.*?\*/",
        b'"': rb'"(?:[^"\\]|\\.)*+"',
        b"`": rb"`[^`]*`",
        b"'": rb"'(?:\\.)?[^'\n]{0,32}'|'",
        b'r"': rb'r"[^"]*"',
        b'x"': rb'x"[^"]*"',
        b'q"': rb'q"(?:\(.*?\)|\[.*?\]|\{.*?\}|<.*?>|(\w+)\r?\n.*?(?<=\n)\1|([^\w\s]).*?\2)"',
    }.items()
}
_PLAIN_LITERAL = re.compile(rb"""\"[\w.$]*"|'\w'""")
# Parentheses with no structure inside are the usual case, and need no counting.
_STRUCTURE = re.compile(rb"(?:[^(){};]++|\([^(){};]*+\))*+([(){};])")
_TOKEN_STRING = re.compile(rb"(?<=\bq)\{")
_AFTER_SEMICOLON = re.compile(rb"\s*else\b")
_AFTER_BRACE = re.compile(rb"\s*(?:[;,(]|(?:else|in|out|do|body)\b)")
_LINE_START = re.compile(rb"\n([ \t]*)(?=[@A-Za-z_])(?!(?:else|in|out|do|if)\b)")
_ATTRIBUTES = re.compile(
    rb"""(?:\s*+(?:@\s*\w*+|(?:extern|align|pragma|version|debug|static\s+if|else|deprecated|static
    |public|private|package|protected|export|pure|nothrow|ref|const|immutable|shared|inout
    |__gshared)\b)\s*+(?:\((?:[^()]|\((?:[^()]|\([^()]*+\))*+\))*+\))?\s*+:?)++\s*""",
    re.VERBOSE,
)
