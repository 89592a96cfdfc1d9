"""`check --fix` and `--diff`: applies the fixes of a file in turn, then writes the results."""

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
from abi_lsp.source.edits import Fix, edited, moved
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
        pace, last = _Pace(), self.count + limits.FIXES_IN_A_FILE
        while self.count < last:
            text = self.texts.get(self._name_of(job.path), job.text)
            worker.analyze(current := job._replace(text=text, unsaved=self.texts))
            offered = {_key(fix): fix for fix in worker.fixes(query)}
            waiting = [fix for key, fix in offered.items() if key not in refusals]
            for position, first in enumerate(waiting):
                group = _joinable(waiting[position:], min(pace.size, last - self.count))
                if len(group) > 1 and (fix := pace.tried(group, current, query, worker)):
                    self.count += len(group)
                    break
                pace.note_single()
                title, start = _key(first)
                own = query._replace(start=start, end=start, title=title, has_edits=True)
                fix = next(fix for fix in worker.fixes(own) if fix.span.start == start)
                if fix.edits:
                    self.count += 1
                    break
                refusals[title, start] = f"{title}: refused, as {fix.refusal}"
            else:
                return list(dict.fromkeys(refusals[each] for each in offered))
            self._record(fix.originals, edited(fix.originals, fix.edits or ()))
            edits = [edit for edit in fix.edits or () if edit.span.path == job.path]
            refusals = {(t, moved(at, edits)): why for (t, at), why in refusals.items()}
        return [f"stopped after {limits.FIXES_IN_A_FILE} fixes"]

    def _record(self, originals: Mapping[str, bytes], texts: Mapping[str, bytes]) -> None:
        for path, text in texts.items():
            self.originals.setdefault(self._name_of(path), originals[path])
            self.texts[self._name_of(path)] = text

    def _name_of(self, path: str) -> str:
        """Returns one name for each file, since two fixes may reach it by different links."""
        return self._names.setdefault(self._files.identity(path), self._files.real_path(path))


class _Pace:
    """How many fixes to try at once. One that is refused spoils its group, so they get fewer."""

    def __init__(self) -> None:
        self._size = limits.FIXES_IN_A_FILE
        self._failures = 0  # In a row, of the smallest groups.
        self._singles_due = 0

    @property
    def size(self) -> int:
        return 1 if self._singles_due else self._size

    def note_single(self) -> None:
        self._singles_due = max(self._singles_due - 1, 0)

    def tried(self, group: Sequence[Fix], job: Job, query: FixQuery, worker: Worker) -> Fix | None:
        """Returns the group as one fix, unless that is refused."""
        try:
            (fix,) = worker.fixes(query._replace(joined=frozenset(map(_key, group))))
            if fix.edits:
                self._size, self._failures = 2 * len(group), 0
                return fix
        except AnalysisError:  # Together they may take too much time or memory.
            worker.analyze(job)
        self._size = max(len(group) // 2, 2)
        self._failures += self._size == 2
        self._singles_due = 2**self._failures
        return None


def _joinable(fixes: Sequence[Fix], most: int) -> list[Fix]:
    """Returns the first, and those that can be worked out at once with it."""
    by_owner: dict[object, Fix] = {}
    for fix in fixes if fixes[0].owner else ():
        if fix.owner and fix.rule == fixes[0].rule and len(by_owner) < most:
            by_owner.setdefault(fix.owner, fix)
    return list(by_owner.values())


def _key(fix: Fix) -> tuple[str, int]:
    return fix.title, fix.span.start
