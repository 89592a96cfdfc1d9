"""Fixes to a record as a whole: its order, its padding and asserts on its layout."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from abi_lsp.fixes.edits import Edit, Refusal, edited, indentation, line_end
from abi_lsp.fixes.fields import code_of, end_of_definition, field_texts, reordered_fields
from abi_lsp.fixes.initializers import InitializerRewriter, Order
from abi_lsp.fixes.offers import Offer, Scene
from abi_lsp.fixes.survey import Survey
from gpu_abi.layout.holes import HOLE, extents
from gpu_abi.layout.reordering import best_order
from gpu_abi.signatures import Language
from gpu_abi.source import Span
from gpu_abi.types import Field, Record


def reorder_fields(record: Record, scene: Scene) -> Iterator[Offer]:
    better = best_order(record)
    if not better or not record.span:
        return
    path = record.span.path

    def edits() -> list[Edit]:
        survey = Survey(scene.job, [path])
        if scene.language is Language.RUST:
            _refuse_ordered_derives(record, survey.text(path))
            return reordered_fields(record, survey.text(path), better.order, b",")
        moves = reordered_fields(record, survey.text(path), better.order, b";")
        if scene.language is Language.D:
            _refuse_positional_d(record, survey)
            return moves
        return _with_initializers(moves, record, better.order, survey)

    yield Offer(f"Reorder fields: {record.size} → {better.size} bytes", edits)


def explicit_padding(record: Record, scene: Scene) -> Iterator[Offer]:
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
        survey = Survey(scene.job, [path])
        text = survey.text(path)
        slots = field_texts(record, text)
        order: list[int | None] = []
        additions: list[Edit] = []
        for index, slot in enumerate(slots):
            order += [index, None] if index in holes else [index]
            if index in holes:
                is_alone = not text[slot.end :].partition(b"\n")[0].strip()
                gap = line_end(text) + indentation(text, slot.end) if is_alone else b" "
                field = b"char padding%d[%d];" % (len(additions), holes[index])
                additions.append(Edit(Span(path, slot.end, slot.end), gap + field))
        return _with_initializers(additions, record, order, survey)

    yield Offer(f"Make the padding explicit: {sum(holes.values())} bytes", edits, is_cure=False)


def pin_layout(record: Record, scene: Scene) -> Iterator[Offer]:
    name = record.name if record.cxx is None else record.name.rpartition("::")[2]
    if not record.span or record.span.path != scene.job.path or not record.fields:
        return
    if (
        not re.fullmatch(r"(?:struct |union )?\w+", name)
        or f"sizeof({name}) ==".encode() in scene.job.text
    ):
        return

    def edits() -> Iterator[Edit]:
        text = scene.job.text
        end = end_of_definition(record, text)
        claims = [f"sizeof({name}) == {record.size}", f"__alignof__({name}) == {record.align}"]
        claims += [
            f"__builtin_offsetof({name}, {field.name}) == {field.bit_offset // 8}"
            for field in record.fields
            if field.name and field.bit_width is None
        ]
        keyword = "static_assert" if record.cxx else "_Static_assert"
        start = line_end(text) + indentation(text, end - 1)
        lines = (f'{keyword}({claim}, "the layout of {name} has changed");' for claim in claims)
        yield Edit(
            Span(scene.job.path, end, end), b"".join(start + line.encode() for line in lines)
        )

    title = f"Pin the layout with static asserts: {record.size} bytes"
    yield Offer(title, edits, is_safe=True, is_cure=False)


def _with_initializers(
    own: Sequence[Edit], record: Record, order: Order, survey: Survey
) -> list[Edit]:
    if "<" in record.name:
        raise Refusal("it is a template, and other arguments may call for another order")
    edits = list(own)
    for parsed in survey.units():
        edits += InitializerRewriter(parsed, record, order).edits()
    survey.verify(edited({edit.span.path: survey.text(edit.span.path) for edit in edits}, edits))
    return edits


def _refuse_ordered_derives(record: Record, text: bytes) -> None:
    assert record.span
    before = re.split(rb"[;}]", code_of(text)[: record.span.start])[-1]
    if derived := re.search(rb"\b(?:PartialOrd|Ord)\b", before):
        raise Refusal(f"the derived `{derived[0].decode()}` compares the fields in order")


def _refuse_positional_d(record: Record, survey: Survey) -> None:
    """Without a compiler's types, any literal that may be positional stands in the way."""
    name = re.escape(record.name.rpartition(".")[2].partition("!")[0].encode())
    positional = re.compile(
        rb"\b%b\s*(?:!\w+|!\([^()]*\))?\(\s*[^)\s]|=\s*\[*\s*\{\s*(?!\w+\s*:)[^}\s]|\.tupleof\b"
        rb"|\balias\b[^;]*\b%b\b" % (name, name)
    )
    assert record.span
    for path in {record.span.path, *survey.sources((".d", ".di"))}:
        code = code_of(survey.text(path))
        if re.search(rb"\b%b\b" % name, code) and (found := positional.search(code)):
            line = code.count(b"\n", 0, found.start()) + 1
            raise Refusal(f"it may be initialised by position ({Path(path).name}:{line})")
