"""`check --fix` and `--diff`: applies the fixes of a file one by one, then writes the results."""

import difflib
import os
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

from abi_lsp.analysis.jobs import FixQuery, Job
from abi_lsp.cli.batch import Result
from abi_lsp.cli.options import surroundings
from abi_lsp.cli.terminal import complain
from abi_lsp.resources import limits
from abi_lsp.resources.cache import write_atomically
from abi_lsp.source.edits import edited
from abi_lsp.workers.client import AnalysisError, Worker


class Changes:
    """The fixed text of each file. Nothing is on disk until `write`."""

    def __init__(self) -> None:
        self.originals: dict[str, bytes] = {}
        self.texts: dict[str, bytes] = {}
        self.count = 0
        self.has_failed = False

    def collect(self, results: Sequence[Result], options: Namespace, worker: Worker) -> None:
        query = FixQuery(0, limits.FILE_BYTES, is_bulk=True, allows_unsafe=options.unsafe_fixes)
        for result in (result for result in results if result.report.findings):
            path = os.path.abspath(result.name)  # noqa: PTH100 - `resolve` would follow links
            job = Job(path, result.text, surroundings(options), is_named=result.is_named)
            try:
                for refusal in self._fix_file(job._replace(wants_functions=False), query, worker):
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
        """All or nothing, since one fix may span several files."""
        try:
            for path in self.texts:
                if Path(path).read_bytes() != self.originals[path]:
                    raise OSError(0, "it has changed meanwhile", path)
                if not os.access(path, os.W_OK) or not os.access(
                    Path(path).resolve().parent, os.W_OK
                ):
                    raise OSError(0, "it is read-only", path)
            for path, text in self.texts.items():
                write_atomically(Path(path).resolve(), text)
        except OSError as error:
            complain(f"{error.filename}: not fixed: {error.strerror}")
            self.has_failed, self.count = True, 0

    def _fix_file(self, job: Job, query: FixQuery, worker: Worker) -> list[str]:
        """Each fix is worked out on the result of the one before. Returns the refusals."""
        for _ in range(limits.FIXES_IN_A_FILE):
            worker.analyze(
                job._replace(text=self.texts.get(job.path, job.text), unsaved=self.texts)
            )
            fixes = worker.fixes(query)
            fix = next((fix for fix in fixes if fix.edits), None)
            if not fix or not fix.edits:
                return [f"{each.title}: refused, as {each.refusal}" for each in fixes]
            self._record(fix.originals, edited(fix.originals, fix.edits))
        return [f"stopped after {limits.FIXES_IN_A_FILE} fixes"]

    def _record(self, originals: Mapping[str, bytes], texts: Mapping[str, bytes]) -> None:
        self.count += 1
        for path, text in texts.items():
            self.originals.setdefault(path, originals[path])
            self.texts[path] = text
