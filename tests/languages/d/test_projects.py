"""Imports, and what a dub package says."""

import json
import subprocess
import sys

import pytest

from abi_lsp.analysis.pipeline import Analysis
from abi_lsp.languages.d import dub_targets
from abi_lsp.source.snapshot import Snapshot
from tests.oracles.d import packages

KERNEL = """@compute(CompileFor.deviceOnly) module app.gpu.k;
import ldc.dcompute; {imports}
@kernel() void k({type} value) {{}}"""
NAME = "source/app/gpu/k.d"
FANCY = "version (Fancy) alias Cell = int; else alias Cell = long;"


def value(project, imports, type_="Cell", **settings):
    source = KERNEL.format(imports=imports, type=type_)
    return project.explain(source, NAME, **settings)["k"]["params"][0]


@pytest.mark.parametrize(
    ("imports", "type_"),
    [
        ("import app.cells;", "Cell"),
        ("import app;", "Cell"),
        ("import app.cells : Unit = Cell;", "Unit"),
        ("import c = app.cells;", "c.Cell"),
        ("static import app.cells;", "app.cells.Cell"),
    ],
)
def test_each_form_of_import(project, imports, type_):
    project.write("source/app/package.d", "module app; public import app.cells;")
    project.write("source/app/cells.d", "module app.cells; import app; struct Cell { long[3] a; }")
    assert value(project, imports, type_)["size"] == 24


def test_private_names_stay_in_their_module(project):
    project.write("source/a.d", "import b; private struct Cell { byte x; }")
    project.write("source/b.d", "struct Cell { short x; }")
    project.write("source/c.d", "struct Cell { int x; }")
    assert value(project, "import a;")["pass"] == "unknown"
    assert value(project, "import a, c;")["size"] == 4


def test_cyclic_imports(project):
    project.write("source/a.d", "public import b; struct Cell { Half[2] halves; }")
    project.write("source/b.d", "public import a, app.gpu.k; struct Half { Cell* whole; }")
    assert value(project, "import b;")["size"] == 16
    assert value(project, "import b;", "Absent")["pass"] == "unknown"


def test_imported_files_are_watched_and_read_as_the_editor_has_them(project):
    path = str(project.root / "source" / "cells.d")
    job = project.job(KERNEL.format(imports="import cells;", type="Cell"), NAME)
    analysis = Analysis(job)
    analysis.report()
    assert not Snapshot().contradicts(analysis.snapshot.record)
    project.write("source/cells.d", "struct Cell { int x; }")
    assert Snapshot().contradicts(analysis.snapshot.record)
    for unsaved, size in (({}, 4), ({path: b"struct Cell { long x; }"}, 8)):
        (function,) = Analysis(job._replace(unsaved=unsaved)).report().functions
        assert function.buffer_size == size


RECIPES = {
    "dub.json": """{"name": "app", "versions": ["Wide"], "importPaths": ["source", "more",],
        "dependencies": {"geometry": {"path": "libs/geometry"}},
        "configurations": [{"name": "gpu", "versions": ["Fancy"],
                            "dflags-ldc": ["-mdcompute-targets=cuda-750,ocl-200"]},]}""",
    "dub.sdl": """name "app" // a comment
        versions "Wide"; importPaths "source" \\
            "more"
        dependency "geometry" path="libs/geometry"
        configuration "gpu" {
            versions "Fancy"
            dflags "-mdcompute-targets=cuda-750,ocl-200" platform="ldc"
        }""",
}


@pytest.mark.parametrize("recipe", RECIPES)
def test_a_recipe_gives_targets_versions_and_import_folders(project, recipe):
    project.write(recipe, RECIPES[recipe])
    project.write("libs/geometry/dub.json", '{"name": "geometry"}')
    project.write("libs/geometry/source/points.d", "version (Wide) struct Point { double x; }")
    project.write("more/cells.d", "import points; struct Cell { Point[2] corners; }")
    functions = project.functions(KERNEL.format(imports="import cells;", type="Cell"), NAME)
    assert [each["processor"] or each["target"] for each in functions] == ["sm_75", "spirv64"]
    assert functions[0]["buffer"]["size"] == 16
    assert value(project, FANCY)["size"] == 4
    assert value(project, FANCY, flags=["-UFancy"])["size"] == 8


def test_each_target_is_shown_in_the_configuration_that_names_it(project):
    cuda = {"name": "cuda", "versions": ["Fancy"], "dflags": ["-mdcompute-targets=cuda-750"]}
    opencl = {"name": "opencl", "dflags": ["-mdcompute-targets=ocl-200"]}
    project.write("dub.json", json.dumps({"configurations": [{"name": "plain"}, cuda, opencl]}))
    kernels = project.functions(KERNEL.format(imports=FANCY, type="Cell"), NAME)
    assert [(k["processor"], k["params"][0]["size"], k["notes"][0]) for k in kernels] == [
        ("sm_75", 4, "Shown in the dub configuration `cuda`."),
        (None, 8, "Shown in the dub configuration `opencl`."),
    ]


@pytest.mark.parametrize(
    ("recipe", "answer"),
    [
        ({"buildTypes": {"release": {"versions": ["Fancy"]}}}, "differs between builds"),
        ({"dependencies": {"absent": "~>1.0"}}, "`absent` was not found"),
        ({"dflags": ["-O3", "-d-version", "Plain,Fancy", "-L-lm", "--release"]}, 4),
        ({"dflags": ["-d-version=$NOT_SET"]}, "`-d-version=$NOT_SET`"),
        ({"dflags": ["-revert=intpromote"]}, "`-revert=intpromote`"),
        ({"dflags": ["@more"]}, "`@more`"),
        ({"dflags": ["-mtriple=riscv64-linux-gnu"]}, "`-mtriple=riscv64-linux-gnu`"),
        ({"dflags": ["-m32", "-mdcompute-targets=cuda-800"]}, "`-m32`"),
        (
            {
                "subPackages": [{"name": "a", "dependencies": {"k": "*"}}],
                "dependencies": {":a": "*"},
            },
            "no way",
        ),
    ],
)
def test_no_setting_is_dropped_silently(project, recipe, answer):
    project.write("dub.json", json.dumps({"name": "k"} | recipe))
    found = value(project, FANCY)
    assert answer in found["why"] if isinstance(answer, str) else found["size"] == answer


def test_a_debug_identifier_is_not_debug_itself(project):
    named = FANCY.replace("version", "debug")
    assert "`debug (Fancy)`" in value(project, named, flags=["-Ddebug"])["why"]
    project.write("dub.sdl", 'name "k"\ndebugVersions "Fancy"')
    assert value(project, named)["size"] == 4


@pytest.mark.parametrize("seed", range(10))
def test_a_random_project_is_built_as_dub_builds_it(project, monkeypatch, seed):
    ours, expected = packages.judge(seed, project, monkeypatch.setenv)
    assert ours == expected


def test_the_judge_of_projects_can_fail(project, monkeypatch):
    monkeypatch.setattr(dub_targets, "fits_platform", lambda suffix, _: not suffix)
    ours, expected = packages.judge(0, project, monkeypatch.setenv)
    assert ours != expected


def test_a_fetched_dependency(project, monkeypatch):
    monkeypatch.setenv("DUB_HOME", str(project.root / "home"))
    project.write("dub.json", json.dumps({"dependencies": {"grid": "~>1.2"}}))
    project.write("dub.selections.json", json.dumps({"versions": {"grid": "1.2.3"}}))
    project.write("home/packages/grid/1.2.3/grid/dub.sdl", 'name "grid"')
    project.write("home/packages/grid/1.2.3/grid/source/grid.d", "struct Cell { short x; }")
    assert value(project, "import grid;")["size"] == 2


def test_preview_in_leaves_large_values_unknown(project):
    project.write("dub.json", '{"dflags": ["-preview=in"]}')
    assert value(project, "", "in float[8]")["pass"] == "unknown"
    assert value(project, "", "in float")["pass"] == "direct"


@pytest.mark.parametrize("recipe", ["{", "[]", '{"dflags": 1, "configurations": [2]}', "[" * 9999])
def test_a_bad_recipe_leaves_the_defaults(project, recipe):
    project.write("dub.json", recipe)
    assert value(project, "", "int")["size"] == 4


def test_host_code_and_make_files_cost_no_parser(project):
    project.write("host.d", "// @compute module x;\nmodule host; void compute(int a) {}")
    project.write("main.d", "build/main.o: main.c compute.h \\\n other.h\n")
    script = (
        "import sys; from abi_lsp.languages.d.discovery import discover_build\n"
        "from abi_lsp.languages.builds import Inquiry, Interest\n"
        "from abi_lsp.source.snapshot import Snapshot\n"
        "for name in ('host.d', 'main.d'):\n"
        "    text = open(name, 'rb').read()\n"
        "    interest = Interest.FORCED if name == 'main.d' else Interest.NAMED\n"
        "    print(bool(discover_build(Inquiry(Snapshot(), name, text, interest, (), ())).language))\n"
        "print('tree_sitter' in sys.modules)"
    )
    command = [sys.executable, "-c", script]
    done = subprocess.run(command, cwd=project.root, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["False"] * 3


def test_naming_a_target_reads_a_plain_module(project):
    source = "module plain; void f(int a) {}"
    assert project.functions(source, "plain.d") == []
    assert list(project.explain(source, "plain.d", targets=["sm_80"])) == ["f"]


def test_the_settings_take_ldcs_flags(project):
    assert value(project, FANCY, flags=["-d-version", "Fancy", "-fshort-enums"])["size"] == 4
    assert value(project, FANCY, flags=["-mtriple=riscv64-linux-gnu"])["size"] is None
    source = KERNEL.format(imports="", type="int")
    (kernel,) = project.functions(source, NAME, flags=["-mdcompute-targets=cuda-900"])
    assert kernel["processor"] == "sm_90"
