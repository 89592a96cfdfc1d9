"""The reports of a command's last run, which need no worker while their records hold."""

from pathlib import Path

from abi_lsp.analysis.jobs import Job, Report
from abi_lsp.project.settings import default_host
from abi_lsp.source.dependents import Dependents
from abi_lsp.source.snapshot import Snapshot
from abi_lsp.source.stored import Stored

Key = tuple[str, bool]  # A file's path, and whether the user named it.


class LastRun:
    def __init__(self, snapshot: Snapshot, job: Job) -> None:
        """Each file gets a job like that one. What no longer holds is dropped at once."""
        kind = job._replace(unsaved={}, absent=None, run=None), job.absent is None
        self._is_plain = job.is_plain
        self._stored = Stored[tuple[dict[Key, Report], Dependents[Key]]](
            "run", kind, Path.home(), default_host()
        )
        self.reports, self.dependents = self._stored.load(self._nothing()) or ({}, Dependents())
        self.dependents.distrust_incomplete()
        for name in self.dependents.names():
            self.dependents.check(snapshot, name)
        for key in self.dependents.take_stale(snapshot):
            del self.reports[key]
        self._count = len(self.reports)

    def save(self) -> None:
        """Leaves out the reports whose records were lost with a worker."""
        reports = {key: report for key, report in self.reports.items() if key in self.dependents}
        if len(reports) > self._count:
            self._stored.save(self._nothing(), (reports, self.dependents))

    def _nothing(self) -> Snapshot:
        """The dependents take the place of one record for all."""
        return Snapshot(is_plain=self._is_plain)
