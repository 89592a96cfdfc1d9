"""Finds where in a settings file each of its mistakes is."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress

from abi_lsp.project.settings import parse_settings
from abi_lsp.project.settings_file import Layer

# tomllib tells no positions, but those of a syntax error, in its message.
_TOKEN = re.compile(rb"""#[^\n]*|"((?:[^"\\\n]|\\.)*)"|'([^'\n]*)'|([\w-]+)""")
_ERROR_PLACE = re.compile(r"\(at line (\d+), column \d+\)$")
_AFTER_KEY = re.compile(rb"[ \t]*[=.\]]")


def located_mistakes(layer: Layer, text: bytes) -> list[tuple[str, int, int]]:
    """Returns each of the layer's problems with its range. The first line stands in for none."""
    ranges: dict[str, tuple[int, int]] = {}
    line = 1
    try:
        table = tomllib.loads(text.decode("utf-8-sig", errors="surrogateescape"))
        for key, value in table.items():
            for words, part in _parts(value):
                for problem in parse_settings({key: part}, layer.origin)[1]:
                    with suppress(StopIteration):
                        ranges.setdefault(problem, _range_of([key, *words], text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        place = _ERROR_PLACE.search(str(error))
        line = int(place[1]) if place else text.rstrip().count(b"\n") + 1
    lines = text.split(b"\n")
    start = sum(len(each) + 1 for each in lines[: line - 1])
    whole_line = start, start + len(b"".join(lines[line - 1 : line]).rstrip())
    prefix = f"{layer.origin}: "
    return [(p.removeprefix(prefix), *ranges.get(p, whole_line)) for p in layer.problems]


def _parts(value: object) -> Iterator[tuple[list[str], object]]:
    """Yields values that each have one of its mistakes, with the words that lead to it."""
    if isinstance(value, dict):
        yield [], {}
        yield from (([key], {key: each}) for key, each in value.items())
    elif isinstance(value, list):
        yield [], []
        yield from (([each] if isinstance(each, str) else [], [each]) for each in value)
    yield [], value


def _range_of(words: Sequence[str], text: bytes) -> tuple[int, int]:
    """Finds a key, and then each further word. Raises StopIteration if the key is not there."""
    tokens = (each for each in _TOKEN.finditer(text) if each.lastindex)
    key, *inner = (word.encode(errors="surrogateescape") for word in words)
    found = next(t for t in tokens if key in t.groups() and _AFTER_KEY.match(text, t.end()))
    for word in inner:
        found = next((each for each in tokens if word in each.groups()), found)
    return found.span()
