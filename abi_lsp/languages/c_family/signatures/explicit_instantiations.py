"""Pairs the file's explicit instantiations with the functions that they make.

libclang has no cursor for `template void run<int>(int);`, so the statement is found in the text.
That decides where a kernel is shown, never whether it exists.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.parse.parsing import Parsed
from abi_lsp.languages.c_family.signatures.declarations import Declarations
from gpu_abi.model.source import Span

_NOT_BEFORE = (b"extern", b".", b"->", b"::")


class Statement(NamedTuple):
    """`template ...;`, or the use of a macro that holds one."""

    tokens: Sequence[lexer.Token]
    words: frozenset[bytes]  # Those of the macros in it too.


def explicit_instantiations(
    declarations: Declarations, parsed: Parsed, path: str
) -> Iterator[tuple[Span, cx.Cursor, frozenset[bytes]]]:
    """Yields the name in each statement, a function that it makes, and the statement's words."""
    unit = parsed.unit
    statements = list(_statements(parsed, path))
    if not statements:
        return
    for record in declarations.others:
        if record.kind in kinds.RECORDS and cx.template_of(record).node:
            span = unit.name_span(record)
            for tokens, words in statements:
                if tokens[0].start <= span.start < tokens[-1].end:
                    yield from ((span, each, words) for each in cx.methods(cx.type_of(record)))
    namesakes = defaultdict(list)
    for each in unit.top_level():
        if each.kind in (CursorKind.FUNCTION, CursorKind.METHOD) and cx.template_of(each).node:
            namesakes[cx.spelling(each).encode(errors="surrogateescape")].append(each)
    for name, functions in namesakes.items():
        naming = [each for each in statements if name in each.words]
        for function, (tokens, words) in _paired(functions, naming):
            marked = next((token for token in tokens if token.text == name), tokens[0])
            yield Span(path, marked.start, marked.end), function, words


def _paired(
    functions: Sequence[cx.Cursor], statements: Sequence[Statement]
) -> Iterator[tuple[cx.Cursor, Statement]]:
    """clang makes the explicit ones first, in order. A macro may make any number."""
    if all(each.tokens[0].text == b"template" for each in statements):
        yield from zip(functions, statements, strict=False)
        return
    written = [{token.text for token in each.tokens[1:]} for each in statements]
    for index, function in enumerate(functions):
        printed = set(lexer.spellings(cx.printed(function).encode(errors="surrogateescape")))
        expected = index * len(statements) // len(functions)
        ranks = ((len(each - printed), abs(at - expected), at) for at, each in enumerate(written))
        yield function, statements[min(ranks)[2]]


def _statements(parsed: Parsed, path: str) -> Iterator[Statement]:
    tokens, macros = list(lexer.tokens(parsed.active_code(path))), parsed.macros
    at = 0
    while at < len(tokens):
        first, end = tokens[at].text, at + 1
        is_plain = first == b"template" and _instantiates(
            [token.text for token in tokens[max(0, at - 1) : at + 2]]
        )
        if is_plain or first in macros:
            end = _end_of_statement(tokens, at) if is_plain else _end_of_macro(tokens, at)
            words = macros.expanded(token.text for token in tokens[at:end])
            if is_plain or any(_instantiates(macros.body(word)) for word in words):
                yield Statement(tokens[at:end], frozenset(words))
        at = end


def _instantiates(spellings: Sequence[bytes]) -> bool:
    return any(
        word == b"template" and lexer.is_word(after) and before not in _NOT_BEFORE
        for before, (word, after) in zip((b"", *spellings), pairwise(spellings), strict=False)
    )


def _end_of_statement(tokens: Sequence[lexer.Token], start: int) -> int:
    ends = (at for at in range(start, len(tokens)) if tokens[at].text == b";")
    return next(ends, len(tokens))


def _end_of_macro(tokens: Sequence[lexer.Token], name: int) -> int:
    depth = 0
    for at in range(name + 1, len(tokens)):
        depth += (tokens[at].text == b"(") - (tokens[at].text == b")")
        if depth <= 0:
            return at + (at > name + 1)
    return len(tokens)
