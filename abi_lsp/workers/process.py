"""The worker process: answers pickled questions until its parent goes away."""

import gc
import os
import pickle
import queue
import signal
import sys
import tempfile
import threading
import time
import traceback
from collections.abc import Hashable
from contextlib import suppress
from typing import IO, Any, NoReturn

from abi_lsp.analysis.bystanders import bystanders_among
from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages import registry
from abi_lsp.languages.reading import FrontEndError, ParserCrash
from abi_lsp.resources import interruption, limits
from abi_lsp.resources.cache import installation_stamp
from abi_lsp.source.dependents import Dependents
from abi_lsp.source.snapshot import Snapshot
from gpu_abi.rules import RULES, rule

_WATCH_SECONDS = 0.25
_IDLE_CPU_SECONDS = 0.02  # What the watching itself takes.
_NICENESS = 10


class Desk:
    """What the process keeps from one question to the next."""

    def __init__(self) -> None:
        self.time_limit = limits.ANALYSIS_SECONDS
        self._analysis: Analysis | None = None
        self._kept = Dependents[Hashable]()
        self._next_full_collection = 0.0  # In CPU time.

    def answer(self, question: str, job: Job | None, arguments: tuple[Any, ...]) -> object:
        if question == "take_kept":
            kept, self._kept = self._kept, Dependents()
            return kept
        if job and question == "bystanders":
            return self._bystanders(job, *arguments)
        if job:
            self._start(job)
        analysis = self._analysis
        assert analysis
        if question == "keep":
            result, record = arguments
            record.parts[analysis.snapshot.record] = None
            self._kept.add(result, record)
            return None
        if question == "fixes":
            from abi_lsp.fixes.catalogue import fixes  # Most runs ask for none.

            return fixes(analysis, *arguments)
        return getattr(analysis, question)(*arguments)

    def _bystanders(self, job: Job, paths: list[str]) -> object:
        self._analysis, self.time_limit = None, limits.SCREENING_SECONDS
        found, dependents = (
            bystanders_among(Snapshot(job.unsaved), job, paths),
            Dependents[Hashable](),
        )
        for path, bystander in found.items():
            dependents.add((path, False), bystander.record)
        return {path: bystander.report for path, bystander in found.items()}, dependents

    def _start(self, job: Job) -> None:
        last, self._analysis = self._analysis, None
        is_same_run = last and job.run is not None and job.run == last.job.run
        snapshot = last.snapshot if last and is_same_run else None
        del last
        self._collect_garbage()  # Frees the last parse before the next one.
        self._analysis = Analysis(job, snapshot)
        layers = job.surroundings.settings_for(self._analysis.snapshot.branch(), job.path)
        given = (each.time_limit for each in layers)
        self.time_limit = next(filter(None, given), limits.ANALYSIS_SECONDS)

    def _collect_garbage(self) -> None:
        """A full collection goes through all that is cached, so it gets a fixed share of time."""
        started = time.process_time()
        if started < self._next_full_collection:
            gc.collect(1)
        else:
            gc.collect()
            self._next_full_collection = started + 30 * (time.process_time() - started)


class _Process:
    def __init__(self, questions: IO[bytes], answers: IO[bytes]) -> None:
        self._input = questions
        self._answers = answers
        self._questions: queue.SimpleQueue[tuple[str, Job | None, tuple[object, ...]]] = (
            queue.SimpleQueue()
        )
        self._answering = threading.Lock()
        self._is_busy = threading.Event()
        self._started = 0.0
        self._desk = Desk()

    def run(self) -> NoReturn:
        # libclang releases the interpreter lock, so these two keep running while it hangs.
        threading.Thread(target=self._listen, daemon=True).start()
        threading.Thread(target=self._watch, daemon=True).start()
        while True:
            question, job, arguments = self._questions.get()
            self._started = time.monotonic()
            self._is_busy.set()
            try:
                self._send(self._desk.answer(question, job, arguments))
            except interruption.Interrupted as interrupted:
                self._send(interrupted)
            except FrontEndError as error:
                self._send(None, str(error), is_last=isinstance(error, ParserCrash))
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
                if question := pickle.load(self._input):
                    interruption.requested.clear()
                    self._questions.put(question)
                else:
                    interruption.requested.set()
        finally:
            os._exit(0)

    def _watch(self) -> NoReturn:
        while True:
            self._is_busy.wait()
            started, cpu_times = self._started, [time.process_time()]
            while not self._is_idle_after(_WATCH_SECONDS) and self._started == started:
                cpu_times.append(time.process_time())
                if excess := _excess(cpu_times, self._desk.time_limit):
                    self._send(None, f"the analysis was stopped after {excess}", is_last=True)
                    os._exit(1)

    def _is_idle_after(self, seconds: float) -> bool:
        time.sleep(seconds)
        return not self._is_busy.is_set()


def _excess(cpu_times: list[float], time_limit: int) -> str | None:
    import psutil  # Most analyses are over before it is needed.

    allowed = min(limits.WORKER_BYTES, psutil.virtual_memory().total // 2)
    if psutil.Process().memory_info().rss > allowed:
        return f"using {allowed >> 20} MiB of memory"
    samples = int(limits.BLOCKED_SECONDS / _WATCH_SECONDS)
    if len(cpu_times) > samples and cpu_times[-1] - cpu_times[-1 - samples] < _IDLE_CPU_SECONDS:
        return f"waiting {limits.BLOCKED_SECONDS} seconds for a file; is a pipe included?"
    used = cpu_times[-1] - cpu_times[0]  # Not the clock's, so that a busy machine costs no answer.
    return f"{time_limit} seconds; `time-limit` allows more" if used > time_limit else None


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides when to stop.
    sys.setrecursionlimit(30 * limits.RECORD_NESTING)
    # Neither what libclang prints nor an include of /dev/stdin may touch the pipes.
    questions, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(nothing, 1)
    # `#pragma clang module build` would leave files among the temporary ones. This is no folder.
    tempfile.gettempdir()  # Python remembers the real one.
    os.environ.update(dict.fromkeys(("TMPDIR", "TMP", "TEMP"), os.devnull))
    if "--serving" in sys.argv:
        # The editor is still starting the server, so this is time that nobody waits for.
        registry.DEFAULT.reader()
        installation_stamp()
        for name in RULES:
            rule(name)
    if "--background" in sys.argv:
        import psutil

        with suppress(psutil.Error):
            psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", _NICENESS))
    gc.freeze()
    # An analysis makes many small objects and few cycles. They stay young until the next one.
    gc.set_threshold(50_000, 50)
    _Process(questions, answers).run()


if __name__ == "__main__":
    main()
