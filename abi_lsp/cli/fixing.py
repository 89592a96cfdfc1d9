"""`check --fix` and `--diff`: applies the fixes of a file one by one, then writes the results."""

import difflib
import os
import sys
from argparse import Namespace
from collections.abc import Hashable, Mapping, Sequence
from pathlib import Path

from abi_lsp.analysis.jobs import FixQuery, Job
from abi_lsp.cli.batch import Result
from abi_lsp.cli.options import surroundings
from abi_lsp.cli.terminal import complain
from abi_lsp.resources import limits
from abi_lsp.source.edits import Edit, edited
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.writing import WriteError, write_all
from abi_lsp.workers.client import AnalysisError, Worker


class Changes:
    """The fixed text of each file. Nothing is on disk until `write`."""

    def __init__(self) -> None:
        self.originals: dict[str, bytes] = {}
        self.texts: dict[str, bytes] = {}
        self.count = 0
        self.has_failed = False
        self._files = Snapshot()
        self._names: dict[Hashable, str] = {}

    def collect(self, results: Sequence[Result], options: Namespace, worker: Worker) -> None:
        query = FixQuery(
            0, limits.FILE_BYTES, has_edits=False, is_bulk=True, allows_unsafe=options.unsafe_fixes
        )
        for result in (result for result in results if result.report.findings):
            path = self._files.normal_path(str(Path(result.name).absolute()))
            job = Job(path, result.text, surroundings(options), is_named=result.is_named)
            job = job._replace(wants_functions=False, is_plain=options.no_cache)
            try:
                for refusal in self._fix_file(job, query, worker):
                    complain(f"{result.name}: {refusal}", "note")
            except AnalysisError as error:
                complain(f"{result.name}: {error}")
                self.has_failed = True

    def print_diff(self) -> None:
        for path, text in self.texts.items():
            name = os.fsencode(os.path.relpath(path))
            sides = (self.originals[path].splitlines(True), text.splitlines(True))
            for line in difflib.diff_bytes(
                difflib.unified_diff, *sides, b"a/" + name, b"b/" + name
            ):
                is_whole = line.endswith(b"\n")
                sys.stdout.buffer.write(
                    line if is_whole else line + b"\n\\ No newline at end of file\n"
                )

    def write(self) -> None:
        try:
            write_all(self.originals, self.texts)
        except WriteError as error:
            complain(str(error))
            self.has_failed, self.count = True, 0

    def _fix_file(self, job: Job, query: FixQuery, worker: Worker) -> list[str]:
        """Applies each fix to the result of the one before. Returns the refusals."""
        refusals: dict[tuple[str, int], str] = {}  # By title and offset.
        for _ in range(limits.FIXES_IN_A_FILE):
            text = self.texts.get(self._name_of(job.path), job.text)
            worker.analyze(job._replace(text=text, unsaved=self.texts))
            offered = [(fix.title, fix.span.start) for fix in worker.fixes(query)]
            for title, start in (each for each in offered if each not in refusals):
                found = worker.fixes(
                    query._replace(start=start, end=start, title=title, has_edits=True)
                )
                fix = next(fix for fix in found if fix.span.start == start)
                if fix.edits:
                    self._record(fix.originals, edited(fix.originals, fix.edits))
                    own = [edit for edit in fix.edits if edit.span.path == job.path]
                    refusals = {(t, _moved(at, own)): why for (t, at), why in refusals.items()}
                    break
                refusals[title, start] = f"{title}: refused, as {fix.refusal}"
            else:
                return list(dict.fromkeys(refusals[each] for each in offered))
        return [f"stopped after {limits.FIXES_IN_A_FILE} fixes"]

    def _record(self, originals: Mapping[str, bytes], texts: Mapping[str, bytes]) -> None:
        self.count += 1
        for path, text in texts.items():
            self.originals.setdefault(self._name_of(path), originals[path])
            self.texts[self._name_of(path)] = text

    def _name_of(self, path: str) -> str:
        """Returns one name for each file, since two fixes may reach it by different links."""
        return self._names.setdefault(self._files.identity(path), self._files.real_path(path))


def _moved(offset: int, edits: Sequence[Edit]) -> int:
    return offset + sum(len(text) - end + start for (_, start, end), text in edits if end <= offset)
