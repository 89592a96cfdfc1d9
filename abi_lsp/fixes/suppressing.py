"""Offers to silence a finding with a comment."""

from collections.abc import Iterator

from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit, indentation, line_end, line_start
from gpu_abi.model.source import Span
from gpu_abi.rules.finding import Finding


def suppression_offers(finding: Finding, context: Context) -> Iterator[Offer]:
    assert finding.span
    text = context.text
    for scope, word, offset in (("line", "ignore", finding.span.start), ("file", "ignore-file", 0)):
        start = line_start(text, offset)
        comment = indentation(text, offset) + f"// abi-lsp: {word}[{finding.rule}]".encode()
        if not text[:start].rstrip().endswith(b"\\"):  # A comment would end the macro.
            edits = [Edit(Span(context.path, start, start), comment + line_end(text))]
            title = f"Suppress `{finding.rule}` for this {scope}"
            yield Offer(title, edits.copy, is_safe=True, is_cure=False, changes_code=False)
