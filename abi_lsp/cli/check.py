"""`abi-lsp check`: the diagnostics, for people and for CI."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from abi_lsp.cli.batch import Batch, Result
from abi_lsp.cli.terminal import SEVERITY_COLOURS, faint, strong, with_code_marked
from abi_lsp.lines import Lines
from abi_lsp.present.card import count
from abi_lsp.present.json_output import VERSION, finding_json
from abi_lsp.present.render import display_width, printable
from abi_lsp.workers.client import Worker
from gpu_abi.rules.finding import Finding, Severity

_EXCERPT_WIDTH = 110


def run(options: Namespace, worker: Worker) -> int:
    batch = Batch(options, worker, wants_functions=False)
    results = batch.results()
    located = [
        (finding, result.name, lines)
        for result in results
        if result.report.findings
        for lines in [result.lines]
        for finding in result.report.findings
    ]
    if options.format == "json":
        diagnostics = [finding_json(*each) for each in located]
        print(json.dumps({"version": VERSION, "diagnostics": diagnostics}, indent=1))
    else:
        for each in located:
            print(_described(*each), end="\n\n")
        if results or not batch.has_failed:
            print(_summary(results))
    if batch.has_failed:
        return 2
    return int(any(f.severity in (Severity.ERROR, Severity.WARNING) for f, _, _ in located))


def _described(finding: Finding, name: str, lines: Lines) -> str:
    start, end = (finding.span.start, finding.span.end) if finding.span else (0, 0)
    line, column = lines.position(start)
    end_line, end_column = lines.position(end)
    source = lines.line(line).decode(errors="replace")
    marked = source[column : end_column if end_line == line else len(source)]
    before, marked, after = (
        printable(part.replace("\t", "    "))
        for part in (source[:column], marked, source[column + len(marked) :])
    )
    if len(before) > _EXCERPT_WIDTH:
        before = "…" + before[-_EXCERPT_WIDTH // 2 :]
    severity = finding.severity.value
    colour = SEVERITY_COLOURS[severity]
    gutter = " " * len(str(line + 1))
    carets = strong("^" * max(1, display_width(marked[:_EXCERPT_WIDTH])), colour)
    return "\n".join(
        [
            f"{strong(printable(f'{name}:{line + 1}:{column + 1}'))}: "
            f"{strong(f'{severity}[{finding.rule}]', colour)}: "
            f"{with_code_marked(printable(finding.message))}",
            f"{faint(f' {line + 1} |')} {before}{(marked + after)[:_EXCERPT_WIDTH]}",
            f"{faint(f' {gutter} |')} {' ' * display_width(before)}{carets}",
        ]
    )


def _summary(results: Sequence[Result]) -> str:
    tally = Counter(finding.severity for result in results for finding in result.report.findings)
    nouns = {Severity.INFO: "note"}
    parts = [
        count(tally[level], nouns.get(level, level.value)) for level in Severity if tally[level]
    ]
    files = count(sum(result.report.language is not None for result in results), "GPU file")
    return f"{', '.join(parts) or 'Nothing to report'} in {files}."
