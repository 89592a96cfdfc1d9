"""Draws a strip small enough for a hover."""

from base64 import b64encode
from collections.abc import Iterator, Sequence
from html import escape

from abi_lsp.present.byte_maps import Run, Strip, Unit
from abi_lsp.present.render import display_width, printable

_WIDTH = 520
_BAR = 20
_ROW = 33
_MIN_RUN = 4  # So that a byte is still seen beside a large array.
_MIN_LETTERS = 3
_CHARACTER = 6.7  # The advance of an 11-pixel monospace font.
_MAX_RUNS = 120  # VS Code cuts a hover off at 100,000 characters.
# An image cannot see the theme, so each colour has to work on both light and dark.
_FILLS = ("#8ec5f5", "#9bdba6", "#d3b5f5", "#f2d479", "#84d9d6", "#f5b0cd")
_INK, _RULER, _HOLE = "#14181d", "#858585", "#e5604d"


def markdown_image(strips: Sequence[Strip]) -> str:
    """Returns the picture as Markdown, or nothing if one of this size could not show the strips."""
    strips = [strip for strip in strips if strip.is_summary]
    run_count = sum(len(strip.runs) for strip in strips)
    if not 1 < run_count <= _MAX_RUNS or any(strip.has_overlaps for strip in strips):
        return ""
    return f"![byte map](data:image/svg+xml;base64,{b64encode(svg(strips).encode()).decode()})"


def svg(strips: Sequence[Strip]) -> str:
    rows = (
        f'<g transform="translate(0 {index * _ROW})">{"".join(_strip(strip, index > 0))}</g>'
        for index, strip in enumerate(strips)
    )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{len(strips) * _ROW}"'
        ' font-family="monospace" font-size="11">'
        '<pattern id="hole" width="5" height="5" patternUnits="userSpaceOnUse"'
        f' patternTransform="rotate(45)"><rect width="1.5" height="5" fill="{_HOLE}"/></pattern>'
        f"{''.join(rows)}</svg>"
    )


def _strip(strip: Strip, is_titled: bool) -> Iterator[str]:
    length = strip.length
    widths = [max(run.size / length * _WIDTH, _MIN_RUN) for run in strip.runs]
    scale = _WIDTH / sum(widths)
    prefix = "v" if strip.unit is Unit.REGISTER else ""
    last = f"v{length - 1:.0f}" if prefix else f"{length:.0f}"
    last += f" ({strip.title.lower()})" * is_titled
    ruler = f'y="{_ROW - 3}" font-size="10" fill="{_RULER}"'
    left = numbered_to = 0.0
    for run, width in zip(strip.runs, widths, strict=True):
        yield from _run(run, left, width * scale)
        number = f"{prefix}{run.start:.0f}"
        end = left + (len(number) + 1) * _CHARACTER
        if run.start % 1 == 0 and left >= numbered_to and end < _WIDTH - len(last) * _CHARACTER:
            numbered_to = end
            yield f'<text x="{left:.1f}" {ruler}>{number}</text>'
        left += width * scale
    yield f'<text x="{_WIDTH}" {ruler} text-anchor="end">{escape(last)}</text>'


def _run(run: Run, left: float, width: float) -> Iterator[str]:
    box = f'x="{left:.1f}" width="{max(width - 1, 1):.1f}" height="{_BAR}" rx="2"'
    if run.member is None:
        yield f'<rect {box} fill="url(#hole)"/>'
        return
    yield f'<rect {box} fill="{_FILLS[run.member % len(_FILLS)]}"/>'
    if label := _fitted(run.label, int((width - 2) / _CHARACTER)):
        middle = f'x="{left + width / 2 - 0.5:.1f}" y="14" text-anchor="middle"'
        yield f'<text {middle} fill="{_INK}">{escape(label)}</text>'


def _fitted(label: str, columns: int) -> str:
    # XML cannot hold these two, even escaped.
    label = printable(label).replace("\ufffe", "").replace("\uffff", "")
    if display_width(label) <= columns:
        return label
    label = label.rpartition(".")[2]  # Of a nested field, its own name says most.
    if display_width(label) <= columns:
        return label
    label = label[:columns]
    while label and display_width(label) >= columns:
        label = label[:-1]
    return f"{label}…" if len(label) >= _MIN_LETTERS else ""
