"""Keeps the answers for the open documents current."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Protocol, TypeVar

from abi_lsp.analysis.jobs import FixQuery, Job
from abi_lsp.languages.c_family.build.include_graph import read_source
from abi_lsp.project.files import stamp
from abi_lsp.project.setup import Surroundings, configuration_places
from abi_lsp.resources.interruption import Interrupted
from abi_lsp.server.documents import Answers, Document, Snapshot
from abi_lsp.server.pool import Pool
from abi_lsp.source.edits import Fix
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.rules.finding import Finding, Severity

FAILURE_RULE = "analysis-failed"
_POLL_SECONDS = 0.5
_SLOW_SECONDS = 1.0
Answer = TypeVar("Answer")


class Listener(Protocol):
    def publish(self, uri: str, snapshot: Snapshot, findings: tuple[Finding, ...]) -> None: ...

    def warn(self, problem: str) -> None: ...

    def refresh_hints(self) -> None: ...

    def progress(self, title: str) -> AbstractContextManager[None]: ...


class Session:
    def __init__(self, listener: Listener, worker: Worker) -> None:
        self.documents: dict[str, Document] = {}
        self.surroundings = Surroundings()
        self._listener = listener
        self._pool = Pool(worker)
        self._watcher: asyncio.Task[None] | None = None

    def update(self, uri: str, snapshot: Snapshot) -> None:
        """A document was opened or edited."""
        document = self.documents.get(uri)
        if document is None:
            document = self.documents[uri] = Document(uri, snapshot)
            document.is_modified = not document.holds(read_source(document.path))
        else:
            document.edit(snapshot)
            if (findings := document.shifted_findings()) is not None:
                self._publish(document, findings)
        self._schedule(document)
        if document.is_modified:
            self._refresh(lambda other: document.path in other.dependencies)
        self._watcher = self._watcher or asyncio.create_task(self._watch())

    def saved(self, uri: str) -> None:
        if document := self.documents.get(uri):
            document.is_modified = not document.holds(read_source(document.path))
        self.check_disk()

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            document.is_due, document.answers = False, None
            document.is_current.set()
            if document.is_modified:
                self._refresh(lambda other: document.path in other.dependencies)

    def reconfigure(self, surroundings: Surroundings) -> None:
        if surroundings != self.surroundings:
            self.surroundings = surroundings
            self._refresh(lambda _: True)

    def check_disk(self) -> None:
        paths = {path for document in self.documents.values() for path in document.dependencies}
        now = {path: stamp(path) for path in paths}

        def is_stale(document: Document) -> bool:
            return any(now[path] != seen for path, seen in document.dependencies.items())

        self._refresh(lambda document: not document.task and is_stale(document))

    async def fixes(self, document: Document, query: FixQuery) -> list[Fix]:
        # A list of titles needs no more than the analysis that gave the document's answers.
        answers = None if document.task or query.has_edits else document.answers
        job = self._job(document)._replace(is_thorough=True)

        def ask(worker: Worker) -> list[Fix]:
            if not (answers and worker.still_holds(answers.job)):
                worker.analyze(job)
            return worker.fixes(query)

        async def borrow() -> list[Fix]:
            async with self._pool.worker() as worker:
                try:
                    return await self._await(lambda: ask(worker), "Checking the fix")
                except AnalysisError as error:
                    self._listener.warn(f"no fixes for {Path(document.path).name}: {error}")
                    return []

        # If the request is cancelled, the worker must still finish before it is lent again.
        return await asyncio.shield(borrow())

    def shut_down(self) -> None:
        self._pool.close()

    async def _watch(self) -> None:
        """Polls, since not every editor watches files."""
        while True:
            started = time.monotonic()
            self.check_disk()
            await asyncio.sleep(_POLL_SECONDS + 100 * (time.monotonic() - started))

    def _refresh(self, is_affected: Callable[[Document], bool]) -> None:
        for document in filter(is_affected, list(self.documents.values())):
            document.forget_answers()
            self._schedule(document, is_unprompted=True)

    def _schedule(self, document: Document, *, is_unprompted: bool = False) -> None:
        document.is_due = True
        document.is_current.clear()
        if document.worker:
            document.worker.interrupt()
        if not document.task:
            document.task = asyncio.create_task(self._keep_current(document, is_unprompted))

    async def _keep_current(self, document: Document, is_unprompted: bool) -> None:
        """Edits made meanwhile are answered together, by one more analysis."""
        try:
            while document.is_due:
                async with self._pool.worker() as worker:
                    if document.is_due:
                        document.is_due, document.worker = False, worker
                        await self._analyze(document, worker)
                        document.worker = None
        finally:
            document.task = None
            document.is_current.set()
        if is_unprompted:
            self._listener.refresh_hints()

    def _job(self, document: Document) -> Job:
        unsaved = {
            other.path: other.snapshot.text
            for other in self.documents.values()
            if other.is_modified and other is not document
        }
        return Job(
            document.path,
            document.snapshot.text,
            self.surroundings._replace(named=tuple(each.path for each in self.documents.values())),
            unsaved,
            is_named=True,
            wants_functions=False,
            # Once the slower rules have found something, waiting for them avoids a flicker.
            is_thorough=document.has_late_findings,
            is_first=document.shown is None,
            is_saved=not document.is_modified,
        )

    async def _analyze(self, document: Document, worker: Worker) -> None:
        job, started = self._job(document), time.time_ns()

        def is_wanted() -> bool:
            return not document.is_due and self.documents.get(document.uri) is document

        def stop_if_superseded(seconds: float) -> None:
            # Patience grows, so that a file that is merely slow is not stopped for ever.
            if not is_wanted() and seconds >= document.patience:
                document.patience *= 2
                worker.kill()

        async def ask(question: Callable[[], Answer]) -> Answer:
            return await self._await(question, f"Reading {Path(job.path).name}", stop_if_superseded)

        try:
            report = await ask(lambda: worker.analyze(job))
            findings = report.findings
            if job.is_thorough:
                document.has_late_findings = report.has_late_findings
            if is_wanted():
                self._publish(document, findings)
            self._note_dependencies(document, report.dependencies, job, started)
            for problem in report.problems:
                self._listener.warn(problem)
            if is_wanted() and report.language and not job.is_thorough:
                thorough = await ask(worker.thorough_report)
                findings, document.has_late_findings = thorough.findings, thorough.has_late_findings
            if is_wanted():
                self._publish(document, findings)
                outline = await ask(worker.outline)
                if is_wanted():
                    document.answers = Answers(job, findings, outline)
        except Interrupted:
            pass  # Whatever interrupted it has made it due again.
        except AnalysisError as error:
            document.forget_answers()
            # Whatever caused it, a change to the settings or the flags may cure it.
            watched = (*document.dependencies, *configuration_places(Path(document.path)))
            document.dependencies = {path: stamp(path) for path in watched}
            if is_wanted():
                failure = Finding(FAILURE_RULE, Severity.WARNING, f"no answers: {error}", None)
                self._publish(document, (failure,))

    async def _await(
        self,
        question: Callable[[], Answer],
        title: str,
        on_tick: Callable[[float], None] = lambda _: None,
    ) -> Answer:
        """Asks a worker, and shows progress if it takes long."""
        answer = asyncio.get_running_loop().run_in_executor(None, question)
        started = time.monotonic()
        if (await asyncio.wait([answer], timeout=_SLOW_SECONDS))[1]:
            with self._listener.progress(title):
                while (await asyncio.wait([answer], timeout=_POLL_SECONDS))[1]:
                    on_tick(time.monotonic() - started)
        return answer.result()

    def _publish(self, document: Document, findings: tuple[Finding, ...]) -> None:
        shown = (document.snapshot, [finding[:5] for finding in findings])
        if shown != document.shown:
            document.shown = shown
            self._listener.publish(document.uri, document.snapshot, findings)

    def _note_dependencies(
        self, document: Document, paths: tuple[str, ...], job: Job, started: int
    ) -> None:
        document.dependencies = {path: stamp(path) for path in paths if path != document.path}
        now = time.time_ns()
        is_stale = any(
            seen and started <= seen[1] <= now for seen in document.dependencies.values()
        )
        is_stale = is_stale or any(
            other.is_modified and job.unsaved.get(other.path) is not other.snapshot.text
            for other in self.documents.values()
            if other.path in document.dependencies
        )
        # A header changed while it was being read.
        document.is_due = document.is_due or (is_stale and document.uri in self.documents)
