"""Recognises the address of a TMA tensor map, which is of use only to inline assembly."""

from collections.abc import Iterator

from abi_lsp.languages.c_family import lexer
from abi_lsp.languages.c_family.libclang import bindings as cx
from abi_lsp.languages.c_family.libclang import kinds
from abi_lsp.languages.c_family.libclang.kinds import CursorKind
from abi_lsp.languages.c_family.libclang.unit import Unit
from gpu_abi.model.source import Span


def is_tensor_map(type_: cx.Type) -> bool:
    return cx.spelling(cx.declaration_of(cx.canonical(type_))) == "CUtensorMap_st"


def unparsed_addresses(parameter: cx.Cursor, body: cx.Cursor, unit: Unit) -> Iterator[Span]:
    """Yields each `&map` or `&maps.member` in a statement that the parser dropped.

    It drops the calls into a library whose headers are missing.
    """
    type_ = cx.canonical(cx.type_of(parameter))
    name = cx.spelling(parameter).encode(errors="surrogateescape")
    members = [cx.spelling(f) for f in cx.fields(type_) if is_tensor_map(_element(cx.type_of(f)))]
    written = [[b"&", name]] * is_tensor_map(type_)
    written += [[b"&", name, b".", member.encode(errors="surrogateescape")] for member in members]
    if not written:
        return
    path, start, end = unit.extent(body)
    parsed = {unit.position(each)[1] for each in cx.descendants(body, {CursorKind.DECL_REF})}
    skipped = [span for span in unit.skipped_ranges() if span.path == path]
    tokens = list(lexer.tokens(unit.text(path), start, end))
    for at, token in enumerate(tokens):
        if token.text != b"&" or any(span.start <= token.start < span.end for span in skipped):
            continue
        for words in written:
            found = tokens[at : at + len(words)]
            if [each.text for each in found] == words and found[1].start not in parsed:
                yield Span(path, token.start, found[-1].end)


def _element(type_: cx.Type) -> cx.Type:
    type_ = cx.canonical(type_)
    return _element(cx.element(type_)) if type_.kind in kinds.ARRAY_TYPES else type_
