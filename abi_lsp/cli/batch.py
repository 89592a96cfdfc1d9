"""Analyzes the files and folders named on the command line, on every core."""

import os
import queue
import threading
from argparse import Namespace
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.jobs import Job, Report
from abi_lsp.cli.folders import files_in
from abi_lsp.cli.options import UsageError, surroundings
from abi_lsp.cli.terminal import complain, with_progress
from abi_lsp.project.settings_file import nearest_settings
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.disk import Kind
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.workers.client import AnalysisError, Worker
from gpu_abi.model.stages import Stage


class Input(NamedTuple):
    name: str  # As the user would write it.
    is_named: bool


class Result(NamedTuple):
    name: str
    is_named: bool
    text: bytes
    report: Report

    @property
    def lines(self) -> Lines:
        return Lines.of_saved_file(self.text)


class Batch:
    def __init__(
        self,
        options: Namespace,
        worker: Worker,
        *,
        wants_functions: bool,
        around: Surroundings | None = None,
    ) -> None:
        self.has_failed = False
        self._inputs = _inputs(options.paths)
        self._folders = list(filter(Snapshot().is_folder, options.paths))
        self._surroundings = around or surroundings(options)
        self._worker = worker
        self._is_plain: bool = options.no_cache
        self._run = 0
        self._wants_functions = wants_functions

    def settings_problems(self) -> list[str]:
        """Returns what is wrong with the settings files that apply to the inputs."""
        disk = Snapshot()
        places = [
            *(Path(folder, "any") for folder in self._folders),
            *(Path(i.name) for i in self._inputs),
        ]
        layers = (
            nearest_settings(disk, Path(disk.normal_path(str(each.absolute())))) for each in places
        )
        return list(dict.fromkeys(p for layer in layers if layer for p in layer.problems))

    def results(self) -> list[Result]:
        """Returns the results in the order of the inputs. Failures go to standard error."""
        self._run += 1  # After fixes, the files are read again.
        outcomes = dict(with_progress(self._outcomes(), len(self._inputs)))
        results = []
        problems: dict[str, None] = {}
        for source in self._inputs:
            outcome = outcomes[source]
            if isinstance(outcome, str):
                complain(f"{source.name}: {outcome}")
                self.has_failed = True
            else:
                results.append(outcome)
                problems |= dict.fromkeys(outcome.report.problems)
        for problem in problems:
            complain(problem, "warning")
        return results

    def _outcomes(self) -> Iterator[tuple[Input, Result | str]]:
        pending = iter(self._inputs)
        done: queue.SimpleQueue[tuple[Input, Result | str]] = queue.SimpleQueue()

        def work(worker: Worker) -> None:
            for source in pending:
                done.put((source, self._analyze(source, worker)))

        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        others = [Worker() for _ in range(min(cores or 1, len(self._inputs)) - 1)]
        for worker in (self._worker, *others):
            threading.Thread(target=work, args=(worker,), daemon=True).start()
        yield from (done.get() for _ in self._inputs)
        for worker in others:
            worker.close()

    def _analyze(self, source: Input, worker: Worker) -> Result | str:
        try:
            job = job_for(source, self._surroundings)._replace(
                wants_functions=self._wants_functions,
                stage=Stage.SIGNATURES if self._wants_functions else Stage.HOST_PASS,
                is_plain=self._is_plain,
                run=self._run,
            )
            return Result(source.name, source.is_named, job.text, worker.analyze(job))
        except OSError as error:
            return error.strerror or str(error)
        except AnalysisError as error:
            return str(error)


def job_for(source: Input, around: Surroundings) -> Job:
    disk = Snapshot()
    path = disk.normal_path(str(Path(source.name).absolute()))
    text = disk.read_bytes(path)
    return Job(path, text, around, is_named=source.is_named, is_saved=True)


def require_file(name: str) -> None:
    if (kind := Snapshot().kind(name)) is not Kind.FILE:
        problem = "no such file or folder" if kind is Kind.ABSENT else "not a regular file"
        raise UsageError(f"{name}: {problem}")


def _inputs(paths: Sequence[str]) -> list[Input]:
    disk = Snapshot()
    inputs: dict[str, Input] = {}
    for name in paths:
        if disk.is_folder(name):
            found = [Input(str(path), False) for path in files_in(disk, Path(name))]
        else:
            require_file(name)
            found = [Input(name, True)]
        for source in found:
            inputs.setdefault(disk.real_path(str(Path(source.name).absolute())), source)
    return list(inputs.values())
