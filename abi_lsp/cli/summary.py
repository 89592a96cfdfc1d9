"""`abi-lsp summary`: one screen of what is most worth a look."""

import json
from argparse import Namespace

from abi_lsp.cli.batch import Batch, index_of
from abi_lsp.cli.terminal import faint, strong, with_code_marked
from abi_lsp.index.coverage import coverage_of
from abi_lsp.present.coverage import coverage_json, skipped_lines
from abi_lsp.present.json_output import VERSION
from abi_lsp.present.render import markdown_prose, markdown_table, printable, table_lines
from abi_lsp.present.summary import headline, ranking_json, ranking_table, rankings, totals
from abi_lsp.workers.client import Worker


def run(options: Namespace, worker: Worker) -> int:
    batch = Batch(options, worker)
    index = index_of(batch.interfaces())
    coverage = coverage_of(index, batch.unread)
    figures, ranked = totals(index, coverage), rankings(index)
    is_markdown = options.format == "markdown"
    prose = markdown_prose if is_markdown else lambda text: with_code_marked(printable(text))
    if options.format == "json":
        lists = {ranking.key: ranking_json(ranking) for ranking in ranked}
        document = {"version": VERSION, **figures, **lists, "coverage": coverage_json(coverage)}
        print(json.dumps(document, indent=1))
    elif index or not batch.has_failed:
        blocks = [prose(headline(figures))]
        for ranking in (each for each in ranked if each.entries):
            table, left = ranking_table(
                ranking, options.top, with_targets=len(figures["targets"]) > 1
            )
            title = (
                ranking.title
                + f" ({len(ranking.entries) - left} of {len(ranking.entries)})" * bool(left)
            )
            if is_markdown:
                blocks.append(f"#### {title}\n\n{markdown_table(table)}")
            else:
                lines = table_lines(table, faint, is_folded=False)
                blocks.append("\n  ".join([strong(title), *map(with_code_marked, lines)]))
        if unread := [each for each in coverage.skipped if each.span.path in batch.unread]:
            blocks.append("\n- ".join(["Not read:", *map(prose, skipped_lines(unread))]))
        print("\n\n".join(blocks))
    return 2 if batch.has_failed else 0
