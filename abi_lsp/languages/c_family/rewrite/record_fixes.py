"""Fixes to a record as a whole: its order and its padding."""

from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from abi_lsp.languages.c_family.rewrite.initializers import InitializerRewriter, Order
from abi_lsp.languages.c_family.rewrite.survey import Survey
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.languages.syntax.field_texts import field_texts, reordered_fields
from abi_lsp.source.edits import Edit, Refusal, edited, indentation, line_end
from gpu_abi.layout.holes import HOLE, extents
from gpu_abi.model.source import Span
from gpu_abi.model.types import Field, Record


def explicit_padding(record: Record, context: Context) -> Iterator[Offer]:
    holes = {
        record.fields.index(before.content): after.bits // 8
        for before, after in pairwise(extents(record))
        if after.content == HOLE and isinstance(before.content, Field)
    }
    has_bits = any(field.bit_width is not None for field in record.fields)
    if not holes or has_bits or record.is_union or not record.span or record.has_flexible_array:
        return
    path = record.span.path

    def edits() -> list[Edit]:
        survey = Survey(context, [path])
        text = survey.text(path)
        slots = field_texts(record, text)
        order: list[int | None] = []
        additions: list[Edit] = []
        names = (name for n in count() if (name := b"padding%d" % n) not in text)
        for index, slot in enumerate(slots):
            order += [index, None] if index in holes else [index]
            if index in holes:
                is_alone = not text[slot.end :].partition(b"\n")[0].strip()
                gap = line_end(text) + indentation(text, slot.end) if is_alone else b" "
                field = b"char %b[%d];" % (next(names), holes[index])
                additions.append(Edit(Span(path, slot.end, slot.end), gap + field))
        return _with_initializers(additions, record, order, survey)

    yield Offer(f"Make the padding explicit: {sum(holes.values())} bytes", edits, is_cure=False)


def _with_initializers(
    own: Sequence[Edit], record: Record, order: Order, survey: Survey
) -> list[Edit]:
    if "<" in record.name:
        raise Refusal("it is a template, and other arguments may call for another order")
    edits = list(own)
    for parsed in survey.units():
        edits += InitializerRewriter(parsed, record, order).edits(survey.root)
    survey.verify(edited({edit.span.path: survey.text(edit.span.path) for edit in edits}, edits))
    return edits


def reordered(record: Record, order: Sequence[int], context: Context) -> list[Edit]:
    assert record.span
    survey = Survey(context, [record.span.path])
    moves = reordered_fields(record, survey.text(record.span.path), order, b";")
    return _with_initializers(moves, record, order, survey)
