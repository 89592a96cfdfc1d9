"""The entry point."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from abi_lsp.workers.client import Worker

_WITHOUT_ANALYSIS = {"rule", "--version", "--help", "-h"}


def run() -> NoReturn:
    try:
        status = main(sys.argv[1:])
        if not sys.stdout.closed:  # pygls closes it.
            sys.stdout.flush()
    except KeyboardInterrupt:
        status = 130
    except BrokenPipeError:
        status = 2
    sys.stderr.flush()
    os._exit(status)  # Tearing down the interpreter would take longer than a small file does.


def main(words: Sequence[str]) -> int:
    # Started first, the worker does its imports while we do ours.
    is_serving = not words or words[0] in ("serve", "--stdio")
    worker = Worker(is_serving=is_serving) if _WITHOUT_ANALYSIS.isdisjoint(words[:1]) else None
    if is_serving:
        gc.disable()  # Until the protocol's classes are loaded, there is nothing to collect.
    else:
        gc.set_threshold(1_000_000)  # Nearly all that a command makes, it keeps to the end.
    from abi_lsp.cli.commands import dispatch

    try:
        return dispatch(words, worker)
    finally:
        if worker:
            worker.kill()
