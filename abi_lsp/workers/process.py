"""The worker process: answers pickled questions until its parent goes away."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from typing import IO, NoReturn

from abi_lsp import limits
from abi_lsp.analysis import Analysis
from abi_lsp.frontends.facts import FrontEndError
from abi_lsp.reports import Job

_WATCH_SECONDS = 0.25


class _Process:
    def __init__(self, answers: IO[bytes]) -> None:
        self._answers = answers
        self._questions: queue.SimpleQueue[tuple[str, Job | None, tuple[object, ...]]] = (
            queue.SimpleQueue()
        )
        self._answering = threading.Lock()
        self._is_busy = threading.Event()
        self._started = 0.0

    def run(self) -> NoReturn:
        # libclang releases the interpreter lock, so these two keep running while it hangs.
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()
        analysis = None
        while True:
            question, job, arguments = self._questions.get()
            self._started = time.monotonic()
            self._is_busy.set()
            try:
                if job:
                    analysis = None  # Frees the last parse before the next one.
                    gc.collect(1)
                    analysis = Analysis(job)
                self._send(getattr(analysis, question)(*arguments))
            except FrontEndError as error:
                self._send(None, str(error), is_last="crashed" in str(error))
            except RecursionError:
                self._send(None, "the code is nested too deeply")
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                self._send(None, f"internal error in {place.name}, line {place.lineno}: {error!r}")
            self._is_busy.clear()

    def _send(self, answer: object, failure: str = "", *, is_last: bool = False) -> None:
        message = pickle.dumps((answer, failure, is_last), pickle.HIGHEST_PROTOCOL)
        with self._answering:
            self._answers.write(message)
            self._answers.flush()

    def _listen(self) -> NoReturn:
        try:
            while True:
                self._questions.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def _watch(self) -> NoReturn:
        while True:
            self._is_busy.wait()
            time.sleep(_WATCH_SECONDS)
            elapsed = time.monotonic() - self._started
            if (
                self._is_busy.is_set()
                and elapsed >= _WATCH_SECONDS
                and (excess := _excess(elapsed))
            ):
                self._send(None, f"the analysis was stopped after {excess}", is_last=True)
                os._exit(1)


def _excess(elapsed: float) -> str | None:
    import psutil  # Most analyses are over before it is needed.

    if psutil.Process().memory_info().rss > limits.WORKER_BYTES:
        return f"using {limits.WORKER_BYTES >> 20} MiB of memory"
    return f"{limits.ANALYSIS_SECONDS:.0f} seconds" if elapsed > limits.ANALYSIS_SECONDS else None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    sys.setrecursionlimit(30 * limits.RECORD_NESTING)
    # Whatever libclang prints must not end up among the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    _Process(answers).run()


if __name__ == "__main__":
    main()
