"""Splits off the directives at the top of a file, which can be compiled once and reused."""

import re
from typing import NamedTuple


class Split(NamedTuple):
    preamble: bytes  # The directives alone, without comments.
    rest: bytes  # The file with them blanked out, so that every offset stays as it is.
    shortened: bytes | None = (
        None  # `rest` up to the awaited `#include`, if all before it is split.
    )


def split_preamble(text: bytes, until: bytes | None = None) -> Split:
    """Cuts after the last `#include` that precedes all code, or before that of the file `until`."""
    lines: list[re.Match[bytes]] = []
    depth = count = position = 0
    has_include, guard = False, b""
    while token := _TOKEN.match(text, position):
        position, name = token.end(), token["name"]
        if name is None:
            continue
        if name == b"include" and until and _is_include_of(token[0], until):
            if depth:
                break
            preamble, rest, _ = _split(text, lines, guard)
            return Split(preamble, rest, rest[:position] + b"\n" + b"#endif\n" * bool(guard))
        lines.append(token)
        depth += name.startswith(b"if") - (name == b"endif")
        if len(lines) == 2 and (found := _GUARD.match(b"\n".join(line[0] for line in lines))):
            guard, depth = found[1], 0
        elif guard and not count and name == b"endif" and depth < 0:
            guard, depth = b"", 0  # It only gave a macro a default.
        if depth < 0 or (depth == 0 and name.startswith(b"el")) or name == b"include_next":
            break
        has_include = has_include or name == b"include"
        if has_include and depth == 0:
            count, has_include = len(lines), False
    return _split(text, lines[:count], guard) if count else Split(b"", text)


def blanked(text: bytes) -> bytes:
    return text.translate(_BLANKS)


def _split(text: bytes, lines: list[re.Match[bytes]], guard: bytes) -> Split:
    """What keeps the file from being included twice stays in it."""
    rest, moved = bytearray(text), []
    for index, line in enumerate(lines):
        if not _ONCE.match(line[0]):
            moved.append(line[0] + b"\n")
            if not (guard and index < 2):
                rest[line.start() : line.end()] = blanked(line[0])
    moved += [b"#undef %b\n#endif\n" % guard] * bool(guard)
    return Split(b"".join(moved), bytes(rest))


def _is_include_of(line: bytes, name: bytes) -> bool:
    return bool(re.search(rb'[<"/\\]%b[>"]' % re.escape(name), line))


_BLANKS = bytes(byte if byte in b"\r\n" else 32 for byte in range(256))
# The last choice is code that often stands between includes, and declares nothing with a card.
_TOKEN = re.compile(
    rb"""\s+ | \xef\xbb\xbf | //(?:\\\r?\n|[^\r\n])* | /\*.*?\*/
    | (?:\#[ \t]* | (?=(?:using\ +(?:namespace\ +)?|namespace\ +\w+\ *=\ *)[\w:]+;\s*?[\r\n]))
      (?P<name>\w*)
      (?:\\\r?\n | "[^"\r\n]*" | //(?:\\\r?\n|[^\r\n])* | /\*.*?\*/ | [^\r\n])*+""",
    re.VERBOSE | re.DOTALL,
)
_GUARD = re.compile(rb"#\s*ifndef\s+(\w+)[^\n]*\n#\s*define\s+\1\s*(?:$|/[/*]|1\b)")
_ONCE = re.compile(rb"#\s*pragma\s+once\b")
