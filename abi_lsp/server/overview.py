"""What is asked of the whole workspace: its kernels as symbols, and its summary."""

import asyncio
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp

from abi_lsp.index.coverage import coverage_of
from abi_lsp.present.card import and_more
from abi_lsp.present.render import printable
from abi_lsp.present.summary import Row, headline, ranking_rows, rankings, totals
from abi_lsp.server.connection import Server
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.model.signatures import Signature
from gpu_abi.model.source import Span

_SYMBOL_SECONDS = 5.0  # Editors hold back other servers' symbols until ours have come.
_MAX_SYMBOLS = 1000


async def symbols(server: Server, params: lsp.WorkspaceSymbolParams) -> list[lsp.SymbolInformation]:
    session, files = server.session, Snapshot()
    index = await session.index(_SYMBOL_SECONDS)
    opened = {files.real_path(each.path) for each in session.documents.values() if each.answers}

    def signatures() -> Iterator[Signature]:
        for document in session.documents.values():
            for target in document.answers.outline.targets if document.answers else ():
                yield from (signature for signature, _ in target.functions)
        for path, report in index.items():
            if report and path not in opened:
                yield from (function.signature for function in report.functions)

    kernels: dict[tuple[Span, str], str] = {}  # A template is listed once.
    is_wanted = re.compile("".join(f"(?>.*?{re.escape(c)})" for c in params.query), re.I).match
    for each in signatures():
        if each.is_kernel and each.span and is_wanted(each.scope + each.bare_name):
            if not each.is_only_declared:
                span = each.span._replace(path=files.real_path(each.span.path))
                kernels[span, each.bare_name] = each.scope.rstrip(":.")
    locate = server.locator()
    shortest = sorted(kernels, key=lambda key: (len(key[1]), key))[:_MAX_SYMBOLS]
    return [
        lsp.SymbolInformation(
            name=printable(name),
            kind=lsp.SymbolKind.Function,
            location=locate(span),
            container_name=printable(" in ".join(filter(None, ["kernel", kernels[span, name]]))),
        )
        for span, name in shortest
    ]


async def summary(server: Server, _: None) -> dict[str, Any]:
    index, locate = await server.session.index(None), server.locator()
    files = Snapshot()
    roots = [Path(files.real_path(root)) for root in server.session.surroundings.roots]

    def shown(path: str) -> str:
        root = next((each for each in roots if Path(path).is_relative_to(each)), None)
        return printable(Path(path).relative_to(root).as_posix() if root else path)

    def row_json(row: Row) -> dict[str, Any]:
        location = locate(row.place)
        file, line = shown(row.place.path), location.range.start.line + 1
        cells = [*map(printable, row.cells), f"{file}:{line}"]
        return {"cells": cells, "keys": [*row.keys, f"{file}:{line:09}"], "location": location}

    read = {path: report for path, report in index.items() if report}
    figures, tables = totals(read, coverage_of(read, {})), []
    for ranking in (each for each in await asyncio.to_thread(rankings, read) if each.entries):
        header, rows = ranking_rows(ranking, with_targets=len(figures["targets"]) > 1)
        columns = [*header, "place"]
        tables.append({"title": ranking.title, "columns": columns, "rows": [*map(row_json, rows)]})
    text = headline(figures)
    if unread := sorted(index.keys() - read.keys()):
        text += f" Not read: {and_more(f'`{shown(unread[0])}`', len(unread) - 1)}."
    return {"headline": text, "tables": tables}
