"""Runs the command that the options name."""

import io
import sys
from argparse import Namespace
from collections.abc import Sequence

from abi_lsp import __version__
from abi_lsp.cli.options import UsageError, parse_options
from abi_lsp.cli.terminal import complain
from abi_lsp.present.rule_texts import rule_page, rule_summary
from abi_lsp.resources import limits
from abi_lsp.workers.client import Worker
from gpu_abi.rules import RULES


def dispatch(words: Sequence[str], worker: Worker | None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows would give a pipe its legacy code page. Not every terminal can show a card.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        options = parse_options(words)
        if options.command in (None, "serve") and not options.version:
            from abi_lsp.server.main import serve

            return serve(worker or Worker())
        sys.setrecursionlimit(30 * limits.RECORD_NESTING)  # Fields are listed to any depth.
        return _run(options, worker)
    except UsageError as error:
        complain(str(error))
        return 2
    except SystemExit as finished:  # After `--help`.
        return int(finished.code or 0)


def _run(options: Namespace, worker: Worker | None) -> int:
    if options.version:
        print(f"abi-lsp {__version__}")
        return 0
    if options.command == "rule":
        return _rule(options.name)
    match options.command:  # Each is loaded alone, since start-up is most of a small run.
        case "explain":
            from abi_lsp.cli.explain import run
        case "check":
            from abi_lsp.cli.check import run
        case "summary":
            from abi_lsp.cli.summary import run
        case "diff":
            from abi_lsp.cli.diff import run
        case "mirror":
            from abi_lsp.cli.mirror import run
        case "verify":
            from abi_lsp.cli.verify import run
        case _:
            from abi_lsp.cli.doctor import run
    return run(options, worker or Worker())


def _rule(name: str | None) -> int:
    if name is None:
        width = max(map(len, RULES))
        for known in RULES:
            print(f"{known:{width}}  {rule_summary(known)}")
    elif name in RULES:
        print(rule_page(name), end="")
    else:
        raise UsageError(f"unknown rule `{name}`; `abi-lsp rule` lists them")
    return 0
