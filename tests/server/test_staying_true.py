"""Caches and shortcuts must give what a fresh analysis gives."""

import json
import os
import random
import time
from pathlib import Path

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.resources import cache
from abi_lsp.server.documents import Answers, Document, Snapshot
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
template <class T> __global__ void fill(T value) {
  value.cells[0] = 1;
}
template <int size> struct Cells { char cells[size]; };
void host(Wide wide) {
  int blocks = 2;
  const int count = 3;
  fill<<<blocks, 1>>>(Cells<count>());
}
void other() {
  struct Local {
    char cells[2];
  } local;
  fill<<<1, 1>>>(local);
}
"""
STATEMENTS = [
    "n += 1;", "// a note", "int spare = 3 * (2 + 1);", "taps.cells[n] = 0;", "twice(1, taps);", "pick(1, wide);",
    "auto p = &pick;", "}", "{", "/*", "*/", "#define Wide int", "// abi-lsp: ignore-file", 'const char *s = "', "if (1) { }", "(",
    "", "int blocks = 7;", "const int count = 9000;", "float unused = 1.5f;", "int count = 5;", "fill<<<1, 1>>>(wide);",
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
    chooser, inert = random.Random(0), 0
    document = Document(Path(before.job.path).as_uri(), Snapshot(SOURCE.encode(), 0, "utf-8"))
    document.answers = Answers(before.job, before.findings(), before.outline())
    for _ in range(600):
        text = edited(SOURCE, chooser)
        document.edit(Snapshot(text.encode(), 1, "utf-8"))
        if (moved := document.shifted_findings()) is not None:
            inert += 1
            assert [f[:5] for f in moved] == [f[:5] for f in sized.findings(text)], text
    assert inert > 60


@pytest.mark.parametrize(
    ("old", "new", "is_inert"),
    [
        ("int blocks = 2;", "int blocks = 40; // more", True),
        ("  fill<<<b", "  float unused = 0.5f;\n  fill<<<b", True),
        ("struct Wide", "// What's filtered.\nstruct Wide", True),
        ("total += index;", "total *= index + 1;", True),
        ("int blocks = 2;", "long blocks = 2;", False),
        ("    char cells[2];", "    int unused = 1;\n    char cells[2];", False),
        ("count = 3;", "count = 4;", False),
        ("{ Real cells", "{\nint unused = 1;\nReal cells", False),
    ],
)
def test_which_edits_need_not_wait(sized, old, new, is_inert):
    bodies = Analysis(sized.job(SOURCE)).outline().bodies
    shift = inert_shift(SOURCE.encode(), SOURCE.replace(old, new).encode(), bodies)
    assert bool(shift) == is_inert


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
