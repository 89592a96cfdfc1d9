"""Keeps the answers for the open documents current."""

import asyncio
import time
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import Protocol, TypeVar

from abi_lsp.analysis.jobs import Diagnosis, FixQuery, Job, Outline, Reference, Report
from abi_lsp.languages.registry import support_for
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.resources.interruption import Interrupted
from abi_lsp.server.documents import Answers, Document, Version, Watch, path_of
from abi_lsp.server.indexer import Advance, Indexer
from abi_lsp.server.pool import Pool
from abi_lsp.server.problems import Problems
from abi_lsp.source.edits import Fix
from abi_lsp.source.snapshot import Record, Snapshot, file_name
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.model.stages import Stage
from gpu_abi.rules import stage_of
from gpu_abi.rules.finding import Finding, Severity

FAILURE_RULE = "analysis-failed"
_POLL_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 1.5  # Added where checking takes long.
_SLOW_SECONDS = 1.0
Answer = TypeVar("Answer")


class Listener(Protocol):
    def publish(self, uri: str, text: Version | bytes, findings: tuple[Finding, ...]) -> None: ...

    def show(self, problem: str) -> None: ...

    def warn(self, problem: str) -> None: ...

    def refresh_hints(self) -> None: ...

    def progress(self, title: str) -> AbstractContextManager[Advance]: ...


class Session:
    def __init__(self, listener: Listener, worker: Worker) -> None:
        self.documents: dict[str, Document] = {}
        self.surroundings = Surroundings()
        self.has_settings = asyncio.Event()  # Clear while the editor is being asked for them.
        self.has_settings.set()
        self._listener = listener
        self._pool = Pool(worker)
        self._indexer = Indexer(self, listener.progress)
        self._problems = Problems(listener.publish, listener.show)
        self._askers = 0  # Requests that are waiting for the index.
        self._watcher: asyncio.Task[None] | None = None

    def document(self, uri: str) -> Document | None:
        """Returns the open document, however its URI is spelt."""
        if uri in self.documents or not uri.startswith("file:"):
            return self.documents.get(uri)
        path = Path(path_of(uri))
        return next((each for each in self.documents.values() if Path(each.path) == path), None)

    def update(self, uri: str, latest: Version) -> None:
        """Takes the text of a document that was opened or edited."""
        document = self.documents.setdefault(uri, Document(uri, latest))
        document.latest = latest
        if document.is_settings:
            document.is_current.set()
            self._tell_problems()
        else:
            self._schedule(document)
        self._check_users_of(document)
        self._watcher = self._watcher or asyncio.create_task(self._watch())

    def close(self, uri: str) -> None:
        if document := self.documents.pop(uri, None):
            document.is_due, document.answers = False, None
            document.is_current.set()
            self._check_users_of(document)
            if not document.is_settings:
                self._listener.publish(uri, b"", ())
            self._tell_problems()

    def reconfigure(self, surroundings: Surroundings) -> None:
        if surroundings != self.surroundings:
            self.surroundings = surroundings
            self._indexer.stop()
            self._refresh(lambda _: True)

    def check_files(self, documents: Iterable[Document] | None = None) -> None:
        """Analyses again those whose files have changed, on disk or in the editor."""
        idle = [
            d for d in (self.documents.values() if documents is None else documents) if not d.task
        ]
        stale = _stale({each: each.watch for each in idle}, self.unsaved()) if idle else []
        self._refresh(stale.__contains__)

    async def fixes(self, document: Document, query: FixQuery) -> list[Fix]:
        # A list of titles needs no more than the analysis that gave the document's answers.
        answers = None if document.task or query.has_edits else document.answers
        job = self._job(document)._replace(stage=Stage.HOST_PASS)

        def ask(worker: Worker) -> list[Fix]:
            if not (answers and worker.still_holds(answers.job)):
                worker.analyze(job)
            return worker.fixes(query)

        try:
            return await self._borrow(ask, "Checking the fix")
        except AnalysisError as error:
            self._listener.warn(f"no fixes for {Path(document.path).name}: {error}")
            return []

    async def diagnosis(self, document: Document) -> tuple[Report, Diagnosis]:
        """Raises `AnalysisError`."""
        job = self._job(document)._replace(wants_functions=True)
        return await self._borrow(lambda w: (w.analyze(job), w.diagnosis()), "Reading the file")

    async def index(self, seconds: float | None) -> dict[str, Report | None]:
        """Returns what can be read in that time. With a limit, the settings may forbid reading."""
        await self.has_settings.wait()
        started = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for document in list(self.documents.values()):
                    await document.is_current.wait()
        left = seconds and max(0, started + seconds - time.monotonic())
        is_kept = all(self._is_indexed(str(Path(root, "any"))) for root in self.surroundings.roots)
        if seconds and not is_kept:
            return {}
        self._askers += 1
        try:
            return await self._indexer.completed(left)
        finally:
            self._askers -= 1
            if not is_kept and not self._askers:
                self._indexer.stop()

    async def references(self, names: Collection[bytes]) -> list[Reference]:
        """Returns those of the workspace's files that may launch a kernel with one of the names."""
        found: list[Reference] = []
        for document in list(self.documents.values()):
            await document.is_current.wait()
            found += document.answers.outline.references if document.answers else ()
        opened = {Snapshot().real_path(each.path) for each in self.documents.values()}
        search = await self._indexer.search_for_references(names, opened)
        return found + await self._await(search, "Finding launches")

    def shut_down(self) -> None:
        self._pool.close()
        self._indexer.stop()

    def is_busy(self) -> bool:
        return any(document.task for document in self.documents.values())

    def includers_of_open_headers(self) -> list[str]:
        return [path for document in self.documents.values() for path in document.includers]

    def index_changed(self, paths: Collection[str]) -> None:
        """Takes the files that have a new entry. Any file may have other findings."""
        self._refresh(lambda document: any(path in paths for path in document.includers))
        for document in self.documents.values():
            if document.answers and not document.task:
                self._publish(document, document.answers.findings)

    async def _watch(self) -> None:
        """Polls the files, since not every editor watches them, and none watches every folder."""
        while True:
            started = time.monotonic()
            watches = {each: each.watch for each in self.documents.values() if not each.task}
            suspects = await asyncio.to_thread(_stale, watches, self.unsaved())
            seconds = time.monotonic() - started
            self.check_files(each for each in suspects if each.watch is watches[each])
            await asyncio.sleep(_POLL_SECONDS + min(_MAX_BACKOFF_SECONDS, 40 * seconds))

    def _check_users_of(self, changed: Document) -> None:
        names = {file_name(path) for path in (changed.path, Snapshot().real_path(changed.path))}
        self._indexer.note_edit(names)
        self.check_files(
            d for d in self.documents.values() if not d.task and names & d.watch.file_names
        )

    def unsaved(self) -> dict[str, bytes]:
        """Returns the text of each document that is not, byte for byte, what is on disk."""
        disk = Snapshot()
        texts = {each.path: each.latest.text for each in self.documents.values()}
        return {path: text for path, text in texts.items() if text != disk.read(path)}

    def _refresh(self, is_affected: Callable[[Document], bool]) -> None:
        for document in [
            d for d in self.documents.values() if is_affected(d) and not d.is_settings
        ]:
            document.answers = None
            self._schedule(document, is_unprompted=True)

    async def glance(self, document: Document, position: tuple[int, int]) -> Outline | None:
        """Returns an outline of the latest text for that place, if one comes before the whole."""
        if document.is_current.is_set() or not support_for(document.path).reads_in_part:
            return None
        text, early = document.latest, asyncio.get_running_loop().create_future()
        document.glances.append((position, early))
        whole = asyncio.ensure_future(document.is_current.wait())
        try:
            await asyncio.wait([early, whole], return_when=asyncio.FIRST_COMPLETED)
            return early.result() if early.done() and text is document.latest else None
        finally:
            whole.cancel()
            document.glances = [each for each in document.glances if each[1] is not early]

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
                await self.has_settings.wait()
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
        text = document.latest.text
        sources = tuple(each.path for each in self.documents.values() if not each.is_settings)
        return Job(
            document.path,
            text,
            self.surroundings._replace(named=sources),
            _others(self.unsaved(), document),
            is_named=True,
            wants_functions=False,
            stage=document.stage,
            is_saved=document.holds(Snapshot().read(document.path) or b""),
        )

    async def _analyze(self, document: Document, worker: Worker) -> None:
        job = self._job(document)

        def is_wanted() -> bool:
            return not document.is_due and self.documents.get(document.uri) is document

        def stop_if_superseded(seconds: float) -> None:
            # Patience grows, so that a file that is merely slow is not stopped for ever.
            if not is_wanted() and seconds >= document.patience:
                document.patience *= 2
                worker.kill()

        async def ask(question: Callable[[], Answer]) -> Answer:
            return await self._await(question, f"Reading {Path(job.path).name}", stop_if_superseded)

        async def answer_glances() -> None:
            """Only the latest is served, as the pointer has left the others."""
            if document.glances and is_wanted():
                position, early = document.glances.pop()
                offset = document.latest.lines.offset(*position)
                outline = await ask(lambda: worker.glance(offset))
                if is_wanted():
                    early.set_result(outline)

        records: list[Record] = []
        try:
            records.append(await ask(lambda: worker.set_up(job)))
            is_indexed = self._is_indexed(job.path)
            if document.is_header and (includers := await ask(worker.includers)):
                job = await self._indexer.with_includers(job, includers)
                document.includers = includers if is_indexed else []
                await ask(lambda: worker.set_up(job))
            await answer_glances()
            report = await ask(lambda: worker.report(job.stage))
            if is_indexed and report.language:
                self._indexer.start()
            elif not is_indexed and not self._askers:
                self._indexer.stop()
            if is_wanted():
                document.problems = report.problems
                self._tell_problems()
            if is_wanted() and not report.is_final:
                self._publish(document, report.findings)
                report = await ask(lambda: worker.report(Stage.HOST_PASS))
            if is_wanted():
                # Next time the first findings wait for the same stage, so that none flickers.
                stages = (stage_of(finding.rule) for finding in report.findings)
                document.stage = max([Stage.BODIES, *stages])
                self._publish(document, report.findings)
                await answer_glances()
                outline = await ask(worker.outline)
                document.watch = Watch(*records, await ask(worker.reading_record))
                if is_wanted():
                    document.answers = Answers(job, report.findings, outline)
        except Interrupted:
            return  # Whatever interrupted it has made it due again.
        except AnalysisError as error:
            document.answers = None
            self._tell_problems()
            with suppress(AnalysisError, Interrupted):
                records.append(await ask(worker.reading_record))
            # If the worker died, the files of the last analysis are the likeliest cure.
            last = Snapshot(job.unsaved)
            last.repeat(document.watch.record)
            document.watch = Watch(*records, last.record)
            if is_wanted():
                failure = Finding(FAILURE_RULE, Severity.WARNING, f"no answers: {error}", None)
                self._publish(document, (failure,))
        # Files that changed in the editor meanwhile; the poll finds those that did on disk.
        unsaved = self.unsaved()
        if is_wanted() and _others(unsaved, document) != job.unsaved:
            document.is_due = bool(_stale({document: document.watch}, unsaved))

    def _is_indexed(self, path: str) -> bool:
        layers = self.surroundings.settings_for(Snapshot(), path)
        return next((s.background_index for s in layers if s.background_index is not None), True)

    def _tell_problems(self) -> None:
        settings = {d.path: d.latest.text for d in self.documents.values() if d.is_settings}
        self._problems.update(self.documents.values(), Snapshot(settings))

    async def _borrow(self, ask: Callable[[Worker], Answer], title: str) -> Answer:
        async def borrow() -> Answer:
            async with self._pool.worker() as worker:
                return await self._await(lambda: ask(worker), title)

        # If the request is cancelled, the worker must still finish before it is lent again.
        return await asyncio.shield(borrow())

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
        findings += self._indexer.findings(document.path, document.latest.text)
        shown = (document.latest, [finding.key for finding in findings])
        if shown != document.shown:
            document.shown = shown
            self._listener.publish(document.uri, document.latest, findings)


def _others(unsaved: Mapping[str, bytes], document: Document) -> dict[str, bytes]:
    return {path: text for path, text in unsaved.items() if path != document.path}


def _stale(watches: Mapping[Document, Watch], unsaved: Mapping[str, bytes]) -> list[Document]:
    shared = Snapshot(unsaved)
    return [
        document
        for document, watch in watches.items()
        for snapshot in [
            Snapshot(_others(unsaved, document)) if document.path in unsaved else shared
        ]
        if snapshot.contradicts(watch.record)
    ]
