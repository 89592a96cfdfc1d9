"""Starts a worker process and talks to it."""

import pickle
import subprocess
import sys
import threading
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from abi_lsp.resources.interruption import Interrupted

if TYPE_CHECKING:
    from collections.abc import Hashable

    from abi_lsp.analysis.jobs import Diagnosis, FixQuery, Job, Outline, Report
    from abi_lsp.source.dependents import Dependents
    from abi_lsp.source.edits import Fix
    from abi_lsp.source.snapshot import Record
    from gpu_abi.model.stages import Stage


class AnalysisError(Exception):
    """There is no answer for this file. The message is for the user."""


class Worker:
    """Does one thing at a time. After a failure the next call starts a new process."""

    def __init__(self, *, is_serving: bool = False, is_in_background: bool = False) -> None:
        self._options = ["--background"] * is_in_background
        self._process = _start(*self._options, *["--serving"] * is_serving)
        self._writing = threading.Lock()
        self._last_job: Job | None = None

    def analyze(self, job: "Job") -> "Report":
        report: Report = self._begin("report", job)
        return report

    def set_up(self, job: "Job") -> "Record":
        """Starts on a file without reading it yet. Returns what its set-up rests on."""
        record: Record = self._begin("setup_record", job)
        return record

    def still_holds(self, job: "Job") -> bool:
        """Returns whether that is the last file analyzed."""
        return job is self._last_job and self._process.poll() is None

    def report(self, stage: "Stage") -> "Report":
        """Returns the last file's report at that stage."""
        report: Report = self._call("report", None, stage)
        return report

    def includers(self) -> list[str]:
        """Returns the source files that may include the last file."""
        includers: list[str] = self._call("includers", None)
        return includers

    def reading_record(self) -> "Record":
        """Returns what the last file's answers rest on, besides its set-up."""
        record: Record = self._call("reading_record", None)
        return record

    def fixes(self, query: "FixQuery") -> "list[Fix]":
        """Returns the fixes for a place in the last file."""
        fixes: list[Fix] = self._call("fixes", None, query)
        return fixes

    def outline(self) -> "Outline":
        """Returns what hovers and hints need for the last file."""
        outline: Outline = self._call("outline", None)
        return outline

    def glance(self, offset: int) -> "Outline":
        """Returns what a hover at one offset of the last file needs, if that is quick."""
        outline: Outline = self._call("glance", None, offset)
        return outline

    def diagnosis(self) -> "Diagnosis":
        """Returns how the last file was read."""
        diagnosis: Diagnosis = self._call("diagnosis", None)
        return diagnosis

    def keep(self, result: "Hashable", record: "Record") -> None:
        """Remembers that a result rests on the record, and on all that the last file's did."""
        self._call("keep", None, result, record)

    def take_kept(self) -> "Dependents[Any]":
        """Returns what was kept since the last call, or since the last failure."""
        kept: Dependents[Any] = self._call("take_kept", None)
        return kept

    def bystanders(
        self, job: "Job", paths: list[str]
    ) -> "tuple[dict[str, Report], Dependents[Any]]":
        """Returns the reports of the files that need no job like that one, and what they rest on.

        There, each goes by its path and False.
        """
        reports, dependents = self._begin("bystanders", job, paths)
        return reports, dependents

    def interrupt(self) -> None:
        """Asks the call in progress to raise `Interrupted`. Never waits."""
        if self._writing.acquire(blocking=False):
            with suppress(OSError, ValueError):
                self._write(None)
            self._writing.release()

    def kill(self) -> None:
        """Ends the process. It is safe while another thread waits for an answer."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        with suppress(OSError):
            self._process.__exit__(None, None, None)

    def _begin(self, question: str, job: "Job", *arguments: object) -> Any:
        if self._process.poll() is not None:
            self.close()
            self._process = _start(*self._options)
        self._last_job = None
        answer = self._call(question, job, *arguments)
        self._last_job = job
        return answer

    def _call(self, question: str, job: "Job | None", *arguments: object) -> Any:
        process = self._process
        assert process.stdout
        try:
            with self._writing:
                self._write((question, job, arguments))
            answer, failure, is_last = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.close()
            answer, failure, is_last = None, "the parser crashed on this file", False
        if is_last:
            self.close()
        if failure:
            raise AnalysisError(failure)
        if isinstance(answer, Interrupted):
            raise answer
        return answer

    def _write(self, message: object) -> None:
        assert self._process.stdin
        pickle.dump(message, self._process.stdin)
        self._process.stdin.flush()


def _start(*options: str) -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may be the user's project, off the import path.
    command = [sys.executable, "-P", "-m", "abi_lsp.workers.process", *options]
    pipe = subprocess.PIPE
    return subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
