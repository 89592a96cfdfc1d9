"""No cache changes an answer."""

import json
import multiprocessing
import os
import time
from collections import Counter

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.c_family.parse import lookups, single_parse
from abi_lsp.resources import cache
from abi_lsp.source import disk, snapshot
from tests.oracles.histories.check import Difference, check_history

KERNEL = "__global__ void k(S s) {}\n"
SMALL, LARGE = "struct S { int a; };\n", "struct S { int b[2]; };\n"
SEEDS = (14, 63, *range(12))  # The first two each catch a planted fault that the rest miss.


@pytest.mark.parametrize("seed", SEEDS)
def test_the_cached_path_equals_the_plain_one_through_a_random_history(seed):
    tally = Counter()
    check_history(seed, tally)
    assert tally["comparisons"] >= 14


FAULTS = {
    "failed look-ups are not recorded": (snapshot.Snapshot, "note_lookup", lambda self, path: self._kind(path)),
    "headers are not recorded": (snapshot.Snapshot, "note_read", lambda *_: None),
    "the environment is not recorded": (snapshot.Snapshot, "variable", lambda _, name: os.environ.get(name)),
    "__has_include is not recorded": (lookups.Lookups, "_record_probes", lambda *_: frozenset()),
    "hoisting is not verified": (single_parse.Parsed, "is_faithful", lambda *_: True),
}  # fmt: skip


def check_histories_with(fault):
    setattr(*FAULTS[fault])
    for seed in SEEDS:
        check_history(seed)


@pytest.mark.parametrize("fault", FAULTS)
def test_the_histories_catch_a_planted_fault(fault):
    # In a new process, since what a fault has spoilt stays in memory for other tests.
    with multiprocessing.get_context("spawn").Pool(1) as pool, pytest.raises(Difference):
        pool.apply(check_histories_with, [fault])


@pytest.fixture(params=["fresh files", "settled files"])
def size(request, project, monkeypatch):
    """Asks until the report and the precompiled header are both cached."""
    if request.param == "settled files":
        monkeypatch.setattr(disk, "_SETTLING_NANOSECONDS", 15_000_000)

    def ask(name="src/k.cu", **settings):
        time.sleep(0.03)
        job = project.job(None, name, **settings)
        jobs = (job._replace(is_saved=is_saved) for is_saved in (False, False, True, True))
        found = {Analysis(each).report().functions[0].signature.parameters[0].type for each in jobs}
        (answer,) = {getattr(each, "size", None) for each in found}
        return answer

    return ask


def test_a_new_header_shadows_an_old_one(project, size):
    project.write("inc/s.h", SMALL)
    project.write("src/k.cu", f'#include "s.h"\n{KERNEL}')
    assert size(flags=["-Iinc"]) == 4
    project.write("src/s.h", LARGE)
    assert size(flags=["-Iinc"]) == 8


@pytest.mark.parametrize(
    "test",
    [
        '#if __has_include("opt/wide.h")',
        "#define HAS(x) __has_include(x)\n#if HAS(<opt/wide.h>)",
        "#define STRING(x) #x\n#if __has_include(STRING(opt/wide.h))",
    ],
)
def test_a_header_that_is_only_asked_about(project, size, test):
    project.write("src/s.h", f"{test}\n{LARGE}#else\n{SMALL}#endif\n")
    project.write("src/k.cu", f'#include "s.h"\n{KERNEL}')
    project.write("inc/opt/other.h", "")
    assert size(flags=["-Iinc"]) == 4
    header = project.write("inc/opt/wide.h", "")
    assert size(flags=["-Iinc"]) == 8
    header.unlink()
    assert size(flags=["-Iinc"]) == 4


@pytest.mark.parametrize("variable", ["CPATH", "CPLUS_INCLUDE_PATH"])
def test_the_search_path_in_the_environment(project, size, monkeypatch, tmp_path, variable):
    project.write("src/k.cu", f"#include <lib.h>\n{KERNEL}")
    for text, expected in ((SMALL, 4), (LARGE, 8)):
        monkeypatch.setenv(variable, str(project.write(f"../{expected}/lib.h", text).parent))
        assert size() == expected


@pytest.mark.parametrize("link", ["src/lib", "src/lib/s.h"])
def test_a_link_that_leads_elsewhere(project, size, link):
    project.write("src/k.cu", f'#include "lib/s.h"\n{KERNEL}')
    headers = {4: project.write(".a/s.h", SMALL + "   "), 8: project.write(".b/s.h", LARGE)}
    link = project.root / link
    link.parent.mkdir(exist_ok=True)
    for expected, header in headers.items():
        link.unlink(missing_ok=True)
        link.symlink_to(header if link.suffix else header.parent)
        assert size() == expected


def test_dots_after_a_link_lead_above_its_target(project, size):
    project.write("src/k.cu", f"#include <s.h>\n{KERNEL}")
    project.write("inc/s.h", SMALL)
    (project.root / "out").symlink_to(project.write("../far/inc/s.h", LARGE).parent)
    assert size(flags=["-Iout/../inc"]) == 8


def test_a_nearer_includer_appears(project, size):
    project.write("lib/k.h", KERNEL)
    project.write("far.cu", f'{SMALL}#include "lib/k.h"\n')
    assert size("lib/k.h") == 4
    project.write("lib/near.cu", f'{LARGE}#include "k.h"\n')
    assert size("lib/k.h") == 8


def test_no_cache_reads_and_writes_none(project, tmp_path):
    project.write("k.cu", SMALL + KERNEL)
    environment = {**os.environ, "XDG_CACHE_HOME": str(tmp_path / "cache")}
    for _ in range(2):
        done = project.run("explain", "--no-cache", "--format", "json", ".", env=environment)
        assert json.loads(done.stdout)["functions"][0]["params"][0]["size"] == 4
    assert not (tmp_path / "cache").exists()


def test_the_cache_drops_its_oldest_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    for age, name in enumerate("abcd"):
        (tmp_path / name).write_bytes(b"x" * 100)
        os.utime(tmp_path / name, (time.time() - age, time.time() - age))
    cache.prune_cache(250)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b"]


def test_reports_outlive_everything_else_until_they_are_abandoned(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    for name, days in {"a.pch": 0, "b.run": 1, "c.report": 20, "d.report": 40}.items():
        (tmp_path / name).write_bytes(b"x" * 100)
        os.utime(tmp_path / name, (time.time() - days * 86400,) * 2)
    for limit, left in ((300, "abc"), (200, "bc"), (100, "c")):
        cache.prune_cache(limit)
        assert "".join(sorted(file.stem for file in tmp_path.iterdir())) == left
