"""Offers to silence a finding with a comment."""

import re
from collections.abc import Iterator, Sequence

from abi_lsp.languages.registry import support_for
from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit, indentation, line_end, line_start
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding

_HEAD = re.compile(
    rb"(?:\xef\xbb\xbf)?(?:#(?:!(?!\[)|.*coding[:=]).*\n){0,2}"
)  # It has to stay first.


def suppression_offers(
    finding: Finding, context: Context, strings: Sequence[Span]
) -> Iterator[Offer]:
    """`strings` hold kernels, which a comment of the host's language would become a part of."""
    assert finding.span
    text, support = context.text, support_for(context.path)
    top = len(head[0]) if (head := _HEAD.match(text)) else 0
    for scope, word, offset in (
        ("line", "ignore", finding.span.start),
        ("file", "ignore-file", top),
    ):
        start = line_start(text, offset)
        comment = support.line_comment + f" abi-lsp: {word}[{finding.rule}]".encode()
        is_inside = any(each.start <= start <= each.end for each in strings)
        # After a backslash, a comment would end the macro or the statement.
        if not is_inside and not text[:start].rstrip().endswith(b"\\"):
            line = indentation(text, offset) + comment + line_end(text)
            edits = [Edit(Span(context.path, start, start), line)]
            title = f"Suppress `{finding.rule}` for this {scope}"
            yield Offer(title, edits.copy, is_safe=True, is_cure=False, changes_code=False)
