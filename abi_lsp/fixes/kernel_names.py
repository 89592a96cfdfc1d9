"""Offers to correct a kernel's name in a host's string."""

from collections.abc import Iterator

from abi_lsp.languages.rewriting import Context, Offer
from abi_lsp.source.edits import Edit
from gpu_abi.rules.finding import Finding
from gpu_abi.rules.unknown_kernel import NearMiss


def name_offers(finding: Finding, context: Context) -> Iterator[Offer]:
    miss, span = finding.cause, finding.span
    if isinstance(miss, NearMiss) and span and miss.meant.isidentifier():
        if context.text[span.start : span.end] == miss.written.encode():
            edits = [Edit(span, miss.meant.encode())]
            # Another kernel may be near too, so only the user may choose it.
            yield Offer(f"Change the name to `{miss.meant}`", edits.copy, is_cure=False)
