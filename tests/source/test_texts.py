"""A text keeps the place of each byte, however it is cut and joined."""

import random
import re

import pytest

from abi_lsp.source.texts import HOLE, Text, pattern_of
from gpu_abi.model.source import Span

FILE = bytes(range(256))


def piece(start, end):
    return Text.of(FILE[start:end], Span("f", start, end))


@pytest.mark.parametrize("seed", range(20))
def test_each_byte_leads_back_to_itself(seed):
    rng, text = random.Random(seed), piece(0, 40)
    for _ in range(30):
        start, end = sorted(rng.randint(0, len(text.data)) for _ in range(2))
        other = piece(*sorted(rng.randint(0, 256) for _ in range(2)))
        if rng.random() < 0.5:
            expected = text.data[:start] + other.data + text.data[end:]
            text = Text.joined([text.sliced(0, start), other, text.sliced(end)])
        else:
            pattern = re.compile(re.escape(text.data[start : start + 1] or b"a"))
            expected = other.data.join(pattern.split(text.data))
            text = text.substituted(pattern, lambda _, other=other: other)
        assert text.data == expected
        text = text.sliced(0, 500)
    assert [text.span_of(at, at + 1).start for at in range(len(text.data))] == list(text.data)


def test_an_escape_stands_for_all_that_is_written():
    text = piece(0, 2) + Text.of(b"\n", Span("f", 2, 4)) + piece(4, 6) + Text.of(b";")
    assert text.span_of(2, 3) == Span("f", 2, 4)
    assert text.span_of(1, 4) == Span("f", 1, 5)
    assert text.span_of(5, 6) is None


def test_a_hole_is_one_identifier_and_shows_its_label():
    name = Text.of(b"add_") + Text.hole("é.kind", identity=1)
    assert name.data.decode().isidentifier()
    assert name.shown == "add_{é.kind}"
    assert HOLE.sub(b"", name.data) == b"add_"
    assert Text.hole("é.kind", identity=1) != Text.hole("é.kind", identity=2)
    assert pattern_of(name.data + b".x", r"\w+").fullmatch("add_f32.x")
    assert not pattern_of(name.data + b".x", r"\w+").fullmatch("add_f32_x")
