"""Tells, in bulk and with no parser, the files of a folder that have nothing to do with a GPU.

Whatever the pipeline may find in a file that is not GPU code needs its gate in `bystander`.
"""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from abi_lsp.analysis.jobs import Job, Report, ordinary_report
from abi_lsp.languages.builds import Discovery, Inquiry, Interest, Screen
from abi_lsp.languages.flags import Build
from abi_lsp.languages.host_code import HostRequest
from abi_lsp.languages.links import Links
from abi_lsp.languages.reading import FrontEndError, refuse_unreadable
from abi_lsp.languages.registry import DEVICE_SUFFIXES, support_for
from abi_lsp.languages.setup import Setup, inquiry_about, setup_from
from abi_lsp.languages.support import Support
from abi_lsp.languages.unsupported import unsupported_kind
from abi_lsp.mirrors.stamps import may_be_stamped
from abi_lsp.project.settings_file import Layer
from abi_lsp.source.snapshot import Record, Snapshot

ENOUGH_FILES = 100  # Screening reads the whole project, which fewer files do not repay.


class Bystander(NamedTuple):
    text: bytes
    report: Report  # The very one that an analysis would give.
    record: Record


class _Kin(NamedTuple):
    """What the files share that have one folder, one kind and the same settings."""

    support: Support
    is_ordinary: Screen
    setup: Setup
    report: Report
    record: Record


def bystanders_among(snapshot: Snapshot, job: Job, paths: Collection[str]) -> dict[str, Bystander]:
    """Each path would get a job like that one. Those that are left out need it."""
    paths = [path for path in paths if not path.endswith(DEVICE_SUFFIXES)]
    if len(paths) < ENOUGH_FILES or job.is_plain or job.is_host_code:
        return {}
    screen, found = _Screen(snapshot.holding(paths), job), {}
    for path in paths:
        with suppress(FrontEndError):  # The analysis says what is wrong.
            if bystander := screen.bystander(path):
                found[path] = bystander
    return found


class _Screen:
    def __init__(self, snapshot: Snapshot, job: Job) -> None:
        self._snapshot, self._job = snapshot, job
        # Each with its layers of settings, those of them that have patterns, and their record.
        self._folders: dict[str, tuple[list[Layer], list[Layer], Record]] = {}
        self._kin: dict[object, Sequence[_Kin | None]] = {}
        self._kinds: dict[object, tuple[Support, bool] | None] = {}  # By the name's ending.
        self._settled: dict[object, tuple[Inquiry, Setup, list[Report]]] = {}

    def bystander(self, path: str) -> Bystander | None:
        if not (kin := self._kin_of(path)):
            return None
        support, own = kin.support, self._snapshot.branch()
        if (text := own.read(path)) is None:
            return None
        refuse_unreadable(text)
        if (
            not kin.is_ordinary(path, text)
            or support.other_model(path, text)
            or may_be_stamped(text)
        ):
            return None
        around, setup = self._job.surroundings, kin.setup
        if support.may_be_host(
            HostRequest(path, text, own, around, setup.hosts[0], setup.wrappers)
        ):
            return None
        own.adopt(kin.record)
        return Bystander(text, kin.report, own.record)

    def _kin_of(self, path: str) -> _Kin | None:
        folder, _, name = path.rpartition(os.sep)
        if folder not in self._folders:
            asked = self._snapshot.branch()
            layers = self._job.surroundings.layers_for(asked, path)
            self._folders[folder] = layers, [e for e in layers if e.has_patterns], asked.record
        layers, patterned, record = self._folders[folder]
        matches = tuple(e.patterns_matching(Path(path)) for e in patterned) if patterned else ()
        if (ending := (name[0] == ".", name.rpartition(".")[2])) not in self._kinds:
            support = support_for(path)
            kind = support, support.is_included_only(path)
            self._kinds[ending] = None if unsupported_kind(path) else kind
        if not (known := self._kinds[ending]):
            return None
        support, is_included = known
        if (key := (folder, id(support), matches)) not in self._kin:
            settings = *(layer.origin for layer in layers), matches
            self._kin[key] = self._new_kin(support, path, settings, record)
        return self._kin[key][is_included]

    def _new_kin(
        self, support: Support, path: str, settings: object, settings_record: Record
    ) -> Sequence[_Kin | None]:
        """Returns that of the folder's sources, and that of its headers."""
        around = self._job.surroundings
        if (key := (id(support), settings)) not in self._settled:
            inquiry = inquiry_about(self._snapshot.branch(), path, b"", around, Interest.IN_FOLDER)
            setup = setup_from(support.builds, inquiry, around, Discovery(None, "", Build()))
            links = (Links(),) if support.host_links and self._job.wants_links else ()
            reports = [ordinary_report(setup, links, is_included=each) for each in (False, True)]
            self._settled[key] = inquiry, setup, reports
        inquiry, setup, reports = self._settled[key]
        shared = self._snapshot.branch()
        shared.adopt(settings_record)
        shared.adopt(inquiry.snapshot.record)
        test = support.builds.screen(inquiry._replace(snapshot=shared, path=path))
        return [test and _Kin(support, test, setup, report, shared.record) for report in reports]
