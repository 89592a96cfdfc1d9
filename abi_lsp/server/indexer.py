"""Builds the project's index in the background, while no open file is waiting for an answer."""

import asyncio
import re
import threading
import time
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Protocol, TypeVar

from abi_lsp.analysis.bystanders import ENOUGH_FILES
from abi_lsp.analysis.jobs import Job, Reference, Report
from abi_lsp.index.folders import files_in
from abi_lsp.index.project import for_header, indexing, is_host_code, spells_any
from abi_lsp.languages.registry import DEVICE_SUFFIXES, RUN_TIME, SUFFIXES, support_for
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.resources import limits
from abi_lsp.source.dependents import Dependents
from abi_lsp.source.derived import derived
from abi_lsp.source.snapshot import Snapshot, file_name
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.rules.finding import Finding

_QUIET_SECONDS = 1.0  # After the last edit.
_POLL_SECONDS = 2.0
_NEWS_SECONDS = 5.0  # Between two updates of an open header.
_SLOW_SECONDS = 1.0
_FEW_FILES = 2  # Reading those again after an edit shows no progress, unless it is slow.
_LISTING = ""  # Among the dependents, the list of the files.

Answer = TypeVar("Answer")
Advance = Callable[[int, int], None]  # Takes how many are done, and of how many.


class Owner(Protocol):
    surroundings: Surroundings

    def unsaved(self) -> Mapping[str, bytes]: ...

    def is_busy(self) -> bool: ...

    def includers_of_open_headers(self) -> Collection[str]: ...

    def index_changed(self, paths: Collection[str]) -> None: ...


class Indexer:
    """Files go by their real paths. Headers are read as part of the files that include them."""

    def __init__(self, owner: Owner, progress: Callable[[str], AbstractContextManager[Advance]]):
        self._owner = owner
        self._progress = progress
        self._reports: dict[str, Report | None] = {}  # Those that hold. None if there is none.
        self._hosts: dict[str, Report | None] = {}  # Host files that were looked at more closely.
        self._words = frozenset[bytes]()
        self._findings: dict[str, tuple[bytes | None, tuple[Finding, ...]]] = {}
        self._files: list[str] | None = None
        self._headers: list[str] = []
        self._kernel_headers: list[str] = []  # Those that are read by themselves, once asked for.
        self._dependents = Dependents[tuple[str, bool]]()  # A path, and whether of `_hosts`.
        self._lock = threading.Lock()  # For the dependents.
        self._edited: set[str] = set()
        self._edited_at = 0.0
        self._run = 0
        self._is_linked = False
        self._is_awaited = False
        self._worker: Worker | None = None
        self._task: asyncio.Task[None] | None = None

    def start(self) -> None:
        self._task = self._task or asyncio.create_task(self._keep_current())

    def stop(self) -> None:
        """Forgets everything, until `start`."""
        if self._task:
            self._task.cancel()
        if self._worker:
            self._worker.kill()
        self._task = self._worker = self._files = None
        self._reports, self._hosts, self._findings, self._kernel_headers = {}, {}, {}, []
        self._dependents = Dependents()

    async def completed(self, seconds: float | None) -> dict[str, Report | None]:
        """Reads the workspace for at most that long. A file that cannot be read has None."""

        def kernel_headers() -> list[str]:
            files = Snapshot(self._owner.unsaved())
            return [path for path in self._headers if _may_hold_kernel(files, path)]

        async def read_all() -> None:
            while self._files is None or self._pending():
                self._is_awaited = True
                self.start()
                await asyncio.sleep(_QUIET_SECONDS / 10)

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._drop_stale(only_edited=False)
                await read_all()
                self._kernel_headers = await asyncio.to_thread(kernel_headers)
                await read_all()
        return {path: self._reports[path] for path in self._listed() if path in self._reports}

    def note_edit(self, names: Iterable[str]) -> None:
        """Takes the names of a file whose text has changed in the editor."""
        self._edited.update(names)
        self._edited_at = time.monotonic()

    async def with_includers(self, job: Job, includers: Collection[str]) -> Job:
        await self._drop_stale(only_edited=True)
        known = {path: report for path in includers if (report := self._reports.get(path))}
        return for_header(job, Snapshot().real_path(job.path), known, len(includers) - len(known))

    def findings(self, path: str, text: bytes) -> tuple[Finding, ...]:
        """Returns what the rules that compare files have found in exactly that text."""
        indexed, found = self._findings.get(Snapshot().real_path(path), (None, ()))
        return found if indexed == text else ()

    async def search_for_references(
        self, names: Collection[bytes], skipped: Collection[str]
    ) -> Callable[[], list[Reference]]:
        """Returns the slow part, which reads the files that the index has not got to."""
        await self._drop_stale(only_edited=False)
        known, unsaved, around = (
            dict(self._reports),
            self._owner.unsaved(),
            self._owner.surroundings,
        )

        def search() -> list[Reference]:
            files, worker, found = Snapshot(unsaved), Worker(), list[Reference]()
            for path in (each for each in self._files or self._list_files() if each not in skipped):
                report = known.get(path)
                # Only a host may put the name together, or be given it by another.
                if path not in known and (text := files.read(path)):
                    if not path.endswith(DEVICE_SUFFIXES) or any(name in text for name in names):
                        job = Job(path, text, around, unsaved, is_saved=path not in unsaved, run=0)
                        with suppress(AnalysisError):
                            report = worker.analyze(indexing(job))
                found += report.references if report else ()
            worker.close()
            return found

        return search

    async def _keep_current(self) -> None:
        while True:
            await self._wait_for_quiet()
            started = time.monotonic()
            await self._drop_stale(only_edited=False)
            pause = _POLL_SECONDS + 40 * (time.monotonic() - started)
            if self._files is None:
                self._files, self._is_linked = await asyncio.to_thread(self._list_files), False
            if self._pending() or not self._is_linked:
                with self._progress_if_slow() as advance:
                    await self._read_pending(advance)
                    await self._link(advance)
            elif worker := self._worker:
                self._worker = None
                worker.close()  # It holds much memory, and soon starts again.
            deadline = time.monotonic() + pause
            self._is_awaited = False
            while time.monotonic() < deadline and not (
                self._edited or self._is_awaited or self._pending(of_all=False)
            ):
                await asyncio.sleep(_QUIET_SECONDS / 2)

    @contextmanager
    def _progress_if_slow(self) -> Iterator[Advance]:
        started, shown = time.monotonic(), list[Advance]()

        def advance(done: int, total: int) -> None:
            if not shown and (total > _FEW_FILES or time.monotonic() > started + _SLOW_SECONDS):
                shown.append(stack.enter_context(self._progress("Indexing")))
            for report in shown:
                report(done, total)

        with ExitStack() as stack:
            yield advance

    async def _wait_for_quiet(self) -> None:
        while self._owner.is_busy() or time.monotonic() < self._edited_at + _QUIET_SECONDS:
            await asyncio.sleep(_QUIET_SECONDS / 10)

    async def _drop_stale(self, *, only_edited: bool) -> None:
        names, unsaved = set(self._edited), self._owner.unsaved()

        def take() -> None:
            snapshot = Snapshot(unsaved)
            self._run += bool(names)
            for name in names if only_edited else self._dependents.names():
                with self._lock:  # Briefly, as an open header may be waiting for it.
                    self._dependents.check(snapshot, name)
            with self._lock:
                for path, _ in self._dependents.take_stale():
                    self._run, self._is_linked = self._run + 1, False
                    self._files = None if path == _LISTING else self._files
                    self._reports.pop(path, None)
                    self._hosts.pop(path, None)

        edited_at = self._edited_at
        await asyncio.to_thread(take)
        if edited_at == self._edited_at:
            self._edited.clear()

    def _list_files(self) -> list[str]:
        disk = Snapshot()
        roots = (Path(disk.real_path(root)) for root in self._owner.surroundings.roots)

        def sources() -> Iterator[str]:
            for root in (each for each in roots if not Path.home().is_relative_to(each)):
                with suppress(OSError):
                    yield from (each.path for each in files_in(disk, root, SUFFIXES))

        found = list(islice(sources(), limits.WORKSPACE_FILES))
        with self._lock:
            self._dependents.add((_LISTING, False), disk.record)
        self._headers = [path for path in found if support_for(path).is_included_only(path)]
        return [path for path in found if not support_for(path).is_included_only(path)]

    def _listed(self) -> list[str]:
        return [*(self._files or ()), *self._kernel_headers]

    def _pending(self, *, of_all: bool = True) -> list[str]:
        wanted = (*self._owner.includers_of_open_headers(), *(self._listed() if of_all else ()))
        return [path for path in dict.fromkeys(wanted) if path not in self._reports]

    async def _read_pending(self, advance: Advance) -> None:
        news, told_at, done = set[str](), time.monotonic(), 0
        queue, is_screened = deque[str](), False
        while queue := queue or deque(self._pending()):
            advance(done, done + len(queue))
            urgent = self._pending(of_all=False)
            if not (urgent or is_screened):
                await self._screen(list(queue))
                queue, is_screened = deque(), True
                continue
            path = urgent[0] if urgent else queue[0]
            await self._read(path, self._reports)
            done += 1
            while queue and queue[0] in self._reports:
                queue.popleft()
            news |= {path} & {*self._owner.includers_of_open_headers()}
            if news and (
                not self._pending(of_all=False) or time.monotonic() > told_at + _NEWS_SECONDS
            ):
                self._owner.index_changed(news)
                news, told_at = set(), time.monotonic()

    async def _link(self, advance: Advance) -> None:
        from abi_lsp.index.shared_types import telling_words, type_findings  # Slow to import.

        self._is_linked = True
        index = {path: r for path in self._files or () if (r := self._reports.get(path))}
        words = await asyncio.to_thread(telling_words, index)
        if words != self._words:
            self._words, self._hosts = (
                words,
                {path: r for path, r in dict(self._hosts).items() if r},
            )
        hosts = [path for path, report in index.items() if is_host_code(report) and words]
        await self._leave_out_unrelated([path for path in hosts if path not in self._hosts])
        for done, path in enumerate(hosts):
            if path not in self._hosts:
                advance(done, len(hosts))
                await self._read(path, self._hosts)
            index[path] = self._hosts.get(path) or index[path]
        files = Snapshot(self._owner.unsaved())
        await self._drop_stale(only_edited=True)
        if self._is_linked:  # Otherwise the next round does it.
            found = await asyncio.to_thread(type_findings, index, files)
            self._findings = {path: (files.read(path), each) for path, each in found.items()}
            self._owner.index_changed(())

    async def _screen(self, paths: list[str]) -> None:
        """Gives the files that have nothing to do with a GPU their reports, all at once."""
        if len(paths) < ENOUGH_FILES:
            return
        worker = self._background_worker()

        def ask(unsaved: Mapping[str, bytes]) -> None:
            job = indexing(Job("", b"", self._owner.surroundings, unsaved))
            with suppress(AnalysisError):
                reports, dependents = worker.bystanders(job, paths)
                with self._lock:
                    self._dependents.update(dependents)
                    self._reports.update(reports)

        await self._when_quiet(ask)
        self._is_linked = False

    async def _leave_out_unrelated(self, hosts: list[str]) -> None:
        """Notes which of the host files spell no name that leads to a struct of the device's."""

        def ask(unsaved: Mapping[str, bytes]) -> None:
            shared = Snapshot(unsaved)
            for path in hosts:
                files = shared.branch()
                if not spells_any(files.read(path) or b"", self._words):
                    with self._lock:
                        self._dependents.add((path, True), files.record)
                        self._hosts[path] = None

        if hosts:
            await self._when_quiet(ask)

    async def _read(self, path: str, into: dict[str, Report | None]) -> None:
        is_host, worker = into is self._hosts, self._background_worker()

        def ask(unsaved: Mapping[str, bytes]) -> Report | None:
            files, report = Snapshot(unsaved), None
            text = files.read(path)
            if text is not None:
                job = Job(path, text, self._owner.surroundings, unsaved, run=self._run)
                job = job._replace(is_host_code=is_host, is_saved=text == Snapshot().read(path))
                with suppress(AnalysisError):
                    files.adopt(worker.set_up(indexing(job)))
                    report = worker.report(indexing(job).stage)
                with suppress(AnalysisError):
                    files.adopt(worker.reading_record())
            with self._lock:
                self._dependents.add((path, is_host), files.record)
            return report

        report = await self._when_quiet(ask)
        into[path], self._is_linked = report, self._is_linked and is_host

    def _background_worker(self) -> Worker:
        self._worker = self._worker or Worker(is_in_background=True)
        return self._worker

    async def _when_quiet(self, ask: Callable[[Mapping[str, bytes]], Answer]) -> Answer:
        """Runs it in a thread, with the editor's buffers."""
        await self._wait_for_quiet()
        if self._edited:
            await self._drop_stale(only_edited=True)
        unsaved, edited_at = self._owner.unsaved(), self._edited_at
        answer = await asyncio.to_thread(ask, unsaved)
        if edited_at != self._edited_at:  # The edit may have been dealt with before this was known.
            self._edited.update(map(file_name, (*unsaved, *self._owner.unsaved())))
        return answer


@derived(capacity=limits.WORKSPACE_FILES)
def _may_hold_kernel(snapshot: Snapshot, path: str) -> bool:
    return RUN_TIME.may_hold(path, snapshot.read(path) or b"", re.compile(rb"\w+"))
