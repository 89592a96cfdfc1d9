"""nvcc reads its preprocessor's output again, so `#define UNROLL #pragma unroll` works there.

clang rejects each use of such a macro. It is therefore given the file with that macro left empty.
"""

from collections.abc import Iterable, Mapping
from itertools import pairwise

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.build.include_graph import headers_in_folders
from abi_lsp.languages.c_family.libclang.unit import Unit
from abi_lsp.languages.c_family.parse.arguments import Invocation
from abi_lsp.languages.reading import ParseRequest
from abi_lsp.source.snapshot import Snapshot

_LOOKAHEAD = 200


def files_with_pragma_macros(unit: Unit, definitions: Mapping[str, Mapping[int, str]]) -> set[str]:
    def has_one(path: str) -> bool:
        text = unit.text(path)
        ends = (offset + len(name) for offset, name in definitions[path].items())
        is_likely = any(_starts_with_hash(text[end : end + _LOOKAHEAD]) for end in ends)
        return is_likely and _has_one(text)

    return set(filter(has_one, definitions))


def likely_headers(request: ParseRequest) -> set[str]:
    """Returns those with such a macro on the user's search path, found without a parse."""
    flags = request.flags
    folders = [flag[2:] for flag in flags if flag.startswith("-I") and flag != "-I"]
    folders += [b for a, b in pairwise(flags) if a in ("-I", "-isystem", "-idirafter")]
    disk = Snapshot()  # No answer rests on what is read here.
    headers = headers_in_folders(disk, request.path, request.text, folders) if folders else ()
    texts = ((disk.real_path(each), disk.read(each) or b"") for each in headers)
    return {path for path, text in texts if b" #pragma" in text and _has_one(text)}


def with_headers_mended(
    command: Invocation, snapshot: Snapshot, paths: Iterable[str]
) -> Invocation:
    mended = dict(command.mended)
    texts = ((path, mended.get(path) or snapshot.read(path)) for path in sorted(paths))
    mended |= {path: without_pragma_macros(text) for path, text in texts if text}
    return command._replace(mended=tuple(mended.items()))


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


def _has_one(text: bytes) -> bool:
    return without_pragma_macros(text) != text


def _starts_with_hash(body: bytes) -> bool:
    return body.replace(b"\\\r\n", b"").replace(b"\\\n", b"").lstrip(b" \t").startswith(b"#")
