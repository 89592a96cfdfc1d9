"""Caches and shortcuts must give what a fresh analysis gives."""

import json
import os
import random
import time
from pathlib import Path

import pytest

from abi_lsp import cache
from abi_lsp.analysis import Analysis
from abi_lsp.server.inert_edits import inert_shift
from benchmarks.lsp_client import Client

SOURCE = """#include "sizes.h"
struct Wide { Real cells[COUNT]; };
template <class T> __device__ T twice(int n, T value) { return value; }
__device__ float pick(int index, Wide wide) {
  float total = 0;
  total += index;
  return total;
}
__global__ void k(float *out, Wide taps, int n) {
  int index = n;
  out[index] = 1;
  *out += 2;
}
__device__ void last(int n, Wide other) {}
"""
STATEMENTS = [
    "n += 1;", "// a note", "int spare = 3 * (2 + 1);", "taps.cells[n] = 0;", "twice(1, taps);", "pick(1, wide);",
    "auto p = &pick;", "}", "{", "/*", "*/", "#define Wide int", "// abi-lsp: ignore-file", 'const char *s = "', "if (1) { }", "(",
]  # fmt: skip


def edited(text, chooser):
    lines = text.split("\n")
    at = chooser.randrange(4, len(lines))
    lines[at : at + chooser.choice([0, 0, 1])] = [chooser.choice(STATEMENTS)]
    return "\n".join(lines)


@pytest.fixture
def sized(project):
    project.write("sizes.h", "typedef float Real;")
    project.write("compile_flags.txt", "-DCOUNT=16")
    project.write("abi-lsp.toml", 'sdk = "none"')
    return project


def test_an_edit_taken_to_be_inert_changes_no_finding(sized):
    before = Analysis(sized.job(SOURCE))
    bodies, chooser, inert = before.outline().bodies, random.Random(0), 0
    for _ in range(250):
        text = edited(SOURCE, chooser)
        if shift := inert_shift(SOURCE.encode(), text.encode(), bodies):
            inert += 1
            moved = [shift.moved(finding, before.job.path)[:5] for finding in before.findings()]
            assert moved == [finding[:5] for finding in sized.findings(text)], text
    assert inert > 15


@pytest.mark.parametrize("seed", range(2))
def test_after_random_changes_the_server_agrees_with_a_fresh_run(sized, tmp_path, seed):
    chooser, text, path = random.Random(seed), SOURCE, sized.write("k.hip", SOURCE)

    def checked(cache_folder):
        done = sized.run(
            "check",
            "--format",
            "json",
            "k.hip",
            env={**os.environ, "XDG_CACHE_HOME": str(cache_folder)},
        )
        return sorted(
            (found["line"] - 1, found["message"])
            for found in json.loads(done.stdout)["diagnostics"]
        )

    with Client(sized.root, tmp_path / "shared") as client:
        client.open(path, text)
        for step in range(4):
            sized.write(*chooser.choice([
                ("sizes.h", f"typedef {chooser.choice(['float ', 'double', 'short '])} Real;"),
                ("compile_flags.txt", f"-DCOUNT={chooser.choice([4, 16, 40])}"),
                ("k.hip", text := edited(text, chooser)),
            ]))  # fmt: skip
            path.write_text(text)
            expected = checked(tmp_path / f"fresh{step}")
            assert checked(tmp_path / "shared") == checked(tmp_path / "shared") == expected
            client.edit(path, text)
            client.request(
                "textDocument/inlayHint", {"textDocument": {"uri": path.as_uri()}, "range": WHOLE}
            )
            assert (
                sorted((d["range"]["start"]["line"], d["message"]) for d in client.diagnostics)
                == expected
            )


WHOLE = {"start": {"line": 0, "character": 0}, "end": {"line": 999, "character": 0}}


@pytest.mark.parametrize("name", ["particles.hip", "rays.cl"])
def test_a_file_typed_one_character_at_a_time(project, name):
    whole = (Path(__file__).parents[2] / "examples" / name).read_text()
    for length in range(len(whole) + 1):
        analysis = Analysis(project.job(whole[:length], name))
        functions = analysis.report().functions
        analysis.outline()
    assert [function.is_complete for function in functions] == [True, True]


def test_the_cache_drops_its_oldest_files(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "cache_folder", lambda: tmp_path)
    for age, name in enumerate("abcd"):
        (tmp_path / name).write_bytes(b"x" * 100)
        os.utime(tmp_path / name, (time.time() - age, time.time() - age))
    cache.prune_cache(250)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a", "b"]
