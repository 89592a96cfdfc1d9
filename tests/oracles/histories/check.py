"""Holds the path with caches equal to the plain one, through a random history of a project."""

import os
import tempfile
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.c_family.parse import single_parse
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.present.json_output import function_json
from abi_lsp.project.settings import parse_settings
from abi_lsp.project.settings_file import Layer
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.resources import cache
from abi_lsp.source import disk
from abi_lsp.source.dependents import Dependents
from abi_lsp.source.lines import Lines
from abi_lsp.source.snapshot import Snapshot
from tests.oracles.histories.generator import VARIABLES, History

STEPS = 7
_TICK_SECONDS = 0.012  # Longer than a step of the clock that stamps files.


class Difference(AssertionError):
    pass


def job_for(history, path):
    settings, problems = parse_settings(history.settings, "the test")
    assert not problems, problems
    around = Surroundings(command_line=Layer(settings, "the test", history.root))
    unsaved = {name: text for name, text in history.buffers.items() if name != path}
    return Job(path, history.text(path), around, unsaved, is_named=True, is_saved=True)


def answers(analysis):
    """All that `explain` and `check` print."""
    lines = Lines(analysis.job.text)
    try:
        report = analysis.report()
    except FrontEndError as error:
        return str(error)
    findings = [(f.rule, f.severity, f.message, f.span, f.related) for f in report.findings]
    return [function_json(each, "", lines) for each in report.functions], findings


@contextmanager
def counting_precompiled(tally, *, is_eager):
    """With `is_eager`, headers are precompiled the first time that they are wanted."""
    parse, was_wanted_before = single_parse._from_precompiled, cache.was_wanted_before

    def counting(*arguments):
        parsed = parse(*arguments)
        tally["parses from a precompiled header"] += bool(parsed)
        return parsed

    with (
        patch.object(single_parse, "_from_precompiled", counting),
        patch.object(cache, "was_wanted_before", lambda file: was_wanted_before(file) or is_eager),
    ):
        yield


def check_history(seed, tally=None):
    """Raises `Difference`. Counts in `tally` what was compared, and how it was answered."""
    tally = Counter() if tally is None else tally
    # Files that were just written are compared by content, and older ones by their stamps.
    settling = int(_TICK_SECONDS * 1e9) if seed % 2 else disk._SETTLING_NANOSECONDS
    with (
        tempfile.TemporaryDirectory() as top,
        patch.dict(os.environ, XDG_CACHE_HOME=f"{top}/cache"),
        patch.object(disk, "_SETTLING_NANOSECONDS", settling),
        counting_precompiled(tally, is_eager=seed % 4 > 1),
    ):
        for name in VARIABLES:
            os.environ.pop(name, None)
        history = History(Path(top).resolve(), seed)
        tally["histories with a real SDK"] += history.has_real_sdk
        watched = {}
        for _ in range(STEPS):
            time.sleep(_TICK_SECONDS * 1.5)
            for path in history.files()[:2]:
                _compare(history, job_for(history, path), watched, tally, seed)
            history.step()


def _compare(history, job, watched, tally, seed):
    def fail(what, found):
        story = "\n".join(history.log)
        raise Difference(f"{story}\nseed {seed}: {job.path}: {what}\n{found}\nplain:\n{expected}")

    expected = answers(Analysis(job._replace(is_plain=True)))
    fast = Analysis(job)
    if (found := answers(fast)) != expected:
        fail("the cached answer differs", found)
    tally["comparisons"] += 1
    for function in [] if isinstance(found, str) else found[0]:
        is_known = all(each["size"] is not None for each in function["params"])
        tally[f"functions {'answered' if is_known else 'partly unknown'}"] += 1
    tally["reports from the cache"] += "_targets" not in vars(fast)

    # The server keeps an answer until its record is contradicted.
    if last := watched.get(job.path):
        last_job, records, dependents, last_answers = last
        is_same_job = last_job._replace(unsaved={}) == job._replace(unsaved={})
        snapshot = Snapshot(job.unsaved)
        if is_same_job and not any(map(snapshot.contradicts, records)):
            tally["answers kept by a watch"] += 1
            if last_answers != expected and all(record.is_complete for record in records):
                fail("the watch missed a change", last_answers)
        dependents.distrust_incomplete()  # And a command keeps it for its next run.
        for name in dependents.names():
            dependents.check(snapshot, name)
        if is_same_job and not dependents.take_stale() and last_answers != expected:
            fail("the last run's record missed a change", last_answers)
    kept, dependents = Dependents(), Dependents()
    kept.add(job.path, fast.snapshot.record)
    dependents.update(kept)
    watched[job.path] = job, (fast.setup_record(), fast.reading_record()), dependents, found
