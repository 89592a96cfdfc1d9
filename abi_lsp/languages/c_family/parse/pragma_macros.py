"""nvcc reads its preprocessor's output again, so `#define UNROLL #pragma unroll` works there.

clang rejects each use of such a macro. It is therefore given the file with that macro left empty.
"""

from collections.abc import Iterable, Mapping

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.source.snapshot import Snapshot

_LOOKAHEAD = 200


def files_with_pragma_macros(unit: Unit, definitions: Mapping[str, Mapping[int, str]]) -> set[str]:
    def has_one(path: str) -> bool:
        text = unit.text(path)
        ends = (offset + len(name) for offset, name in definitions[path].items())
        is_likely = any(_starts_with_hash(text[end : end + _LOOKAHEAD]) for end in ends)
        return is_likely and without_pragma_macros(text) != text

    return set(filter(has_one, definitions))


def mended_headers(snapshot: Snapshot, paths: Iterable[str]) -> tuple[tuple[str, bytes], ...]:
    texts = ((path, snapshot.read(path)) for path in sorted(paths))
    return tuple((path, without_pragma_macros(text)) for path, text in texts if text)


def without_pragma_macros(text: bytes) -> bytes:
    """Returns a text of the same length. A `pack` stays, since it does matter."""
    mended = bytearray(text)
    for line in lexer.directives(text):
        if line.name == b"define" and b"pragma" in line.operands:
            parameters, body = lexer.macro_parts(line)
            if parameters is None and body[:2] == [b"#", b"pragma"] and body[2:3] != [b"pack"]:
                start = line.end - len(line.operands) + line.tokens[1].start
                for token in lexer.tokens(text, start, line.end):
                    mended[token.start : token.end] = lexer.blanked(token.text)
    return bytes(mended)


def _starts_with_hash(body: bytes) -> bool:
    return body.replace(b"\\\r\n", b"").replace(b"\\\n", b"").lstrip(b" \t").startswith(b"#")
