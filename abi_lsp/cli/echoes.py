"""Drops the findings about a header's kernel that another file of the run has too."""

from collections.abc import Sequence

from abi_lsp.cli.batch import Result
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.rules.finding import Finding


def without_echoes(results: Sequence[Result]) -> list[Result]:
    """What an includer causes is reported there. The rest is the header's, or one includer's."""
    real = Snapshot().real_path

    def key(finding: Finding, *, by_cause: bool = False) -> object:
        """An includer has one finding for a cause, however many kernels get it."""
        origin = finding.origin
        related = finding.related[:-1] if origin else finding.related  # The last is the kernel.
        spans = (origin.span if origin else finding.span, *(each.span for each in related))
        own, *causes = (span and span._replace(path=real(span.path)) for span in spans)
        where = causes[:1] if by_cause and causes else (finding.subject, own, *causes)
        return finding.rule, finding.severity, *where

    found = [each for result in results for each in result.report.findings]
    caused = {
        key(each, by_cause=True) for each in found if each.origin and not each.origin.is_shared
    }
    said = {key(each) for each in found if not each.origin}

    def is_kept(finding: Finding, is_header: bool) -> bool:
        if not finding.origin:
            return not (is_header and key(finding, by_cause=True) in caused)
        if finding.origin.is_shared and key(finding) in said:
            return False
        said.add(key(finding))
        return True

    return [
        r.with_findings(each for each in r.report.findings if is_kept(each, r.report.is_included))
        if r.report.findings
        else r
        for r in results
    ]
