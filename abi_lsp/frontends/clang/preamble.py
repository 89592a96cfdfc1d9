"""Splits off the directives at the top of a file, which can be compiled once and reused."""

import re
from typing import NamedTuple


class Split(NamedTuple):
    preamble: bytes  # The directives alone, without comments.
    rest: bytes  # The file with them blanked out, so that every offset stays as it is.


def split_preamble(text: bytes, stop: int | None = None) -> Split:
    """Cuts after the last `#include` that precedes all code and the offset `stop`."""
    directives: list[bytes] = []
    depth = cut = kept = position = 0
    has_include = is_guarded = False
    while (token := _TOKEN.match(text, position)) and (stop is None or token.end() <= stop):
        position = token.end()
        if token["name"] is None:
            continue
        directives.append(token[0])
        depth += token["name"].startswith(b"if") - (token["name"] == b"endif")
        if len(directives) == 2 and _GUARD.match(b"\n".join(directives)):
            is_guarded, depth = True, 0
        if depth < 0 or (depth == 0 and token["name"].startswith(b"el")):
            break
        has_include = has_include or token["name"] == b"include"
        if has_include and depth == 0:
            cut, kept, has_include = position, len(directives), False
    if not cut:
        return Split(b"", text)
    preamble = b"\n".join(directives[:kept]) + (b"\n#endif\n" if is_guarded else b"\n")
    opening = b"#if 1\n" if is_guarded else b""
    return Split(preamble, opening + blanked(text[len(opening) : cut]) + text[cut:])


def blanked(text: bytes) -> bytes:
    return text.translate(_BLANKS)


_BLANKS = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))
_TOKEN = re.compile(
    rb"""\s+ | \xef\xbb\xbf | //(?:\\\r?\n|[^\r\n])* | /\*.*?\*/
    | \#[ \t]*(?P<name>\w*)
      (?:\\\r?\n | "[^"\r\n]*" | //(?:\\\r?\n|[^\r\n])* | /\*.*?\*/ | [^\r\n])*+""",
    re.VERBOSE | re.DOTALL,
)
_GUARD = re.compile(rb"#\s*ifndef\s+(\w+)[^\n]*\n#\s*define\s+\1\s*(?:$|/[/*]|1\b)")
