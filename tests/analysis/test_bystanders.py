"""A file that the screen passes has the very report that an analysis gives it."""

import json
import random
from pathlib import Path

import pytest

from abi_lsp.analysis import bystanders
from abi_lsp.analysis.jobs import Job
from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.index.folders import files_in
from abi_lsp.index.project import indexing
from abi_lsp.languages.c_family.build import discovery, include_graph
from abi_lsp.languages.reading import FrontEndError
from abi_lsp.languages.registry import SUFFIXES
from abi_lsp.project.surroundings import Surroundings
from abi_lsp.source.dependents import Dependents
from abi_lsp.source.snapshot import Snapshot

FOLDERS = ("src", "src/deep", "lib", "lib/include", "include", ".hidden", "../outside")
HEADERS = ("a.h", "b.hpp", "c.def", "sub/d.h")
SOURCES = ("one.c", "two.cpp", "three.inl", "k.cu")
LINES = (
    *["int plain(int);"] * 6,
    *("#define HD __device__", "#define API HD", "#define OTHER 1", "HD int f();", "API int g();"),
    *("HD int h();", "// __global__ kernel", "#pragma omp target", "#include <sycl/sycl.hpp>"),
    "void go() { cudaLaunchKernel(0); }",
)
OTHERS = {
    "tool.py": ("import os", "import cupy\ncupy.RawKernel('__global__ void k() {}', 'k')"),
    "src/lib.rs": ("pub fn f() {}", 'pub extern "gpu-kernel" fn k() {}'),
    "src/a.rs": ("pub fn f() {}", "use cuda_std::*;"),
    "src/b.rs": ("pub fn f() {}",),
    "src/tool.rs": ("fn main() {}",),
    "build.rs": ("fn main() {}",),
    "beside.rs": ("fn main() {}",),
    "Cargo.toml": (
        '[package]\nname = "p"',
        '[package]\nname = "p"\n[dependencies]\ncuda_std = "1"',
        '[package]\nname = "p"\n[dev-dependencies]\ncuda_std = "1"\n'
        '[[example]]\nname = "e"\npath = "src/tool.rs"',
    ),
    "abi-lsp.toml": (
        "",
        'flags = ["-I../outside"]',
        'flags = ["-I.hidden"]\n[rules]\npadding = "off"',
        '[path-flags]\n"two.cpp" = ["-x", "hip"]\n"*.hpp" = ["-I../outside"]',
        'sdk = "nowhere"',
    ),
    "lib/abi-lsp.toml": (None, None, 'flags = ["-Iinclude"]'),
    "lib/compile_flags.txt": (None, None, None, "-I../.hidden", "-xcuda"),
    "src/wide.c": (None, "int a;".encode("utf-16")),
}


def change(project, chance):
    """Writes one file."""
    if chance.random() < 0.7:
        starts = ("", "", "", "../", "../.hidden/", "../../outside/", "include/")
        includes = (chance.choice(starts) + each for each in chance.sample(HEADERS, 2))
        lines = [chance.choice(('#include "{}"', "#include <{}>")).format(n) for n in includes]
        folder = chance.choice(FOLDERS)
        is_hidden = folder.startswith(".")
        own = "#define HD __device__" if is_hidden else chance.choice(LINES)
        own = "" if own == "#define HD __device__" and chance.random() < 0.6 else own
        project.write(f"{folder}/{chance.choice(HEADERS + SOURCES)}", "\n".join([*lines, own]))
    elif chance.random() < 0.9:
        name = chance.choice(list(OTHERS))
        if (text := chance.choice(OTHERS[name])) is not None:
            project.write(name, text)
    else:
        commands = ("cc", "cc -I../outside", "cc -I.hidden", "nvcc -x cu", 'cc "')
        entries = [
            {"directory": str(project.root), "file": name, "command": f"{each} -c {name}"}
            for name in ("src/one.c", "src/two.cpp", "lib/two.cpp")
            for each in chance.choices(commands, (3, 6, 6, 2, 1))
        ]
        project.write("compile_commands.json", json.dumps(entries))


def compare_through_a_history(project, seed):
    """Returns how many files were passed, and how many verdicts outlasted a change."""
    chance, passed, kept = random.Random(seed), 0, 0
    for _ in range(60):
        change(project, chance)
    job = indexing(Job("", b"", Surroundings((str(project.root),))))
    reports, dependents = {}, Dependents()
    for _ in range(4):
        snapshot = Snapshot()
        for name in dependents.names():
            dependents.check(snapshot, name)
        for path in dependents.take_stale():
            del reports[path]
        kept += len(reports)
        paths = [each.path for each in files_in(snapshot, project.root, SUFFIXES)]
        new = [path for path in paths if path not in reports]
        for path, bystander in bystanders.bystanders_among(snapshot, job, new).items():
            reports[path], passed = bystander.report, passed + 1
            dependents.add(path, bystander.record)
        plain = Snapshot(is_plain=True)
        for path, report in reports.items():
            own = job._replace(path=path, text=Path(path).read_bytes(), is_plain=True)
            analysis = Analysis(own, plain)
            assert not analysis.language, path
            assert analysis.report() == report, path
        change(project, chance)
    return passed, kept


@pytest.fixture(autouse=True)
def screen_any_number(monkeypatch):
    monkeypatch.setattr(bystanders, "ENOUGH_FILES", 1)


def histories(project, seeds):
    for seed in seeds:
        own = type(project)(project.root / str(seed) / "root")
        own.write(".git/HEAD", "")
        yield compare_through_a_history(own, seed)


def test_random_projects(project):
    passed, kept = map(sum, zip(*histories(project, range(20)), strict=True))
    assert passed > 200
    assert kept > 200


def test_a_stale_mirror_is_no_bystander(project):
    project.write("k.cu", "struct S { int a; }; __global__ void k(S s) {}")
    mirror = project.run("mirror", "k.cu", "--function", "k", "--lang", "c").stdout
    paths = [str(project.write(*each)) for each in (("mirror.h", mirror), ("other.h", ""))]
    assert list(bystanders.bystanders_among(Snapshot(), Job("", b""), paths)) == paths[1:]


@pytest.mark.parametrize(
    "fault",
    [
        (discovery, "possible_headers", lambda snapshot, root, files, folders: files),
        (include_graph.IncludeGraph, "files_in", lambda *_: ()),
        (Snapshot, "extract", lambda self, path, function: function(self.branch().read(path))),
    ],
    ids=["only the project's headers", "no search path", "includes are not recorded"],
)
def test_they_catch_a_planted_fault(project, monkeypatch, fault):
    monkeypatch.setattr(*fault)
    with pytest.raises((AssertionError, FrontEndError)):
        list(histories(project, range(100)))
