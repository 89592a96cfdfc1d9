"""Renders cards as Markdown and as plain text. The user's names always stay text."""

import re
import textwrap
import unicodedata
from collections.abc import Callable, Sequence

from abi_lsp.present.card import WIDTH, Card, Code, Table

_CODE = re.compile(r"(`[^`]+`)")
_MARKUP = re.compile(r"[\\`*<\[\]&~|]|(?<![^\W_])_|_(?![^\W_])|(?<=\w):(?=//)")
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\ud800-\udfff]")


def markdown(cards: Sequence[Card]) -> str:
    return "\n\n---\n\n".join(map(_markdown_card, cards))


def plain_text(cards: Sequence[Card]) -> str:
    return "\n\n".join(
        "\n\n".join([printable(" · ".join(card.title)), *map(plain_block, card.blocks)])
        for card in cards
    )


def plain_block(block: Table | Code | str) -> str:
    if isinstance(block, Table):
        return "\n".join(table_lines(block))
    text = printable(block if isinstance(block, str) else block.text)
    return textwrap.fill(text, WIDTH, break_long_words=False, break_on_hyphens=False)


def table_lines(
    table: Table, dim: Callable[[str], str] = str, *, is_folded: bool = True
) -> list[str]:
    """Returns the aligned lines. `dim` styles those of the header and of padding."""
    rows = [list(map(printable, row)) for row in (table.header, *table.rows)]
    widths = [max(map(display_width, column)) for column in zip(*rows, strict=True)]
    room = max(24, WIDTH - sum(widths[:-1]) - 2 * (len(widths) - 1))
    lines, dimmed = [], {-1, *table.padding_rows}
    for number, (*leading, last) in enumerate(rows, -1):
        cells = []
        for index, cell in enumerate(leading):
            gap = " " * (widths[index] - display_width(cell))
            cells.append(gap + cell if index < table.numeric else cell + gap)
        first, *rest = _folded(last, room) if is_folded else [last]
        style = dim if number in dimmed else str
        lines.append(style("  ".join([*cells, first]).rstrip()))
        lines += [" " * (sum(widths[:-1]) + 2 * len(cells)) + line for line in rest]
    return lines


def markdown_table(table: Table) -> str:
    rules = ["--:" if index < table.numeric else "---" for index in range(len(table.header))]
    # In a table, a bar ends the cell even inside code.
    header, *rows = (
        [re.sub(r"(?<!\\)\|", r"\\|", markdown_prose(cell)) for cell in row]
        for row in (table.header, *table.rows)
    )
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rules, *rows))


def printable(text: str) -> str:
    """Replaces the characters that a terminal would act on, or that cannot be encoded."""
    return _CONTROL.sub("\N{REPLACEMENT CHARACTER}", text)


def display_width(text: str) -> int:
    if text.isascii():
        return len(text)
    spacing = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in spacing)


def _folded(cell: str, room: int) -> list[str]:
    """Wraps a cell to two lines rather than cutting it, since it ends in the value's place."""
    if len(cell) <= room:
        return [cell]
    return textwrap.wrap(cell, room, max_lines=2, placeholder="…", break_on_hyphens=False) or [""]


def _markdown_card(card: Card) -> str:
    parts = [markdown_prose(" · ".join(card.title))]
    for block in card.blocks:
        if isinstance(block, str):
            parts.append(markdown_prose(block))
        else:
            text = plain_block(block)
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            parts.append(f"{fence}{'llvm' if isinstance(block, Code) else 'text'}\n{text}\n{fence}")
    return "\n\n".join(parts)


def markdown_prose(text: str) -> str:
    text = printable(text)
    # Backticks that touch or are left over come from the user's text, so none can be trusted.
    pieces = [text] if "``" in text or text.count("`") % 2 else _CODE.split(text)
    pieces[::2] = [_MARKUP.sub(r"\\\g<0>", piece) for piece in pieces[::2]]
    return "".join(pieces)
