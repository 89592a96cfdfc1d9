"""Static asserts on a struct's size, alignment and offsets."""

from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from abi_lsp.languages.rewriting import Offer, pinning_offer
from abi_lsp.languages.syntax.trees import SourceTree
from abi_lsp.source.edits import Edit, indentation, line_end
from gpu_abi.model.source import Span
from gpu_abi.model.types import Record


class AssertTemplates(NamedTuple):
    size: str
    align: str
    offset: str
    statement: str


def layout_assert_offers(
    record: Record, tree: SourceTree, declaration: Node, templates: AssertTemplates
) -> Iterator[Offer]:
    """Yields the fix that writes them after the declaration, unless the file has them."""

    def written(span: Span | None) -> str:
        is_here = span and span.path == tree.path
        return tree.text[span.start : span.end].decode(errors="replace") if span and is_here else ""

    name = written(record.span)
    claims = [(templates.size, "", record.size), (templates.align, "", record.align)]
    claims += [
        (templates.offset, written(field.span), field.bit_offset // 8)
        for field in record.fields
        if written(field.span)
    ]
    if not record.fields or f"{templates.size.format(name=name)} ==".encode() in tree.text:
        return
    end = declaration.end_byte
    gap = line_end(tree.text) + indentation(tree.text, declaration.start_byte)
    lines = (
        templates.statement.format(claim=f"{what.format(name=name, field=field)} == {value}")
        for what, field, value in claims
    )
    edit = Edit(Span(tree.path, end, end), b"".join(gap + line.encode() for line in lines))
    yield pinning_offer(record, lambda: [edit])
