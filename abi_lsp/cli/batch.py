"""Analyzes the files and folders named on the command line, on every core."""

import os
import queue
import threading
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.bystanders import bystanders_among
from abi_lsp.analysis.jobs import Job, Report
from abi_lsp.cli.last_run import LastRun
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.cli.terminal import complain, with_progress
from abi_lsp.index.folders import files_in
from abi_lsp.index.project import Index, for_header, indexing, is_host_code, spells_any
from abi_lsp.languages.registry import DEVICE_SUFFIXES, SUFFIXES
from abi_lsp.languages.unsupported import UNSUPPORTED_SUFFIXES, unsupported_kind
from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.disk import Kind
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.model.stages import Stage
from gpu_abi.rules.finding import Finding

_LISTED = (*SUFFIXES, *UNSUPPORTED_SUFFIXES)
_runs = count()


class Input(NamedTuple):
    name: str  # As the user would write it.
    is_named: bool


class Result(NamedTuple):
    name: str
    is_named: bool
    text: bytes
    report: Report
    path: str

    @property
    def lines(self) -> Lines:
        return Lines.of_saved_file(self.text)

    def with_findings(self, findings: Iterable[Finding]) -> "Result":
        return self._replace(report=self.report._replace(findings=tuple(findings)))


class Batch:
    def __init__(
        self,
        options: Namespace,
        worker: Worker,
        *,
        wants_links: bool = False,
        around: Surroundings | None = None,
        inputs: list[Input] | None = None,
        earlier: Snapshot | None = None,
    ) -> None:
        """`inputs` take the place of the options' paths, and `earlier` that of the disk."""
        self.failed: list[str] = []  # By name.
        self.unread: dict[str, str] = {}  # Why files were not, or not wholly, by their paths.
        self._earlier = earlier
        self._files = earlier or Snapshot()
        self._inputs = inputs_in(self._files, options.paths) if inputs is None else inputs
        self._folders = list(filter(self._files.is_folder, options.paths))
        self._surroundings = around or surroundings(options)
        self._worker = worker
        self._is_plain: bool = options.no_cache
        self._run = 0
        self._here = str(Path.cwd())
        self._wants_links = wants_links

    @property
    def has_failed(self) -> bool:
        return bool(self.failed)

    def settings_problems(self) -> list[str]:
        """Returns what is wrong with the settings files that apply to the inputs."""
        disk = Snapshot()
        one_a_folder = {each.name.rpartition(os.sep)[0]: each.name for each in self._inputs}
        places = [
            *(Path(folder, "any") for folder in self._folders),
            *map(Path, one_a_folder.values()),
        ]
        layers = (
            nearest_settings(disk, Path(disk.normal_path(str(each.absolute())))) for each in places
        )
        return list(dict.fromkeys(p for layer in layers if layer for p in layer.problems))

    def results(self) -> list[Result]:
        """Returns the functions of each input in order, a named header's from all its includers."""

        def prepare(job: Job) -> Job:
            return job._replace(stage=Stage.SIGNATURES, wants_links=self._wants_links)

        return self._with_includers(self._results(prepare), prepare)

    def indexed(self) -> list[Result]:
        """Returns each input's entry in the index, in order."""
        return self._results(indexing)

    def interfaces(self) -> list[Result]:
        """Returns the same for a reader of functions and symbols, who needs no findings."""

        def prepare(job: Job) -> Job:
            # An earlier state has entries of its own, so that it never evicts today's.
            return (
                indexing(job)._replace(stage=Stage.SIGNATURES) if self._earlier else indexing(job)
            )

        return self._with_includers(self._results(prepare), prepare)

    def with_host_files(self, results: Sequence[Result]) -> list[Result]:
        """Parses those of the host files that may use a struct of the device's."""
        from abi_lsp.index.shared_types import telling_words

        hosts = [result for result in results if is_host_code(result.report)]
        words = telling_words(index_of(results)) if hosts else frozenset()
        chosen = [Input(r.name, False) for r in hosts if spells_any(r.text, words)]
        parsed = {}
        for source, outcome in self._outcomes(
            chosen, lambda job: indexing(job)._replace(is_host_code=True)
        ).items():
            if isinstance(outcome, str):
                self.unread[self._path_of(source)] = f"its types were not compared: {outcome}"
            else:
                parsed[source.name] = outcome.report.links
        return [
            r._replace(report=r.report._replace(links=parsed[r.name])) if r.name in parsed else r
            for r in results
        ]

    def _results(self, prepare: Callable[[Job], Job]) -> list[Result]:
        """Failures go to standard error."""
        self._run = next(_runs)  # After fixes, the files are read again.
        self._files = self._earlier or Snapshot()
        outcomes = self._outcomes(self._inputs, prepare)
        results = []
        problems: dict[str, None] = {}
        for source in self._inputs:
            outcome = outcomes[source]
            if isinstance(outcome, Result) and (kind := outcome.report.unsupported):
                outcome = f"it is {kind}, which abi-lsp cannot read"
                if not source.is_named:
                    self.unread[self._path_of(source)] = outcome
                    continue
            if isinstance(outcome, str):
                complain(f"{source.name}{', in the base' * bool(self._earlier)}: {outcome}")
                self.unread[self._path_of(source)] = outcome
                self.failed.append(source.name)
            else:
                results.append(outcome)
                problems |= dict.fromkeys(outcome.report.problems)
        for problem in () if self._earlier else problems:
            complain(problem, "warning")
        return results

    def _with_includers(self, results: list[Result], prepare: Callable[[Job], Job]) -> list[Result]:
        for position, (name, is_named, _, report, path) in enumerate(results):
            signatures = (function.signature for function in report.functions)
            if (
                is_named
                and report.is_included
                and any(s.is_template or s.is_instance for s in signatures)
            ):
                with suppress(OSError, AnalysisError):
                    self._worker.set_up(job := prepare(self._job(Input(name, True), self._files)))
                    sources = [Input(each, False) for each in self._worker.includers()]
                    outcomes = self._outcomes(
                        sources, prepare if self._earlier else indexing
                    ).values()
                    known = index_of([each for each in outcomes if isinstance(each, Result)])
                    job = for_header(
                        job, self._files.real_path(path), known, len(sources) - len(known)
                    )
                    results[position] = results[position]._replace(report=self._worker.analyze(job))
        return results

    def _outcomes(
        self, inputs: Sequence[Input], prepare: Callable[[Job], Job]
    ) -> dict[Input, Result | str]:
        """Takes what the last run has left, then the bystanders, and analyzes the rest."""
        if not inputs:
            return {}
        files, outcomes = self._files, dict[Input, Result | str]()
        usual = Job("", b"", self._surroundings, files.buffers, absent=files.absent)
        usual = prepare(usual._replace(is_plain=self._is_plain))
        last, paths = LastRun(files, usual), {each: self._path_of(each) for each in inputs}
        for source, path in paths.items():
            if (report := last.reports.get((path, source.is_named))) is not None:
                if (text := files.branch().read(path)) is not None:
                    outcomes[source] = Result(*source, text, report, path)
        if len(outcomes) == len(paths):
            return outcomes
        unnamed = {paths[each]: each for each in paths if not (each.is_named or each in outcomes)}
        for path, (text, report, record) in bystanders_among(files, usual, unnamed).items():
            last.dependents.add((path, False), record)
            outcomes[unnamed[path]] = Result(*unnamed[path], text, report, path)
        outcomes |= self._analyzed([each for each in paths if each not in outcomes], prepare, last)
        for outcome in outcomes.values():
            if isinstance(outcome, Result):
                last.reports[outcome.path, outcome.is_named] = outcome.report
        last.save()
        return {source: outcomes[source] for source in paths}

    def _analyzed(
        self, inputs: Sequence[Input], prepare: Callable[[Job], Job], last: LastRun
    ) -> dict[Input, Result | str]:
        # Hosts then find the reports of their kernels' files in the cache.
        pending = iter(sorted(inputs, key=lambda each: not each.name.endswith(DEVICE_SUFFIXES)))
        done: queue.SimpleQueue[tuple[Input, Result | str]] = queue.SimpleQueue()

        def work(worker: Worker) -> None:
            for source in pending:
                done.put((source, self._analyze(source, prepare, worker)))

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        others = [Worker() for _ in range(min(cores or 1, len(inputs)) - 1)]
        for worker in (self._worker, *others):
            threading.Thread(target=work, args=(worker,), daemon=True).start()
        outcomes = dict(with_progress((done.get() for _ in inputs), len(inputs)))
        for worker in (self._worker, *others) if inputs and not self._is_plain else ():
            with suppress(AnalysisError):
                last.dependents.update(worker.take_kept())
        for worker in others:
            worker.close()
        return outcomes

    def _analyze(
        self, source: Input, prepare: Callable[[Job], Job], worker: Worker
    ) -> Result | str:
        try:
            own = self._files.branch()
            job = prepare(self._job(source, own))
            if kind := unsupported_kind(job.path):  # No worker need see it.
                report = Report(None, (), (), (), unsupported=kind)
            else:
                report = worker.analyze(job)
                if not self._is_plain:
                    worker.keep((job.path, source.is_named), own.record)
            return Result(source.name, source.is_named, job.text, report, job.path)
        except OSError as error:
            return error.strerror or str(error)
        except AnalysisError as error:
            return str(error)

    def _job(self, source: Input, files: Snapshot) -> Job:
        job = job_for(source, self._surroundings, files)
        return job._replace(is_plain=self._is_plain, run=self._run)

    def _path_of(self, source: Input) -> str:
        return self._files.normal_path(os.path.join(self._here, source.name))  # noqa: PTH118


def index_of(results: Iterable[Result]) -> Index:
    return {result.path: result.report for result in results}


def job_for(source: Input, around: Surroundings, files: Snapshot | None = None) -> Job:
    disk = files or Snapshot()
    path = disk.normal_path(str(Path(source.name).absolute()))
    text = disk.read_bytes(path)
    return Job(path, text, around, disk.buffers, source.is_named, is_saved=True, absent=disk.absent)


def require_file(name: str) -> None:
    if (kind := Snapshot().kind(name)) is not Kind.FILE:
        problem = "no such file or folder" if kind is Kind.ABSENT else "not a regular file"
        raise UsageError(f"{name}: {problem}")


def inputs_in(disk: Snapshot, paths: Sequence[str]) -> list[Input]:
    inputs: dict[str, Input] = {}
    for name in paths:
        if disk.is_folder(name):
            try:
                for path, real in files_in(disk, Path(name), _LISTED):
                    inputs.setdefault(real, Input(path, False))
            except OSError as error:
                raise UsageError(str(error)) from error
        else:
            if not disk.is_file(name):
                require_file(name)
            inputs.setdefault(disk.real_path(str(Path(name).absolute())), Input(name, True))
    return list(inputs.values())
