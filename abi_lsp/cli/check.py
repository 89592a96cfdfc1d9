"""`abi-lsp check`: the diagnostics, for people and for CI."""

import json
from argparse import Namespace
from collections import Counter
from collections.abc import Sequence

from abi_lsp.cli.batch import Batch, Result, index_of
from abi_lsp.cli.echoes import without_echoes
from abi_lsp.cli.fixing import Changes
from abi_lsp.cli.terminal import SEVERITY_COLOURS, complain, faint, strong, with_code_marked
from abi_lsp.index.coverage import coverage_of
from abi_lsp.present.card import count
from abi_lsp.present.ci_output import Located, github_annotation, sarif
from abi_lsp.present.coverage import coverage_json, coverage_lines
from abi_lsp.present.json_output import VERSION, Json, finding_json, place_json
from abi_lsp.present.render import display_width, printable
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import Worker
from gpu_abi.rules.finding import Finding, Related, Severity

_EXCERPT_WIDTH = 110


def run(options: Namespace, worker: Worker) -> int:
    batch = Batch(options, worker)
    if problems := batch.settings_problems():
        for problem in problems:
            complain(problem)
        return 2
    results = batch.indexed()
    changes = Changes()
    if options.fix or options.diff:
        changes.collect(results, options, worker)
        if options.diff:
            changes.print_diff()
            return 2 if batch.has_failed or changes.has_failed else int(bool(changes.count))
        changes.write()
        results = batch.indexed() if changes.count else results
    results = _with_findings_across_files(batch.with_host_files(without_echoes(results)))
    ordinary = (r.path for r in results if r.is_named and not r.report.has_gpu_code)
    shared = {r.path for r in results if any(links.types for links in r.report.links)}
    unread = {path: "it is not GPU code" for path in ordinary if path not in shared}
    coverage = coverage_of(index_of(results), unread | batch.unread)
    located = [
        Located(finding, result.name, lines)
        for result in results
        if result.report.findings
        for lines in [result.lines]
        for finding in result.report.findings
    ]
    if options.format == "json":
        diagnostics = [_json(*each) for each in located]
        document = {"diagnostics": diagnostics, "coverage": coverage_json(coverage)}
        print(json.dumps({"version": VERSION, **document}, indent=1))
    elif options.format == "sarif":
        print(json.dumps(sarif(located), indent=1))
    elif options.format == "github":
        print(*(github_annotation(*each) for each in located), sep="\n", end="\n" * bool(located))
    else:
        for each in located:
            print(_described(*each), *map(_note, each.finding.related), sep="\n", end="\n\n")
        if results or not batch.has_failed:
            print(
                f"Applied {count(changes.count, 'change')}. " * bool(changes.count)
                + _summary(results, is_partial=batch.has_failed)
            )
            print(*coverage_lines(coverage), sep="\n")
    if batch.has_failed or changes.has_failed:
        return 2
    return int(any(f.severity in (Severity.ERROR, Severity.WARNING) for f, _, _ in located))


def _with_findings_across_files(results: list[Result]) -> list[Result]:
    if sum(bool(result.report.links) for result in results) < 2:
        return results
    from abi_lsp.index.shared_types import type_findings

    found = type_findings(index_of(results), Snapshot())
    for position, result in enumerate(results):
        if both := (*result.report.findings, *found.get(result.path, ())):
            results[position] = result.with_findings(sorted(both, key=lambda each: each.span or ()))
    return results


def _json(finding: Finding, name: str, lines: Lines) -> Json:
    related = [place_json(each.span) | {"message": each.message} for each in finding.related]
    return finding_json(finding, name, lines) | {"related": related}


def _note(related: Related) -> str:
    place = "{file}:{line}:{column}".format(**place_json(related.span))
    return faint(printable(f"  {place}: {related.message}"))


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


def _summary(results: Sequence[Result], *, is_partial: bool) -> str:
    tally = Counter(finding.severity for result in results for finding in result.report.findings)
    nouns = {Severity.INFO: "note"}
    parts = [
        count(tally[level], nouns.get(level, level.value)) for level in Severity if tally[level]
    ]
    files = count(sum(result.report.has_gpu_code for result in results), "GPU file")
    rest = "; others could not be read" * is_partial
    return f"{', '.join(parts) or 'Nothing to report'} in {files}{rest}."
